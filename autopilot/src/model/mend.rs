//! The server lines that a member should start with, taken from the serving ensemble.

use itertools::Itertools;
use zk_exporter::assess::{FindingKind, Member, Quorum, Verdict};
use zk_exporter::discover::Address;
use zk_exporter::membership::{ConfigVersion, Membership, Seat, Server, ServerId};

use super::{ConfigFiles, DataFiles, ObstacleKind, peer_like_the_others};

/// The lines for the member at `own`, or why none can be given. They have no version, so that the member takes the
/// committed config from the first leader that it reaches.
pub fn mended(files: &ConfigFiles, own: &Address, verdict: &Verdict) -> Result<Membership, String> {
    let is_elsewhere = |kind| matches!(kind, ObstacleKind::Unreadable | ObstacleKind::Settings | ObstacleKind::Myid);
    if let Some(obstacle) = files.obstacles.iter().find(|obstacle| is_elsewhere(obstacle.kind)) {
        return Err(format!("{} New server lines would not cure that.", obstacle.message));
    }
    let id = files.id.ok_or("The member has no myid file, so it is not known which server it is.")?;
    let (leader, serving) = serving_config(own, verdict)?;
    let is_static = serving.version.is_static() || files.is_reconfig_off || !files.is_dynamic;
    let mut config = Membership { version: ConfigVersion(0), ..serving.clone() };
    name_wildcards(&mut config, id, leader, files, verdict)?;
    check_id(id, own, &config, verdict)?;

    let line = match config.servers.get(&id) {
        // In a static file a member's own line may have the wildcard, and the only client address.
        Some(listed) => match files.own_line() {
            Some(line) if serving.version.is_static() && is_same_server(line, listed) => line.with_seat(listed.seat),
            _ => listed.clone(),
        },
        None if is_static => {
            return Err(format!(
                "Server {id} is not in the serving ensemble's list, which is {}, and a static list cannot be joined. \
                 Add its line to every member's config file and restart them one at a time.",
                serving.summary()
            ));
        }
        None => observer_line(id, own, files, &config)?,
    };
    config.servers.insert(id, line);
    Ok(config)
}

/// Whether the member may join on the data that it has. With the right config and another history it can win the next
/// election, and the members then hold different trees.
pub fn may_keep_data(files: &ConfigFiles, data: &DataFiles, verdict: &Verdict) -> Result<(), String> {
    const CURE: &str = "It may hold writes that the ensemble lacks. Decide which data to keep; if the ensemble's, move \
                        this member's version-2 directories aside first.";
    if let Some(obstacle) = data.obstacles.iter().find(|obstacle| obstacle.kind == ObstacleKind::Unreadable) {
        return Err(format!("{} So its data cannot be compared with the ensemble's.", obstacle.message));
    }
    let head = verdict.leading_member().and_then(|leader| leader.zxid).ok_or("The leader does not give its zxid.")?;
    if let Some(epoch) = data.epoch.filter(|&epoch| epoch > head.epoch()) {
        return Err(format!("The member's epoch, {epoch}, is above the leader's, {}. {CURE}", head.epoch()));
    }
    if let Some(zxid) = data.last_zxid.filter(|&zxid| zxid > head) {
        return Err(format!("The member's last zxid, {zxid}, is above the leader's, {head}. {CURE}"));
    }
    // A standalone server counts on from the zxid that it finds, so its writes cannot be told from the ensemble's.
    if files.can_serve_alone() && !data.is_empty && data.last_zxid.is_none_or(|zxid| zxid.0 > 0) {
        return Err(format!("The member's config lets it take writes alone, and it has data. {CURE}"));
    }
    Ok(())
}

fn serving_config<'a>(own: &Address, verdict: &'a Verdict) -> Result<(&'a Member, &'a Membership), String> {
    if let Some(failure) = &verdict.own_failure {
        return Err(failure.clone());
    }
    for kind in [FindingKind::SplitBrain, FindingKind::DeposedLeader] {
        if let Some(finding) = verdict.finding(kind) {
            return Err(format!("{} So it is not known whose config counts.", finding.message));
        }
    }
    let leader = verdict.leading_member().filter(|_| verdict.quorum == Quorum::Held);
    let leader = leader.ok_or("No leader with a quorum is seen, so there is no config to take.")?;
    let config = leader.config.as_ref().filter(|config| !config.voters_only).ok_or_else(|| {
        format!("The leader, {}, does not show its config. Add conf to 4lw.commands.whitelist.", leader.label())
    })?;
    if verdict.has_secure_client_lines() {
        return Err("The server lines have secure client addresses, which would be lost in writing them.".to_owned());
    }
    let mut others = verdict.serving().filter(|it| it.address != *own);
    let differs = |member: &&Member| member.config.as_ref().is_some_and(|held| !held.agrees_with(config));
    match others.find(differs).filter(|_| config.version.is_static()) {
        Some(member) => Err(format!(
            "The static lists of {} and of the leader differ, as in a resize. Finish that first.",
            member.label()
        )),
        None => Ok((leader, config)),
    }
}

