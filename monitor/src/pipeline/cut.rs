//! The cut: from all that was observed at the end of an interval to that interval's report.
//!
//! The counters and the probe are read at different moments, and the server commits in between.
//! The interval therefore ends when the counter was read, and the syncs that ended later go to the
//! next one. That way both sides of a ratio cover the same time.
//!
//! Nothing here does I/O or reads a clock.

use std::{mem::take, sync::Arc, time::Duration};

use super::{
    commit_tracker::{CommitCut, CommitTracker},
    host_sampler::HostFigures,
    stall_tracker::StallTracker,
};
use crate::{
    analysis::{LargeWrites, RotationTimer, SyncCheck},
    model::{
        Accounts, Collector, Context, Cut, Hit, LoadStats, Mark, Notice, Owners, Probed, Report,
        RunningLoad, Shape, Sightings, Signal, Signals, Snapshot, SnapshotMean, SyncEvent, Traced,
    },
    mysql::Sample,
    trace::SyncWrites,
};

/// What one interval hands on to the next.
pub struct IntervalBuilder {
    pub collector: Collector,
    pub context: Context,
    /// As of the last sample.
    writes_asynchronously: bool,
    commits: CommitTracker,
    cross_check: SyncCheck,
    large_writes: LargeWrites,
    rotations: RotationTimer,
    snapshots: SnapshotMean,
    stalls: StallTracker,
}

#[derive(Default)]
pub struct Observations {
    /// The end of the interval, on the events' clock and on the wall's.
    pub at_ns: u64,
    pub unix_ms: u64,
    /// `None` when there is no login to ask with.
    pub sample: Option<Result<Sample, Notice>>,
    /// `None` when there is no probe.
    pub tracing: Option<Tracing>,
    /// The syncs that were drained since the counters were asked for, on either side of the end.
    pub held: Vec<SyncEvent>,
    /// Likewise for the probes on the commit path.
    pub hits: Vec<Hit>,
    pub probed: Option<Probed>,
    /// They are off only until their next turn.
    pub are_probes_resting: bool,
    pub host: HostFigures,
    pub load: Option<LoadStats>,
    pub running_load: Option<Shape>,
    pub marks: Vec<Mark>,
    /// Those that come from neither the sample nor the probe.
    pub notices: Vec<Notice>,
}

pub struct Tracing {
    pub traced: Traced,
    /// `None` between the end of a server's process and the start of its successor.
    pub pid: Option<u32>,
    pub sync_writes: SyncWrites,
}

impl IntervalBuilder {
    pub fn new(context: Context, pause_threshold: Duration) -> Self {
        let (collector, commits, cross_check, large_writes, rotations, snapshots) =
            Default::default();
        let stalls = StallTracker::new(pause_threshold);
        Self {
            collector,
            context,
            writes_asynchronously: false,
            commits,
            cross_check,
            large_writes,
            rotations,
            snapshots,
            stalls,
        }
    }

    pub fn record(&mut self, event: SyncEvent) {
        let role = self.collector.record(&event);
        self.stalls.see_sync(&event, role);
        self.commits.see_sync(&event, role);
        self.rotations.see_sync(&event, role);
    }

    pub fn see(&mut self, snapshot: Snapshot) {
        self.snapshots.push(snapshot.clone());
        self.stalls.finder.see_snapshot(snapshot);
    }

    /// When the flow of commits will look as if it had stopped, or did.
    pub fn overdue_ns(&self) -> Option<u64> {
        self.stalls.finder.flow.overdue_ns()
    }

    /// New probes know nothing of the commits that were under way.
    pub fn forget_commits(&mut self) {
        self.commits = CommitTracker::default();
    }

    /// Whether the count of transactions, the pauses or an experiment rest on the commit probes.
    pub fn needs_every_commit(&self) -> bool {
        !self.commits.is_the_counter_exact
            || !self.stalls.has_a_marker()
            || self.context.load.is_some()
    }

    pub fn follow_commits(&mut self, hits: Vec<Hit>, now_ns: u64) {
        self.stalls.see_hits(&hits);
        self.commits.follow(hits, now_ns);
    }

