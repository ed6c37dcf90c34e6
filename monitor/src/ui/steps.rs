//! The settings that the tune view's keys step through.

use super::Step;
use crate::model::{Flavor, GroupCommit};

const DELAYS_US: [u64; 10] = [0, 100, 200, 500, 1_000, 2_000, 5_000, 10_000, 20_000, 50_000];
const COUNTS: [u64; 11] = [0, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1_024];
/// MariaDB waits only with both set, and its default of 100 ms would be a cliff.
const MARIADB_START: GroupCommit = GroupCommit { delay_us: DELAYS_US[1], count: 16 };

pub fn stepped(
    current: GroupCommit,
    flavor: Flavor,
    delay: Option<Step>,
    count: Option<Step>,
) -> GroupCommit {
    let next = |ladder: &[u64], value: u64, step| match step {
        Some(Step::Up) => ladder.iter().copied().find(|&rung| rung > value).unwrap_or(value),
        Some(Step::Down) => ladder.iter().copied().rfind(|&rung| rung < value).unwrap_or(value),
        None => value,
    };
    match (delay, count) {
        _ if flavor != Flavor::MariaDB || current.count > 0 => GroupCommit {
            delay_us: next(&DELAYS_US, current.delay_us, delay),
            count: next(&COUNTS, current.count, count),
        },
        (Some(Step::Up), _) => MARIADB_START,
        (_, Some(Step::Up)) => GroupCommit { count: COUNTS[1], ..MARIADB_START },
        _ => current,
    }
}
