//! Reads the probe, the server and the host, and hands what they say to the builder.

use std::{mem::take, pin::pin, time::Duration};

use futures_util::future::OptionFuture;
use tokio::time::sleep;

use super::{
    Schedule, Subject,
    attention::Attention,
    cut::{IntervalBuilder, Observations, Tracing},
    deep::Deep,
    host_sampler::HostSampler,
    left_changed::LeftChanged,
    restarts::Restarts,
    sources::Sources,
};
use crate::{
    analysis::{Suspicions, VerdictSmoother},
    host::{Process, clock},
    lab::{demo::Volume, load::Meter},
    model::{Context, Hit, Mark, Mode, Notice, PerSecond, Report, Signal, Snapshot, SyncEvent},
    mysql::{Look, Sample, Sampler},
    trace::{Demand, Hook, Tracer},
};

const DRAIN_PERIOD_WHILE_SAMPLING: Duration = Duration::from_millis(10);

/// What was drained while the counters were being read.
#[derive(Default)]
struct Held {
    syncs: Vec<SyncEvent>,
    hits: Vec<Hit>,
}

pub struct Instruments {
    tracer: Option<Tracer>,
    sampler: Option<Sampler>,
    untraced_because: Option<Notice>,
    awaits_a_process: bool,
    hook: Option<Hook>,
    /// The server's, as of the last cut at which it was known.
    process: Option<Process>,
    pub deep: Deep,
    pub marks: Vec<Mark>,
    meter: Meter,
    builder: IntervalBuilder,
    host: HostSampler,
    restarts: Restarts,
    left_changed: LeftChanged,
    simulated_disk: Option<Volume>,
    /// Its verdict only decides how hard to look.
    judge: VerdictSmoother,
    attention: Attention,
    may_look: bool,
    has_begun: bool,
    /// When the look that is under way was asked for.
    asked_ns: Option<u64>,
}

impl Instruments {
    pub fn new(
        Sources { tracer, sampler, untraced_because, awaits_a_process }: Sources,
        subject: &Subject,
        meter: Meter,
        schedule: Schedule,
    ) -> Self {
        let context = Context {
            mode: if tracer.is_some() { Mode::Ebpf } else { Mode::Counters },
            ..Context::default()
        };
        Self {
            restarts: Restarts::new(tracer.as_ref()),
            tracer,
            sampler,
            untraced_because,
            awaits_a_process,
            hook: subject.hook,
            process: None,
            deep: Deep::new(subject.deep),
            marks: Vec::new(),
            meter,
            builder: IntervalBuilder::new(context, schedule.pause_threshold),
            host: HostSampler::new(subject.simulated_counters.clone()),
            simulated_disk: subject.simulated_disk.clone(),
            left_changed: LeftChanged::default(),
            judge: VerdictSmoother::default(),
            attention: Attention::default(),
            may_look: schedule.looks_between_cuts,
            has_begun: false,
            asked_ns: None,
        }
    }

    pub async fn begin(&mut self, problem: Option<Notice>) -> Context {
        let (mut first, _) = self.cut(Duration::MAX, problem.clone()).await;
        // That reading has told which probes fit, and they too have to be there from the start.
        if self.steer_deep(true) {
            (first, _) = self.cut(Duration::MAX, problem).await;
        }
        // That interval has no figures.
        self.judge = VerdictSmoother::default();
        self.has_begun = true;
        let mut context = std::sync::Arc::unwrap_or_clone(first.context);
        context.notices.extend(self.left_changed.first_notice().await);
        context
    }

    pub fn is_tracing(&self) -> bool {
        self.tracer.is_some()
    }

    pub fn is_deep(&self) -> bool {
        self.tracer.as_ref().and_then(Tracer::commit_probes_cost_ns).is_some()
    }

    /// Returns when the ring is filling, or a look at the sessions has come back.
    pub async fn news(&mut self) {
        let look = tokio::select! {
            Some(()) = OptionFuture::from(self.tracer.as_mut().map(Tracer::filling)) => return,
            Some(Some(look)) = OptionFuture::from(self.sampler.as_mut().map(|it| it.looks.recv())) => look,
            else => std::future::pending().await,
        };
        self.drain();
        self.take_look(look);
    }

    pub fn drain(&mut self) {
        let Some(tracer) = &mut self.tracer else { return };
        tracer.drain(|event| self.builder.record(event));
        self.builder.follow_commits(tracer.take_hits(), clock::kernel_ns());
        self.deep.enforce_budget(tracer);
    }

    pub fn steer_deep(&mut self, is_cut_due: bool) -> bool {
        let is_new = self.deep.steer(self.tracer.as_mut(), &self.builder.context, is_cut_due);
        if is_new {
            self.builder.forget_commits();
        }
        is_new
    }

