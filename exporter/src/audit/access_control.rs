//! Finds out through one short session who may reconfigure. It changes nothing.

use std::time::Duration;

use zookeeper_client::{Acl, Client, Error, Permission};

use crate::access::Access;
use crate::assess::{Assessment, Member};
use crate::session::{Session, SessionError};

const CONFIG: &str = "/zookeeper/config";

const SESSION_TIMEOUT: Duration = Duration::from_secs(5);

/// What a client without credentials found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    /// The ACL of /zookeeper/config lets anyone write it, or change that ACL.
    OpenAcl,
    /// The ACL names no such right, and the server would have let it write all the same. That is `skipACL`, or a
    /// client certificate of the `X509AuthenticationProvider.superUser`, which looks the same.
    MayWrite,
    /// It may write, and an `ip` or `x509` entry of the ACL may be why. Those need no password.
    MayWriteByIpOrX509,
    /// It was refused.
    Enforced,
    Failed,
}

/// `None` where no session is needed or allowed. Only the leader judges a reconfig, so only its answers count.
pub(crate) async fn read(assessment: &Assessment, access: &Access, patience: Duration) -> Option<Reading> {
    let leader = assessment.leading_member().filter(|leader| !leader.is_keeper())?;
    let is_dynamic = assessment.config.as_ref().is_some_and(|config| !config.version.is_static());
    let takes_sessions = access.config_refresh.is_some() && !access.is_admin_only();
    if !(is_dynamic && takes_sessions && leader.declared) {
        return None;
    }
    // The question is what a stranger may do.
    let stranger = Access { digest: None, ..access.clone() };
    Some(match visit(leader, &stranger, patience.max(SESSION_TIMEOUT)).await {
        Ok(reading) => reading,
        Err(SessionError::AuthenticationDemanded) => Reading::Enforced,
        Err(_) => Reading::Failed,
    })
}

async fn visit(leader: &Member, access: &Access, patience: Duration) -> Result<Reading, SessionError> {
    let Some(server) = leader.probe.as_ref().and_then(|probe| probe.reached) else { return Ok(Reading::Failed) };
    let session = Session::open(server, &leader.address.host, access, patience).await?;
    let reading = session.bounded(look(session.client())).await;
    session.close().await;
    match reading {
        Err(Error::NoAuth) => Ok(Reading::Enforced),
        other => Ok(other?),
    }
}

async fn look(client: &Client) -> Result<Reading, Error> {
    let (acl, _) = client.get_acl(CONFIG).await?;
    if is_open_to_change(&acl) {
        return Ok(Reading::OpenAcl);
    }
    // A reconfig takes the right to write this znode. A server checks that right before the version, so a write on
    // condition of a version that the znode is nowhere near shows the right and has no effect.
    let (config, stat) = client.get_data(CONFIG).await?;
    let impossible = if stat.version < -1 { i32::MAX / 2 } else { i32::MIN / 2 };
    match client.set_data(CONFIG, &config, Some(impossible)).await {
        Ok(_) | Err(Error::BadVersion) if acl.iter().any(lets_ip_or_x509_write) => Ok(Reading::MayWriteByIpOrX509),
        Ok(_) | Err(Error::BadVersion) => Ok(Reading::MayWrite),
        Err(error) => Err(error),
    }
}

fn lets_ip_or_x509_write(entry: &Acl) -> bool {
    matches!(entry.scheme(), "ip" | "x509") && entry.permission().has(Permission::WRITE)
}

/// ZooKeeper takes an empty ACL for an open one.
fn is_open_to_change(acl: &[Acl]) -> bool {
    // Whoever administers a znode can grant itself the rest.
    let may_write =
        |entry: &Acl| entry.permission().has(Permission::WRITE) || entry.permission().has(Permission::ADMIN);
    acl.is_empty() || acl.iter().any(|entry| entry.scheme() == "world" && may_write(entry))
}

#[cfg(test)]
mod tests {
    use zookeeper_client::AuthId;

    use super::*;

    #[test]
    fn an_acl_is_open_if_anyone_may_write_the_znode_or_its_acl() {
        let entry = |permission, scheme| Acl::new(permission, AuthId::new(scheme, "anyone"));
        let owner = entry(Permission::ALL, "digest");
        assert!(is_open_to_change(&[]));
        assert!(is_open_to_change(&[entry(Permission::ADMIN, "world")]));
        assert!(!is_open_to_change(&[owner, entry(Permission::READ, "world")]));
    }
}
