//! What was being watched.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::names::{StoredName, role_named};
use crate::{
    model::{Context, Flavor, GroupCommit, Mode, Notice, RunningLoad, ServerInfo, Settings},
    wording,
    wording::Words,
};

#[derive(Serialize, Deserialize)]
pub struct StoredContext {
    mode: String,
    pid: Option<u32>,
    server: Option<StoredServer>,
    settings: Option<StoredSettings>,
    #[serde(default)]
    settings_are_stale: bool,
    #[serde(default)]
    is_deep: bool,
    #[serde(default)]
    has_replicas: Option<bool>,
    notices: Vec<String>,
    load: Option<String>,
    simulated_disk_us: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct StoredServer {
    flavor: String,
    version: String,
    hostname: String,
    port: Option<u16>,
    socket: String,
    datadir: String,
    replica: Option<bool>,
    #[serde(default)]
    uuid: Option<String>,
    #[serde(default)]
    managed_settings: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct StoredSettings {
    innodb_flush_log_at_trx_commit: Option<u64>,
    log_bin: bool,
    #[serde(default)]
    binlog_is_in_engine: bool,
    sync_binlog: Option<u64>,
    innodb_flush_method: Option<String>,
    group_commit: Option<StoredGroupCommit>,
    #[serde(default)]
    log_writer_threads: Option<bool>,
    #[serde(default)]
    redo_is_disabled: bool,
    /// By role.
    #[serde(default)]
    unsynced_logs: Vec<String>,
    #[serde(default)]
    others: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
struct StoredGroupCommit {
    delay_us: u64,
    count: u64,
}

impl StoredContext {
    pub fn new(context: &Context) -> Self {
        Self {
            mode: context.mode.stored_name().into(),
            pid: context.pid,
            server: context.server.clone().map(StoredServer::new),
            settings: context.settings.clone().map(StoredSettings::new),
            settings_are_stale: context.settings_are_stale,
            is_deep: context.is_deep,
            has_replicas: context.has_replicas,
            notices: wording::each(&context.notices),
            load: context.load.as_ref().map(Words::words),
            simulated_disk_us: context.simulated_disk_us,
        }
    }

    pub fn read(self) -> Context {
        Context {
            // Any mode but counting is a way of tracing.
            mode: Mode::from_stored(&self.mode).unwrap_or(Mode::Ebpf),
            pid: self.pid,
            server: self.server.and_then(StoredServer::read),
            settings: self.settings.map(StoredSettings::read),
            settings_are_stale: self.settings_are_stale,
            is_deep: self.is_deep,
            has_replicas: self.has_replicas,
            notices: self.notices.into_iter().map(Notice::Recorded).collect(),
            load: self.load.map(RunningLoad::Recorded),
            simulated_disk_us: self.simulated_disk_us,
        }
    }
}

impl StoredServer {
    fn new(server: ServerInfo) -> Self {
        let ServerInfo {
            flavor,
            version,
            hostname,
            port,
            socket,
            datadir,
            replica,
            uuid,
            managed_settings,
        } = server;
        let flavor = flavor.stored_name().into();
        Self { flavor, version, hostname, port, socket, datadir, replica, uuid, managed_settings }
    }

    /// `None` for an unknown flavour, whose settings might be misread as another's.
    fn read(self) -> Option<ServerInfo> {
        let Self {
            flavor,
            version,
            hostname,
            port,
            socket,
            datadir,
            replica,
            uuid,
            managed_settings,
        } = self;
        let flavor = Flavor::from_stored(&flavor)?;
        Some(ServerInfo {
            flavor,
            version,
            hostname,
            port,
            socket,
            datadir,
            replica,
            uuid,
            managed_settings,
        })
    }
}

impl StoredSettings {
    fn new(settings: Settings) -> Self {
        Self {
            innodb_flush_log_at_trx_commit: settings.innodb_flush_log_at_trx_commit,
            log_bin: settings.log_bin,
            binlog_is_in_engine: settings.binlog_is_in_engine,
            sync_binlog: settings.sync_binlog,
            innodb_flush_method: settings.innodb_flush_method,
            group_commit: settings
                .group_commit
                .map(|GroupCommit { delay_us, count }| StoredGroupCommit { delay_us, count }),
            log_writer_threads: settings.log_writer_threads,
            redo_is_disabled: settings.redo_is_disabled,
            unsynced_logs: settings
                .unsynced_logs
                .iter()
                .map(|log| log.stored_name().into())
                .collect(),
            others: settings.others.into_iter().map(|(name, value)| (name.into(), value)).collect(),
        }
    }

    fn read(mut self) -> Settings {
        let other = |&name| Some((name, self.others.remove(name)?));
        let others = Settings::OTHERS.iter().filter_map(other).collect();
        Settings {
            innodb_flush_log_at_trx_commit: self.innodb_flush_log_at_trx_commit,
            log_bin: self.log_bin,
            binlog_is_in_engine: self.binlog_is_in_engine,
            sync_binlog: self.sync_binlog,
            innodb_flush_method: self.innodb_flush_method,
            group_commit: self
                .group_commit
                .map(|StoredGroupCommit { delay_us, count }| GroupCommit { delay_us, count }),
            log_writer_threads: self.log_writer_threads,
            redo_is_disabled: self.redo_is_disabled,
            unsynced_logs: self.unsynced_logs.iter().map(|log| role_named(log)).collect(),
            others,
        }
    }
}
