//! Both programs against real servers with SASL.

mod refusals;
mod sessions;

use zk_lab::{Authority, Builder};

use crate::security::PASSWORD;

const PROVIDER: &str = "org.apache.zookeeper.server.auth.SASLAuthenticationProvider";

/// Holds the servers' JAAS file and our files of credentials.
#[derive(Default)]
struct Files(Authority);

impl Files {
    fn write(&self, name: &str, contents: &str) -> String {
        self.0.file(name, contents).display().to_string()
    }

    /// Writes or rotates our file of credentials, and gives the flag for it.
    fn flag(&self, user: &str, password: &str) -> String {
        format!("--sasl-file={}", self.write("sasl", &format!("{user}:{password}\n")))
    }

    fn with_login(&self, builder: Builder, module: &str) -> Builder {
        let jaas = self.write("jaas.conf", &format!("Server {{ {module}; }};\n"));
        let builder = builder.property("java.security.auth.login.config", &jaas);
        // Releases after 3.9.5 refuse DIGEST-MD5 in FIPS mode, which is their default.
        builder.property("zookeeper.skipACL", "no").property("zookeeper.fips-mode", "false")
    }

    /// The users `admin`, who alone may reconfigure, `app` and `other`. No authentication provider knows their scheme.
    fn with_users(&self, builder: Builder) -> Builder {
        let module = "org.apache.zookeeper.server.auth.DigestLoginModule required";
        let users = ["admin", "app", "other"].map(|user| format!("user_{user}=\"{PASSWORD}\"")).join(" ");
        self.with_login(builder, &format!("{module} {users}")).property("zookeeper.superUser", "admin")
    }

    fn offering(&self, builder: Builder) -> Builder {
        self.with_users(builder).property("zookeeper.authProvider.sasl", PROVIDER)
    }

    fn demanding(&self, builder: Builder) -> Builder {
        self.offering(builder).property("zookeeper.sessionRequireClientSASLAuth", "true")
    }
}
