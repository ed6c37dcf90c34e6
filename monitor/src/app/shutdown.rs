//! SIGINT, SIGTERM, SIGHUP and a panic, as a request to finish in good order.

use std::{
    future::pending,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::Result;
use futures_util::future::select_all;
use tokio::{
    signal::unix::{Signal, SignalKind, signal},
    sync::watch,
    time::{sleep, timeout},
};
use tracing::info;

use crate::{
    host,
    host::{OrLog, suspension::action_for},
};

/// Cleaning up gets this long before a second signal, or this long in all, ends the process.
const DEAF_PERIOD: Duration = Duration::from_secs(5);
const DEADLINE: Duration = Duration::from_secs(60);

/// Lets the log's thread write why the process ends.
const LAST_WORD: Duration = Duration::from_millis(50);

#[derive(Clone, Default)]
pub struct Shutdown {
    requested: watch::Sender<bool>,
    has_panicked: Arc<AtomicBool>,
}

impl Shutdown {
    /// A panic ends only its own thread, without which the rest would show figures that stand
    /// still.
    pub fn catch_panics(&self) {
        let (usual_hook, shutdown) = (std::panic::take_hook(), self.clone());
        std::panic::set_hook(Box::new(move |panic| {
            if host::panic_is_expected() {
                return info!("{panic}");
            }
            shutdown.has_panicked.store(true, Ordering::SeqCst);
            tracing::error!("{panic}");
            usual_hook(panic);
            shutdown.requested.send_replace(true);
        }));
    }

    pub fn has_panicked(&self) -> bool {
        self.has_panicked.load(Ordering::SeqCst)
    }

    /// Until this is called, a signal ends the process at once, as it should at a prompt. The
    /// listener has its own thread, so that it works while the output is blocked.
    pub async fn catch_signals(&self) -> Result<()> {
        let (listening, is_listening) = tokio::sync::oneshot::channel();
        let requested = self.requested.clone();
        host::spawn_runtime("signals", async move {
            let Ok(first) = listen(&[libc::SIGINT, libc::SIGTERM, libc::SIGHUP]) else { return };
            host::answer(listening, ());
            any_of(first).await;
            info!("a signal asks to finish");
            requested.send_replace(true);
            // sudo and the terminal may each deliver the first signal.
            sleep(DEAF_PERIOD).await;
            let second = listen(&[libc::SIGINT, libc::SIGTERM]).unwrap_or_default();
            let is_overdue = timeout(DEADLINE, any_of(second)).await.is_err();
            tracing::error!(is_overdue, "exiting without cleaning up");
            sleep(LAST_WORD).await;
            std::process::exit(1);
        })?;
        Ok(is_listening.await?)
    }

    pub fn subscribe(&self) -> watch::Receiver<bool> {
        self.requested.subscribe()
    }

    pub async fn requested(&self) {
        self.subscribe().wait_for(|&requested| requested).await.or_log("wait for a signal");
    }

    pub async fn requested_or_after(&self, limit: Option<Duration>) {
        match limit {
            Some(limit) => self.unless_requested(sleep(limit)).await.unwrap_or(()),
            None => self.requested().await,
        }
    }

    /// `None` if a signal came first.
    pub async fn unless_requested<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.requested() => None,
            outcome = work => Some(outcome),
        }
    }
}

/// Leaves alone a signal that was inherited as ignored, as `nohup` passes on SIGHUP.
fn listen(numbers: &[libc::c_int]) -> std::io::Result<Vec<Signal>> {
    let heeded = numbers.iter().filter(|&&number| action_for(number) != libc::SIG_IGN);
    heeded.map(|&number| signal(SignalKind::from_raw(number))).collect()
}

async fn any_of(mut signals: Vec<Signal>) {
    if signals.is_empty() {
        return pending().await;
    }
    select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
}
