//! Runs the tuner's trials on a real server.

use std::{
    cell::RefCell,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use tracing::debug;

use super::measurement::measurement;
use crate::{
    analysis::Suspicions,
    app::{Progress, console},
    commands::shared::Experiment,
    lab::{
        load::Load,
        settings::Guard,
        tune::{Bench, Halt, Measurement, Phase, Trial, replica},
    },
    model::{GroupCommit, Report, Shape},
    output::tuning::trial_line,
    wording,
};

/// A trial is long enough for this many commits, within the bounds below.
const COMMITS_A_TRIAL: f64 = 300.0;
const SHORTEST_TRIAL: Duration = Duration::from_millis(500);
const LONGEST_TRIAL: Duration = Duration::from_secs(3);
const LONGEST_OBSERVED_TRIAL: Duration = Duration::from_millis(750);
/// Whatever harm a setting does to real traffic, it is gone within a second.
const LONGEST_EXPOSURE: Duration = Duration::from_millis(950);
/// A replica says where it is too seldom for a shorter one.
const TRIAL_FOR_A_REPLICA: Duration = Duration::from_secs(3);
/// A short budget shortens the trials, so that a search still fits.
const LEAST_TRIALS: u32 = 70;
/// Under a very long delay, a trial still has to see this many of them.
const LEAST_DELAYS: u32 = 3;
const WARM_UP_SHARE: f64 = 0.15;
/// How often a trial on real traffic looks at throughput.
const WATCH_PERIOD: Duration = Duration::from_millis(200);
/// A disk's hiccup is sat out, but commits that stop for this long are blocked.
const PATIENCE: Duration = Duration::from_secs(3);
/// Real traffic has stopped when it stays under this share of its best for so long.
const TRICKLE: f64 = 0.01;
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

pub struct ServerBench<'a> {
    experiment: &'a mut Experiment,
    guard: &'a Guard,
    /// The load and its present shape; `None` on the server's own traffic.
    load: Option<(&'a Load, Shape)>,
    budget: Duration,
    is_json: bool,
    progress: Progress,
    started: Instant,
    /// The highest so far, which shows how long a trial has to be.
    best_rate: Option<f64>,
    /// All the time between trials, and their number.
    overhead: Duration,
    trials: u32,
    last_traffic: Instant,
    pub replica: Option<&'a RefCell<replica::Progress>>,
    /// What the model is fitted to.
    pub surveyed: Report,
    /// Why a trial has failed, where that is a finding.
    pub halt: Option<Halt>,
}

impl Bench for ServerBench<'_> {
    /// The original setting is back before anything is printed, which might block.
    async fn measure(&mut self, trial: Trial) -> Result<Measurement> {
        let setting = wording::server::group_commit(trial.setting, self.guard.flavor);
        self.progress.begin(&format!("{}: {setting}", <&str>::from(trial.phase)));
        let measured = loop {
            let measured = self.attempt(trial).await?;
            if measured.per_second == 0.0 {
                self.await_commits().await?;
            }
            // Real traffic may pause, but the load's silence says nothing of the setting.
            if measured.per_second > 0.0 || self.load.is_none() {
                break measured;
            }
            ensure!(
                self.trials_left() > 0,
                "the load commits too seldom for trials: raise --rate or lower --commit-size"
            );
        };
        debug!(?trial, ?measured, "a trial");
        self.check_traffic(&measured)?;
        self.best_rate = Some(measured.per_second.max(self.best_rate.unwrap_or(0.0)));
        let line = trial_line(trial, measured, self.guard.flavor);
        self.progress.done(|| if self.is_json { console::print_json(&line) } else { Ok(()) })?;
        Ok(measured)
    }

    /// At the pace so far, which a distant server makes slower than planned.
    fn trials_left(&self) -> u32 {
        let pace = self.trial_time() + self.overhead / self.trials.max(1);
        self.budget.saturating_sub(self.started.elapsed()).div_duration_f64(pace) as u32
    }

    fn replica_in(&self, trial: &Measurement) -> Option<replica::Pace> {
        let end = trial.end_unix_ms as f64 / 1e3;
        self.replica?.borrow().pace(end - trial.seconds..end)
    }
}

