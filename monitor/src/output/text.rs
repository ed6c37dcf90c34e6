//! A line per interval and a summary, for logs and pipes.

use super::table::Table;
use crate::model::{
    Context, Histogram, Interval, Mode, Report, Syncs, alerts, file_rows, napkin_line, ratio, text,
    text::{or_unknown, printable, qualified},
};

const SUMMARY_FILES: usize = 20;

const INTERVALS: Table = Table(&[
    ("time UTC", -8),
    ("txn/s", 8),
    ("fsyncs/s", 9),
    ("txn/fsync", 9),
    ("redo", 7),
    ("binlog", 7),
    ("p50", 7),
    ("p99", 7),
    ("", -1),
]);

const FILES: Table = Table(&[
    ("role", -11),
    ("fsyncs", 10),
    ("errors", 6),
    ("p50", 7),
    ("p99", 7),
    ("max", 7),
    (" file", -1),
]);

pub fn introduction(context: &Context) -> String {
    let mut parts = vec!["fsynctop".to_owned()];
    if let Some(server) = &context.server {
        parts.extend([server.product(), server.address()]);
    }
    parts.extend(context.pid.map(|pid| format!("pid {pid}")));
    parts.extend((context.mode == Mode::Counters).then(|| "counters only".into()));
    parts.extend(context.simulation());
    if let Some(settings) = &context.settings {
        let risks = settings.durability_risks().join(", ");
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

pub fn interval(interval: &Interval) -> String {
    let latency = interval.traced().and_then(|syncs| syncs.total().histogram.latency());
    let [overall, redo, binlog] = interval.ratio_texts();
    let remarks = [alerts(interval), interval.marks.clone()].concat().join("; ");
    INTERVALS.row([
        text::time_of_day(interval.end_unix_ms),
        interval.transaction_rate_text(),
        interval.sync_rate_text(),
        overall,
        redo,
        binlog,
        or_unknown(latency, |latency| text::micros(latency.p50)),
        or_unknown(latency, |latency| text::micros(latency.p99)),
        format!(" {}", printable(&remarks)),
    ])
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
    let transactions = or_unknown(interval.transactions.as_ref(), |it| {
        let (count, rate) = (text::count(it.count), interval.transaction_rate_text());
        format!("{}{count} ({rate}/s), from {}", text::approximate(!it.exact), it.source.name())
    });
    add("transactions", transactions);
    let syncs = or_unknown(interval.syncs.as_ref().and_then(Syncs::count), |count| {
        let (count, rate) = (text::count(count), interval.sync_rate_text());
        format!("{}{count} ({rate}/s)", interval.sync_qualifier())
    });
    add("fsyncs", syncs);
    let [overall, redo, binlog] = interval.ratio_texts();
    add("txn per fsync", format!("{overall} overall, {redo} redo, {binlog} binlog"));
    add("fsync latency", or_unknown(interval.traced(), |it| percentiles(&it.total().histogram)));
    add("napkin", napkin_line(interval, context));
    add("verdict", crate::model::verdict(interval, context).text);
    let layers = interval.layers(context).map(|layer| {
        let count = qualified(layer.qualifier, layer.count, |count| text::count(count as u64));
        format!("{count} {}{}", layer.name, if layer.is_shared { " (all processes)" } else { "" })
    });
    add("layers", layers.join(" → "));
    if let Some(load) = &interval.load {
        let rate = qualified("", ratio(load.transactions as f64, interval.seconds), text::rate);
        let transactions = text::counted(load.transactions, "transaction");
        let (rows, errors) = (text::counted(load.rows, "row"), text::counted(load.errors, "error"));
        add("load", format!("{transactions} ({rate}/s), {rows}, {errors}"));
        add("load latency", percentiles(&load.histogram));
    }
    alerts(interval).into_iter().for_each(|alert| add("alert", alert));
    lines.extend(files(interval, context));
    lines.join("\n")
}

fn percentiles(histogram: &Histogram) -> String {
    or_unknown(histogram.latency(), |latency| latency.to_string())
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
            format!("{}{}", interval.sync_qualifier(), text::count(row.stats.count)),
            or_unknown(interval.traced(), |_| text::count(row.stats.errors)),
            or_unknown(latency, |latency| text::micros(latency.p50)),
            or_unknown(latency, |latency| text::micros(latency.p99)),
            or_unknown(latency, |latency| text::micros(latency.max)),
            format!(" {}", row.label),
        ]));
    }
    if rows.len() > SUMMARY_FILES {
        lines.push(format!("and {} more, listed by --format json", rows.len() - SUMMARY_FILES));
    }
    lines
}
