//! The rights that a repair needs on Kubernetes. The chart's roles are generated from those of all repairs.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Grant {
    /// Its key under `grants` in the chart's values.
    pub name: &'static str,
    /// Of the core API group.
    pub resource: &'static str,
    pub verbs: &'static [&'static str],
    pub is_namespaced: bool,
}

impl Grant {
    pub const EVICT_PODS: Self = Self::namespaced("evictions", "pods/eviction", &["create"]);

    pub const fn namespaced(name: &'static str, resource: &'static str, verbs: &'static [&'static str]) -> Self {
        Self { name, resource, verbs, is_namespaced: true }
    }
}
