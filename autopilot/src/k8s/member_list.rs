//! The members that a resource declares. Nothing here does I/O.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::time::Duration;

use itertools::Itertools;
use zk_exporter::discover::{Address, AddressList, Dial, Host, MAX_MEMBERS};
use zk_exporter::membership::Server;

use super::allow::HostGlob;
use super::inputs::Inputs;
use super::layout::Layout;
use super::resource::invalid;
use super::workload::{PodFacts, Workload};
use crate::layers::crd::{EnsembleSpec, ProbeBy};
use crate::layers::model::{DeclaredMember, Intent, MemberList, Pod, PodState, StatefulSetState, Wait};

/// Whoever may write a resource must not thereby be able to aim the controller at any address.
pub fn listed_members(spec: &EnsembleSpec, allowed: &[HostGlob]) -> Result<MemberList, Wait> {
    let addresses = |field: &str, entries: &[String]| {
        if entries.is_empty() {
            return Ok(Vec::new());
        }
        let list = AddressList::from_entries(entries.iter().map(String::as_str));
        let list = list.map_err(|error| invalid(format!("spec.{field}: {error}")))?;
        match list.iter().find(|address| !allowed.iter().any(|glob| glob.admits(&address.host))) {
            Some(Address { host, .. }) => Err(invalid(format!(
                "spec.{field}: {host} does not match the controller's --allow-members; add a pattern for it there, \
                 or use spec.statefulSet"
            ))),
            None => Ok(list.to_vec()),
        }
    };
    let members = addresses("members", spec.members.as_deref().unwrap_or_default())?;
    MemberList::from_lists(&members, &addresses("observers", &spec.observers)?, &addresses("retire", &spec.retire)?)
        .map_err(invalid)
}

/// One entry for each pod that is wanted, that exists, or that `config` still names.
pub fn pod_members(inputs: &Inputs<'_>, layout: &Layout<'_>, dead_after: Duration) -> Result<MemberList, Wait> {
    let (Inputs { spec, namespace, config, state, .. }, Workload { set, pods, .. }) = (inputs, layout.workload);
    let host = |ordinal| {
        format!("{}.{}.{namespace}.svc.{}", set.pod_name(ordinal), set.service, layout.domain).parse::<Host>()
    };
    let ordinals = |field: &str, entries: &[String]| -> Result<BTreeSet<_>, Wait> {
        let name = &set.name;
        let stranger =
            |pod| invalid(format!("spec.{field}: {pod:?} is no pod of {name:?}; write a name like {name}-0"));
        entries.iter().map(|pod| set.ordinal_named(pod).ok_or_else(|| stranger(pod))).collect()
    };
    let (observers, retired) = (ordinals("observers", &spec.observers)?, ordinals("retire", &spec.retire)?);
    let spent = state.spent.iter().filter(|entry| spec.retire.contains(entry));
    let spent: BTreeSet<_> = spent.filter_map(|entry| set.ordinal_named(entry)).collect();

    let own_pod = |listed: &Host| {
        let ordinal = set.ordinal(listed.to_string().split('.').next()?)?;
        host(ordinal).is_ok_and(|own| own.resembles(listed)).then_some(ordinal)
    };
    // The config may call a pod by a Service of its own, which is then named after it.
    let by_id = |server: &Server| {
        let ordinal = server.id.0.checked_sub(layout.id_offset?)?.try_into().ok()?;
        let is_named = |listed: &Host| listed.to_string().split('.').next() == Some(&set.pod_name(ordinal));
        server.hosts().any(is_named).then_some(ordinal)
    };
    let servers = config.iter().flat_map(|config| config.servers.values()).take(MAX_MEMBERS);
    let listed = |server: &Server| server.hosts().find_map(own_pod).or_else(|| by_id(server));
    let mut states: BTreeMap<_, _> = servers.filter_map(|it| Some((listed(it)?, PodState::Gone(it.id)))).collect();
    states.extend(pods.keys().copied().chain(set.ordinals.clone()).map(|ordinal| (ordinal, PodState::Leaving)));
    states.extend(layout.wanted.clone().map(|ordinal| (ordinal, PodState::Replica)));

    let is_observer =
        |ordinal| observers.contains(&ordinal) || layout.observers_from.is_some_and(|from| ordinal >= from);
    // Another domain can make a pod's name that of any host.
    if spec.probe_by == Some(ProbeBy::Dns)
        && !inputs.may_resolve(&host(layout.wanted.start).map_err(invalid)?, layout.domain)
    {
        return Err(invalid(format!(
            "spec.probeBy: names that end in .svc.{} must match the controller's --allow-members",
            layout.domain
        )));
    }
    let entry = |(ordinal, state)| {
        let is_spent = state == PodState::Replica && spent.contains(&ordinal);
        let intent = match state {
            _ if retired.contains(&ordinal) && !is_spent => Intent::Retired,
            PodState::Leaving | PodState::Gone(_) => Intent::Unwanted,
            PodState::Replica if is_observer(ordinal) => Intent::Observer,
            PodState::Replica => Intent::Voter,
        };
        Ok(DeclaredMember {
            address: Address::new(host(ordinal).map_err(invalid)?, layout.port).map_err(invalid)?,
            dial: dial(spec, pods.get(&ordinal).and_then(|facts| facts.pod.ip)),
            intent,
            pod: Some(state),
        })
    };
    let entries: Vec<_> = states.into_iter().map(entry).collect::<Result<_, Wait>>()?;
    let set = set_state(inputs, layout, &entries, dead_after);
    Ok(MemberList::new(entries).map_err(invalid)?.with_stateful_set(set))
}

