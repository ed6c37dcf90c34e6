//! Changes to a server's settings that are undone however the program ends.

mod changer;
mod journal;
mod restoring;

use std::{panic::AssertUnwindSafe, path::PathBuf, thread::JoinHandle, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use changer::Changer;
pub use changer::{Restoration, dependency_tracking};
use futures_util::FutureExt;
pub use journal::Journal;
use restoring::{HOW_TO_RESTORE, restore_persistently};
pub use restoring::{Release, restore, still_changed};
use tokio::{
    sync::{mpsc, oneshot, watch},
    time::{Instant, sleep, sleep_until, timeout},
};

use crate::{
    host,
    host::OrLog,
    model::{Assignment, Flavor, GroupCommit},
    mysql::{ConnectError, Connector, Retry, sql::patiently},
};

/// The lock goes with its connection. Using that keeps an idle killer away, and shows a loss.
const HEARTBEAT_PERIOD: Duration = Duration::from_secs(1);

enum GuardRequest {
    Set(GroupCommit),
    Briefly(GroupCommit, Duration),
    Variable(Assignment),
    Keep,
}

type Envelope = (GuardRequest, oneshot::Sender<Result<()>>);

/// The right to change one server's settings. A thread of its own restores them on a signal, even
/// while the rest of the program is blocked, and dropping the guard waits for that thread.
pub struct Guard {
    pub flavor: Flavor,
    pub original: GroupCommit,
    requests: Option<mpsc::Sender<Envelope>>,
    thread: Option<JoinHandle<Result<Release>>>,
}

impl Guard {
    pub async fn acquire(
        connector: Connector,
        journals: PathBuf,
        mut interrupted: watch::Receiver<bool>,
    ) -> Result<Self> {
        let (requests, inbox) = mpsc::channel(1);
        let (announce, acquired) = oneshot::channel();
        let thread = host::spawn_runtime("settings", async move {
            let open = async {
                let mut changer = Changer::open(connector, journals).await?;
                ensure!(
                    !changer.has_changes()?,
                    "an earlier run left settings changed: {HOW_TO_RESTORE}"
                );
                Ok((changer.group_commit().await?, changer))
            };
            let (original, mut changer) = match patiently(open).await {
                Ok((original, changer)) => {
                    host::answer(announce, Ok((changer.flavor, original)));
                    (original, changer)
                }
                Err(error) => {
                    host::answer(announce, Err(error));
                    return Ok(Release::default());
                }
            };
            // The hook has reported a panic, and the settings are restored all the same.
            drop(
                AssertUnwindSafe(serve(&mut changer, original, inbox, &mut interrupted))
                    .catch_unwind()
                    .await,
            );
            let outcome = restore_persistently(&mut changer).await;
            timeout(Duration::from_secs(1), changer.close()).await.or_log("log out in time");
            outcome
        })?;
        let (flavor, original) = acquired.await??;
        Ok(Self { flavor, original, requests: Some(requests), thread: Some(thread) })
    }

    pub async fn set(&self, setting: GroupCommit) -> Result<()> {
        self.ask(GuardRequest::Set(setting)).await
    }

    /// Unless another request comes first, the original is back after `limit`, whatever holds up
    /// the caller.
    pub async fn set_briefly(&self, setting: GroupCommit, limit: Duration) -> Result<()> {
        self.ask(GuardRequest::Briefly(setting, limit)).await
    }

    pub async fn set_variable(&self, assignment: Assignment) -> Result<()> {
        self.ask(GuardRequest::Variable(assignment)).await
    }

    /// Leaves the present values in force, until the server restarts.
    pub async fn keep(&self) -> Result<()> {
        self.ask(GuardRequest::Keep).await
    }

    /// Restores the originals, and says what that took.
    pub fn release(mut self) -> Result<Release> {
        self.restore_and_wait()
    }

    fn restore_and_wait(&mut self) -> Result<Release> {
        self.requests = None;
        let Some(thread) = self.thread.take() else { return Ok(Release::default()) };
        thread.join().map_err(|_| anyhow!("the settings may still be changed: {HOW_TO_RESTORE}"))?
    }

    async fn ask(&self, request: GuardRequest) -> Result<()> {
        let (reply, answer) = oneshot::channel();
        if let Some(requests) = &self.requests {
            requests.send((request, reply)).await.or_log("reach the settings guard");
        }
        answer.await.context("interrupted")?
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        if let Err(error) = self.restore_and_wait() {
            tracing::error!("{error:#}");
        }
    }
}

async fn serve(
    changer: &mut Changer,
    original: GroupCommit,
    mut inbox: mpsc::Receiver<Envelope>,
    interrupted: &mut watch::Receiver<bool>,
) {
    let mut heartbeat = HEARTBEAT_PERIOD;
    let mut expiry = None;
    let mut retry = Retry::new(true);
    retry.succeeded();
    loop {
        let (request, reply) = tokio::select! {
            biased;
            true = async { interrupted.wait_for(|&is_set| is_set).await.is_ok() } => return,
            envelope = inbox.recv() => match envelope {
                Some(envelope) => envelope,
                None => return,
            },
            () = sleep_until(expiry.unwrap_or_else(Instant::now)), if expiry.is_some() => {
                let outcome = patiently(changer.tune(original)).await;
                expiry = outcome.err().map(|error| Instant::now() + pause_after(&error, &mut retry));
                continue;
            }
            () = sleep(heartbeat) => {
                // The next request tries again, and reports what is wrong.
                heartbeat = match patiently(changer.reconnect_if_lost()).await {
                    Ok(()) => retry.succeeded().max(HEARTBEAT_PERIOD),
                    Err(error) => pause_after(&error, &mut retry),
                };
                continue;
            }
        };
        expiry = None;
        host::answer(
            reply,
            match request {
                GuardRequest::Briefly(setting, limit) => {
                    expiry = Some(Instant::now() + limit);
                    patiently(changer.tune_briefly(setting)).await
                }
                GuardRequest::Set(setting) => patiently(changer.tune(setting)).await,
                GuardRequest::Variable(assignment) => patiently(changer.set(&[assignment])).await,
                GuardRequest::Keep => changer.forget(),
            },
        );
    }
}

/// Failed logins must not lock the account, or get this host blocked.
fn pause_after(error: &anyhow::Error, retry: &mut Retry) -> Duration {
    tracing::warn!("cannot reach the settings: {error:#}");
    let pause = match error.downcast_ref() {
        Some(failed_login) => retry.pause_after(failed_login),
        None => retry.pause_after(&ConnectError::OverLimit(error.to_string())),
    };
    pause.unwrap_or(HEARTBEAT_PERIOD)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        host::Invoker,
        lab::{demo::throwaway, sql},
        model::GroupCommit,
    };

    /// Here rather than among the tests of the binary, which no input is known to make panic.
    #[tokio::test]
    #[ignore = "needs a server, which `cargo xtask test` provides"]
    async fn a_time_limit_and_a_panic_restore_the_settings() {
        let binary = throwaway::find_binary().unwrap();
        let mut server = throwaway::Throwaway::new(&binary, Invoker::current()).unwrap();
        server.initialise().await.unwrap();
        server.start(server.server_command()).unwrap();
        let connector = server.await_login().await.unwrap();
        let mut witness = connector.connect().await.unwrap();

        let (_no_signal, interrupted) = watch::channel(false);
        let journals = server.directory().join("journals");
        let guard = Guard::acquire(connector, journals, interrupted).await.unwrap();
        let query = format!("SELECT @@GLOBAL.{}", GroupCommit::variables(guard.flavor)[0]);
        let mut delay = async || sql::scalar(&mut witness, &query).await.unwrap().unwrap();
        let original = delay().await;
        let setting = GroupCommit { delay_us: 1_234, count: 5 };
        guard.set_briefly(setting, Duration::from_hours(1)).await.unwrap();
        assert_eq!(delay().await, "1234");
        guard.set_briefly(setting, Duration::from_millis(1)).await.unwrap();
        let expiry = async { while delay().await != original {} };
        timeout(Duration::from_secs(30), expiry).await.unwrap();

        guard.set(setting).await.unwrap();
        assert_eq!(delay().await, "1234");

        let holder = std::thread::spawn(move || {
            let _held = guard;
            panic!("a bug in the tuner");
        });
        assert!(holder.join().is_err());
        assert_eq!(delay().await, original);
    }
}
