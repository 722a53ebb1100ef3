//! The way, the lines and the refusals.

use zk_autopilot::layers::model::server_lines;
use zk_autopilot::layers::recovery::{ConfigForm, Way};

use super::*;

fn given_lines(proposal: &Proposal, name: &str) -> String {
    server_lines(&proposal.record.preparation(name).unwrap().lines.as_ref().unwrap().0)
        .join(" ")
        .replace(":2888:3888:participant", "")
}

#[test]
fn weights_that_let_the_empty_members_outvote_the_survivor_are_dropped() {
    let weighted = |kinds| proposal(&with(kinds, |disk| disk.config = lines(&[1, 2, 3], "group.1=1:2:3\nweight.1=10")));
    assert_eq!((weighted("iee").way, weighted("eie").way), (Way::Start, Way::Force));
    assert_eq!(given_lines(&weighted("eie"), "zk1"), "server.1=zk1 server.2=zk2 server.3=zk3");
}

#[test]
fn a_wildcard_stays_in_its_own_members_file_and_reaches_no_other() {
    let own = |disk: &mut Disk| format!("server.{}=0.0.0.0:2888:3888", disk.id.unwrap());
    let wild = |kinds| proposal(&with(kinds, |disk| disk.config = lines(&[1, 2, 3, 4, 5], &own(disk))));
    assert_eq!(wild("ieeee").record.preparation("zk2").unwrap().lines, None);
    assert_eq!(given_lines(&wild("ieggg"), "zk1"), "server.1=0.0.0.0 server.2=zk2");
    assert_eq!(given_lines(&wild("ieggg"), "zk2"), "server.1=zk1 server.2=0.0.0.0");
}

/// With zk9 as server 3, on its own line or on the one that it has taken over from the others.
fn with_new_host(kinds: &str, host: &str) -> Vec<Member> {
    let mut members = with(kinds, |disk| disk.form = ConfigForm::Dynamic);
    let declared = Declared { name: "zk9".into(), address: "zk9:2181".parse().unwrap(), ..members[0].declared.clone() };
    let config = lines(&[1, 2], &format!("server.3={host}:2888:3888"));
    let disk = Disk { id: Some(ServerId(3)), config, form: ConfigForm::Dynamic, ..Disk::default() };
    members.push(Member { declared, state: State::Silent, disk: Ok(disk) });
    members
}

#[test]
fn a_new_host_with_an_old_id_has_no_vote_until_it_has_its_own_line() {
    for host in ["zk9", "zk3"] {
        let forced = proposal(&with_new_host("igg", host));
        assert_eq!((forced.way, &*given_lines(&forced, "zk9")), (Way::Force, "server.1=zk1 server.3=zk9"));
        let steps = proposal(&with_new_host("iig", host)).record.steps;
        let [.., Step::Add(_, line), Step::Start(name, _), _, _] = &steps[..] else { panic!("{steps:?}") };
        assert_eq!((&**line, &**name), ("server.3=zk9:2888:3888:participant", "zk9"));
    }
}

#[test]
fn a_new_host_without_a_line_gets_the_client_port_of_the_others_and_not_the_one_for_tls() {
    let mut members = with_new_host("iig", "zk9");
    let config: String = (1..=3).map(|id| format!("server.{id}=zk{id}:2888:3888;0.0.0.0:2181\n")).collect();
    for member in &mut members {
        member.declared.address.port = 2281;
        member.disk.iter_mut().for_each(|disk| disk.config = lines(&[], &config));
    }
    let steps = proposal(&members).record.steps;
    let line = "server.3=zk9:2888:3888:participant;0.0.0.0:2181";
    assert!(steps.contains(&Step::Add("zk9".into(), line.into())), "{steps:?}");
}

#[test]
fn two_members_with_one_id_are_refused() {
    let mut members = members("iie");
    disk(&mut members, 3).id = Some(ServerId(1));
    assert!(refusal(&members).starts_with("zk1 and zk3 are both server 1"));
}

