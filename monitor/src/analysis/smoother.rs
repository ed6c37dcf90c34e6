//! The verdict of the moment: the last few seconds, judged against the healthy minutes before them.

use std::collections::{BTreeMap, VecDeque};

use super::{
    Pauses, Replica, State, Verdict,
    causes::Usual,
    changes::Changes,
    diagnosis::{Background, diagnose},
    replica,
    sources::LONG_SECONDS,
    symptoms, verdict,
};
use crate::model::{Context, Interval, Micros, Report, Settings, Slices, Stall};

const WINDOW_SECONDS: f64 = 3.0;
/// Bounds the work, however short the intervals of a recording claim to be.
const MAX_INTERVALS: usize = 40;
/// The first of them are sampled closely, so that what is usual is known soon.
const LEARNING_SECONDS: f64 = 2.5;
/// Fewer say too little of what is usual.
const PAST_TRANSACTIONS: u64 = 30;
/// A rise that has lasted so long is the server's new normal.
const LONGEST_RISE_SECONDS: f64 = 1_800.0;
const KEPT_PAUSES: usize = 32;
/// Enough to keep the logs and the binlog's index apart.
const KEPT_FILES: usize = 16;
/// A trouble that took this share of a run is that run's verdict.
const NOTABLE_SHARE: f64 = 0.1;

#[derive(Clone, Default)]
pub struct VerdictSmoother {
    /// Each with whether the server was healthy at its end.
    recent: VecDeque<(Interval, bool)>,
    /// The older first.
    past: [Interval; 2],
    usual: Option<Usual>,
    /// Pauses and stalls that have ended, oldest first.
    pauses: VecDeque<Stall>,
    last_mark_unix_ms: u64,
    standing: Option<Verdict>,
    changes: Changes,
    is_in_doubt: bool,
    troubles: BTreeMap<&'static str, Trouble>,
}

/// All that has gone by one name.
#[derive(Clone)]
struct Trouble {
    seconds: f64,
    latest: Verdict,
    /// The figures since that verdict began.
    episode: Interval,
}

impl VerdictSmoother {
    /// What is usual is taken from the last one to two of these.
    pub const PAST_SECONDS: f64 = 300.0;

    /// `None` before the first interval.
    pub fn verdict(&self) -> Option<&Verdict> {
        self.standing.as_ref()
    }

    /// Those in force before the history's last change.
    pub fn settings_before_a_change(&self) -> Option<&Settings> {
        self.changes.before.as_ref()
    }

    /// Whether to take snapshots of the sessions often.
    pub fn wants_a_closer_look(&self) -> bool {
        let Some(Verdict { state, .. }) = self.verdict() else { return false };
        let is_learning =
            matches!(state, State::Healthy { .. }) && self.past_seconds() < LEARNING_SECONDS;
        self.is_in_doubt || is_learning || state.is_trouble()
    }

    /// Writes that take longer may be trouble.
    pub fn limit(&self) -> Micros {
        symptoms::limit(self.usual.as_ref().and_then(|usual| usual.account.write_time()))
    }

    pub fn push(&mut self, Report { interval, context }: &Report) -> &Verdict {
        self.remember(interval, context);
        self.changes.note(interval, context);
        let window = Interval::merged(self.recent.iter().map(|(interval, _)| interval));
        let pauses = Pauses::recent(self.pauses.make_contiguous(), interval.end_unix_ms);
        let (usual, standing) = (self.usual.as_ref(), self.standing.as_ref());
        let judge = |context| {
            diagnose(&window, context, Background { usual, standing, pauses: pauses.clone() })
        };
        let mut diagnosis = judge(context);
        // In the interval that undoes a setting, only the server as it was explains the slowness.
        if let Some(State::Slow(before)) = standing.map(|verdict| &verdict.state)
            && !interval.marks.is_empty()
            && diagnosis.state.is_trouble()
            && diagnosis.state.finding().is_none()
        {
            diagnosis = judge(&before.context);
        }
        let importer = interval.sightings.suspects.row_by_row.as_ref();
        self.is_in_doubt = diagnosis.is_in_doubt || importer.is_some_and(|who| !who.is_certain);

        let state = diagnosis.state;
        let earlier = self.standing.take().filter(|earlier| earlier.name() == state.name());
        let began = state.start_unix_ms().unwrap_or(interval.start_unix_ms());
        let since_unix_ms = earlier.map_or(began, |earlier| earlier.since_unix_ms);
        let after = self.changes.just_before(since_unix_ms);
        let lagging = replica(&window, context).filter(Replica::is_behind);
        let verdict = Verdict { state, since_unix_ms, until_unix_ms: None, after, lagging };
        self.learn_from(&verdict, interval);
        self.standing.insert(verdict)
    }

    /// For a run that begins here, with what is usual already known.
    pub fn forget_troubles(&mut self) {
        self.troubles.clear();
    }

    /// Of a run, of which `total` is the sum. A mean would hide a trouble that came and went.
    pub fn overall(&self, total: &Interval, context: &Context) -> Verdict {
        let whole = verdict(total, context);
        let longest =
            self.troubles.values().max_by(|left, right| left.seconds.total_cmp(&right.seconds));
        let Some(Trouble { seconds, latest: trouble, episode }) =
            longest.filter(|_| whole.ongoing_stall().is_none())
        else {
            return whole;
        };
        let is_whole_better = whole.name() == trouble.name()
            && (*seconds > total.seconds * 0.8 || !matches!(trouble.state, State::Slow(_)));
        if *seconds < NOTABLE_SHARE * total.seconds || is_whole_better {
            return whole;
        }
        let until_unix_ms = trouble.until_unix_ms.filter(|&until| until < total.end_unix_ms);
        let mut verdict = Verdict { until_unix_ms, ..trouble.clone() };
        if let State::Slow(slow) = &mut verdict.state {
            slow.measure_over(episode);
        }
        verdict
    }

