//! What the unit tests share.

mod weather;

use std::{fs::File, path::Path};

pub use weather::Weather;

use crate::{model::*, recording::every_report};

/// The reports of a recording in `tests/fixtures`. The first is the start, with no figures.
pub fn recorded(name: &str) -> Vec<Report> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures").join(name);
    every_report(File::open(path).unwrap()).unwrap().0
}

/// Compares text with the file of this name in the `snapshots` beside the calling file.
macro_rules! assert_snapshot {
    ($name:expr, $text:expr) => {
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!($name, $text);
        })
    };
}
pub(crate) use assert_snapshot;

/// Prints the figure too, for the manual.
pub fn percent_of<T>(what: &str, runs: &[T], holds: impl Fn(&T) -> bool) -> f64 {
    let percent = runs.iter().filter(|run| holds(run)).count() as f64 * 100.0 / runs.len() as f64;
    println!("{what}: {percent}%");
    percent
}

/// Property tests run the same cases every time.
pub fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(2020), failure_persistence: None, ..Config::default() }
}

pub fn server(flavor: Flavor) -> ServerInfo {
    ServerInfo {
        flavor,
        version: "8.4.2".into(),
        hostname: "db1".into(),
        port: None,
        socket: String::new(),
        datadir: "/data/".into(),
        replica: None,
        uuid: None,
        managed_settings: None,
    }
}

pub fn durable_settings() -> Settings {
    Settings {
        innodb_flush_log_at_trx_commit: Some(1),
        log_bin: true,
        sync_binlog: Some(1),
        ..Settings::default()
    }
}

pub fn channel(lag_seconds: u64) -> Channel {
    Channel { state: ChannelState::Running, lag_seconds: Some(lag_seconds), ..Channel::default() }
}

pub fn lock_holder() -> Who {
    Who { session: Some(4_711), account: Some("backup".into()), is_certain: true, ..Who::default() }
}

/// With all that can be known.
pub fn blocker() -> Who {
    Who {
        account: Some("support".into()),
        schema: Some("shop".into()),
        table: Some("orders".into()),
        session: Some(36),
        is_certain: true,
        seconds: Some(90.0),
        is_idle: true,
        open_seconds: Some(95.0),
        changed_rows: Some(1_200),
        ..Who::default()
    }
}

pub fn suspect(session: u64, account: &str) -> Suspect {
    Suspect { session: Some(session), account: Some(account.into()) }
}

pub fn hog(name: &str, processes: u32, rate: f64) -> Hog {
    Hog { name: name.into(), pid: 902, processes, rate }
}

pub fn rebuild() -> HeavyStatement {
    let who = Who {
        session: Some(412),
        account: Some("etl".into()),
        statement_kind: Some(StatementKind::Alter),
        seconds: Some(180.0),
        ..lock_holder()
    };
    HeavyStatement { who, work: HeavyWork::Rebuild, bytes_per_second: 0.0 }
}

pub fn io_limit(measure: Measure, per_second: f64) -> IoLimit {
    IoLimit { measure, per_second, used: Total { amount: 0.99 * per_second, seconds: 1.0 } }
}

/// A second of one that holds everything.
pub fn device() -> Device {
    use crate::model::Signal::*;
    let mut signals = Signals::default();
    for (signal, amount) in [
        (DeviceReads, 100.0),
        (DeviceBytesRead, 1.6e6),
        (DeviceReadMillis, 50.0),
        (DeviceWrites, 1_900.0),
        (DeviceBytesWritten, 58e6),
        (DeviceWriteMillis, 7_950.0),
        (DeviceFlushes, 600.0),
        (DeviceFlushMillis, 900.0),
    ] {
        signals.add(signal, amount, 1.0);
    }
    Device {
        name: Some("nvme1n1".into()),
        file_system: "xfs".into(),
        holds: [Role::Redo, Role::Binlog, Role::Table].into(),
        signals,
        limits: vec![io_limit(Measure::WriteBytes, 60e6)],
        ..Device::default()
    }
}

/// One with each kind of detail, a minute apart. All have ended.
pub fn stalls() -> Vec<Stall> {
    let lock = |lock, who| Finding { lock: Some(lock), who, ..Cause::ServerLock.into() };
    let findings = [
        Cause::Frozen.into(),
        Finding { file: Some(Role::Redo), ..Cause::HungSync.into() },
        lock(ServerLock::Table, None),
        Finding { hog: Some(hog("rsync", 1, 9e7)), ..Cause::Neighbour.into() },
        Finding { bytes: Some(500_000_000), ..Cause::LargeTransaction.into() },
        Finding {
            who: Some(rebuild().who),
            work: Some(HeavyWork::Rebuild),
            load: Some(Load { operations: 420.0, bytes: 55e6 }),
            limit: Some(io_limit(Measure::Bytes, 60e6)),
            ..Cause::HeavyStatement.into()
        },
        Cause::Unknown.into(),
        lock(ServerLock::GlobalRead, Some(lock_holder())),
    ];
    let stall = |(minute, finding): (u64, Finding)| Stall {
        start_unix_ms: minute * 60_000,
        seconds: 4.0,
        is_exact: finding.cause == Cause::HungSync,
        is_over: true,
        finding,
    };
    (0..).zip(findings).map(stall).collect()
}
