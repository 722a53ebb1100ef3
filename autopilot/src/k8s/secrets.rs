//! Credentials from the Secrets that a resource names.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use kube::api::ListParams;
use zk_exporter::access::{Digest, Scheme, Tls, TlsMaterial};

use super::api::{CALL_TIMEOUT, bounded};
use super::object_watch::Lookup;
use crate::layers::crd::TlsSpec;
use crate::layers::model::{Wait, wait_reasons};

wait_reasons! {
    /// A Secret that the resource names is missing, unlabelled or not valid.
    pub CREDENTIALS_UNUSABLE: Blocked = "credentials_unusable";
}

/// Whoever may write a resource must not thereby be able to have any Secret of its namespace sent somewhere.
pub const LABEL: &str = "zk-autopilot.dev/credentials=true";

/// It has no `Debug`, so it cannot be logged.
#[derive(Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct SecretData(BTreeMap<String, Vec<u8>>);

impl From<Secret> for SecretData {
    fn from(secret: Secret) -> Self {
        Self(secret.data.into_iter().flatten().map(|(key, value)| (key, value.0)).collect())
    }
}

pub async fn read_secret(api: &Api<Secret>, name: &str) -> Lookup<SecretData> {
    let params = ListParams::default().fields(&format!("metadata.name={name}")).labels(LABEL);
    let found = bounded(CALL_TIMEOUT, api.list(&params)).await.map_err(|error| error.to_string())?;
    Ok(found.items.into_iter().next().map(SecretData::from))
}

fn unusable(name: &str, problem: impl std::fmt::Display) -> Wait {
    CREDENTIALS_UNUSABLE.because(format!("Cannot use Secret {name:?}: {problem}."))
}

fn data(name: &str, lookup: Lookup<SecretData>) -> Result<BTreeMap<String, Vec<u8>>, Wait> {
    match lookup {
        Ok(Some(data)) => Ok(data.0),
        Ok(None) => Err(unusable(name, format!("there is none of that name with the label {LABEL}"))),
        Err(error) => Err(unusable(name, format!("{error}. Grant the controller this namespace's Secrets"))),
    }
}

/// From the keys of a `kubernetes.io/tls` Secret, as cert-manager writes it.
pub fn tls(spec: &TlsSpec, lookup: Lookup<SecretData>, previous: Option<&Tls>) -> Result<Tls, Wait> {
    let name = spec.secret_name.as_deref().unwrap_or_default();
    let mut data = spec.secret_name.as_ref().map(|name| data(name, lookup)).transpose()?.unwrap_or_default();
    let identity = match (data.remove("tls.crt"), data.remove("tls.key")) {
        (Some(certificate), Some(key)) => Some((certificate, key)),
        (None, None) => None,
        _ => return Err(unusable(name, "it needs both tls.crt and tls.key, or neither")),
    };
    let material = TlsMaterial {
        ca: data.remove("ca.crt"),
        identity,
        server_name: spec.server_name.clone(),
        ..Default::default()
    };
    Tls::renew(previous, material)
        .map_err(|problem| CREDENTIALS_UNUSABLE.because(format!("Cannot use spec.tls: {problem}.")))
}

/// From the keys of a `kubernetes.io/basic-auth` Secret.
pub fn digest(name: &str, scheme: Scheme, lookup: Lookup<SecretData>) -> Result<Digest, Wait> {
    let data = data(name, lookup)?;
    let joined =
        data.get("username").zip(data.get("password")).map(|(user, password)| [user, &b":"[..], password].concat());
    let joined = joined.filter(|joined| Digest::parse(joined).is_ok());
    let joined =
        joined.ok_or_else(|| unusable(name, "it needs the keys username and password, each one line of text"))?;
    Digest::parse_as(scheme, &joined).map_err(|problem| unusable(name, problem))
}
