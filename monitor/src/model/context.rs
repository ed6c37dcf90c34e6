//! What is being watched: all that outputs need beside the figures.

use std::sync::Arc;

use serde::Serialize;

use super::{Interval, Role, text};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Ebpf,
    #[default]
    Counters,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::VariantArray)]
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
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ServerInfo {
    pub flavor: Flavor,
    pub version: String,
    pub hostname: String,
    /// `None` when networking is off.
    pub port: Option<u16>,
    pub socket: String,
    pub datadir: String,
    /// `None` when the account may not ask.
    pub replica: Option<bool>,
}

impl ServerInfo {
    /// Such as `MariaDB 10.11.19`.
    pub fn product(&self) -> String {
        format!("{:?} {}", self.flavor, self.version.split('-').next().unwrap_or_default())
    }

    pub fn address(&self) -> String {
        match self.port {
            Some(port) => format!("{}:{port}", self.hostname),
            None => self.hostname.clone(),
        }
    }
}

/// How long a commit group waits for company.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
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

    /// The assignments that lead here. A delay shrinks first and grows last, so that no state in
    /// between waits longer than both ends.
    pub fn steps_from(self, current: Self, flavor: Flavor) -> [(&'static str, u64); 2] {
        let [delay, count] = Self::variables(flavor);
        let (delay, count) = ((delay, self.delay_us), (count, self.count));
        if self.delay_us > current.delay_us { [count, delay] } else { [delay, count] }
    }

    pub fn describe(self, flavor: Flavor) -> String {
        match self.effective_delay_us(flavor) {
            0 if self.count == 0 => "no delay".into(),
            delay => format!("delay {}µs, count {}", text::count(delay), self.count),
        }
    }

    /// MariaDB does not wait at all without a count; MySQL then waits the whole delay.
    pub fn effective_delay_us(self, flavor: Flavor) -> u64 {
        if flavor == Flavor::MariaDB && self.count == 0 { 0 } else { self.delay_us }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Settings {
    pub innodb_flush_log_at_trx_commit: Option<u64>,
    pub log_bin: bool,
    /// From MariaDB 12.3, InnoDB can keep the binlog under its redo log, and `sync_binlog` is ignored.
    pub binlog_is_in_engine: bool,
    pub sync_binlog: Option<u64>,
    pub innodb_flush_method: Option<String>,
    pub group_commit: Option<GroupCommit>,
}

impl Settings {
    /// MariaDB's 3 syncs at prepare and at commit.
    pub fn redo_is_durable(&self) -> Option<bool> {
        self.innodb_flush_log_at_trx_commit.map(|value| value == 1 || value == 3)
    }

    /// The binlog has files that `sync_binlog` governs.
    pub fn has_binlog_files(&self) -> bool {
        self.log_bin && !self.binlog_is_in_engine
    }

    pub fn each_group_syncs_the_binlog(&self) -> bool {
        self.has_binlog_files() && self.sync_binlog == Some(1)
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

    /// The settings that let a crash lose committed transactions.
    pub fn durability_risks(&self) -> Vec<String> {
        let redo =
            self.innodb_flush_log_at_trx_commit.filter(|_| self.redo_is_durable() == Some(false));
        let binlog = self.sync_binlog.filter(|&every| self.has_binlog_files() && every != 1);
        let redo = redo.map(|value| format!("innodb_flush_log_at_trx_commit={value}"));
        redo.into_iter().chain(binlog.map(|value| format!("sync_binlog={value}"))).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Context {
    pub mode: Mode,
    pub pid: Option<u32>,
    pub server: Option<ServerInfo>,
    /// The last known, by which past figures are still read.
    pub settings: Option<Settings>,
    /// The server has not confirmed `settings` at the end of this interval.
    pub settings_are_stale: bool,
    /// Why some figure is missing or approximate, each with its remedy.
    pub notices: Vec<String>,
    /// The built-in load, while it runs.
    pub load: Option<String>,
    /// How long a sync takes, when the disk is the demo's simulated one.
    pub simulated_disk_us: Option<u64>,
}

impl Context {
    pub fn settings_in_force(&self) -> Option<&Settings> {
        self.settings.as_ref().filter(|_| !self.settings_are_stale)
    }

    /// The log that each commit group syncs once.
    pub fn group_role(&self) -> Role {
        if self.settings.as_ref().is_some_and(Settings::each_group_syncs_the_binlog) {
            Role::Binlog
        } else {
            Role::Redo
        }
    }

    pub fn simulation(&self) -> Option<String> {
        Some(format!(
            "simulated {:?} disk",
            std::time::Duration::from_micros(self.simulated_disk_us?)
        ))
    }

    /// The group-commit wait in force, if there is a binlog to wait for.
    pub fn commit_delay_us(&self) -> Option<u64> {
        let settings = self.settings.as_ref().filter(|settings| settings.log_bin)?;
        Some(settings.group_commit?.effective_delay_us(self.server.as_ref()?.flavor))
    }
}

/// An interval, and the state of things at its end.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub interval: Interval,
    pub context: Arc<Context>,
}

impl Report {
    pub fn merge(&mut self, next: &Self) {
        self.interval.merge(&next.interval);
        self.context = next.context.clone();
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
}
