//! What the guard and a roll may stop, and how the repairs keep to their record.

use std::time::Duration;

use jiff::Timestamp;
use zk_autopilot::layers::model::{Policy, StopRecord};
use zk_autopilot::layers::safety::{Disputes, Disruption, Maintenance, OpenStop, Resize, Ruling, may_resize, rule};

use crate::pods::deployed;
use crate::sketch::State::{Down, Hidden, Serving, Stranded};
use crate::sketch::{Sketch, address};
use crate::story::Story;

const FIVE: [i64; 5] = [1, 2, 3, 4, 5];
const HOLD: Duration = Duration::from_secs(35);

fn running(world: Sketch, replicas: i64) -> Story {
    let mut story = deployed(world, replicas);
    story.redeploy(|set| set.pods.iter_mut().for_each(|(_, pod)| pod.ip = Some([127, 0, 0, 1].into())));
    story
}

fn three() -> Sketch {
    Sketch::new(&[1, 2, 3], &[])
}

/// Of the member's pod as `deployed` makes it.
fn record(id: i64) -> StopRecord {
    StopRecord::new(&address(id), Some(&format!("zk-{}", id - 1)), "a test", Timestamp::UNIX_EPOCH, HOLD)
}

fn open(story: &Story, id: i64, age: u64) -> Option<OpenStop> {
    OpenStop::of_pod(&record(id), Duration::from_secs(age), &story.world.assess(), &story.members)
}

/// For each member: `y` for admitted, `w` for admitted with a warning, `-` for passed and `n` for refused.
fn rulings(story: &Story, stopped: &[i64], disputed: &[i64], outage: Option<u64>) -> String {
    let (assessment, policy) = (story.world.assess(), Policy::default());
    let stops: Vec<_> = stopped.iter().filter_map(|&id| open(story, id, 0)).collect();
    let disputes: Disputes = disputed.iter().map(|&id| (address(id), "it differs".to_owned())).collect();
    let maintenance = Maintenance::new(&assessment, &story.members, &disputes, &stops);
    let lasted = Duration::from_secs(outage.unwrap_or(3600));
    let letter = |member| match rule(maintenance, Disruption::new(member, outage.is_some(), lasted, &policy)) {
        Ruling::Admit(None) => 'y',
        Ruling::Admit(Some(_)) => 'w',
        Ruling::Pass => '-',
        _ => 'n',
    };
    assessment.members.iter().map(letter).collect()
}

#[test]
fn a_trusted_voter_goes_only_alone_and_one_of_no_use_always() {
    let evictions = |world: Sketch, stopped: &[i64]| {
        let replicas = world.states.len() as i64;
        rulings(&running(world, replicas), stopped, &[], None)
    };
    assert_eq!(evictions(three(), &[]), "yyy");
    assert_eq!(evictions(three(), &[2]), "nyn");
    assert_eq!([Stranded, Down, Hidden].map(|state| evictions(three().with(state, &[3]), &[])), ["nny"; 3]);
    assert_eq!(evictions(Sketch::new(&FIVE, &[]).with(Stranded, &[5]), &[]), "yyyyy");
    assert_eq!(evictions(Sketch::new(&FIVE, &[]).with(Stranded, &[5]), &[2]), "nynny");
    assert_eq!(evictions(Sketch::new(&[1, 2, 3], &[4]), &[2]), "nyny");
    // It acknowledges, so with member 2 on its way out it is of use.
    let lagging = Sketch { lag: [(3, 20_000)].into(), ..three() };
    assert_eq!((evictions(lagging.clone(), &[]), evictions(lagging, &[2])), ("nny".into(), "nnn".into()));
}

#[test]
fn a_member_whose_data_is_in_dispute_is_held_and_not_counted_on() {
    assert_eq!(rulings(&running(three(), 3), &[], &[2], None), "nnn");
    assert_eq!(rulings(&running(three().with(Stranded, &[1, 2, 3]), 3), &[], &[2], Some(30)), "wnw");
}

#[test]
fn an_outage_lets_only_a_rollout_go_on_once_it_has_lasted_and_one_pod_at_a_time() {
    let mut story = running(three().with(Stranded, &[1, 2, 3]), 3);
    assert_eq!([None, Some(29), Some(30)].map(|outage| rulings(&story, &[], &[], outage)), ["nnn", "nnn", "www"]);
    assert_eq!(rulings(&story, &[3], &[], Some(3600)), "nnw");
    story.edit_pod(3, |pod| pod.uid = "new".into());
    assert_eq!(rulings(&story, &[3], &[], Some(30)), "www");
    story.world.set(Down, &[3]);
    assert_eq!([30, 600].map(|outage| rulings(&story, &[3], &[], Some(outage))), ["nnw", "www"]);
}

