//! Tries a setting on real traffic, and backs off if it does harm.

use anyhow::Result;

use super::{
    Search,
    evidence::WorstCase,
    pairs::Pair,
    trial::{Bench, Trial},
};

/// A setting does harm if it brings at least two drops, and one in every so many trials.
const TRIALS_A_DROP: usize = 4;

impl<B: Bench> Search<'_, B> {
    /// One pair. After a drop it takes another, so that no longer delay is tried while in doubt.
    pub(super) async fn observe(&mut self, index: usize) -> Result<()> {
        let (phase, setting) = self.next_trial_of(index);
        while self.bench.trials_left() >= 3
            && !self.evidence.is_ruled_out(&self.evidence.candidates()[index])
        {
            let before = match self.random.bool() {
                true => Some(self.measure_current(phase).await?),
                false => None,
            };
            let (usual_rate, share) = (self.unevenness.last_rate, self.unevenness.lowest_share());
            let beside =
                |rate| Trial { phase, setting, clients: None, lowest_rate: Some(share * rate) };
            let challenger = self.run_trial(beside(usual_rate)).await?;
            let has_dropped = beside(usual_rate).does_harm(&challenger);
            let after = match before {
                // Its aftermath says nothing of how uneven the traffic is.
                _ if has_dropped => {
                    self.measure(phase, self.evidence.baseline.current, None).await?
                }
                Some(before) => before,
                None => self.measure_current(phase).await?,
            };
            self.candidate(index).pairs.push(Pair { challenger, current: before.unwrap_or(after) });
            if !has_dropped {
                break;
            }
            // A drop is the setting's doing only if the traffic comes back without it.
            if !beside(after.per_second).does_harm(&challenger) {
                self.unevenness.last_rate = after.per_second;
                continue;
            }
            let candidate = self.candidate(index);
            candidate.drops += 1;
            if candidate.drops >= 2 && candidate.drops * TRIALS_A_DROP >= candidate.pairs.count() {
                let clients = challenger.writers.map(|writers| writers.round() as u32);
                candidate.harm =
                    Some(WorstCase { clients, share: challenger.per_second / usual_rate });
            }
        }
        Ok(())
    }
}
