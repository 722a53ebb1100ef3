//! The checker can fail: with any one check off, some seed breaks the rule that the check is there for.
//!
//! `ZK_SIM_GUARDS=Floor,Gain` tries only those checks. The switch for the config version is in the model's session,
//! because the code that sends the version does not run here.

use strum::IntoEnumIterator;
use zk_autopilot::layers::model::Check;
use zk_sim::{Rule, simulate};

const PATIENCE: u64 = 20_000;

/// The rule, and the seed to search from. The seed only saves time: any change to the model moves the breaches.
fn purpose(check: Check) -> (Rule, u64) {
    match check {
        Check::ObserveMode => (Rule::ObserveWritesNothing, 6),
        Check::Alert => (Rule::NeedsAlert, 21),
        Check::OneLeader => (Rule::OneLeader, 477),
        Check::OneConfig => (Rule::OneConfig, 907),
        Check::Claim => (Rule::Majority, 6355),
        Check::ClaimMajority => (Rule::Majority, 150),
        Check::DrainMajority => (Rule::Majority, 3435),
        Check::StrandedVoter => (Rule::NoDrainBesideStranded, 973),
        Check::InSync => (Rule::InSyncForLongEnough, 123),
        Check::StableFor => (Rule::InSyncForLongEnough, 12),
        Check::DeadAfter => (Rule::DeadForLongEnough, 11),
        Check::CompleteView => (Rule::UnknownIsNotDead, 429),
        Check::LeaderCount => (Rule::DeadForLongEnough, 741),
        Check::Gap => (Rule::InSyncForLongEnough, 104),
        Check::Tolerance => (Rule::KeepsTolerance, 10147),
        Check::Gain => (Rule::DemotionGains, 104),
        Check::Floor => (Rule::Floor, 79),
        Check::ForeignData => (Rule::NoForeignData, 239),
        Check::ForeignLeader => (Rule::NoForeignLeader, 326),
        Check::Cooldown => (Rule::Cooldown, 15),
        Check::Flapping => (Rule::NoFight, 204),
        Check::Owner => (Rule::OneOwner, 21),
        Check::List => (Rule::OneOwner, 46),
        Check::History => (Rule::OneHistory, 135),
        Check::Lock => (Rule::UnderLock, 178),
        Check::FreshProbe => (Rule::FreshProbe, 4),
        Check::FreshSpec => (Rule::ObserveWritesNothing, 9154),
        Check::WriteAhead => (Rule::LedgerIsTrue, 4),
        Check::ConfigVersion => (Rule::AssessedConfig, 8473),
        // The last look at the Lease refuses such a step too, but for ever and without saying why.
        Check::ShortSession => (Rule::ComesToRest, 444),
        Check::LastPermit => (Rule::HoldsLease, 3200),
        Check::LeaseWait => (Rule::OneHolder, 1),
        Check::ActingTime => (Rule::OneHolder, 117),
        Check::RemadeLease => (Rule::OneHolder, 30),
        Check::Setting => (Rule::NeedsSetting, 47),
        Check::Approval => (Rule::NeedsApproval, 69),
        Check::StrandedFor => (Rule::StrandedForLongEnough, 99),
        Check::RestartLimit => (Rule::TwoRestarts, 117),
        Check::EphemeralData => (Rule::CanStartAgain, 1374),
        Check::OneStop => (Rule::OneStop, 2368),
        Check::Rollout => (Rule::NoRestartInRollout, 664),
        Check::TrustedVoters => (Rule::KeepsTrustedQuorum, 478),
        Check::Dispute => (Rule::KeepsDisputedData, 4317),
        Check::OutsideCause => (Rule::CauseIsInMember, 84),
        Check::HungFor => (Rule::HungForLongEnough, 28),
        Check::SeenServing => (Rule::HungForLongEnough, 30),
        Check::Canary => (Rule::TwoWitnesses, 1024),
        Check::OutageLimit => (Rule::TwoRestartsInOutage, 30),
        Check::LossyVersion => (Rule::LossyNeedsApproval, 112),
        Check::CanStart => (Rule::CanStartAgain, 2785),
        Check::FilesUnchanged => (Rule::FilesStandStill, 193),
        Check::OwnStop => (Rule::StaysStopped, 22),
        Check::EmptyStart => (Rule::StartsEmptyBesideQuorum, 36),
        Check::OneRebuild => (Rule::OneRebuild, 162),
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
        // A leader with other data is not trusted either, so that check would refuse the same steps.
        let overlapping = if check == Check::ForeignLeader { &[Check::TrustedVoters][..] } else { &[] };
        let off = [overlapping, &[check]].concat();
        let shows = |&seed: &u64| breach(seed, &off) == Some(rule) && breach(seed, overlapping).is_none();
        let seed = (first..first + PATIENCE).find(shows);
        println!("without {check:?}, {rule:?} is broken by seed {seed:?}");
        seed.is_none()
    };
    assert_eq!(checks.into_iter().filter(goes_unnoticed).collect::<Vec<_>>(), []);
}
