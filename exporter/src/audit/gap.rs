//! Reasons why a rule cannot tell. Those of one rule alone are beside that rule.

pub(super) struct Gap {
    pub reason: &'static str,
    pub remedy: &'static str,
}

pub(super) const NO_ANSWER: Gap = Gap {
    reason: "No answer, or not serving.",
    remedy: "`zk-exporter check` says why. Audit again once every member serves.",
};

pub(super) const OWN_FAILURE: Gap = Gap {
    reason: "This process could not probe, which says nothing about ZooKeeper.",
    remedy: "Raise its limit on open files.",
};

pub(super) const NO_MNTR: Gap =
    Gap { reason: "No reply to `mntr`.", remedy: "Add `mntr` to `4lw.commands.whitelist`, or give `--admin.port`." };

pub(super) const NO_CONF: Gap = Gap {
    reason: "No reply to `conf` with the settings.",
    remedy: "Add `conf` to `4lw.commands.whitelist`. The AdminServer does not stand in for it here.",
};

pub(super) const NO_FIGURE: Gap =
    Gap { reason: "The server does not report the figure.", remedy: "Most figures came with ZooKeeper 3.6." };

pub(super) const KEEPER: Gap = Gap {
    reason: "This is ClickHouse Keeper, which shares neither ZooKeeper's code nor its limits.",
    remedy: "See ClickHouse's own changelog and metrics.",
};

/// What no server tells a client.
pub(super) const NEVER_SHOWN: [Gap; 3] = [
    Gap {
        reason: "Free disk space and the autopurge settings.",
        remedy: "On each host, run `df` on both data directories, and look for `autopurge.purgeInterval` in zoo.cfg.",
    },
    Gap {
        reason: "The value of `jute.maxbuffer`. Packets are measured against its default.",
        remedy: "Look for `-Djute.maxbuffer` on the command lines of the servers and of their clients.",
    },
    Gap {
        reason: "Any certificates that the members show each other.",
        remedy: "If `sslQuorum` is on, run `keytool -list -v` on each `ssl.quorum.keyStore.location`.",
    },
];
