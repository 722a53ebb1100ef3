//! Which servers of the config a round still has to probe.

use std::collections::BTreeMap;

use crate::assess::Recollection;
use crate::discover::{Address, MAX_MEMBERS, Origin, Target, is_usual_peer_port};
use crate::membership::{Membership, ServerId};

pub(super) struct Frontier {
    /// Every address of this round, with the server that it is taken for.
    covered: BTreeMap<Address, Option<ServerId>>,
    usual_port: Option<u16>,
    /// A config gives plain client ports, so with TLS every member is taken to use the declared port.
    same_port: bool,
}

impl Frontier {
    pub fn new(declared: &[Target], recollection: &Recollection, same_port: bool) -> Self {
        let covered = declared.iter().map(|target| (target.address.clone(), recollection.id_at(&target.address)));
        Self { covered: covered.collect(), usual_port: declared.first().map(|target| target.address.port), same_port }
    }

    /// Notes which server an address has turned out to be, if it is just one.
    pub fn learn(&mut self, address: &Address, id: Option<ServerId>) {
        self.covered.insert(address.clone(), id);
    }

    /// The servers of `config` that are not covered yet, and now are.
    pub fn expand(&mut self, config: &Membership) -> Vec<Target> {
        let mut found = Vec::new();
        for server in config.servers.values() {
            let Some((usual_port, mut address)) = self.usual_port.and_then(|it| Some((it, server.client_address(it)?)))
            else {
                continue;
            };
            if self.same_port {
                address.port = usual_port;
            }
            let covered = self.covered.iter().any(|(other, id)| {
                *id == Some(server.id) || (other.port == address.port && other.host.resembles(&address.host))
            });
            let forbidden = || {
                is_usual_peer_port(address.port) || config.servers.values().any(|server| server.has_peer_port(&address))
            };
            if !covered && !forbidden() && self.covered.len() < MAX_MEMBERS {
                self.learn(&address, Some(server.id));
                found.push(Target { origin: Origin::Config(server.id), ..Target::declared(address) });
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_config_leads_to_a_quorum_or_election_port() {
        let config = "server.1=a:1:2;2181\nserver.2=b:1:2;b:2\nserver.3=c:2888:3888;alias:3888\nversion=1";
        let seed = [Target::declared("seed".parse().unwrap())];
        let found = Frontier::new(&seed, &Recollection::default(), false).expand(&config.parse().unwrap());
        assert_eq!(found.iter().map(|target| target.address.to_string()).collect::<Vec<_>>(), ["a:2181"]);
    }
}
