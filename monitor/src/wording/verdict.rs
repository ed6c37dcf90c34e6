//! The verdict, with its evidence in plain words.

use super::{
    Clock, Words, causes, prediction,
    remedies::{Advised, logs, replication},
    stalls::pauses_in_words,
    units::{counted, micros, rate},
    who,
};
use crate::{
    analysis::{Doubt, Slowness, State, Symptom, Verdict, Wait},
    model::{Cause, Context, Interval, Notice, Signal},
};

/// The word before the sentence.
pub fn label(verdict: &Verdict) -> &'static str {
    match &verdict.state {
        State::Idle => "IDLE",
        State::Healthy { .. } => "HEALTHY",
        State::Stalled(_) => "STALLED",
        State::Paused(_) | State::Slow(_) => "SLOW",
        State::ReplicationStopped(_) => "STOPPED",
        State::Unclear(_) => "UNCLEAR",
    }
}

pub fn text(verdict: &Verdict, context: &Context, clock: &Clock) -> String {
    let lag = verdict.lagging.as_ref().and_then(|replica| replica.lag_words());
    let lag = lag.map(|lag| format!("This replica is {lag}. ")).unwrap_or_default();
    lag + &match &verdict.state {
        State::Idle => "Nothing is being committed, and no writer is waiting.".into(),
        State::Healthy { write_time, pauses, who } => {
            let time = write_time.map(|time| format!(" A write takes about {}.", micros(time.0)));
            let apart =
                (*pauses > 0).then(|| format!(", apart from {}", counted(*pauses as u64, "pause")));
            let who = who.as_ref().map(|who| format!(" {}.", who::committer(who)));
            format!(
                "Nothing holds commits back{}.{}{}",
                apart.unwrap_or_default(),
                time.unwrap_or_default(),
                who.unwrap_or_default()
            )
        }
        State::Stalled(stall) => stall.words(),
        State::Paused(pauses) => pauses_in_words(pauses, clock),
        State::Slow(slow) => format!("{} {}", symptom(slow, verdict, clock), cause(slow)),
        State::ReplicationStopped(channel) => {
            format!("This replica falls behind: {}.", channel.words())
        }
        State::Unclear(doubt) => unclear(*doubt, context),
    }
}

/// Only the cause, who is behind it and a write's time, where there is a cause.
pub fn in_brief(verdict: &Verdict, context: &Context, clock: &Clock) -> String {
    let name = match &verdict.state {
        state if state.finding().is_none_or(|finding| finding.cause == Cause::Unknown) => {
            return text(verdict, context, clock);
        }
        State::Slow(slow) => causes::of(&slow.finding, &slow.evidence, &slow.context).name,
        State::Stalled(stall) => stall.finding.words(),
        State::Paused(pauses) => pauses.longest.finding.words(),
        _ => return text(verdict, context, clock),
    };
    let time = match &verdict.state {
        State::Slow(slow) if !matches!(slow.symptom, Symptom::Blocked(_)) => slow.write_time,
        _ => None,
    };
    let time = time.map(|time| format!(" A write takes about {}.", micros(time.0)));
    format!("fsynctop finds the cause: {name}.{}", time.unwrap_or_default())
}

/// `None` where nothing is wrong, or nothing is known.
pub fn remedy(verdict: &Verdict, context: &Context) -> Option<String> {
    match &verdict.state {
        State::ReplicationStopped(channel) => {
            Some(replication::for_channel(channel, Advised(context)))
        }
        State::Slow(slow) => {
            let remedy = causes::of(verdict.state.finding()?, &slow.evidence, context).remedy;
            let gain = (slow.finding.cause == Cause::SlowLog)
                .then(|| prediction::of_a_faster_disk(&slow.evidence, &slow.context));
            Some(remedy + &gain.flatten().unwrap_or_default())
        }
        state => Some(causes::of(state.finding()?, &Interval::default(), context).remedy),
    }
}