impl<'a> ServerBench<'a> {
    pub fn new(
        experiment: &'a mut Experiment,
        guard: &'a Guard,
        load: Option<(&'a Load, Shape)>,
        budget: Duration,
        is_json: bool,
    ) -> Self {
        let most_trials = (budget.div_duration_f64(SHORTEST_TRIAL) as u32).max(LEAST_TRIALS);
        Self {
            experiment,
            guard,
            load,
            budget,
            is_json,
            progress: Progress::new(most_trials),
            started: Instant::now(),
            best_rate: None,
            overhead: Duration::ZERO,
            trials: 0,
            last_traffic: Instant::now(),
            replica: None,
            surveyed: Report::default(),
            halt: None,
        }
    }

    fn check_traffic(&mut self, measured: &Measurement) -> Result<()> {
        if self.load.is_some() || measured.per_second >= TRICKLE * self.best_rate.unwrap_or(0.0) {
            self.last_traffic = Instant::now();
        } else if self.last_traffic.elapsed() >= LONGEST_PAUSE {
            self.halt = Some(Halt::NoTraffic);
            bail!("the traffic has stopped");
        }
        Ok(())
    }

    fn trial_time(&self) -> Duration {
        let longest = if self.load.is_some() { LONGEST_TRIAL } else { LONGEST_OBSERVED_TRIAL };
        let wanted = self.best_rate.map_or(0.0, |rate| COMMITS_A_TRIAL / rate);
        let wanted = Duration::try_from_secs_f64(wanted).unwrap_or(longest);
        wanted.clamp(SHORTEST_TRIAL, longest).min(self.budget / LEAST_TRIALS)
    }

    fn delay_of(&self, setting: GroupCommit) -> Duration {
        Duration::from_micros(setting.effective_delay_us(self.guard.flavor))
    }

    async fn attempt(&mut self, trial: Trial) -> Result<Measurement> {
        let started = Instant::now();
        let (planned, exposure) = match self.replica.and(trial.lowest_rate) {
            Some(_) => (TRIAL_FOR_A_REPLICA, TRIAL_FOR_A_REPLICA + LONGEST_EXPOSURE),
            None => (self.trial_time(), LONGEST_EXPOSURE),
        };
        let length = planned.max(LEAST_DELAYS * self.delay_of(trial.setting));
        // A paced load starts afresh, or one trial's backlog would become the next one's.
        if let (Some((load, shape)), Some(clients)) = (&mut self.load, trial.clients)
            && (shape.clients != clients || shape.rate.is_some())
        {
            shape.clients = clients;
            load.run(*shape, None).await.context("the load stopped")?;
        }
        let original = self.guard.original;
        let is_change = trial.setting != original;
        match self.load {
            _ if !is_change => {}
            Some(_) => self.guard.set(trial.setting).await?,
            None => self.guard.set_briefly(trial.setting, exposure).await?,
        }
        let report = match self.load {
            Some(_) => self.under_load(length, is_change).await?,
            None => self.under_watch(&trial, length).await?,
        };
        if is_change {
            self.guard.set(original).await?;
        }
        self.overhead += started.elapsed().saturating_sub(planned);
        if trial.phase == Phase::Survey && (self.trials > 0 || self.load.is_none()) {
            self.surveyed.merge(&report);
            self.surveyed.interval.marks.clear();
        }
        self.trials += 1;
        measurement(&report)
    }

    async fn under_load(&mut self, length: Duration, is_change: bool) -> Result<Report> {
        // A group that began under the original setting still waits out that delay.
        let leftover = if is_change { self.delay_of(self.guard.original) } else { Duration::ZERO };
        self.experiment.wait(leftover + length.mul_f64(WARM_UP_SHARE)).await?;
        self.experiment.cut().await?;
        self.experiment.wait(length.mul_f64(1.0 - WARM_UP_SHARE)).await?;
        self.experiment.cut().await
    }

    /// Has no warm-up, in which harm would go unseen.
    async fn under_watch(&mut self, trial: &Trial, length: Duration) -> Result<Report> {
        self.experiment.cut().await?;
        let (end, mut all) = (Instant::now() + length, Report::default());
        loop {
            let left = end.saturating_duration_since(Instant::now());
            self.experiment.wait(WATCH_PERIOD.min(left)).await?;
            all.merge(&self.experiment.cut().await?);
            ensure!(all.interval.gap_seconds == 0.0, "the server stopped answering");
            if Instant::now() >= end || trial.does_harm(&measurement(&all)?) {
                return Ok(all);
            }
        }
    }

    /// Under the original setting. It returns once something commits, or nobody wants to.
    async fn await_commits(&mut self) -> Result<()> {
        let silence = Instant::now();
        loop {
            let report = self.experiment.cut().await?;
            let finding = report.interval.ongoing_stall().map(|stall| stall.finding);
            let is_wanted =
                self.load.is_some() || Suspicions::of(&report.interval, false).blocked_writes;
            if measurement(&report)?.per_second > 0.0 || !is_wanted {
                return Ok(());
            }
            if silence.elapsed() >= PATIENCE {
                // Without a stall in sight, statements are merely slow.
                let Some(finding) = finding else { return Ok(()) };
                self.halt = Some(Halt::Blocked(finding.clone().into()));
                bail!(wording::tuning::blocked(&finding));
            }
            self.experiment.wait(WATCH_PERIOD).await?;
        }
    }
}
