//! The tuner's reasons and findings.

use super::{
    Words,
    remedies::{Advised, replication::for_serial_apply},
    server::group_commit,
    units::{change, counted, factor, micros, or_unknown, percent},
};
use crate::{
    lab::tune::{
        Advice, Aftermath, Candidate, Goal, Halt, Measure, Outcome, Reason, Tuning, WorstCase,
    },
    model::{Assignment, Context, Finding, GroupCommit},
};

/// `None` for a server that is known to have none.
pub fn delay_may_serve_replicas(has_replicas: Option<bool>) -> Option<&'static str> {
    match has_replicas {
        Some(true) => {
            Some("This server has replicas, and the delay may be there so that they can keep up.")
        }
        None => {
            Some("If this server has replicas, the delay may be there so that they can keep up.")
        }
        Some(false) => None,
    }
}

impl Words for Reason {
    fn words(&self) -> String {
        let why = match self {
            Self::Won => "it beat the current setting",
            Self::CurrentIsOnCliff => "the current setting sits on a cliff",
            Self::OnlyOnCliffs => "every setting that gains sits on a cliff",
            Self::Costs(Measure::CommitTime) => "commits would slow by more than syncs would fall",
            Self::Costs(_) => "the best candidate costs more than 10% of throughput",
            Self::NoGain => "the best safe candidate gains under 10%, if anything",
            Self::BackedOff => "the traffic suffered under the candidates",
            Self::NothingToTry => "the model finds no safe setting that would gain",
            Self::LeastDelay => "it is the least at which the replica kept up",
            Self::ReplicaKeepsUp => "the replica keeps up with it",
            Self::ReplicaIsSerial => "no delay helps a replica that applies one at a time",
            Self::NoDelayIsEnough => "the replica fell behind at every delay up to 20ms",
            Self::ReplicaNotThere => "the replica has not got to the trials' transactions yet",
            Self::NoBinlog => {
                "the binlog is off, and without one the group-commit settings do nothing"
            }
            Self::TooFewTrials => "there were too few trials to tell a gain from noise",
            Self::NotTriedWithFewerClients => {
                "a candidate gains, but was not tried with fewer clients"
            }
            Self::Unmeasured => "that figure was not measured",
            Self::NoTraffic => "the traffic stopped before the trials were done",
            Self::Blocked => "commits were blocked",
        };
        match self.outcome() {
            Outcome::Recommended => why.into(),
            Outcome::NoGain | Outcome::Unsafe => format!("keep what you have, since {why}"),
            Outcome::Inconclusive => format!("inconclusive, since {why}"),
            Outcome::Blocked => format!("none, since {why}"),
        }
    }
}

impl Words for WorstCase {
    fn words(&self) -> String {
        let clients = or_unknown(self.clients, |clients| counted(clients.into(), "client"));
        format!("with {clients}, {} of what no delay gives", percent(self.share))
    }
}

pub fn measure_name(measure: Measure) -> &'static str {
    match measure {
        Measure::Throughput => "txn/s",
        Measure::P99 => "p99",
        Measure::Syncs => "syncs/txn",
        Measure::RedoSyncs => "redo",
        Measure::BinlogSyncs => "binlog",
        Measure::CommitTime => "mean commit",
    }
}

/// Those that the run could measure.
pub fn measures(tuning: &Tuning) -> Vec<Measure> {
    let all = [Measure::Throughput, Measure::P99, Measure::Syncs, Measure::CommitTime];
    all.into_iter().filter(|&measure| tuning.evidence.current(measure).is_some()).collect()
}

/// A candidate's figure against the current setting's.
pub fn paired(candidate: &Candidate, measure: Measure, has_bounds: bool) -> String {
    let estimate = candidate.pairs.estimate(measure).filter(|_| has_bounds);
    estimate.map_or_else(|| or_unknown(candidate.pairs.ratio(measure), change), |it| it.words())
}

