//! The evidence behind the verdict, a sentence for each subject. A dash comes with its reason.

use super::{
    Words, deep, storage,
    units::{UNKNOWN, bytes, micros, percent, rate},
};
use crate::{
    analysis,
    analysis::Replica,
    model::{Context, Interval, Mode, Role, Signal, ratio},
};

/// A row of the evidence.
pub struct Clue {
    pub name: &'static str,
    pub text: String,
}

/// What is known of a subject, or why nothing is.
type Parts = Result<Vec<String>, &'static str>;
type Source = fn(&Interval, &Context) -> Parts;

const CLUES: &[(&str, Source)] = &[
    ("commits", commits),
    ("syncs", log_sync),
    ("writers", writers),
    ("cores", cores),
    ("disk", disk),
    ("logs", logs),
];

const NO_ANSWER: &str = "the server has not said";

pub fn clues(interval: &Interval, context: &Context) -> Vec<Clue> {
    let clue = |&(name, source): &(_, Source)| {
        let text = match source(interval, context) {
            Ok(parts) => parts.join("; "),
            Err(reason) => format!("{UNKNOWN} ({reason})"),
        };
        Clue { name, text }
    };
    let replica = analysis::replica(interval, context)
        .map(|state| Clue { name: "replica", text: replica(state) });
    let napkin = napkin(interval, context).map(|text| Clue { name: "napkin", text });
    CLUES.iter().map(clue).chain(napkin).chain(replica).collect()
}

/// It is about a server that is driven as hard as it goes, as by the built-in load.
pub fn napkin(interval: &Interval, context: &Context) -> Option<String> {
    interval.load.as_ref().map(|_| analysis::napkin(interval, context).words())
}

pub fn replica(replica: Replica) -> String {
    match replica.relay_syncs_per_second {
        Some(syncs) => format!("{}; {} relay log syncs/s", replica.words(), rate(syncs)),
        None => replica.words(),
    }
}

fn why_unmeasured(context: &Context) -> &'static str {
    match context.mode {
        Mode::Counters => "needs tracing, on the server's host",
        Mode::Ebpf => "not measured in this window",
    }
}

fn any_of<const N: usize>(parts: [Option<String>; N], reason: &'static str) -> Parts {
    let known: Vec<_> = parts.into_iter().flatten().collect();
    if known.is_empty() { Err(reason) } else { Ok(known) }
}

fn commits(interval: &Interval, context: &Context) -> Parts {
    let source = interval.transactions.as_ref().ok_or(NO_ANSWER)?.source.name();
    let latency = match (interval.timed_commits(), analysis::commit_latency(interval)) {
        (Some(commits), _) => format!("take {} (probes)", deep::time(commits, commits.mean_us())),
        (None, Ok(latency)) => {
            format!("take {} ({})", micros(latency.mean_us), latency.source.words())
        }
        (None, Err(reason)) => match analysis::account(interval, context).write_time() {
            Some(time) => format!("take ≈{} with their writes", micros(time.0)),
            None => format!("take {UNKNOWN} ({})", reason.words()),
        },
    };
    Ok(vec![latency, format!("counted by {source}")])
}

fn log_sync(interval: &Interval, context: &Context) -> Parts {
    let logs = interval.traced().ok_or(why_unmeasured(context))?.of_roles(&Role::LOGS);
    let mean = micros(logs.histogram.latency().ok_or("there were none")?.mean);
    let whole = match logs.time() {
        Some(time) => {
            let [storage, running, waiting] =
                [time.storage, time.running, time.waiting_for_cpu].map(micros);
            format!("logs {mean}: storage {storage}, running {running}, wait for a core {waiting}")
        }
        None => format!("logs {mean}; its parts are unknown"),
    };
    any_of([Some(whole), storage::of_the_logs(interval)], "")
}

