//! No figure in a member's files or record makes the planner panic.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use zk_autopilot::layers::recovery::{ConfigForm, sides, unfinished};

use super::*;

fn figure() -> impl Strategy<Value = i64> {
    prop_oneof![
        0..4_i64,
        (0..3_i64, 0..3_i64).prop_map(|it| zxid(it.0, it.1)),
        Just(-1),
        Just(i64::MIN),
        Just(i64::MAX),
        any::<i64>()
    ]
}

fn history(length: usize) -> impl Strategy<Value = History> {
    prop::collection::vec((figure(), figure(), any::<bool>()), 0..length).prop_map(|notes| {
        let mut history = History::default();
        notes.into_iter().for_each(|(zxid, millis, is_change)| history.note(Transaction::new(zxid, millis), is_change));
        history
    })
}

fn config() -> impl Strategy<Value = Option<Lines>> {
    let more = [
        "",
        "version=ffffffffffffffff",
        "server.0=zk0:1:2:observer",
        "server.1=0.0.0.0:1:2",
        "group.1=1:2\nweight.1=0",
    ];
    let lines = (prop::collection::vec(1..6_i64, 1..6), prop::sample::select(more.to_vec()));
    prop::option::weighted(0.9, lines).prop_map(|it| it.and_then(|(voters, more)| super::lines(&voters, more)))
}

fn any_disk() -> impl Strategy<Value = Disk> {
    let conditions = vec![
        Condition::Empty,
        Condition::Intact,
        Condition::Intact,
        Condition::Mendable("".into()),
        Condition::Damaged("".into()),
    ];
    let forms = vec![ConfigForm::Static, ConfigForm::Dynamic, ConfigForm::Generated];
    let figures = prop::array::uniform4(figure().prop_map(i64::cast_unsigned));
    (config(), config(), history(4), figures, prop::sample::select(conditions), prop::sample::select(forms)).prop_map(
        |(config, next, history, [current_epoch, accepted_epoch, last_zxid, znodes], condition, form)| Disk {
            config,
            next,
            history,
            current_epoch,
            accepted_epoch,
            last_zxid,
            znodes,
            condition,
            form,
            ..Disk::default()
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(2181),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn histories_compare_alike_from_both_sides(a in history(4), b in history(200), skew in figure()) {
        prop_assert_eq!(a.contradicts(&b, skew), b.contradicts(&a, skew));
        prop_assert_eq!(a.shares_a_transaction(&b), b.shares_a_transaction(&a));
        _ = (a.last_change(), a.began_after(&b), a.may_exceed(&b), a.was_left_behind_by(&b));
    }

    #[test]
    fn any_disks_give_a_refusal_or_steps_that_begin_with_the_copy(
        disks in prop::collection::vec((any_disk(), 0..16_u8), 0..6),
        keep in prop::option::of("zk[1-3]"),
        at in prop_oneof![0..20_usize, any::<usize>()],
    ) {
        let mut members = members(&"e".repeat(disks.len().max(1)));
        members.truncate(disks.len());
        for (member, (mut disk, kind)) in members.iter_mut().zip(disks) {
            disk.id = member.disk().and_then(|it| it.id).filter(|_| kind != 0);
            (disk.is_held, member.declared.is_scaled_away, member.declared.is_gone) = (kind == 1, kind == 2, kind == 3);
            member.state = if kind > 12 { SERVING } else { State::Silent };
            member.disk = if kind == 3 || kind == 15 { Err(String::new()) } else { Ok(disk) };
        }
        sides(&members).iter().for_each(|side| drop(side.summary()));
        if let Ok(Proposal { mut record, .. }) = propose(&members, keep.as_deref(), Timestamp::UNIX_EPOCH) {
            prop_assert_eq!(&record.steps[0], &Step::Copy(record.survivor.clone()));
            record.at = at;
            members.iter_mut().flat_map(|it| &mut it.disk).for_each(|disk| disk.record = Some(record.clone()));
            _ = unfinished(&members, keep.as_deref());
        }
    }
}
