//! The exporter's `--config` file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Deserializer};
use serde_saphyr::Spanned;

use super::{AddressList, EnsembleName};
use crate::access::{AccessFiles, AccessSettings, AdminSettings, Scheme, TlsFiles};
use crate::process::{abridge, duration, text_file};

pub const MAX_CONFIG_BYTES: usize = 4 << 20;
pub const MAX_ENSEMBLES: usize = 1_000;

/// The parser quotes a key or a value in full.
const MAX_COMPLAINT_BYTES: usize = 600;

const SHAPE: &str = "write `ensembles: [{name: NAME, members: [HOST, ...]}]`";

/// At least one ensemble, each with a name of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    pub ensembles: Vec<EnsembleConfig>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct EnsembleConfig {
    pub name: EnsembleName,
    pub members: AddressList,
    /// Takes the place of `--timeout`.
    #[serde(default, deserialize_with = "timeout")]
    pub timeout: Option<Duration>,
    pub tls: Option<TlsFiles>,
    pub admin: Option<AdminSettings>,
    pub digest_file: Option<PathBuf>,
}

impl EnsembleConfig {
    pub fn plain(name: EnsembleName, members: AddressList) -> Self {
        Self { name, members, timeout: None, tls: None, admin: None, digest_file: None }
    }

    /// Each of its own keys takes the place of that group of flags.
    pub fn access(&self, flags: &AccessFiles) -> AccessFiles {
        let AccessFiles { tls, admin, digest_file, config_refresh } = flags.clone();
        let own = self.clone();
        AccessFiles {
            tls: own.tls.or(tls),
            admin: own.admin.or(admin),
            digest_file: own.digest_file.or(digest_file),
            config_refresh,
        }
    }
}

/// One ensemble in the file. [`EnsembleConfig`] was released, and cannot have the later keys.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Entry {
    pub name: EnsembleName,
    pub members: AddressList,
    #[serde(default, deserialize_with = "timeout")]
    pub timeout: Option<Duration>,
    tls: Option<TlsFiles>,
    admin: Option<AdminSettings>,
    digest_file: Option<PathBuf>,
    sasl_file: Option<PathBuf>,
    pub canary: Option<bool>,
    pub members_are_voters: Option<bool>,
}

impl Entry {
    pub fn plain(name: EnsembleName, members: AddressList) -> Self {
        let (timeout, tls, admin, digest_file, sasl_file, canary, members_are_voters) = Default::default();
        Self { name, members, timeout, tls, admin, digest_file, sasl_file, canary, members_are_voters }
    }

    /// Its own credentials, of either scheme, take the place of those of the flags.
    pub fn access(&self, flags: &AccessSettings) -> Result<AccessSettings, String> {
        let files = EnsembleConfig::from(self.clone()).access(&flags.files);
        Ok(match (&self.digest_file, self.sasl_file.clone()) {
            (Some(_), Some(_)) => return Err("give only one of `digestFile` and `saslFile`".to_owned()),
            (Some(_), None) => AccessSettings { files, scheme: Scheme::Digest },
            (None, None) => AccessSettings { files, scheme: flags.scheme },
            (None, digest_file) => AccessSettings { files: AccessFiles { digest_file, ..files }, scheme: Scheme::Sasl },
        })
    }

    fn anchor_paths(&mut self, folder: &Path) {
        let tls = self.tls.iter_mut().flat_map(|tls| [&mut tls.ca_file, &mut tls.cert_file, &mut tls.key_file]);
        let credentials = [&mut self.digest_file, &mut self.sasl_file];
        tls.chain(credentials).flatten().for_each(|path| *path = folder.join(&*path));
    }
}

impl From<Entry> for EnsembleConfig {
    fn from(Entry { name, members, timeout, tls, admin, digest_file, .. }: Entry) -> Self {
        Self { name, members, timeout, tls, admin, digest_file }
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    #[serde(default)]
    ensembles: Vec<Spanned<Entry>>,
}

#[derive(Debug, thiserror::Error)]
#[error("config file {path:?}: {problem}")]
pub struct ConfigError {
    path: PathBuf,
    problem: String,
}

impl Config {
    /// Paths in the file are relative to its folder.
    pub fn load(path: &Path) -> Result<Self, ConfigError> {
        Entry::load_all(path).map(Self::of)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        Self::parse(&text_file::decode(bytes)?)
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        Entry::parse_all(text).map(Self::of)
    }

