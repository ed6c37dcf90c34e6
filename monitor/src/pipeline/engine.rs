//! The one task that owns the model: it drains the probe, reads the counters and cuts intervals.
//!
//! It never waits for a reader or for the server without going on draining.

use std::{mem::take, pin::pin, sync::Arc, time::Duration};

use futures_util::future::OptionFuture;
use tokio::{
    sync::mpsc,
    time::{Instant, sleep, sleep_until},
};

use super::{
    Schedule,
    cut::{IntervalBuilder, Observations, Tracing},
    deep::{Deep, DeepSettings},
    host_sampler::HostSampler,
    left_changed::LeftChanged,
    sinks::Sinks,
    sources::Sources,
};
use crate::{
    host::{OrLog, Process, clock},
    lab::load::Meter,
    model::{Context, Hit, Mark, Mode, Notice, Report, SyncEvent},
    mysql::{LocalServer, Sample, Sampler},
    trace::Tracer,
};

/// How soon the end of the process is noticed. The probe wakes us sooner if the ring is filling.
const LIVENESS_PERIOD: Duration = Duration::from_millis(250);
/// For the commit probes, whose cost has to be watched, and for a reader that is behind.
const ATTENTIVE_PERIOD: Duration = Duration::from_millis(50);
const DRAIN_PERIOD_WHILE_SAMPLING: Duration = Duration::from_millis(10);

pub enum Order {
    Mark(Mark),
    /// Whether to probe the commit path.
    Deep(bool),
    Cut,
    Finish,
}

/// One report, or several merged if the reader has fallen behind.
#[derive(Default)]
pub struct Delivery {
    pub report: Report,
    pub was_requested: bool,
}

/// What was drained while the counters were being read.
#[derive(Default)]
struct Held {
    syncs: Vec<SyncEvent>,
    hits: Vec<Hit>,
}

pub struct Engine {
    tracer: Option<Tracer>,
    sampler: Option<Sampler>,
    untraced_because: Option<Notice>,
    /// The traced process, or the last one, by which its successor is recognised.
    server: Option<LocalServer>,
    deep: Deep,
    meter: Meter,
    sinks: Sinks,
    builder: IntervalBuilder,
    marks: Vec<Mark>,
    host: HostSampler,
    left_changed: LeftChanged,
    /// What the last sample has asked for, and the usual time between two.
    rest: Duration,
    interval: Duration,
}

impl Engine {
    pub fn new(
        Sources { tracer, sampler, untraced_because }: Sources,
        meter: Meter,
        sinks: Sinks,
        simulated_disk: Option<Duration>,
        deep: DeepSettings,
    ) -> Self {
        let context = Context {
            mode: if tracer.is_some() { Mode::Ebpf } else { Mode::Counters },
            simulated_disk_us: simulated_disk.map(|latency| latency.as_micros() as u64),
            ..Context::default()
        };
        Self {
            server: tracer.as_ref().and_then(Tracer::process).cloned().map(LocalServer::new),
            tracer,
            sampler,
            untraced_because,
            deep: Deep::new(deep),
            meter,
            sinks,
            builder: IntervalBuilder::new(context),
            marks: Vec::new(),
            host: HostSampler::new(),
            left_changed: LeftChanged::default(),
            rest: Duration::ZERO,
            interval: Duration::MAX,
        }
    }

    /// Takes the first reading, from which the first interval counts.
    pub async fn begin(&mut self) -> Arc<Context> {
        let mut first = self.cut().await;
        // That reading has told which probes fit, and they too have to be there from the start.
        if self.steer_deep() {
            first = self.cut().await;
        }
        let mut context = Arc::unwrap_or_clone(first.context);
        context.notices.extend(self.left_changed.first_notice().await);
        let start = Report { context: Arc::new(context), ..Report::default() };
        self.sinks.feed(&start);
        start.context
    }

    pub async fn run(
        mut self,
        schedule: Schedule,
        mut orders: mpsc::Receiver<Order>,
        outbox: mpsc::Sender<Delivery>,
    ) {
        let started = Instant::now();
        self.interval = schedule.interval;
        let mut next_cut = schedule.cut_after(Duration::ZERO);
        let mut next_check = Duration::ZERO;
        let mut unsent: Option<Delivery> = None;
        loop {
            let is_deep = self.tracer.as_ref().and_then(Tracer::commit_probes_cost_ns).is_some();
            let mut wake = next_cut;
            if is_deep || unsent.is_some() {
                wake = wake.min(started.elapsed() + ATTENTIVE_PERIOD);
            } else if self.tracer.is_some() {
                wake = wake.min(next_check);
            }
            let order = tokio::select! {
                order = orders.recv() => Some(order.unwrap_or(Order::Finish)),
                () = sleep_until(started + wake) => None,
                Some(()) = OptionFuture::from(self.tracer.as_mut().map(Tracer::filling)) => None,
            };
            self.drain();

            let mut is_last = matches!(order, Some(Order::Finish));
            if started.elapsed() >= next_check {
                is_last |= !self.follow_restart();
                // On the beat of the usual intervals, so that a check and a cut share one waking.
                while next_check <= started.elapsed() {
                    next_check += LIVENESS_PERIOD;
                }
            }
            let was_requested = matches!(order, Some(Order::Cut));
            match order {
                Some(Order::Mark(mark)) => self.marks.push(mark),
                Some(Order::Deep(is_on)) => self.deep.switch(is_on),
                _ => {}
            }
            self.steer_deep();
            if is_last || was_requested || started.elapsed() >= next_cut {
                let report = self.cut().await;
                self.sinks.feed(&report);
                let delivery = unsent.get_or_insert_default();
                delivery.report.merge(&report);
                delivery.was_requested |= was_requested;
                next_cut = if was_requested {
                    schedule.cut_after(started.elapsed())
                } else {
                    schedule.cut_after_due(next_cut, started.elapsed())
                };
                if self.rest > self.interval {
                    next_cut = next_cut.max(started.elapsed() + self.rest);
                }
            }
            if is_last {
                break;
            }
            if let Some(delivery) = unsent.take()
                && let Err(refused) = outbox.try_send(delivery)
            {
                unsent = Some(refused.into_inner());
            }
        }
        if let Some(sampler) = self.sampler.take() {
            sampler.close().await;
        }
        drop(take(&mut self.sinks));
        if let Some(delivery) = unsent {
            outbox.send(delivery).await.or_log("deliver the last report");
        }
        // Detaching takes a moment, which nobody has to wait for.
        drop(outbox);
    }

