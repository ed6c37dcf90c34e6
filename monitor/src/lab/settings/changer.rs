//! Sets and restores a server's variables, journalling each step first.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use mysql_async::{Conn, prelude::Queryable};
use tracing::info;

use super::journal::{ChangedVariable, Entry, Journal};
use crate::{
    host::OrLog,
    lab::sql::{scalar, try_lock},
    model::{Assignment, Flavor, GroupCommit, Settings},
    mysql::{Connector, Identity, Login, codes::NEEDS_PRIVILEGE, sql},
};

/// A variable that no longer had its original value when the time came to restore it.
pub struct Restoration {
    pub name: String,
    pub found: u64,
    pub original: u64,
    /// A value that someone else has set is left alone.
    pub was_ours: bool,
}

pub struct Changer {
    connector: Connector,
    journal_directory: PathBuf,
    /// Holds the lock that keeps other tuners out.
    conn: Conn,
    pub flavor: Flavor,
    managed_settings: Option<&'static str>,
    identity: Identity,
    pub journal: Journal,
}

impl Changer {
    pub async fn open(connector: Connector, journal_directory: PathBuf) -> Result<Self> {
        let login = Login::open(&connector).await?;
        Self::on(login, connector, journal_directory).await
    }

    async fn on(login: Login, connector: Connector, journal_directory: PathBuf) -> Result<Self> {
        let identity = login.identity();
        let Login { mut conn, profile, started, .. } = login;
        ensure!(
            is_one_session(&mut conn).await?,
            "{} is a proxy, which may send a change and its undoing to different servers: connect \
             to the server directly to change its settings",
            connector.endpoint
        );
        // The wait covers a killed tuner whose session the server has yet to notice.
        ensure!(
            try_lock(&mut conn, "fsynctop.settings", 2).await?,
            "another fsynctop is changing this server's settings: wait until it has finished"
        );
        Ok(Self {
            journal: Journal::new(&journal_directory, &identity.server, started),
            identity,
            connector,
            journal_directory,
            conn,
            flavor: profile.flavor(),
            managed_settings: profile.managed_settings(),
        })
    }

    pub fn has_changes(&self) -> Result<bool> {
        Ok(!self.journal.read()?.variables.is_empty())
    }

    /// A new connection needs the lock again, and may find a restarted server, or another.
    pub async fn reconnect_if_lost(&mut self) -> Result<()> {
        if self.conn.ping().await.or_log("keep the lock on the settings").is_none() {
            let login = Login::open(&self.connector).await?;
            if let Err(other) = self.identity.expect_in(&login) {
                login.conn.disconnect().await.or_log("log out");
                bail!(other);
            }
            *self = Self::on(login, self.connector.clone(), self.journal_directory.clone()).await?;
        }
        Ok(())
    }

    async fn get(&mut self, name: &str) -> Result<u64> {
        // No other name ever reaches a statement, whatever a journal says.
        ensure!(
            Settings::CHANGEABLE.contains(&name),
            "{name} is not a variable that fsynctop changes"
        );
        let value = scalar(&mut self.conn, &format!("SELECT @@GLOBAL.{name}")).await?;
        value.and_then(|text| text.parse().ok()).with_context(|| format!("{name} is not a number"))
    }

    async fn assign(&mut self, name: &str, value: u64) -> Result<()> {
        info!("SET GLOBAL {name} = {value}");
        self.conn.query_drop(format!("SET GLOBAL {name} = {value}")).await.map_err(|error| {
            if sql::error_code(&error) != Some(NEEDS_PRIVILEGE) {
                return anyhow!(error);
            }
            let remedy = match (self.managed_settings, self.flavor) {
                (Some(place), _) => format!("on a managed server, change it in the {place}"),
                (None, Flavor::MariaDB) => "GRANT BINLOG ADMIN ON *.* to it".into(),
                (None, _) => "GRANT SYSTEM_VARIABLES_ADMIN (on 5.7, SUPER) ON *.* to it".into(),
            };
            anyhow!("the account may not set {name}: {remedy}")
        })
    }

    pub async fn group_commit(&mut self) -> Result<GroupCommit> {
        self.reconnect_if_lost().await?;
        let [delay, count] = GroupCommit::variables(self.flavor);
        Ok(GroupCommit { delay_us: self.get(delay).await?, count: self.get(count).await? })
    }

    pub async fn tune(&mut self, wanted: GroupCommit) -> Result<()> {
        let steps = wanted.steps_from(self.group_commit().await?, self.flavor);
        self.set(&steps).await
    }