/// A leader whose static file calls it `0.0.0.0` shows that, and nobody else can reach it there.
fn name_wildcards(
    config: &mut Membership,
    own: ServerId,
    leader: &Member,
    files: &ConfigFiles,
    verdict: &Verdict,
) -> Result<(), String> {
    let is_named = |server: &Server| server.peers.iter().all(|peer| !peer.host.is_wildcard());
    let serving = verdict.serving();
    let lists = serving.filter_map(|member| member.config.as_ref()).chain(&files.config).collect_vec();
    for server in config.servers.values_mut().filter(|server| server.id != own && !is_named(server)) {
        let mut lines = lists.iter().filter_map(|list| list.servers.get(&server.id));
        let named = lines.find(|line| is_named(line) && is_same_server(line, server)).ok_or_else(|| {
            format!("{} lists server {} as the wildcard, and no other list names it.", leader.label(), server.id)
        })?;
        server.peers = named.peers.clone();
    }
    Ok(())
}

fn is_same_server(a: &Server, b: &Server) -> bool {
    let election_ports = |server: &Server| server.peers.iter().map(|peer| peer.election_port).sorted().collect_vec();
    a.is_same_peer(b) && election_ports(a) == election_ports(b)
}

fn is_at(server: &Server, address: &Address) -> bool {
    server.hosts().any(|host| host.resembles(&address.host))
        && server.client.as_ref().is_none_or(|client| client.port == address.port)
}

/// Lines written for a wrong `myid` would start a second server under another's id.
fn check_id(id: ServerId, own: &Address, config: &Membership, verdict: &Verdict) -> Result<(), String> {
    let wrong = |fact: String| Err(format!("The member's myid is {id}, but {fact}. Correct myid, or the members."));
    if let Some(other) = verdict.members.iter().find(|it| it.id == Some(id) && it.address != *own && it.is_up()) {
        return wrong(format!("{} runs with that id", other.address));
    }
    let tied = verdict.member_at(own).and_then(|member| member.id);
    let here = config.servers.values().filter(|server| is_at(server, own)).map(|server| server.id).collect_vec();
    match (config.servers.get(&id), here.first().copied().or(tied)) {
        // A running member gives its myid as its id, so the lines count first.
        _ if here.contains(&id) || (here.is_empty() && tied == Some(id)) => Ok(()),
        (_, Some(other)) => wrong(format!("the ensemble knows {own} as server {other}")),
        (Some(line), None) => wrong(format!("the ensemble has {line}, which is not at {own}")),
        (None, None) => Ok(()),
    }
}

/// As an observer the member starts, syncs, and counts for nothing until a reconfig adds it.
fn observer_line(id: ServerId, own: &Address, files: &ConfigFiles, config: &Membership) -> Result<Server, String> {
    // With TLS, the member is declared by a port that its line does not have.
    let is_own = |line: &&Server| {
        let listens = files.client_addresses.iter().any(|address| address.port == own.port);
        is_at(line, own) || (listens && line.hosts().any(|host| host.resembles(&own.host)))
    };
    if let Some(line) = files.own_line().filter(is_own) {
        return Ok(line.with_seat(Seat::Observer));
    }
    let peer = peer_like_the_others(config, &own.host).ok_or_else(|| {
        format!("No file has a line for server {id} at {own}, and the other lines do not tell its ports. Add its line.")
    })?;
    // Like the others' client addresses, but none if zoo.cfg has it.
    let listed = files.own_line().and_then(|line| line.client.as_ref());
    let has_static_port = files.client_addresses.iter().any(|address| Some(address) != listed);
    let wildcard = config.servers.values().filter_map(|it| it.client.as_ref()).find(|it| it.host.is_wildcard());
    let client = Address { host: wildcard.unwrap_or(own).host.clone(), port: own.port };
    Ok(Server { id, seat: Seat::Observer, peers: vec![peer], client: (!has_static_port).then_some(client) })
}