#[test]
fn only_the_survivor_needs_room_for_a_copy() {
    let mut members = members("iee");
    disk(&mut members, 2).cannot_copy = Some("No room.".into());
    assert_eq!(proposal(&members).record.steps[0], Step::Copy("zk1".into()));
    disk(&mut members, 1).cannot_copy = Some("No room.".into());
    assert_eq!(refusal(&members), "On zk1: No room.");
}

#[test]
fn a_generated_config_is_never_written_and_so_never_forced() {
    let generated = |kinds| with(kinds, |disk| disk.form = ConfigForm::Generated);
    let refill = proposal(&generated("iee"));
    assert!(
        refill.way == Way::Refill
            && ["zk1", "zk2", "zk3"].iter().all(|it| refill.record.preparation(it).unwrap().lines.is_none())
    );
    assert!(refusal(&generated("igg")).contains("the deployer writes their config"));
}

#[test]
fn members_that_a_static_list_lacks_are_taken_in_if_they_could_form_a_second_ensemble() {
    let mut members = members("iee");
    disk(&mut members, 1).config = lines(&[1], "");
    assert_eq!(given_lines(&proposal(&members), "zk1"), "server.1=zk1 server.2=zk2 server.3=zk3");
}

#[test]
fn the_replicas_rise_only_for_a_quorum_and_every_pod_that_then_runs_is_prepared() {
    let scaled = |voters: &[i64], replicas: usize| {
        let mut members = with("iiii", |disk| (disk.form, disk.config) = (ConfigForm::Dynamic, lines(voters, "")));
        log(disk(&mut members, 1), &[(1, 12, 0)]);
        members[replicas..].iter_mut().for_each(|member| member.declared.is_scaled_away = true);
        let proposal = proposal(&members);
        let started = ["zk2", "zk3", "zk4"].map(|name| proposal.record.preparation(name).is_some());
        (proposal.record.steps.into_iter().find(|step| matches!(step, Step::Scale(_))), started)
    };
    assert_eq!(scaled(&[1, 2, 3], 2), (None, [true, false, false]));
    assert_eq!(scaled(&[1, 2, 3], 1), (Some(Step::Scale("zk3".into())), [true, true, false]));
    assert_eq!(scaled(&[1, 2, 4], 1), (Some(Step::Scale("zk4".into())), [true, true, true]));
}

#[test]
fn files_that_could_not_be_changed_or_used_are_found_before_any_member_is_stopped() {
    let unwritable = |disk: &mut Disk| disk.cannot_rewrite = Some("It is root's.".to_owned());
    assert_eq!(refusal(&with("igg", unwritable)), "On zk1: It is root's.");
    proposal(&with("iee", unwritable));

    assert!(refusal(&with("iee", |disk| disk.is_roots = !disk.is_usable())).contains("belongs to root"));
    proposal(&with("iee", |disk| disk.is_roots = true));
}

#[test]
fn where_no_server_line_can_be_read_the_refusal_gives_the_fault_in_the_file() {
    let unread = |disk: &mut Disk| (disk.config, disk.lines_fault) = (None, Some("server.1 ends in a blank.".into()));
    assert_eq!(refusal(&with("igg", unread)), "No config has a server line for zk1. server.1 ends in a blank.");
}

#[test]
fn pods_on_new_volumes_are_made_and_held_one_at_a_time() {
    let mut members = with("iee", |disk| disk.is_absent = !disk.is_usable());
    members[1..].iter_mut().for_each(|member| member.declared.is_scaled_away = true);
    let steps = ["zk2", "zk3"].map(|pod| [Step::Scale(pod.into()), Step::Stop(pod.into())]).concat();
    assert_eq!(proposal(&members).record.steps[3..7], steps);
}

#[test]
fn a_recovery_that_was_left_unfinished_starts_no_member_that_has_been_emptied_since() {
    let mut record = proposal(&members("iee")).record;
    record.at = record.steps.iter().rposition(|step| matches!(step, Step::Start(..))).unwrap();
    let resumed = |kinds| {
        let members = with(kinds, |disk| disk.record = Some(record.clone()));
        zk_autopilot::layers::recovery::unfinished(&members, None).unwrap().map(drop)
    };
    assert_eq!(resumed("iie"), Ok(()));
    assert!(resumed("iee").unwrap_err().contains("zk2 has lost its data since"));
}
