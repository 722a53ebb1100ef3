//! Choosing what kind of ensemble to start.

use std::collections::BTreeMap;

use futures::future::join_all;
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;

use super::Ensemble;
use crate::http::exchange;
use crate::install::NAMESPACE;
use crate::wait::PATIENCE;
use crate::{Authority, Identity, Network, Role, Subnet, eventually};

const SETTINGS: &[(&str, &str)] = &[
    ("tickTime", "500"),
    ("initLimit", "40"),
    // Five seconds, so that a JVM starved by parallel tests is not taken for dead.
    ("syncLimit", "10"),
    ("reconfigEnabled", "true"),
    ("standaloneEnabled", "false"),
    // Every client connects from 127.0.0.1.
    ("maxClientCnxns", "0"),
];

/// ZooKeeper copies keys that it does not know from zoo.cfg over these, so a test can override them either way.
const PROPERTIES: &[(&str, &str)] = &[
    ("zookeeper.skipACL", "yes"),
    ("zookeeper.4lw.commands.whitelist", "*"),
    ("zookeeper.admin.enableServer", "false"),
    // Tests kill processes, not the machine, so the page cache is durable enough.
    ("zookeeper.forceSync", "no"),
    ("zookeeper.preAllocSize", "1024"),
    // By default a member that has long been without a quorum repeats its vote only once a minute.
    ("zookeeper.fastleader.maxNotificationInterval", "1000"),
    ("zookeeper.jmx.log4j.disable", "true"),
    ("org.slf4j.simpleLogger.showDateTime", "true"),
    ("org.slf4j.simpleLogger.dateTimeFormat", "HH:mm:ss.SSS"),
];

/// Names are fixed at the start, so that running members can resolve one that is added later.
const NAMED_IDS: u32 = 32;

const SECURE_PORT: u16 = 2281;

type ServerLine = fn(&Ensemble, u32, Role) -> String;

/// Three voters, unless told otherwise.
#[must_use]
pub struct Builder {
    voters: u32,
    observers: u32,
    divergent: bool,
    /// A client of the secure port, and a name in the members' certificate.
    tls: Option<(TlsConnector, String)>,
    pub(super) on_hosts: bool,
    pub(super) debuggable: bool,
    pub(super) heap_megabytes: u32,
    pub(super) version: Option<String>,
    pub(super) static_client_port: bool,
    pub(super) static_list: bool,
    pub(super) server_line: Option<ServerLine>,
    pub(super) settings: BTreeMap<String, String>,
    pub(super) properties: BTreeMap<String, String>,
    pub(super) names: BTreeMap<u32, String>,
}

impl Builder {
    pub(super) fn new() -> Self {
        let owned = |pairs: &[(&str, &str)]| pairs.iter().map(|&(key, value)| (key.into(), value.into())).collect();
        Self {
            voters: 3,
            observers: 0,
            divergent: false,
            tls: None,
            on_hosts: false,
            debuggable: false,
            // A small heap lets dozens of members share a machine.
            heap_megabytes: 96,
            version: None,
            static_client_port: false,
            static_list: false,
            server_line: None,
            settings: owned(SETTINGS),
            properties: owned(PROPERTIES),
            names: BTreeMap::new(),
        }
    }

    /// Voters have the ids from 1.
    pub fn voters(mut self, count: u32) -> Self {
        self.voters = count;
        self
    }

    /// Observers have the ids after the voters'.
    pub fn observers(mut self, count: u32) -> Self {
        self.observers = count;
        self
    }

    /// Sets a key in every member's zoo.cfg.
    pub fn setting(mut self, key: &str, value: &str) -> Self {
        self.settings.insert(key.to_owned(), value.to_owned());
        self
    }

    /// Sets a system property in every member's JVM.
    pub fn property(mut self, key: &str, value: &str) -> Self {
        self.properties.insert(key.to_owned(), value.to_owned());
        self
    }

    /// For a large tree.
    pub fn heap_megabytes(mut self, size: u32) -> Self {
        self.heap_megabytes = size;
        self
    }

    /// Runs this release of ZooKeeper, whichever the other ensembles run.
    pub fn version(mut self, version: &str) -> Self {
        self.version = Some(version.to_owned());
        self
    }

    /// Puts the client port in zoo.cfg, and leaves it out of the server lines. ZooKeeper refuses such a line in an
    /// incremental reconfig: append `;` and the member's address.
    pub fn static_client_port(mut self) -> Self {
        self.static_client_port = true;
        self
    }

    /// Puts the server lines in zoo.cfg and turns reconfig off, as most deployers do.
    pub fn static_list(mut self) -> Self {
        self.static_list = true;
        self.setting("reconfigEnabled", "false")
    }

    /// Writes each member's line with this, in place of the usual shape.
    pub fn server_lines(mut self, line: ServerLine) -> Self {
        self.server_line = Some(line);
        self
    }

