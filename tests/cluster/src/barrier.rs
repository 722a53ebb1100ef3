//! An admission policy that denies the controller one kind of call, to stop a rebuild at a known point.

use serde_json::json;

use crate::command::run;
use crate::{Member, Namespace, eventually, kubectl};

const MESSAGE: &str = "held back by the scenario";

/// The calls of a rebuild that change something, in their order.
#[derive(Clone, Copy, Debug)]
pub enum Call {
    PatchVolume,
    DeleteClaim,
    EvictPod,
}

/// Stands until it is dropped.
pub struct Barrier {
    name: String,
}

impl Barrier {
    /// Returns once the API server enforces it.
    pub fn raise(call: Call, member: &Member) -> Self {
        let namespace = &member.namespace;
        let (resource, operation, target) = match call {
            Call::PatchVolume => ("persistentvolumes", "UPDATE", member.volume()),
            Call::DeleteClaim => ("persistentvolumeclaims", "DELETE", member.claim_name()),
            Call::EvictPod => ("pods/eviction", "CREATE", member.pod.clone()),
        };
        let name = format!("{}-{call:?}", namespace.name).to_lowercase();
        let rule = json!({
            "apiGroups": [""], "apiVersions": ["*"], "operations": [operation],
            "resources": [resource], "resourceNames": [target],
        });
        // A rebuild's own dry run passes. One that is marked as ours shows when the policy has taken effect.
        let denied = format!(
            "'{name}' in request.userInfo.groups || \
             request.userInfo.username.startsWith('system:serviceaccount:zk-autopilot:') && !request.dryRun"
        );
        let policy = json!({
            "matchConstraints": {"resourceRules": [rule]},
            "validations": [{"expression": format!("!({denied})"), "message": MESSAGE}],
        });
        let binding = json!({"policyName": name, "validationActions": ["Deny"]});
        for (kind, spec) in [("ValidatingAdmissionPolicy", policy), ("ValidatingAdmissionPolicyBinding", binding)] {
            let api = "admissionregistration.k8s.io/v1";
            namespace.apply(&json!({"apiVersion": api, "kind": kind, "metadata": {"name": name}, "spec": spec}));
        }
        let barrier = Self { name };
        eventually(&format!("a barrier at {call:?}"), || barrier.stops(call, namespace, &target));
        barrier
    }

    fn stops(&self, call: Call, namespace: &Namespace, target: &str) -> bool {
        let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": target}});
        let path = namespace.path("v1", &format!("pods/{target}/eviction?dryRun=All"));
        let trial: &[&str] = match call {
            Call::PatchVolume => &["label", "persistentvolume", target, "trial=true", "--dry-run=server"],
            Call::DeleteClaim => &["delete", "persistentvolumeclaim", target, "--dry-run=server"],
            Call::EvictPod => &["create", "--raw", &path, "--filename", "-"],
        };
        let marked =
            ["--as=trial", "--as-group=system:masters", "--as-group", &self.name, "--namespace", &namespace.name];
        run("kubectl", &[trial, &marked].concat(), &eviction.to_string()).stderr.contains(MESSAGE)
    }

    /// Whether this text quotes the barrier's denial.
    pub fn is_named_in(&self, text: &str) -> bool {
        text.contains(&self.name)
    }
}

impl Drop for Barrier {
    fn drop(&mut self) {
        let _ = kubectl(&["delete", "validatingadmissionpolicybinding,validatingadmissionpolicy", &self.name]);
    }
}
