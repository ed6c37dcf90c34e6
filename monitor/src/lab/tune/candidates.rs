//! The few settings that are worth trying, given how commits arrive and how long a sync takes.

use super::{evidence::Baseline, trial::Measurement};
use crate::model::GroupCommit;

const MAX_DELAY_US: f64 = 100_000.0;
/// A lone client pays every delay in full. As a share of its transaction, the first of these costs
/// it under a quarter of its throughput, and the second under half.
const SHARES_OF_A_LONE_TRANSACTION: [f64; 2] = [0.25, 0.7];
const SHARES_OF_THE_CLIENTS: [f64; 2] = [0.5, 1.0];
/// A count under this share of the groups' mean size would seldom make one wait.
const LEAST_SHARE_OF_A_GROUP: f64 = 0.8;
/// Closer delays cannot be told apart.
const LEAST_STEP: f64 = 1.3;

/// At one sync's time, even a lone client keeps about two thirds of its throughput.
const OBSERVED_SHARES_OF_A_SYNC: [f64; 3] = [0.25, 0.5, 1.0];
/// Real traffic must hardly notice a trial.
const MAX_OBSERVED_DELAY_US: f64 = 5_000.0;
/// A wait in which fewer commits arrive cannot save a worthwhile share of the syncs.
const LEAST_ARRIVALS: f64 = 0.03;

/// For the built-in load, from trials without a delay: of all the clients, and of one.
pub fn for_load(clients: u32, crowd: &Measurement, lone: &Measurement) -> Vec<GroupCommit> {
    let group_size = crowd.group_size.unwrap_or(1.0);
    let mut settings = Vec::new();
    for share in SHARES_OF_THE_CLIENTS {
        let count = (f64::from(clients) * share).round();
        if count < LEAST_SHARE_OF_A_GROUP * group_size {
            continue;
        }
        // Those who are missing either have yet to arrive, or are in the group ahead.
        let gathering_us = (count - group_size) * 1e6 / crowd.per_second;
        let useful_us = (2.0 * gathering_us.max(crowd.sync_us.unwrap_or(0.0))).min(MAX_DELAY_US);
        let delays = SHARES_OF_A_LONE_TRANSACTION.map(|share| share * 1e6 / lone.per_second);
        settings.extend(apart(delays.map(|delay_us| delay_us.min(useful_us)), |_| count));
    }
    settings
}

/// For the server's own traffic, mildest first.
pub fn for_traffic(traffic: &Measurement) -> Vec<GroupCommit> {
    let (writers, group_size) = (traffic.writers.unwrap_or(1.0), traffic.group_size.unwrap_or(1.0));
    // A transaction spans two to four log syncs.
    let sync_us = traffic.sync_us.unwrap_or(writers * 1e6 / traffic.per_second / 4.0);
    let arrivals = |delay_us: f64| traffic.per_second * delay_us / 1e6;
    let delays =
        OBSERVED_SHARES_OF_A_SYNC.map(|share| (share * sync_us).min(MAX_OBSERVED_DELAY_US));
    let delays = delays.into_iter().filter(|&delay_us| arrivals(delay_us) >= LEAST_ARRIVALS);
    // Nobody joins a replica's busy appliers, however long they wait.
    apart(delays, |delay_us| match traffic.is_lagging {
        true => writers.round(),
        false => writers.max(group_size + arrivals(delay_us)).ceil(),
    })
}

/// The ascending delays that differ enough, each with its count.
fn apart(delays_us: impl IntoIterator<Item = f64>, count: impl Fn(f64) -> f64) -> Vec<GroupCommit> {
    let mut settings = Vec::new();
    let mut last_us = 0.0;
    for delay_us in delays_us {
        let count = count(delay_us) as u64;
        if delay_us > LEAST_STEP * last_us && count > 1 {
            settings.push(GroupCommit { delay_us: round_figure(delay_us), count });
            last_us = delay_us;
        }
    }
    settings
}

/// Two significant digits. Delays that are not multiples of 10 can hang commits on older MySQL.
fn round_figure(delay_us: f64) -> u64 {
    let unit = 10u64.pow((delay_us.max(100.0) as u64).ilog10() - 1);
    (delay_us as u64 / unit).max(1) * unit
}

/// With no delay in front, and without the current setting.
pub fn beside_current(baseline: &Baseline, settings: Vec<GroupCommit>) -> Vec<GroupCommit> {
    let all = [baseline.no_delay()].into_iter().chain(settings);
    all.filter(|&setting| setting != baseline.current).collect()
}

/// The numbers of clients at which a setting can lose the most: one alone, and one too few to fill
/// a group.
pub fn fewer_clients(clients: u32, setting: GroupCommit) -> Vec<u32> {
    let count = u32::try_from(setting.count).ok().filter(|&count| count > 0).unwrap_or(u32::MAX);
    let mut fewer = vec![1, (clients / 2).min(count - 1).max(1), (clients - 1).max(1)];
    fewer.dedup();
    fewer
}
