//! One sentence on what holds commits back, with its evidence.
//!
//! How busy the logs are decides nothing alone, so the causes that can hide behind busy or idle
//! logs are weighed first.

use serde::Serialize;

use super::{Context, Interval, Role, Signal, describe::STALL_NS, ratio, text};

/// Fewer transactions than this say nothing.
const MIN_TRANSACTIONS: u64 = 10;
const SLOW_LOG_MICROS: f64 = 1_000.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Stall,
    RowLocks,
    Checkpoint,
    CommitDelay,
    LoneClient,
    SlowLog,
    Unclear,
}

#[derive(Debug, Serialize)]
pub struct Verdict {
    pub cause: Cause,
    pub text: String,
}

/// Syncs of some roles.
#[derive(Clone, Copy)]
struct Activity {
    mean_us: f64,
    /// The mean number in flight.
    busy: f64,
}

struct Evidence<'a> {
    interval: &'a Interval,
    context: &'a Context,
    rate: f64,
    group_size: Option<f64>,
    writers: Option<f64>,
    logs: Option<Activity>,
    data: Option<Activity>,
}

pub fn verdict(interval: &Interval, context: &Context) -> Verdict {
    let say = |cause, text| Verdict { cause, text };
    let is_stalled = |age_ns| age_ns >= 10 * STALL_NS;
    if let Some(call) = interval.in_flight.first().filter(|call| is_stalled(call.age_ns)) {
        let (role, age) = (call.file.role.name(), text::nanos(call.age_ns));
        return say(Cause::Stall, format!("the disk has stalled: a {role} sync has waited {age}"));
    }
    let Some((transactions, rate)) =
        interval.transactions.as_ref().zip(interval.transactions_per_second())
    else {
        return say(Cause::Unclear, "unclear: transactions are unknown".into());
    };
    let activity = |roles: &[Role]| {
        let syncs = interval.traced()?;
        let histogram = syncs.of_roles(roles).histogram;
        let busy = ratio(histogram.sum_seconds(), syncs.seconds)?;
        Some(Activity { mean_us: histogram.latency()?.mean, busy })
    };
    let evidence = Evidence {
        interval,
        context,
        rate,
        group_size: interval.group_size(context).map(|size| size.mean),
        writers: interval.signals.rate(Signal::ActiveWriters),
        logs: activity(&Role::LOGS),
        data: activity(&Role::DATA_FILES),
    };
    if transactions.count < MIN_TRANSACTIONS && evidence.writers.is_none_or(|it| it < 1.5) {
        return say(Cause::Unclear, "unclear: too few commits to judge".into());
    }
    let finding = |cause, text: Option<String>| text.map(|text| say(cause, text));
    finding(Cause::RowLocks, evidence.row_locks())
        .or_else(|| finding(Cause::Checkpoint, evidence.checkpoint()))
        .or_else(|| finding(Cause::CommitDelay, evidence.commit_delay()))
        .or_else(|| finding(Cause::LoneClient, evidence.lone_client()))
        .or_else(|| finding(Cause::SlowLog, evidence.slow_log()))
        .unwrap_or_else(|| say(Cause::Unclear, evidence.unclear()))
}

