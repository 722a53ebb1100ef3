//! Config files and lists of members, as people save them.

use std::time::Duration;

use proptest::prelude::*;
use zk_exporter::discover::AddressList;
use zk_exporter::discover::config_file::{Config, MAX_ENSEMBLES};

const SAMPLE: &str = "# é\nensembles:\n  - name: café\n    members: [a, 'b:2182']\n    timeout: 5s\n";

fn save(text: &str, encoding: u8, mark: bool, newline: &str) -> Vec<u8> {
    let text = format!("{}{}", if mark { "\u{feff}" } else { "" }, text.replace('\n', newline));
    match encoding {
        0 => text.into_bytes(),
        1 => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    }
}

#[test]
fn an_ensemble_may_have_its_own_timeout() {
    assert_eq!(Config::parse(SAMPLE).unwrap().ensembles[0].timeout, Some(Duration::from_secs(5)));
}

#[test]
fn tabs_that_do_not_indent_are_white_space() {
    assert_eq!(Config::parse(&SAMPLE.replace(": ", ":\t").replace(", ", ",\t")), Config::parse(SAMPLE));
}

#[test]
fn a_file_that_cannot_be_read_one_way_is_refused_with_the_cause_and_the_line() {
    let with = |from, to| SAMPLE.replace(from, to).into_bytes();
    for (bytes, causes) in [
        (with("    members", "\tmembers"), &["line 4 is indented with a tab"][..]),
        (with("    members", "\u{a0}\u{a0}\u{a0}\u{a0}members"), &["line 4 has the invisible character U+00A0"]),
        (with("name: ", "name:\u{a0}"), &["line 3 has the invisible character U+00A0"]),
        (with("timeout: 5s", "members: c"), &["duplicate", "members", "line 5"]),
        (with("5s", "5"), &["`timeout`", "such as 500ms", "line "]),
        (with("5s", "0s"), &["`timeout`", "above zero"]),
        (with("    timeout: 5s", "  - {name: café, members: c}"), &["\"café\"", "line 3 and line 5"]),
        (format!("{SAMPLE}{SAMPLE}").into_bytes(), &["duplicate", "ensembles", "line 7"]),
        (format!("{SAMPLE}---\n{SAMPLE}").into_bytes(), &["document"]),
        (b"ensembles:\n  - name: caf\xe9\n".to_vec(), &["line 2", "save the file as UTF-8"]),
        (SAMPLE.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(), &["line 1", "save the file as UTF-8"]),
        (b"# nothing yet\n".to_vec(), &["`ensembles` is missing or empty"]),
    ] {
        let error = Config::from_bytes(&bytes).unwrap_err();
        assert!(causes.iter().all(|cause| error.contains(cause)), "{causes:?}: {error}");
    }
}

#[test]
fn the_most_ensembles_fit_even_if_they_share_their_settings_by_an_anchor() {
    let entry = |n| format!("- {{<<: *first, name: e{n}}}\n");
    let rest: String = (1..MAX_ENSEMBLES).map(entry).collect();
    let text = format!("ensembles:\n- &first {{name: e0, members: [a, b, c, d, e], timeout: 1s}}\n{rest}");
    assert_eq!(Config::parse(&text).unwrap().ensembles.len(), MAX_ENSEMBLES);
}

/// Distinct members, as typed.
fn members() -> impl Strategy<Value = Vec<String>> {
    let host = prop_oneof!["[a-zA-Z]{1,5}-#(\\.example)?", Just("10.0.0.#".to_owned()), Just("[fd00::#]".to_owned())];
    let member = |((host, port), n): ((String, String), u8)| host.replace('#', &n.to_string()) + &port;
    prop::collection::vec((host, "(:218[0-9])?"), 1..6)
        .prop_map(move |all| all.into_iter().zip(1..).map(member).collect())
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn a_list_means_the_same_however_it_is_punctuated_and_keeps_its_spelling(
        members in members(),
        separator in "[ \t]?[, \n][ \t]?",
        ending in "(/[a-z]{0,5})?,? ?",
    ) {
        let list: AddressList = (members.join(&separator) + &ending).parse().unwrap();
        prop_assert_eq!(list.iter().map(|address| list.spelling(address).unwrap()).collect::<Vec<_>>(), members);
    }

    #[test]
    fn whatever_list_is_accepted_reads_back_from_its_canonical_form(text in "[a-cA0-2:,./\\[\\] é]{0,12}") {
        if let Ok(list) = text.parse::<AddressList>() {
            let canonical: Vec<_> = list.iter().map(ToString::to_string).collect();
            prop_assert_eq!(canonical.join(",").parse(), Ok(list));
        }
    }

    #[test]
    fn a_config_means_the_same_however_it_is_saved(
        name in "[a-zé世🦓][a-z0-9 é]{0,8}",
        members in members(),
        (style, encoding, mark) in (0..3, 0..3u8, any::<bool>()),
        newline in "\n|\r\n|\r",
    ) {
        let written = match style {
            0 => format!("'{}'", members.join(",")),
            1 => format!("{members:?}"),
            _ => members.iter().map(|member| format!("\n  - '{member}'")).collect(),
        };
        let text = format!("ensembles:\n- name: '{name}'\n  members: {written}\n");
        let config = Config::from_bytes(&save(&text, encoding, mark, &newline)).unwrap();
        prop_assert_eq!(config.ensembles[0].name.as_str(), name);
        prop_assert_eq!(&config.ensembles[0].members, &members.join(",").parse().unwrap());
    }

    #[test]
    fn a_damaged_config_gives_ensembles_or_a_message(
        edits in prop::collection::vec((0..SAMPLE.len(), any::<u8>()), 1..5),
        length in 0..=SAMPLE.len() * 3,
    ) {
        let mut bytes = SAMPLE.as_bytes().to_vec();
        edits.into_iter().for_each(|(at, byte)| bytes[at] = byte);
        bytes.truncate(length);
        match Config::from_bytes(&bytes) {
            Ok(config) => prop_assert!(!config.ensembles.is_empty()),
            Err(error) => prop_assert!(error.contains("line ") || error.contains("`ensembles`"), "{error}"),
        }
    }
}