    /// Returns false when there is nothing left to watch.
    pub fn follow_restart(&mut self) -> bool {
        // A process that has just committed is alive, and asking /proc costs more than a drain.
        if self.builder.overdue_ns() > Some(clock::kernel_ns()) {
            return true;
        }
        let has_answered = self.builder.context.server.is_some();
        self.tracer.as_mut().is_none_or(|tracer| self.restarts.check(tracer, has_answered))
    }

    pub async fn log_out(&mut self) {
        if let Some(sampler) = self.sampler.take() {
            sampler.close().await;
        }
    }

    pub fn until_the_next_look(&self) -> Option<Duration> {
        let due_ns =
            self.attention.next_look_ns(self.builder.overdue_ns()).filter(|_| self.may_look)?;
        Some(Duration::from_nanos(due_ns.saturating_sub(clock::kernel_ns())))
    }

    /// While the last look is still out, the process itself tells whether it can answer.
    pub fn look_if_due(&mut self) {
        if self.until_the_next_look() != Some(Duration::ZERO) {
            return;
        }
        let now_ns = clock::kernel_ns();
        self.attention.rest(now_ns, Duration::ZERO);
        self.host.look_at_the_devices();
        match (&self.sampler, self.asked_ns) {
            (Some(sampler), None) => {
                let is_overdue =
                    self.builder.overdue_ns().is_some_and(|overdue_ns| overdue_ns <= now_ns);
                sampler.ask_for_a_look(is_overdue);
                self.asked_ns = Some(now_ns);
                if is_overdue {
                    self.look_at_the_process(now_ns, 0);
                }
            }
            (Some(_), Some(asked_ns)) => self.look_at_the_process(now_ns, now_ns - asked_ns),
            (None, _) => {
                self.look_at_the_process(now_ns, 0);
                self.attention.see(
                    &Snapshot { at_ns: now_ns, ..Snapshot::default() },
                    self.builder.overdue_ns(),
                );
            }
        }
    }

    fn look_at_the_process(&mut self, at_ns: u64, silence_ns: u64) {
        let Some(process) = &self.process else { return };
        let mut levels = self.host.why_silent(process, Duration::from_nanos(silence_ns));
        if silence_ns > 0 {
            levels.insert(Signal::AnswerDelay, silence_ns as f64 / 1e3);
        }
        if !levels.is_empty() {
            self.builder.see(Snapshot::of(at_ns, levels));
        }
    }

    fn take_look(&mut self, (snapshots, rest): Look) {
        self.asked_ns = None;
        self.attention.rest(clock::kernel_ns(), rest);
        for mut snapshot in snapshots {
            self.look_for_a_hung_write(&mut snapshot);
            self.attention.see(&snapshot, self.builder.overdue_ns());
            self.builder.see(snapshot);
        }
    }

    fn look_for_a_hung_write(&mut self, Snapshot { at_ns, levels, .. }: &mut Snapshot) {
        let is_overdue = self.builder.overdue_ns().is_some_and(|overdue_ns| overdue_ns <= *at_ns);
        let Some(server) = self.process.as_ref().filter(|_| is_overdue) else { return };
        let layout = &self.builder.collector.layout;
        if levels.get(&Signal::Committing) > Some(&0.0)
            && let Some(writing @ 0.0) = levels.get_mut(&Signal::CommitsWriting)
            && self.host.is_in_a_log_write(server, layout)
        {
            *writing = 1.0;
        }
        // A snapshot's freeze is often over before the next cut.
        if levels.get(&Signal::CommitsWriting) > Some(&0.0) {
            self.host.suspicions.blocked_writes = true;
            self.host.look_into_suspicions(server, layout);
        }
    }

