//! Files under the names that the screen and the text output give them.

use std::collections::BTreeMap;

use crate::model::{
    Context, FileKey, Interval, Role, SyncStats, foreign::printable, rotation_group,
};

/// A file, or all the generations of a rotating log.
pub struct FileRow {
    pub role: Role,
    /// Printable, and relative to the data directory where it lies inside.
    pub label: String,
    pub stats: SyncStats,
    pub oldest_in_flight_ns: Option<u64>,
}

pub fn file_rows(interval: &Interval, context: &Context) -> Vec<FileRow> {
    let mut rows = BTreeMap::new();
    for (file, stats) in interval.syncs.iter().flat_map(|syncs| &syncs.files) {
        row_for(&mut rows, file.role, label(file, interval, context)).stats.merge(stats);
    }
    for call in &interval.in_flight {
        let row = row_for(&mut rows, call.file.role, label(&call.file, interval, context));
        row.oldest_in_flight_ns.get_or_insert(call.age_ns);
    }
    rows.into_values().collect()
}

fn row_for(
    rows: &mut BTreeMap<(Role, String), FileRow>,
    role: Role,
    label: String,
) -> &mut FileRow {
    let key = (role, label.clone());
    rows.entry(key).or_insert(FileRow {
        role,
        label,
        stats: SyncStats::default(),
        oldest_in_flight_ns: None,
    })
}

fn label(file: &FileKey, interval: &Interval, context: &Context) -> String {
    let Some(path) = file.path.as_deref() else {
        let is_counted = interval.syncs.as_ref().is_some_and(|syncs| !syncs.traced);
        return if is_counted { "(all files)" } else { "(others)" }.into();
    };
    let group = rotation_group(path, file.role);
    let path = group.as_deref().unwrap_or(path);
    let datadir = context.server.as_ref().map(|server| server.datadir.trim_end_matches('/'));
    let short = match datadir.and_then(|datadir| path.strip_prefix(datadir)) {
        Some("") => "./",
        Some(rest) => rest.strip_prefix('/').unwrap_or(path),
        None => path,
    };
    printable(short).into_owned()
}

/// The name without its directory.
pub fn base_name(file: &FileKey) -> String {
    let path = file.path.as_deref().unwrap_or("an unnamed file");
    printable(path.rsplit('/').next().unwrap_or(path)).into_owned()
}

pub(super) fn log_name(role: Role) -> &'static str {
    match role {
        Role::Redo => "redo log",
        Role::Relay => "relay log",
        Role::Binlog => "binlog",
        _ => "data file",
    }
}
