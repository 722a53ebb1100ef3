//! The rules of docs/safety.md. Each check judges an action, whichever repair drafted it.

mod admission;
mod case;
mod causes;
mod claim;
mod config_fault;
mod config_version;
mod consent;
mod diagnosis;
mod disruption;
mod drain;
mod hang;
mod host;
mod judge;
mod lock;
mod maintenance;
mod managed;
mod outage;
mod pacing;
mod pods;
mod preconditions;
mod proposal;
mod quorum;
mod reconfig;
mod recorded;
mod removal;
mod resize;
mod server_line;
mod stop;
mod tolerance;
mod view;

pub use admission::{MEMBER_NOT_READY, STABILIZING, require_stability};
pub use case::{Consent, Pacing, Terms};
pub use causes::{NEEDS_PERSON, left_alone, outside_cause};
pub use claim::{may_be_impostor, may_claim};
pub use config_fault::config_fault;
pub use consent::{APPROVAL, NO_ALERT, half_done};
pub use diagnosis::{Diagnosis, MAX_RESTARTS, diagnose, restart_ruled_out};
pub use disruption::{Disruption, Ruling, is_blind, rule};
pub use hang::{Hung, hung};
pub use judge::judge;
pub use lock::needs_lock;
pub use maintenance::{Disputes, Maintenance, OpenStop, Refusal, disputes};
pub use managed::{Managed, managed, wanted_managed};
pub use outage::{is_witnessed, risk_of_restart};
pub use pacing::FLAPPING;
pub use pods::EPHEMERAL_VOLUME;
pub use preconditions::{
    CONFIGS_DIFFER, LEADER_UNREADABLE, NO_MAJORITY, RECONFIG_DISABLED, SECURE_CLIENT_LINES, UNSAFE, VIEW_INCOMPLETE,
    WEIGHTED_QUORUM, reconfig_disabled, require_changeable, with_dynamic_config, with_leader,
};
pub use proposal::{in_need_of_new_data, rebuild_proposal, restart_proposal};
pub use removal::{NOT_DEAD_YET, require_silence};
pub use resize::{Resize, may_resize};
pub use server_line::{ClientHost, client_host, leads_to, new_line, returning_line};
pub use tolerance::VOTER_FLOOR;
pub use view::{ConfigMember, View};
