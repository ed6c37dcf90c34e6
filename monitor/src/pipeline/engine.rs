//! The one task that owns the model: it decides when to drain, to look and to cut.
//!
//! It never waits for a reader or for the server without going on draining.

use std::{
    mem::take,
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::sync::mpsc;

use super::{
    Schedule,
    instruments::Instruments,
    outbox::{Delivery, Outbox},
    sinks::Sinks,
};
use crate::{
    host::{OrLog, Timer},
    model::{Context, Mark, Report},
};

/// How soon the end of the process is noticed. The probe wakes us sooner if the ring is filling.
const LIVENESS_PERIOD: Duration = Duration::from_millis(250);
/// For the commit probes, whose cost has to be watched, and for a reader that is behind.
const BUSY_PERIOD: Duration = Duration::from_millis(50);

pub enum Order {
    Mark(Mark),
    /// Whether to probe the commit path.
    Deep(bool),
    /// Whether a share of the time will do for that.
    Sampling(bool),
    Cut,
    Finish,
}

pub struct Engine {
    instruments: Instruments,
    sinks: Sinks,
    schedule: Schedule,
    timer: Timer,
    /// The times below count from here.
    started: Instant,
    next_cut: Duration,
    next_check: Duration,
}

impl Engine {
    pub fn new(instruments: Instruments, sinks: Sinks, schedule: Schedule, timer: Timer) -> Self {
        let next_cut = schedule.cut_after(Duration::ZERO);
        Self {
            instruments,
            sinks,
            schedule,
            timer,
            started: Instant::now(),
            next_cut,
            next_check: Duration::ZERO,
        }
    }

    /// Takes the first reading, from which the first interval counts.
    pub async fn begin(&mut self) -> Arc<Context> {
        let context = Arc::new(self.instruments.begin(self.sinks.problem()).await);
        self.sinks.feed(&Report { context: context.clone(), ..Report::default() });
        self.started = Instant::now();
        context
    }

    pub async fn run(mut self, mut orders: mpsc::Receiver<Order>, reader: mpsc::Sender<Delivery>) {
        let mut outbox = Outbox::new(reader);
        loop {
            let wait = self.next_waking(&outbox).saturating_sub(self.started.elapsed());
            let order = tokio::select! {
                order = orders.recv() => Some(order.unwrap_or(Order::Finish)),
                slept = self.timer.sleep(wait) => slept.or_log("sleep").is_none().then_some(Order::Finish),
                () = self.instruments.news() => None,
            };
            self.instruments.drain();
            let is_last = !self.has_something_to_watch() || matches!(order, Some(Order::Finish));
            let was_requested = matches!(order, Some(Order::Cut));
            match order {
                Some(Order::Mark(mark)) => self.instruments.marks.push(mark),
                Some(Order::Deep(is_on)) => self.instruments.deep.switch(is_on),
                Some(Order::Sampling(is_allowed)) => {
                    self.instruments.deep.allow_sampling(is_allowed)
                }
                _ => {}
            }
            let is_cut_due = is_last || was_requested || self.started.elapsed() >= self.next_cut;
            self.instruments.steer_deep(is_cut_due && !is_last);
            if is_cut_due {
                outbox.add(&self.cut(was_requested).await, was_requested);
            }
            if is_last {
                break;
            }
            self.instruments.look_if_due();
            outbox.try_to_send();
        }
        self.instruments.log_out().await;
        drop(take(&mut self.sinks));
        // Detaching comes after this, since it takes a moment that the last report need not wait for.
        outbox.close().await;
    }

    fn next_waking(&self, outbox: &Outbox) -> Duration {
        let mut wake = self.next_cut;
        if self.instruments.is_deep() || outbox.is_behind() {
            wake = wake.min(self.started.elapsed() + BUSY_PERIOD);
        }
        let look = self.instruments.until_the_next_look().map(|wait| self.started.elapsed() + wait);
        // A look that is about to come can share the check's waking.
        let check = self.instruments.is_tracing().then_some(self.next_check);
        let is_near = |look: Duration| check.is_none_or(|check| look < check + LIVENESS_PERIOD / 2);
        look.filter(|&look| is_near(look)).or(check).map_or(wake, |other| wake.min(other))
    }

    fn has_something_to_watch(&mut self) -> bool {
        if self.started.elapsed() < self.next_check {
            return true;
        }
        // On the beat of the usual intervals, so that a check and a cut share one waking.
        while self.next_check <= self.started.elapsed() {
            self.next_check += LIVENESS_PERIOD;
        }
        self.instruments.follow_restart()
    }

    async fn cut(&mut self, was_requested: bool) -> Report {
        let interval = self.schedule.interval;
        let (report, rest) = self.instruments.cut(interval, self.sinks.problem()).await;
        self.sinks.feed(&report);
        let now = self.started.elapsed();
        self.next_cut = match was_requested {
            true => self.schedule.cut_after(now),
            false => self.schedule.cut_after_due(self.next_cut, now),
        };
        if rest > interval {
            self.next_cut = self.next_cut.max(now + rest);
        }
        report
    }
}
