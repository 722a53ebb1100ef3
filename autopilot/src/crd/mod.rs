//! The `ZookeeperEnsemble` custom resource. The CRD is generated from these types.

mod access;
mod maintenance;
mod policy;
mod proposal;
mod proposal_status;
mod scaling;
mod source;
mod spec;
mod status;
mod stored_timeline;
mod timeline;

pub use access::{AdminSpec, DigestSpec, TlsSpec};
pub use maintenance::{
    ALLOW_DISRUPTION, Annotation, DisruptionGuard, HeldRollout, RECOVERY, RollProgress, StopAnswer, StopRequest,
    allows_disruption,
};
pub use policy::PolicySpec;
pub use proposal::{APPROVE, Evidence, ProposalStatus};
pub use proposal_status::proposal_status;
pub use scaling::{Recovery, ScaleTarget, UnfitVolume};
pub use source::{DEFAULT_CLUSTER_DOMAIN, PravegaSource, StatefulSetSource};
pub use spec::{EnsembleSpec, ProbeBy, ScaleGuard, ZookeeperEnsemble, crd_yaml};
pub use status::{EnsembleStatus, FindingStatus, MemberStatus, NextStep, StepRecord, Waiting};