/// What is wrong, since when, and against what.
fn symptom(slow: &Slowness, verdict: &Verdict, clock: &Clock) -> String {
    let since = clock.time(verdict.since_unix_ms);
    let (when, take, are) = match verdict.until_unix_ms {
        Some(until) => (format!("From {since} to {}", clock.time(until)), "took", "were"),
        None => (format!("Since {since}"), "take", "are"),
    };
    // That wait is known only from fsynctop's own requests.
    let about = if slow.wait == Wait::Admission { "about " } else { "" };
    match (slow.symptom, slow.write_time.map(|time| format!("{about}{}", micros(time.0)))) {
        (Symptom::Blocked(Wait::RowLocks | Wait::ServerLocks), Some(_)) => {
            format!("{when}, some writers {are} held up.")
        }
        (Symptom::Blocked(_), _) | (_, None) => format!("{when}, writers {are} held up."),
        (Symptom::Lag, Some(time)) => format!("Its writes take {time}."),
        (Symptom::Risen { usual }, Some(time)) => {
            let set = Vec::from_iter(verdict.after.iter().map(Words::words)).join(" and ");
            let set = if set.is_empty() { set } else { format!(" before {set}") };
            format!("{when}, writes {take} {time}, up from {}{set}.", micros(usual.0))
        }
        (Symptom::Saturated, Some(time)) => {
            format!("{when}, writes {take} {time}, which limits their rate.")
        }
        (Symptom::Long, Some(time)) => format!("{when}, writes {take} {time}."),
    }
}

fn cause(slow: &Slowness) -> String {
    let wait =
        if slow.finding.cause == Cause::UntimedLog { "commits".into() } else { slow.wait.words() };
    let part = match slow.write_time.filter(|_| !matches!(slow.symptom, Symptom::Blocked(_))) {
        Some(time) => format!("{} of that is {wait}", micros(time.0 * slow.share)),
        None => format!("On average {} sessions wait for {wait}", rate(slow.sessions.0)),
    };
    if slow.finding.cause != Cause::Unknown {
        let words = causes::of(&slow.finding, &slow.evidence, &slow.context);
        return format!("{part}: {}.", words.evidence.unwrap_or(words.name));
    }
    let next_step = match slow.wait {
        Wait::DataSyncs => {
            "A table that grows has to wait for them, so check the data files' disk."
        }
        Wait::InsideServer if slow.evidence.signals.rate(Signal::StatementsSyncing) > Some(0.0) => {
            "They may be behind one that syncs a growing table, so check the data files' disk."
        }
        _ if slow.evidence.traced().is_none() => {
            "To check the disk and the threads, run fsynctop with sudo on the server's host."
        }
        Wait::Running | Wait::Statements => "Look at the statements in the slow query log.",
        _ => "Nothing that fsynctop sees explains it. SHOW ENGINE INNODB STATUS may.",
    };
    format!("{part}. {next_step}")
}

fn unclear(doubt: Doubt, context: &Context) -> String {
    match doubt {
        Doubt::NothingSeen => {
            "Neither commits nor syncs can be seen. Check that the server is up and answers.".into()
        }
        Doubt::TransactionsUnknown if context.server.is_none() => {
            "No sync hangs, but commits cannot be judged without a login to the server.".into()
        }
        Doubt::TransactionsUnknown if context.notices.contains(&Notice::NotAnswering) => {
            "No sync hangs, but the server does not answer, so commits cannot be judged.".into()
        }
        Doubt::TransactionsUnknown => {
            "No stall or lock is seen, but commits cannot be counted. The note says how to get them."
                .into()
        }
        Doubt::LongQueue { transactions } => format!(
            "This member of the group has {} to apply, and no wait in sight explains that.",
            counted(transactions, "transaction")
        ),
        Doubt::Lag => "Its appliers are not busy, so look at the network and at its source.".into(),
        Doubt::Full => format!(
            "No writer waits, but the data or the logs are on a full file system, so writes may be failing. {}",
            logs::for_full_disk(Advised(context))
        ),
        Doubt::Uncounted => {
            "The logs are synced for work that the server does not count as commits, such as \
             unlogged writes, DDL, purging or another engine's tables."
                .into()
        }
        Doubt::UnknownStates { sessions } => format!(
            "No known wait holds writers, but some sessions (about {}) are in a state that fsynctop \
             does not know. Look at them in SHOW PROCESSLIST.",
            rate(sessions.0)
        ),
        Doubt::SessionsUnknown => {
            "The sessions cannot be seen, so writers may be waiting. fsynctop doctor says what is lacking."
                .into()
        }
        Doubt::LongStatements { writers } => format!(
            "Nothing commits, and no lock or sync holds the writers (about {}). Look for a long \
             statement in SHOW PROCESSLIST.",
            rate(writers.0)
        ),
    }
}
