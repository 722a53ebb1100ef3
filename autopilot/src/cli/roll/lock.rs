//! `zk-autopilot lock` and `unlock`: a roll's record, for a script that restarts a member itself.

use std::time::Duration;

use clap::builder::BoolishValueParser;
use zk_exporter::discover::{Address, AddressList};
use zk_exporter::process::{Failure, duration};

use super::ensemble::{Ensemble, EnsembleFlags, Locked, member_named};
use super::progress::{Patience, say};
use super::records::{Holder, LEDGER_POLL, POLL, await_return, bear, retriable};

#[derive(clap::Args)]
pub struct TargetFlags {
    /// The member: its address, its host or its server id.
    member: String,
    /// The members, each host[:port].
    #[arg(long, env = "ZK_AUTOPILOT_MEMBERS", value_name = "A,B,C")]
    members: AddressList,
    /// How long to wait.
    #[arg(long, env = "ZK_AUTOPILOT_WAIT", value_name = "DURATION", default_value = "10m")]
    #[arg(value_parser = duration::parse_positive)]
    wait: Duration,
    #[command(flatten)]
    ensemble: EnsembleFlags,
}

#[derive(clap::Args)]
pub struct LockFlags {
    /// How long the script may take. After that the lock lapses once the member is trusted.
    #[arg(long = "for", env = "ZK_AUTOPILOT_FOR", value_name = "DURATION", default_value = "1h")]
    #[arg(value_parser = duration::parse_positive)]
    span: Duration,
    /// Also lock a voter that the quorum needs although every member is well, as with one or two voters.
    #[arg(long, env = "ZK_AUTOPILOT_ALLOW_OUTAGE", value_parser = BoolishValueParser::new())]
    allow_outage: bool,
    #[command(flatten)]
    target: TargetFlags,
}

#[derive(clap::Args)]
pub struct UnlockFlags {
    /// Clear the member's record without waiting until it is trusted.
    #[arg(long, env = "ZK_AUTOPILOT_FORCE", value_parser = BoolishValueParser::new())]
    force: bool,
    #[command(flatten)]
    target: TargetFlags,
}

impl TargetFlags {
    async fn open(self) -> Result<(Ensemble, Address, Patience), Failure> {
        let mut ensemble = self.ensemble.open(&self.members)?;
        let address = member_named(&ensemble.probe().await, &self.member)?.address.clone();
        Ok((ensemble, address, Patience::new(self.wait)))
    }
}

pub async fn lock(LockFlags { span, allow_outage, target }: LockFlags) -> Result<(), Failure> {
    let ((mut ensemble, address, mut patience), holder) = (target.open().await?, Holder::script(span, allow_outage));
    loop {
        let seen = ensemble.probe().await;
        let refusal = seen.member_at(&address).and_then(|it| holder.may_ask(&seen, &ensemble.members, it).err());
        let (refusal, pause) = match refusal {
            Some(refusal) => (refusal, POLL),
            None => match ensemble.edit(&seen, Some(&address), |mut locked| holder.take(&mut locked, &address)).await {
                Ok(Ok(())) => {
                    return say(&format!("{address} may stop. Once it is started, run `zk-autopilot unlock`."));
                }
                Ok(Err(refusal)) => (refusal, LEDGER_POLL),
                Err(wait) => (retriable(wait)?, LEDGER_POLL),
            },
        };
        bear(&mut patience, &address, refusal, pause).await?;
    }
}

pub async fn unlock(UnlockFlags { force, target }: UnlockFlags) -> Result<(), Failure> {
    let (mut ensemble, address, mut patience) = target.open().await?;
    if !force {
        let advice = "Its record stays, so no trusted voter is stopped. --force clears it regardless.";
        await_return(&mut ensemble, &Holder::script(Duration::ZERO, false), &address, &mut patience, advice, |_| ())
            .await?;
        return say(&format!("{address} is trusted, and no lock has it."));
    }
    loop {
        let clear = |Locked { ledger, assessment, .. }: Locked<'_>| {
            let member = assessment.member_at(&address);
            ledger.stops.retain(|stop| !member.is_some_and(|member| stop.is_of(member)));
            ledger.pods.restarts.retain(|id, _| member.and_then(|member| member.id) != Some(*id));
        };
        let seen = ensemble.probe().await;
        match ensemble.edit(&seen, None, clear).await {
            Ok(()) => return say(&format!("No stop of {address} is on record now.")),
            Err(wait) => patience.wait(&retriable(wait)?.message, LEDGER_POLL, "The record needs a quorum.").await?,
        }
    }
}
