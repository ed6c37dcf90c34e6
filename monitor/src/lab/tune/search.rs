//! The search under the built-in load.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{
    Baseline, Bench, Goal, Measurement, PassedOver, Phase, Recommendation, Trial, WorstCase,
    statistics::{Pair, Pairs, Reason},
};
use crate::model::GroupCommit;

/// Under this share of no delay's throughput, a setting sits on a cliff.
const CLIFF: f64 = 0.5;
const CLIFF_REPEATS: u32 = 2;
const FINALISTS: usize = 3;
/// Kept back for the confirmation, whatever the cliff checks would like.
const CONFIRMATION_TRIALS: u32 = 12;
/// What one more candidate needs, for its cliff check and its confirmation.
const CANDIDATE_TRIALS: u32 = CONFIRMATION_TRIALS + 3 * CLIFF_REPEATS;
/// After this many, a leader that costs too much throughput makes room for the next.
const PAIRS_BEFORE_GIVING_WAY: usize = 6;
const MIN_CONFIRMATION_PAIRS: usize = 3;
const MAX_CONFIRMATION_PAIRS: usize = 24;
/// No delay is the simplest setting and cannot hurt, so it wins a near tie.
const NO_DELAY_BONUS: f64 = 0.03;

struct Search<'a, B> {
    bench: &'a mut B,
    baseline: Baseline,
    goal: Goal,
    passed_over: Vec<PassedOver>,
    /// The throughput of no delay, by clients.
    undelayed: BTreeMap<u32, f64>,
}

pub async fn search(
    bench: &mut impl Bench,
    baseline: Baseline,
    goal: Goal,
) -> Result<Recommendation> {
    let mut search =
        Search { bench, baseline, goal, passed_over: Vec::new(), undelayed: BTreeMap::new() };
    let mut ranked = search.screen().await?;
    let current_worst = search.worst_case(baseline.current).await?;
    let current_is_on_cliff = current_worst.is_some_and(|worst| worst.share < CLIFF);
    let (mut setting, mut worst_case) = (baseline.current, current_worst);
    let mut reason = Reason::NoGain;
    let mut challenger = None;
    while let Some((leader, worst)) = search.first_safe(&ranked).await? {
        // A larger count keeps groups waiting longer, so only a smaller one can cost less.
        ranked.retain(|other| other.count < leader.count);
        let may_give_way = !current_is_on_cliff && !ranked.is_empty();
        let pairs = search.confirm(leader, may_give_way).await?;
        anyhow::ensure!(
            pairs.len() >= MIN_CONFIRMATION_PAIRS,
            "the budget ran out before a result: raise --budget"
        );
        challenger = Some(pairs.challenger(leader));
        reason = pairs.outcome(goal);
        if reason == Reason::Won {
            (setting, worst_case) = (leader, worst);
        } else if current_is_on_cliff {
            (setting, worst_case, reason) = (leader, worst, Reason::CurrentIsOnCliff);
        }
        if !(may_give_way && search.has_better_use_for_trials(&pairs)) {
            break;
        }
    }
    Ok(Recommendation { setting, reason, challenger, worst_case, passed_over: search.passed_over })
}

