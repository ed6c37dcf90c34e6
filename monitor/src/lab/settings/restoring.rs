//! Putting the originals back, and saying what is left where that fails.

use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use tokio::time::{Instant, sleep};

use super::{
    changer::{Changer, Restoration},
    journal::Journal,
};
use crate::{
    host::OrLog,
    model::{Assignment, GroupCommit, LeftVariable, Notice, ServerInfo},
    mysql::{ConnectError, Connector, OtherServer, StartTime, sql::patiently},
};

pub const HOW_TO_RESTORE: &str = "run `fsynctop tune --restore`";
/// How long restoring is tried, within the minute that cleaning up may take.
const RESTORING_PATIENCE: Duration = Duration::from_secs(40);
const RETRY_PERIOD: Duration = Duration::from_secs(1);

/// How a server was left.
#[derive(Default)]
pub struct Release {
    pub steps: Vec<Restoration>,
    /// As read back from it afterwards.
    pub in_force: Option<GroupCommit>,
}

/// For as long as something may be left changed, and another try could go better.
pub async fn restore_persistently(changer: &mut Changer) -> Result<Release> {
    let deadline = Instant::now() + RESTORING_PATIENCE;
    loop {
        let attempt = async {
            let steps = changer.restore().await?;
            Ok(Release { steps, in_force: Some(changer.group_commit().await?) })
        };
        let error = match patiently(attempt).await {
            Ok(release) => return Ok(release),
            Err(error) => error,
        };
        let Some(left) = changer.journal.read()?.leftovers() else {
            bail!("the settings cannot be read back ({error:#}), but nothing was left to restore");
        };
        if error.is::<OtherServer>() {
            bail!("{error}. {left}: connect to that server itself, and {HOW_TO_RESTORE}");
        }
        let is_refused = matches!(
            error.downcast_ref(),
            Some(ConnectError::Refused(_) | ConnectError::Handshake(_))
        );
        ensure!(
            !is_refused && Instant::now() < deadline,
            "the settings may still be changed ({error:#}). {left}: {HOW_TO_RESTORE}"
        );
        sleep(RETRY_PERIOD).await;
    }
}

/// Undoes what a killed run left, and says what that took. The error is for what is left on other
/// servers to which the same address has led.
pub async fn restore(connector: Connector) -> Result<(Vec<Restoration>, Result<()>)> {
    let endpoint = connector.endpoint.to_string();
    let mut changer = Changer::open(connector, Journal::usual_directory()?).await?;
    let report = changer.restore().await;
    let others = changer.journal.others_behind(&endpoint);
    changer.close().await;
    let elsewhere = others.iter().try_for_each(|(path, entry)| match entry.leftovers() {
        None => Ok(()),
        Some(left) => Err(anyhow!(
            "{endpoint} has led to another server before, and {left}: connect to that server \
             itself, and {HOW_TO_RESTORE}. If it is gone for good, remove {}",
            path.display()
        )),
    });
    Ok((report?, elsewhere))
}

/// What an unfinished run has changed on this server, judged by the values in force.
pub fn still_changed(
    server: &ServerInfo,
    started: StartTime,
    now: &[Assignment],
) -> Option<Notice> {
    let entry =
        Journal::new(&Journal::usual_directory().or_log("find the journal")?, server, started)
            .read()
            .or_log("read the journal")?;
    let mut left = Vec::new();
    for &Assignment { name, value } in now {
        if let Some(change) = entry.variables.get(name)
            && change.original != value
            && change.ours.contains(&value)
        {
            left.push(LeftVariable { name, value, original: change.original });
        }
    }
    (!left.is_empty()).then_some(Notice::SettingsLeftChanged(left))
}
