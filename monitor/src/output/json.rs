//! The JSON lines. Field names are a promise: add, never rename.

use crate::model::Bucket;
use std::fmt::Write;

use serde_json::{Map, Value, json};

use crate::model::{
    Context, GroupCommit, Histogram, Interval, Latency, LoadStats, Report, Role, Signal, SlowSync,
    SyncStats, Syncs, ratio, text, verdict,
};

const VERSION: u32 = 1;

/// One line, in which even the control characters that JSON allows are escaped.
pub fn line(object: &Value) -> String {
    let mut line = String::new();
    for letter in object.to_string().chars() {
        if text::is_unprintable(letter) {
            let _ = write!(line, "\\u{:04x}", u32::from(letter));
        } else {
            line.push(letter);
        }
    }
    line
}

/// The members of `first`, then those of `second`.
pub fn joined(mut first: Value, second: Value) -> Value {
    if let (Value::Object(members), Value::Object(more)) = (&mut first, second) {
        members.extend(more);
    }
    first
}

/// Three decimals: nanoseconds, for a figure in microseconds.
pub fn rounded(figure: f64) -> f64 {
    (figure * 1e3).round() / 1e3
}

pub fn start(context: &Context) -> Value {
    let settings = context.settings.as_ref();
    let durability = settings.map(|settings| {
        json!({
            "innodb_flush_log_at_trx_commit": settings.innodb_flush_log_at_trx_commit,
            "log_bin": settings.log_bin,
            "sync_binlog": settings.sync_binlog,
            "innodb_flush_method": settings.innodb_flush_method,
        })
    });
    let group_commit = settings.and_then(|it| it.group_commit).zip(context.server.as_ref());
    json!({
        "type": "start",
        "version": VERSION,
        "mode": context.mode,
        "pid": context.pid,
        "server": context.server,
        "durability": durability,
        "group_commit": group_commit.map(|(setting, server)| variables(setting, server.flavor)),
        "simulated_disk_us": context.simulated_disk_us,
        "notices": context.notices,
    })
}

/// A group-commit setting under the server's own names.
pub fn variables(setting: GroupCommit, flavor: crate::model::Flavor) -> Value {
    let [delay, count] = GroupCommit::variables(flavor);
    json!({ delay: setting.delay_us, count: setting.count })
}

pub fn interval(report: &Report) -> Value {
    let time = text::timestamp(report.interval.end_unix_ms);
    joined(json!({ "type": "interval", "time": time }), figures(report))
}

pub fn summary(report: &Report) -> Value {
    joined(json!({ "type": "summary" }), figures(report))
}

fn figures(Report { interval, context }: &Report) -> Value {
    let transactions = interval.transactions.as_ref();
    let (syncs, traced) = (interval.syncs.as_ref(), interval.traced());
    let total = traced.map(Syncs::total);
    let oldest_in_flight = interval.in_flight.first().map_or(0.0, |call| call.age_ns as f64 / 1e3);
    let in_flight = interval.in_flight.iter().map(|call| {
        json!({ "path": call.file.path, "role": call.file.role, "age_us": call.age_ns as f64 / 1e3 })
    });
    let mut figures = json!({
        "seconds": interval.seconds,
        "gap_seconds": interval.gap_seconds,
        "pid": context.pid,
        "transactions": transactions.map(|it| it.count),
        "transactions_source": transactions.map(|it| it.source.name()),
        "transactions_exact": transactions.map(|it| it.exact),
        "transactions_per_second": interval.transactions_per_second().map(rounded),
        "syncs": syncs.and_then(Syncs::count),
        "syncs_exact": syncs.map(|syncs| syncs.traced && !syncs.is_lower_bound()),
        "syncs_per_second": interval.syncs_per_second().map(rounded),
        "transactions_per_sync": interval.transactions_per_sync().map(rounded),
        "errors": total.as_ref().map(|total| total.errors),
        "lost_events": traced.map(|syncs| syncs.lost),
        "oldest_in_flight_us": traced.map(|_| oldest_in_flight),
        "in_flight": traced.map(|_| in_flight.collect::<Value>()),
        "latency_us": total.as_ref().map(|total| latency(&total.histogram)),
        "histogram": total.as_ref().map(|total| buckets(&total.histogram)),
        "roles": syncs.map(|syncs| roles(interval, syncs)),
        "files": traced.map(files),
        "slowest": traced.map(slowest),
        "commits": commits(interval),
        "layers": layers(interval, context),
        "verdict": verdict(interval, context),
        "marks": interval.marks,
        "notices": context.notices,
    });
    if let Some(stats) = &interval.load {
        figures["load"] = load(stats, interval.seconds);
    }
    figures
}