fn writers(interval: &Interval, _: &Context) -> Parts {
    let level = |signal| interval.signals.rate(signal);
    let mut parts = vec![format!("≈{}", rate(level(Signal::ActiveWriters).ok_or(NO_ANSWER)?))];
    for (signal, activity) in [
        (Signal::Committing, "committing"),
        (Signal::AckWaiters, "await a replica"),
        (Signal::GlobalLockWaiters, "at the global read lock"),
        (Signal::BackupLockWaiters, "at a backup lock"),
        (Signal::TableLockWaiters, "at a lock on a table"),
        (Signal::LockWaiters, "at row locks"),
        (Signal::UnknownStates, "more in unknown states"),
    ] {
        let sessions = level(signal).filter(|&sessions| sessions > 0.0);
        parts.extend(sessions.map(|sessions| format!("{} {activity}", rate(sessions))));
    }
    parts.extend(level(Signal::LockWaits).map(|waits| format!("{} row-lock waits/s", rate(waits))));
    let deadlocks = level(Signal::Deadlocks).filter(|&deadlocks| deadlocks > 0.0);
    parts.extend(deadlocks.map(|deadlocks| format!("{} deadlocks/s", rate(deadlocks))));
    let paused = analysis::flow_control_share(interval).filter(|&share| share > 0.0);
    parts.extend(paused.map(|share| format!("paused by flow control for {}", percent(share))));
    Ok(parts)
}

fn cores(Interval { signals, .. }: &Interval, context: &Context) -> Parts {
    let throttled = signals.per(Signal::ThrottledPeriods, Signal::QuotaPeriods);
    any_of(
        [
            signals.rate(Signal::CoresBusy).map(|busy| format!("{} busy", percent(busy))),
            signals
                .rate(Signal::ServerCpuSeconds)
                .map(|cores| format!("the server uses {cores:.2}")),
            throttled.map(|share| format!("its quota runs out in {} of periods", percent(share))),
        ],
        why_unmeasured(context),
    )
}

fn disk(interval: &Interval, context: &Context) -> Parts {
    let written = interval.signals.rate(Signal::DeviceBytesWritten);
    any_of(
        [
            written.map(|written| format!("{}/s written", bytes(written))),
            analysis::share_of_device_writes(interval)
                .map(|share| format!("≈{} by the server", percent(share))),
            interval
                .signals
                .rate(Signal::PageReads)
                .filter(|&reads| reads > 0.0)
                .map(|reads| format!("{} page reads/s", rate(reads))),
            interval.sightings.free_bytes.map(|free| format!("{} free", bytes(free as f64))),
        ],
        why_unmeasured(context),
    )
}

fn logs(interval: &Interval, _: &Context) -> Parts {
    let used = interval.signals.rate(Signal::CheckpointAge);
    let data_syncs = interval.sync_latency_of(&Role::DATA_FILES);
    let rotating = interval.traced().filter(|syncs| syncs.rotations() > 0);
    let rotations = rotating.and_then(|syncs| ratio(syncs.rotations() as f64, syncs.seconds));
    let ack_us = interval.signals.per(Signal::AckMicros, Signal::Acks);
    any_of(
        [
            used.map(|used| format!("redo {} full", percent(used))),
            data_syncs.map(|syncs| format!("data files sync in {}", micros(syncs.mean))),
            analysis::bytes_per_binlog_sync(interval)
                .map(|size| format!("binlog {} a sync", bytes(size))),
            rotations.map(|rotations| format!("{} rotations/s", rate(rotations))),
            ack_us.map(|ack_us| format!("acknowledged in {}", micros(ack_us))),
            group_triggers(interval),
        ],
        NO_ANSWER,
    )
}

/// Why MariaDB's groups stopped waiting.
fn group_triggers(interval: &Interval) -> Option<String> {
    let mut parts = Vec::new();
    for (name, signal) in [
        ("count", Signal::TriggerCount),
        ("time", Signal::TriggerTimeout),
        ("a lock", Signal::TriggerLockWait),
    ] {
        let groups = interval.signals.rate(signal).filter(|&groups| groups > 0.0);
        parts.extend(groups.map(|groups| format!("{name} {}/s", rate(groups))));
    }
    (!parts.is_empty()).then(|| format!("waits ended by {}", parts.join(", ")))
}
