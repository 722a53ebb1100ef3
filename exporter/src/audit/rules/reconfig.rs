//! Whether any client may change the membership.

use crate::audit::access_control::Reading;
use crate::audit::evidence::Evidence;
use crate::audit::gap::Gap;
use crate::audit::rule::{Judge, Judgement, Outcome, Rule};

pub(super) const OPEN: Rule = Rule {
    kind: "open_reconfig",
    title: "Any client may change the membership",
    when: "The config is dynamic, and /zookeeper/config is open to everyone or ACLs are skipped. It takes a session, \
           so only the command can report it.",
    cure: "Remove `skipACL`, and let only an administrator write /zookeeper/config. Where the deployer needs it open, \
           let only trusted clients reach the client port.",
    judge: Judge::Ensemble(open),
};

const NO_VERSION: Gap = Gap {
    reason: "No member shows the config's version, which tells whether reconfig is on.",
    remedy: "Add `conf` to `4lw.commands.whitelist`, or let a session read the config.",
};

const NO_SESSION: Gap = Gap {
    reason: "The config is dynamic, and only a session with the leader shows who may change it.",
    remedy: "Run `zk-exporter audit` with the leader in `--members`, and without `--admin.only` or \
             `--config-refresh never`.",
};

const SESSION_FAILED: Gap = Gap {
    reason: "The config is dynamic, and the session that would show who may change it failed.",
    remedy: "Run `getAcl /zookeeper/config` in zkCli.sh, and look for `skipACL` in zoo.cfg and the JVM's flags.",
};

const IP_OR_X509_ACL: Gap = Gap {
    reason: "This client may write /zookeeper/config, whose ACL may name its address or its certificate.",
    remedy: "Audit from an address, and with a certificate, that the ACL does not name.",
};

fn open(evidence: &Evidence) -> Judgement {
    evidence.require_zookeeper()?;
    if evidence.is_standalone() {
        return Ok(Outcome::Absent);
    }
    let config = evidence.verdict.config.as_ref().filter(|config| !config.voters_only).ok_or(&NO_VERSION)?;
    if config.version.is_static() {
        return Ok(Outcome::Absent);
    }
    let cause = match evidence.reading.ok_or(&NO_SESSION)? {
        Reading::Enforced => return Ok(Outcome::Absent),
        Reading::Failed => return Err(&SESSION_FAILED),
        Reading::MayWriteByIpOrX509 => return Err(&IP_OR_X509_ACL),
        Reading::OpenAcl => "The ACL of /zookeeper/config lets anyone change it.",
        Reading::MayWrite => "A session with no password may write /zookeeper/config, as `skipACL` allows.",
    };
    // A versioned file keeps its version after reconfig is turned off.
    Ok(Outcome::Present(format!("{cause} The config has version {}, so reconfig is on or once was.", config.version)))
}
