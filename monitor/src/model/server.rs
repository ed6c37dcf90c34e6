//! A server, and the settings that decide how it commits.

use std::collections::BTreeMap;

use super::Role;

#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
pub enum Flavor {
    MySQL,
    Percona,
    MariaDB,
}

impl Flavor {
    pub fn detect(version: &str, version_comment: &str) -> Self {
        if version.to_lowercase().contains("mariadb") {
            Self::MariaDB
        } else if version_comment.contains("Percona") {
            Self::Percona
        } else {
            Self::MySQL
        }
    }
}

/// The server as it describes itself.
#[derive(Clone, Debug, PartialEq)]
pub struct ServerInfo {
    pub flavor: Flavor,
    pub version: String,
    pub hostname: String,
    /// `None` when networking is off.
    pub port: Option<u16>,
    pub socket: String,
    pub datadir: String,
    /// MySQL keeps it in the data directory, so it outlasts a container and its host name.
    pub uuid: Option<String>,
    /// `None` when the account may not ask.
    pub replica: Option<bool>,
    /// What its provider calls the place for settings, where nobody may `SET GLOBAL`.
    pub managed_settings: Option<String>,
}

/// In MySQL's other releases, reading `data_locks` or `data_lock_waits` can stop every transaction
/// (Bug #111082).
pub fn has_safe_data_locks(release: (u16, u16, u16)) -> bool {
    matches!(release, (8, 0, 40..) | (9, 1.., _) | (10.., _, _))
}

impl ServerInfo {
    /// The three numbers with which its version begins.
    pub fn release(&self) -> (u16, u16, u16) {
        let mut numbers = self.version.split(|letter: char| !letter.is_ascii_digit());
        [(); 3].map(|()| numbers.next().and_then(|number| number.parse().ok()).unwrap_or(0)).into()
    }

    pub fn address(&self) -> String {
        match self.port {
            Some(port) => format!("{}:{port}", self.hostname),
            None => self.hostname.clone(),
        }
    }

    pub fn is_the_same_as(&self, other: &Self) -> bool {
        self.place() == other.place() || (self.uuid.is_some() && self.uuid == other.uuid)
    }

    /// Also tells apart two servers on one host that have no port.
    pub fn place(&self) -> String {
        format!("{} ({})", self.address(), self.datadir)
    }
}

/// A value for one of the server's variables.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Assignment {
    pub name: &'static str,
    pub value: u64,
}

/// How long a commit group waits for company.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct GroupCommit {
    pub delay_us: u64,
    /// The group size that ends the wait early.
    pub count: u64,
}

impl GroupCommit {
    /// The names of the delay and the count.
    pub fn variables(flavor: Flavor) -> [&'static str; 2] {
        match flavor {
            Flavor::MariaDB => ["binlog_commit_wait_usec", "binlog_commit_wait_count"],
            _ => ["binlog_group_commit_sync_delay", "binlog_group_commit_sync_no_delay_count"],
        }
    }

    /// The delay and the count, under the server's names.
    pub fn assignments(self, flavor: Flavor) -> [Assignment; 2] {
        let [delay, count] = Self::variables(flavor);
        [
            Assignment { name: delay, value: self.delay_us },
            Assignment { name: count, value: self.count },
        ]
    }

    /// The delay and the count are set by two statements, and commits go on in between. A delay
    /// shrinks first and grows last, so that no state in between waits longer than both ends.
    pub fn delay_goes_first(from_us: u64, to_us: u64) -> bool {
        to_us <= from_us
    }

    /// The assignments that lead here, in a safe order.
    pub fn steps_from(self, current: Self, flavor: Flavor) -> [Assignment; 2] {
        let [delay, count] = self.assignments(flavor);
        if Self::delay_goes_first(current.delay_us, self.delay_us) {
            [delay, count]
        } else {
            [count, delay]
        }
    }

    /// MariaDB does not wait at all without a count; MySQL then waits the whole delay.
    pub fn effective_delay_us(self, flavor: Flavor) -> u64 {
        if flavor == Flavor::MariaDB && self.count == 0 { 0 } else { self.delay_us }
    }
}

/// Why a crash can lose committed transactions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Risk {
    Setting(Assignment),
    RedoLogDisabled,
    /// The settings say that each commit syncs this log, and the probe sees no sync of it.
    Unsynced(Role),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub innodb_flush_log_at_trx_commit: Option<u64>,
    pub log_bin: bool,
    /// From MariaDB 12.3, InnoDB can keep the binlog under its redo log, and `sync_binlog` is
    /// ignored.
    pub binlog_is_in_engine: bool,
    pub sync_binlog: Option<u64>,
    pub innodb_flush_method: Option<String>,
    pub group_commit: Option<GroupCommit>,
    pub log_writer_threads: Option<bool>,
    pub redo_is_disabled: bool,
    pub unsynced_logs: Vec<Role>,
    /// Those of `OTHERS` that the server has.
    pub others: BTreeMap<&'static str, String>,
}

impl Settings {
    /// MySQL has it from 8.0.22. The tuner does not try it: after many switches, MySQL 8.4.2
    /// has left every commit waiting in `log_write_up_to`.
    pub const WRITER_THREADS: &str = "innodb_log_writer_threads";

    /// Those of either flavour that `variables` can give.
    pub const CHANGEABLE: [&str; 7] = [
        "binlog_group_commit_sync_delay",
        "binlog_group_commit_sync_no_delay_count",
        "binlog_commit_wait_usec",
        "binlog_commit_wait_count",
        "innodb_flush_log_at_trx_commit",
        "sync_binlog",
        Self::WRITER_THREADS,
    ];

