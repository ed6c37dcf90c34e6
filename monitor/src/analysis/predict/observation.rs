//! What the model needs of some stretch of time, and why that may not do.

use super::path::{BINLOG, Disk, PathSettings, REDO, Traffic};
use crate::{
    analysis::{
        Wait, account, ceiling, commit_latency, flow_control_share, mean_commit_us, replica,
        sources::{TimedLog, commits_a_group, timed_log},
        trusted_commits,
    },
    model::{Context, Interval, Role, RunningLoad, Signal, ratio},
};

/// Chance alone moves a smaller count by a fifth.
const FEWEST_COMMITS: u64 = 25;
/// Clients that write for this share of their time have none to spare.
const BACK_TO_BACK: f64 = 0.7;
/// The model has no locks. A smaller share of the writers' time in them is within its bounds.
const MOST_IN_LOCKS: f64 = 0.15;
/// Nor has it pauses, and all that arrives in one waits for its end.
const MOST_PAUSED: f64 = 0.03;

#[derive(Clone, Copy, Debug)]
pub struct Observation {
    pub settings: PathSettings,
    pub traffic: Traffic,
    pub per_second: f64,
    pub commit_us: Option<f64>,
    pub group_size: Option<f64>,
    /// Of each log.
    pub syncs_per_second: [f64; 2],
    /// The mean over both logs.
    pub log_sync_us: f64,
    /// With the mean syncs, less their wait for a core. That of a log which no commit awaits is a guess.
    pub disk: Disk,
    /// From a transaction's start to its commit's.
    pub turn_us: Option<f64>,
    pub ack_us: f64,
    /// Of a transaction.
    pub redo_bytes: f64,
    pub cores: Option<CoreUse>,
    /// The share in use of a cgroup's limit on the logs' disk: of one on operations, and on bytes.
    pub limits_used: [f64; 2],
    /// Why a prediction cannot rest on it.
    pub objection: Option<Refusal>,
}

/// In cores.
#[derive(Clone, Copy, Debug)]
pub struct CoreUse {
    pub allowed: f64,
    pub quota: Option<f64>,
    pub busy: f64,
    pub by_the_server: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    SettingsUnknown,
    TransactionsUnknown,
    TooFewCommits,
    SyncsUntimed,
    Replica,
    Cluster,
    /// The load or a setting changed.
    Unsteady,
    Stalled,
    /// It takes this share of the writers' time.
    Held {
        wait: Wait,
        share: f64,
    },
    Statements {
        share: f64,
    },
    DiskAtALimit,
    /// The model's figure for the present, over the measured one.
    Misfit {
        figure: Figure,
        ratio: f64,
    },
    BeyondALimit,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
pub enum Figure {
    Rate,
    Commit,
    GroupSize,
    Syncs,
}

impl Observation {
    pub fn of(interval: &Interval, context: &Context) -> Result<Self, Refusal> {
        let known = context.settings.as_ref().zip(context.server.as_ref());
        let (settings, server) = known.ok_or(Refusal::SettingsUnknown)?;
        let settings = PathSettings::new(settings, server);
        let per_second = interval.commit_rate().ok_or(Refusal::TransactionsUnknown)?;
        if interval.commit_count() < Some(FEWEST_COMMITS) {
            return Err(Refusal::TooFewCommits);
        }
        let traffic = traffic(interval, context, per_second);
        let (commit_us, turn_us) = times(interval, traffic, per_second);
        let logs = Role::LOGS.map(|role| timed_log(interval, role));
        let syncs_per_second =
            logs.each_ref().map(|log| log.as_ref().map_or(0.0, |log| log.rate.0));
        let timed_us = mean_sync_us(&logs).filter(|_| {
            [REDO, BINLOG].iter().all(|&log| logs[log].is_some() || !settings.awaited()[log])
        });
        // A commit spans about three syncs. That is enough for the tuner, which measures.
        let delay_us = context.commit_delay_us().unwrap_or(0) as f64;
        let guessed_us = commit_us.map_or(1_000.0, |micros| (micros - delay_us).max(300.0) / 3.0);
        let log_sync_us = timed_us.unwrap_or(guessed_us);
        let is_grouped = interval.signals.get(Signal::CommitGroups).is_some()
            || (settings.sync_binlog == Some(1) && logs[BINLOG].is_some())
            || (settings.sync_binlog.is_some() && trusted_commits(interval).is_some());
        let mut seen = Self {
            settings,
            traffic,
            per_second,
            commit_us,
            group_size: is_grouped.then(|| group_size(interval, context)),
            syncs_per_second,
            log_sync_us,
            disk: disk(interval, &logs, settings, log_sync_us, per_second),
            turn_us,
            ack_us: interval.signals.per(Signal::AckMicros, Signal::Acks).unwrap_or(0.0),
            redo_bytes: interval.signals.rate(Signal::RedoBytes).unwrap_or(0.0) / per_second,
            cores: cores(interval),
            limits_used: [false, true].map(|of_bytes| limit_used(interval, of_bytes)),
            objection: None,
        };
        let untimed = timed_us.is_none().then_some(Refusal::SyncsUntimed);
        seen.objection = seen.objection(interval, context).or(untimed);
        Ok(seen)
    }