impl Evidence<'_> {
    fn row_locks(&self) -> Option<String> {
        let waiters = self.interval.signals.rate(Signal::LockWaiters)?;
        let waits = self.interval.signals.rate(Signal::LockWaits)?;
        let writers = self.writers?.max(waiters);
        (waiters >= 1.0 && waiters >= 0.5 * writers).then(|| {
            let waits = text::rate(waits);
            format!("row locks: {waiters:.0} of {writers:.0} writers are waiting for one ({waits} waits/s)")
        })
    }

    /// Writers wait for pages to be flushed, while the logs fall idle.
    fn checkpoint(&self) -> Option<String> {
        let data = self.data.filter(|data| data.busy >= 0.3)?;
        let log_busy = self.logs.map_or(0.0, |logs| logs.busy);
        let age = self.interval.signals.rate(Signal::CheckpointAge);
        // MySQL's margins can take so much of a small log that writers stop when it is 40% full.
        let is_pressed = age.is_some_and(|age| age >= 0.5)
            || (log_busy < 0.3 && age.is_none_or(|age| age >= 1.0 / 3.0));
        (is_pressed && data.busy > log_busy).then(|| {
            let redo =
                age.map_or("the logs idle".into(), |age| format!("redo {:.0}% full", age * 100.0));
            format!(
                "checkpoints: data-file syncs take {}, with {redo}; enlarge the redo log",
                text::micros(data.mean_us)
            )
        })
    }

    /// Groups that fill up before the delay is over do not pay it.
    fn commit_delay(&self) -> Option<String> {
        let delay_us = self.context.commit_delay_us().filter(|&delay| delay > 0)? as f64;
        let count = self.context.settings.as_ref()?.group_commit?.count as f64;
        let timeouts = self.interval.signals.rate(Signal::TriggerTimeout);
        let unfilled =
            self.group_size.filter(|&size| size > 0.0 && (count == 0.0 || size < 0.9 * count));
        let share = (timeouts.or(unfilled.map(|size| self.rate / size))? * delay_us / 1e6).min(1.0);
        (share >= 0.5).then(|| {
            format!(
                "the commit delay: groups wait out its {} for {:.0}% of the time",
                text::micros(delay_us),
                share * 100.0
            )
        })
    }

    fn waiting_logs(&self) -> Option<Activity> {
        self.logs.filter(|_| {
            self.context.settings.as_ref().is_some_and(|it| it.commits_wait_for_syncs())
        })
    }

    fn lone_client(&self) -> Option<String> {
        let logs = self.waiting_logs().filter(|logs| logs.busy >= 0.2)?;
        let size = self.group_size.filter(|&size| size < 1.1)?;
        (self.writers? < 1.5).then(|| {
            format!(
                "a lone writer waits for each {} sync (groups of {size:.1}); more would share them",
                text::micros(logs.mean_us)
            )
        })
    }

    /// A commit waits for about four log syncs: its own group's two, and the group's before it.
    fn slow_log(&self) -> Option<String> {
        let logs =
            self.waiting_logs().filter(|it| it.mean_us >= SLOW_LOG_MICROS && it.busy >= 0.7)?;
        let transaction_us = ratio(self.writers? * 1e6, self.rate)?;
        if transaction_us > 8.0 * logs.mean_us {
            return None;
        }
        let mut text = format!("the log disk: each sync takes {}", text::micros(logs.mean_us));
        // No transaction is shorter than its sync: the samples have then missed the writers.
        if transaction_us >= logs.mean_us {
            text += &format!(", in transactions of about {}", text::micros(transaction_us));
        }
        Some(text)
    }

    fn unclear(&self) -> String {
        match self.logs {
            _ if self.interval.traced().is_none() => "unclear without traced sync latency".into(),
            Some(logs) => format!(
                "unclear: no lock, checkpoint or delay stands out; log syncs take {}",
                text::micros(logs.mean_us)
            ),
            None => "unclear: there are no log syncs to wait for".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transactions_length_is_left_out_when_the_writers_were_missed() {
        let settings = crate::model::Settings {
            innodb_flush_log_at_trx_commit: Some(1),
            log_bin: false,
            binlog_is_in_engine: false,
            sync_binlog: None,
            innodb_flush_method: None,
            group_commit: None,
        };
        let context = Context { settings: Some(settings), ..Context::default() };
        let text = |writers| {
            let evidence = Evidence {
                interval: &Interval::default(),
                context: &context,
                rate: 500.0,
                group_size: None,
                writers: Some(writers),
                logs: Some(Activity { mean_us: 4_000.0, busy: 1.0 }),
                data: None,
            };
            evidence.slow_log().unwrap()
        };
        assert_eq!(text(0.0), "the log disk: each sync takes 4.00ms");
        assert!(text(8.0).ends_with("in transactions of about 16.0ms"));
    }

    #[test]
    fn a_redo_log_under_half_full_is_blamed_only_while_the_logs_idle() {
        let is_blamed = |age, log_busy| {
            let mut interval = Interval::default();
            interval.signals.add(Signal::CheckpointAge, age, 1.0);
            let evidence = Evidence {
                interval: &interval,
                context: &Context::default(),
                rate: 10.0,
                group_size: None,
                writers: Some(8.0),
                logs: Some(Activity { mean_us: 300.0, busy: log_busy }),
                data: Some(Activity { mean_us: 40_000.0, busy: 1.0 }),
            };
            evidence.checkpoint().is_some()
        };
        assert!(is_blamed(0.4, 0.03) && is_blamed(0.6, 0.7));
        assert!(!is_blamed(0.4, 0.7) && !is_blamed(0.1, 0.03));
    }
}
