//! An interval in the words and rows that the screen and the text output share.

use std::{collections::BTreeMap, fmt};

use super::{
    Context, FileKey, Interval, Latency, Role, SyncStats, role::rotation_group, text,
    text::qualified,
};

/// A sync in flight for this long is worth an alert.
pub(super) const STALL_NS: u64 = 100_000_000;

impl Interval {
    pub fn transaction_rate_text(&self) -> String {
        let qualifier = text::approximate(self.transactions_are_approximate());
        qualified(qualifier, self.transactions_per_second(), text::rate)
    }

    pub fn sync_qualifier(&self) -> &'static str {
        match self.traced() {
            Some(syncs) if syncs.is_lower_bound() => "≥",
            _ => text::approximate(self.syncs_are_approximate()),
        }
    }

    pub fn sync_rate_text(&self) -> String {
        qualified(self.sync_qualifier(), self.syncs_per_second(), text::rate)
    }

    /// Transactions per sync: overall, redo and binlog.
    pub fn ratio_texts(&self) -> [String; 3] {
        let [redo, binlog] = Role::LOGS.map(|role| self.transactions_per(role));
        let qualifier = text::approximate(self.ratios_are_approximate());
        [self.transactions_per_sync(), redo, binlog]
            .map(|it| qualified(qualifier, it, text::factor))
    }
}

impl fmt::Display for Latency {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [p50, p95, p99, max] = [self.p50, self.p95, self.p99, self.max].map(text::micros);
        write!(formatter, "p50 {p50}  p95 {p95}  p99 {p99}  max {max}")
    }
}

/// What is wrong, worst first.
pub fn alerts(interval: &Interval) -> Vec<String> {
    let name = |file: &FileKey| {
        let path = file.path.as_deref().unwrap_or("an unnamed file");
        text::printable(path.rsplit('/').next().unwrap_or(path)).into_owned()
    };
    let mut alerts = Vec::new();
    if let Some(call) = interval.in_flight.first().filter(|call| call.age_ns >= STALL_NS) {
        alerts.push(format!(
            "a sync of {} is in flight for {}",
            name(&call.file),
            text::nanos(call.age_ns)
        ));
    }
    let Some(syncs) = interval.traced() else { return alerts };
    let failing = syncs.files.iter().filter(|(_, stats)| stats.errors > 0);
    if let Some((file, _)) = failing.clone().max_by_key(|(_, stats)| stats.errors) {
        let errors = text::counted(failing.map(|(_, stats)| stats.errors).sum(), "sync");
        alerts.push(format!("{errors} failed, most on {}", name(file)));
    }
    if syncs.lost > 0 {
        alerts
            .push(format!("{} lost: sync counts are too low", text::counted(syncs.lost, "event")));
    }
    alerts
}

/// A file, or all the generations of a rotating log.
pub struct FileRow {
    pub role: Role,
    /// Printable, and relative to the data directory where it lies inside.
    pub label: String,
    pub stats: SyncStats,
    pub oldest_in_flight_ns: Option<u64>,
}

pub fn file_rows(interval: &Interval, context: &Context) -> Vec<FileRow> {
    let datadir = context.server.as_ref().map(|server| server.datadir.trim_end_matches('/'));
    let label = |file: &FileKey| {
        let Some(path) = file.path.as_deref() else {
            return if interval.syncs_are_approximate() { "(all files)" } else { "(other files)" }
                .into();
        };
        let group = rotation_group(path, file.role);
        let path = group.as_deref().unwrap_or(path);
        let short = match datadir.and_then(|datadir| path.strip_prefix(datadir)) {
            Some("") => "./",
            inside => inside.and_then(|rest| rest.strip_prefix('/')).unwrap_or(path),
        };
        text::printable(short).into_owned()
    };
    let mut rows = BTreeMap::<(Role, String), (SyncStats, Option<u64>)>::new();
    for (file, stats) in interval.syncs.iter().flat_map(|syncs| &syncs.files) {
        rows.entry((file.role, label(file))).or_default().0.merge(stats);
    }
    for call in &interval.in_flight {
        rows.entry((call.file.role, label(&call.file))).or_default().1.get_or_insert(call.age_ns);
    }
    let row = |((role, label), (stats, oldest_in_flight_ns))| FileRow {
        role,
        label,
        stats,
        oldest_in_flight_ns,
    };
    rows.into_iter().map(row).collect()
}
