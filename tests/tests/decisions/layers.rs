//! The autopilot's imports: each layer uses only those before it, and no files form a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../autopilot/src");

/// A module's path below the source folder.
type Module = Vec<String>;
type Sources = BTreeMap<Module, String>;

fn read(folder: &Path, module: &[String], sources: &mut Sources) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let child = if name == "mod" { module.to_vec() } else { [module, &[name]].concat() };
        if path.is_dir() {
            read(&path, &child, sources);
        } else if path.extension().is_some_and(|it| it == "rs") && !module.is_empty() {
            let text = std::fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
            sources
                .insert(child, code.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join(" "));
        }
    }
}

/// The paths in `a::{b, c::D}`, as far as `text` begins with one.
fn paths(text: &str) -> Vec<Module> {
    let end = text.find(|c: char| !c.is_alphanumeric() && !"_:".contains(c)).unwrap_or(text.len());
    let prefix: Module = text[..end].split("::").filter(|part| !part.is_empty()).map(str::to_owned).collect();
    match text[end..].strip_prefix('{').and_then(|rest| rest.split_once('}')) {
        Some((list, _)) => {
            list.split(',').flat_map(|item| paths(item.trim())).map(|rest| [&prefix[..], &rest].concat()).collect()
        }
        None => vec![prefix],
    }
}

/// The file that defines what `path` names, through any re-export.
fn resolve(path: &[String], sources: &Sources) -> Option<Module> {
    let depth = (1..=path.len()).rev().find(|&depth| sources.contains_key(&path[..depth]))?;
    let (module, name) = (&path[..depth], path.get(depth));
    let mut exported = sources[module].split(" use ").skip(1).flat_map(paths);
    let via =
        exported.find(|it| it.len() > 1 && it.last() == name && sources.contains_key(&[module, &it[..1]].concat()));
    via.map_or(Some(module.to_vec()), |via| resolve(&[module, &via].concat(), sources))
}

fn imports(sources: &Sources) -> BTreeMap<&Module, BTreeSet<Module>> {
    let of = |module: &Module, code: &str| {
        let after = |start: &'static str, base: &[String]| -> Vec<Module> {
            code.split(start).skip(1).flat_map(paths).map(|path| [base, &path].concat()).collect()
        };
        let named = [
            after("crate::layers::", &[]),
            after("super::", &module[..module.len() - 1]),
            after("crate::compat::", &["compat".into()]),
        ];
        named.concat().iter().filter_map(|path| resolve(path, sources)).filter(|it| it != module).collect()
    };
    sources.iter().map(|(module, code)| (module, of(module, code))).collect()
}

/// What is wrong with these sources, whose layers are in this order.
fn faults(sources: &Sources, layers: &[&str]) -> Vec<String> {
    let rank =
        |module: &Module| layers.iter().position(|layer| *layer == module[0]).expect("a folder that is no layer");
    let mut left = imports(sources);
    let upward = left.iter().flat_map(|(from, all)| {
        all.iter().filter(|to| rank(to) > rank(from)).map(move |to| format!("{from:?} imports {to:?}"))
    });
    let mut faults: Vec<_> = upward.collect();
    let is_in_no_circle = |left: &BTreeMap<&Module, BTreeSet<Module>>, file: &Module| {
        left[file].iter().all(|to| !left.contains_key(to)) || left.values().all(|all| !all.contains(file))
    };
    while let Some(file) = left.keys().copied().find(|file| is_in_no_circle(&left, file)) {
        left.remove(file);
    }
    let in_circles: Vec<_> = left.keys().map(|it| it.join("/")).collect();
    faults.extend((!in_circles.is_empty()).then(|| format!("a circle among {in_circles:?}")));
    faults
}

#[test]
fn no_layer_imports_a_later_one_and_no_files_form_a_circle() {
    let list = std::fs::read_to_string(PathBuf::from(SOURCE).join("layers.rs")).unwrap();
    let layers = list.lines().filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';'));
    let (layers, mut sources): (Vec<_>, _) = (layers.chain(["compat"]).collect(), Sources::new());
    read(Path::new(SOURCE), &[], &mut sources);
    assert_eq!(faults(&sources, &layers), [""; 0]);

    sources
        .get_mut(&["model", "wait"].map(String::from)[..])
        .unwrap()
        .push_str(" use crate::layers::planner::{Notes, Step};");
    let faults = faults(&sources, &layers).join("\n");
    assert!(
        faults.contains(r#"["model", "wait"] imports ["planner", "plan"]"#) && faults.contains("a circle"),
        "{faults}"
    );
}
