//! Decides when the commit path is probed, and takes the probes off when they cost too much.

use std::mem::take;

use crate::{
    analysis::trusted_commits,
    host::{Process, clock, suspension},
    model::{Context, Interval, Notice, Settings},
    trace::Tracer,
};

/// The cost is measured over at least this long, so that a short burst is let through.
const WEIGHING_NS: u64 = 1_000_000_000;

/// Where a sample will do, the probes are on for a turn, and then off for so many times as long.
const REST_FACTOR: f64 = 4.0;
/// The checks of the probes compare two intervals, and fewer commits make a poor sample and cost little.
const TURN: Turn = Turn { intervals: 2, seconds: 1.9, commits: 200 };
/// A turn and its rest have to fit the view's usual window.
const LONGEST_TURN_SECONDS: f64 = 2.5;

#[derive(Clone, Copy, Debug)]
pub struct DeepSettings {
    pub is_on: bool,
    /// The share of one core that the probes may cost the server.
    pub limit: f64,
    /// No output counts on every commit.
    pub may_sample: bool,
}

impl Default for DeepSettings {
    fn default() -> Self {
        Self { is_on: false, limit: 0.25, may_sample: false }
    }
}

/// What the choice of probes depends on.
#[derive(PartialEq)]
struct ProbedServer {
    process: Process,
    has_binlog: bool,
}

/// The whole intervals since the probes last went on.
#[derive(Default)]
struct Turn {
    intervals: u32,
    seconds: f64,
    commits: u64,
}

pub struct Deep {
    settings: DeepSettings,
    /// The last one on which attaching succeeded or failed. Neither is repeated.
    tried: Option<ProbedServer>,
    pub problem: Option<Notice>,
    checked_at_ns: u64,
    checked_cost_ns: u64,
    turn: Turn,
    /// While the probes are off between two turns.
    rest_seconds: Option<f64>,
}

impl Deep {
    pub fn new(settings: DeepSettings) -> Self {
        Self {
            settings,
            tried: None,
            problem: None,
            checked_at_ns: 0,
            checked_cost_ns: 0,
            turn: Turn::default(),
            rest_seconds: None,
        }
    }

    pub fn switch(&mut self, is_on: bool) {
        *self = Self::new(DeepSettings { is_on, ..self.settings });
    }

    pub fn allow_sampling(&mut self, is_allowed: bool) {
        self.settings.may_sample = is_allowed;
        self.rest_seconds.take_if(|_| !is_allowed);
    }

    pub fn is_resting(&self) -> bool {
        self.rest_seconds.is_some()
    }

    /// Call it after each cut. `are_needed` says that some figure rests on the probes alone.
    pub fn take_turns(&mut self, interval: &Interval, are_needed: bool) {
        if are_needed || !self.settings.may_sample {
            (self.turn, self.rest_seconds) = Default::default();
        } else if let Some(left) = &mut self.rest_seconds {
            *left -= interval.seconds;
            // The next cut is the one nearest to the rest's end.
            if *left < 1.5 * interval.seconds {
                *left = 0.0;
            }
        } else if let Some(commits) = trusted_commits(interval) {
            let turn = &mut self.turn;
            turn.intervals += 1;
            turn.seconds += commits.seconds;
            turn.commits += commits.count;
            if turn.intervals < TURN.intervals || turn.seconds < TURN.seconds {
                return;
            }
            let Turn { seconds, commits, .. } = take(turn);
            if commits >= TURN.commits && seconds <= LONGEST_TURN_SECONDS {
                self.rest_seconds = Some(REST_FACTOR * seconds);
                self.tried = None;
            }
        }
    }

    /// Attaches or detaches as needed. Returns whether it has done or tried something new. A rest
    /// ends just before a cut, since an interval counts only if it is probed throughout.
    pub fn steer(
        &mut self,
        tracer: Option<&mut Tracer>,
        context: &Context,
        is_cut_due: bool,
    ) -> bool {
        self.rest_seconds.take_if(|left| is_cut_due && *left == 0.0);
        // Without a tracer, a notice already says why there is none.
        let Some(tracer) = tracer else { return false };
        if !self.settings.is_on || self.is_resting() {
            tracer.detach_from_commits();
            return false;
        }
        let Some(process) = tracer.process().cloned() else { return false };
        let has_binlog = context.settings.as_ref().is_none_or(Settings::has_binlog_files);
        let server = Some(ProbedServer { process, has_binlog });
        if server == self.tried {
            return false;
        }
        self.problem = match tracer.attach_to_commits(has_binlog) {
            Ok(false) => return false,
            Ok(true) => (!has_binlog).then_some(Notice::DeepWithoutBinlog),
            Err(error) => Some(Notice::DeepUnavailable { cause: format!("{error:#}") }),
        };
        self.tried = server;
        (self.checked_at_ns, self.checked_cost_ns) = (clock::kernel_ns(), 0);
        true
    }

    /// Call it after each drain.
    pub fn enforce_budget(&mut self, tracer: &mut Tracer) {
        let Some(cost_ns) = tracer.commit_probes_cost_ns() else { return };
        if suspension::is_wanted() {
            tracer.detach_from_commits();
            self.tried = None;
            return;
        }
        let now_ns = clock::kernel_ns();
        let elapsed_ns = now_ns - self.checked_at_ns;
        let spent_ns = (cost_ns - self.checked_cost_ns) as f64;
        let limit = self.settings.limit;
        if spent_ns > limit * elapsed_ns.max(WEIGHING_NS) as f64 {
            tracer.detach_from_commits();
            self.switch(false);
            self.problem =
                Some(Notice::DeepTooCostly { cost: spent_ns / elapsed_ns as f64, limit });
        } else if elapsed_ns >= WEIGHING_NS {
            (self.checked_at_ns, self.checked_cost_ns) = (now_ns, cost_ns);
        }
    }
}
