//! The sum of a whole run, as text and as Markdown.

use super::{
    document::{Document, Passage},
    table::{Table, left, right},
    text::{introduction, labelled},
};
use crate::{
    analysis,
    analysis::{
        Verdict,
        predict::{Effort, Model},
    },
    model::{Interval, Latency, Notice, Precision, Report, Role, Syncs, foreign::printable, ratio},
    wording,
    wording::{
        Clock, FileRow, Words, deep, figures, file_rows, units,
        units::{or_unknown, qualified},
    },
};

const LISTED_FILES: usize = 20;

const LISTED_ACCOUNTS: usize = 8;

const FILES: Table = Table(&[
    left("role", 11),
    right("fsyncs", 10),
    right("errors", 6),
    right("p50", 7),
    right("p99", 7),
    right("max", 7),
    left(" file", 0),
]);

pub fn text(report: &Report, verdict: &Verdict, clock: &Clock) -> String {
    let mut lines = vec![String::new()];
    lines.extend(
        facts(report, verdict, clock)
            .iter()
            .map(|(label, text)| format!("{label:<14}{}", printable(text))),
    );
    let flaws =
        report.context.notices.iter().filter(|notice| matches!(notice, Notice::FlawedFile(_)));
    lines.extend(flaws.map(|flaw| format!("{:<14}{}", "warning", printable(&flaw.words()))));
    let mut table = Document::new("");
    table.add(accounts(&report.interval));
    lines
        .extend(Some(table.text()).filter(|text| !text.is_empty()).map(|text| format!("\n{text}")));
    let (files, remark) = files(report);
    if !files.is_empty() {
        lines.extend([String::new(), FILES.heading()]);
    }
    lines.extend(files.into_iter().map(|cells| FILES.row(cells)).chain(remark));
    lines.join("\n")
}

pub fn document(report: &Report, verdict: &Verdict, clock: &Clock) -> Document {
    let mut document = Document::new(introduction(&report.context));
    let span = report.interval.span();
    let ends = [("from", span.start), ("until", span.end)];
    let mut rows = Vec::from(ends.map(|(label, at)| vec![label.into(), clock.in_full(at)]));
    rows.extend(
        facts(report, verdict, clock).into_iter().map(|(label, text)| vec![label.into(), text]),
    );
    document.add(Passage::Grid { rows, left_aligned: &[0, 1] });
    document.add(accounts(&report.interval));
    let (files, remark) = files(report);
    let rows = [FILES.headings().collect()].into_iter().chain(files).collect();
    document.add(Passage::Grid { rows, left_aligned: &[0, 6] });
    let notices = wording::each(&report.context.notices);
    document.add(Passage::Lines(remark.into_iter().chain(notices).collect()));
    document
}

/// Each with its label.
fn facts(
    Report { interval, context }: &Report,
    verdict: &Verdict,
    clock: &Clock,
) -> Vec<(&'static str, String)> {
    let (mut facts, clock) = (Vec::new(), &clock.spanning(&interval.span()));
    let mut add = |label, text| facts.push((label, text));
    let gap = match interval.gap_seconds {
        0.0 => String::new(),
        gap => format!(", of which {gap:.1}s unknown"),
    };
    add("time", format!("{:.1}s{gap}", interval.seconds));
    if interval.unrecorded_seconds > 0.0 {
        add(
            "not recorded",
            format!("a further {} in between", units::length(interval.unrecorded_seconds)),
        );
    }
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
    if let Some(parts) = wording::storage::of_the_logs(interval) {
        add("inside a sync", parts);
    }
    if let Some(commits) = interval.timed_commits() {
        if let Some(share) = deep::share(interval) {
            add("probed", format!("{share} of the time, which the next three lines are of"));
        }
        add("commit time", deep::latency(commits));
        add("stages", deep::stages(commits));
        add("groups", deep::groups(commits));
    }
    if let Some(napkin) = wording::evidence::napkin(interval, context) {
        add("napkin", napkin);
    } else if let Ok(model) = Model::of(interval, context, Effort::QUICK) {
        add("headroom", model.headroom().words());
    }
    let account = analysis::account(interval, context);
    if !account.rows().is_empty() {
        add("writers' time", account.words());
    }
    add("verdict", labelled(verdict, context, clock));
    if let Some(remedy) = wording::remedy(verdict, context) {
        add("try", remedy);
    }
    if let Some(pauses) = wording::all_pauses(interval) {
        add("pauses", pauses);
    }
    for (rank, moment) in wording::worst_moments(interval, clock).into_iter().enumerate() {
        add(if rank == 0 { "worst moments" } else { "" }, moment);
    }
    if let Some(replica) = analysis::replica(interval, context) {
        add("replica", wording::evidence::replica(replica));
    }
    let layers = analysis::layers(interval, context).map(|layer| {
        let count = qualified(layer.precision, layer.count, |count| units::count(count as u64));
        let scope = if layer.kind.is_shared() { " (all processes)" } else { "" };
        format!("{count} {}{scope}", layer.kind.words())
    });
    add("layers", layers.join(" → "));
    for device in &interval.devices {
        add("device", wording::devices::figures(device));
        if let Some(users) = wording::devices::use_of(device, interval) {
            add("used by", users);
        }
    }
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
    for alert in analysis::alerts(interval) {
        add("alert", alert.words());
    }
    facts.retain(|(label, text)| ["verdict", "try"].contains(label) || !is_all_dashes(text));
    facts
}

fn is_all_dashes(figures: &str) -> bool {
    figures.split(' ').any(|word| word == units::UNKNOWN) && !figures.contains(char::is_numeric)
}

fn accounts(interval: &Interval) -> Passage {
    let accounts = analysis::accounts(interval, LISTED_ACCOUNTS).unwrap_or_default();
    let headings = wording::accounts::HEADINGS.map(String::from);
    let rows = [headings].into_iter().chain(accounts.iter().map(wording::accounts::cells));
    Passage::Grid { rows: rows.map(Vec::from).collect(), left_aligned: &[0, 1, 4] }
}

fn percentiles(latency: Option<Latency>) -> String {
    or_unknown(latency, |latency| latency.words())
}

/// The cells of the busiest files, and a remark on the rest.
fn files(Report { interval, context }: &Report) -> (Vec<Vec<String>>, Option<String>) {
    let mut rows = file_rows(interval, context);
    rows.sort_by_key(|row| std::cmp::Reverse(row.stats.count));
    let unlisted = rows.len().saturating_sub(LISTED_FILES);
    let remark = (unlisted > 0).then(|| format!("and {unlisted} more, listed by --format json"));
    (rows.iter().take(LISTED_FILES).map(|row| file_cells(row, interval)).collect(), remark)
}

fn file_cells(row: &FileRow, interval: &Interval) -> Vec<String> {
    let latency = row.stats.histogram.latency();
    vec![
        row.role.name().into(),
        format!("{}{}", units::qualifier(interval.sync_precision()), units::count(row.stats.count)),
        or_unknown(interval.traced(), |_| units::count(row.stats.errors)),
        or_unknown(latency, |latency| units::micros(latency.p50)),
        or_unknown(latency, |latency| units::micros(latency.p99)),
        or_unknown(latency, |latency| units::micros(latency.max)),
        format!(" {}", row.label),
    ]
}