    pub fn cut(&mut self, seen: Observations) -> Report {
        self.context.notices = seen.notices;
        self.context.load = seen.running_load.map(RunningLoad::Live);
        let expects_reading = seen.sample.is_some();
        let mut sample = match seen.sample {
            Some(Ok(sample)) => Some(sample),
            Some(Err(problem)) => {
                self.context.notices.push(problem);
                None
            }
            None => None,
        };
        self.context.settings_are_stale = sample.is_none();
        let mut marks = Vec::new();
        if let Some(sample) = &sample {
            if let Some(before) = &self.context.settings {
                marks = Mark::of_changes(before, &sample.settings, sample.server.flavor);
            }
            self.adopt(sample);
        }
        marks.retain(|mark| !seen.marks.contains(mark));
        marks.extend(seen.marks);
        let traced = seen.tracing.map(|tracing| self.account_for(tracing, sample.as_ref()));

        let (inside, later): (Vec<_>, Vec<_>) =
            seen.held.into_iter().partition(|event| event.end_ns <= seen.at_ns);
        for event in inside {
            self.record(event);
        }
        self.stalls.see_hits(seen.hits.iter().filter(|hit| hit.at_ns <= seen.at_ns));
        for call in traced.iter().flat_map(|traced| &traced.in_flight) {
            self.stalls.see_unfinished(call, seen.at_ns, &self.collector.layout);
        }
        // Without an answer, nothing is known of the sessions from here on.
        let unknown = || vec![Snapshot { at_ns: seen.at_ns, ..Snapshot::default() }];
        let snapshots = sample.as_ref().map_or_else(unknown, |sample| sample.snapshots.clone());
        let (earlier, snapshots): (Vec<_>, Vec<_>) =
            snapshots.into_iter().partition(|snapshot| snapshot.at_ns < seen.at_ns);
        earlier.into_iter().for_each(|snapshot| self.see(snapshot));
        let work = sample.as_ref().map(|sample| sample.reading.work);
        let owners: Owners = sample.as_mut().map(|it| take(&mut it.owners)).unwrap_or_default();
        let mut sightings = seen.host.sightings;
        if let Some(sample) = &sample {
            sightings.channels.clone_from(&sample.sightings.channels);
        }
        let mut interval = self.collector.cut(Cut {
            at_ns: seen.at_ns,
            unix_ms: seen.unix_ms,
            expects_reading,
            reading: sample.map(|sample| sample.reading),
            traced,
            storage: seen.host.storage,
        });
        interval.signals.merge(&seen.host.signals);
        let (signals, accounts, suspects) = self.snapshots.take(seen.at_ns);
        interval.signals.merge(&signals);
        limit_to_the_timed_row_waits(&mut interval.signals, snapshots.last());
        interval.accounts = accounts;
        interval.sightings = Sightings { suspects, ..sightings };
        // The sample's own snapshot comes just after the end, and a name should not wait an interval.
        snapshots.iter().for_each(|snapshot| interval.sightings.suspects.merge(&snapshot.suspects));
        for sync in interval.syncs.iter_mut().flat_map(|syncs| &mut syncs.slowest) {
            sync.owner = owners.get(&sync.thread_id).cloned();
        }
        snapshots.into_iter().for_each(|snapshot| self.see(snapshot));
        let cut = CommitCut {
            at_ns: seen.at_ns,
            hits: seen.hits,
            probed: seen.probed,
            doubts_only_rollbacks: self.collector.doubts_only_rollbacks(),
            owners: &owners,
        };
        self.commits.cut(cut, &mut interval, &mut self.context);
        interval.accounts.keep_the_busiest(Accounts::MOST_AT_ONCE);
        self.cross_check.apply(work, &mut interval, &mut self.context);
        // The demo's simulated disk has none, and the header says what it is.
        if self.collector.lacks_a_device() && self.context.simulated_disk_us.is_none() {
            self.context.notices.push(Notice::NoDevice);
        }
        self.large_writes.annotate(&mut interval, &self.context);
        self.rotations.annotate(&mut interval);
        self.stalls.cut(seen.at_ns, &mut interval, &self.context);
        if seen.are_probes_resting {
            // The timeline keeps the last slice that has commits.
            (self.context.is_deep, interval.slices) = (true, Default::default());
        }
        for event in later {
            self.record(event);
        }
        interval.load = seen.load;
        interval.marks = marks;
        Report { interval, context: Arc::new(self.context.clone()) }
    }

