//! Choosing the cases of a table, and running several at once.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::thread;

use futures::future::LocalBoxFuture;
use tokio::runtime::Runtime;

pub struct Case<T> {
    /// The row's number, a letter where the row has several causes, and a suffix for each variant.
    pub name: String,
    pub incident: &'static str,
    pub run: Box<dyn Fn() -> LocalBoxFuture<'static, T> + Sync>,
}

macro_rules! cases {
    ($($name:literal $incident:literal $run:expr;)*) => {
        vec![$(Case { name: $name.to_owned(), incident: $incident, run: Box::new(|| Box::pin($run)) }),*]
    };
}
pub(crate) use cases;

/// What became of a case.
pub trait Row: Sized + Send {
    fn not_caused(why: String) -> Self;
    fn show(&self, case: &Case<Self>) -> String;
}

impl<T> Case<T> {
    /// `6` selects `6a` but `1` not `10`, and `6a` selects `6a-srvr` too.
    pub fn is_selected_by(&self, wanted: &str) -> bool {
        let rest = self.name.strip_prefix(wanted);
        !wanted.is_empty() && rest.is_some_and(|rest| !rest.starts_with(|next: char| next.is_ascii_digit()))
    }
}

/// All cases if nothing is wanted.
pub fn select<T>(mut cases: Vec<Case<T>>, wanted: &[String]) -> Vec<Case<T>> {
    cases.retain(|case| wanted.is_empty() || wanted.iter().any(|it| case.is_selected_by(it)));
    cases
}

/// Each case has a thread to itself, because the lab blocks while it runs a command.
pub fn run<T: Row>(runtime: &Runtime, cases: &[Case<T>], jobs: u8) -> Vec<T> {
    let (queue, outcomes) = (Mutex::new(cases.iter().enumerate()), Mutex::new(Vec::new()));
    let next = || queue.lock().expect("nothing panics with the lock").next();
    thread::scope(|scope| {
        for _ in 0..jobs {
            scope.spawn(|| {
                while let Some((index, case)) = next() {
                    // The lab panics when a fault does not take, and keeps the logs.
                    let outcome = catch_unwind(AssertUnwindSafe(|| runtime.block_on((case.run)())))
                        .unwrap_or_else(|panic| T::not_caused(reason(&*panic)));
                    // A run that is cut short has then still told what it found.
                    eprintln!("{}", outcome.show(case));
                    outcomes.lock().expect("nothing panics with the lock").push((index, outcome));
                }
            });
        }
    });
    let mut outcomes = outcomes.into_inner().expect("nothing panics with the lock");
    outcomes.sort_by_key(|(index, _)| *index);
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}

/// The first line of a panic's message.
pub fn reason(panic: &(dyn Any + Send)) -> String {
    let reason = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    reason.and_then(|reason| reason.lines().next()).unwrap_or("see above").to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{cases, cures, downtime, maintenance};

    fn names<T>(cases: Vec<Case<T>>, wanted: &[&str]) -> Vec<String> {
        let wanted: Vec<_> = wanted.iter().map(ToString::to_string).collect();
        select(cases, &wanted).into_iter().map(|case| case.name).collect()
    }

    #[test]
    fn a_row_selects_its_own_cases_and_an_unknown_one_none() {
        assert_eq!(names(cases::all(), &["1"]), ["1a", "1b"]);
        assert_eq!(names(cases::all(), &["7b"]), ["7b", "7b-srvr"]);
        assert_eq!(names(cures::all(), &["4b"]), ["4b-dynamic", "4b-static"]);
        assert!(names(cases::all(), &["24", ""]).is_empty());
    }

    #[test]
    fn the_docs_describe_every_case() {
        let docs = include_str!("cases/mod.rs");
        let sides = names(downtime::all(std::time::Duration::ZERO), &[]);
        for name in [sides, names(cases::all(), &[]), names(cures::all(), &[]), names(maintenance::all(), &[])].concat()
        {
            assert!(docs.contains(&format!("\n//! - {}: ", name.split('-').next().unwrap())), "{name}");
        }
    }
}
