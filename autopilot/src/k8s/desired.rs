//! Turns a resource, and the objects that it names, into the desired state. Nothing here does I/O.

use zk_exporter::access::{Access, AdminSettings, Tls};
use zk_exporter::survey::SurveyOptions;

use super::inputs::Inputs;
use super::layout::Layout;
use super::member_list::{listed_members, pod_members};
use super::object_watch::Lookup;
use super::resource::invalid;
use super::secrets::{self, SecretData};
use crate::layers::crd::{AdminSpec, EnsembleSpec};
use crate::layers::model::{Consents, DesiredState, Wait};

pub fn desired_state(inputs: Inputs<'_>) -> Result<DesiredState, Wait> {
    let spec = inputs.spec;
    let policy = spec.policy.to_policy().map_err(invalid)?;
    let (members, foreign) = match Layout::of(spec, &inputs.workload, &inputs.cluster)? {
        Some(layout) => (pod_members(&inputs, &layout, policy.dead_after)?, layout.hold),
        None => (listed_members(spec, inputs.allowed)?, None),
    };
    let Inputs { tls_secret, digest_secret, previous_tls, state, max_mode, .. } = inputs;
    let (access, hold) = access_of(spec, tls_secret, digest_secret, previous_tls)?;
    let consents = Consents { settings: spec.repair_settings(), proposed: state.proposed, approved: state.approved };
    Ok(DesiredState {
        consents,
        mode: spec.mode.min(max_mode),
        policy,
        outage_restarts: state.outage_restarts,
        members,
        access,
        survey: SurveyOptions::new(spec.canary, spec.members_are_voters),
        hold: state.pause.or(foreign).or(hold),
        paused_until: state.paused_until,
    })
}

/// With why the credentials for sessions cannot be used, if they cannot.
pub fn access_of(
    spec: &EnsembleSpec,
    tls_secret: Lookup<SecretData>,
    digest_secret: Lookup<SecretData>,
    previous_tls: Option<&Tls>,
) -> Result<(Access, Option<Wait>), Wait> {
    let tls = spec.tls.as_ref().map(|tls| secrets::tls(tls, tls_secret, previous_tls)).transpose()?;
    let admin = spec.admin.clone().map(|AdminSpec { port, path, tls: secure, only }| {
        let settings = AdminSettings { port: port.try_into().unwrap_or(0), path, tls: secure, only };
        settings.with(tls.as_ref()).map_err(|problem| invalid(format!("spec.admin: {problem}")))
    });
    // Probing needs no credentials, so it goes on without them.
    let (digest, hold) =
        match spec.credentials().map(|(name, scheme)| secrets::digest(name, scheme, digest_secret)).transpose() {
            Ok(digest) => (digest, None),
            Err(wait) => (None, Some(wait)),
        };
    Ok((Access { admin: admin.transpose()?, tls, digest, ..Access::default() }, hold))
}