    /// For a setting that is soon taken back, which must not have to wait for the journal's disk.
    pub async fn tune_briefly(&mut self, wanted: GroupCommit) -> Result<()> {
        let steps = wanted.steps_from(self.group_commit().await?, self.flavor);
        self.announce_and_set(&steps).await.map(drop)
    }

    pub async fn set(&mut self, steps: &[Assignment]) -> Result<()> {
        let entry = self.announce_and_set(steps).await?;
        self.journal.write(&entry)
    }

    /// Returns the entry without the values that are no longer in force.
    async fn announce_and_set(&mut self, steps: &[Assignment]) -> Result<Entry> {
        self.reconnect_if_lost().await?;
        let mut entry = self.journal.read()?;
        entry.endpoint = self.connector.endpoint.to_string();
        let is_original = |step: &Assignment| {
            entry.variables.get(step.name).is_some_and(|change| change.original == step.value)
        };
        let is_the_way_back = steps.iter().all(is_original);
        for &Assignment { name, value } in steps {
            let current = self.get(name).await?;
            let change = entry.variables.entry(name.into());
            let change =
                change.or_insert(ChangedVariable { original: current, ours: vec![current] });
            ensure!(change.ours.contains(&current), "someone else has set {name} to {current}");
            change.ours = vec![current, value];
        }
        // The journal holds the originals already.
        if !is_the_way_back {
            self.journal.write(&entry)?;
        }
        for &Assignment { name, value } in steps {
            self.assign(name, value).await?;
            let held = self.get(name).await?;
            entry.variables.entry(name.into()).and_modify(|change| change.ours = vec![held]);
            if held != value {
                self.journal.write(&entry)?;
                bail!("the server turned {name} = {value} into {held}");
            }
        }
        Ok(entry)
    }

    /// Puts back what is still ours, and says what was done or left alone.
    pub async fn restore(&mut self) -> Result<Vec<Restoration>> {
        self.reconnect_if_lost().await?;
        let entry = self.journal.read()?;
        let [delay, _] = GroupCommit::variables(self.flavor);
        let mut changes: Vec<_> = entry.variables.iter().collect();
        if let Some(at) = changes.iter().position(|(name, _)| *name == delay) {
            let (name, change) = changes.remove(at);
            let is_first = GroupCommit::delay_goes_first(self.get(delay).await?, change.original);
            changes.insert(if is_first { 0 } else { changes.len() }, (name, change));
        }
        let mut report = Vec::new();
        for (name, ChangedVariable { original, ours }) in changes {
            let current = self.get(name).await?;
            if current == *original {
                continue;
            }
            let was_ours = ours.contains(&current);
            if was_ours {
                self.assign(name, *original).await?;
                let held = self.get(name).await?;
                ensure!(held == *original, "the server turned {name} = {original} into {held}");
            }
            report.push(Restoration {
                name: name.clone(),
                found: current,
                original: *original,
                was_ours,
            });
        }
        self.forget()?;
        Ok(report)
    }

    /// Makes the present values the ones to keep.
    pub fn forget(&self) -> Result<()> {
        self.journal.write(&Entry::default())
    }

    pub async fn close(self) {
        self.conn.disconnect().await.or_log("log out");
    }
}

/// How a source tells its replicas what they may apply in parallel. From 8.4 it has no choice. In
/// some early releases, to read it can deadlock with a commit (Bug #92108).
pub async fn dependency_tracking(Login { conn, profile, .. }: &mut Login) -> Option<String> {
    matches!(profile.version, (5, 7, 25..) | (8, 0, 14..) | (8, 1..=3, _)).then_some(())?;
    let value = scalar(conn, "SELECT @@GLOBAL.binlog_transaction_dependency_tracking").await;
    value.or_log("read how the source tracks dependencies")?
}

/// Whether SET and SELECT both run in the session that greeted us. A tunnel passes this, and a
/// proxy that chooses a server for each statement does not.
async fn is_one_session(conn: &mut Conn) -> Result<bool> {
    conn.query_drop("SET @fsynctop_session = CONNECTION_ID()").await?;
    // The greeting has room for only the low 32 bits of an id.
    let query =
        "SELECT IF(@fsynctop_session = CONNECTION_ID(), CONNECTION_ID() & 0xFFFFFFFF, NULL)";
    Ok(scalar(conn, query).await? == Some(conn.id().to_string()))
}
