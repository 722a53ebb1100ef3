//! What the manual names exists.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::{NOT_RUN, PAGES, ROOT, commands, read};

/// The alerts of release 0.1, whose `runbook_url` is `docs/runbooks.md#zookeeper` and one of these.
const RELEASED_RUNBOOKS: &str = "autopilotblocked autopilotfailing autopilotleaderless autopilotpaused autopilotstalled \
    configdivergent datagrowing digestmismatch exporterabsent exporterblind filedescriptorslow frequentelections \
    memberdown memberlagging membernotvoting memberstranded nofailuretolerance quorumlost rebuildawaitsapproval \
    requestsqueued slowfsync splitbrain toofewvoters unreachable";

/// As GitHub makes it from a heading.
fn anchor(heading: &str) -> String {
    let kept = heading.trim_start_matches('#').trim().chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
    kept.collect::<String>().replace(' ', "-").to_lowercase()
}

fn leads_somewhere(from: &Path, link: &str) -> bool {
    let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
    let path = if file.is_empty() { from.to_owned() } else { from.with_file_name(file) };
    let has_heading = |text: String| text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted);
    if wanted.is_empty() { path.exists() } else { fs::read_to_string(path).is_ok_and(has_heading) }
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

#[test]
fn every_link_in_the_manual_and_to_it_leads_somewhere() {
    let (root, mut links) = (Path::new(ROOT), Vec::new());
    let names = files(&root.join("docs")).into_iter().map(|it| it.strip_prefix(root).unwrap().display().to_string());
    let pages: BTreeSet<_> = names.filter(|name| name.ends_with(".md")).collect();
    assert_eq!(pages, PAGES[1..].iter().map(|&page| page.to_owned()).collect());
    for page in PAGES {
        let text = read(page);
        let targets = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0.to_owned()));
        links.extend(targets.filter(|link| !link.starts_with("http")).map(|link| (root.join(page), link)));
    }
    let readme = root.join(PAGES[0]);
    for file in
        ["exporter/src", "autopilot/src", "deploy", "dashboards"].into_iter().flat_map(|it| files(&root.join(it)))
    {
        let text = fs::read_to_string(file).unwrap_or_default();
        let names = text
            .split("docs/")
            .skip(1)
            .filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && !".#-".contains(c)).next());
        let names = names.filter(|name| name.contains(".md")).map(|name| name.trim_end_matches('.'));
        links.extend(names.map(|name| (readme.clone(), format!("docs/{name}"))));
    }
    let released = RELEASED_RUNBOOKS.split(' ').map(|name| format!("docs/runbooks.md#zookeeper{name}"));
    links.extend(released.map(|link| (readme.clone(), link)));
    assert!(links.len() > 200);
    links.retain(|(from, link)| !leads_somewhere(from, link));
    assert_eq!(links, []);
}

#[test]
fn the_commands_that_are_not_run_name_targets_and_files_that_exist() {
    let (commands, makefile) = (commands(), read("Makefile"));
    for start in NOT_RUN {
        assert!(commands.iter().any(|command| command.starts_with(start)), "no command begins with {start:?}");
    }
    for command in &commands {
        let words: Vec<_> = command.split_whitespace().collect();
        for pair in words.windows(2) {
            assert!(pair[0] != "make" || makefile.contains(&format!("\n{}:", pair[1])), "{command}");
            let is_file = pair[0] == "--path" || pair[1].starts_with("deploy/");
            assert!(!is_file || Path::new(ROOT).join(pair[1]).exists(), "{command}");
        }
    }
}
