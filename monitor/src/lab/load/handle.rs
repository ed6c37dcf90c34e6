//! The handle through which commands start, reshape and stop the load.

use anyhow::{Context, Result};
use tokio::sync::{mpsc, oneshot, watch};

use super::{
    Destination, Endings, Meter,
    ending::Ending,
    worker::{LoadRequest, LoadWorker},
};
use crate::{host, host::OrLog, model::Shape};

/// A handle on the generator, which has a thread of its own so that a slow terminal cannot slow it.
#[derive(Clone)]
pub struct Load {
    requests: mpsc::Sender<(LoadRequest, oneshot::Sender<Result<()>>)>,
    ending: watch::Receiver<Ending>,
}

impl Load {
    /// Touches the server only once it is run. The clients stop when `interrupted` turns true.
    pub fn new(to: Destination, meter: Meter, interrupted: watch::Receiver<bool>) -> Result<Self> {
        let (requests, inbox) = mpsc::channel(8);
        let (announce_ending, ending) = watch::channel(None);
        let worker = LoadWorker::new(to, meter, announce_ending);
        host::spawn_runtime("load", worker.serve(inbox, interrupted))?;
        Ok(Self { requests, ending })
    }

    /// Makes the table and connects the clients, without starting them.
    pub async fn prepare(&self, shape: Shape) -> Result<()> {
        self.ask(LoadRequest::Prepare(shape)).await
    }

    /// Starts or reshapes the load. It ends by itself after `transactions`, a limit that holds
    /// through every later call.
    pub async fn run(&self, shape: Shape, transactions: Option<u64>) -> Result<()> {
        self.ask(LoadRequest::Run(shape, transactions)).await
    }

    /// Returns once the transactions under way have committed.
    pub async fn stop(&self) -> Result<()> {
        self.ask(LoadRequest::Stop).await
    }

    /// A backstop for when the caller is blocked on its output.
    pub fn stop_after(&self, duration: std::time::Duration) -> Result<()> {
        let load = self.clone();
        host::spawn_runtime("load-limit", async move {
            tokio::time::sleep(duration).await;
            load.stop().await
        })?;
        Ok(())
    }

    /// Stops for good, and removes what was made.
    pub async fn remove(&self) -> Result<()> {
        self.ask(LoadRequest::Remove).await
    }

    pub fn endings(&self) -> Endings {
        Endings(self.ending.clone())
    }

    async fn ask(&self, request: LoadRequest) -> Result<()> {
        let (reply, answer) = oneshot::channel();
        self.requests.send((request, reply)).await.or_log("reach the load generator");
        answer.await.context("the load generator has stopped")?
    }
}