    /// The variables against which causes and remedies are checked.
    pub const OTHERS: &[&str] = &[
        "innodb_redo_log_capacity",
        "innodb_log_file_size",
        "binlog_cache_size",
        "max_binlog_size",
        "binlog_row_image",
        "log_replica_updates",
        "log_slave_updates",
        "replica_parallel_workers",
        "slave_parallel_workers",
        "replica_parallel_type",
        "slave_parallel_type",
        "replica_preserve_commit_order",
        "slave_preserve_commit_order",
        "slave_parallel_mode",
        "rpl_semi_sync_source_timeout",
        "rpl_semi_sync_master_timeout",
        "innodb_buffer_pool_size",
        "innodb_io_capacity",
        "innodb_thread_concurrency",
        "innodb_max_purge_lag",
        "thread_handling",
        "thread_pool_size",
        "thread_pool_max_threads",
        "extra_port",
    ];

    pub fn number(&self, name: &str) -> Option<u64> {
        self.others.get(name)?.parse().ok()
    }

    /// A replica's `workers`, `type` or `mode`.
    pub fn parallel(&self, name: &str) -> Option<&str> {
        let mut sides = ["replica", "slave"].into_iter();
        sides
            .find_map(|side| self.others.get(&*format!("{side}_parallel_{name}")))
            .map(String::as_str)
    }

    /// MySQL Enterprise's is a plugin, and so is "loaded-dynamically".
    pub fn has_thread_pool(&self) -> bool {
        let handling = self.others.get("thread_handling").map(String::as_str);
        matches!(handling, Some("pool-of-threads" | "loaded-dynamically"))
    }

    /// MariaDB's 3 syncs at prepare and at commit.
    pub fn redo_is_durable(&self) -> Option<bool> {
        let is_synced = !self.redo_is_disabled && !self.unsynced_logs.contains(&Role::Redo);
        self.innodb_flush_log_at_trx_commit.map(|value| is_synced && matches!(value, 1 | 3))
    }

    /// The binlog has files that `sync_binlog` governs.
    pub fn has_binlog_files(&self) -> bool {
        self.log_bin && !self.binlog_is_in_engine
    }

    pub fn each_group_syncs_the_binlog(&self) -> bool {
        self.has_binlog_files()
            && self.sync_binlog == Some(1)
            && !self.unsynced_logs.contains(&Role::Binlog)
    }

    pub fn binlog_is_durable(&self) -> bool {
        match self.binlog_is_in_engine {
            true => self.log_bin && self.redo_is_durable() == Some(true),
            false => self.each_group_syncs_the_binlog(),
        }
    }

    pub fn commits_wait_for_syncs(&self) -> bool {
        self.redo_is_durable() == Some(true) || self.binlog_is_durable()
    }

    /// Those that can change while the server runs, as far as they are known.
    pub fn variables(&self, flavor: Flavor) -> Vec<Assignment> {
        let group_commit = self.group_commit.iter().flat_map(|known| known.assignments(flavor));
        group_commit.chain(self.switches()).collect()
    }

    /// Those apart from the delay and the count.
    pub fn switches(&self) -> impl Iterator<Item = Assignment> {
        let threads = |is_on: bool| Assignment { name: Self::WRITER_THREADS, value: is_on.into() };
        self.durability_variables().chain(self.log_writer_threads.map(threads))
    }

    /// One of `variables`.
    pub fn assign(&mut self, Assignment { name, value }: Assignment, flavor: Flavor) {
        let [delay, count] = GroupCommit::variables(flavor);
        match name {
            "sync_binlog" => self.sync_binlog = Some(value),
            "innodb_flush_log_at_trx_commit" => self.innodb_flush_log_at_trx_commit = Some(value),
            Self::WRITER_THREADS => self.log_writer_threads = Some(value != 0),
            _ if name == delay => self.group_commit.get_or_insert_default().delay_us = value,
            _ if name == count => self.group_commit.get_or_insert_default().count = value,
            _ => {}
        }
    }

    pub fn durability_variables(&self) -> impl Iterator<Item = Assignment> {
        let values = [
            ("innodb_flush_log_at_trx_commit", self.innodb_flush_log_at_trx_commit),
            ("sync_binlog", self.sync_binlog),
        ];
        values.into_iter().filter_map(|(name, value)| Some(Assignment { name, value: value? }))
    }

    pub fn durability_risks(&self) -> Vec<Risk> {
        let is_lax = |variable: &Assignment| match variable.name {
            "sync_binlog" => self.has_binlog_files() && variable.value != 1,
            _ => !matches!(variable.value, 1 | 3),
        };
        self.durability_variables()
            .filter(is_lax)
            .map(Risk::Setting)
            .chain(self.hidden_risks())
            .collect()
    }

    /// Those that no variable shows.
    pub fn hidden_risks(&self) -> impl Iterator<Item = Risk> {
        let unsynced = self.unsynced_logs.iter().copied().map(Risk::Unsynced);
        self.redo_is_disabled.then_some(Risk::RedoLogDisabled).into_iter().chain(unsynced)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_flavour_comes_from_the_version() {
        assert_eq!(Flavor::detect("10.11.19-MariaDB-0+deb12u1-log", "Debian 12"), Flavor::MariaDB);
        assert_eq!(Flavor::detect("8.4.2", "Maria's MariaDB-like build"), Flavor::MySQL);
        assert_eq!(Flavor::detect("8.0.36-28", "Percona Server (GPL)"), Flavor::Percona);
    }

    #[test]
    fn a_delay_shrinks_first_and_grows_last() {
        let from = GroupCommit { delay_us: 500, count: 4 };
        for (delay_us, count, expected) in [(100, 64, [100, 64]), (9_000, 2, [2, 9_000])] {
            let steps = GroupCommit { delay_us, count }.steps_from(from, Flavor::MariaDB);
            assert_eq!(steps.map(|step| step.value), expected);
        }
    }
}
