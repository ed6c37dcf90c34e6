//! The settings worth trying, given how long a sync takes and how many write.

use crate::model::{Flavor, GroupCommit};

const MAX_DELAY_US: f64 = 100_000.0;
/// A lone client pays every delay in full, so one as long as its transaction would halve its
/// throughput. On a slow disk the best delays lie just short of that.
const LONGEST_SHARE_OF_A_TRANSACTION: f64 = 0.85;
/// Real traffic must hardly notice a trial.
const MAX_OBSERVED_DELAY_US: f64 = 5_000.0;

/// A delay to try, and the counts to try it with.
struct Rung {
    /// The delay, in times of one log sync.
    syncs: f64,
    /// Caps the delay, as a share of the longest allowed, so that the rungs stay apart.
    share_of_longest: f64,
    /// Each as a share of the writers.
    counts: &'static [f64],
}

/// With the longest delay it is mostly the count that ends the wait, so more counts are tried.
const LADDER: [Rung; 4] = [
    Rung { syncs: 0.5, share_of_longest: 0.3, counts: &[0.5, 1.0] },
    Rung { syncs: 1.2, share_of_longest: 0.65, counts: &[0.5, 1.0] },
    Rung { syncs: 2.0, share_of_longest: 0.85, counts: &[0.5, 1.0] },
    Rung { syncs: 4.0, share_of_longest: 1.0, counts: &[0.5, 1.0, 0.25, 0.67] },
];

/// The server as it was found.
#[derive(Clone, Copy, Debug)]
pub struct Baseline {
    pub flavor: Flavor,
    pub current: GroupCommit,
    pub writers: u32,
    pub log_sync_us: f64,
}

impl Baseline {
    pub fn waits(&self, setting: GroupCommit) -> bool {
        setting.effective_delay_us(self.flavor) > 0
    }

    /// No waiting, with as little changed as possible.
    pub fn no_delay(&self) -> GroupCommit {
        match self.flavor {
            _ if !self.waits(self.current) => self.current,
            Flavor::MariaDB => GroupCommit { count: 0, ..self.current },
            _ => GroupCommit::default(),
        }
    }

    /// Delays that are not multiples of 10 can hang commits on older MySQL.
    fn setting(&self, syncs: f64, limit_us: f64, share_of_writers: f64) -> GroupCommit {
        let delay_us = ((self.log_sync_us * syncs).min(limit_us) / 10.0).ceil() as u64 * 10;
        let count = (f64::from(self.writers) * share_of_writers).round().max(2.0) as u64;
        GroupCommit { delay_us, count }
    }

    fn distinct(&self, settings: impl IntoIterator<Item = GroupCommit>) -> Vec<GroupCommit> {
        let mut distinct = Vec::new();
        for setting in [self.no_delay()].into_iter().chain(settings) {
            if setting != self.current && !distinct.contains(&setting) {
                distinct.push(setting);
            }
        }
        distinct
    }

    pub fn candidates(&self, lone_transaction_us: f64) -> Vec<GroupCommit> {
        let longest_us = (LONGEST_SHARE_OF_A_TRANSACTION * lone_transaction_us).min(MAX_DELAY_US);
        let mut settings = Vec::new();
        // One writer has nobody to wait for.
        if self.writers > 1 {
            for rung in LADDER {
                for &count in rung.counts {
                    settings.push(self.setting(
                        rung.syncs,
                        rung.share_of_longest * longest_us,
                        count,
                    ));
                }
            }
        }
        self.distinct(settings)
    }

    /// Mildest first. At one sync's time, even a lone client keeps two thirds of its throughput.
    pub fn small_candidates(&self) -> Vec<GroupCommit> {
        self.distinct([0.25, 0.5, 1.0].map(|syncs| self.setting(syncs, MAX_OBSERVED_DELAY_US, 1.0)))
    }
}
