//! The command line of dabealu/zookeeper-exporter, rewritten into ours.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use proptest::prelude::*;
use zk_exporter::cli::legacy::rewrite;

fn rewritten(line: &str, env: &[&str]) -> Result<String, String> {
    let args = ["zk-exporter"].into_iter().chain(line.split_whitespace()).map(OsString::from).collect();
    Ok(rewrite(args, |name| env.contains(&name))?[1..].join(" ".as_ref()).into_string().unwrap())
}

#[test]
fn each_old_flag_becomes_ours() {
    for (old, ours) in [
        ("-zk-hosts a -listen :1 -location /m", "--members=a --web.listen-address=:1 --web.telemetry-path=/m"),
        ("--zk-hosts a --timeout 5", "--members=a --timeout=5s"),
        ("-zk-hosts=a -zk-hosts=b -timeout=500ms", "--members=b --timeout=500ms"),
        ("-zk-hosts a -timeout 0", "--members=a"),
        ("-zk-hosts a -zk-tls-auth=false -zk-tls-auth-cert c", "--members=a"),
        ("-zk-hosts a -zk-tls-auth-cert c -zk-tls-auth-key k", "--members=a"),
        ("-help", "--help"),
    ] {
        assert_eq!(rewritten(old, &[]).unwrap(), format!("{ours} --metrics.names=both"));
    }
}

#[test]
fn servers_are_verified_only_if_an_authority_is_given() {
    let old = "-zk-tls-auth -zk-tls-auth-cert c -zk-tls-auth-key=k";
    let ours = "--tls --tls.cert-file=c --tls.key-file=k";
    assert_eq!(rewritten(old, &[]).unwrap(), format!("{ours} --tls.insecure-skip-verify --metrics.names=both"));
    assert_eq!(rewritten(old, &["ZK_EXPORTER_TLS_CA_FILE"]).unwrap(), format!("{ours} --metrics.names=both"));
    for authority in ["--tls.ca-file a", "--tls.ca-file=a"] {
        let line = rewritten(&format!("{authority} {old}"), &[]).unwrap();
        assert_eq!(line, format!("{ours} --metrics.names=both {authority}"));
    }
}

#[test]
fn names_that_the_user_chose_are_kept() {
    assert_eq!(rewritten("-zk-hosts a --metrics.names native", &[]).unwrap(), "--members=a --metrics.names native");
    assert_eq!(rewritten("-zk-hosts a", &["ZK_EXPORTER_METRICS_NAMES"]).unwrap(), "--members=a");
}

#[test]
fn our_own_command_lines_are_left_alone() {
    for line in ["", "--members a --timeout 2", "--help", "check --members a -timeout 2", "-- -zk-hosts"] {
        assert_eq!(rewritten(line, &[]).unwrap(), line);
    }
}

#[test]
fn an_unfinished_old_flag_is_refused() {
    assert!(rewritten("-zk-hosts", &[]).unwrap_err().contains("-zk-hosts needs a value"));
    assert!(rewritten("-zk-tls-auth=yes", &[]).unwrap_err().contains("true or false"));
    assert!(rewritten("-zk-tls-auth -zk-tls-auth-cert c", &[]).unwrap_err().contains("-zk-tls-auth-key"));
}

fn word() -> impl Strategy<Value = OsString> {
    let flag = "-{0,3}(zk-hosts|listen|location|timeout|zk-tls-auth(-cert|-key)?|members|tls|)(=[a-c01=-]{0,3})?";
    prop_oneof![3 => flag.prop_map(OsString::from), 1 => any::<[u8; 2]>().prop_map(|b| OsString::from_vec(b.into()))]
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn every_spelling_that_go_accepts_means_the_same(
        (hosts, seconds) in ("[a-z:,=0-9-]{1,12}", 1..100u8),
        dashes in ["--?", "--?"],
        joints in ["[ =]", "[ =]"],
        is_reversed in any::<bool>(),
    ) {
        let mut flags =
            [format!("{}zk-hosts{}{hosts}", dashes[0], joints[0]), format!("{}timeout{}{seconds}", dashes[1], joints[1])];
        flags.rotate_left(is_reversed.into());
        let ours = format!("--members={hosts} --timeout={seconds}s --metrics.names=both");
        prop_assert_eq!(rewritten(&flags.join(" "), &[]), Ok(ours));
    }

    #[test]
    fn rewriting_twice_changes_nothing_more(args in prop::collection::vec(word(), 0..7)) {
        if let Ok(once) = rewrite(args, |_| false) {
            prop_assert_eq!(rewrite(once.clone(), |_| false), Ok(once));
        }
    }
}
