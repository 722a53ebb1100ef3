//! The RBAC rules that the repairs need.

use itertools::Itertools;

use crate::layers::model::Grant;
use crate::layers::repairs::REPAIRS;

/// deploy/chart/files/grants.yaml: for each grant, the rules of its Role and of its ClusterRole.
pub fn grant_rules() -> String {
    let grants = REPAIRS.iter().flat_map(|repair| repair.grants).unique_by(|grant| grant.resource);
    let role = |grant: &&Grant| format!("{}{}", grant.name, if grant.is_namespaced { "" } else { "Cluster" });
    let rule = |it: &Grant| {
        format!("  - {{apiGroups: [\"\"], resources: [{}], verbs: [{}]}}\n", it.resource, it.verbs.join(", "))
    };
    let roles = grants.into_group_map_by(role).into_iter().sorted_by(|a, b| a.0.cmp(&b.0));
    roles.map(|(role, grants)| format!("{role}: |-\n{}", grants.into_iter().map(rule).join(""))).join("")
}