    /// Reads every source. The report comes with the rest that the server has asked for.
    pub async fn cut(&mut self, interval: Duration, problem: Option<Notice>) -> (Report, Duration) {
        let (asked_ns, mut held) = (clock::kernel_ns(), Held::default());
        let sample = match (self.sample_while_draining(&mut held).await, &mut self.tracer) {
            (Some(Ok(sample)), Some(tracer)) => {
                Some(self.restarts.if_from_traced_process(tracer, sample))
            }
            (other, _) => other,
        };
        if let Some(look) = self.sampler.as_mut().and_then(|sampler| sampler.looks.try_recv().ok())
        {
            self.take_look(look);
        }
        let mut notices = Vec::from_iter(self.untraced_because.clone());
        notices.extend(problem);
        notices.extend(self.deep.problem.clone());
        let (mut at_ns, mut rest) = (clock::kernel_ns(), Duration::ZERO);
        let mut latest = None;
        match &sample {
            Some(Ok(sample)) => {
                (at_ns, rest, latest) =
                    (sample.at_ns, sample.rest, sample.snapshots.last().cloned());
                notices.extend((rest > interval).then_some(Notice::AskedSeldom));
                notices.extend(self.left_changed.notice(sample));
                self.process.clone_from(&sample.process);
            }
            Some(Err(Notice::NotAnswering)) => {
                // It has been silent since it was asked, for what is taken to be the same reason.
                let silence_ns = at_ns - self.asked_ns.unwrap_or(asked_ns);
                for moment_ns in [asked_ns, at_ns - 1] {
                    self.look_at_the_process(moment_ns, silence_ns);
                }
            }
            _ => {}
        }
        let report = self.build(at_ns, sample, held, notices);
        self.deep.take_turns(&report.interval, self.builder.needs_every_commit());
        self.attend_to(&report, latest);
        if let Some(process) = self.process.clone().filter(|_| self.awaits_a_process) {
            self.awaits_a_process = false;
            let failure = self.begin_tracing(process, at_ns).err();
            self.untraced_because =
                failure.map(|error| Notice::CountersOnly { cause: format!("{error:#}") });
        }
        (report, rest)
    }

    fn begin_tracing(&mut self, process: Process, last_cut_ns: u64) -> anyhow::Result<()> {
        let mut tracer = Tracer::attach(self.hook)?;
        // The time from there until it follows the process is then a gap.
        tracer.cut(last_cut_ns, drop);
        tracer.follow(process)?;
        (self.restarts, self.builder.context.mode) = (Restarts::new(Some(&tracer)), Mode::Ebpf);
        self.tracer = Some(tracer);
        if let Some(sampler) = &mut self.sampler {
            sampler.counts_syncs = false;
        }
        Ok(())
    }

    fn build(
        &mut self,
        at_ns: u64,
        sample: Option<Result<Sample, Notice>>,
        mut held: Held,
        mut notices: Vec<Notice>,
    ) -> Report {
        let load = self.meter.take();
        let tracing = self.tracer.as_mut().map(|tracer| Tracing {
            traced: tracer.cut(at_ns, |event| held.syncs.push(event)),
            pid: tracer.process().map(|process| process.pid),
            sync_writes: tracer.sync_writes(),
        });
        if let Some(tracer) = &mut self.tracer {
            notices.extend(tracer.fault.take());
            notices.extend(tracer.stacks.is_none().then_some(Notice::StacksHidden));
            held.hits.extend(tracer.take_hits());
            self.process = tracer.process().cloned();
        } else if !matches!(sample, Some(Ok(_))) {
            self.process.take_if(|process| !process.is_alive());
        }
        let host = self.process.as_ref().map(|server| self.host.read(server));
        self.builder.context.simulated_disk_us =
            self.simulated_disk.as_ref().map(|disk| disk.speed().latency.as_micros() as u64);
        self.builder.cut(Observations {
            at_ns,
            unix_ms: clock::unix_ms().saturating_sub((clock::kernel_ns() - at_ns) / 1_000_000),
            sample,
            tracing,
            held: held.syncs,
            hits: held.hits,
            are_probes_resting: self.deep.is_resting(),
            probed: self.tracer.as_mut().and_then(Tracer::cut_commits),
            host: host.unwrap_or_default(),
            load,
            running_load: self.meter.running(),
            marks: [take(&mut self.marks), take(&mut self.restarts.marks)].concat(),
            notices,
        })
    }

    fn attend_to(&mut self, report: &Report, latest: Option<Snapshot>) {
        let Report { interval, context } = report;
        self.judge.push(report);
        let is_wanted = self.judge.wants_a_closer_look();
        let rate = interval.commit_rate().or(interval.syncs_per_second());
        let rate = PerSecond(rate.unwrap_or(0.0));
        self.attention.at_a_cut(is_wanted, self.judge.limit(), rate, context.has_thread_pool());
        if let Some(snapshot) = latest {
            self.attention.see(&snapshot, None);
        }
        if let Some(tracer) = &self.tracer {
            // The first interval has no syncs yet to tell by.
            let wants_more = self.builder.collector.wants_sleep_samples || !self.has_begun;
            let is_trouble = self.judge.verdict().is_some_and(|it| it.state.is_trouble());
            tracer.sample_sleeps(Demand { wants_more, is_trouble });
        }
        if let Some(server) = &self.process {
            let may_be_trouble = self.attention.next_look_ns(None).is_some();
            self.host.devices.clone_from(&interval.devices);
            self.host.suspicions = Suspicions::of(interval, may_be_trouble);
            self.host.look_into_suspicions(server, &self.builder.collector.layout);
        }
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
}
