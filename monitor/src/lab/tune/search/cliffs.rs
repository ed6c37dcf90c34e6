//! Tries a setting with fewer clients, against no delay.

use anyhow::Result;

use super::Search;
use crate::{
    lab::tune::{
        candidates,
        evidence::WorstCase,
        trial::{Bench, Phase},
    },
    model::GroupCommit,
};

const PAIRS: std::ops::RangeInclusive<u32> = 2..=6;
/// While no delay gives less than this share of its best, the machine is disturbed.
const UNDISTURBED: f64 = 0.85;

impl<B: Bench> Search<'_, B> {
    /// It stops at a cliff, and is `None` if the budget ends first.
    pub(super) async fn worst_case(&mut self, setting: GroupCommit) -> Result<Option<WorstCase>> {
        let clients = self.evidence.baseline.clients().unwrap_or(1);
        let mut worst: Option<WorstCase> = None;
        for fewer in candidates::fewer_clients(clients, setting) {
            let Some(case) = self.against_no_delay(setting, fewer).await? else { return Ok(None) };
            if case.is_cliff() {
                return Ok(Some(case));
            } else if worst.is_none_or(|worst| case.share < worst.share) {
                worst = Some(case);
            }
        }
        Ok(worst)
    }

    /// Sets the best trial of each against the other. A disturbance only ever slows a trial, and
    /// during one a delay would seem to cost less than it does.
    async fn against_no_delay(
        &mut self,
        setting: GroupCommit,
        clients: u32,
    ) -> Result<Option<WorstCase>> {
        let no_delay = self.evidence.baseline.no_delay();
        let (mut delayed, mut undelayed) = (0.0_f64, 0.0_f64);
        for pairs in 1..=*PAIRS.end() {
            if self.bench.trials_left() < 2 {
                break;
            }
            delayed = delayed.max(self.rate_of(setting, clients).await?);
            undelayed = undelayed.max(self.rate_of(no_delay, clients).await?);
            let best = self.best_undelayed.entry(clients).or_default();
            *best = best.max(undelayed);
            let is_settled = undelayed >= UNDISTURBED * *best || pairs == *PAIRS.end();
            if is_settled && PAIRS.contains(&pairs) {
                return Ok(Some(WorstCase { clients: Some(clients), share: delayed / *best }));
            }
        }
        Ok(None)
    }

    async fn rate_of(&mut self, setting: GroupCommit, clients: u32) -> Result<f64> {
        Ok(self.measure(Phase::Cliff, setting, Some(clients)).await?.per_second)
    }
}
