//! Every cause with its remedy, and every form of the verdict, to be read in the snapshots.

use strum::VariantArray;

use super::{causes, verdict};
use crate::{
    analysis::*,
    model::*,
    testing,
    testing::{assert_snapshot, hog, recorded},
};

/// Each cause by itself, and some with what can be known of them.
fn findings() -> Vec<Finding> {
    let lock = |lock, who| Finding { lock: Some(lock), who, ..Cause::ServerLock.into() };
    let holder = testing::lock_holder();
    let by = |cause: Cause, who| Finding { who: Some(who), ..cause.into() };
    let others = vec![testing::suspect(41, "billing")];
    let suspected = Who { is_certain: false, others, changed_rows: None, ..testing::blocker() };
    let queued_ddl = Some(testing::suspect(40, "migrate"));
    let account = Who { session: None, seconds: None, open_seconds: None, ..testing::blocker() };
    let load = Some(Load { operations: 420.0, bytes: 55e6 });
    let crowding = |cause: Cause| Finding { load, ..cause.into() };
    let statement = |work| Finding {
        who: Some(testing::rebuild().who),
        work: Some(work),
        ..crowding(Cause::HeavyStatement)
    };
    let limited = |cause: Cause, measure, per_second| Finding {
        limit: Some(testing::io_limit(measure, per_second)),
        ..cause.into()
    };
    let detailed = [
        Finding { file: Some(Role::Binlog), ..Cause::SlowLog.into() },
        Finding {
            file: Some(Role::Redo),
            latency_before: Some(Micros(400.0)),
            ..Cause::SlowLog.into()
        },
        Finding { hog: Some(hog("rsync", 1, 9e7)), ..crowding(Cause::Neighbour) },
        statement(HeavyWork::Rebuild),
        statement(HeavyWork::Replicated),
        statement(HeavyWork::Other),
        limited(Cause::CgroupIoLimit, Measure::WriteOperations, 1_000.0),
        limited(Cause::VolumeLimit, Measure::Bytes, 125e6),
        Finding { hog: Some(hog("gzip", 4, 3.5)), ..Cause::BusyCores.into() },
        by(Cause::BusyCores, testing::rebuild().who),
        by(Cause::OpenTransaction, testing::blocker()),
        by(Cause::OpenTransaction, Who { changed_rows: None, ..testing::blocker() }),
        by(Cause::OpenTransaction, suspected.clone()),
        by(Cause::HotRows, account.clone()),
        by(Cause::VolumeLimit, account),
        Finding { bytes: Some(40_000_000), ..Cause::LargeTransaction.into() },
        lock(
            ServerLock::Table,
            Some(Who {
                queued_ddl: queued_ddl.clone(),
                changed_rows: Some(0),
                ..testing::blocker()
            }),
        ),
        lock(ServerLock::Table, Some(Who { queued_ddl, ..suspected })),
        lock(ServerLock::Table, Some(testing::rebuild().who)),
        lock(ServerLock::Backup, Some(Who { is_certain: false, ..holder.clone() })),
        lock(ServerLock::TableLevel, None),
        lock(ServerLock::TableFlush, None),
        lock(ServerLock::Backup, None),
        lock(ServerLock::GlobalRead, Some(holder.clone())),
        lock(ServerLock::GlobalRead, Some(Who { is_waiting: true, ..holder })),
    ];
    let mut all = Vec::from_iter(Cause::VARIANTS.iter().map(|&cause| cause.into()).chain(detailed));
    all.sort_by_key(|finding: &Finding| finding.cause);
    all
}

/// A real second, with a figure for each cause's evidence.
fn figures() -> Interval {
    use Signal::*;
    let mut interval =
        Interval { signals: Signals::default(), ..recorded("tour-v1.fsr").remove(5).interval };
    for (signal, amount) in [
        (PageWrites, 1_700.0),
        (CoresBusy, 0.99),
        (RowsRead, 5e7),
        (ServerCpuSeconds, 0.4),
        (QuotaPeriods, 10.0),
        (ThrottledPeriods, 8.0),
        (LockWaits, 617.0),
        (Deadlocks, 20.0),
        (CheckpointAge, 0.9),
        (Acks, 10.0),
        (AckMicros, 280e3),
        (FlowControlMicros, 8e5),
        (AnswerDelay, 41e3),
        (ActiveClients, 24.0),
        (PageReads, 900.0),
        (MemoryLimit, 8e9),
        (Appliers, 4.0),
    ] {
        interval.signals.add(signal, amount, 1.0);
    }
    Interval { devices: vec![testing::device()], ..interval }
}