    fn of(entries: Vec<Entry>) -> Self {
        Self { ensembles: entries.into_iter().map(Into::into).collect() }
    }
}

impl Entry {
    pub fn load_all(path: &Path) -> Result<Vec<Self>, ConfigError> {
        let text = text_file::read(path, MAX_CONFIG_BYTES).and_then(|bytes| text_file::decode(&bytes));
        let entries = text.and_then(|text| Self::parse_all(&text));
        let mut entries = entries.map_err(|problem| ConfigError { path: path.to_owned(), problem })?;
        entries.iter_mut().for_each(|entry| entry.anchor_paths(path.parent().unwrap_or(path)));
        Ok(entries)
    }

    fn parse_all(text: &str) -> Result<Vec<Self>, String> {
        // One anchor that every ensemble refers to is fair use. The parser's other budgets still bound expansion.
        let options = serde_saphyr::options! { budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false } };
        let document: Option<Document> =
            serde_saphyr::from_str_with_options(text, options).map_err(|error| explain(&error, text))?;
        let ensembles = document.unwrap_or_default().ensembles;
        if ensembles.is_empty() {
            return Err(format!("`ensembles` is missing or empty; {SHAPE}"));
        }
        if let Some(extra) = ensembles.get(MAX_ENSEMBLES) {
            let line = extra.referenced.line();
            return Err(format!(
                "line {line} is over the limit of {MAX_ENSEMBLES} ensembles; divide them among several exporters"
            ));
        }
        let mut lines = BTreeMap::new();
        for ensemble in &ensembles {
            let (name, line) = (ensemble.value.name.as_str(), ensemble.referenced.line());
            if let Some(first) = lines.insert(name, line) {
                return Err(format!(
                    "two ensembles are named {name:?}, at line {first} and line {line}; give each its own name"
                ));
            }
        }
        Ok(ensembles.into_iter().map(|ensemble| ensemble.value).collect())
    }
}

fn timeout<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    let parse = |text: String| duration::parse_positive(&text).map_err(|problem| format!("`timeout`: {problem}"));
    Option::deserialize(deserializer)?.map(parse).transpose().map_err(serde::de::Error::custom)
}

/// The parser's complaint, and where the cause cannot be seen in an editor, the cause.
fn explain(error: &serde_saphyr::Error, text: &str) -> String {
    let message = error.without_snippet().render_with_formatter(&serde_saphyr::UserMessageFormatter);
    let message = abridge(message, MAX_COMPLAINT_BYTES);
    match text.lines().zip(1..).find_map(|(line, number)| Some((unseen_fault(line)?, number))) {
        Some((fault, line)) => format!("{message}; line {line} {fault}, so use plain spaces there"),
        None => message,
    }
}

/// Text that is pasted from a web page or a chat brings characters that only look like spaces.
fn unseen_fault(line: &str) -> Option<String> {
    let code = line.split('#').next().filter(|code| !code.trim_ascii().is_empty())?;
    if code.trim_start_matches(' ').starts_with('\t') {
        return Some("is indented with a tab".to_owned());
    }
    let odd = code.chars().find(|&c| (c.is_whitespace() && !c.is_ascii()) || matches!(c, '\u{200b}' | '\u{feff}'))?;
    Some(format!("has the invisible character U+{:04X}", u32::from(odd)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_may_be_a_list_or_one_string() {
        let list = Config::parse("ensembles:\n  - name: orders\n    members: [a, 'b:2182']\n").unwrap();
        assert_eq!(list.ensembles[0].members[1].to_string(), "b:2182");
        assert_eq!(Config::parse("ensembles:\n  - name: orders\n    members: a,b:2182/kafka\n").unwrap(), list);
    }

    #[test]
    fn a_wrong_file_is_refused_with_the_key_and_the_line() {
        for (text, causes) in [
            ("ensembles:\n  - name: a\n    member: [a]\n", &["`member`", "members", "line 3"][..]),
            ("ensembles:\n  - name: a\n    members: ['a:x']\n", &["\"a:x\"", "not a port", "line "]),
            ("ensembles:\n  - name: a\n", &["members"]),
            ("ensembles: []\n", &["empty"]),
            ("ensembles: [{name: a, members: x}, {name: a, members: z}]", &["two ensembles are named \"a\""]),
        ] {
            let error = Config::parse(text).unwrap_err();
            assert!(causes.iter().all(|cause| error.contains(cause)), "{text}: {error}");
        }
    }
}
