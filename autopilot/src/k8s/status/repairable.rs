//! The `Repairable` condition: which repairs can work here, as far as that shows without a write to ZooKeeper. It is
//! true if every repair that is on can work, and there is one. Reconfigs have no setting, and count where they can.

use itertools::Itertools;

use super::reconfigurable::{Obstacle, can_reconfigure, messages, of_every_repair, of_reconfigs};
use super::subject::Subject;
use super::verdict::{Verdict, unknown, verdict};
use crate::layers::k8s::evict::FORBIDDEN;
use crate::layers::model::{DesiredState, Grant, Setting, StatefulSetState, Storage};
use crate::layers::repairs::{REPAIRS, Repair};
use crate::layers::report::Report;
use crate::layers::safety::{Consent, EPHEMERAL_VOLUME};

/// Those under `spec.repairs`.
const SETTINGS: [Setting; 3] = [Setting::Restart, Setting::Hung, Setting::Rebuild];

fn grants_of(setting: Setting) -> impl Iterator<Item = &'static Grant> {
    let has_setting = move |repair: &&&Repair| matches!(repair.terms.consent, Consent::Setting(it, _) if it == setting);
    REPAIRS.iter().filter(has_setting).flat_map(|repair| repair.grants)
}

/// The rights that the repairs which are on need. A grant gives all that is under its name.
pub fn needed_grants(desired: &DesiredState) -> impl Iterator<Item = &'static Grant> {
    let is_needed = |grant: &&Grant| SETTINGS.into_iter().any(|setting| needs(desired, setting, grant));
    REPAIRS.iter().flat_map(|repair| repair.grants).filter(is_needed).unique_by(|grant| grant.resource)
}

fn needs(desired: &DesiredState, setting: Setting, grant: &Grant) -> bool {
    desired.consents.allows(setting) && grants_of(setting).any(|it| it.name == grant.name)
}

pub(super) fn repairable(report: &Report, subject: &Subject<'_>) -> Verdict {
    let Ok(desired) = &report.spec.desired else { return unknown(report) };
    let (general, reconfig) = (of_every_repair(report, desired, subject), of_reconfigs(report, desired));
    let (on, off): (Vec<_>, Vec<_>) = SETTINGS.into_iter().partition(|it| desired.consents.allows(*it));
    let own = |setting: &Setting| of_setting(*setting, report, desired, subject);
    let lacking = on.iter().flat_map(own).collect_vec();

    let decisive = general.iter().chain(&lacking).chain(reconfig.iter().filter(|_| on.is_empty())).next();
    if let Some(Obstacle(reason, _)) = decisive.filter(|_| !general.is_empty()) {
        return verdict(false, reason, messages(general.iter().chain(&lacking).chain(&reconfig)));
    }
    let has_leader = report.assessment.leading_member().is_some();
    if decisive.is_none() && !has_leader {
        return unknown(report);
    }
    if decisive.is_none() && subject.grants.iter().any(|(_, is_granted)| is_granted.is_none()) {
        return until_grants_are_known(report, subject);
    }

    let names = |settings: &[Setting], works: bool| {
        let chosen = settings.iter().filter(|setting| has_leader && own(setting).is_empty() == works);
        Some(chosen.map(|setting| format!("repairs.{setting}")).join(", ")).filter(|names| !names.is_empty())
    };
    let has_pods = desired.members.is_stateful_set();
    let sentences = [
        Some(messages(&lacking)).filter(|it| !it.is_empty()),
        names(&on, true).map(|names| format!("On, and able to work: {names}.")),
        names(&off, true).map(|names| format!("Off, and able to work once granted: {names}.")),
        names(&off, false)
            .filter(|_| has_pods)
            .map(|names| format!("Off, and not known to have volumes that allow it: {names}.")),
        Some(messages(&reconfig)).filter(|it| !it.is_empty()).or_else(|| has_leader.then(|| can_reconfigure(desired))),
    ];
    let reason = decisive.map_or("no_obstacle_seen", |Obstacle(reason, _)| reason);
    verdict(decisive.is_none(), reason, sentences.into_iter().flatten().join(" "))
}

/// A replica that has just taken over has yet to ask, and leaves what its predecessor found.
fn until_grants_are_known(report: &Report, subject: &Subject<'_>) -> Verdict {
    let stored = subject.stored.conditions.iter().find(|condition| condition.type_ == "Repairable");
    match stored.filter(|it| it.observed_generation == report.spec.generation && it.status == "True") {
        Some(stored) => verdict(true, "no_obstacle_seen", &stored.message),
        None => verdict(None, "grants_unknown", "The API server has not yet said whether the grants are given."),
    }
}

fn of_setting(name: Setting, report: &Report, desired: &DesiredState, subject: &Subject<'_>) -> Vec<Obstacle> {
    let Some(set) = desired.members.stateful_set() else {
        return vec![Obstacle("no_pods", format!("repairs.{name} needs spec.statefulSet or spec.pravega."))];
    };
    let is_missing =
        |(grant, is_granted): &&(&Grant, Option<bool>)| needs(desired, name, grant) && *is_granted == Some(false);
    let missing = subject.grants.iter().filter(is_missing).unique_by(|(grant, _)| grant.name);
    let forbidden = missing.map(|(Grant { name: grant, resource, .. }, _)| {
        let namespace = &set.namespace;
        FORBIDDEN.because(format!("repairs.{name} needs the {grant} grant in namespace {namespace}, for {resource}."))
    });
    let unfit = of_storage(name, report, set).map(|why| EPHEMERAL_VOLUME.because(format!("repairs.{name} {why}.")));
    forbidden.chain(unfit).map(Obstacle::from).collect()
}

fn of_storage(setting: Setting, report: &Report, set: &StatefulSetState) -> Option<String> {
    let confs = report.assessment.members.iter().filter_map(|member| member.conf());
    let Some(dirs) = confs.map(|conf| &conf.data_dirs).chain([&set.data_dirs]).find(|dirs| !dirs.is_empty()) else {
        let why = "must know where the data is, and the pod template does not show it: add conf to the whitelist";
        return report.assessment.leading_member().map(|_| why.to_owned());
    };
    let (least, place) = match setting {
        Setting::Rebuild => (Storage::Templated, "claims from volumeClaimTemplates"),
        _ => (Storage::Fixed, "claims or NFS"),
    };
    let is_unfit = set.pods.values().any(|pod| pod.storage(dirs) < least);
    is_unfit.then(|| format!("needs {} to be on {place}", dirs.iter().unique().join(" and ")))
}