/// A server is listed under a cause only where its remedy differs from those before it.
fn servers() -> [(&'static str, Context); 5] {
    let context = |flavor, version: &str, log_bin, others: &[(&'static str, &str)]| {
        let others = others.iter().map(|&(name, value)| (name, value.into())).collect();
        Context {
            server: Some(ServerInfo { version: version.into(), ..testing::server(flavor) }),
            settings: Some(Settings { log_bin, others, ..testing::durable_settings() }),
            has_replicas: Some(false),
            ..Context::default()
        }
    };
    let of_5_7 = [
        ("slave_parallel_type", "DATABASE"),
        ("slave_preserve_commit_order", "0"),
        ("innodb_log_file_size", "50331648"),
    ];
    let tuned = [
        ("binlog_row_image", "MINIMAL"),
        ("max_binlog_size", "1073741824"),
        ("rpl_semi_sync_source_timeout", "10000"),
        ("innodb_buffer_pool_size", "134217728"),
        ("extra_port", "3307"),
        ("innodb_io_capacity", "10000"),
    ];
    let mut managed = context(Flavor::MySQL, "8.0.40", true, &[]);
    managed.server.as_mut().unwrap().managed_settings = Some("parameter group".into());
    [
        ("8.4", context(Flavor::MySQL, "8.4.2", true, &[])),
        (
            "stock MariaDB",
            context(
                Flavor::MariaDB,
                "10.11.19-MariaDB",
                false,
                &[
                    ("slave_parallel_mode", "optimistic"),
                    ("extra_port", "0"),
                    ("thread_pool_size", "1"),
                ],
            ),
        ),
        ("Percona 5.7", context(Flavor::Percona, "5.7.44-48", true, &of_5_7)),
        (
            "a tuned source",
            Context { has_replicas: Some(true), ..context(Flavor::MySQL, "9.6.0", true, &tuned) },
        ),
        ("managed", Context { has_replicas: None, ..managed }),
    ]
}

#[test]
fn every_cause_in_words() {
    let (servers, figures, mut page) = (servers(), [figures(), Interval::default()], String::new());
    for finding in findings() {
        let [slow, stalled] = figures.each_ref().map(|it| causes::of(&finding, it, &servers[0].1));
        page += &format!("{}: {}\n", finding.cause.name(), stalled.name);
        page.extend(slow.evidence.map(|evidence| format!("  {evidence}\n")));
        let mut seen = Vec::new();
        for (name, context) in &servers {
            for (interval, settings_are_stale) in figures.iter().zip([false, true]) {
                let context = Context { settings_are_stale, ..context.clone() };
                let remedy = causes::of(&finding, interval, &context).remedy;
                if !seen.contains(&remedy) {
                    page += &format!("    {name}: {remedy}\n");
                    seen.push(remedy);
                }
            }
        }
    }
    assert_snapshot!("causes", page);
}

#[test]
fn every_form_of_the_verdict() {
    let slow = |symptom, cause: Cause, wait| {
        let (write_time, sessions) = (Some(Micros(48_000.0)), Sessions(8.0));
        let (finding, evidence, context) = (cause.into(), figures(), servers()[0].1.clone());
        State::Slow(
            Slowness {
                symptom,
                write_time,
                finding,
                wait,
                sessions,
                share: 0.65,
                evidence,
                context,
            }
            .into(),
        )
    };
    let pause = Stall { seconds: 0.3, ..testing::stalls().remove(1) };
    let mut states = vec![
        State::Idle,
        State::Healthy { write_time: Some(Micros(640.0)), pauses: 1, who: None },
        State::Healthy { write_time: None, pauses: 0, who: Some(testing::blocker()) },
        slow(Symptom::Risen { usual: Micros(6_000.0) }, Cause::SlowLog, Wait::LogSyncs),
        slow(Symptom::Saturated, Cause::LoneClient, Wait::LogSyncs),
        slow(Symptom::Blocked(Wait::RowLocks), Cause::OpenTransaction, Wait::RowLocks),
        slow(Symptom::Lag, Cause::SerialApply, Wait::LogSyncs),
        slow(Symptom::Long, Cause::Unknown, Wait::Running),
        slow(Symptom::Long, Cause::Unknown, Wait::DataSyncs),
        slow(Symptom::Long, Cause::Unknown, Wait::InsideServer),
        State::Paused(Pauses::only(pause.clone())),
        State::Paused(Pauses { count: 3, ..Pauses::only(pause.clone()) }),
        State::Paused(Pauses { period_seconds: Some(3.0), ..Pauses::only(pause) }),
    ];
    states.extend(
        testing::stalls().into_iter().map(|it| State::Stalled(Stall { is_over: false, ..it })),
    );
    for (name, state, error) in [
        ("", ChannelState::Stopped, Some(1062)),
        ("", ChannelState::Stopped, None),
        ("", ChannelState::Connecting, Some(2003)),
        (Channel::OF_MARIADB_NAMED, ChannelState::Stopped, None),
    ] {
        let name = name.into();
        states.push(State::ReplicationStopped(Channel {
            name,
            state,
            error,
            ..Channel::default()
        }));
    }
    let doubts = [
        Doubt::LongQueue { transactions: 19_113 },
        Doubt::TransactionsUnknown,
        Doubt::NothingSeen,
        Doubt::Full,
        Doubt::Uncounted,
        Doubt::UnknownStates { sessions: Sessions(30.0) },
        Doubt::SessionsUnknown,
        Doubt::LongStatements { writers: Sessions(2.0) },
    ];
    states.extend(doubts.map(State::Unclear));

    let (context, mut page) = (&servers()[0].1, String::new());
    for state in states {
        let is_lagging = matches!(&state, State::Slow(slow) if slow.symptom == Symptom::Lag);
        let lagging = is_lagging.then(|| Replica {
            channels: vec![testing::channel(41)],
            lag_seconds: Some(41),
            lag_trend: Some(0.6),
            workers: None,
            busy_workers: None,
            relay_syncs_per_second: None,
        });
        let each = Verdict {
            state,
            since_unix_ms: 50_530_000,
            until_unix_ms: None,
            after: Vec::new(),
            lagging,
        };
        page += &format!(
            "{} {}: {}\n",
            verdict::label(&each),
            each.name(),
            verdict::text(&each, context, &super::Clock::UTC)
        );
        if let State::ReplicationStopped(_) = each.state {
            page.extend(verdict::remedy(&each, context).map(|remedy| format!("    {remedy}\n")));
        }
    }
    assert_snapshot!("verdicts", page);
}
