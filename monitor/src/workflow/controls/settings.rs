//! The keys that change the server's settings.

use crate::model::Assignment;
use crate::model::Mark;
use crate::wording;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::Feedback;
use crate::{
    lab::settings::{Guard, Journal},
    model::{Flavor, GroupCommit},
    mysql::Connector,
    runtime::Shutdown,
    ui::{SettingsChange, Step},
};

const DELAYS_US: [u64; 10] = [0, 100, 200, 500, 1_000, 2_000, 5_000, 10_000, 20_000, 50_000];
const COUNTS: [u64; 11] = [0, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1_024];
/// MariaDB waits only with both set, and its default of 100 ms would be a cliff.
const MARIADB_START: GroupCommit = GroupCommit { delay_us: DELAYS_US[1], count: 16 };
/// Each with the value that gives durability up.
const DURABILITY: [(&str, u64); 2] = [("innodb_flush_log_at_trx_commit", 2), ("sync_binlog", 0)];

pub struct SettingsControl {
    connector: Connector,
    shutdown: Shutdown,
    /// The demo's directory. Only its server may lose durability, and its journal goes with it.
    demo_directory: Option<PathBuf>,
    /// The guard, and the setting that it last made.
    unlocked: Option<(Guard, GroupCommit)>,
    is_durable: [bool; 2],
}

impl SettingsControl {
    pub fn new(connector: Connector, shutdown: Shutdown, demo_directory: Option<PathBuf>) -> Self {
        Self { connector, shutdown, demo_directory, unlocked: None, is_durable: [true; 2] }
    }

    pub fn is_demo(&self) -> bool {
        self.demo_directory.is_some()
    }

    pub(super) fn into_guard(self) -> Option<Guard> {
        self.unlocked.map(|(guard, _)| guard)
    }

    pub(super) async fn unlock(&mut self) -> Result<&mut (Guard, GroupCommit)> {
        let unlocked = match self.unlocked.take() {
            Some(unlocked) => unlocked,
            None => {
                let journals =
                    self.demo_directory.clone().map_or_else(Journal::usual_directory, Ok)?;
                let guard =
                    Guard::acquire(self.connector.clone(), journals, self.shutdown.subscribe())
                        .await?;
                let original = guard.original;
                (guard, original)
            }
        };
        Ok(self.unlocked.insert(unlocked))
    }

    pub(super) async fn set(&mut self, wanted: GroupCommit) -> Result<Feedback> {
        let (guard, current) = self.unlock().await?;
        if wanted == *current {
            return Ok(Feedback::Nothing);
        }
        guard.set_group_commit(wanted).await?;
        *current = wanted;
        Ok(Feedback::Mark(Mark::GroupCommit(wanted, guard.flavor)))
    }

    pub(super) async fn act(
        &mut self,
        change: SettingsChange,
        is_agreed: bool,
    ) -> Result<Feedback> {
        let Some((guard, current)) = &self.unlocked else {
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
                self.unlock().await?.0.keep().await?;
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
                let index = usize::from(change == SettingsChange::BinlogDurability);
                let (name, lax) = DURABILITY[index];
                let value = if self.is_durable[index] { lax } else { 1 };
                guard.set_variable(Assignment { name, value }).await?;
                self.is_durable[index] ^= true;
                return Ok(Feedback::Mark(Mark::Variable(Assignment { name, value })));
            }
        };
        self.set(wanted).await
    }
}

fn stepped(
    current: GroupCommit,
    flavor: Flavor,
    delay: Option<Step>,
    count: Option<Step>,
) -> GroupCommit {
    let next = |ladder: &[u64], value: u64, step| match step {
        Some(Step::Up) => ladder.iter().copied().find(|&rung| rung > value).unwrap_or(value),
        Some(Step::Down) => ladder.iter().copied().rfind(|&rung| rung < value).unwrap_or(value),
        None => value,
    };
    match (delay, count) {
        _ if flavor != Flavor::MariaDB || current.count > 0 => GroupCommit {
            delay_us: next(&DELAYS_US, current.delay_us, delay),
            count: next(&COUNTS, current.count, count),
        },
        (Some(Step::Up), _) => MARIADB_START,
        (_, Some(Step::Up)) => GroupCommit { count: COUNTS[1], ..MARIADB_START },
        _ => current,
    }
}
