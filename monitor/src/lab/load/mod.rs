//! The load generator: clients that insert rows into a table of its own.

mod client;
mod preflight;
mod table;
mod worker;

use std::{
    fmt,
    sync::{Arc, Mutex, PoisonError},
};

use anyhow::{Context, Result};
use tokio::sync::{mpsc, oneshot, watch};

use crate::{
    host,
    model::{LoadStats, text},
    server::Connector,
};
pub use preflight::check;
use worker::{Request, Worker};

pub const DEFAULT_SCHEMA: &str = "fsynctop_load";
pub const MAX_CLIENTS: u32 = 1_024;
/// A multi-row statement has two placeholders a row, of 65,535 allowed.
pub const MAX_COMMIT_SIZE: u32 = 32_767;

/// What the clients do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    pub clients: u32,
    pub commit_size: u32,
    pub multi_row: bool,
    pub row_bytes: u32,
    /// Transactions a second, over all clients.
    pub rate: Option<f64>,
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let clients = text::counted(self.clients.into(), "client");
        write!(formatter, "{clients} × {}", text::counted(self.commit_size.into(), "row"))?;
        self.rate.map_or(Ok(()), |rate| write!(formatter, " at {} txn/s", text::rate(rate)))
    }
}

/// Where the rows go.
#[derive(Clone)]
pub struct Destination {
    pub connector: Connector,
    pub schema: String,
    /// A run that is not limited to a number of transactions empties the table at this size.
    pub max_rows: u64,
}

/// Where the clients leave their figures, for the monitor to collect at each cut.
#[derive(Clone, Default)]
pub struct Meter(Arc<Mutex<MeterState>>);

#[derive(Default)]
struct MeterState {
    stats: Option<LoadStats>,
    running: Option<Shape>,
}

impl Meter {
    fn update<T>(&self, change: impl FnOnce(&mut MeterState) -> T) -> T {
        change(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// The figures since the last call, if a load ran in that time.
    pub fn take(&self) -> Option<LoadStats> {
        self.update(|state| {
            std::mem::replace(&mut state.stats, state.running.map(|_| LoadStats::default()))
        })
    }

    pub fn running(&self) -> Option<Shape> {
        self.update(|state| state.running)
    }
}

/// How the latest run ended by itself: by reaching its limit, or with a message.
type Ending = Option<Result<(), String>>;

/// Tells of runs that end by themselves.
pub struct Endings(watch::Receiver<Ending>);

impl Endings {
    pub async fn next(&mut self) -> Result<()> {
        while self.0.changed().await.is_ok() {
            if let Some(ending) = self.0.borrow_and_update().clone() {
                return ending.map_err(anyhow::Error::msg);
            }
        }
        std::future::pending().await
    }
}

/// A handle on the generator, which has a thread of its own so that a slow terminal cannot slow it.
#[derive(Clone)]
pub struct Load {
    requests: mpsc::Sender<(Request, oneshot::Sender<Result<()>>)>,
    ending: watch::Receiver<Ending>,
}

impl Load {
    /// Touches the server only once it is run. The clients stop when `interrupted` turns true.
    pub fn new(to: Destination, meter: Meter, interrupted: watch::Receiver<bool>) -> Result<Self> {
        let (requests, inbox) = mpsc::channel(8);
        let (announce_ending, ending) = watch::channel(None);
        let worker = Worker::new(to, meter, announce_ending);
        host::spawn_runtime("load", worker.serve(inbox, interrupted))?;
        Ok(Self { requests, ending })
    }

    /// Makes the table and connects the clients, without starting them.
    pub async fn prepare(&self, shape: Shape) -> Result<()> {
        self.ask(Request::Prepare(shape)).await
    }

    /// Starts or reshapes the load. It ends by itself after `transactions`, a limit that holds
    /// through every later call.
    pub async fn run(&self, shape: Shape, transactions: Option<u64>) -> Result<()> {
        self.ask(Request::Run(shape, transactions)).await
    }

    /// Returns once the transactions under way have committed.
    pub async fn stop(&self) -> Result<()> {
        self.ask(Request::Stop).await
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
        self.ask(Request::Remove).await
    }

    pub fn endings(&self) -> Endings {
        Endings(self.ending.clone())
    }

    async fn ask(&self, request: Request) -> Result<()> {
        let (reply, answer) = oneshot::channel();
        let _ = self.requests.send((request, reply)).await;
        answer.await.context("the load generator has stopped")?
    }
}
