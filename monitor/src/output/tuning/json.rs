//! The tuner's JSON lines.

use serde::Serialize;

use super::paste;
use crate::{
    lab::tune::{
        Advice, Aftermath, Candidate, Goal, Halt, Measure, Measurement, Outcome, Phase, Reason,
        Trial, Tuning, WorstCase,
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
    clients: Option<u32>,
    seconds: f64,
    per_second: f64,
    p99_us: Option<f64>,
    syncs_per_transaction: Option<f64>,
    commit_us: Option<f64>,
    backed_off: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "recommendation")]
pub struct RecommendationLine {
    applied: bool,
    #[serde(flatten)]
    answer: AnswerJson,
    /// Absent when no trial was run.
    #[serde(flatten)]
    run: Option<RunJson>,
}

/// For one goal.
#[derive(Serialize)]
struct AnswerJson {
    outcome: &'static str,
    changed: bool,
    settings: VariablesJson,
    reason: String,
    #[serde(flatten)]
    grounds: Option<GroundsJson>,
}

#[derive(Serialize)]
struct GroundsJson {
    warning: Option<String>,
    challenger: Option<ChallengerJson>,
    worst_case: Option<WorstCaseJson>,
    sql: Vec<String>,
    my_cnf: Vec<String>,
}

#[derive(Serialize)]
struct RunJson {
    current: VariablesJson,
    goal: &'static str,
    goals: GoalsJson,
    candidates: Vec<ChallengerJson>,
    passed_over: Vec<PassedOverJson>,
    trials: u32,
    seconds: f64,
    finished: bool,
    blocked_by: Option<String>,
    restored: bool,
    caveat: String,
}

#[derive(Serialize)]
struct GoalsJson {
    throughput: AnswerJson,
    p99: AnswerJson,
    syncs: AnswerJson,
}

#[derive(Serialize)]
struct ChallengerJson {
    settings: VariablesJson,
    pairs: usize,
    throughput: Option<EstimateJson>,
    p99: Option<EstimateJson>,
    syncs_per_transaction: Option<EstimateJson>,
    commit_latency: Option<EstimateJson>,
}

#[derive(Serialize)]
struct EstimateJson {
    ratio: f64,
    /// Unknown for a candidate that was only screened.
    low: Option<f64>,
    high: Option<f64>,
}

#[derive(Serialize)]
struct WorstCaseJson {
    clients: Option<u32>,
    share: f64,
}

#[derive(Serialize)]
struct PassedOverJson {
    settings: VariablesJson,
    #[serde(flatten)]
    worst: WorstCaseJson,
}

impl TrialLine {
    pub fn new(trial: Trial, measured: Measurement, flavor: Flavor) -> Self {
        Self {
            phase: match trial.phase {
                Phase::Survey => "survey",
                Phase::Screen => "screen",
                Phase::Cliff => "cliff",
                Phase::Confirm => "confirm",
            },
            settings: VariablesJson(trial.setting, flavor),
            clients: trial.clients.or(measured.writers.map(|writers| writers.round() as u32)),
            seconds: rounded(measured.seconds),
            per_second: rounded(measured.per_second),
            p99_us: measured.p99_us.map(rounded),
            syncs_per_transaction: measured.syncs_per_transaction.map(rounded),
            commit_us: measured.commit_us.map(rounded),
            backed_off: trial.does_harm(&measured),
        }
    }
}

impl RecommendationLine {
    pub fn new(tuning: &Tuning) -> Self {
        Self {
            applied: tuning.aftermath == Aftermath::Applied,
            answer: AnswerJson::new(tuning, tuning.advice()),
            run: Some(RunJson::new(tuning)),
        }
    }

    /// For a server on which trials would be pointless.
    pub fn untried(current: GroupCommit, flavor: Flavor, reason: Reason) -> Self {
        let answer = AnswerJson::bare(reason, VariablesJson(current, flavor));
        Self { applied: false, answer, run: None }
    }
}

impl AnswerJson {
    fn bare(reason: Reason, settings: VariablesJson) -> Self {
        let outcome = match reason.outcome() {
            Outcome::Recommended => "recommended",
            Outcome::NoGain => "no_gain",
            Outcome::Unsafe => "unsafe",
            Outcome::Inconclusive => "inconclusive",
            Outcome::Blocked => "blocked",
        };
        let changed = reason.outcome() == Outcome::Recommended;
        Self { outcome, changed, settings, reason: reason.words(), grounds: None }
    }

    fn new(tuning: &Tuning, advice: Advice) -> Self {
        let flavor = tuning.evidence.baseline.flavor;
        let grounds = Some(GroundsJson {
            warning: wording::tuning::warning(tuning, advice),
            challenger: tuning
                .candidate(advice)
                .map(|tried| ChallengerJson::new(tried, flavor).with_bounds_only()),
            worst_case: tuning.worst_case(advice).map(WorstCaseJson::new),
            sql: paste::sql(tuning, advice),
            my_cnf: paste::option_lines(tuning, advice),
        });
        Self { grounds, ..Self::bare(advice.reason, VariablesJson(tuning.setting(advice), flavor)) }
    }
}

impl RunJson {
    fn new(tuning: &Tuning) -> Self {
        let (evidence, flavor) = (&tuning.evidence, tuning.evidence.baseline.flavor);
        let [throughput, p99, syncs] =
            Goal::ALL.map(|goal| AnswerJson::new(tuning, tuning.advice_for(goal)));
        let candidates = evidence.candidates.iter();
        let passed_over = |(setting, worst)| PassedOverJson {
            settings: VariablesJson(setting, flavor),
            worst: WorstCaseJson::new(worst),
        };
        Self {
            current: VariablesJson(evidence.baseline.current, flavor),
            goal: tuning.goal.name(),
            goals: GoalsJson { throughput, p99, syncs },
            candidates: candidates.map(|tried| ChallengerJson::new(tried, flavor)).collect(),
            passed_over: tuning.passed_over().into_iter().map(passed_over).collect(),
            trials: evidence.trials,
            seconds: rounded(tuning.seconds),
            finished: tuning.halt.is_none(),
            blocked_by: match &tuning.halt {
                Some(Halt::Blocked(finding)) => Some(finding.words()),
                _ => None,
            },
            restored: tuning.aftermath == Aftermath::Restored,
            caveat: wording::tuning::caveat(tuning),
        }
    }
}

impl ChallengerJson {
    /// A `challenger` has never had a ratio without its bounds.
    fn with_bounds_only(mut self) -> Self {
        let Self { throughput, p99, syncs_per_transaction, commit_latency, .. } = &mut self;
        for figure in [throughput, p99, syncs_per_transaction, commit_latency] {
            figure.take_if(|figure| figure.low.is_none());
        }
        self
    }

    fn new(candidate: &Candidate, flavor: Flavor) -> Self {
        let figure = |measure| {
            let bounds = candidate.confirmation.estimate(measure);
            Some(EstimateJson {
                ratio: candidate.pairs().ratio(measure)?,
                low: bounds.map(|bounds| bounds.low),
                high: bounds.map(|bounds| bounds.high),
            })
        };
        Self {
            settings: VariablesJson(candidate.setting, flavor),
            pairs: candidate.pairs().count(),
            throughput: figure(Measure::Throughput),
            p99: figure(Measure::P99),
            syncs_per_transaction: figure(Measure::Syncs),
            commit_latency: figure(Measure::CommitTime),
        }
    }
}

impl WorstCaseJson {
    fn new(WorstCase { clients, share }: WorstCase) -> Self {
        Self { clients, share }
    }
}