fn slowest(syncs: &Syncs) -> Value {
    let describe = |sync: &SlowSync| {
        json!({
            "time": text::timestamp(sync.start_unix_ms),
            "duration_us": sync.duration_ns as f64 / 1e3,
            "path": sync.file.path,
            "thread": sync.thread_name,
            "thread_id": sync.thread_id,
            "errno": sync.errno,
        })
    };
    syncs.slowest.iter().map(describe).collect()
}

fn commits(interval: &Interval) -> Value {
    let mean = |signal| interval.signals.rate(signal).map(rounded);
    let total = |signal| interval.signals.total(signal).map(|total| total as u64);
    let latency = interval.commit_latency();
    let triggers = total(Signal::TriggerCount).map(|count| {
        json!({ "count": count, "timeout": total(Signal::TriggerTimeout), "lock_wait": total(Signal::TriggerLockWait) })
    });
    json!({
        "latency_us": latency.ok().map(|latency| rounded(latency.mean_us)),
        "latency_source": latency.ok().map(|latency| latency.source),
        "latency_unknown_because": latency.err(),
        "active_writers": mean(Signal::ActiveWriters),
        "row_lock_waits": total(Signal::LockWaits),
        "row_lock_waiters": mean(Signal::LockWaiters),
        "checkpoint_age_ratio": mean(Signal::CheckpointAge),
        "group_commit_triggers": triggers,
    })
}

fn layers(interval: &Interval, context: &Context) -> Map<String, Value> {
    let layers = interval.layers(context).into_iter();
    layers
        .map(|it| (it.name.replace(' ', "_"), json!(it.count.map(|count| count as u64))))
        .collect()
}

pub fn latency(histogram: &Histogram) -> Value {
    json!(histogram.latency().map(|Latency { mean, p50, p95, p99, max }| Latency {
        mean: rounded(mean),
        p50: rounded(p50),
        p95: rounded(p95),
        p99: rounded(p99),
        max,
    }))
}

fn buckets(histogram: &Histogram) -> Value {
    let bucket = |&Bucket { number: bucket, count }: &Bucket| json!({ "le_us": rounded(Histogram::micros_at(f64::from(bucket) + 1.0)), "count": count });
    histogram.buckets().iter().map(bucket).collect()
}

fn roles(interval: &Interval, syncs: &Syncs) -> Map<String, Value> {
    let describe = |role: Role, stats: Option<&SyncStats>| {
        let figures = json!({
            "syncs": stats.map(|stats| stats.count),
            "transactions_per_sync": interval.transactions_per(role).map(rounded),
            "latency_us": stats.map(|stats| latency(&stats.histogram)),
        });
        (role.name().to_owned(), figures)
    };
    let known = syncs.by_role();
    // An absent role means none, so a log that the counters cannot see has to be spelled out.
    let unseen = [(Role::Redo, !syncs.traced), (Role::Binlog, syncs.partial)];
    let unseen = unseen.into_iter().filter(|(role, unseen)| *unseen && !known.contains_key(role));
    let unseen = unseen.map(|(role, _)| describe(role, None));
    unseen.chain(known.iter().map(|(role, stats)| describe(*role, Some(stats)))).collect()
}

fn files(syncs: &Syncs) -> Vec<Value> {
    let describe = |path: Option<&str>, role: Role, stats: &SyncStats| {
        json!({
            "path": path,
            "role": role,
            "syncs": stats.count,
            "errors": stats.errors,
            "latency_us": latency(&stats.histogram),
        })
    };
    let (named, tails): (Vec<_>, Vec<_>) =
        syncs.files.iter().partition(|file| file.0.path.is_some());
    let mut files: Vec<_> =
        named.iter().map(|(key, stats)| describe(key.path.as_deref(), key.role, stats)).collect();
    if let [(first, _), others @ ..] = &tails[..] {
        let role = if others.is_empty() { first.role } else { Role::Other };
        files.push(describe(None, role, &SyncStats::sum(tails.iter().map(|tail| tail.1))));
    }
    files
}

pub fn load(stats: &LoadStats, seconds: f64) -> Value {
    json!({
        "transactions": stats.transactions,
        "rows": stats.rows,
        "errors": stats.errors,
        "per_second": ratio(stats.transactions as f64, seconds).map(rounded),
        "rows_per_second": ratio(stats.rows as f64, seconds).map(rounded),
        "latency_us": latency(&stats.histogram),
    })
}
