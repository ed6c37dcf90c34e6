//! The tuner's JSON lines.

use serde::Serialize;

use super::paste;
use crate::{
    lab::tune::{
        Challenger, Estimate, FinishedTrial, Goal, PassedOver, Phase, Reason, Tuning, WorstCase,
    },
    model::{Flavor, GroupCommit},
    output::json::{VariablesJson, rounded},
    wording,
    wording::Words,
};

#[derive(Serialize)]
#[serde(tag = "type", rename = "trial")]
pub struct TrialLine {
    phase: &'static str,
    settings: VariablesJson,
    clients: u32,
    seconds: f64,
    per_second: f64,
    p99_us: Option<f64>,
    syncs_per_transaction: Option<f64>,
    backed_off: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "recommendation")]
pub struct RecommendationLine {
    changed: bool,
    applied: bool,
    settings: VariablesJson,
    /// Both of these are absent when no trial was run.
    #[serde(flatten)]
    question: Option<QuestionJson>,
    reason: String,
    #[serde(flatten)]
    findings: Option<FindingsJson>,
}

#[derive(Serialize)]
struct QuestionJson {
    current: VariablesJson,
    goal: &'static str,
}

#[derive(Serialize)]
struct FindingsJson {
    challenger: Option<ChallengerJson>,
    worst_case: Option<WorstCaseJson>,
    passed_over: Vec<PassedOverJson>,
    sql: Vec<String>,
    my_cnf: Vec<String>,
    caveat: &'static str,
}

#[derive(Serialize)]
struct ChallengerJson {
    settings: VariablesJson,
    throughput: Option<EstimateJson>,
    p99: Option<EstimateJson>,
    syncs_per_transaction: Option<EstimateJson>,
}

#[derive(Serialize)]
struct EstimateJson {
    ratio: f64,
    low: f64,
    high: f64,
}

#[derive(Serialize)]
struct WorstCaseJson {
    clients: u32,
    share: f64,
}

#[derive(Serialize)]
struct PassedOverJson {
    settings: VariablesJson,
    clients: u32,
    share: f64,
}

impl TrialLine {
    pub fn new(FinishedTrial { trial, measured }: FinishedTrial, flavor: Flavor) -> Self {
        Self {
            phase: match trial.phase {
                Phase::Screen => "screen",
                Phase::Cliff => "cliff",
                Phase::Confirm => "confirm",
            },
            settings: VariablesJson(trial.setting, flavor),
            clients: trial.clients,
            seconds: rounded(measured.seconds),
            per_second: rounded(measured.per_second),
            p99_us: measured.p99_us.map(rounded),
            syncs_per_transaction: measured.syncs_per_transaction.map(rounded),
            backed_off: trial.does_harm(&measured),
        }
    }
}

impl RecommendationLine {
    pub fn new(tuning: &Tuning) -> Self {
        let Tuning { baseline, recommendation, .. } = tuning;
        let goal = match tuning.goal {
            Goal::Throughput => "throughput",
            Goal::P99 => "p99",
            Goal::Syncs => "syncs",
        };
        let current = VariablesJson(baseline.current, baseline.flavor);
        Self {
            changed: tuning.is_changed(),
            applied: tuning.is_applied,
            settings: VariablesJson(recommendation.setting, baseline.flavor),
            question: Some(QuestionJson { current, goal }),
            reason: recommendation.reason.words(),
            findings: Some(FindingsJson::new(tuning)),
        }
    }

    /// For a server on which trials would be pointless.
    pub fn untried(current: GroupCommit, flavor: Flavor, reason: Reason) -> Self {
        Self {
            changed: false,
            applied: false,
            settings: VariablesJson(current, flavor),
            question: None,
            reason: reason.words(),
            findings: None,
        }
    }
}

impl FindingsJson {
    fn new(tuning: &Tuning) -> Self {
        let (recommendation, flavor) = (&tuning.recommendation, tuning.baseline.flavor);
        let estimate = |Estimate { ratio, low, high }| EstimateJson { ratio, low, high };
        let challenger = |Challenger { setting, throughput, p99, syncs }| ChallengerJson {
            settings: VariablesJson(setting, flavor),
            throughput: throughput.map(estimate),
            p99: p99.map(estimate),
            syncs_per_transaction: syncs.map(estimate),
        };
        let worst_case = |WorstCase { clients, share }| WorstCaseJson { clients, share };
        let passed_over = |&PassedOver { setting, worst }| PassedOverJson {
            settings: VariablesJson(setting, flavor),
            clients: worst.clients,
            share: worst.share,
        };
        Self {
            challenger: recommendation.challenger.map(challenger),
            worst_case: recommendation.worst_case.map(worst_case),
            passed_over: recommendation.passed_over.iter().map(passed_over).collect(),
            sql: paste::sql(tuning),
            my_cnf: paste::option_lines(tuning),
            caveat: wording::tuning::caveat(tuning),
        }
    }
}
