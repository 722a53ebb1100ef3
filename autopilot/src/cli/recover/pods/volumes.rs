//! The members and their files, from a StatefulSet and from what was found on its volumes. Nothing here does I/O.

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;
use zk_exporter::discover::{Address, MAX_MEMBERS};

use super::objects::Templates;
use crate::layers::crd::ZookeeperEnsemble;
use crate::layers::k8s::Layout as SetLayout;
use crate::layers::local::{Files, Layout};
use crate::layers::recovery::Declared;

pub struct Volumes<'a> {
    pub resource: &'a ZookeeperEnsemble,
    pub templates: &'a Templates,
    pub set: &'a SetLayout<'a>,
    /// By ordinal, of the volumes on which a server has run.
    pub layouts: Vec<(u32, Layout)>,
}

impl Volumes<'_> {
    /// All pods have one template, so one layout holds for all.
    pub fn layout(&self) -> Result<&Layout, String> {
        let with_logs = self.layouts.iter().map(|(_, layout)| layout).filter(|layout| layout.has_logs);
        with_logs.max_by_key(|layout| layout.config.is_some()).ok_or_else(|| {
            "no transaction log is on any claim that could be read. If dataLogDir is on an emptyDir, stopping a pod \
             would lose its latest writes: copy them out first. Otherwise restore a backup"
                .to_owned()
        })
    }

    /// `gone` are the pods that a person has called so.
    pub fn members(&self, gone: &[String]) -> Result<Vec<Declared>, String> {
        let (workload, set) = (self.set.workload, &self.set.workload.set);
        let existing = workload.pods.keys().chain(workload.claims.keys().map(|(ordinal, _)| ordinal)).copied();
        let expected = if self.layout()?.config.is_some() { BTreeSet::new() } else { self.voters()? };
        let near = |ordinal: &u32| ordinal.abs_diff(set.ordinals.start) < MAX_MEMBERS as u32;
        let end = existing.chain(expected).filter(near).map(|ordinal| ordinal + 1).fold(set.ordinals.end, u32::max);
        let hosts = self.layouts.iter().flat_map(|(_, layout)| &layout.hosts);
        let listed = hosts.filter_map(|host| set.ordinal(host.split('.').next()?)).filter(near);
        let declare = |ordinal: u32| {
            let name = set.pod_name(ordinal);
            Ok(Declared {
                address: self.address(ordinal)?,
                is_gone: gone.contains(&name) || !(set.ordinals.start..end).contains(&ordinal),
                is_scaled_away: !set.ordinals.contains(&ordinal),
                is_observer: self.is_observer(ordinal),
                name,
            })
        };
        (set.ordinals.start..end).chain(listed).sorted().dedup().map(declare).collect()
    }

    pub fn files(&self) -> Result<Files, String> {
        let Layout { data_dir, log_dir, config, .. } = self.layout()?;
        let Some((path, text)) = config else {
            let lines: Vec<_> = self.generated_lines()?;
            let directories = format!("dataDir={}\ndataLogDir={}", data_dir.display(), log_dir.display());
            let text =
                format!("{directories}\ninitLimit=10\nsyncLimit=5\nstandaloneEnabled=false\n{}", lines.join("\n"));
            return Ok(Files::in_pod(data_dir.join("zoo.cfg.generated"), text.into_bytes(), true));
        };
        Ok(Files::in_pod(path.clone(), text.clone(), false))
    }

    /// What the deployer is taken to write. Only the ids and the votes count.
    fn generated_lines(&self) -> Result<Vec<String>, String> {
        let found = self.layouts.iter().find_map(|(ordinal, layout)| layout.id?.checked_sub((*ordinal).into()));
        let offset = self.set.id_offset.or(found).ok_or("no volume has a myid; set spec.statefulSet.idOffset")?;
        let observers = self.replicas().filter(|&ordinal| self.is_observer(ordinal)).map(|it| (it, "observer"));
        let line = |(ordinal, role): (u32, &str)| {
            let id = offset.saturating_add(ordinal.into());
            Ok(format!("server.{id}={}:2888:3888:{role}", self.address(ordinal)?.host))
        };
        self.voters()?.into_iter().map(|ordinal| (ordinal, "participant")).chain(observers).map(line).collect()
    }

    pub fn are_voters_guessed(&self) -> Result<bool, String> {
        Ok(self.layout()?.config.is_none() && self.known_voters()?.is_empty())
    }

    /// Of a config that we cannot read.
    fn voters(&self) -> Result<BTreeSet<u32>, String> {
        let known = self.known_voters()?;
        let voters = if known.is_empty() { self.replicas().collect() } else { known };
        Ok(voters.into_iter().filter(|&ordinal| !self.is_observer(ordinal)).collect())
    }

    /// By the template's list, or else as the controller last saw them.
    fn known_voters(&self) -> Result<BTreeSet<u32>, String> {
        let (set, status) = (&self.set.workload.set, self.resource.status.clone().unwrap_or_default());
        let list = self.templates.container().env.into_iter().flatten().find(|it| it.name == "ZOO_SERVERS");
        let list = list.and_then(|variable| variable.value).unwrap_or_default();
        let entries = list.split([' ', ',', '\n']).filter(|entry| entry.contains(':') && !entry.contains(":observer"));
        let listed = entries.filter_map(|entry| entry.rsplit('=').next()?.split(['.', ':']).next()).collect_vec();
        let seen = status.voter_pods.iter().map(String::as_str).collect_vec();
        let outside = || format!("not every voter is a pod of StatefulSet {}, so they cannot all be held", set.name);
        if listed.is_empty() && !seen.is_empty() && status.voters.unsigned_abs() as usize > seen.len() {
            return Err(outside());
        }
        let pods = if listed.is_empty() { seen } else { listed };
        pods.into_iter().map(|pod| set.ordinal(pod).ok_or_else(outside)).collect()
    }

    fn replicas(&self) -> Range<u32> {
        self.set.workload.set.ordinals.clone()
    }

    fn is_observer(&self, ordinal: u32) -> bool {
        let mut named = self.resource.spec.observers.iter().map(|entry| self.set.workload.set.ordinal_named(entry));
        named.contains(&Some(ordinal)) || self.set.observers_from.is_some_and(|from| ordinal >= from)
    }

    fn address(&self, ordinal: u32) -> Result<Address, String> {
        let (set, namespace) =
            (&self.set.workload.set, self.resource.metadata.namespace.as_deref().unwrap_or_default());
        let host = format!("{}.{}.{namespace}.svc.{}", set.pod_name(ordinal), set.service, self.set.domain);
        format!("{host}:{}", self.set.port).parse().map_err(|error| format!("{error}"))
    }
}