    fn drain(&mut self) {
        let Some(tracer) = &mut self.tracer else { return };
        tracer.drain(|event| self.builder.record(event));
        self.builder.follow_commits(tracer.take_hits(), clock::kernel_ns());
        self.deep.enforce_budget(tracer);
    }

    fn steer_deep(&mut self) -> bool {
        let is_new = self.deep.steer(self.tracer.as_mut(), &self.builder.context);
        if is_new {
            self.builder.forget_commits();
        }
        is_new
    }

    /// Returns false when the traced process has ended, and is not a server that could come back.
    fn follow_restart(&mut self) -> bool {
        let (Some(tracer), Some(server)) = (&mut self.tracer, &mut self.server) else {
            return true;
        };
        let may_come_back =
            server.process.is_named_like_a_server() || self.builder.context.server.is_some();
        match server.current() {
            Some(process) if tracer.process() == Some(&process) => {}
            Some(process) => self.follow(process),
            None if may_come_back => tracer.release(),
            None => return false,
        }
        true
    }

    fn follow(&mut self, process: Process) {
        let Some(tracer) = &mut self.tracer else { return };
        if tracer.follow(process.clone()).or_log("trace the restarted server").is_some() {
            self.marks.push(Mark::Restart { pid: process.pid });
            self.server = Some(LocalServer::new(process));
        }
    }

    /// Reads every source, and leaves the rest to the builder.
    async fn cut(&mut self) -> Report {
        let mut at_ns = clock::kernel_ns();
        let mut held = Held::default();
        let sample = match self.sample_while_draining(&mut held).await {
            Some(Ok(sample)) => Some(self.if_from_traced_process(sample)),
            failed_or_absent => failed_or_absent,
        };
        let mut notices = Vec::from_iter(self.untraced_because.clone());
        notices.extend(self.sinks.problem());
        notices.extend(self.deep.problem.clone());
        self.rest = Duration::ZERO;
        if let Some(Ok(sample)) = &sample {
            (at_ns, self.rest) = (sample.at_ns, sample.rest);
            notices.extend((self.rest > self.interval).then_some(Notice::AskedSeldom));
            notices.extend(self.left_changed.notice(sample));
        }
        let load = self.meter.take();
        let tracing = self.tracer.as_mut().map(|tracer| Tracing {
            traced: tracer.cut(at_ns, |event| held.syncs.push(event)),
            pid: tracer.process().map(|process| process.pid),
            sync_writes: tracer.sync_writes(),
        });
        notices.extend(self.tracer.as_mut().and_then(|tracer| tracer.fault.take()));
        held.hits.extend(self.tracer.iter_mut().flat_map(Tracer::take_hits));
        let process = match (&self.tracer, &sample) {
            (Some(tracer), _) => tracer.process().cloned(),
            (None, Some(Ok(sample))) => sample.process.clone(),
            (None, _) => None,
        };
        let host = process.as_ref().map(|server| self.host.read(server, tracing.is_some()));
        let report = self.builder.cut(Observations {
            at_ns,
            unix_ms: clock::unix_ms().saturating_sub((clock::kernel_ns() - at_ns) / 1_000_000),
            sample,
            tracing,
            held: held.syncs,
            hits: held.hits,
            probed: self.tracer.as_mut().and_then(Tracer::cut_commits),
            host: host.unwrap_or_default(),
            load,
            running_load: self.meter.running(),
            marks: take(&mut self.marks),
            notices,
        });
        if let Some(server) = process {
            self.host.look_into(&report.interval, server, &self.builder.collector.layout);
        }
        report
    }

    async fn sample_while_draining(&mut self, held: &mut Held) -> Option<Result<Sample, Notice>> {
        let mut sample = pin!(self.sampler.as_mut()?.sample());
        loop {
            tokio::select! {
                sample = &mut sample => return Some(sample),
                () = sleep(DRAIN_PERIOD_WHILE_SAMPLING) => {
                    if let Some(tracer) = &mut self.tracer {
                        tracer.drain(|event| held.syncs.push(event));
                        held.hits.extend(tracer.take_hits());
                        self.deep.enforce_budget(tracer);
                    }
                }
            }
        }
    }

    /// One server's counters must never be divided by another's syncs. If the traced process has
    /// ended, the one that answers is its successor.
    fn if_from_traced_process(&mut self, sample: Sample) -> Result<Sample, Notice> {
        let Some(tracer) = &self.tracer else { return Ok(sample) };
        match (tracer.process().filter(|traced| traced.is_alive()), &sample.process) {
            (None, Some(successor)) => self.follow(successor.clone()),
            (Some(traced), answering) if answering.as_ref() != Some(traced) => {
                let address = sample.server.address();
                return Err(Notice::OtherServer { address, traced_pid: traced.pid });
            }
            _ => {}
        }
        Ok(sample)
    }
}
