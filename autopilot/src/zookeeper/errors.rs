//! What ZooKeeper's errors mean for a step.

use zk_exporter::session::SessionError;
use zookeeper_client::Error;

use crate::layers::engine::{Outcome, STEP_FAILED};
use crate::layers::model::{Wait, wait_reasons};
use crate::layers::safety::reconfig_disabled;

const NEW_CONFIG_NO_QUORUM: i32 = -13;
const RECONFIG_IN_PROGRESS: i32 = -14;

wait_reasons! {
    /// The server does not let us reconfigure, or write the ledger.
    pub UNAUTHORIZED: Unrepairable = "unauthorized";
}

pub(super) fn reconfig_outcome(error: &Error) -> Outcome {
    let failed = |why: &str| Outcome::Failed(STEP_FAILED.because(format!("ZooKeeper refused the step: {why}.")));
    match error {
        Error::BadVersion | Error::UnexpectedErrorCode(RECONFIG_IN_PROGRESS) => Outcome::Stale,
        Error::NoAuth => Outcome::Failed(unauthorized()),
        Error::AuthFailed => Outcome::Failed(session_failure(&SessionError::AuthenticationDemanded)),
        Error::ReconfigDisabled | Error::Unimplemented => Outcome::Failed(reconfig_disabled()),
        Error::UnexpectedErrorCode(NEW_CONFIG_NO_QUORUM) => failed("the leader sees no quorum of the new config"),
        Error::BadArguments(_) => failed(
            "bad arguments. A config with one voter needs standaloneEnabled=false, and no two servers may share \
                 an address",
        ),
        Error::Throttled => failed("it is overloaded"),
        _ => Outcome::Unknown,
    }
}

pub(super) fn session_failure(error: &SessionError) -> Wait {
    match error {
        SessionError::AuthenticationDemanded => UNAUTHORIZED.because(format!("Cannot repair: {error}.")),
        SessionError::Other(_) => STEP_FAILED.because(format!("Cannot use a session: {error}.")),
    }
}

fn unauthorized() -> Wait {
    UNAUTHORIZED.because(
        "ZooKeeper does not let us reconfigure. Give the autopilot the digest credentials of a user who may write \
         /zookeeper/config, such as the superDigest user.",
    )
}
