//! Runs the tuner's trials on a real server.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tracing::debug;

use crate::{
    lab::{
        load::Load,
        settings::Guard,
        tune::{Bench, FinishedTrial, Measurement, Trial},
    },
    model::{Interval, Shape, Syncs, ratio},
    output::tuning::TrialLine,
    runtime::{Progress, console},
    wording,
    workflow::Experiment,
};

/// Of a trial's time: the warm-up, and the measurement. The rest is for changing settings.
const WARM_UP_SHARE: f64 = 0.15;
const MEASURED_SHARE: f64 = 0.8;
/// How often a trial on real traffic looks at throughput.
const WATCH_PERIOD: Duration = Duration::from_millis(200);

pub struct ServerBench<'a> {
    pub experiment: &'a mut Experiment,
    pub guard: &'a Guard,
    /// The load and its present shape; `None` on the server's own traffic.
    pub load: Option<(&'a Load, Shape)>,
    pub trial_time: Duration,
    pub started: Instant,
    pub deadline: Instant,
    pub is_json: bool,
    pub progress: Progress,
    pub trials: Vec<FinishedTrial>,
}

impl Bench for ServerBench<'_> {
    /// The original setting is back before anything is printed, which might block.
    async fn measure(&mut self, trial: Trial) -> Result<Measurement> {
        let phase = format!("{:?}", trial.phase).to_lowercase();
        let setting = wording::server::group_commit(trial.setting, self.guard.flavor);
        self.progress.begin(&format!("{phase}: {setting}"));
        let started = Instant::now();
        let is_change = trial.setting != self.guard.original;
        if is_change {
            self.guard.set_group_commit(trial.setting).await?;
        }
        // A paced load starts afresh, or one trial's backlog would become the next one's.
        if let Some((load, shape)) = &mut self.load
            && (shape.clients != trial.clients || shape.rate.is_some())
        {
            shape.clients = trial.clients;
            load.run(*shape, None).await.context("the load stopped")?;
        }
        let interval = match self.load {
            Some(_) => self.under_load(started).await?,
            None => self.under_watch(&trial).await?,
        };
        if is_change {
            self.guard.set_group_commit(self.guard.original).await?;
        }
        let measured = measurement(&interval)?;
        debug!(?trial, ?measured, "a trial");
        let finished = FinishedTrial { trial, measured };
        self.trials.push(finished);
        let line = TrialLine::new(finished, self.guard.flavor);
        self.progress.done(|| if self.is_json { console::print_json(&line) } else { Ok(()) })?;
        Ok(measured)
    }

    /// At the pace so far, which a distant server makes slower than planned.
    fn trials_left(&self) -> u32 {
        let pace = self.trial_time.max(self.started.elapsed() / (self.trials.len() as u32 + 1));
        self.deadline.saturating_duration_since(Instant::now()).div_duration_f64(pace) as u32
    }
}

impl ServerBench<'_> {
    async fn under_load(&mut self, started: Instant) -> Result<Interval> {
        self.experiment.wait(self.trial_time.mul_f64(WARM_UP_SHARE)).await?;
        self.experiment.cut().await?;
        // A slow change of settings comes out of the trial, so that the budget holds.
        let left = self
            .trial_time
            .mul_f64(WARM_UP_SHARE + MEASURED_SHARE)
            .saturating_sub(started.elapsed());
        self.experiment.wait(left.max(self.trial_time / 2)).await?;
        self.experiment.cut().await
    }

    /// Has no warm-up, in which harm would go unseen.
    async fn under_watch(&mut self, trial: &Trial) -> Result<Interval> {
        self.experiment.cut().await?;
        let mut all = Interval::default();
        let length = self.trial_time.as_secs_f64() * (WARM_UP_SHARE + MEASURED_SHARE);
        while all.seconds < length {
            self.experiment
                .wait(WATCH_PERIOD.min(Duration::from_secs_f64(length - all.seconds)))
                .await?;
            all.merge(&self.experiment.cut().await?);
            anyhow::ensure!(all.gap_seconds == 0.0, "the server stopped answering");
            if trial.does_harm(&measurement(&all)?) {
                break;
            }
        }
        Ok(all)
    }
}

fn measurement(interval: &Interval) -> Result<Measurement> {
    let load = interval.load.as_ref();
    let counted = interval.transactions.as_ref().map(|transactions| transactions.count);
    let transactions = load.map(|load| load.transactions).or(counted);
    // A trial without a commit is very bad, not infinitely so.
    let transactions =
        (transactions.context("the server's transactions are unknown")? as f64).max(0.5);
    let syncs = interval.syncs.as_ref().filter(|syncs| !syncs.has_holes()).and_then(Syncs::count);
    Ok(Measurement {
        seconds: interval.seconds,
        per_second: ratio(transactions, interval.seconds).unwrap_or(0.0),
        p99_us: load.and_then(|load| load.histogram.latency()).map(|latency| latency.p99),
        syncs_per_transaction: syncs.map(|syncs| syncs as f64 / transactions),
    })
}
