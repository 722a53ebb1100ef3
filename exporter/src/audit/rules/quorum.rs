//! Risks of the quorum as a whole.

use crate::audit::evidence::Evidence;
use crate::audit::gap::Gap;
use crate::audit::rule::{Judge, Judgement, Outcome, Rule, present_if};
use crate::probe::Role;

const ZXID_SHARE: f64 = 0.8;

pub(super) const ZXID_ROLLOVER: Rule = Rule {
    kind: "zxid_rollover",
    title: "The zxid is near its rollover",
    when: "The epoch has used four fifths of its 2^32 transactions.",
    cure: "Restart the leader at a quiet time, since an election starts the count again. Otherwise the leader steps \
           down by itself at the last zxid, and every client is disconnected.",
    judge: Judge::Ensemble(zxid_rollover),
};

pub(super) const VOTER_COUNT: Rule = Rule {
    kind: "voter_count",
    title: "The number of voters is one, or even",
    when: "The ensemble has one voter or an even number, or is a standalone server.",
    cure: "Run three or five voters. Further members can be observers.",
    judge: Judge::Ensemble(voter_count),
};

const NO_ZXID: Gap = Gap { reason: "No member of a quorum gave its zxid.", remedy: "`zk-exporter check` says why." };

const NO_VOTERS: Gap = Gap {
    reason: "No member says who votes.",
    remedy: "Add `conf` to `4lw.commands.whitelist`, or let a session read the config.",
};

const WEIGHTED: Gap = Gap {
    reason: "The votes are weighted, so their number says little.",
    remedy: "`zk-exporter check` gives the failure tolerance.",
};

fn zxid_rollover(evidence: &Evidence) -> Judgement {
    evidence.require_zookeeper()?;
    // A standalone server just counts on into the upper half.
    if evidence.is_standalone() {
        return Ok(Outcome::Absent);
    }
    // After an idle election a follower still shows the old epoch's count, and the highest zxid is the leader's.
    let peers = evidence.verdict.serving().filter(|member| member.role != Some(Role::Standalone));
    let zxid = peers.filter_map(|member| member.zxid).max().ok_or(&NO_ZXID)?;
    let used = zxid.0 as u32;
    let share = f64::from(used) / f64::from(u32::MAX);
    present_if(share >= ZXID_SHARE, || {
        let (percent, left) = ((100.0 * share).floor(), u32::MAX - used);
        format!("At zxid {zxid} the epoch has used {percent}% of its transactions, and has {left} left.")
    })
}

fn voter_count(evidence: &Evidence) -> Judgement {
    evidence.require_answer()?;
    // A Keeper learner says `standalone` too.
    if evidence.is_standalone() && !evidence.is_keeper() {
        return Ok(Outcome::Present(
            "The server is standalone, so every failure and every restart is an outage.".into(),
        ));
    }
    let voters = match &evidence.verdict.config {
        Some(config) if config.weights.is_some() => return Err(&WEIGHTED),
        Some(config) => config.voters().len(),
        None => evidence.verdict.leading_member().and_then(|it| it.mntr()?.quorum_size).ok_or(&NO_VOTERS)?,
    };
    present_if(voters == 1 || voters.is_multiple_of(2), || match voters {
        0 => "The config has no voter.".into(),
        1 => "With one voter, every failure and every restart of it is an outage.".into(),
        2 => "With two voters the loss of either is an outage, unless `oraclePath` breaks the tie.".into(),
        _ => {
            format!("{voters} voters survive no more failures than {}, and each write waits for one more.", voters - 1)
        }
    })
}
