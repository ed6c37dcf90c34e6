//! From the symptom and the account of some stretch of time to its verdict.

use super::{
    Doubt, Pauses, Replica, Row, Slowness, State, Symptom, Verdict, Wait,
    causes::{Evidence, Usual, committer, explain},
    replica, symptoms,
};
use crate::model::{Cause, Context, Finding, Interval, Role, Sessions, Signal};

/// Removing a smaller part of the trouble would not change how the server feels.
const MIN_SHARE: f64 = 0.3;
/// Without a past to subtract, syncs count for less, since no remedy removes them altogether.
const SYNCS_WEIGHT: f64 = 0.6;
/// A standing cause counts for this much more, so that two that are about equal do not take turns.
const STANDING_WEIGHT: f64 = 1.4;

/// A pause is listed when it has ended, and may have shown as slowness for so long before.
const FIRST_BY_MS: u64 = 2_000;

/// What the time before adds to the figures.
#[derive(Default)]
pub struct Background<'a> {
    pub usual: Option<&'a Usual>,
    pub standing: Option<&'a Verdict>,
    pub pauses: Option<Pauses>,
}

pub struct Diagnosis {
    pub state: State,
    /// Something may be wrong, and more snapshots would tell.
    pub is_in_doubt: bool,
}

/// Of a stretch of time by itself, such as a long window.
pub fn verdict(interval: &Interval, context: &Context) -> Verdict {
    let background = Background { pauses: Pauses::of_a_whole(interval), ..Background::default() };
    let state = diagnose(interval, context, background).state;
    Verdict {
        since_unix_ms: state.start_unix_ms().unwrap_or(interval.start_unix_ms()),
        state,
        until_unix_ms: None,
        after: Vec::new(),
        lagging: replica(interval, context).filter(Replica::is_behind),
    }
}

pub fn diagnose(interval: &Interval, context: &Context, background: Background) -> Diagnosis {
    if let Some(stall) = interval.ongoing_stall() {
        return Diagnosis { state: State::Stalled(stall), is_in_doubt: false };
    }
    let Background { usual, standing, pauses } = background;
    let found = standing.and_then(|verdict| verdict.state.finding());
    let known_ceiling = found.filter(|it| it.cause == Cause::VolumeLimit).and_then(|it| it.limit);
    let evidence = Evidence { usual, known_ceiling, ..Evidence::new(interval, context) };
    let was_slow = standing.filter(|verdict| matches!(verdict.state, State::Slow(_)));
    let symptom = symptoms::symptom(&evidence, was_slow.is_some());
    // Too few snapshots neither begin a trouble nor end one.
    let proven =
        symptom.filter(|&symptom| was_slow.is_some() || symptoms::is_proven(symptom, &evidence));
    let standing_cause = was_slow.and_then(|verdict| Some(verdict.state.finding()?.cause));
    let slow = proven.and_then(|symptom| slowness(&evidence, symptom, standing_cause));
    let state = match (slow, pauses) {
        (Some(slow), Some(pauses)) if !outlasts(&slow, &pauses, was_slow, &evidence) => {
            State::Paused(pauses)
        }
        (None, Some(pauses)) => State::Paused(pauses),
        (Some(slow), _) if slow.finding.cause != Cause::Unknown => State::Slow(slow.into()),
        (slow, _) => without_a_cause(&evidence, proven, slow),
    };
    Diagnosis { state, is_in_doubt: symptom != proven || symptoms::is_hinted_at(&evidence) }
}

/// Pauses raise the mean too. Slowness is the larger story only if it came first, goes on between
/// them, or names something that they do not. The rush of clients that catch up is part of a pause.
fn outlasts(
    slow: &Slowness,
    pauses: &Pauses,
    was_slow: Option<&Verdict>,
    evidence: &Evidence,
) -> bool {
    let (cause, of_pauses) = (slow.finding.cause, pauses.longest.finding.cause);
    let came_first = was_slow.is_some_and(|verdict| {
        verdict.name() == cause.name()
            && pauses.first_unix_ms.saturating_sub(verdict.since_unix_ms) > FIRST_BY_MS
    });
    let time = evidence.account.rate.and_then(|rate| evidence.account.total().each(rate));
    let goes_on_between = time > Some(pauses.most_added_to_the_mean(&slow.evidence));
    let names_more = !cause.is_vague()
        && cause.name() != of_pauses.name()
        && !is_their_own_load(&slow.finding, of_pauses);
    cause != Cause::Unknown
        && (came_first || ((goes_on_between || names_more) && !is_catching_up(evidence, pauses)))
}

/// A large transaction's bytes reach the disk only at its sync. The server has counted them before,
/// perhaps in an earlier interval, so that they pass for work whose source is unknown.
fn is_their_own_load(finding: &Finding, of_pauses: Cause) -> bool {
    of_pauses == Cause::LargeTransaction
        && matches!(finding.cause, Cause::Neighbour | Cause::OtherFiles)
        && finding.hog.is_none()
}

