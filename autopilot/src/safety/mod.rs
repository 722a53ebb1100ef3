//! The rules of docs/safety.md. Each check judges an action, whichever repair drafted it.

mod admission;
mod case;
mod claim;
mod config_version;
mod consent;
mod diagnosis;
mod drain;
mod judge;
mod member_pod;
mod pacing;
mod preconditions;
mod proposal;
mod removal;
mod server_line;
mod stop;
mod tolerance;
mod view;

pub use admission::{MEMBER_NOT_READY, STABILIZING, require_stability};
pub use case::{Consent, Pacing, Terms};
pub use claim::{may_be_impostor, may_claim};
pub use consent::{APPROVAL, NO_ALERT, half_done};
pub use diagnosis::{Cause, Diagnosis, MAX_RESTARTS, restart_ruled_out};
pub use judge::judge;
pub use member_pod::{MemberPod, member_pods};
pub use preconditions::{
    CONFIGS_DIFFER, LEADER_UNREADABLE, NO_MAJORITY, UNSAFE, VIEW_INCOMPLETE, reconfig_disabled, with_dynamic_config,
    with_leader,
};
pub use proposal::{in_need_of_new_data, proposal_for};
pub use removal::{NOT_DEAD_YET, require_silence};
pub use server_line::{ClientHost, client_host, leads_to, new_line, returning_line};
pub use stop::EPHEMERAL_VOLUME;
pub use tolerance::VOTER_FLOOR;
pub use view::{ConfigMember, View};
