//! Reads through one short session who may reconfigure. It sends nothing but reads.

use std::time::Duration;

use futures::future::join_all;
use tokio::time::timeout;
use zookeeper_client::{Acl, Client, Error, Permission};

use super::release::Release;
use crate::access::Access;
use crate::assess::{Assessment, Member};
use crate::session::{Session, SessionError};

/// How many znodes under the root are looked at for one that should be closed to us.
const SAMPLE: usize = 32;

/// Before this, anyone could read any ACL, so reading one proves nothing.
const GUARDS_ACLS: Release = Release(3, 5, 5);

const SESSION_TIMEOUT: Duration = Duration::from_secs(5);

/// What a client without credentials found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    /// The ACL of /zookeeper/config lets anyone write it, or change that ACL.
    OpenAcl,
    /// It read this znode against its ACL.
    AclsSkipped(String),
    /// It was refused something.
    Enforced,
    /// The ACL is closed, and nothing showed whether ACLs count.
    Inconclusive,
    Failed,
}

/// `None` where no session is needed or allowed. Only the leader judges a reconfig, so only its answers count.
pub(crate) async fn read(assessment: &Assessment, access: &Access, patience: Duration) -> Option<Reading> {
    let leader = assessment.leading_member().filter(|leader| !leader.is_keeper())?;
    let is_dynamic = assessment.config.as_ref().is_some_and(|config| !config.version.is_static());
    let takes_sessions = access.config_refresh.is_some() && access.admin.as_ref().is_none_or(|admin| !admin.only);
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
    let guards_acls = leader.version.as_deref().and_then(Release::parse).is_some_and(|it| it >= GUARDS_ACLS);
    let session = Session::open(server, &leader.address.host, access, patience).await?;
    let reading = timeout(patience, look(session.client(), guards_acls)).await.unwrap_or(Err(Error::Timeout));
    session.close().await;
    match reading {
        Err(Error::NoAuth) => Ok(Reading::Enforced),
        other => Ok(other?),
    }
}

async fn look(client: &Client, guards_acls: bool) -> Result<Reading, Error> {
    let (acl, _) = client.get_acl("/zookeeper/config").await?;
    if is_open_to_change(&acl) {
        return Ok(Reading::OpenAcl);
    }
    if !guards_acls {
        return Ok(Reading::Inconclusive);
    }
    let mut names = client.list_children("/").await?;
    names.sort();
    let paths: Vec<_> = names.iter().take(SAMPLE).map(|name| format!("/{name}")).collect();
    let acls = join_all(paths.iter().map(|path| client.get_acl(path))).await;
    for (path, acl) in paths.into_iter().zip(acls) {
        match acl {
            Ok((acl, _)) if is_closed_to_strangers(&acl) => return Ok(Reading::AclsSkipped(path)),
            Ok(_) | Err(Error::NoNode) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(Reading::Inconclusive)
}

fn grants(entry: &Acl, permission: Permission) -> bool {
    // Whoever administers a znode can grant itself the rest.
    entry.permission().has(permission) || entry.permission().has(Permission::ADMIN)
}

/// ZooKeeper takes an empty ACL for an open one.
fn is_open_to_change(acl: &[Acl]) -> bool {
    acl.is_empty() || acl.iter().any(|entry| entry.scheme() == "world" && grants(entry, Permission::WRITE))
}

/// An entry of any other scheme, such as `ip` or `x509`, might match us.
fn is_closed_to_strangers(acl: &[Acl]) -> bool {
    let excludes = |entry: &Acl| matches!(entry.scheme(), "digest" | "sasl") || !grants(entry, Permission::READ);
    !acl.is_empty() && acl.iter().all(excludes)
}

#[cfg(test)]
mod tests {
    use zookeeper_client::AuthId;

    use super::*;

    #[test]
    fn only_an_acl_that_cannot_match_us_proves_that_acls_are_skipped() {
        let entry = |permission, scheme| Acl::new(permission, AuthId::new(scheme, "anyone"));
        let owner = entry(Permission::ALL, "digest");
        assert!(is_closed_to_strangers(&[owner.clone(), entry(Permission::CREATE, "world")]));
        for scheme in ["world", "ip", "x509"] {
            assert!(!is_closed_to_strangers(&[owner.clone(), entry(Permission::ADMIN, scheme)]), "{scheme}");
        }
        assert!(!is_closed_to_strangers(&[]) && is_open_to_change(&[]));
        assert!(is_open_to_change(&[entry(Permission::ADMIN, "world")]));
        assert!(!is_open_to_change(&[owner, entry(Permission::READ, "world")]));
    }
}