/// How the pod with this address is reached.
pub fn dial(spec: &EnsembleSpec, ip: Option<IpAddr>) -> Dial {
    match (ip, spec.probe_by.unwrap_or_default()) {
        (None, _) => Dial::Nowhere,
        (Some(ip), ProbeBy::PodIp) => Dial::Ip(ip),
        (Some(_), ProbeBy::Dns) => Dial::ByName,
    }
}

fn set_state(
    inputs: &Inputs<'_>,
    layout: &Layout<'_>,
    entries: &[DeclaredMember],
    dead_after: Duration,
) -> StatefulSetState {
    let Workload { set, pods, claims } = layout.workload;
    let pods = entries.iter().filter_map(|entry| Some((&entry.address, pods.get(&entry.ordinal()?)?)));
    let pod = |(address, PodFacts { pod, .. }): (&Address, &PodFacts)| {
        let zone = pod.zone.clone().or_else(|| inputs.zones.get(pod.node.as_ref()?).cloned());
        (address.clone(), Pod { zone, ..pod.clone() })
    };
    // A copy that is named after a date has the name of a far ordinal.
    let claims = claims.iter().filter(|((ordinal, _), _)| ordinal.abs_diff(set.ordinals.start) as usize <= MAX_MEMBERS);
    let claims = claims.map(|((ordinal, _), claim)| (*ordinal, claim.clone())).into_group_map();
    let stops = &inputs.state.stops;
    let is_permitted = |facts: &PodFacts| stops.iter().any(|stop| stop.uid.as_ref() == Some(&facts.pod.uid));
    let stopped = |entry: &DeclaredMember| {
        let stop = stops.iter().find(|stop| stop.is_of(&entry.address) && stop.age(inputs.state.now) < dead_after)?;
        Some((entry.address.clone(), stop.by.clone()))
    };
    StatefulSetState {
        namespace: inputs.namespace.to_owned(),
        name: set.name.clone(),
        ordinals: set.ordinals.clone(),
        ordered: set.ordered,
        rolling: layout.workload.is_rolling(inputs.state.now, dead_after),
        loses_data_at_zero: !set.keeps_data || layout.pravega.as_ref().is_some_and(|it| !it.retains_volumes),
        id_offset: layout.id_offset,
        pravega: layout.pravega.clone(),
        solr_cloud: inputs.cluster.iter().flatten().find_map(|cluster| cluster.solr_cloud.clone()),
        claims: claims.into_iter().collect(),
        data_dirs: set.data_dirs.clone(),
        damaged: pods.clone().filter_map(|(address, it)| Some((address.clone(), it.damage()?.to_owned()))).collect(),
        running_again: pods.clone().filter(|(_, it)| it.runs_again()).map(|(it, _)| it.clone()).collect(),
        stuck: pods.clone().filter(|(_, it)| it.is_stuck(inputs.state.now)).map(|(it, _)| it.clone()).collect(),
        unreachable: pods.clone().filter(|(_, it)| it.is_unreachable).map(|(it, _)| it.clone()).collect(),
        permitted: pods.clone().filter(|(_, it)| is_permitted(it)).map(|(it, _)| it.clone()).collect(),
        stopped: entries.iter().filter_map(stopped).collect(),
        static_deployer: layout.static_deployer.clone(),
        pods: pods.map(pod).collect(),
    }
}