impl<B: Bench> Search<'_, B> {
    async fn measure(
        &mut self,
        phase: Phase,
        setting: GroupCommit,
        clients: u32,
    ) -> Result<Measurement> {
        self.bench.measure(Trial { phase, setting, clients, usual_rate: None }).await
    }

    /// The candidates, most promising first. All get two rounds, and the leaders three more, since
    /// it matters only which of those is best.
    async fn screen(&mut self) -> Result<Vec<GroupCommit>> {
        let lone_transaction_us =
            1e6 / self.measure(Phase::Cliff, self.baseline.no_delay(), 1).await?.per_second;
        let mut field: Vec<_> = self
            .baseline
            .candidates(lone_transaction_us)
            .into_iter()
            .map(|setting| (setting, Pairs::default()))
            .collect();
        let everyone = field.len();
        // Where trials overrun, later rounds give way to the cliff check and the confirmation.
        let reserved = CONFIRMATION_TRIALS + 8 * CLIFF_REPEATS;
        for (round, entrants) in
            [everyone, everyone, FINALISTS, FINALISTS, FINALISTS].into_iter().enumerate()
        {
            if round > 0 && self.bench.trials_left() < reserved + entrants as u32 * 3 / 2 {
                break;
            }
            let entrants = entrants.min(everyone);
            // One trial of the current setting serves the candidates on both sides of it.
            for neighbours in field[..entrants].chunks_mut(2) {
                let mut current = None;
                for (setting, pairs) in neighbours {
                    let writers = self.baseline.writers;
                    let measured = self.measure(Phase::Screen, *setting, writers).await?;
                    let reference = match current {
                        Some(reference) => reference,
                        None => self.measure(Phase::Screen, self.baseline.current, writers).await?,
                    };
                    current = Some(reference);
                    pairs.push(Pair { challenger: measured, current: reference });
                }
            }
            let promise = |(setting, pairs): &(GroupCommit, Pairs)| {
                pairs.promise(self.goal)
                    + if self.baseline.waits(*setting) { 0.0 } else { NO_DELAY_BONUS }
            };
            field.sort_by(|left, right| promise(right).total_cmp(&promise(left)));
        }
        Ok(field.into_iter().map(|(setting, _)| setting).collect())
    }

    async fn first_safe(
        &mut self,
        ranked: &[GroupCommit],
    ) -> Result<Option<(GroupCommit, Option<WorstCase>)>> {
        for &setting in ranked {
            if !self.baseline.waits(setting) {
                return Ok(Some((setting, None)));
            }
            // A lone client pays the whole delay whatever the count, so a longer one is no better.
            let is_doomed = self.passed_over.iter().any(|failed| {
                failed.worst.clients == 1 && failed.setting.delay_us <= setting.delay_us
            });
            if is_doomed || self.bench.trials_left() < CANDIDATE_TRIALS {
                continue;
            }
            let worst = self.worst_case(setting).await?;
            if worst.is_none_or(|worst| worst.share >= CLIFF) {
                return Ok(Some((setting, worst)));
            }
        }
        Ok(None)
    }

    /// With 1, N/2 and N−1 clients, stopping at a cliff. `None` for a setting that never waits.
    async fn worst_case(&mut self, setting: GroupCommit) -> Result<Option<WorstCase>> {
        if !self.baseline.waits(setting) {
            return Ok(None);
        }
        let writers = self.baseline.writers;
        let mut counts = vec![1, (writers / 2).max(1), (writers - 1).max(1)];
        counts.dedup();
        let mut worst = WorstCase { clients: 1, share: f64::INFINITY };
        for clients in counts {
            let known = self.undelayed.get(&clients).copied();
            let (mut delayed, mut undelayed) = (0.0, known.unwrap_or(0.0));
            for _ in 0..CLIFF_REPEATS {
                delayed += self.measure(Phase::Cliff, setting, clients).await?.per_second;
                if known.is_none() {
                    undelayed += self
                        .measure(Phase::Cliff, self.baseline.no_delay(), clients)
                        .await?
                        .per_second;
                }
            }
            self.undelayed.insert(clients, undelayed);
            if delayed / undelayed < worst.share {
                worst = WorstCase { clients, share: delayed / undelayed };
            }
            if worst.share < CLIFF {
                self.passed_over.push(PassedOver { setting, worst });
                break;
            }
        }
        Ok(Some(worst))
    }

    /// In the order A B, B A, so that a steady drift cancels.
    async fn confirm(&mut self, challenger: GroupCommit, may_give_way: bool) -> Result<Pairs> {
        let (mut pairs, writers) = (Pairs::default(), self.baseline.writers);
        while self.bench.trials_left() >= 2 && pairs.len() < MAX_CONFIRMATION_PAIRS {
            let challenger_leads = pairs.len().is_multiple_of(2);
            let mut order = [self.baseline.current, challenger];
            if challenger_leads {
                order.reverse();
            }
            let first = self.measure(Phase::Confirm, order[0], writers).await?;
            let second = self.measure(Phase::Confirm, order[1], writers).await?;
            pairs.push(if challenger_leads {
                Pair { challenger: first, current: second }
            } else {
                Pair { challenger: second, current: first }
            });
            if may_give_way && self.has_better_use_for_trials(&pairs) {
                break;
            }
        }
        Ok(pairs)
    }

    fn has_better_use_for_trials(&self, pairs: &Pairs) -> bool {
        pairs.len() >= PAIRS_BEFORE_GIVING_WAY
            && pairs.outcome(self.goal) == Reason::TooCostly
            && self.bench.trials_left() >= CANDIDATE_TRIALS
    }
}
