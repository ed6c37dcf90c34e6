//! The handle through which commands receive reports from the engine's thread.

use std::sync::Arc;

use anyhow::{Context as _, Result};
use tokio::sync::{mpsc, oneshot};

use super::{
    DeepSettings, Schedule, Subject,
    engine::{Engine, Order},
    instruments::Instruments,
    outbox::Delivery,
    sinks::Sinks,
    sources::Sources,
};
use crate::{
    host,
    host::OrLog,
    lab::load::Meter,
    model::{Context, Mark, Report},
};

/// Reports that may wait for a slow reader. Past this, the engine merges them.
const BACKLOG: usize = 16;

pub struct Monitor {
    /// The state of things at the start.
    pub context: Arc<Context>,
    pub deep: DeepSettings,
    orders: mpsc::Sender<Order>,
    deliveries: mpsc::Receiver<Delivery>,
}

/// Speaks to the engine from elsewhere.
#[derive(Clone)]
pub struct EngineHandle(mpsc::Sender<Order>);

impl EngineHandle {
    pub async fn mark(&self, change: Mark) {
        self.0.send(Order::Mark(change)).await.or_log("mark a change");
    }

    pub async fn set_deep(&self, is_on: bool) {
        self.0.send(Order::Deep(is_on)).await.or_log("switch the commit probes");
    }

    pub async fn allow_sampling(&self, is_allowed: bool) {
        self.0.send(Order::Sampling(is_allowed)).await.or_log("say how much to probe");
    }

    /// Asks for a final drain and counter read, which `Monitor::next` then delivers.
    pub async fn finish(&self) {
        self.0.send(Order::Finish).await.or_log("stop an engine that has stopped by itself");
    }
}

impl Monitor {
    /// Returns once the probes are attached and the first counters read.
    pub async fn start(
        subject: Subject,
        schedule: Schedule,
        meter: Meter,
        sinks: Sinks,
    ) -> Result<Self> {
        let (orders, inbox) = mpsc::channel(BACKLOG);
        let (outbox, deliveries) = mpsc::channel(BACKLOG);
        let (announce, started) = oneshot::channel();
        let deep = subject.deep;
        host::spawn_runtime("engine", async move {
            let opened =
                async { anyhow::Ok((host::Timer::new()?, Sources::open(subject.clone()).await?)) };
            match opened.await {
                Ok((timer, sources)) => {
                    let instruments = Instruments::new(sources, &subject, meter, schedule);
                    let mut engine = Engine::new(instruments, sinks, schedule, timer);
                    host::answer(announce, Ok(engine.begin().await));
                    engine.run(inbox, outbox).await;
                }
                Err(error) => {
                    drop(sinks);
                    host::answer(announce, Err(error));
                }
            }
        })?;
        let context = started.await.context("the monitor failed to start")??;
        Ok(Self { context, deep, orders, deliveries })
    }

    pub fn handle(&self) -> EngineHandle {
        EngineHandle(self.orders.clone())
    }

    /// `None` after the last one: when asked to finish, or when a traced process has ended for
    /// good.
    pub async fn next(&mut self) -> Option<Report> {
        self.deliveries.recv().await.map(|delivery| delivery.report)
    }

    /// Ends the current interval now, and returns all that has not been received yet as one.
    pub async fn cut(&mut self) -> Result<Report> {
        self.orders.send(Order::Cut).await.or_log("ask for a cut");
        let mut all = Report::default();
        loop {
            let delivery = self.deliveries.recv().await.context("the monitor has stopped")?;
            all.merge(&delivery.report);
            if delivery.was_requested {
                return Ok(all);
            }
        }
    }

    /// Finishes, when the rest is of no interest.
    pub async fn close(&mut self) {
        self.handle().finish().await;
        while self.next().await.is_some() {}
    }
}
