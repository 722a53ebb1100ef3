//! The API server's keys, and kubeconfigs that trust them.

use std::net::SocketAddr;
use std::path::PathBuf;

use rcgen::KeyPair;
use serde_json::json;

use crate::Authority;
use crate::scratch::Scratch;

/// Writes the files that the API server's flags name, and gives the administrator's kubeconfig.
pub(super) fn write(dir: &Scratch, server: SocketAddr) -> Result<PathBuf, rcgen::Error> {
    // rustls refuses a CA's certificate as a server's own, so there are two.
    let authority = Authority::default();
    let identity = authority.issue(&[&server.ip().to_string()]);
    dir.write("ca.crt", authority.certificate());
    dir.write("server.crt", &identity.certificate);
    dir.write("server.key", &identity.key);

    let signer = KeyPair::generate()?;
    dir.write("service-accounts.key", &signer.serialize_pem());
    dir.write("service-accounts.pub", &signer.public_key_pem());

    // A key that is used for nothing else is a source of secure random bytes that needs no further library.
    let token: String = KeyPair::generate()?.public_key_raw().iter().map(|byte| format!("{byte:02x}")).collect();
    dir.write("tokens.csv", &format!("{token},admin,admin,system:masters\n"));
    Ok(kubeconfig(dir, server, "admin", "default", &token))
}

pub(super) fn kubeconfig(dir: &Scratch, server: SocketAddr, user: &str, namespace: &str, token: &str) -> PathBuf {
    let config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{
            "name": "lab",
            "cluster": {"server": format!("https://{server}"), "certificate-authority": dir.join("ca.crt")},
        }],
        "users": [{"name": user, "user": {"token": token}}],
        "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": user, "namespace": namespace}}],
        "current-context": "lab",
    });
    dir.write(format!("{user}.kubeconfig"), &config.to_string())
}
