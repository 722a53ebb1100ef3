//! Whether the ensemble is ours to change.

use jiff::{SignedDuration, Timestamp};

use super::ledger::{Ledger, PATH};
use super::owner::{HISTORY_CHANGED, Owner};
use crate::layers::model::{Check, Wait, wait_reasons};

/// How long a list that was replaced cannot come back by itself. It outlasts a rollout, in which an old copy of `run`
/// may restart.
const ROLLOUT: SignedDuration = SignedDuration::from_hours(1);

wait_reasons! {
    /// `/zk-autopilot` names another owner.
    pub OTHER_OWNER: Blocked = "other_owner";
    /// A newer copy of `run` with the same owner declares other members.
    pub OTHER_LIST: Blocked = "other_list";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ownership {
    Held,
    /// There is no znode, and we may make it.
    Vacant,
    /// We may make it ours.
    Transferable,
}

/// `known` is the history id that we expect. `newcomer` says that this process has not been judged before, and `now`
/// is ZooKeeper's time once the lock has told it.
pub fn ownership(
    found: Option<&Ledger>,
    owner: &Owner,
    known: Option<&str>,
    newcomer: bool,
    now: Option<Timestamp>,
) -> Result<Ownership, Wait> {
    let Some(ledger) = found else {
        if Check::History.passes(known.is_none()) {
            return Ok(Ownership::Vacant);
        }
        let known = known.unwrap_or_default();
        let problem = format!("{PATH} has gone, so this may not be the data that we knew. If it is the right data");
        return owner
            .require_adoption(&format!("after-{known}"), HISTORY_CHANGED, &problem)
            .map(|()| Ownership::Vacant);
    };
    let (reason, problem) = if !Check::History.passes(known.is_none_or(|known| known == ledger.history)) {
        let problem = "has another history id, so this is not the data that we knew. If it is the right data";
        (HISTORY_CHANGED, format!("{PATH} {problem}"))
    } else if ledger.owner.is_empty() {
        return Ok(Ownership::Transferable);
    } else if !Check::Owner.passes(ledger.owner == owner.name) {
        (OTHER_OWNER, format!("The ensemble is owned by {:?}. To hand it to {:?}", ledger.owner, owner.name))
    } else if Check::List.passes(ledger.list == owner.list) {
        return Ok(Ownership::Held);
    } else {
        let just_replaced = |(list, time): &(String, Timestamp)| {
            Some(list) == owner.list.as_ref() && now.is_some_and(|now| now.duration_since(*time) < ROLLOUT)
        };
        if newcomer && !ledger.replaced_lists.iter().any(just_replaced) {
            return Ok(Ownership::Transferable);
        }
        let list = ledger.list.as_deref().unwrap_or("a resource");
        (OTHER_LIST, format!("The ensemble was last claimed by a copy with {list:?}. To make this one's count"))
    };
    owner.require_adoption(&ledger.adopt_token(), reason, &problem).map(|()| Ownership::Transferable)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layers::journal::{Adopt, AdoptCommand};

    fn owner(owner: &str, list: &str) -> Owner {
        Owner {
            list: Some(list.into()),
            ..Owner::new(owner.into(), String::new(), AdoptCommand::AroundToken("adopt ".into(), String::new()))
        }
    }

    fn at(hours: i64) -> Timestamp {
        Timestamp::UNIX_EPOCH + SignedDuration::from_hours(hours)
    }

    #[test]
    fn a_permission_to_take_over_works_once() {
        let (a, mut b) = (owner("a", "1"), owner("b", "1"));
        let mut ledger = Ledger::new(&a, "h".into());
        let refusal = ownership(Some(&ledger), &b, None, true, None).unwrap_err();
        assert_eq!(refusal.message, "The ensemble is owned by \"a\". To hand it to \"b\", run: adopt h-0");

        b.adopt = Some(Adopt::Token("h-0".into()));
        assert_eq!(ownership(Some(&ledger), &b, None, false, None), Ok(Ownership::Transferable));
        ledger.transfer_to(&b, at(0));
        ledger.transfer_to(&a, at(0));
        assert_eq!(ownership(Some(&ledger), &b, None, false, None).unwrap_err().reason, OTHER_OWNER);
    }

    #[test]
    fn a_history_that_has_gone_or_changed_needs_a_person() {
        let a = owner("a", "1");
        assert_eq!(ownership(None, &a, None, true, None), Ok(Ownership::Vacant));
        for found in [None, Some(&Ledger::new(&a, "other".into()))] {
            assert_eq!(ownership(found, &a, Some("h"), true, None).unwrap_err().reason, HISTORY_CHANGED);
        }
    }

    #[test]
    fn a_new_list_replaces_the_old_which_cannot_come_back_during_the_rollout() {
        let (old, new) = (owner("a", "1,2"), owner("a", "1,3"));
        let mut ledger = Ledger::new(&old, "h".into());
        assert_eq!(ownership(Some(&ledger), &new, None, true, Some(at(0))), Ok(Ownership::Transferable));
        ledger.transfer_to(&new, at(0));
        let of_old =
            |newcomer, hours| ownership(Some(&ledger), &old, None, newcomer, Some(at(hours))).map_err(|it| it.reason);
        assert_eq!((of_old(true, 0), of_old(false, 9)), (Err(OTHER_LIST), Err(OTHER_LIST)));
        assert_eq!(of_old(true, 1), Ok(Ownership::Transferable));
    }
}
