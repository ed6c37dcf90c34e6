//! A line per interval, for logs and pipes.

use super::table::{Table, left, right};
use crate::{
    analysis,
    analysis::Verdict,
    model::{Context, Mode, Report, Role, foreign::printable},
    wording,
    wording::{Clock, figures, units, units::or_unknown},
};

const INTERVALS: Table = Table(&[
    right("txn/s", 8),
    right("fsyncs/s", 9),
    right("txn/fsync", 9),
    right("redo", 7),
    right("binlog", 7),
    right("p50", 7),
    right("p99", 7),
    left("", 0),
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
    parts.extend(wording::server::simulated_disk(context, None));
    if let Some(settings) = &context.settings {
        let risks = wording::server::risks(&settings.durability_risks());
        parts.push(match settings.redo_is_durable() {
            _ if !risks.is_empty() => format!("NOT DURABLE: {risks}"),
            Some(_) => "durable".into(),
            None => "durability unknown".into(),
        });
    }
    printable(&parts.join("  ")).into()
}

/// `unix_ms` is when the lines begin.
pub fn start(context: &Context, clock: &Clock, unix_ms: u64) -> String {
    let time = clock.format(unix_ms, "time %Z");
    let (zone, heading) = (clock.zone_name(unix_ms), INTERVALS.heading());
    let zone = if zone == "UTC" { String::new() } else { format!("  times in {zone}") };
    // A long name takes its room from the padding of the next heading.
    let width = (clock.time(unix_ms).len() + heading.len()).saturating_sub(time.len());
    format!("{}{zone}\n{time} {:>width$}", introduction(context), heading.trim_start())
}

/// `news` is the verdict, if it has changed.
pub fn interval(
    Report { interval, context }: &Report,
    news: Option<&Verdict>,
    clock: &Clock,
) -> String {
    let latency = interval.sync_latency();
    let overall = figures::transactions_per_sync(interval);
    let [redo, binlog] = Role::LOGS.map(|role| figures::transactions_per(role, interval));
    let mut remarks =
        [wording::each(&analysis::alerts(interval)), wording::each(&interval.marks)].concat();
    let [before, now] = [interval.span().start, interval.end_unix_ms]
        .map(|unix_ms| format!("{} {}", clock.format(unix_ms, "%F"), clock.zone_name(unix_ms)));
    remarks.extend((before != now).then(|| format!("it is now {now}")));
    let entry = |stall: &_| {
        format!("{} at {}", wording::stall_or_pause(stall), wording::stall_entry(stall, clock))
    };
    remarks.extend(analysis::ended(interval).iter().map(entry));
    remarks.extend(news.map(|news| match wording::remedy(news, context) {
        Some(remedy) => format!("{} Try: {remedy}", labelled(news, context, clock)),
        None => labelled(news, context, clock),
    }));
    let figures = INTERVALS.row([
        figures::transaction_rate(interval),
        figures::sync_rate(interval),
        overall,
        redo,
        binlog,
        or_unknown(latency, |latency| units::micros(latency.p50)),
        or_unknown(latency, |latency| units::micros(latency.p99)),
        format!(" {}", printable(&remarks.join("; "))),
    ]);
    format!("{} {figures}", clock.time(interval.end_unix_ms))
}

pub(super) fn labelled(verdict: &Verdict, context: &Context, clock: &Clock) -> String {
    format!(
        "{}: {}",
        wording::verdict::label(verdict),
        wording::verdict::text(verdict, context, clock)
    )
}
