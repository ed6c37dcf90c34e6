//! The one task that owns the model: it drains the probe, reads the counters and cuts intervals.
//!
//! It never waits for a reader or for the server without going on draining.

use crate::model::Mark;
use crate::model::Notice;
use crate::model::RunningLoad;
use std::{mem::take, pin::pin, sync::Arc, time::Duration};

use tokio::{
    sync::mpsc,
    time::{Instant, sleep, sleep_until},
};

use super::{left_changed::LeftChanged, sources::Sources, taps::Taps};
use crate::{
    host::{Mounts, clock},
    lab::load::Meter,
    model::{Collector, Context, Cut, Mode, Report, SyncEvent},
    mysql::{LocalServer, Sample, Sampler},
    trace::Tracer,
};

/// The ring holds 29,127 syncs: 200,000 a second fill it in 145 ms.
const DRAIN_PERIOD: Duration = Duration::from_millis(50);
const BUSY_DRAIN_PERIOD: Duration = Duration::from_millis(10);
const BUSY_SYNCS_PER_DRAIN: usize = 1_000;
const LIVENESS_PERIOD: Duration = Duration::from_millis(250);

pub enum Order {
    Mark(Mark),
    Cut,
    Finish,
}

/// When intervals end by themselves.
#[derive(Clone, Copy)]
pub struct Schedule {
    pub interval: Duration,
    /// When the run is expected to finish. No interval ends just before, which would leave a sliver.
    pub duration: Option<Duration>,
}

impl Schedule {
    fn cut_after(self, previous: Instant, started: Instant) -> Instant {
        let next = previous + self.interval;
        let is_near = |end: Duration| (next - started).abs_diff(end) < self.interval / 4;
        if self.duration.is_some_and(is_near) { next + self.interval } else { next }
    }
}

pub struct Delivery {
    pub report: Report,
    pub was_requested: bool,
}

pub struct Engine {
    tracer: Option<Tracer>,
    sampler: Option<Sampler>,
    untraced_because: Option<Notice>,
    /// The traced process, or the last one, by which its successor is recognised.
    server: Option<LocalServer>,
    meter: Meter,
    taps: Taps,
    collector: Collector,
    context: Context,
    marks: Vec<Mark>,
    mounts: Mounts,
    left_changed: LeftChanged,
    /// As of the last sample.
    writes_asynchronously: bool,
}

impl Engine {
    pub fn new(
        Sources { tracer, sampler, untraced_because }: Sources,
        meter: Meter,
        taps: Taps,
        simulated_disk: Option<Duration>,
    ) -> Self {
        let mode = if tracer.is_some() { Mode::Ebpf } else { Mode::Counters };
        Self {
            server: tracer.as_ref().and_then(Tracer::process).cloned().map(LocalServer::new),
            tracer,
            sampler,
            untraced_because,
            meter,
            taps,
            collector: Collector::default(),
            context: Context {
                mode,
                simulated_disk_us: simulated_disk.map(|it| it.as_micros() as u64),
                ..Context::default()
            },
            marks: Vec::new(),
            mounts: Mounts::default(),
            left_changed: LeftChanged::default(),
            writes_asynchronously: false,
        }
    }

    /// Takes the first reading, from which the first interval counts.
    pub async fn begin(&mut self) -> Arc<Context> {
        self.cut().await;
        self.context.notices.extend(self.left_changed.first_notice().await);
        let start = Report { context: Arc::new(self.context.clone()), ..Report::default() };
        self.taps.feed(&start);
        start.context
    }

    pub async fn run(
        mut self,
        schedule: Schedule,
        mut orders: mpsc::Receiver<Order>,
        outbox: mpsc::Sender<Delivery>,
    ) {
        let started = Instant::now();
        let mut next_cut = schedule.cut_after(started, started);
        let mut next_check = Instant::now();
        let mut drain_period = DRAIN_PERIOD;
        let mut unsent: Option<Delivery> = None;
        loop {
            let is_polling = self.tracer.is_some() || unsent.is_some();
            let wake =
                if is_polling { next_cut.min(Instant::now() + drain_period) } else { next_cut };
            let order = tokio::select! {
                order = orders.recv() => Some(order.unwrap_or(Order::Finish)),
                () = sleep_until(wake) => None,
            };
            let drained =
                self.tracer.as_mut().map_or(0, |it| it.drain(|event| self.collector.record(event)));
            drain_period =
                if drained > BUSY_SYNCS_PER_DRAIN { BUSY_DRAIN_PERIOD } else { DRAIN_PERIOD };

            let mut is_last = matches!(order, Some(Order::Finish));
            if Instant::now() >= next_check {
                is_last |= !self.follow_restart();
                next_check = Instant::now() + LIVENESS_PERIOD;
            }
            let was_requested = matches!(order, Some(Order::Cut));
            if let Some(Order::Mark(change)) = order {
                self.marks.push(change);
            }
            if is_last || was_requested || Instant::now() >= next_cut {
                let report = self.cut().await;
                self.taps.feed(&report);
                let delivery =
                    unsent.get_or_insert(Delivery { report: Report::default(), was_requested });
                delivery.report.merge(&report);
                delivery.was_requested |= was_requested;
                let is_off_beat = was_requested || next_cut.elapsed() > schedule.interval / 2;
                next_cut = schedule
                    .cut_after(if is_off_beat { Instant::now() } else { next_cut }, started);
            }
            if is_last {
                break;
            }
            unsent = unsent.and_then(|it| outbox.try_send(it).err()).map(|full| full.into_inner());
        }
        if let Some(sampler) = self.sampler.take() {
            sampler.close().await;
        }
        drop(take(&mut self.taps));
        if let Some(delivery) = unsent {
            let _ = outbox.send(delivery).await;
        }
        // Detaching takes a moment, which nobody has to wait for.
        drop(outbox);
    }

