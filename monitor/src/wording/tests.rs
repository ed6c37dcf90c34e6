//! Every verdict with its remedy, to be read in the snapshot.

use super::{remedy, verdict};
use crate::{
    analysis::{Culprit::*, *},
    model::*,
    testing,
    testing::{assert_snapshot, hog},
};

fn culprits() -> Vec<Culprit> {
    let crowding =
        |hog| Crowding { others_bytes_per_second: 95e6, server_bytes_per_second: 2e6, hog };
    let cores = |hog| CpuShortage::Cores { busy: Some(0.99), server_cores: Some(0.4), hog };
    let replica = |workers| Replica {
        channels: vec![testing::channel(75)],
        lag_seconds: Some(75),
        lag_trend: Some(0.6),
        workers: Some(workers),
        busy_workers: Some(1.0),
        relay_syncs_per_second: None,
    };
    vec![
        SlowLog { log: Role::Redo, sync_us: 8_000.0 },
        SlowLog { log: Role::Binlog, sync_us: 8_000.0 },
        SlowUntimedLog { group_us: 16_000.0 },
        Neighbour { sync_us: 9_000.0, crowding: crowding(Some(hog("rsync", 1, 9e7))) },
        Neighbour { sync_us: 9_000.0, crowding: crowding(None) },
        Cpu(cores(Some(hog("gzip", 4, 3.5)))),
        Cpu(cores(None)),
        Cpu(CpuShortage::Quota { throttled: 0.8 }),
        LoneClient { syncs_us: 2_100.0 },
        SerialApply(replica(1.0)),
        SerialApply(replica(4.0)),
        RowLocks { waiters: 31.0, writers: 32.0 },
        Culprit::ServerLock {
            lock: crate::model::ServerLock::Table,
            waiters: 9.0,
            holder: Some(testing::lock_holder()),
        },
        Culprit::ServerLock {
            lock: crate::model::ServerLock::GlobalRead,
            waiters: 9.0,
            holder: Some(LockHolder { is_waiting: true, ..testing::lock_holder() }),
        },
        Checkpoint { data_sync_us: Some(40_000.0), redo_share_used: Some(0.9) },
        CommitDelay { delay_us: 5_000.0 },
        ReplicaAck { wait_us: 28_000.0 },
        FlowControl,
        LargeTransaction { bytes: 4e7 },
        Rotation { per_second: 13.0 },
    ]
}

/// A server is listed under a verdict only where its remedy differs from those before it.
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
                &[("slave_parallel_mode", "optimistic")],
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
fn every_verdict_in_words() {
    let mut verdicts =
        vec![Verdict::Idle, Verdict::Healthy(Some(CommitTime::Timed { micros: 640.0 }))];
    verdicts.extend(culprits().into_iter().map(|culprit| Verdict::Slow {
        culprit,
        share: 0.9,
        stages: None,
    }));
    let culprit = Culprit::SlowLog { log: Role::Binlog, sync_us: 1_800.0 };
    verdicts.push(Verdict::Slow { culprit, share: 0.35, stages: None });
    let stages =
        Some(StageEvidence { commit_us: 31_000.0, blamed_us: 20_000.0, queued_us: 9_000.0 });
    let is_timed = |culprit: &Culprit| {
        matches!(
            culprit,
            SlowLog { .. }
                | Neighbour { .. }
                | LoneClient { .. }
                | CommitDelay { .. }
                | ReplicaAck { .. }
        )
    };
    let timed = culprits().into_iter().filter(is_timed);
    verdicts.extend(timed.map(|culprit| Verdict::Slow { culprit, share: 0.9, stages }));
    verdicts.extend(
        testing::stalls()
            .into_iter()
            .map(|stall| Verdict::Stalled(Stall { is_over: false, ..stall })),
    );
    for (state, error) in [
        (ChannelState::Stopped, Some(1062)),
        (ChannelState::Stopped, None),
        (ChannelState::Connecting, Some(2003)),
    ] {
        verdicts.push(Verdict::ReplicationStopped(Channel { state, error, ..Channel::default() }));
    }
    let (name, state) = (Channel::OF_MARIADB_NAMED.into(), ChannelState::Stopped);
    verdicts.push(Verdict::ReplicationStopped(Channel { name, state, ..Channel::default() }));
    let doubts = [
        Doubt::LongQueue { transactions: 19_113 },
        Doubt::TransactionsUnknown,
        Doubt::NothingSeen,
        Doubt::Uncounted,
        Doubt::UnknownStates { sessions: 30.0 },
        Doubt::SessionsUnknown,
        Doubt::LongStatements { writers: 2.0 },
        Doubt::BusyDataFiles { sync_us: 60_000.0 },
        Doubt::Untraced { transaction_us: 45_000.0 },
        Doubt::NothingStandsOut { transaction_us: 45_000.0 },
    ];
    verdicts.extend(doubts.map(Verdict::Unclear));

    let servers = servers();
    let mut page = String::new();
    for each in &verdicts {
        page += &format!("{}: {}\n", each.cause().name(), verdict::text(each, &servers[0].1));
        let mut seen = Vec::new();
        for (name, context) in &servers {
            if let Some(remedy) = remedy(each, context).filter(|remedy| !seen.contains(remedy)) {
                page += &format!("    {name}: {remedy}\n");
                seen.push(remedy);
            }
        }
    }
    assert_snapshot!("verdicts", page);
}