#[test]
fn only_an_ensemble_that_is_meant_to_be_too_small_is_let_go_with_a_warning() {
    assert_eq!(rulings(&running(Sketch::new(&[1], &[]), 1), &[], &[], None), "w");
    assert_eq!(rulings(&running(Sketch::new(&[1, 2], &[]), 2), &[], &[], None), "ww");
    assert_eq!(rulings(&running(Sketch::new(&[1, 2], &[]).with(Stranded, &[1, 2]), 2), &[], &[], None), "ww");
    assert_eq!(rulings(&running(Sketch::new(&[1], &[]).with(Serving, &[2, 3]), 3), &[], &[], None), "nyy");
    assert_eq!(rulings(&running(Sketch::new(&[1], &[2]).with(Down, &[2]), 2), &[], &[], None), "wy");
    let weighted = Sketch { extra: "group.1=1:2:3\nweight.1=10\nweight.2=1\nweight.3=1\n", ..three() };
    assert_eq!(rulings(&running(weighted, 3), &[], &[], None), "wyy");
}

#[test]
fn a_drained_scale_down_and_a_pod_that_does_not_run_pass_whatever_is_on_record() {
    assert_eq!(rulings(&running(Sketch::new(&[1, 2, 3], &[4, 5]), 3), &[1], &[], None), "ynn--");
    let mut story = running(three().with(Stranded, &[1, 2]).with(Down, &[3]), 3);
    story.edit_pod(2, |pod| pod.ip = None);
    story.redeploy(|set| set.unreachable.extend([1, 3].map(address)));
    assert_eq!(rulings(&story, &[], &[], None), "n--");
    let mut story = running(three().with(Stranded, &[1]).with(Down, &[2]).with(Hidden, &[3]), 3);
    [1, 2, 3].into_iter().for_each(|id| story.edit_pod(id, |pod| pod.ready = false));
    assert_eq!(rulings(&story, &[], &[], None), "nn-");
}

#[test]
fn under_ordered_ready_a_voter_stays_while_it_would_not_be_made_again() {
    let mut story = running(Sketch::new(&FIVE, &[]).with(Stranded, &[3]), 5);
    story.redeploy(|set| set.ordered = true);
    story.edit_pod(3, |pod| pod.ready = false);
    assert_eq!(rulings(&story, &[], &[], None), "yyynn");
}

#[test]
fn a_record_is_over_when_it_was_provably_not_used_or_its_member_is_trusted_on_a_new_pod() {
    let mut story = running(three(), 3);
    assert_eq!([34, 35].map(|age| open(&story, 2, age).is_some()), [true, false]);
    story.edit_pod(2, |pod| pod.terminating = true);
    assert!(open(&story, 2, 3600).is_some());
    story.edit_pod(2, |pod| (pod.uid, pod.terminating) = ("new".into(), false));
    assert!(open(&story, 2, 0).is_none());
    story.world.set(Stranded, &[2]);
    assert!(open(&story, 2, 3600).is_some());
}

#[test]
fn a_repair_waits_for_a_member_that_is_out_and_only_does_not_count_on_one_that_a_budget_keeps() {
    let run = |lag| {
        let mut story = deployed(Sketch::new(&FIVE, &[]).with(Stranded, &[5]), 5);
        story.world.lag.insert(2, lag);
        story.redeploy(|set| {
            (set.permitted, set.stopped) = ([address(2)].into(), [(address(2), "us".into())].into_iter().collect())
        });
        (story.run(70), story.notes().distrusted.len())
    };
    assert_eq!(run(20_000), ("rolling_out".into(), 1));
    assert_eq!(run(0), ("60s restart 5, not_dead_yet".into(), 1));
}

#[test]
fn static_lists_change_by_one_and_never_so_that_no_pod_could_restart() {
    let resize = |voters: i64, version, to| {
        let story = running(Sketch { version, ..Sketch::new(&FIVE[..voters as usize], &[]) }, voters);
        !matches!(
            may_resize(&story.world.assess(), &story.members, Resize::new(voters as u32, to), ""),
            Ruling::Refuse(_)
        )
    };
    let admitted = |from| Vec::from_iter((0..8).filter(|&to| i64::from(to) != from && resize(from, 0, to)));
    assert_eq!([3, 4, 5].map(admitted), [vec![0, 4], vec![0, 5], vec![0, 4, 6]]);
    assert!(resize(3, 1 << 32, 5), "a dynamic config is changed by reconfigs");
}
