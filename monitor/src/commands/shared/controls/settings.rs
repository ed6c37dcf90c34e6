//! The keys that change the server's settings.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::Feedback;
use crate::{
    app::Shutdown,
    lab::settings::{Guard, Journal},
    model::{Assignment, GroupCommit, Mark},
    mysql::Connector,
    ui::{SettingsChange, stepped},
    wording,
};

/// The values that give durability up. For both, 1 keeps it.
const LAX_REDO: Assignment = Assignment { name: "innodb_flush_log_at_trx_commit", value: 2 };
const LAX_BINLOG: Assignment = Assignment { name: "sync_binlog", value: 0 };

pub struct SettingsControl {
    connector: Connector,
    shutdown: Shutdown,
    /// The demo's directory. Only its server may lose durability, and its journal goes with it.
    demo_directory: Option<PathBuf>,
    unlocked: Option<Unlocked>,
    redo_is_durable: bool,
    binlog_is_durable: bool,
}

pub struct Unlocked {
    pub guard: Guard,
    /// The setting that the guard last made.
    current: GroupCommit,
}

impl SettingsControl {
    pub fn new(connector: Connector, shutdown: Shutdown, demo_directory: Option<PathBuf>) -> Self {
        Self {
            connector,
            shutdown,
            demo_directory,
            unlocked: None,
            redo_is_durable: true,
            binlog_is_durable: true,
        }
    }

    pub fn is_demo(&self) -> bool {
        self.demo_directory.is_some()
    }

    pub(super) fn into_guard(self) -> Option<Guard> {
        self.unlocked.map(|unlocked| unlocked.guard)
    }

    pub(super) async fn unlock(&mut self) -> Result<&mut Unlocked> {
        let unlocked = match self.unlocked.take() {
            Some(unlocked) => unlocked,
            None => {
                let journals =
                    self.demo_directory.clone().map_or_else(Journal::usual_directory, Ok)?;
                let guard =
                    Guard::acquire(self.connector.clone(), journals, self.shutdown.subscribe())
                        .await?;
                Unlocked { current: guard.original, guard }
            }
        };
        Ok(self.unlocked.insert(unlocked))
    }

    pub(super) async fn set(&mut self, wanted: GroupCommit) -> Result<Feedback> {
        let Unlocked { guard, current } = self.unlock().await?;
        if wanted == *current {
            return Ok(Feedback::Nothing);
        }
        guard.set(wanted).await?;
        *current = wanted;
        Ok(Feedback::Mark(Mark::GroupCommit(wanted, guard.flavor)))
    }

    pub(super) async fn act(
        &mut self,
        change: SettingsChange,
        is_agreed: bool,
    ) -> Result<Feedback> {
        let Some(Unlocked { guard, current }) = &self.unlocked else {
            if is_agreed {
                return self.unlock().await.map(|_| Feedback::Unlocked);
            }
            return Ok(Feedback::Ask(wording::consent::unlock_settings(&self.connector.endpoint)));
        };
        let wanted = match change {
            SettingsChange::Unlock => *current,
            SettingsChange::Delay(step) => stepped(*current, guard.flavor, Some(step), None),
            SettingsChange::Count(step) => stepped(*current, guard.flavor, None, Some(step)),
            SettingsChange::Originals => {
                let outcome = self.set(guard.original).await?;
                // Whatever was kept earlier must not come back on exit.
                self.unlock().await?.guard.keep().await?;
                return Ok(outcome);
            }
            SettingsChange::Keep => {
                guard.keep().await?;
                return Ok(Feedback::Tell(
                    "These settings now stay after exit, until the server restarts.".into(),
                ));
            }
            _ if !self.is_demo() => {
                bail!("durability can be changed only on the demo's own server")
            }
            SettingsChange::RedoDurability | SettingsChange::BinlogDurability => {
                let (is_durable, lax) = match change {
                    SettingsChange::RedoDurability => (&mut self.redo_is_durable, LAX_REDO),
                    _ => (&mut self.binlog_is_durable, LAX_BINLOG),
                };
                let assignment = if *is_durable { lax } else { Assignment { value: 1, ..lax } };
                guard.set_variable(assignment).await?;
                *is_durable = !*is_durable;
                return Ok(Feedback::Mark(Mark::Variable(assignment)));
            }
        };
        self.set(wanted).await
    }
}
