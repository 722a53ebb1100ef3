//! A new server line has the shape of the others.

use zk_autopilot::layers::planner::manual_steps;
use zk_exporter::membership::Server;
use zk_exporter::probe::Probe;

use crate::sketch::State::Serving;
use crate::sketch::{Sketch, first_look};
use crate::story::{Story, listed};

/// `#` in a shape stands for the id. Member 3 has the ports 2903, 3903 and, beside TLS, 12181.
fn reshape(probes: &mut [Probe], shapes: [&str; 2]) {
    for conf in probes.iter_mut().filter_map(|probe| probe.conf.as_mut().ok()) {
        for (line, shape) in conf.membership.as_mut().unwrap().servers.values_mut().zip(shapes) {
            *line = Server::parse(&format!("server.#={shape}").replace('#', &line.id.to_string())).unwrap();
        }
        (conf.client_port, conf.secure_client_port) = (Some(12181), Some(2181));
        conf.peer_ports = Some((2900 + conf.id.0 as u16, 3900 + conf.id.0 as u16));
    }
}

const PLAIN: &str = "zk#:290#:390#;zk#:12181";
const PRIVATE: &str = "zk#:290#:390#;127.0.0.1:12181";
const TWO: &str = "zk#:290#:390#|back#:290#:390#;12181";

#[test]
fn an_add_keeps_the_shape_or_waits() {
    type Distortion = fn(&mut Vec<Probe>);
    let cases: [(Distortion, &str); 6] = [
        (|it| reshape(it, [PLAIN; 2]), "server.3=zk3:2903:3903:participant;zk3:12181"),
        (|it| reshape(it, [PRIVATE; 2]), "server.3=zk3:2903:3903:participant;127.0.0.1:12181"),
        (|it| reshape(it, [TWO; 2]), "unusable_address"),
        (|it| reshape(it, [PLAIN, PRIVATE]), "unusable_address"),
        (|it| reshape(it, [PLAIN, TWO]), "unusable_address"),
        (|it| reshape(it, ["zk#:290#:390#;front#:12181"; 2]), "unusable_address"),
    ];
    for (distort, expected) in cases {
        let mut story = Story::new(Sketch::new(&[1, 2], &[]).with(Serving, &[3]), listed(&[1, 2, 3], &[], &[]));
        story.distort = distort;
        story.run(5);
        story.skip(5);
        let told =
            story.look().map_or_else(|wait| wait.reason.name.to_owned(), |step| step.action.changes().0[0].to_string());
        assert_eq!(told, expected);
    }
}

#[test]
fn the_steps_by_hand_give_the_members_own_ports_or_say_which_are_unknown() {
    for (serving, shape, expected) in [
        (&[3][..], PRIVATE, "server.3=zk3:2903:3903:participant;127.0.0.1:12181,"),
        (&[3], TWO, "server.3=zk3:2903:3903|OTHER_HOST:2903:3903:participant;0.0.0.0:12181,"),
        (&[], "zk#:290#:390#", "server.ID=zk3:QUORUM_PORT:ELECTION_PORT:participant,"),
        (&[], "zk#:2888:3888", "server.ID=zk3:2888:3888:participant,"),
    ] {
        let mut probes = Sketch { version: 0, ..Sketch::new(&[1, 2], &[]).with(Serving, serving) }.probes(&[1, 2, 3]);
        reshape(&mut probes, [shape; 2]);
        let steps = manual_steps(&first_look([probes]), &listed(&[1, 2, 3], &[], &[]), 3);
        assert!(steps[0].contains(expected), "{steps:?}");
    }
}
