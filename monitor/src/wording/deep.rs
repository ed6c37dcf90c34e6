//! The probes on the commit path: their figures, their cost and their doubts.

use strum::VariantArray;

use super::{
    Words, each,
    units::{UNKNOWN, counted, micros, or_unknown, qualified, qualifier},
};
use crate::model::{Commits, Context, Discrepancy, Interval, Mode, Stage, ratio};

/// Above what docs/internals/performance.md measures, since an older processor can take this long.
const MICROS_A_COMMIT: f64 = 25.0;

pub const WITHOUT_BINLOG: &str = "no binlog: commits have no stages or groups to time. The probes \
                                  only count InnoDB's, those that change nothing included";

impl Words for Stage {
    fn words(&self) -> String {
        String::from(match self {
            Self::Queue => "queue",
            Self::RedoSync => "redo sync",
            Self::BinlogWrite => "binlog write",
            Self::Delay => "delay",
            Self::BinlogSync => "binlog sync",
            Self::ReplicaAck => "replica's ack",
            Self::Engine => "engine",
            Self::Other => "other",
        })
    }
}

/// On the timeline, `Other` stands for all the stages that wait for nothing.
pub fn legend(stage: Stage) -> String {
    match stage {
        Stage::Queue => "queued".into(),
        Stage::Other => "working".into(),
        _ => stage.words(),
    }
}

impl Words for Discrepancy {
    fn words(&self) -> String {
        match self {
            Self::Silent { function, is_missing, stages } => {
                let why = if *is_missing { "is not in this binary" } else { "never fires" };
                format!(
                    "{function} {why}, so these stages are unknown: {}",
                    each(stages).join(", ")
                )
            }
            Self::WithCounter => {
                "commit figures are marked: the probes and the server count different commits"
                    .into()
            }
            Self::WithSyncs => {
                "commit figures are marked: the groups do not match the binlog's syncs".into()
            }
            Self::Untimed => {
                "commit figures are marked: some commits are counted but not timed, as \
                              are MariaDB's for XA and for MyISAM and Aria tables"
                    .into()
            }
        }
    }
}

fn share_of_a_core(share: f64) -> String {
    let percent = share * 100.0;
    format!("{percent:.*}% of a core", usize::from(percent < 9.95))
}

pub fn too_costly(cost: f64, limit: f64) -> String {
    format!(
        "the commit probes are off: they cost the server about {}, and --deep-limit allows {}",
        share_of_a_core(cost),
        share_of_a_core(limit)
    )
}

pub fn question(transactions_per_second: Option<f64>, limit: f64) -> String {
    let now =
        or_unknown(transactions_per_second, |rate| share_of_a_core(rate * MICROS_A_COMMIT / 1e6));
    format!(
        "Time each commit? This puts probes into the running server's commit path, until you press \
         x again or quit. They cost it about {} a commit (at this rate: {now}), and on MariaDB a \
         fifth of that for every other statement. Above {} they come off by themselves.",
        micros(MICROS_A_COMMIT),
        share_of_a_core(limit)
    )
}

/// Why no commit is timed.
pub fn why_untimed(context: &Context, is_live: bool) -> &'static str {
    match context.mode {
        Mode::Counters => "needs tracing, on the server's host",
        Mode::Ebpf if context.is_deep => "no commit was timed in this window",
        Mode::Ebpf if is_live => "press x to time each commit",
        Mode::Ebpf => "recorded without --deep",
    }
}

/// The share of the time that was probed, unless it is nearly all.
pub fn share(interval: &Interval) -> Option<String> {
    let share = ratio(interval.commits.as_ref()?.seconds, interval.seconds)?;
    (share < 0.9).then(|| super::units::percent(share))
}

/// A time, marked if the commits are in doubt.
pub fn time(commits: &Commits, time_us: Option<f64>) -> String {
    qualified(commits.precision(), time_us, micros)
}

pub fn latency(commits: &Commits) -> String {
    or_unknown(commits.histogram.latency(), |latency| {
        format!("mean {}  {}", time(commits, Some(latency.mean)), latency.words())
    })
}

pub fn stages(commits: &Commits) -> String {
    let taken = Stage::VARIANTS.iter().filter(|&&stage| commits.nanos_in(stage) != Some(0));
    let parts = taken
        .map(|&stage| format!("{} {}", stage.words(), time(commits, commits.micros_in(stage))));
    let parts: Vec<_> = parts.collect();
    if parts.is_empty() { UNKNOWN.into() } else { parts.join(", ") }
}

pub fn groups(commits: &Commits) -> String {
    let sizes = &commits.group_sizes;
    let extremes = sizes.keys().next().zip(sizes.keys().last());
    or_unknown(extremes.zip(commits.mean_group_size()), |((smallest, largest), mean)| {
        let (sign, groups) = (qualifier(commits.precision()), counted(commits.groups(), "group"));
        format!("{sign}{groups} of {smallest} to {largest}, mean {mean:.1}")
    })
}
