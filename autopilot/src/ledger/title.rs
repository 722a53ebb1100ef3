//! Whether the ensemble is ours to change.

use jiff::{SignedDuration, Timestamp};

use super::{Ledger, PATH};
use crate::plan::{Wait, WaitReason};
use crate::switch::Guard;

/// How long a list that was replaced cannot come back by itself. It outlasts a rollout, in which an old copy of `run`
/// may restart.
const ROLLOUT: SignedDuration = SignedDuration::from_hours(1);

/// Who we are to an ensemble.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Charter {
    pub owner: String,
    /// This process, in the record of its steps.
    pub identity: String,
    /// The declared members, where copies with one owner may differ in them.
    pub list: Option<String>,
    /// The history id that the status mirrors.
    pub history: Option<String>,
    pub adopt: Option<Adopt>,
    /// What a person runs to hand the ensemble to us. `{token}` stands for the state that it overrides.
    pub hand_over: String,
}

/// A person's permission to take an ensemble over.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Adopt {
    Whatever,
    /// From one state only, so that a permission that is left lying about starts no fight.
    Token(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Title {
    Held,
    /// There is no znode, and we may make it.
    Vacant,
    /// We may make it ours.
    Transferable,
}

/// `known` is the history id that we expect. `newcomer` says that this process has not been judged before, and `now`
/// is ZooKeeper's time once the lock has told it.
pub fn judge(
    found: Option<&Ledger>,
    charter: &Charter,
    known: Option<&str>,
    newcomer: bool,
    now: Option<Timestamp>,
) -> Result<Title, Wait> {
    let known = known.filter(|_| Guard::History.is_on());
    let Some(ledger) = found else {
        let Some(known) = known else { return Ok(Title::Vacant) };
        let problem = format!("{PATH} has gone, so this may not be the data that we knew. If it is the right data");
        return overrule(charter, &format!("after-{known}"), WaitReason::HistoryChanged, &problem)
            .map(|()| Title::Vacant);
    };
    let (reason, problem) = if known.is_some_and(|known| known != ledger.history) {
        let problem = "has another history id, so this is not the data that we knew. If it is the right data";
        (WaitReason::HistoryChanged, format!("{PATH} {problem}"))
    } else if ledger.owner != charter.owner && Guard::Owner.is_on() {
        (
            WaitReason::OtherOwner,
            format!("The ensemble is owned by {:?}. To hand it to {:?}", ledger.owner, charter.owner),
        )
    } else if ledger.list == charter.list || Guard::List.is_off() {
        return Ok(Title::Held);
    } else {
        let just_replaced = |(list, time): &(String, Timestamp)| {
            Some(list) == charter.list.as_ref() && now.is_some_and(|now| now.duration_since(*time) < ROLLOUT)
        };
        if newcomer && !ledger.replaced_lists.iter().any(just_replaced) {
            return Ok(Title::Transferable);
        }
        let list = ledger.list.as_deref().unwrap_or("a resource");
        (
            WaitReason::OtherList,
            format!("The ensemble was last claimed by a copy with {list:?}. To make this one's count"),
        )
    };
    overrule(charter, &format!("{}-{}", ledger.history, ledger.term), reason, &problem).map(|()| Title::Transferable)
}

fn overrule(charter: &Charter, token: &str, reason: WaitReason, problem: &str) -> Result<(), Wait> {
    match &charter.adopt {
        Some(Adopt::Whatever) => Ok(()),
        Some(Adopt::Token(given)) if given == token => Ok(()),
        // Only a token can tell a running process to expect another history.
        _ if reason == WaitReason::HistoryChanged && !charter.hand_over.contains("{token}") => {
            Err(reason.because(format!("{problem}, restart this copy.")))
        }
        _ => Err(reason.because(format!("{problem}, run: {}", charter.hand_over.replace("{token}", token)))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn charter(owner: &str, list: &str) -> Charter {
        Charter {
            owner: owner.into(),
            list: Some(list.into()),
            hand_over: "adopt {token}".into(),
            ..Charter::default()
        }
    }

    fn at(hours: i64) -> Timestamp {
        Timestamp::UNIX_EPOCH + SignedDuration::from_hours(hours)
    }

    #[test]
    fn a_permission_to_take_over_works_once() {
        let (a, mut b) = (charter("a", "1"), charter("b", "1"));
        let mut ledger = Ledger::new(&a, "h".into());
        let refusal = judge(Some(&ledger), &b, None, true, None).unwrap_err();
        assert_eq!(refusal.message, "The ensemble is owned by \"a\". To hand it to \"b\", run: adopt h-0");

        b.adopt = Some(Adopt::Token("h-0".into()));
        assert_eq!(judge(Some(&ledger), &b, None, false, None), Ok(Title::Transferable));
        ledger.hand_to(&b, at(0));
        ledger.hand_to(&a, at(0));
        assert_eq!(judge(Some(&ledger), &b, None, false, None).unwrap_err().reason, WaitReason::OtherOwner);
    }

    #[test]
    fn a_history_that_has_gone_or_changed_needs_a_person() {
        let a = charter("a", "1");
        assert_eq!(judge(None, &a, None, true, None), Ok(Title::Vacant));
        for found in [None, Some(&Ledger::new(&a, "other".into()))] {
            assert_eq!(judge(found, &a, Some("h"), true, None).unwrap_err().reason, WaitReason::HistoryChanged);
        }
    }

    #[test]
    fn a_new_list_replaces_the_old_which_cannot_come_back_during_the_rollout() {
        let (old, new) = (charter("a", "1,2"), charter("a", "1,3"));
        let mut ledger = Ledger::new(&old, "h".into());
        assert_eq!(judge(Some(&ledger), &new, None, true, Some(at(0))), Ok(Title::Transferable));
        ledger.hand_to(&new, at(0));
        let judge_old =
            |newcomer, hours| judge(Some(&ledger), &old, None, newcomer, Some(at(hours))).map_err(|it| it.reason);
        assert_eq!((judge_old(true, 0), judge_old(false, 9)), (Err(WaitReason::OtherList), Err(WaitReason::OtherList)));
        assert_eq!(judge_old(true, 1), Ok(Title::Transferable));
    }
}
