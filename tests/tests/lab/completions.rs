//! The completion scripts of both programs.

use std::process::Command;

use zk_lab::Program;

/// What bash offers for the last word of `line`.
fn offers(line: &str) -> String {
    let words: Vec<_> = line.split(' ').collect();
    let script = Program::run(words[0], ["completions", "bash"]).stdout;
    let press_tab = r#"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        [[ $(complete -p "$1") =~ -F\ ([^ ]+) ]] && "${BASH_REMATCH[1]}" "$1" "${@: -1}" "${@: -2:1}"
        echo "${COMPREPLY[*]}"
    "#;
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, script + press_tab).unwrap();
    let output = Command::new("bash").arg(file.path()).args(words).output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

#[test]
fn bash_completes_subcommands_flags_and_their_values() {
    for (line, expected) in [
        ("zk-exporter che", "check"),
        ("zk-exporter check --mem", "--members --members-are-voters"),
        ("zk-exporter --log-format j", "json"),
        ("zk-autopilot cont", "controller"),
        ("zk-autopilot run --dead", "--dead-after"),
        ("zk-autopilot run --mode o", "observe on-alert"),
    ] {
        assert_eq!(offers(line), expected, "{line}");
    }
}

#[test]
fn each_shell_gets_a_script_and_an_unknown_one_gets_the_list() {
    for program in ["zk-exporter", "zk-autopilot"] {
        for shell in ["zsh", "fish", "elvish", "powershell"] {
            let output = Program::run(program, ["completions", shell]);
            assert!(output.success && output.stdout.contains("web.listen-address"), "{program} {shell}: {output:?}");
        }
        let output = Program::run(program, ["completions", "csh"]);
        assert!(output.code == 64 && output.stderr.contains("bash, elvish, fish"), "{output:?}");
    }
}