    pub fn get(&self, figure: Figure) -> Option<f64> {
        match figure {
            Figure::Rate => Some(self.per_second),
            Figure::Commit => self.commit_us,
            Figure::GroupSize => self.group_size,
            Figure::Syncs => Some(self.syncs_per_second.iter().sum()),
        }
    }

    fn objection(&self, interval: &Interval, context: &Context) -> Option<Refusal> {
        let account = account(interval, context);
        let locks = [Wait::RowLocks, Wait::ServerLocks, Wait::Admission, Wait::FlowControl];
        let held = locks.into_iter().map(|wait| (wait, account.share(wait)));
        let (wait, share) = held.max_by(|left, right| left.1.total_cmp(&right.1))?;
        let outside = self.turn_us.zip(self.commit_us).map(|(turn, commit)| turn / (turn + commit));
        let paused = interval.pauses.iter().map(|it| it.seconds).sum::<f64>() / interval.seconds;
        let is_at_a_limit = self.limits_used.iter().any(|&used| used >= 0.9)
            || Role::LOGS.iter().any(|&log| interval.device_under(log).and_then(ceiling).is_some());
        Some(match outside {
            _ if replica(interval, context).is_some_and(|it| it.busy_workers > Some(0.0)) => {
                Refusal::Replica
            }
            _ if flow_control_share(interval).is_some() => Refusal::Cluster,
            _ if !interval.marks.is_empty() => Refusal::Unsteady,
            _ if share > MOST_IN_LOCKS => Refusal::Held { wait, share },
            _ if !interval.stalls.is_empty() || paused > MOST_PAUSED => Refusal::Stalled,
            Some(share) if share > 2.0 / 3.0 && self.traffic.clients().is_some() => {
                Refusal::Statements { share }
            }
            _ if is_at_a_limit => Refusal::DiskAtALimit,
            _ => return None,
        })
    }
}

/// The same few sessions, seen writing again and again, are busy clients.
fn traffic(Interval { signals, .. }: &Interval, context: &Context, per_second: f64) -> Traffic {
    /// A lone client on a fast disk spends longer on its own turn than in the server.
    const LONE_BACK_TO_BACK: f64 = 0.35;

    if let Some(RunningLoad::Live(shape)) = context.load {
        return shape.rate.map_or(Traffic::Clients(shape.clients), |_| Traffic::Rate(per_second));
    }
    let busy = || {
        let writers = signals.rate(Signal::ActiveWriters)?;
        // An older recording has only the share of them that were seen twice running.
        let older = || ratio(writers * writers, signals.rate(Signal::RepeatWriters)?);
        let clients = signals.rate(Signal::RecentWriters).or_else(older)?.round().max(1.0);
        let least = if clients == 1.0 { LONE_BACK_TO_BACK } else { BACK_TO_BACK };
        (writers / clients >= least).then_some(Traffic::Clients(clients as u32))
    };
    busy().unwrap_or(Traffic::Rate(per_second))
}

/// The mean commit, and the mean time from a transaction's start to its commit's.
fn times(interval: &Interval, traffic: Traffic, per_second: f64) -> (Option<f64>, Option<f64>) {
    /// Writers that come and go by chance have to be seen so often, for a mean within a tenth.
    const ENOUGH_SEEN: f64 = 400.0;

    let signals = &interval.signals;
    let each_us = |sessions: f64| sessions * 1e6 / per_second;
    let committing = signals.rate(Signal::Committing).zip(signals.rate(Signal::AckWaiters));
    let sampled_us = committing.map(|(some, more)| each_us(some + more));
    match traffic {
        Traffic::Clients(clients) => {
            let cycle_us = each_us(clients.into());
            // The probes leave out a commit's two ends, which would pass for the client's own time.
            let timed_us = commit_latency(interval).ok().map(|latency| latency.mean_us);
            let commit_us =
                timed_us.or(sampled_us).or(mean_commit_us(interval)).map(|it| it.min(cycle_us));
            (commit_us.filter(|&micros| micros > 0.0), commit_us.map(|micros| cycle_us - micros))
        }
        Traffic::Rate(_) => {
            let is_well_seen = signals.total(Signal::WritersSeen) >= Some(ENOUGH_SEEN);
            let writing_us = signals.rate(Signal::ActiveWriters).map(each_us);
            let turn_us = writing_us.zip(sampled_us).map(|(all, some)| (all - some).max(0.0));
            let commit_us = mean_commit_us(interval).or(sampled_us.filter(|_| is_well_seen));
            (commit_us.filter(|&micros| micros > 0.0), Some(turn_us.unwrap_or(0.0)))
        }
    }
}

fn group_size(interval: &Interval, context: &Context) -> f64 {
    let probed = trusted_commits(interval).and_then(|commits| commits.mean_group_size());
    let counted = || ratio(interval.commit_rate()?, interval.signals.rate(Signal::CommitGroups)?);
    probed.or_else(counted).unwrap_or_else(|| commits_a_group(interval, context)).max(1.0)
}

fn mean_sync_us(logs: &[Option<TimedLog>; 2]) -> Option<f64> {
    let known = || logs.iter().flatten();
    let busy_us: f64 = known().map(|log| log.whole().0 * log.rate.0).sum();
    ratio(busy_us, known().map(|log| log.rate.0).sum()).filter(|&micros| micros > 0.0)
}

fn disk(
    interval: &Interval,
    logs: &[Option<TimedLog>; 2],
    settings: PathSettings,
    log_sync_us: f64,
    per_second: f64,
) -> Disk {
    let shared = interval.device_under(Role::Redo).filter(|it| it.holds.contains(&Role::Binlog));
    let flush_us = shared.and_then(|device| device.flush_latency()).map_or(0.0, |flush| flush.0);
    // Some of the flushes that a device counts are quicker, or another program's.
    let flush_us = flush_us.min(log_sync_us);
    let for_the_journal = if shared.is_some_and(|it| it.has_journal) { flush_us } else { 0.0 };
    let awaited = [REDO, BINLOG].map(|log| logs[log].as_ref().filter(|_| settings.awaited()[log]));
    let [redo, binlog] = awaited.map(|log| log.map(|log| (log.whole() - log.waiting_for_cpu).0));
    let redo_us = redo.or(binlog.map(|micros| (micros - for_the_journal).max(flush_us)));
    let redo_us = redo_us.unwrap_or(log_sync_us);
    // The tail of an exponential wait has its 95th percentile this many means beyond its median.
    let spread =
        interval.sync_latency_of(&[if binlog.is_some() { Role::Binlog } else { Role::Redo }]);
    let spread = spread.and_then(|it| ratio(it.p95 - it.p50 - flush_us, 2.3 * it.mean));
    Disk {
        sync_us: [redo_us, binlog.unwrap_or(redo_us + for_the_journal)],
        spread: spread.map_or(0.1, |spread| spread.clamp(0.0, 1.0)),
        shared_flush_us: flush_us,
        blocked: 0.0,
        usual_redo_group: awaited[REDO]
            .and_then(|log| ratio(per_second, log.rate.0))
            .unwrap_or(1.0),
    }
}

fn cores(Interval { signals, .. }: &Interval) -> Option<CoreUse> {
    let by_the_server = signals.rate(Signal::ServerCpuSeconds).filter(|&cores| cores > 0.0)?;
    let share = signals.rate(Signal::CoresBusy)?;
    // An older recording lacks their number, which is at least this.
    let allowed =
        signals.rate(Signal::Cores).or_else(|| Some(ratio(by_the_server, share)?.ceil()))?;
    let quota = signals.rate(Signal::QuotaCores);
    Some(CoreUse { allowed, quota, busy: share * allowed, by_the_server })
}

fn limit_used(interval: &Interval, of_bytes: bool) -> f64 {
    let devices = Role::LOGS.iter().filter_map(|&log| interval.device_under(log));
    let limits = devices.flat_map(|device| &device.limits);
    let limits = limits.filter(|limit| limit.measure.is_of_bytes() == of_bytes);
    limits.filter_map(|limit| limit.used_share()).fold(0.0, f64::max)
}
