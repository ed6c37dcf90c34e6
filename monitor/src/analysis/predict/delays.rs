//! The delays that are in question for a server, and what each does with fewer clients.

use super::{Model, Outcome, Question, Traffic};
use crate::model::GroupCommit;

const SHARES_OF_A_SYNC: [f64; 5] = [0.125, 0.25, 0.5, 1.0, 2.0];
const SHARES_OF_THE_WRITERS: [f64; 4] = [0.25, 0.5, 0.75, 1.0];

impl Model {
    /// With that many busy clients, or else under the present traffic.
    pub fn under(&self, setting: GroupCommit, clients: Option<u32>) -> Outcome {
        let question = Question::of_settings(setting.assignments(self.server.flavor));
        self.outcome(&Question { traffic: clients.map(Traffic::Clients), ..question })
    }

    /// A range of delays and counts.
    pub fn delays(&self, longest_us: f64) -> Vec<(GroupCommit, Outcome)> {
        let without = self.under(GroupCommit::default(), None);
        // Of those who come at their own rate, twice the mean are often there.
        let arrivals = 2.0 + 2.0 * without.per_second * without.commit_us / 1e6;
        let writers = self.seen.traffic.clients().map_or(arrivals, f64::from);
        let mut all = Vec::new();
        for share in SHARES_OF_A_SYNC.into_iter().filter(|_| self.settings.has_binlog_files()) {
            let delay_us = round_figure((share * self.seen.log_sync_us).min(longest_us));
            let counts = SHARES_OF_THE_WRITERS.map(|share| (share * writers).round() as u64);
            all.extend(counts.map(|count| GroupCommit { delay_us, count }));
        }
        all.sort();
        all.dedup();
        all.retain(|setting| setting.count > 1);
        all.into_iter().map(|setting| (setting, self.under(setting, None))).collect()
    }

    /// The number of clients, under `clients`, at which a setting keeps the least of the throughput
    /// without its delay, and that share. One alone pays all of it, and one too few never fill a group.
    pub fn worst_case(&self, setting: GroupCommit, clients: u32) -> (u32, f64) {
        let undelayed = GroupCommit::default();
        let too_few = setting.count.wrapping_sub(1).min(u64::from(clients - 1)) as u32;
        let case = |fewer: u32| {
            let [with, without] = [setting, undelayed].map(|it| self.under(it, Some(fewer)));
            (fewer, with.per_second / without.per_second)
        };
        let others = [clients / 2, too_few].into_iter().filter(|&fewer| fewer > 1).map(case);
        others.fold(case(1), |worst, case| if case.1 < worst.1 { case } else { worst })
    }
}

/// Two significant digits. Delays that are not multiples of 10 can hang commits on older MySQL.
fn round_figure(delay_us: f64) -> u64 {
    let unit = 10u64.pow((delay_us.max(100.0) as u64).ilog10() - 1);
    (delay_us as u64 / unit).max(1) * unit
}