fn goal_name(tuning: &Tuning, goal: Goal) -> &'static str {
    let is_lagging = tuning.evidence.current_trials.last().is_some_and(|it| it.is_lagging);
    match goal {
        Goal::Throughput if is_lagging => "the apply rate",
        Goal::Throughput => "throughput",
        Goal::P99 => "p99 latency",
        Goal::Syncs => "syncs",
        Goal::Replica => "the replica",
    }
}

pub fn setting(tuning: &Tuning, setting: GroupCommit) -> String {
    group_commit(setting, tuning.evidence.baseline.flavor)
}

fn effects(tuning: &Tuning, candidate: &Candidate) -> String {
    let effect =
        |measure| format!("{} {}", measure_name(measure), paired(candidate, measure, false));
    Vec::from_iter(measures(tuning).into_iter().map(effect)).join(", ")
}

pub fn legend(goal: Goal) -> String {
    let figure = measure_name(goal.measure());
    match goal {
        Goal::Replica => {
            "Changes are against now. The replica's speed is over the source's.".into()
        }
        _ => format!(
            "Changes are against now, with 99% bounds from four pairs on. The model's is of {figure}."
        ),
    }
}

pub fn passed_over(tuning: &Tuning) -> Vec<String> {
    let line = |(passed, worst): (GroupCommit, WorstCase)| {
        let passed = setting(tuning, passed);
        match tuning.evidence.is_observed() {
            true => {
                format!("Backed off from {passed}: throughput fell to {}.", percent(worst.share))
            }
            false => format!("On a cliff, {passed}: {}.", worst.words()),
        }
    };
    tuning.passed_over().into_iter().map(line).collect()
}

/// The answer for a goal that was not the one asked for.
pub fn alternative(tuning: &Tuning, goal: Goal) -> String {
    let (advice, name) = (tuning.advice_for(goal), goal_name(tuning, goal));
    let Some(winner) = tuning.winner(advice) else {
        return format!("For {name}: {}.", advice.reason.words());
    };
    let (best, effects) = (setting(tuning, winner.setting), effects(tuning, winner));
    let name = match tuning.may_slow_replicas(winner.setting) {
        true => format!("{name}, if its replicas keep up with less delay"),
        false => name.into(),
    };
    match winner.worst.filter(|worst| worst.is_steep()) {
        Some(worst) => format!("For {name}, if you can bear {}: {best} ({effects}).", loss(worst)),
        None if advice.reason == Reason::Won => format!("For {name}: {best} ({effects})."),
        None => format!("For {name}: {best} ({effects}), since {}.", advice.reason.words()),
    }
}

fn loss(worst: WorstCase) -> String {
    let clients = or_unknown(worst.clients, |clients| counted(clients.into(), "client"));
    format!("{} less throughput with {clients}", percent(1.0 - worst.share))
}

/// What has to be known before the advice is followed.
pub fn warning(tuning: &Tuning, advice: Advice) -> Option<String> {
    let winner = tuning.winner(advice)?;
    let replicas = delay_may_serve_replicas(tuning.has_replicas)
        .filter(|_| advice.goal != Goal::Replica && tuning.may_slow_replicas(winner.setting))
        .map(|first| format!("{first} The trials did not measure them: watch their lag."));
    let all = [replicas, with_fewer_writers(tuning, winner)];
    let warnings = Vec::from_iter(all.into_iter().flatten());
    (!warnings.is_empty()).then(|| warnings.join(" "))
}

fn with_fewer_writers(tuning: &Tuning, winner: &Candidate) -> Option<String> {
    if tuning.evidence.is_observed() && tuning.evidence.baseline.waits(winner.setting) {
        let delay = micros(winner.setting.delay_us as f64);
        return Some(format!(
            "This setting was not tried with fewer writers. A lone one would wait {delay} more at \
             each commit."
        ));
    }
    let worst = winner.worst.filter(|worst| worst.is_steep())?;
    Some(format!("This setting gives {} than no delay does.", loss(worst)))
}

