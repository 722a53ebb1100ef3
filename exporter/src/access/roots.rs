//! The authorities to trust. A fleet's ensembles mostly trust the same ones, which are then kept once.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use rustls::RootCertStore;
use rustls::pki_types::CertificateDer;

use super::tls::{Fingerprint, certificates, fingerprint};

static IN_USE: Mutex<BTreeMap<Fingerprint, Weak<RootCertStore>>> = Mutex::new(BTreeMap::new());

/// Those in a PEM file, or else the system's.
pub(super) fn roots(ca: Option<&[u8]>) -> Result<Arc<RootCertStore>, String> {
    let Some(pem) = ca else {
        let found = rustls_native_certs::load_native_certs().certs;
        return shared(fingerprint(found.iter().map(|certificate| Some(&**certificate))), || Ok(found));
    };
    shared(fingerprint([ca]), || certificates(pem, "CA"))
}

fn shared(
    key: Fingerprint,
    read: impl FnOnce() -> Result<Vec<CertificateDer<'static>>, String>,
) -> Result<Arc<RootCertStore>, String> {
    let mut in_use = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(roots) = in_use.get(&key).and_then(Weak::upgrade) {
        return Ok(roots);
    }
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(read()?);
    if roots.is_empty() {
        return Err("there is no CA certificate to trust; give the one that signed the members' certificates".into());
    }
    let roots = Arc::new(roots);
    in_use.retain(|_, roots| roots.strong_count() > 0);
    in_use.insert(key, Arc::downgrade(&roots));
    Ok(roots)
}
