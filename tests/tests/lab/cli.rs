//! What the programs say to a wrong command line.

use zk_lab::Program;

fn run(command: &str, env: &[(&str, &str)]) -> zk_lab::Output {
    let (program, args) = command.split_once(' ').unwrap_or((command, ""));
    Program::run_with(program, args.split_whitespace(), env)
}

#[test]
fn a_wrong_command_line_is_refused_with_the_cause_and_the_fix() {
    for (command, words) in [
        ("zk-exporter", &["--members A,B,C or --config FILE"][..]),
        ("zk-exporter --member 127.0.0.1", &["--member", "--members"]),
        ("zk-exporter --members 127.0.0.1 --timeout 2", &["--timeout", "such as 500ms"]),
        ("zk-exporter --members 127.0.0.1 --web.listen-address 9141", &["--web.listen-address", ":PORT"]),
        ("zk-exporter --config /no/such/file", &["/no/such/file", "No such file"]),
        ("zk-exporter check --members 127.0.0.1:x", &["\"127.0.0.1:x\"", "host:port"]),
        ("zk-autopilot run --members 127.0.0.1 --mode fix", &["--mode", "observe, on-alert, repair"]),
        ("zk-autopilot run --members 127.0.0.1 --dead-after 10M", &["--dead-after", "lower case"]),
        ("zk-autopilot run --members 127.0.0.1 --remove-after 1m", &["--remove-after must be at least --dead-after"]),
        ("zk-autopilot run --members 127.0.0.1 --min-voters 0", &["--min-voters", "1..=128"]),
        (
            "zk-autopilot run --members 127.0.0.1 --digest-file /no/such/file",
            &["digest file \"/no/such/file\"", "No such file"],
        ),
        ("zk-autopilot plan --members 127.0.0.1 --retire 127.0.0.1", &["leave at least one to vote"]),
        ("zk-autopilot controller --lease-duration 1500ms", &["--lease-duration", "whole number of seconds"]),
        ("zk-autopilot controller --allow-members 127.0.0.0/8", &["--allow-members", "10.0.3.*"]),
        ("zk-autopilot controller --namespace Prod", &["--namespace", "lower-case"]),
    ] {
        let output = run(command, &[]);
        assert!(output.code == 64 && words.iter().all(|word| output.stderr.contains(word)), "{command}: {output:?}");
    }
}

#[test]
fn a_controller_without_a_cluster_says_how_to_give_it_one() {
    let output = run("zk-autopilot controller", &[]);
    assert!(output.code == 69 && output.stderr.contains("set KUBECONFIG"), "{output:?}");
}

#[test]
fn every_flag_has_an_environment_variable() {
    for command in
        ["zk-exporter", "zk-exporter check", "zk-autopilot plan", "zk-autopilot run", "zk-autopilot controller"]
    {
        let help = run(&format!("{command} --help"), &[]).stdout;
        let flags = help.lines().filter(|line| line.starts_with("      --")).count();
        assert!(flags > 0 && flags == help.matches("[env:").count(), "{help}");
    }
    let output = run("zk-exporter check", &[("ZK_EXPORTER_MEMBERS", "a:b")]);
    assert!(output.stderr.contains("\"b\" is not a port"), "{output:?}");
}

#[test]
fn the_version_names_the_commit() {
    let head = std::process::Command::new("git").args(["rev-parse", "--short=12", "HEAD"]).output();
    let head = head.ok().filter(|head| head.status.success()).map(|head| String::from_utf8(head.stdout).unwrap());
    let commit = head.as_deref().map_or("unknown commit", str::trim);
    for program in ["zk-exporter", "zk-autopilot"] {
        let expected = format!("{program} {} ({commit})\n", env!("CARGO_PKG_VERSION"));
        assert_eq!(run(&format!("{program} --version"), &[]).stdout, expected);
    }
}
