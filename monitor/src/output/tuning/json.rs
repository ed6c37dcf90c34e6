//! The tuner's JSON lines.

use serde_json::{Value, json};

use crate::{
    lab::tune::{
        Advice, Aftermath, Candidate, Goal, Halt, Measure, Measurement, Outcome, Trial, Tuning,
        WorstCase,
    },
    model::{Flavor, GroupCommit},
    output::json::rounded,
    wording::{Words, tuning as words},
};

const FIGURES: [(&str, Measure); 6] = [
    ("throughput", Measure::Throughput),
    ("p99", Measure::P99),
    ("syncs_per_transaction", Measure::Syncs),
    ("commit_latency", Measure::CommitTime),
    ("redo_syncs_per_transaction", Measure::RedoSyncs),
    ("binlog_syncs_per_transaction", Measure::BinlogSyncs),
];

fn settings(setting: GroupCommit, flavor: Flavor) -> Value {
    Value::from_iter(setting.assignments(flavor).into_iter().map(|it| (it.name, it.value)))
}

/// The members of both.
fn joined(mut first: Value, second: Value) -> Value {
    if let (Some(members), Value::Object(more)) = (first.as_object_mut(), second) {
        members.extend(more);
    }
    first
}

pub fn trial_line(trial: Trial, measured: Measurement, flavor: Flavor) -> Value {
    json!({
        "type": "trial",
        "phase": <&str>::from(trial.phase),
        "settings": settings(trial.setting, flavor),
        "clients": trial.clients.or(measured.writers.map(|writers| writers.round() as u32)),
        "seconds": rounded(measured.seconds),
        "per_second": rounded(measured.per_second),
        "p99_us": measured.p99_us.map(rounded),
        "syncs_per_transaction": measured.syncs_per_transaction.map(rounded),
        "redo_syncs_per_transaction": measured.get(Measure::RedoSyncs).map(rounded),
        "binlog_syncs_per_transaction": measured.get(Measure::BinlogSyncs).map(rounded),
        "commit_us": measured.commit_us.map(rounded),
        "backed_off": trial.does_harm(&measured),
    })
}

pub fn recommendation_line(tuning: &Tuning) -> Value {
    let (evidence, flavor) = (&tuning.evidence, tuning.evidence.baseline.flavor);
    let passed_over = |(setting, worst)| {
        joined(json!({ "settings": settings(setting, flavor) }), worst_case(worst))
    };
    let blocked_by =
        if let Some(Halt::Blocked(by)) = &tuning.halt { Some(by.words()) } else { None };
    let run = json!({
        "applied": tuning.aftermath == Aftermath::Applied,
        "current": settings(evidence.baseline.current, flavor),
        "goal": tuning.goal.name(),
        "goals": Value::from_iter(Goal::ALL.map(|it| (it.name(), answer(tuning, tuning.advice_for(it))))),
        "candidates": Value::from_iter(evidence.candidates().iter().map(|it| candidate(it, flavor, true))),
        "passed_over": Value::from_iter(tuning.passed_over().into_iter().map(passed_over)),
        "other_cure": tuning.other_cure,
        "trials": evidence.trials,
        "seconds": rounded(tuning.seconds),
        "finished": matches!(tuning.halt, None | Some(Halt::Needless(_))),
        "blocked_by": blocked_by,
        "restored": tuning.aftermath == Aftermath::Restored,
        "caveat": words::caveat(tuning),
    });
    joined(joined(json!({ "type": "recommendation" }), answer(tuning, tuning.advice())), run)
}

/// For one goal.
fn answer(tuning: &Tuning, advice: Advice) -> Value {
    let (flavor, outcome) = (tuning.evidence.baseline.flavor, advice.reason.outcome());
    json!({
        "outcome": <&str>::from(outcome),
        "changed": outcome == Outcome::Recommended,
        "settings": settings(tuning.setting(advice), flavor),
        "reason": advice.reason.words(),
        "warning": words::warning(tuning, advice),
        "challenger": tuning.candidate(advice).map(|tried| candidate(tried, flavor, false)),
        "worst_case": tuning.worst_case(advice).map(worst_case),
        "sql": words::sql(tuning, advice),
        "my_cnf": words::option_lines(tuning, advice),
    })
}

/// A `challenger` has never had a ratio without its bounds.
fn candidate(candidate: &Candidate, flavor: Flavor, allows_bare_ratios: bool) -> Value {
    let Candidate { pairs, setting, replica, .. } = candidate;
    let figure = |measure| {
        let bounds = pairs.estimate(measure);
        let ratio = pairs.ratio(measure).filter(|_| allows_bare_ratios || bounds.is_some())?;
        let (low, high) = bounds.map(|it| (it.low, it.high)).unzip();
        Some(json!({ "ratio": ratio, "low": low, "high": high }))
    };
    let predicted = FIGURES.map(|(name, it)| (name, candidate.predicted(it).map(rounded)));
    let first = json!({
        "settings": settings(*setting, flavor),
        "pairs": pairs.count(),
        "predicted": candidate.predicted.map(|_| Value::from_iter(predicted)),
        "added_commit_us": candidate.added_commit_us().map(rounded),
        "replica_speed": replica.map(|pace| rounded(pace.speed)),
    });
    joined(first, Value::from_iter(FIGURES.map(|(name, measure)| (name, figure(measure)))))
}

fn worst_case(WorstCase { clients, share }: WorstCase) -> Value {
    json!({ "clients": clients, "share": share })
}