    /// Takes over what a sample says of the server.
    fn adopt(&mut self, sample: &Sample) {
        self.context.pid = sample.process.as_ref().map(|process| process.pid);
        self.context.server = Some(sample.server.clone());
        self.context.has_replicas = sample.has_replicas.or(self.context.has_replicas);
        self.context.settings = Some(sample.settings.clone());
        self.context.notices.extend(sample.counter_caveat.map(Notice::Counter));
        self.context.notices.extend_from_slice(&sample.notices);
        self.writes_asynchronously = sample.writes_asynchronously;
        self.collector.layout.clone_from(&sample.layout);
    }

    /// Notes which syncs the probe cannot have seen.
    fn account_for(&mut self, tracing: Tracing, sample: Option<&Sample>) -> Traced {
        let Tracing { mut traced, pid, sync_writes } = tracing;
        self.context.pid = pid;
        let notices = &mut self.context.notices;
        if pid.is_none() {
            notices.insert(0, Notice::ProcessEnded);
        }
        traced.has_async_writes =
            self.writes_asynchronously && sync_writes != SyncWrites::NoSuchFile;
        match sync_writes {
            // The server can know of such a log before the scan of its descriptors has found it.
            SyncWrites::NoSuchFile => {
                traced.missed_some |= sample.is_some_and(|sample| sample.log_writes_are_syncs);
            }
            SyncWrites::Traced if self.writes_asynchronously => {
                notices.push(Notice::AsyncWritesUntraced)
            }
            SyncWrites::Traced => {}
            SyncWrites::Untraced { cause } => notices.push(Notice::SyncWritesUntraced { cause }),
        }
        traced
    }
}

