//! Rewrites the command line of dabealu/zookeeper-exporter into ours.
//!
//! That one is read by Go's `flag` package: one dash or two, the value after `=` or as the next argument, a boolean's
//! value only after `=`, and the last of repeated flags counts.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
enum Flag {
    ZkHosts,
    Listen,
    Location,
    Timeout,
    ZkTlsAuth,
    ZkTlsAuthCert,
    ZkTlsAuthKey,
    Help,
}

/// Leaves a command line with none of those flags as it is. `is_set` says whether an environment variable exists.
pub fn rewrite(args: Vec<OsString>, is_set: impl Fn(&str) -> bool) -> Result<Vec<OsString>, String> {
    let Some((program, words)) = args.split_first().filter(|(_, words)| is_legacy(words)) else { return Ok(args) };
    let (mut given, others) = separate(words)?;
    let chosen = |flag: &str, variable| is_set(variable) || others.iter().any(|word| split(word).0 == flag.as_bytes());
    let mut ours = vec![program.clone()];
    for (old, new) in
        [(Flag::ZkHosts, "--members"), (Flag::Listen, "--web.listen-address"), (Flag::Location, "--web.telemetry-path")]
    {
        ours.extend(given.remove(&old).map(|value| join(new, value)));
    }
    ours.extend(given.remove(&Flag::Timeout).and_then(timeout));
    ours.extend(given.remove(&Flag::Help).map(|_| "--help".into()));
    // Without the switch, that exporter ignores the two files.
    if given.remove(&Flag::ZkTlsAuth).map(boolean).transpose()? == Some(true) {
        let mut file = |flag| {
            let path = given.remove(&flag).filter(|path| !path.is_empty());
            path.ok_or_else(|| format!("-zk-tls-auth needs -{flag} FILE; for TLS without a certificate, use --tls"))
        };
        let (cert, key) = (file(Flag::ZkTlsAuthCert)?, file(Flag::ZkTlsAuthKey)?);
        if !others.iter().any(|word| split(word).0 == b"--tls") {
            ours.push("--tls".into());
        }
        ours.extend([join("--tls.cert-file", cert), join("--tls.key-file", key)]);
        // It never verified servers, so those who come from it have no CA to give.
        if !chosen("--tls.ca-file", "ZK_EXPORTER_TLS_CA_FILE")
            && !chosen("--tls.insecure-skip-verify", "ZK_EXPORTER_TLS_INSECURE_SKIP_VERIFY")
        {
            ours.push("--tls.insecure-skip-verify".into());
        }
    }
    if !chosen("--metrics.names", "ZK_EXPORTER_METRICS_NAMES") {
        ours.push("--metrics.names=both".into());
    }
    ours.extend(others.into_iter().map(OsStr::to_owned));
    Ok(ours)
}

fn is_legacy(words: &[OsString]) -> bool {
    let ours_too = |word: &OsStr| matches!(split(word).0, b"--timeout" | b"--help");
    words.first().is_none_or(|word| word != "check" && word != "audit")
        && words.iter().take_while(|word| *word != "--").any(|word| recognise(word).is_some() && !ours_too(word))
}

/// The old flags with their values, and all other words in their order.
fn separate(words: &[OsString]) -> Result<(BTreeMap<Flag, &OsStr>, Vec<&OsStr>), String> {
    let (mut given, mut others) = (BTreeMap::new(), Vec::new());
    let mut words = words.iter().map(OsString::as_os_str);
    while let Some(word) = words.next() {
        match recognise(word) {
            Some((flag, Some(value))) => _ = given.insert(flag, value),
            Some((flag @ (Flag::ZkTlsAuth | Flag::Help), None)) => _ = given.insert(flag, OsStr::new("true")),
            Some((flag, None)) => {
                given.insert(flag, words.next().ok_or_else(|| format!("-{flag} needs a value; write -{flag}=VALUE"))?);
            }
            None if word == "--" => others.extend([word].into_iter().chain(&mut words)),
            None => others.push(word),
        }
    }
    Ok((given, others))
}

fn recognise(word: &OsStr) -> Option<(Flag, Option<&OsStr>)> {
    let (name, value) = split(word);
    let name = name.strip_prefix(b"--").or_else(|| name.strip_prefix(b"-"))?;
    Some((str::from_utf8(name).ok()?.parse().ok()?, value))
}

/// Works on bytes, since a file's name need not be UTF-8.
fn split(word: &OsStr) -> (&[u8], Option<&OsStr>) {
    let mut parts = word.as_bytes().splitn(2, |&byte| byte == b'=');
    (parts.next().unwrap_or_default(), parts.next().map(OsStr::from_bytes))
}

/// One word, so that a value which starts with a dash stays a value.
fn join(flag: &str, value: &OsStr) -> OsString {
    [OsStr::new(flag), value].join(OsStr::new("="))
}

fn timeout(value: &OsStr) -> Option<OsString> {
    match value.to_str().and_then(|text| text.parse::<u64>().ok()) {
        // It meant no timeout at all, which is how a frozen member hangs a scrape.
        Some(0) => None,
        Some(seconds) => Some(format!("--timeout={seconds}s").into()),
        None => Some(join("--timeout", value)),
    }
}

fn boolean(value: &OsStr) -> Result<bool, String> {
    match value.to_ascii_lowercase().as_bytes() {
        b"1" | b"t" | b"true" => Ok(true),
        b"0" | b"f" | b"false" => Ok(false),
        _ => Err(format!("-zk-tls-auth={value:?}: write true or false")),
    }
}
