//! Divides each interval's storage time by the latest samples of the syncing threads.

use std::collections::BTreeMap;

use super::{Role, StoragePart, StorageParts, Syncs, ratio};

/// So many samples give each share to within seven points, 19 times in 20.
const ENOUGH_SAMPLES: f64 = 200.0;
/// Syncs that take less of the time would be met by too few looks.
const BUSY: f64 = 0.01;
/// A mean that has moved by this factor is of other syncs than those that were sampled.
const CHANGED: f64 = 1.5;

/// By role. They come too seldom for one interval to have enough of its own.
#[derive(Default)]
pub struct RecentSamples(BTreeMap<Role, Samples>);

#[derive(Default)]
struct Samples {
    earlier: StorageParts,
    /// Since a sync of this role last ended.
    new: StorageParts,
    /// The storage's time for a sync, while the earlier ones were taken.
    mean_ns: f64,
}

impl RecentSamples {
    pub fn add(&mut self, role: Role, part: StoragePart) {
        self.0.entry(role).or_default().new.count(part);
    }

    /// Divides each file's time. Returns whether a log is short of samples.
    pub fn divide(&mut self, syncs: &mut Syncs) -> bool {
        let mut wants_more = false;
        for (role, of_role) in syncs.by_role() {
            let (samples, all_ns) = (self.0.entry(role).or_default(), of_role.waits.for_storage_ns);
            let new = samples.new.total();
            samples.take_in(all_ns as f64 / of_role.count.max(1) as f64);
            let all = samples.earlier.total();
            for (_, stats) in syncs.files.iter_mut().filter(|(file, _)| file.role == role) {
                let its_ns = stats.waits.for_storage_ns as f64;
                // Whole nanoseconds, as a recording keeps them.
                stats.waits.parts_ns =
                    StorageParts(samples.earlier.scaled_to(its_ns).0.map(f64::round));
                // Too few still count once intervals are merged, but each of them only once.
                let its_own = ratio(new * its_ns, all_ns as f64).unwrap_or(0.0);
                let are_enough = all >= StorageParts::FEWEST_SAMPLES as f64;
                stats.waits.samples = if are_enough { all } else { its_own }.round() as u64;
            }
            // Without a login, any file may be a log.
            let matters = Role::LOGS.contains(&role) || role == Role::Other;
            let is_busy = all_ns as f64 / 1e9 > BUSY * syncs.seconds;
            wants_more |= matters && is_busy && all < 0.9 * ENOUGH_SAMPLES;
        }
        wants_more
    }
}

impl Samples {
    fn take_in(&mut self, mean_ns: f64) {
        let new = std::mem::take(&mut self.new);
        let is_alike = (self.mean_ns / CHANGED..self.mean_ns * CHANGED).contains(&mean_ns);
        let room = if is_alike { (ENOUGH_SAMPLES - new.total()).max(0.0) } else { 0.0 };
        let kept = self.earlier.total().min(room);
        let weighted = ratio(self.mean_ns * kept + mean_ns * new.total(), kept + new.total());
        self.mean_ns = weighted.unwrap_or(mean_ns);
        self.earlier = self.earlier.scaled_to(kept);
        self.earlier.merge(new);
    }
}

#[cfg(test)]
mod tests {
    use super::{StoragePart::*, *};
    use crate::model::{FileKey, Waits};

    /// A second of 100 redo syncs. Returns the percentage of flushes, its samples and whether more are wanted.
    fn second(recent: &mut RecentSamples, mean_ms: u64, found: &[(StoragePart, usize)]) -> Found {
        for &(part, times) in found {
            (0..times).for_each(|_| recent.add(Role::Redo, part));
        }
        let mut syncs = Syncs { seconds: 1.0, ..Syncs::default() };
        let stats = syncs.entry(FileKey { role: Role::Redo, path: None });
        (stats.count, stats.waits.for_storage_ns) = (100, mean_ms * 100_000_000);
        let wants_more = recent.divide(&mut syncs);
        let Waits { parts_ns, samples, .. } = syncs.total().waits;
        (parts_ns.scaled_to(100.0).of(Flush).round(), samples, wants_more)
    }

    type Found = (f64, u64, bool);

    #[test]
    fn samples_serve_for_as_long_as_the_syncs_stay_alike() {
        let recent = &mut RecentSamples::default();
        assert_eq!(second(recent, 2, &[(Flush, 5)]), (100.0, 5, true));
        assert_eq!(second(recent, 2, &[(Flush, 145), (Data, 50)]), (75.0, 200, false));
        assert_eq!(second(recent, 2, &[]), (75.0, 200, false));
        assert_eq!(second(recent, 8, &[(Data, 5)]), (0.0, 5, true));
        assert_eq!(second(recent, 8, &[(Data, 40), (Flush, 5)]), (10.0, 50, true));
    }
}
