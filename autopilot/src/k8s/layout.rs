//! Which pods a source wants, and how they are named. Nothing here does I/O.

use std::ops::Range;

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use zk_exporter::discover::{DEFAULT_CLIENT_PORT, MAX_MEMBERS};

use super::object_watch::Lookup;
use super::resource::invalid;
use super::workload::{ClusterFacts, Deployer, SetFacts, Workload};
use crate::layers::crd::{EnsembleSpec, StatefulSetSource};
use crate::layers::engine::API_UNAVAILABLE;
use crate::layers::model::{Pravega, Wait, wait_reasons};

wait_reasons! {
    /// There is no StatefulSet, or it has no replicas.
    pub STOPPED: Idle = "stopped";
}

pub struct Layout<'a> {
    pub workload: &'a Workload,
    pub wanted: Range<u32>,
    pub port: u16,
    pub domain: &'a str,
    pub id_offset: Option<i64>,
    pub observers_from: Option<u32>,
    pub pravega: Option<Pravega>,
    /// Why the ensemble is only observed.
    pub hold: Option<Wait>,
    /// Why it is not reconfigured.
    pub static_deployer: Option<Wait>,
}

impl<'a> Layout<'a> {
    /// `None` for a list of members.
    pub fn of(
        spec: &'a EnsembleSpec,
        workload: &'a Lookup<Workload>,
        cluster: &'a Lookup<ClusterFacts>,
    ) -> Result<Option<Self>, Wait> {
        let layout = match (&spec.stateful_set, &spec.pravega) {
            (Some(source), _) => Self::plain(source, running(workload, &source.name)?)?,
            (_, Some(source)) => {
                let name = &source.name;
                let absent = "There is no such ZookeeperCluster in this namespace, or pravega's CRD is not installed";
                let cluster = found(cluster, &format!("ZookeeperCluster {name:?}"), &format!("{absent}: {name:?}."))?;
                Self::pravega(cluster, running(workload, name)?)?
            }
            _ => return Ok(None),
        };
        let Workload { set, pods, .. } = layout.workload;
        if layout.wanted.len().max(set.ordinals.len()).max(pods.len()) > MAX_MEMBERS {
            return Err(invalid(format!("StatefulSet {:?} has over {MAX_MEMBERS} pods", set.name)));
        }
        if set.service.is_empty() {
            return Err(invalid(format!(
                "StatefulSet {:?} has no serviceName, so its pods have no stable names",
                set.name
            )));
        }
        Ok(Some(layout))
    }

    fn plain(source: &'a StatefulSetSource, workload: &'a Workload) -> Result<Self, Wait> {
        let set = &workload.set;
        let port = match &source.client_port {
            Some(IntOrString::Int(number)) => Some(*number),
            Some(IntOrString::String(name)) => Some(named_port(set, name)?),
            None => set.client_port(),
        };
        let objection = set.deployer.map(|deployer| deployer.objection(&set.name));
        let (hold, static_deployer) =
            if set.deployer == Some(Deployer::Pravega) { (objection, None) } else { (None, objection) };
        Ok(Self {
            workload,
            wanted: set.ordinals.clone(),
            port: usable(port)?,
            domain: &source.cluster_domain,
            id_offset: source.id_offset.map(i64::from).or(set.id_offset),
            observers_from: source.observers_from.map(i32::unsigned_abs),
            pravega: None,
            hold,
            static_deployer,
        })
    }

    fn pravega(cluster: &'a ClusterFacts, workload: &'a Workload) -> Result<Self, Wait> {
        let &ClusterFacts { replicas, retains_volumes, .. } = cluster;
        Ok(Self {
            workload,
            wanted: 0..replicas,
            port: usable(cluster.client_port.or(workload.set.client_port()))?,
            domain: &cluster.domain,
            id_offset: Some(1),
            observers_from: None,
            pravega: Some(Pravega { replicas, retains_volumes, promotes_within: workload.set.readiness_span }),
            hold: None,
            static_deployer: None,
        })
    }
}

fn found<'a, T>(lookup: &'a Lookup<T>, what: &str, absent: &str) -> Result<&'a T, Wait> {
    match lookup {
        Err(error) => Err(API_UNAVAILABLE.because(format!("Cannot read {what}: {error}."))),
        Ok(found) => found.as_ref().ok_or_else(|| STOPPED.because(absent)),
    }
}

fn running<'a>(lookup: &'a Lookup<Workload>, name: &str) -> Result<&'a Workload, Wait> {
    let absent = format!("There is no StatefulSet {name:?} in this namespace.");
    match found(lookup, &format!("StatefulSet {name:?} or its pods"), &absent)? {
        workload if workload.set.ordinals.is_empty() => {
            Err(STOPPED.because(format!("StatefulSet {name:?} has no replicas.")))
        }
        workload => Ok(workload),
    }
}

fn named_port(set: &SetFacts, name: &str) -> Result<i32, Wait> {
    let names: Vec<_> = set.ports.keys().collect();
    let unknown =
        || invalid(format!("spec.statefulSet.clientPort: no container port is named {name:?}; there are {names:?}"));
    set.ports.get(name).copied().ok_or_else(unknown)
}

fn usable(port: Option<i32>) -> Result<u16, Wait> {
    port.map_or(Ok(DEFAULT_CLIENT_PORT), u16::try_from).map_err(|_| invalid("the client port must be from 1 to 65535"))
}
