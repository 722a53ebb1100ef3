//! The pods and claims that a recovery makes from a StatefulSet's templates. Nothing here does I/O.

use std::path::PathBuf;

use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{
    Container, PersistentVolumeClaim, PersistentVolumeClaimVolumeSource, Pod, PodSpec, Volume, VolumeMount,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::ResourceExt;
use kube::api::ObjectMeta;
use serde_json::{Value, json};

use crate::layers::cli::recover::request::SUBCOMMAND;
use crate::layers::k8s::workload::SetFacts;

/// Its value is the StatefulSet's name.
pub const READER_LABEL: &str = "zk-autopilot.dev/recovery-of";
pub const IMAGE_ANNOTATION: &str = "zk-autopilot.dev/image";
pub const READER_CONTAINER: &str = "recover";

pub struct Templates {
    pub set: StatefulSet,
    pub facts: SetFacts,
    pub image: String,
    /// The resource, so that no reader outlives it.
    pub owner: Option<OwnerReference>,
}

pub fn reader_name(pod: &str) -> String {
    format!("{pod}-recover")
}

impl Templates {
    fn pod_spec(&self) -> PodSpec {
        self.set.spec.as_ref().and_then(|spec| spec.template.spec.clone()).unwrap_or_default()
    }

    pub fn container(&self) -> Container {
        self.pod_spec().containers.into_iter().find(|it| it.name == self.facts.container).unwrap_or_default()
    }

    fn claim_mounts(&self) -> Vec<VolumeMount> {
        let mounts = self.container().volume_mounts.into_iter().flatten();
        mounts.filter(|mount| self.facts.claim_templates.contains(&mount.name)).collect()
    }

    pub fn mount_paths(&self) -> Vec<PathBuf> {
        self.claim_mounts().into_iter().map(|mount| mount.mount_path.into()).collect()
    }

    /// The user that the server runs as, unless that is left to its image.
    pub fn user(&self) -> Option<i64> {
        let of_container = self.container().security_context.and_then(|it| it.run_as_user);
        of_container.or(self.pod_spec().security_context.and_then(|it| it.run_as_user))
    }

    fn claim_volumes(&self, pod: &str) -> Vec<Volume> {
        let volume = |template: &String| {
            let claim = PersistentVolumeClaimVolumeSource { claim_name: format!("{template}-{pod}"), read_only: None };
            Volume { name: template.clone(), persistent_volume_claim: Some(claim), ..Volume::default() }
        };
        self.facts.claim_templates.iter().map(volume).collect()
    }

    /// It has the member's volumes at the same paths, and none of its labels, so no Service leads to it. A volume that
    /// only one node can mount needs it on the `node` of the member's pod.
    pub fn reader(&self, pod: &str, node: Option<&str>, user: Option<(u32, u32)>) -> Value {
        let (spec, mut context) = (self.pod_spec(), self.container().security_context.unwrap_or_default());
        if let Some((user, group)) = user {
            (context.run_as_user, context.run_as_group) = (Some(user.into()), Some(group.into()));
        }
        json!({
            "metadata": {
                "name": reader_name(pod),
                "labels": {READER_LABEL: self.facts.name},
                "annotations": {IMAGE_ANNOTATION: self.image},
                "ownerReferences": Vec::from_iter(&self.owner),
            },
            "spec": {
                "containers": [{
                    "name": READER_CONTAINER,
                    "image": self.image,
                    "imagePullPolicy": "IfNotPresent",
                    "command": ["zk-autopilot", SUBCOMMAND, "--idle=2h"],
                    "resources": {
                        "requests": {"cpu": "10m", "memory": "32Mi"},
                        "limits": {"cpu": "1", "memory": "256Mi"},
                    },
                    "securityContext": context,
                    "volumeMounts": self.claim_mounts(),
                }],
                "volumes": self.claim_volumes(pod),
                "nodeName": node,
                "nodeSelector": spec.node_selector,
                "tolerations": spec.tolerations,
                "priorityClassName": spec.priority_class_name,
                "imagePullSecrets": spec.image_pull_secrets,
                "securityContext": spec.security_context,
                "serviceAccountName": spec.service_account_name,
                "automountServiceAccountToken": false,
                "enableServiceLinks": false,
                "restartPolicy": "Never",
                "terminationGracePeriodSeconds": 1,
            },
        })
    }

    /// As the StatefulSet's controller would make it, which then adopts it. Under `OrderedReady` that controller makes
    /// no pod while a lower one is held.
    pub fn member_pod(&self, ordinal: u32) -> Pod {
        let (name, mut spec) = (self.facts.pod_name(ordinal), self.pod_spec());
        let template = self.set.spec.as_ref().and_then(|spec| spec.template.metadata.clone()).unwrap_or_default();
        let mut labels = template.labels.unwrap_or_default();
        labels.insert("statefulset.kubernetes.io/pod-name".to_owned(), name.clone());
        labels.insert("apps.kubernetes.io/pod-index".to_owned(), ordinal.to_string());
        labels.extend(self.facts.update_revision.clone().map(|hash| ("controller-revision-hash".to_owned(), hash)));
        let others = spec.volumes.into_iter().flatten().filter(|it| !self.facts.claim_templates.contains(&it.name));
        spec.volumes = Some(self.claim_volumes(&name).into_iter().chain(others).collect());
        (spec.hostname, spec.subdomain) = (Some(name.clone()), Some(self.facts.service.clone()));
        let (labels, annotations) = (Some(labels), template.annotations);
        let metadata = ObjectMeta { name: Some(name), labels, annotations, ..ObjectMeta::default() };
        Pod { metadata, spec: Some(spec), status: None }
    }

    pub fn claims(&self, pod: &str) -> Vec<PersistentVolumeClaim> {
        let spec = self.set.spec.clone().unwrap_or_default();
        let claim = |mut claim: PersistentVolumeClaim| {
            claim.metadata.name = Some(format!("{}-{pod}", claim.name_any()));
            claim.labels_mut().extend(spec.selector.match_labels.clone().unwrap_or_default());
            PersistentVolumeClaim { status: None, ..claim }
        };
        spec.volume_claim_templates.iter().flatten().cloned().map(claim).collect()
    }
}
