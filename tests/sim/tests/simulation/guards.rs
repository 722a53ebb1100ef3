//! The checker can fail: with any one guard off, some seed breaks the rule that the guard is there for.

use strum::IntoEnumIterator;
use zk_autopilot::switch::Guard;
use zk_sim::{Rule, simulate};

const PATIENCE: u64 = 20_000;

/// The rule, and the seed to search from. The seed only saves time: any change to the model moves the breaches.
fn purpose(guard: Guard) -> (Rule, u64) {
    match guard {
        Guard::ObserveMode => (Rule::ObserveWritesNothing, 2),
        Guard::Alert => (Rule::NeedsAlert, 3),
        Guard::OneLeader => (Rule::OneLeader, 428),
        Guard::OneConfig => (Rule::OneConfig, 749),
        Guard::Claim => (Rule::Majority, 1086),
        Guard::ClaimMajority => (Rule::Majority, 21),
        Guard::DrainMajority => (Rule::Majority, 794),
        Guard::StrandedVoter => (Rule::NoDrainBesideStranded, 117),
        Guard::InSync => (Rule::InSyncForLongEnough, 7),
        Guard::StableFor => (Rule::InSyncForLongEnough, 7),
        Guard::DeadAfter => (Rule::DeadForLongEnough, 4),
        Guard::CompleteView => (Rule::UnknownIsNotDead, 113),
        Guard::LeaderCount => (Rule::DeadForLongEnough, 184),
        Guard::Gap => (Rule::InSyncForLongEnough, 4),
        Guard::Tolerance => (Rule::KeepsTolerance, 226),
        Guard::Gain => (Rule::DemotionGains, 63),
        Guard::Floor => (Rule::Floor, 35),
        Guard::ForeignData => (Rule::NoForeignData, 120),
        Guard::ForeignLeader => (Rule::NoForeignLeader, 47),
        Guard::Cooldown => (Rule::Cooldown, 4),
        Guard::Flapping => (Rule::NoFight, 44),
        Guard::Owner => (Rule::OneOwner, 4),
        Guard::List => (Rule::OneOwner, 16),
        Guard::History => (Rule::OneHistory, 15),
        Guard::Lock => (Rule::UnderLock, 113),
        Guard::FreshProbe => (Rule::FreshProbe, 3),
        Guard::FreshOrders => (Rule::ObserveWritesNothing, 808),
        Guard::WriteAhead => (Rule::LedgerIsTrue, 4),
        Guard::ConfigVersion => (Rule::AssessedConfig, 449),
        // The last look at the Lease refuses such a step too, but for ever and without saying why.
        Guard::ShortSession => (Rule::ComesToRest, 0),
        Guard::LastPermit => (Rule::HoldsLease, 825),
        Guard::LeaseWait => (Rule::OneHolder, 0),
        Guard::ActingTime => (Rule::OneHolder, 78),
        Guard::RemadeLease => (Rule::OneHolder, 0),
    }
}

fn breach(seed: u64, off: &[Guard]) -> Option<Rule> {
    Guard::turn_off(off);
    simulate(seed, false).breach.map(|breach| breach.rule)
}

#[test]
fn each_guard_is_missed_when_it_is_off() {
    let only = std::env::var("ZK_SIM_GUARDS").unwrap_or_default();
    let chosen = |guard: &Guard| only.is_empty() || only.split(',').any(|name| name.parse() == Ok(*guard));
    let goes_unnoticed = |&guard: &Guard| {
        let (rule, first) = purpose(guard);
        let shows = |&seed: &u64| breach(seed, &[guard]) == Some(rule) && breach(seed, &[]).is_none();
        let seed = (first..first + PATIENCE).find(shows);
        println!("without {guard:?}, {rule:?} is broken by seed {seed:?}");
        seed.is_none()
    };
    assert_eq!(Guard::iter().filter(chosen).filter(goes_unnoticed).collect::<Vec<_>>(), []);
}
