//! The search under the server's own traffic, which must not suffer for it.

use anyhow::Result;

use super::{
    Baseline, Bench, Goal, PassedOver, Phase, Recommendation, Trial, WorstCase,
    statistics::{Pair, Pairs, Reason},
};
use crate::model::GroupCommit;

const SCREENING_PAIRS: usize = 3;
const CONFIRMATION_PAIRS: usize = 12;

pub async fn observe(
    bench: &mut impl Bench,
    baseline: Baseline,
    goal: Goal,
) -> Result<Recommendation> {
    let mut recommendation = Recommendation {
        setting: baseline.current,
        reason: Reason::NoGain,
        challenger: None,
        worst_case: None,
        passed_over: Vec::new(),
    };
    let mut leader: Option<(GroupCommit, f64)> = None;
    for setting in baseline.small_candidates() {
        match compare(bench, baseline, setting, Phase::Screen, SCREENING_PAIRS).await? {
            Ok(pairs) if leader.is_none_or(|(_, best)| pairs.promise(goal) > best) => {
                leader = Some((setting, pairs.promise(goal)));
            }
            Ok(_) => {}
            Err(worst) => {
                // The rest have longer delays.
                recommendation.passed_over.push(PassedOver { setting, worst });
                break;
            }
        }
    }
    if let Some((setting, _)) = leader {
        match compare(bench, baseline, setting, Phase::Confirm, CONFIRMATION_PAIRS).await? {
            Ok(pairs) => {
                recommendation.challenger = Some(pairs.challenger(setting));
                recommendation.reason = pairs.outcome(goal);
                if recommendation.reason == Reason::Won {
                    recommendation.setting = setting;
                }
            }
            Err(worst) => recommendation.passed_over.push(PassedOver { setting, worst }),
        }
    }
    Ok(recommendation)
}

/// The pairs, or the drop in throughput that ended them.
async fn compare(
    bench: &mut impl Bench,
    baseline: Baseline,
    setting: GroupCommit,
    phase: Phase,
    wanted: usize,
) -> Result<Result<Pairs, WorstCase>> {
    let trial =
        |setting, usual_rate| Trial { phase, setting, clients: baseline.writers, usual_rate };
    let mut pairs = Pairs::default();
    while pairs.len() < wanted && bench.trials_left() >= 2 {
        let current = bench.measure(trial(baseline.current, None)).await?;
        let risky = trial(setting, Some(current.per_second));
        let challenger = bench.measure(risky).await?;
        if risky.does_harm(&challenger) {
            let share = challenger.per_second / current.per_second;
            return Ok(Err(WorstCase { clients: baseline.writers, share }));
        }
        pairs.push(Pair { challenger, current });
    }
    Ok(Ok(pairs))
}