    /// Uses host names in the server lines. Only the members can resolve them.
    pub fn named(mut self, name: impl Fn(u32) -> String) -> Self {
        self.names = (1..=NAMED_IDS).map(|id| (id, name(id))).collect();
        self
    }

    /// Names the members as the pods of this StatefulSet in the lab's namespace.
    pub fn pods_of(self, set: &str) -> Self {
        self.named(|id| format!("{set}-{}.{set}-headless.{NAMESPACE}.svc.cluster.local", id - 1))
    }

    /// Starts each would-be voter on a file that lists those before it as voters and itself as an observer, as a
    /// deployer does whose joins all failed. All adopt member 1's config, in which it alone votes.
    pub fn divergent(mut self) -> Self {
        self.divergent = true;
        self
    }

    /// Gives each member a host of its own, so that [`Ensemble::network`] can part them. There is one to spare.
    pub fn on_hosts(mut self) -> Self {
        self.on_hosts = true;
        self
    }

    /// Gives each member a debug agent, so that [`Ensemble::suspend`] can hang one of its threads.
    pub fn debuggable(mut self) -> Self {
        self.debuggable = true;
        self
    }

    /// Opens port 2281 too, with a certificate for `names`, to clients that have a certificate of `authority`.
    pub fn tls(mut self, authority: &Authority, names: &[&str]) -> Self {
        let client = authority.connector(Some(&authority.issue(&["client"])));
        self.tls = Some((client, names[0].replace('*', "any")));
        self.tls_as(authority, authority.issue(names))
    }

    /// Like [`Builder::tls`], with this certificate.
    pub fn tls_as(self, authority: &Authority, identity: Identity) -> Self {
        let keys = authority.file("members.pem", &(identity.key + &identity.certificate));
        let roots = authority.file("members-ca.pem", authority.certificate());
        self.setting("secureClientPort", &SECURE_PORT.to_string())
            .property("zookeeper.serverCnxnFactory", "org.apache.zookeeper.server.NettyServerCnxnFactory")
            .property("zookeeper.ssl.keyStore.location", &keys.display().to_string())
            .property("zookeeper.ssl.trustStore.location", &roots.display().to_string())
            .property("zookeeper.ssl.hostnameVerification", "false")
    }

    /// Returns when every member is serving.
    pub async fn start(self) -> Ensemble {
        let ids: Vec<u32> = (1..=self.voters + self.observers).collect();
        let ensemble = self.spawn().await;
        ensemble.await_serving(&ids).await;
        join_all(ids.iter().map(|&id| first_handshake(&ensemble, id))).await;
        ensemble
    }

    /// Returns without waiting for the members to serve.
    pub async fn spawn(self) -> Ensemble {
        assert!(self.voters > 0, "an ensemble needs a voter");
        assert!(!self.divergent || self.observers == 0, "a divergent ensemble has no observers");
        let ids: Vec<u32> = (1..=self.voters + self.observers).collect();
        let (voters, observers) = ids.split_at(self.voters as usize);
        let divergent = self.divergent;
        let subnet = if self.on_hosts { Subnet::claim().routed() } else { Subnet::claim() };
        let network = if self.on_hosts { Some(Network::new(&subnet, ids.len() as u32 + 1).await) } else { None };
        let ensemble = Ensemble::new(self, subnet, network);
        if divergent {
            diverge(&ensemble, &ids).await;
        } else {
            ids.iter().for_each(|&id| ensemble.start_with(id, voters, observers));
        }
        ensemble
    }
}

/// A JVM loads its keys and its TLS classes during the first handshake, which on a busy machine outlasts a probe's
/// timeout. They are loaded even if it fails, as it does where a test has given the members a bad certificate.
async fn first_handshake(ensemble: &Ensemble, id: u32) {
    let Some((client, name)) = &ensemble.options.tls else { return };
    let asking = async {
        let stream = TcpStream::connect((ensemble.ip(id), SECURE_PORT)).await?;
        exchange(client.connect(name.clone().try_into().expect("not a name"), stream).await?, "srvr").await
    };
    _ = timeout(PATIENCE, asking).await.expect("a member does not end its first TLS handshake");
}

async fn diverge(ensemble: &Ensemble, ids: &[u32]) {
    ensemble.start_with(1, &[1], &[]);
    // Leading gives member 1's config a version, and so makes it newer than the others' files.
    ensemble.await_serving(&[1]).await;
    for (index, &id) in ids.iter().enumerate().skip(1) {
        ensemble.start_with(id, &ids[..index], &[id]);
    }
    for &id in ids {
        eventually(&format!("member {id} to adopt member 1's config"), async || {
            ensemble.assert_running(id);
            // `srvr` is the one word that no whitelist excludes.
            ensemble.mode(id).await.filter(|mode| mode != "observer")
        })
        .await;
    }
}
