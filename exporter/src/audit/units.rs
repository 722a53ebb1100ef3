//! Figures as the evidence words them.

pub(super) fn size(bytes: f64) -> String {
    let units = [("GiB", 1u64 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)];
    match units.into_iter().find(|(_, unit)| bytes >= *unit as f64) {
        Some((name, unit)) => format!("{:.1} {name}", bytes / unit as f64),
        None => format!("{bytes:.0} bytes"),
    }
}

pub(super) fn time(milliseconds: f64) -> String {
    if milliseconds < 1000.0 { format!("{milliseconds:.0} ms") } else { format!("{:.1} s", milliseconds / 1000.0) }
}
