//! Certificates for a program's listener and for its clients.

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};

use crate::Identity;

pub struct WebAuthority {
    issuer: Issuer<'static, KeyPair>,
    pub pem: String,
}

impl WebAuthority {
    /// The name in every certificate that it issues.
    pub const HOST: &str = "exporter.test";

    pub fn new(name: &str) -> Self {
        let (key, mut params) = (KeyPair::generate().expect("cannot make a key"), CertificateParams::default());
        params.distinguished_name.push(DnType::CommonName, name);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let pem = params.self_signed(&key).expect("cannot sign").pem();
        Self { issuer: Issuer::new(params, key), pem }
    }

    pub fn issue(&self) -> Identity {
        let key = KeyPair::generate().expect("cannot make a key");
        let params = CertificateParams::new([Self::HOST.to_owned()]).expect("the name is valid");
        Identity {
            certificate: params.signed_by(&key, &self.issuer).expect("cannot sign").pem(),
            key: key.serialize_pem(),
        }
    }
}
