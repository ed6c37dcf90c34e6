//! A line per interval and a summary, for logs and pipes.

use super::table::{Table, left, right};
use crate::{
    model::{
        Context, Interval, Latency, Mode, Precision, Report, Role, Syncs, Verdict,
        foreign::printable, ratio,
    },
    wording,
    wording::{
        Words, deep, figures, file_rows, units,
        units::{or_unknown, qualified},
    },
};

const SUMMARY_FILES: usize = 20;

const INTERVALS: Table = Table(&[
    left("time UTC", 8),
    right("txn/s", 8),
    right("fsyncs/s", 9),
    right("txn/fsync", 9),
    right("redo", 7),
    right("binlog", 7),
    right("p50", 7),
    right("p99", 7),
    left("", 0),
]);

const FILES: Table = Table(&[
    left("role", 11),
    right("fsyncs", 10),
    right("errors", 6),
    right("p50", 7),
    right("p99", 7),
    right("max", 7),
    left(" file", 0),
]);

pub fn introduction(context: &Context) -> String {
    let mut parts = vec!["fsynctop".to_owned()];
    if let Some(server) = &context.server {
        parts.extend([wording::server::product(server), server.address()]);
    }
    parts.extend(context.pid.map(|pid| format!("pid {pid}")));
    if context.mode == Mode::Counters {
        parts.push("counters only".into());
    }
    if context.is_deep {
        parts.push("deep".into());
    }
    parts.extend(wording::server::simulated_disk(context));
    if let Some(settings) = &context.settings {
        let risks = wording::server::assignments(&settings.durability_risks());
        parts.push(if risks.is_empty() {
            "durable".into()
        } else {
            format!("NOT DURABLE: {risks}")
        });
    }
    printable(&parts.join("  ")).into()
}

pub fn start(context: &Context) -> String {
    format!("{}\n{}", introduction(context), INTERVALS.heading())
}

/// `news` is the verdict, if it has changed.
pub fn interval(Report { interval, context }: &Report, news: Option<&Verdict>) -> String {
    let latency = interval.sync_latency();
    let overall = figures::transactions_per_sync(interval);
    let [redo, binlog] = Role::LOGS.map(|role| figures::transactions_per(role, interval));
    let mut remarks = [wording::each(&interval.alerts()), wording::each(&interval.marks)].concat();
    let ended = interval.stalls.iter().filter(|stall| stall.is_over);
    remarks.extend(ended.map(|stall| format!("stall at {}", wording::stall_entry(stall))));
    remarks.extend(news.map(|news| match wording::remedy(news, context) {
        Some(remedy) => format!("{} Try: {remedy}", labelled(news, context)),
        None => labelled(news, context),
    }));
    INTERVALS.row([
        units::time_of_day(interval.end_unix_ms),
        figures::transaction_rate(interval),
        figures::sync_rate(interval),
        overall,
        redo,
        binlog,
        or_unknown(latency, |latency| units::micros(latency.p50)),
        or_unknown(latency, |latency| units::micros(latency.p99)),
        format!(" {}", printable(&remarks.join("; "))),
    ])
}

fn labelled(verdict: &Verdict, context: &Context) -> String {
    format!("{}: {}", wording::verdict::label(verdict), wording::verdict::text(verdict, context))
}

pub fn summary(Report { interval, context }: &Report) -> String {
    let mut lines = vec![String::new()];
    let mut add =
        |label: &str, text: String| lines.push(format!("{label:<14}{}", printable(&text)));
    let gap = match interval.gap_seconds {
        0.0 => String::new(),
        gap => format!(", of which {gap:.1}s unknown"),
    };
    add("time", format!("{:.1}s{gap}", interval.seconds));
    let transactions = or_unknown(interval.transactions.as_ref(), |counted| {
        let qualifier = units::qualifier(interval.transaction_precision());
        let (count, rate) = (units::count(counted.count), figures::transaction_rate(interval));
        format!("{qualifier}{count} ({rate}/s), from {}", counted.source.name())
    });
    add("transactions", transactions);
    let syncs = or_unknown(interval.syncs.as_ref().and_then(Syncs::count), |count| {
        let (count, rate) = (units::count(count), figures::sync_rate(interval));
        format!("{}{count} ({rate}/s)", units::qualifier(interval.sync_precision()))
    });
    add("fsyncs", syncs);
    let overall = figures::transactions_per_sync(interval);
    let [redo, binlog] = Role::LOGS.map(|role| figures::transactions_per(role, interval));
    add("txn per fsync", format!("{overall} overall, {redo} redo, {binlog} binlog"));
    add("fsync latency", percentiles(interval.sync_latency()));
    if let Some(commits) = interval.timed_commits() {
        add("commit time", deep::latency(commits));
        add("stages", deep::stages(commits));
        add("groups", deep::groups(commits));
    }
    add("napkin", interval.napkin(context).words());
    let verdict = interval.verdict(context);
    add("verdict", labelled(&verdict, context));
    if let Some(remedy) = wording::remedy(&verdict, context) {
        add("try", remedy);
    }
    for stall in &interval.stalls {
        add("stall", wording::stall_entry(stall));
    }
    if let Some(replica) = interval.replica(context) {
        add("replica", wording::evidence::replica(replica));
    }
    let layers = interval.layers(context).map(|layer| {
        let count = qualified(layer.precision, layer.count, |count| units::count(count as u64));
        let scope = if layer.kind.is_shared() { " (all processes)" } else { "" };
        format!("{count} {}{scope}", layer.kind.words())
    });
    add("layers", layers.join(" → "));
    if let Some(load) = &interval.load {
        let rate = qualified(
            Precision::Exact,
            ratio(load.transactions as f64, interval.seconds),
            units::rate,
        );
        let transactions = units::counted(load.transactions, "transaction");
        let (rows, errors) =
            (units::counted(load.rows, "row"), units::counted(load.errors, "error"));
        add("load", format!("{transactions} ({rate}/s), {rows}, {errors}"));
        add("load latency", percentiles(load.histogram.latency()));
    }
    for alert in interval.alerts() {
        add("alert", alert.words());
    }
    lines.extend(files(interval, context));
    lines.join("\n")
}

fn percentiles(latency: Option<Latency>) -> String {
    or_unknown(latency, |latency| latency.words())
}

fn files(interval: &Interval, context: &Context) -> Vec<String> {
    let mut rows = file_rows(interval, context);
    if rows.is_empty() {
        return Vec::new();
    }
    rows.sort_by_key(|row| std::cmp::Reverse(row.stats.count));
    let mut lines = vec![String::new(), FILES.heading()];
    for row in rows.iter().take(SUMMARY_FILES) {
        let latency = row.stats.histogram.latency();
        lines.push(FILES.row([
            row.role.name().into(),
            format!(
                "{}{}",
                units::qualifier(interval.sync_precision()),
                units::count(row.stats.count)
            ),
            or_unknown(interval.traced(), |_| units::count(row.stats.errors)),
            or_unknown(latency, |latency| units::micros(latency.p50)),
            or_unknown(latency, |latency| units::micros(latency.p99)),
            or_unknown(latency, |latency| units::micros(latency.max)),
            format!(" {}", row.label),
        ]));
    }
    if rows.len() > SUMMARY_FILES {
        lines.push(format!("and {} more, listed by --format json", rows.len() - SUMMARY_FILES));
    }
    lines
}
