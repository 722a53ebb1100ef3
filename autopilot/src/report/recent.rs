//! Which steps are shown, where there is room for only a few.

use crate::layers::journal::{Entry, StepOutcome};

/// How many steps a report and a status keep.
pub const RECENT_STEPS: usize = 10;

/// The latest steps, oldest first. Attempts that changed nothing and were repeated give way first, so that a step which
/// keeps failing does not hide what was changed before it.
pub fn recent_steps(steps: &[Entry]) -> Vec<&Entry> {
    let mut excess = steps.len().saturating_sub(RECENT_STEPS);
    let mut shown = Vec::new();
    for (index, entry) in steps.iter().enumerate() {
        let is_repeated =
            steps.get(index + 1).is_some_and(|next| next.step == entry.step && next.member == entry.member);
        if excess > 0 && is_repeated && matches!(entry.outcome, StepOutcome::Failed | StepOutcome::Stale) {
            excess -= 1;
        } else {
            shown.push(entry);
        }
    }
    shown.split_off(excess)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layers::journal::Ledger;

    fn numbers_shown(runs: &[(usize, &str, StepOutcome)]) -> Vec<u64> {
        let sample = Ledger::decode(include_bytes!("../journal/format-1.json")).unwrap().steps.remove(0);
        let attempts = runs.iter().flat_map(|&(count, member, outcome)| std::iter::repeat_n((member, outcome), count));
        let steps: Vec<_> = (1..)
            .zip(attempts)
            .map(|(number, (member, outcome))| Entry { number, member: member.into(), outcome, ..sample.clone() })
            .collect();
        recent_steps(&steps).iter().map(|entry| entry.number).collect()
    }

    #[test]
    fn retries_give_way_before_changes_do() {
        use StepOutcome::{Applied, Failed, Stale, Unknown};
        assert_eq!(numbers_shown(&[(2, "a", Failed), (1, "a", Applied)]), [1, 2, 3]);
        assert_eq!(numbers_shown(&[(12, "a", Applied)]), [3, 4, 5, 6, 7, 8, 9, 10, 11, 12]);
        assert_eq!(
            numbers_shown(&[(1, "a", Applied), (1, "a", Unknown), (2, "b", Stale), (16, "a", Failed)]),
            [1, 2, 4, 14, 15, 16, 17, 18, 19, 20]
        );
        assert_eq!(numbers_shown(&[(11, "a", Applied), (3, "a", Failed)]), [3, 4, 5, 6, 7, 8, 9, 10, 11, 14]);
    }
}
