//! What is being watched: all that outputs need beside the figures.

use std::sync::Arc;

use super::{Interval, Notice, Role, RunningLoad, ServerInfo, Settings};

#[derive(Clone, Copy, Debug, Default, PartialEq, strum::VariantArray)]
pub enum Mode {
    Ebpf,
    #[default]
    Counters,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Context {
    pub mode: Mode,
    pub pid: Option<u32>,
    pub server: Option<ServerInfo>,
    /// The last known, by which past figures are still read.
    pub settings: Option<Settings>,
    /// The server has not confirmed `settings` at the end of this interval.
    pub settings_are_stale: bool,
    /// Something reads its binlog. `None` when the sessions cannot be seen.
    pub has_replicas: Option<bool>,
    pub notices: Vec<Notice>,
    /// The probes on the commit path are attached.
    pub is_deep: bool,
    /// The built-in load, while it runs.
    pub load: Option<RunningLoad>,
    /// How long a sync takes, when the disk is the demo's simulated one.
    pub simulated_disk_us: Option<u64>,
}

impl Context {
    pub fn settings_in_force(&self) -> Option<&Settings> {
        if self.settings_are_stale { None } else { self.settings.as_ref() }
    }

    /// The log that each commit group syncs once.
    pub fn group_role(&self) -> Role {
        if self.settings.as_ref().is_some_and(Settings::each_group_syncs_the_binlog) {
            Role::Binlog
        } else {
            Role::Redo
        }
    }

    /// The logs whose syncs commits wait for.
    pub fn awaited_logs(&self) -> impl Iterator<Item = Role> {
        Role::LOGS.into_iter().filter(|&role| {
            self.settings.as_ref().is_some_and(|settings| match role {
                Role::Binlog => settings.has_binlog_files() && settings.sync_binlog > Some(0),
                _ => settings.redo_is_durable() == Some(true),
            })
        })
    }

    /// Without a login, either log may be.
    pub fn may_await(&self, role: Role) -> bool {
        self.awaited_logs().any(|log| log == role)
            || (self.settings.is_none() && Role::LOGS.contains(&role))
    }

    pub fn has_thread_pool(&self) -> bool {
        self.settings.as_ref().is_some_and(Settings::has_thread_pool)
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
