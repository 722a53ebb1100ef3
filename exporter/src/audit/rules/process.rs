//! Risks of a server's process.

use crate::audit::evidence::Server;
use crate::audit::gap::{self, Gap};
use crate::audit::rule::{Judge, Judgement, Outcome, Rule, present_if};
use crate::audit::units::time;

const DESCRIPTOR_SHARE: f64 = 0.8;
const PAUSE_SHARE: f64 = 0.5;

pub(super) const UNRECOVERABLE_ERROR: Rule = Rule {
    kind: "unrecoverable_error",
    title: "A critical thread has died",
    when: "A member has counted an unrecoverable error since it started.",
    cure: "Search the member's log for \"Severe unrecoverable error\", and remove the cause, such as a full disk. The \
           count clears at a restart.",
    judge: Judge::EachServer(|server| {
        let count = server.figures()?.unrecoverable_errors.ok_or(&gap::NO_FIGURE)?;
        present_if(count > 0.0, || format!("unrecoverable errors: {count:.0}."))
    }),
};

pub(super) const FILE_DESCRIPTORS: Rule = Rule {
    kind: "file_descriptors",
    title: "File descriptors are running out",
    when: "A member has four fifths of its file descriptors open.",
    cure: "Raise the limit (`LimitNOFILE` or `ulimit -n`), or find the client that leaks connections. At the limit the \
           member can accept no client and open no log.",
    judge: Judge::EachServer(|server| {
        let figures = server.figures_of_either_product()?;
        let limit = figures.descriptor_limit.filter(|limit| *limit > 0.0);
        let (open, limit) = figures.open_descriptors.zip(limit).ok_or(&gap::NO_FIGURE)?;
        present_if(open >= limit * DESCRIPTOR_SHARE, || format!("{open:.0} of {limit:.0} are open."))
    }),
};

pub(super) const LONG_PAUSES: Rule = Rule {
    kind: "long_pauses",
    title: "The JVM pauses for long",
    when: "A member has paused for half of `syncLimit` x `tickTime`.",
    cure: "Look in the GC log, and for swapping or a CPU limit. A member that pauses for all of `syncLimit` drops out \
           of the quorum.",
    judge: Judge::EachServer(long_pauses),
};

const PAUSES_NOT_TIMED: Gap =
    Gap { reason: "The JVM's pauses are not timed.", remedy: "Set `jvm.pause.monitor=true` in zoo.cfg." };

fn long_pauses(server: &Server) -> Judgement {
    let figures = server.figures()?;
    if server.is_standalone() {
        return Ok(Outcome::Absent);
    }
    figures.pause.count.ok_or(&gap::NO_FIGURE)?;
    let (longest, limit) = (figures.pause.longest().ok_or(&PAUSES_NOT_TIMED)?, server.limit("syncLimit")?);
    present_if(longest >= limit * PAUSE_SHARE, || {
        format!("it paused for {}, and `syncLimit` x `tickTime` is {}.", time(longest), time(limit))
    })
}