    /// Returns false when the traced process has ended, and is not a server that could come back.
    fn follow_restart(&mut self) -> bool {
        let (Some(tracer), Some(server)) = (&mut self.tracer, &mut self.server) else {
            return true;
        };
        match server.current() {
            Some(process) if tracer.process() == Some(&process) => {}
            Some(process) => self.follow(process),
            None if server.process.is_named_like_a_server() || self.context.server.is_some() => {
                tracer.release();
            }
            None => return false,
        }
        true
    }

    fn follow(&mut self, process: crate::host::Process) {
        if self.tracer.as_mut().is_some_and(|tracer| tracer.follow(process.clone()).is_ok()) {
            self.marks.push(Mark::Restart { pid: process.pid });
            self.server = Some(LocalServer::new(process));
        }
    }

    /// Ends the interval at the moment that the counters are read, by the events' own timestamps.
    async fn cut(&mut self) -> Report {
        let due_ns = clock::kernel_ns();
        let mut held = Vec::new();
        let sample = self.sample_while_draining(&mut held).await;
        self.context.notices =
            self.untraced_because.clone().into_iter().chain(self.taps.problem()).collect();
        let sample = sample.map(|sample| self.adopt(sample?)).transpose();
        let sample = sample.unwrap_or_else(|problem| {
            self.context.notices.push(problem);
            None
        });
        self.context.settings_are_stale = sample.is_none();
        let at_ns = sample.as_ref().map_or(due_ns, |sample| sample.at_ns);
        let load = self.meter.take();
        let mut traced = self.tracer.as_mut().map(|it| it.cut(at_ns, |event| held.push(event)));
        let needs_write_probes = sample.as_ref().is_some_and(|sample| sample.log_writes_are_syncs);
        if let (Some(traced), Some(tracer)) = (&mut traced, &self.tracer) {
            traced.missed_writes |= needs_write_probes && tracer.sync_writes().is_none();
            traced.has_async_writes = self.writes_asynchronously && tracer.sync_writes().is_some();
        }
        self.describe_tracing();

        let (before, after): (Vec<_>, Vec<_>) = held.into_iter().partition(|it| it.end_ns <= at_ns);
        before.into_iter().for_each(|event| self.collector.record(event));
        let process = self.tracer.as_ref().and_then(Tracer::process);
        let mut interval = self.collector.cut(Cut {
            at_ns,
            unix_ms: clock::unix_ms().saturating_sub((clock::kernel_ns() - at_ns) / 1_000_000),
            expects_reading: self.sampler.is_some(),
            reading: sample.map(|sample| sample.reading),
            traced,
            mounts: process.map(|process| self.mounts.read(process)).unwrap_or_default(),
        });
        after.into_iter().for_each(|event| self.collector.record(event));
        interval.load = load;
        interval.marks = take(&mut self.marks);
        self.context.load = self.meter.running().map(RunningLoad::Live);
        Report { interval, context: Arc::new(self.context.clone()) }
    }

    async fn sample_while_draining(
        &mut self,
        held: &mut Vec<SyncEvent>,
    ) -> Option<Result<Sample, Notice>> {
        let mut sample = pin!(self.sampler.as_mut()?.sample());
        loop {
            tokio::select! {
                sample = &mut sample => return Some(sample),
                () = sleep(BUSY_DRAIN_PERIOD) => {
                    self.tracer.as_mut().map(|tracer| tracer.drain(|event| held.push(event)));
                }
            }
        }
    }

    /// Takes over what a sample says of the server, unless it is not the traced one.
    fn adopt(&mut self, sample: Sample) -> Result<Sample, Notice> {
        if let Some(tracer) = &self.tracer {
            match (tracer.process().filter(|it| it.is_alive()), &sample.process) {
                (None, Some(process)) => self.follow(process.clone()),
                (Some(traced), answering) if answering.as_ref() != Some(traced) => {
                    return Err(Notice::OtherServer {
                        address: sample.server.address(),
                        traced_pid: traced.pid,
                    });
                }
                _ => {}
            }
        }
        self.context.notices.extend(self.left_changed.notice(&sample));
        self.context.pid = sample.process.as_ref().map(|process| process.pid);
        self.context.server = Some(sample.server.clone());
        self.context.settings = Some(sample.settings.clone());
        self.context.notices.extend(sample.counter_caveat.map(Notice::Counter));
        self.context.notices.extend_from_slice(&sample.notices);
        self.writes_asynchronously = sample.writes_asynchronously;
        self.collector.layout.clone_from(&sample.layout);
        Ok(sample)
    }

    fn describe_tracing(&mut self) {
        let Some(tracer) = &self.tracer else { return };
        self.context.pid = tracer.process().map(|process| process.pid);
        let notices = &mut self.context.notices;
        if tracer.process().is_none() {
            notices.insert(0, Notice::ProcessEnded);
        }
        match tracer.sync_writes() {
            Some(Err(error)) => {
                notices.push(Notice::SyncWritesUntraced { cause: format!("{error:#}") })
            }
            Some(Ok(())) if self.writes_asynchronously => notices.push(Notice::AsyncWritesUntraced),
            _ => {}
        }
    }
}
