//! What a proposal rests on.

use super::*;

fn alters_id(mut members: Vec<Member>, change: fn(&mut [Member])) -> bool {
    let before = proposal(&members).record.id;
    change(&mut members);
    propose(&members, None, Timestamp::MAX).unwrap().record.id != before
}

#[test]
fn data_epochs_configs_and_earlier_recoveries_alter_the_id() {
    let changes: [fn(&mut [Member]); 7] = [
        |it| log(disk(it, 1), &[(1, 8, 0)]),
        |it| log(disk(it, 3), &[(1, 2, 0)]),
        |it| disk(it, 1).current_epoch += 1,
        |it| disk(it, 1).condition = Condition::Damaged("It is.".into()),
        |it| disk(it, 3).config = lines(&[1, 2, 3, 4], ""),
        |it| (it[2].declared.is_gone, it[2].disk) = (true, Err("It is gone.".into())),
        |it| disk(it, 1).record = Some(proposal(it).record),
    ];
    for (index, change) in changes.into_iter().enumerate() {
        assert!(alters_id(members("iie"), change), "change {index}");
    }
}

#[test]
fn time_restarts_and_writes_to_an_ensemble_that_serves_do_not() {
    assert!(!alters_id(members("iie"), |_| ()));
    assert!(!alters_id(members("iie"), |it| (it[0].state, disk(it, 1).is_running) = (State::NotServing, true)));
    assert!(!alters_id(members("iie"), |it| disk(it, 3).condition = Condition::Intact));

    let mut alone = members("iii");
    log(disk(&mut alone, 1), &[(1, 3, 900)]);
    (alone[0].state, disk(&mut alone, 1).config) = (SERVING, lines(&[1], ""));
    alone[1..].iter_mut().flat_map(|it| &mut it.disk).for_each(|disk| disk.znodes = 100);
    assert!(!alters_id(alone, |it| log(disk(it, 1), &[(1, 7, 900)])));
}