/// A snapshot that meets a wait of a millisecond stands for up to a second. Once nobody waits for a
/// row, InnoDB has timed every wait.
fn limit_to_the_timed_row_waits(signals: &mut Signals, closing: Option<&Snapshot>) {
    if closing.and_then(|snapshot| snapshot.levels.get(&Signal::LockWaiters)) == Some(&0.0)
        && let Some(millis) = signals.total(Signal::LockWaitMillis)
    {
        signals.limit(Signal::LockWaiters, millis / 1e3);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{model::*, mysql::StartTime, testing};

    const SECOND: u64 = 1_000_000_000;

    fn sample(commits: u64) -> Sample {
        let counter = TransactionCounter::new(TransactionSource::GtidExecuted, commits, true);
        Sample {
            at_ns: 0,
            reading: Reading { transactions: Some(counter), ..Reading::default() },
            snapshots: Vec::new(),
            sightings: Sightings::default(),
            owners: Owners::new(),
            server: testing::server(Flavor::MySQL),
            started: StartTime { earliest_unix: 0, latest_unix: 0 },
            settings: testing::durable_settings(),
            process: None,
            has_replicas: None,
            layout: Arc::default(),
            writes_asynchronously: false,
            log_writes_are_syncs: false,
            counter_caveat: None,
            notices: Vec::new(),
            rest: std::time::Duration::ZERO,
        }
    }

    /// A traced server at this second, with binlog syncs that ended at these times.
    fn seen(second: u64, sample: Result<Sample, Notice>, sync_ends_ns: &[u64]) -> Observations {
        let sync = |&end_ns| SyncEvent {
            file: Some(FileName { path: "/data/binlog.000001".into(), is_directory: false }),
            start_ns: 0,
            end_ns,
            errno: 0,
            waits: None,
            thread_id: 1,
            thread_name: [0; 16],
        };
        let sync_writes = SyncWrites::NoSuchFile;
        Observations {
            at_ns: second * SECOND,
            sample: Some(sample),
            tracing: Some(Tracing { traced: Traced::default(), pid: Some(7), sync_writes }),
            held: sync_ends_ns.iter().map(sync).collect(),
            ..Observations::default()
        }
    }

    fn begun() -> IntervalBuilder {
        let mut builder = IntervalBuilder::new(Context::default(), Duration::from_millis(100));
        builder.cut(seen(0, Ok(sample(0)), &[]));
        builder
    }

    #[test]
    fn a_sync_that_ended_after_the_counter_was_read_goes_to_the_next_interval() {
        let mut builder = begun();
        let first = builder.cut(seen(1, Ok(sample(8)), &[SECOND - 1, SECOND + 1, SECOND])).interval;
        let second = builder.cut(seen(2, Ok(sample(11)), &[])).interval;
        assert_eq!(first.transactions_per(Role::Binlog), Some(4.0));
        assert_eq!(second.transactions_per(Role::Binlog), Some(3.0));
    }

    #[test]
    fn without_an_answer_the_syncs_still_count_and_the_rest_is_unknown() {
        let mut builder = begun();
        let Report { interval, context } = builder.cut(seen(1, Err(Notice::NotAnswering), &[1, 2]));
        assert_eq!((interval.syncs_per_second(), interval.gap_seconds), (Some(2.0), 1.0));
        assert_eq!((interval.transactions_per_second(), context.settings_in_force()), (None, None));
        assert_eq!(context.notices, [Notice::NotAnswering]);

        let context = builder.cut(seen(2, Ok(sample(9)), &[])).context;
        assert!(context.notices.is_empty() && context.settings_in_force().is_some());
    }

    #[test]
    fn a_change_of_setting_is_marked_once_whoever_made_it() {
        let lax = Mark::Variable(Assignment { name: "sync_binlog", value: 0 });
        for own_marks in [vec![], vec![lax.clone()]] {
            let mut builder = begun();
            let mut marks_at = |second, marks| {
                let settings = Settings { sync_binlog: Some(0), ..testing::durable_settings() };
                let observations = seen(second, Ok(Sample { settings, ..sample(1) }), &[]);
                builder.cut(Observations { marks, ..observations }).interval.marks
            };
            assert_eq!([marks_at(1, own_marks), marks_at(2, vec![])], [vec![lax.clone()], vec![]]);
        }
    }

    #[test]
    fn a_short_wait_for_a_row_that_a_sample_met_is_not_taken_for_a_long_one() {
        for (waiters_after, mean) in [(0.0, 0.004), (1.0, 1.0)] {
            let mut builder = begun();
            let mut cut = |second: u64, waiters, millis| {
                let mut sample = sample(second);
                sample.reading.levels.insert(Signal::LockWaitMillis, millis);
                let levels = Levels::from([(Signal::LockWaiters, waiters)]);
                sample.snapshots = vec![Snapshot::of(second * SECOND, levels)];
                builder.cut(seen(second, Ok(sample), &[])).interval
            };
            cut(1, 1.0, 0.0);
            assert_eq!(cut(2, waiters_after, 4.0).signals.rate(Signal::LockWaiters), Some(mean));
        }
    }

    #[test]
    fn the_end_of_the_process_is_said_first() {
        let mut observations = seen(1, Err(Notice::NotAnswering), &[]);
        observations.tracing.as_mut().unwrap().pid = None;
        let context = begun().cut(observations).context;
        assert_eq!(context.notices, [Notice::ProcessEnded, Notice::NotAnswering]);
        assert_eq!(context.pid, None);
    }

    #[test]
    fn syncs_are_a_lower_bound_when_writes_may_go_unseen() {
        use SyncWrites::{NoSuchFile, Traced};
        let lower_bound = Precision::LowerBound;
        for (log_writes_are_syncs, writes_asynchronously, sync_writes, precision, notice) in [
            (false, true, NoSuchFile, Precision::Exact, None),
            (true, false, Traced, Precision::Exact, None),
            (true, false, NoSuchFile, lower_bound, None),
            (true, true, Traced, lower_bound, Some(Notice::AsyncWritesUntraced)),
        ] {
            let sample = Sample { log_writes_are_syncs, writes_asynchronously, ..sample(1) };
            let mut observations = seen(1, Ok(sample), &[1]);
            observations.tracing.as_mut().unwrap().sync_writes = sync_writes;
            let Report { interval, context } = begun().cut(observations);
            assert_eq!(
                (interval.sync_precision(), context.notices.first()),
                (precision, notice.as_ref())
            );
        }
    }
}
