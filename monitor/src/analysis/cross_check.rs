//! Sets the instruments against each other. Where the syncs contradict a counter or a setting, that
//! one is no longer believed.

use super::unlogged::UnloggedWrites;
use crate::model::{
    Context, Interval, Notice, Role, Settings, TransactionSource, Transactions, Work, ratio,
};

/// A commit makes up to three syncs or writes of the logs. MySQL's flusher follows each statement too.
const STEPS_EACH: f64 = 3.0;
/// More than DDL makes. Beyond it, the steps are those of one long statement, or of purging.
const MOST_STEPS_A_STATEMENT: u64 = 40;
/// Where the redo log is written only once a second, so much of it counts as a step.
const BYTES_A_STEP: u64 = 4_096;
/// What a server does by itself: at any moment, and each second.
const BACKGROUND_STEPS: f64 = 2.0;
/// So many commits, or writes of the redo log, cannot all have done without a sync.
const MANY: u64 = 50;
/// A log that is synced only once a second has been synced by then.
const LONGEST_WAIT_FOR_A_SYNC_SECONDS: f64 = 1.5;

#[derive(Default)]
pub struct SyncCheck {
    last: Option<Work>,
    /// Write statements that are not accounted for yet. They may still be running.
    surplus: u64,
    /// Over about the last second, for intervals that are too short to tell.
    recent: LogActivity,
    has_missed_commits: bool,
    unlogged: UnloggedWrites,
    may_have_missed_commits: bool,
    pid: Option<u32>,
    /// In the order of `Role::LOGS`.
    silences: [Silence; 2],
}

#[derive(Clone, Copy, Default)]
struct LogActivity {
    seconds: f64,
    /// The commits and the statements that are accounted for.
    counted: f64,
    steps: f64,
}

/// Since a log that should be synced last was.
#[derive(Clone, Copy, Default)]
struct Silence {
    seconds: f64,
    occasions: u64,
}

impl SyncCheck {
    /// `work` is as of the interval's end.
    pub fn apply(&mut self, work: Option<Work>, interval: &mut Interval, context: &mut Context) {
        let before = std::mem::replace(&mut self.last, work);
        let done = work.zip(before).and_then(|(now, before)| now.since(before));
        if std::mem::replace(&mut self.pid, context.pid) != context.pid {
            self.silences = Default::default();
        }
        let Some(settings) = context.settings.as_mut().filter(|_| !context.settings_are_stale)
        else {
            return;
        };
        if let Some(done) = done {
            self.check_counter(done, settings, interval);
            self.check_logs(done, settings, interval);
            check_counted_syncs(done, settings, interval, &mut context.notices);
            self.check_unlogged(done, settings, interval);
        }
        let silences = Role::LOGS.into_iter().zip(self.silences);
        settings.unsynced_logs =
            silences.filter(|(_, silence)| silence.is_proof()).map(|(log, _)| log).collect();
        context.notices.extend(settings.hidden_risks().map(Notice::NotDurable));
        context.notices.extend(self.has_missed_commits.then_some(Notice::CommitsUncounted));
        context.notices.extend(self.may_have_missed_commits.then_some(Notice::WritesMayBeUnlogged));
    }

    /// Among many logged commits, the syncs of unlogged ones do not stand out.
    fn check_unlogged(&mut self, done: Work, settings: &Settings, interval: &mut Interval) {
        if let Some(counted) = &mut interval.transactions
            && counts_the_binlog(counted.source, settings)
            && self.unlogged.are_possible(done, counted.count)
            && counted.exact
        {
            counted.exact = false;
            self.may_have_missed_commits = true;
        }
    }

    /// A statement that changes nothing is not counted either, and InnoDB also syncs by itself. It
    /// takes both signs together.
    fn check_counter(&mut self, done: Work, settings: &Settings, interval: &mut Interval) {
        let Some(counted) = &interval.transactions else { return };
        // A logged statement is prepared twice: by the binlog, and by its engine.
        let explained = counted.count.max(done.prepares / 2) + done.rollbacks;
        let surplus = (self.surplus + done.write_statements).saturating_sub(explained);
        self.surplus = surplus.min(done.running);

        let steps = steps_of_commits(done, counted, settings, interval);
        let now = LogActivity {
            seconds: counted.seconds,
            counted: (counted.count + done.prepares / 2) as f64,
            steps: steps as f64,
        };
        self.recent = self.recent.followed_by(now);
        if done.write_statements > 0
            && surplus > done.running
            && steps <= MOST_STEPS_A_STATEMENT * surplus
            && (now.exceeds_its_commits() || self.recent.exceeds_its_commits())
            && let Some(counted) = &mut interval.transactions
        {
            (counted.exact, counted.missed_seconds) = (false, counted.seconds);
            self.has_missed_commits = true;
            interval.pair_up();
        }
    }

