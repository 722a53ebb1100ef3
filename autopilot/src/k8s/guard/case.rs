//! Turns a ruling into an answer and a record. Nothing here does I/O.

use kube::ResourceExt;
use zk_exporter::assess::Member;

use super::review::{Answer, Deleter, Operation, Request};
use crate::layers::crd::{ALLOW_DISRUPTION, EnsembleStatus, HeldRollout};
use crate::layers::k8s::api::REQUEST_LIFETIME;
use crate::layers::k8s::resource::StoredEnsemble;
use crate::layers::k8s::stops::View;
use crate::layers::k8s::workload::PodFacts;
use crate::layers::safety::{Resize, Ruling, may_resize};

pub struct Case<'a> {
    request: &'a Request,
    view: &'a View,
    ensemble: String,
    pod: Option<(&'a PodFacts, &'a Member)>,
    denies: bool,
}

impl<'a> Case<'a> {
    pub fn new(request: &'a Request, resource: &StoredEnsemble, view: &'a View) -> Self {
        let pod = match &request.operation {
            Operation::Evict(uid) | Operation::Delete(uid, _) => view
                .pod(|PodFacts { pod, .. }| pod.name == request.name && uid.as_ref().is_none_or(|it| *it == pod.uid)),
            _ => None,
        };
        let denies = resource.denies() && !pod.is_some_and(|(facts, _)| facts.allows_disruption);
        Self { request, view, ensemble: resource.name_any(), pod, denies }
    }

    pub fn is_rollout(&self) -> bool {
        match self.request.operation {
            Operation::Delete(_, Deleter::ControllerManager) => {
                self.pod.is_some_and(|(facts, _)| self.view.workload.is_due_for_deletion(facts))
            }
            Operation::Delete(_, deleter) => deleter == Deleter::StatefulSet,
            _ => false,
        }
    }

    /// Every stop that goes ahead takes the record, also one that we object to.
    pub fn stop(&self, status: &mut EnsembleStatus) -> Answer {
        let Some(pod @ (facts, member)) = self.pod else { return Answer::Allow(None) };
        let stops = self.view.settle(status);
        let answer = match self.view.rule(&stops, member, self.is_rollout()) {
            Ruling::Pass => return Answer::Allow(None),
            Ruling::Admit(warning) => Answer::Allow(warning),
            Ruling::Refuse(why) => {
                let why = if self.is_rollout() { self.view.advise_rollout(why) } else { why };
                let answer = self.object(&why);
                if self.is_rollout() && self.denies {
                    let (pod, uid) = (facts.pod.name.clone(), facts.pod.uid.clone());
                    status.held_rollout = Some(HeldRollout { pod, uid, message: why });
                }
                answer
            }
        };
        if let Answer::Allow(_) = answer {
            let by = match self.request.operation {
                _ if self.is_rollout() => "a rollout".to_owned(),
                Operation::Evict(_) => format!("an eviction by {}", self.request.user),
                _ => format!("a deletion by {}", self.request.user),
            };
            View::record(status, pod, &by, REQUEST_LIFETIME);
            status.held_rollout.take_if(|held| held.uid == facts.pod.uid);
        }
        answer
    }

    /// A refusal, or for a person's own deletion and under `Warn` a warning.
    pub fn object(&self, why: &str) -> Answer {
        let Self { request: Request { namespace, name, operation, .. }, ensemble, .. } = self;
        if !self.denies || !(self.is_rollout() || matches!(operation, Operation::Evict(_))) {
            return Answer::Allow(Some(format!("ZooKeeper ensemble {ensemble} cannot spare {name} now. {why}")));
        }
        Answer::Wait(format!(
            "ZooKeeper ensemble {ensemble} cannot spare {name} now. {why} To go ahead regardless: kubectl annotate -n \
             {namespace} pod {name} {ALLOW_DISRUPTION}=true"
        ))
    }

    pub fn resize(&self, resize: Resize) -> Answer {
        let Self { request: Request { namespace, .. }, ensemble, view, .. } = self;
        let why = match may_resize(&view.assessment, &view.members, resize, &view.roll_command) {
            Ruling::Pass => return Answer::Allow(None),
            Ruling::Admit(warning) => return Answer::Allow(warning),
            Ruling::Refuse(why) => why,
        };
        let Resize { from, to, .. } = resize;
        let message =
            format!("Static ZooKeeper ensemble {ensemble} cannot safely go from {from} to {to} replicas. {why}");
        match self.denies {
            true => Answer::Forbid(format!(
                "{message} To go ahead regardless: kubectl annotate -n {namespace} zke {ensemble} \
                 {ALLOW_DISRUPTION}=true"
            )),
            false => Answer::Allow(Some(message)),
        }
    }
}
