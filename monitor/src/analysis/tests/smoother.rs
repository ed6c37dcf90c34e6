//! What the verdict makes of one second after another.

use super::second::*;
use crate::{
    analysis::{Slowness, State, Verdict, VerdictSmoother, Wait},
    model::*,
    testing,
};

#[derive(Default)]
struct Run {
    smoother: VerdictSmoother,
    total: Report,
}

impl Run {
    fn healthy() -> Self {
        let mut run = Self::default();
        run.push_times(8, CALM.interval(), CALM.context());
        run
    }

    fn push(&mut self, interval: Interval, context: Context) -> Verdict {
        let end_unix_ms = self.total.interval.end_unix_ms + 1_000;
        let report =
            Report { interval: Interval { end_unix_ms, ..interval }, context: context.into() };
        self.total.merge(&report);
        self.smoother.push(&report).clone()
    }

    fn push_times(&mut self, times: u32, interval: Interval, context: Context) -> Verdict {
        for _ in 1..times {
            self.push(interval.clone(), context.clone());
        }
        self.push(interval, context)
    }

    fn summary(&self) -> Verdict {
        self.smoother.overall(&self.total.interval, &self.total.context)
    }
}

const CALM: Second = Second { transactions: 200, writers: 0.1, log_syncs: (200, 300), ..FAST };
/// Each client comes at its own time, and so waits for half of a delay of 100 ms.
const DELAYED: Second = Second { writers: 10.5, log_syncs: (10, 300), ..CALM };

fn with_a_delay() -> Context {
    let mut context = DELAYED.context();
    context.settings.as_mut().unwrap().group_commit =
        Some(GroupCommit { delay_us: 100_000, count: 0 });
    context
}

fn slowness(verdict: Verdict) -> Slowness {
    match verdict.state {
        State::Slow(slow) => *slow,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_delay_that_has_been_undone_still_explains_its_own_time() {
    let mut run = Run::healthy();
    run.push_times(6, DELAYED.interval(), with_a_delay());
    let marks = vec![Mark::GroupCommit(GroupCommit::default(), Flavor::MySQL)];
    let undoing = run.push(Interval { marks, ..DELAYED.interval() }, CALM.context());
    assert_eq!(undoing.name(), "commit_delay");
    assert_eq!(run.push(CALM.interval(), CALM.context()).name(), "healthy");

    let summary = slowness(run.summary());
    assert!(summary.wait == Wait::CommitDelay && summary.share > 0.9, "{summary:?}");
}

#[test]
fn those_that_join_a_group_late_wait_for_less_than_its_delay() {
    let slow = slowness(Run::healthy().push_times(4, DELAYED.interval(), with_a_delay()));
    assert_eq!(slow.write_time.map(|time| time.0.round()), Some(52_500.0));
}

/// A run in which commits have just stopped for two seconds, from its eighth on.
fn after_a_stall() -> Run {
    let (mut run, stall) = (Run::healthy(), testing::stalls().remove(0));
    let stopped = Second { transactions: 0, writers: 24.0, log_syncs: (0, 0), ..CALM };
    let stall = Stall { start_unix_ms: 8_000, seconds: 1.0, is_over: false, ..stall };
    run.push(Interval { stalls: vec![stall.clone()], ..stopped.interval() }, CALM.context());
    let stalls = vec![Stall { seconds: 2.0, is_over: true, ..stall }];
    run.push(Interval { stalls, ..stopped.interval() }, CALM.context());
    run
}

#[test]
fn a_summary_dates_a_stall_from_its_own_start() {
    assert_eq!(after_a_stall().summary().since_unix_ms, 8_000);
}

#[test]
fn a_stall_stays_the_verdict_while_its_clients_catch_up() {
    let queued = &[(Signal::CommitsAwaitingCpu, 14.0), (Signal::CommitsRunning, 1.0)];
    let rush =
        Second { transactions: 500, writers: 20.0, log_syncs: (100, 300), ..CALM }.with(queued);
    assert_eq!(Run::healthy().push_times(2, rush.interval(), CALM.context()).name(), "cpu");
    assert_eq!(after_a_stall().push_times(2, rush.interval(), CALM.context()).name(), "stall");
}

#[test]
fn one_writer_that_is_met_by_chance_does_not_change_a_healthy_time() {
    let time = |writers: f64| {
        let mut interval = Second { writers: 0.0, ..CALM }.interval();
        interval.signals.add(Signal::WritersSeen, 0.0, 1.0);
        let mut run = Run::default();
        run.push_times(8, interval.clone(), CALM.context());
        interval.signals.add(Signal::ActiveWriters, writers, 0.0);
        match run.push(interval, CALM.context()).state {
            State::Healthy { write_time: Some(time), .. } => time.0.round(),
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(time(1.0), time(0.0));
}

#[test]
fn a_huge_transactions_bytes_are_nobody_elses_though_they_reach_the_disk_later() {
    let mut smoother = VerdictSmoother::default();
    let reports = testing::recorded("huge-transaction.fsr");
    let names = Vec::from_iter(reports[1..].iter().map(|report| smoother.push(report).name()));
    assert_eq!(names[3..], ["large_transaction"; 4]);
}

#[test]
fn a_series_of_pauses_outlasts_one_change_but_not_a_change_before_each() {
    for (changes, expects_another) in [(&[][..], true), (&[45], true), (&[18, 38, 58], false)] {
        let mut run = Run::healthy();
        for second in 9..=70 {
            let pause = (second % 20 == 0).then(|| Stall {
                start_unix_ms: second * 1_000 - 800,
                seconds: 0.6,
                is_exact: true,
                is_over: true,
                finding: Cause::LargeTransaction.into(),
            });
            let marks = Vec::from_iter(changes.contains(&second).then_some(Mark::LoadOff));
            let interval = Interval { pauses: Vec::from_iter(pause), marks, ..CALM.interval() };
            run.push(interval, CALM.context());
        }
        let state = &run.smoother.verdict().unwrap().state;
        assert_eq!(matches!(state, State::Paused(_)), expects_another, "{changes:?}");
    }
}

/// The probes' turns change which instrument times the commits, and must not pass for a trouble.
#[test]
fn probing_in_turns_makes_no_healthy_server_slow() {
    let (folder, mut judged) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/situations"), 0);
    for file in std::fs::read_dir(folder).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        if !name.ends_with("--deep.fsr") {
            continue;
        }
        let reports = crate::testing::recorded(&format!("situations/{name}"));
        let troubles = |phase: Option<usize>| {
            let mut smoother = VerdictSmoother::default();
            let judge = |(index, report): (usize, &Report)| {
                let mut report = report.clone();
                report.interval.commits.take_if(|_| phase.is_some_and(|it| (index + it) % 10 >= 2));
                smoother.push(&report).state.is_trouble()
            };
            reports[1..].iter().enumerate().map(judge).filter(|&is_trouble| is_trouble).count()
        };
        if troubles(None) == 0 {
            assert_eq!([0, 3, 6].map(|phase| troubles(Some(phase))), [0; 3], "{name}");
            judged += 1;
        }
    }
    assert!(judged >= 20, "{judged}");
}