/// Far more commits come than usual, and hardly more than those that the pauses held back.
fn is_catching_up(evidence: &Evidence, pauses: &Pauses) -> bool {
    let usual = evidence.usual.and_then(|usual| usual.account.rate);
    let Some(surplus) =
        evidence.account.rate.zip(usual).and_then(|(now, usual)| Some(now.over(usual)? - 1.0))
    else {
        return false;
    };
    let stopped_seconds = pauses.longest.seconds * pauses.count as f64;
    surplus > 0.5 && surplus * evidence.interval.seconds < 2.0 * stopped_seconds
}

/// The cause that explains most of what has grown, or else most of the time.
fn slowness(evidence: &Evidence, symptom: Symptom, standing: Option<Cause>) -> Option<Slowness> {
    let account = &evidence.account;
    let growth =
        |row: &Row| match (symptom, evidence.usual.map(|usual| &usual.account), account.rate) {
            (Symptom::Blocked(wait), ..) if wait != row.wait => Sessions::ZERO,
            (Symptom::Risen { .. }, Some(usual), Some(rate)) => {
                let before = usual.rate.and_then(|then| usual.sessions(row.wait).each(then));
                row.sessions - before.map_or(Sessions::ZERO, |time| time * rate)
            }
            _ if row.wait == Wait::LogSyncs => row.sessions * SYNCS_WEIGHT,
            _ => row.sessions,
        };
    let mut rows = account.rows();
    rows.sort_by(|left, right| growth(right).0.total_cmp(&growth(left).0));
    let all: Sessions = rows.iter().map(growth).sum();
    let explained = Vec::from_iter(
        rows.iter().map(|row| (*row, explain(evidence, row.wait).unwrap_or_default())),
    );
    let weight = |finding: &Finding| {
        let its_rows =
            explained.iter().filter(|(_, other)| other.cause.name() == finding.cause.name());
        let share = its_rows.map(|(row, _)| growth(row)).sum::<Sessions>().over(all).unwrap_or(0.0);
        let is_standing = Some(finding.cause.name()) == standing.map(Cause::name);
        if is_standing { share * STANDING_WEIGHT } else { share }
    };
    let named =
        explained.iter().filter(|(_, it)| it.cause != Cause::Unknown && weight(it) >= MIN_SHARE);
    let (row, finding) =
        match named.min_by(|(_, left), (_, right)| weight(right).total_cmp(&weight(left))) {
            Some(best) => best.clone(),
            None => (*rows.first()?, Finding::default()),
        };
    Some(Slowness {
        symptom,
        write_time: account.write_time(),
        finding,
        wait: row.wait,
        sessions: row.sessions,
        share: account.share(row.wait),
        evidence: evidence.interval.clone(),
        context: evidence.context.clone(),
    })
}

/// `healthy` and `idle` are claims too, and are made only when no instrument disagrees.
fn without_a_cause(evidence: &Evidence, symptom: Option<Symptom>, slow: Option<Slowness>) -> State {
    /// A mean of no more than this is a chance sighting or two.
    const SEEN: Sessions = Sessions(0.5);

    let Evidence { interval, context, account, .. } = evidence;
    if let Some(replica) = replica(interval, context) {
        if let Some(channel) = replica.broken_channel(interval.commit_count() > Some(0)) {
            return State::ReplicationStopped(channel.clone());
        } else if let Some(transactions @ Replica::LONG_QUEUE..) = replica.queued() {
            return State::Unclear(Doubt::LongQueue { transactions });
        }
    }
    let unknown = interval.signals.sessions(Signal::UnknownStates);
    let is_mostly_unknown =
        |&sessions: &Sessions| sessions > SEEN && sessions * 2.0 > account.total();
    State::Unclear(match account.rate {
        _ if interval.is_blank() => Doubt::NothingSeen,
        None if interval.transactions.is_some() => Doubt::Uncounted,
        None => Doubt::TransactionsUnknown,
        _ if let Some(sessions) = unknown.filter(is_mostly_unknown) => {
            Doubt::UnknownStates { sessions }
        }
        // Clients that write back to back, and wait for nothing that has a name, are just busy.
        _ if let Some(slow) = slow.filter(|slow| slow.symptom != Symptom::Saturated) => {
            return State::Slow(slow.into());
        }
        _ if interval.sightings.is_full() => Doubt::Full,
        _ if symptom == Some(Symptom::Lag) => Doubt::Lag,
        _ if !account.is_complete => Doubt::SessionsUnknown,
        Some(rate) if rate.0 > 0.0 => {
            let pauses = interval.pauses.len() + interval.stalls.len();
            return State::Healthy {
                write_time: evidence.steady_write_time(),
                pauses,
                who: committer(evidence),
            };
        }
        _ if account.total() - account.sessions(Wait::Admission) > SEEN => {
            Doubt::LongStatements { writers: account.total() }
        }
        _ if has_busy_logs(interval) => Doubt::Uncounted,
        _ => return State::Idle,
    })
}

fn has_busy_logs(interval: &Interval) -> bool {
    /// A server at rest syncs a few times a second.
    const BUSY_PER_SECOND: f64 = 50.0;

    interval.traced().is_some_and(|syncs| {
        let count = syncs.of_roles(&[Role::Redo, Role::Binlog, Role::Other]).count;
        count as f64 >= BUSY_PER_SECOND * syncs.seconds.max(1.0)
    })
}
