//! Both sides of each incident, as Markdown tables.

use std::time::Duration;

use zk_lab::{Program, Ruok, keep_logs};

use super::Cure;
use super::observe::{AWAY, EARLY, Outcome, Side};
use crate::case::{Case, Row};

const TIMERS: [&str; 6] = ["--interval", "--timeout", "--hung-after", "--dead-after", "--stable-for", "--cooldown"];
const GROUPS: [(Cure, &str); 4] = [
    (Cure::Repair, "Incidents that the autopilot repairs"),
    (Cure::Guard, "Incidents in which it refuses a stop"),
    (Cure::Advice, "Incidents that it only reports"),
    (Cure::Approval, "Incidents that need an approval, which nobody gave"),
];

impl Row for Outcome {
    fn not_caused(why: String) -> Self {
        Err(why)
    }

    fn show(&self, case: &Case<Self>) -> String {
        match self {
            Ok(side) if side.logs.is_empty() => format!("{}: {}", case.name, cells(side).join(" | ")),
            Ok(side) => format!("{}: {}; {}", case.name, cells(side).join(" | "), keep_logs(&case.name, &side.logs)),
            Err(why) => format!("{}: NOT CAUSED: {why}", case.name),
        }
    }
}

fn cells(side: &Side) -> [String; 5] {
    let [window, drain, reboot] = side.down.map(|down| format!("{:.0}", down.as_secs_f64()));
    let drain = if side.is_drain_refused { format!("{drain} (refused)") } else { drain };
    let lost = side.aftermath.lost.map_or("unknown".to_owned(), |lost| lost.to_string());
    [window, drain, reboot, lost, side.aftermath.unable_to_start.len().to_string()]
}

pub fn print(cases: &[Case<Outcome>], outcomes: &[Outcome], window: Duration) {
    let mut pairs = Vec::new();
    for (cases, outcomes) in cases.chunks(2).zip(outcomes.chunks(2)) {
        match outcomes {
            [Ok(without), Ok(with)] => pairs.push((&cases[0], [without, with])),
            _ => cases.iter().zip(outcomes).for_each(|(case, outcome)| println!("{}", outcome.show(case))),
        }
    }
    for (group, title) in GROUPS {
        let rows: Vec<_> = pairs.iter().filter(|(_, [_, with])| with.cure == group).collect();
        if rows.is_empty() {
            continue;
        }
        println!("\n{title}. Each cell is without the autopilot / with it.\n");
        println!("| Case | Incident | Seconds without writes | Drain | Reboot | Lost | Cannot start | Commands |");
        println!("|---|---|---|---|---|---|---|---|");
        for (case, [without, with]) in &rows {
            let cells: Vec<_> = cells(without).iter().zip(cells(with)).map(|(a, b)| format!("{a} / {b}")).collect();
            let (name, commands) = (case.name.trim_end_matches("-without"), with.commands.join(", "));
            println!("| {name} | {} | {} | {commands} |", case.incident, cells.join(" | "));
        }
        print_totals(&Vec::from_iter(rows.iter().map(|(_, sides)| *sides)));
    }
    println!("\nAll {} incidents.", pairs.len());
    print_totals(&Vec::from_iter(pairs.iter().map(|(_, sides)| *sides)));

    let version = pairs.first().map_or("", |(_, [side, _])| &side.version);
    println!("\nThe window was {window:?}, and a drain or a reboot took a member away for {AWAY:?}.");
    println!("Both sides: ZooKeeper {version}; {}.", Ruok::PRAVEGA);
    println!("The autopilot's defaults: {}.", default_timers().join(", "));
}

fn print_totals(pairs: &[[&Side; 2]]) {
    let sums = |of: &dyn Fn(&Side) -> f64| [0, 1].map(|side| pairs.iter().map(|pair| of(pair[side])).sum::<f64>());
    let seconds = |of: &dyn Fn(&Side) -> Duration| match sums(&|side| of(side).as_secs_f64()) {
        [without, with] if without >= 1.0 => format!("{without:.0} / {with:.0} s (ratio {:.3})", with / without),
        [without, with] => format!("{without:.0} / {with:.0} s"),
    };
    let count = |of: &dyn Fn(&Side) -> usize| sums(&|side| of(side) as f64).map(|it| it.to_string()).join(" / ");
    println!("\n- In the window: {}", seconds(&|side| side.down[0]));
    println!("- In its first {EARLY:?}: {}", seconds(&|side| side.down_early));
    println!("- In the drains and reboots: {}", seconds(&|side| side.down[1] + side.down[2]));
    println!("- In all: {}", seconds(&|side| side.down.iter().sum()));
    let (lost, written) = (count(&|it| it.aftermath.lost.unwrap_or(0)), count(&|it| it.aftermath.acknowledged));
    println!("- Writes lost: {lost}, of {written}");
    println!("- Members that cannot start: {}", count(&|side| side.aftermath.unable_to_start.len()));
}

/// As the program that was measured states them.
fn default_timers() -> Vec<String> {
    let help = Program::run("zk-autopilot", ["run", "--help"]).stdout;
    let default =
        |flag: &str| Some(help.split_once(&format!("{flag} <"))?.1.split_once("[default: ")?.1.split_once(']')?.0);
    Vec::from(TIMERS.map(|flag| format!("{flag} {}", default(flag).unwrap_or("is not in its help"))))
}
