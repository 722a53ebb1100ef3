//! How a step ended.

use zk_exporter::session::SessionError;
use zookeeper_client::Error;

use crate::plan::{Wait, WaitReason, reconfig_disabled};

const NEW_CONFIG_NO_QUORUM: i32 = -13;
const RECONFIG_IN_PROGRESS: i32 = -14;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The config was read back, and is what the step should have made; or the eviction was accepted.
    Applied,
    /// Someone else changed the config or the pod first, and nothing was done.
    Stale,
    /// Nothing was done, for a reason that trying again at once would not mend.
    Failed(Wait),
    /// It was sent, and may or may not have been committed. It is never sent again: the next plan starts afresh.
    Unknown,
}

impl Outcome {
    /// What an error in reply to a reconfig means.
    pub(super) fn of(error: &Error) -> Self {
        let failed =
            |why: &str| Self::Failed(WaitReason::StepFailed.because(format!("ZooKeeper refused the step: {why}.")));
        match error {
            Error::BadVersion | Error::UnexpectedErrorCode(RECONFIG_IN_PROGRESS) => Self::Stale,
            Error::NoAuth => Self::Failed(unauthorized()),
            Error::AuthFailed => Self::Failed(session_failure(&SessionError::AuthenticationDemanded)),
            Error::ReconfigDisabled | Error::Unimplemented => Self::Failed(reconfig_disabled()),
            Error::UnexpectedErrorCode(NEW_CONFIG_NO_QUORUM) => failed("the leader sees no quorum of the new config"),
            Error::BadArguments(_) => failed(
                "bad arguments. A config with one voter needs standaloneEnabled=false, and no two servers may share \
                 an address",
            ),
            Error::Throttled => failed("it is overloaded"),
            _ => Self::Unknown,
        }
    }
}

pub(super) fn session_failure(error: &SessionError) -> Wait {
    match error {
        SessionError::AuthenticationDemanded => WaitReason::Unauthorized.because(format!("Cannot repair: {error}.")),
        SessionError::Other(_) => WaitReason::StepFailed.because(format!("Cannot use a session: {error}.")),
    }
}

fn unauthorized() -> Wait {
    WaitReason::Unauthorized.because(
        "ZooKeeper does not let us reconfigure. Give the autopilot the digest credentials of a user who may write \
         /zookeeper/config, such as the superDigest user.",
    )
}