    fn check_logs(&mut self, done: Work, settings: &Settings, interval: &Interval) {
        let claims =
            [settings.redo_is_durable() == Some(true), settings.each_group_syncs_the_binlog()];
        let occasions = [done.log_writes, logged_commits(interval, settings)];
        let syncs = interval.traced().filter(|syncs| !syncs.is_lower_bound());
        for (index, log) in Role::LOGS.into_iter().enumerate() {
            let silence = &mut self.silences[index];
            let is_synced = syncs.is_none_or(|syncs| syncs.of_roles(&[log]).count > 0)
                || interval.in_flight.iter().any(|call| call.file.role == log);
            if is_synced || !claims[index] {
                *silence = Silence::default();
            } else if silence.occasions + occasions[index] > 0 {
                silence.seconds += interval.seconds;
                silence.occasions += occasions[index];
            }
        }
    }
}

/// The syncs, or else the writes, that commits would make whether or not they are counted.
fn steps_of_commits(
    done: Work,
    counted: &Transactions,
    settings: &Settings,
    interval: &Interval,
) -> u64 {
    let syncs_of = |roles| interval.traced().map(|syncs| syncs.of_roles(roles).count);
    if !counts_the_binlog(counted.source, settings) {
        // InnoDB's own counters miss only the other engines.
        return syncs_of(&[Role::Other]).unwrap_or(0);
    }
    let syncs = syncs_of(&[Role::Redo, Role::Other]);
    if settings.redo_is_durable() == Some(true) {
        return syncs.unwrap_or(done.log_writes);
    }
    let by_bytes = if counted.count == 0 { done.log_bytes / BYTES_A_STEP } else { 0 };
    syncs.unwrap_or(0).max(done.log_writes).max(by_bytes)
}

/// Without the probe, a count of the binlog's syncs that stands still has been switched off.
fn check_counted_syncs(
    done: Work,
    settings: &Settings,
    interval: &mut Interval,
    notices: &mut Vec<Notice>,
) {
    let has_commits = logged_commits(interval, settings) > 2 * done.running;
    if let Some(syncs) = interval.syncs.as_mut().filter(|syncs| !syncs.traced && !syncs.partial)
        && has_commits
        && settings.each_group_syncs_the_binlog()
        && syncs.of_roles(&[Role::Binlog]).count == 0
    {
        syncs.files.retain(|file, _| file.role != Role::Binlog);
        syncs.partial = true;
        interval.pair_up();
        notices.push(Notice::BinlogSyncsUnknown);
    }
}

fn counts_the_binlog(source: TransactionSource, settings: &Settings) -> bool {
    use TransactionSource::*;
    settings.log_bin
        && matches!(source, BinlogCommits | GtidExecuted | BinlogCacheUse | CommitProbes)
}

fn logged_commits(interval: &Interval, settings: &Settings) -> u64 {
    let counted = interval.transactions.as_ref();
    let sure =
        counted.filter(|counted| counted.exact && counts_the_binlog(counted.source, settings));
    sure.map_or(0, |counted| counted.count)
}

impl LogActivity {
    fn followed_by(self, next: Self) -> Self {
        let kept = ratio(1.0 - next.seconds, self.seconds).unwrap_or(0.0).clamp(0.0, 1.0);
        Self {
            seconds: kept * self.seconds + next.seconds,
            counted: kept * self.counted + next.counted,
            steps: kept * self.steps + next.steps,
        }
    }

    fn exceeds_its_commits(self) -> bool {
        self.steps > STEPS_EACH * self.counted + BACKGROUND_STEPS * (1.0 + self.seconds)
    }
}

impl Silence {
    fn is_proof(self) -> bool {
        self.seconds >= LONGEST_WAIT_FOR_A_SYNC_SECONDS && self.occasions >= MANY
    }
}
