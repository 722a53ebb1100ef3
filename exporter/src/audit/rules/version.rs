//! Risks that come with a release.

use itertools::Itertools;

use crate::audit::evidence::Server;
use crate::audit::release::{Bug, LOSING_WRITES, OLDEST_MAINTAINED, OTHER_BUGS};
use crate::audit::rule::{Judge, Judgement, Rule, present_if};

pub(super) const LOSES_WRITES: Rule = Rule {
    kind: "version_loses_writes",
    title: "This version can lose acknowledged writes",
    when: "A member's release has a bug that loses writes when members rejoin.",
    cure: "Upgrade to 3.9.4 or later, or within 3.8 to 3.8.5 or later. Restart one member at a time, and let each catch \
           up before the next.",
    judge: Judge::EachServer(|server| bugs(server, LOSING_WRITES)),
};

pub(super) const END_OF_LIFE: Rule = Rule {
    kind: "version_end_of_life",
    title: "This version is past its end of life",
    when: "A member runs 3.7 or older.",
    cure: "Upgrade to the latest 3.9 release.",
    judge: Judge::EachServer(|server| {
        let release = server.release()?;
        present_if(release < OLDEST_MAINTAINED, || {
            format!("{release} gets no more fixes from Apache, even for security.")
        })
    }),
};

pub(super) const KNOWN_BUGS: Rule = Rule {
    kind: "version_known_bugs",
    title: "This version has other known bugs",
    when: "A member's release has another bug that can stop it or damage its data.",
    cure: "Upgrade to 3.9.4 or later, which has all these fixes.",
    judge: Judge::EachServer(|server| bugs(server, OTHER_BUGS)),
};

fn bugs(server: &Server, known: &[Bug]) -> Judgement {
    let release = server.release()?;
    let applies = |bug: &&Bug| {
        bug.affected.iter().any(|range| range.contains(&release)) && !(bug.needs_peers && server.is_standalone())
    };
    present_if(known.iter().any(|bug| applies(&bug)), || {
        let bugs =
            known.iter().filter(applies).format_with("; ", |bug, f| f(&format_args!("{} ({})", bug.id, bug.effect)));
        format!("{release} has {bugs}.")
    })
}
