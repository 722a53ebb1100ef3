//! The checker can fail: with any one check off, some seed breaks the rule that the check is there for.

use strum::IntoEnumIterator;
use zk_autopilot::layers::model::Check;
use zk_sim::{Rule, simulate};

const PATIENCE: u64 = 20_000;

/// The rule, and the seed to search from. The seed only saves time: any change to the model moves the breaches.
fn purpose(check: Check) -> (Rule, u64) {
    match check {
        Check::ObserveMode => (Rule::ObserveWritesNothing, 2),
        Check::Alert => (Rule::NeedsAlert, 3),
        Check::OneLeader => (Rule::OneLeader, 428),
        Check::OneConfig => (Rule::OneConfig, 749),
        Check::Claim => (Rule::Majority, 1086),
        Check::ClaimMajority => (Rule::Majority, 21),
        Check::DrainMajority => (Rule::Majority, 794),
        Check::StrandedVoter => (Rule::NoDrainBesideStranded, 117),
        Check::InSync => (Rule::InSyncForLongEnough, 7),
        Check::StableFor => (Rule::InSyncForLongEnough, 7),
        Check::DeadAfter => (Rule::DeadForLongEnough, 4),
        Check::CompleteView => (Rule::UnknownIsNotDead, 113),
        Check::LeaderCount => (Rule::DeadForLongEnough, 184),
        Check::Gap => (Rule::InSyncForLongEnough, 4),
        Check::Tolerance => (Rule::KeepsTolerance, 226),
        Check::Gain => (Rule::DemotionGains, 63),
        Check::Floor => (Rule::Floor, 35),
        Check::ForeignData => (Rule::NoForeignData, 120),
        Check::ForeignLeader => (Rule::NoForeignLeader, 47),
        Check::Cooldown => (Rule::Cooldown, 4),
        Check::Flapping => (Rule::NoFight, 44),
        Check::Owner => (Rule::OneOwner, 4),
        Check::List => (Rule::OneOwner, 16),
        Check::History => (Rule::OneHistory, 15),
        Check::Lock => (Rule::UnderLock, 113),
        Check::FreshProbe => (Rule::FreshProbe, 3),
        Check::FreshSpec => (Rule::ObserveWritesNothing, 808),
        Check::WriteAhead => (Rule::LedgerIsTrue, 4),
        Check::ConfigVersion => (Rule::AssessedConfig, 449),
        // The last look at the Lease refuses such a step too, but for ever and without saying why.
        Check::ShortSession => (Rule::ComesToRest, 0),
        Check::LastPermit => (Rule::HoldsLease, 825),
        Check::LeaseWait => (Rule::OneHolder, 0),
        Check::ActingTime => (Rule::OneHolder, 78),
        Check::RemadeLease => (Rule::OneHolder, 0),
        Check::Setting => (Rule::NeedsSetting, 0),
        Check::Approval => (Rule::NeedsApproval, 0),
        Check::StrandedFor => (Rule::StrandedForLongEnough, 0),
        Check::RestartLimit => (Rule::TwoRestarts, 0),
        Check::EphemeralData => (Rule::CanStartAgain, 0),
        Check::OneStop => (Rule::OneStop, 0),
        Check::Rollout => (Rule::NoRestartInRollout, 0),
        Check::TrustedVoters => (Rule::KeepsTrustedQuorum, 0),
        _ => panic!("name the rule that {check:?} is there for"),
    }
}

fn breach(seed: u64, off: &[Check]) -> Option<Rule> {
    Check::turn_off(off);
    simulate(seed, false).breach.map(|breach| breach.rule)
}

fn chosen(names: &str) -> Vec<Check> {
    let named = |name: &str| {
        name.trim()
            .parse()
            .unwrap_or_else(|_| panic!("ZK_SIM_GUARDS names {name:?}; there are {:?}", Vec::from_iter(Check::iter())))
    };
    if names.is_empty() { Check::iter().collect() } else { names.split(',').map(named).collect() }
}

#[test]
#[should_panic(expected = "ZK_SIM_GUARDS names \"Flor\"")]
fn a_misspelt_check_fails_the_run() {
    chosen("Gain,Flor");
}

#[test]
fn each_check_is_missed_when_it_is_off() {
    let checks = chosen(&std::env::var("ZK_SIM_GUARDS").unwrap_or_default());
    let goes_unnoticed = |&check: &Check| {
        let (rule, first) = purpose(check);
        let shows = |&seed: &u64| breach(seed, &[check]) == Some(rule) && breach(seed, &[]).is_none();
        let seed = (first..first + PATIENCE).find(shows);
        println!("without {check:?}, {rule:?} is broken by seed {seed:?}");
        seed.is_none()
    };
    assert_eq!(checks.into_iter().filter(goes_unnoticed).collect::<Vec<_>>(), []);
}