    fn past_seconds(&self) -> f64 {
        self.past.iter().map(|part| part.seconds).sum()
    }

    fn learn_from(&mut self, verdict: &Verdict, interval: &Interval) {
        match &verdict.state {
            State::Healthy { .. } => self.recent.back_mut().into_iter().for_each(|it| it.1 = true),
            State::Slow(_) | State::Paused(_) | State::Stalled(_) => {
                // The trouble began before it showed.
                self.recent.iter_mut().for_each(|(_, was_healthy)| *was_healthy = false);
                let mut ended =
                    Verdict { until_unix_ms: Some(interval.end_unix_ms), ..verdict.clone() };
                if let State::Stalled(stall) = &verdict.state {
                    ended.state = State::Paused(Pauses::only(Stall {
                        is_exact: false,
                        is_over: true,
                        ..stall.clone()
                    }));
                }
                self.add_to_the_troubles(ended);
                let lasted_ms = interval.end_unix_ms.saturating_sub(verdict.since_unix_ms);
                if lasted_ms as f64 / 1e3 > LONGEST_RISE_SECONDS {
                    (self.past, self.usual) = Default::default();
                }
            }
            _ => {}
        }
    }

    fn add_to_the_troubles(&mut self, latest: Verdict) {
        let Some((interval, _)) = self.recent.back() else { return };
        let before = self.troubles.remove(latest.name());
        let seconds = before.as_ref().map_or(0.0, |before| before.seconds) + interval.seconds;
        let same = before.filter(|before| before.latest.since_unix_ms == latest.since_unix_ms);
        let mut episode = same.map(|same| same.episode).unwrap_or_default();
        episode.merge(interval);
        if let Some(syncs) = &mut episode.syncs {
            syncs.fold_quiet_files(KEPT_FILES);
        }
        self.troubles.insert(latest.name(), Trouble { seconds, latest, episode });
    }

    fn remember(&mut self, interval: &Interval, context: &Context) {
        // What came before a change, the work's start, a stall's end or the server's says nothing of now.
        let is_afresh = self.recent.back().is_some_and(|(last, _)| {
            !last.marks.is_empty()
                || last.is_blank()
                || last.stalls.iter().any(|stall| stall.is_over)
        });
        // A series outlasts one change, which may be unrelated. Pauses that each follow a change of
        // their own have no period, however regular they are.
        if !interval.marks.is_empty()
            && self.recent.back().is_some_and(|(last, _)| last.marks.is_empty())
        {
            let before = std::mem::replace(&mut self.last_mark_unix_ms, interval.start_unix_ms());
            self.pauses.retain(|pause| pause.end_unix_ms() >= before);
        }
        let was_idle = self.verdict().is_some_and(|verdict| verdict.state == State::Idle);
        if is_afresh || was_idle || interval.is_blank() {
            self.recent.clear();
        }
        let ended = interval.pauses.iter().chain(&interval.stalls).filter(|stall| stall.is_over);
        self.pauses.extend(ended.cloned());
        self.pauses.drain(..self.pauses.len().saturating_sub(KEPT_PAUSES));

        let mut kept = Interval { slices: Slices::default(), ..interval.clone() };
        if let Some(syncs) = &mut kept.syncs {
            syncs.fold_quiet_files(KEPT_FILES);
            syncs.slowest.clear();
        }
        self.recent.push_back((kept, false));
        while let [(first, _), rest @ ..] = &*self.recent.make_contiguous()
            && !rest.is_empty()
            && (rest.len() >= MAX_INTERVALS
                || rest.iter().map(|(it, _)| it.seconds).sum::<f64>() + first.seconds / 2.0
                    >= WINDOW_SECONDS)
        {
            if let Some((old, true)) = self.recent.pop_front() {
                self.add_to_the_past(&old, context);
            }
        }
    }

    fn add_to_the_past(&mut self, interval: &Interval, context: &Context) {
        let [older, newer] = &mut self.past;
        if newer.seconds >= Self::PAST_SECONDS {
            *older = std::mem::take(newer);
        }
        newer.merge(interval);
        if let Some(syncs) = &mut newer.syncs {
            syncs.fold_quiet_files(KEPT_FILES);
        }
        // What is usual moves slowly, once there is enough of it.
        let is_settled = older.seconds + newer.seconds > 2.0 * LONG_SECONDS && self.usual.is_some();
        if is_settled && newer.seconds % 10.0 >= interval.seconds {
            return;
        }
        let past = Interval { in_flight: Vec::new(), ..Interval::merged(&self.past) };
        let is_enough =
            past.seconds >= LEARNING_SECONDS && past.commit_count() >= Some(PAST_TRANSACTIONS);
        // Until the samples alone are enough to go by, the mean of the snapshots can only err low.
        let is_early = past.seconds < LONG_SECONDS;
        let usual = Usual::of(&past, context);
        let is_lower = self
            .usual
            .as_ref()
            .is_some_and(|it| it.account.write_time() > usual.account.write_time());
        if is_enough && !(is_early && is_lower) {
            self.usual = Some(usual);
        }
    }
}