/// The recommendation for the goal that was asked for, after its warning.
pub fn conclusion(tuning: &Tuning) -> Vec<String> {
    let advice = tuning.advice();
    let (goal, reason) = (goal_name(tuning, advice.goal), advice.reason.words());
    let mut lines = Vec::from_iter(tuning.other_cure.clone());
    lines.extend(warning(tuning, advice).map(|text| format!("Warning: {text}")));
    let best = tuning.winner(advice).map(|winner| setting(tuning, winner.setting) + "; ");
    lines.push(format!("Recommendation for {goal}: {}{reason}.", best.unwrap_or_default()));
    if let Some((winner, pace)) = tuning.winner(advice).and_then(|it| Some((it, it.replica?))) {
        let cost = winner.added_commit_us().filter(|&added| added > 0.0);
        let speed = factor(pace.speed);
        lines.push(format!("The replica applied {speed}× as fast as the source wrote."));
        lines
            .extend(cost.map(|it| format!("Each commit on the source pays about {}.", micros(it))));
    } else if let Some(candidate) = tuning.candidate(advice).filter(|it| it.pairs.count() > 0) {
        lines.push(format!(
            "In {}, {} gave {}.",
            counted(candidate.pairs.count() as u64, "pair"),
            setting(tuning, candidate.setting),
            effects(tuning, candidate)
        ));
    }
    if let Some(worst) = tuning.worst_case(advice) {
        let whose = if tuning.winner(advice).is_some() { "" } else { " of the current setting" };
        lines.push(format!("Worst case{whose}: {}.", worst.words()));
    } else if tuning.winner(advice).is_some_and(|won| !tuning.evidence.baseline.waits(won.setting))
    {
        lines.push("Worst case: none, since no commit waits for company.".into());
    }
    if advice.reason.outcome() == Outcome::Inconclusive && tuning.halt.is_none() {
        lines.push("A larger --budget may settle it.".into());
    }
    lines
}

pub fn other_cure(workers: u64, replica: &Context) -> String {
    let remedy = for_serial_apply(Some(workers as f64), Advised(replica));
    format!("For the replica, try this before any delay, since it slows no commit. {remedy}")
}

pub fn option_lines(tuning: &Tuning, advice: Advice) -> Vec<String> {
    let line = |Assignment { name, value }| format!("{name} = {value}");
    tuning.assignments(advice).into_iter().map(line).collect()
}

pub fn sql(tuning: &Tuning, advice: Advice) -> Vec<String> {
    option_lines(tuning, advice).iter().map(|line| format!("SET GLOBAL {line};")).collect()
}

pub fn blocked(finding: &Finding) -> String {
    format!("commits are blocked by {}: tune again once they go through", finding.words())
}

/// How much was measured, and how the server was left.
pub fn ending(tuning: &Tuning) -> Vec<String> {
    let work =
        format!("{} in {:.0}s", counted(tuning.evidence.trials.into(), "trial"), tuning.seconds);
    let run = match &tuning.halt {
        Some(Halt::Needless(_)) => return Vec::new(),
        None => format!("It took {work}."),
        Some(Halt::Interrupted) => format!("It was interrupted after {work}."),
        Some(Halt::NoTraffic) => format!("It ended with the traffic, after {work}."),
        Some(Halt::Failed) => format!("It failed after {work}."),
        Some(Halt::Blocked(finding)) => {
            format!("It was stopped after {work} by {}.", finding.words())
        }
    };
    let server = match tuning.aftermath {
        Aftermath::Restored => "The server's settings are back as they were.",
        Aftermath::Applied => "The new setting is in force until the server restarts.",
        Aftermath::Unknown => "The server's settings could not be read back: see the message.",
        Aftermath::Changed => "The server's settings are not as they were: see the message.",
    };
    vec![format!("{run} {server}"), caveat(tuning)]
}

pub fn caveat(tuning: &Tuning) -> String {
    if !tuning.evidence.is_observed() {
        return "A synthetic load is not your workload: check with `fsynctop tune --observe`."
            .into();
    }
    let span = format!("This holds for the traffic of those {:.0}s.", tuning.seconds);
    match tuning.evidence.current(Measure::CommitTime) {
        Some(_) => span,
        None => format!("{span} Commit latency was not measured: --deep does that."),
    }
}
