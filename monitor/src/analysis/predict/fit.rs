//! Finds the commit path that gives what was measured.

use super::{
    observation::{CoreUse, Observation},
    path::{BINLOG, CommitPath, Cpu, Disk, Outcome, REDO, Traffic},
    simulation::simulate,
};

/// No client is quicker to send its next statement.
const LEAST_TURN_US: f64 = 33.0;
/// Beyond these, the model would explain anything.
const MOST_BLOCKED: f64 = 0.3;
const MOST_MISSED_SYNCS: f64 = 1.5;
const LARGEST_BURST: f64 = 64.0;

/// One recording cannot tell a transaction's CPU time from the rest. So much is taken to be each
/// sync's, and so many cores to be the cost of merely running. Yet a sync costs no more than so many
/// transactions, and all that no more than this share.
const SYNC_CPU_US: f64 = 200.0;
const RUNNING_CORES: f64 = 0.03;
const TRANSACTIONS_A_SYNC: f64 = 1.5;
const MOST_OVERHEAD: f64 = 0.85;
/// A leader's work for one member: this much, and this share of a transaction's CPU time.
const MEMBER_US: f64 = 12.0;
const MEMBER_SHARE: f64 = 0.03;
/// No scheduler fills the cores entirely.
const USABLE: f64 = 0.9;

/// How much time to spend.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    rounds: u32,
    pub groups: u32,
}

impl Effort {
    pub const THOROUGH: Self = Self { rounds: 8, groups: 1_500 };
    /// For the few dozen settings that the tuner weighs, while its load runs.
    pub const PLANNING: Self = Self { rounds: 6, groups: 500 };
    /// For what is worked out again and again while watching.
    pub const QUICK: Self = Self { rounds: 4, groups: 240 };
}

/// The path, and what it gives. `lean` moves all that has to be guessed towards the slower (1) or
/// the faster (-1).
pub fn fit(seen: &Observation, lean: f64, effort: Effort) -> (CommitPath, Outcome) {
    let mut path = CommitPath {
        settings: seen.settings,
        traffic: seen.traffic,
        disk: seen.disk,
        cpu: cpu(seen, lean),
        missed_syncs: 0.5 + lean / 2.0,
        redo_bytes: seen.redo_bytes,
        turn_us: LEAST_TURN_US,
        ack_us: seen.ack_us,
        burst: 1.0,
    };
    for log in [REDO, BINLOG].into_iter().filter(|&log| !seen.settings.awaited()[log]) {
        path.disk.sync_us[log] *= 1.6_f64.powf(lean);
    }
    for _ in 0..effort.rounds {
        let got = simulate(&path, effort.groups);
        correct(&mut path, seen, &got);
    }
    let got = simulate(&path, effort.groups);
    // Syncs that block each other may gather larger groups, and so make commits quicker. Each round
    // has then added more blocking to slow them down.
    if path.disk.blocked > 0.0 && late_us(seen, &got) > 0.0 {
        let unblocked = CommitPath { disk: Disk { blocked: 0.0, ..path.disk }, ..path };
        let without = simulate(&unblocked, effort.groups);
        if late_us(seen, &without).abs() < late_us(seen, &got) {
            return (unblocked, without);
        }
    }
    (path, got)
}

/// How much longer than the model's the measured commits take.
fn late_us(seen: &Observation, got: &Outcome) -> f64 {
    match seen.traffic {
        Traffic::Clients(clients) => {
            f64::from(clients) * 1e6 * (seen.per_second.recip() - got.per_second.recip())
        }
        Traffic::Rate(_) => seen.commit_us.map_or(0.0, |micros| micros - got.commit_us),
    }
}

/// Moves each parameter by what its own figure is off.
fn correct(path: &mut CommitPath, seen: &Observation, got: &Outcome) {
    for log in [REDO, BINLOG].into_iter().filter(|&log| got.sync_us[log] > 0.0) {
        let (mean_us, alone_us) = (seen.disk.sync_us[log], &mut path.disk.sync_us[log]);
        *alone_us = (*alone_us + 0.6 * (mean_us - got.sync_us[log])).clamp(mean_us / 4.0, mean_us);
    }
    path.ack_us = (path.ack_us + seen.ack_us - got.ack_us).clamp(seen.ack_us, 2.0 * seen.ack_us);
    if let Some(turn_us) = seen.turn_us {
        path.turn_us = (path.turn_us + turn_us - got.turn_us).max(LEAST_TURN_US);
    }
    let late_us = late_us(seen, got);
    // Where the logs' syncs never meet, nothing would check it.
    if seen.settings.awaited() == [true; 2] && got.group_size > 1.05 {
        path.disk.blocked = (path.disk.blocked + late_us / got.commit_us).clamp(0.0, MOST_BLOCKED);
    }
    if seen.settings.has_flusher && seen.syncs_per_second[REDO] > 0.0 {
        let each = |syncs: [f64; 2], per_second: f64| syncs[REDO] / per_second;
        let off = each(seen.syncs_per_second, seen.per_second)
            / each(got.syncs_per_second, got.per_second);
        // The flusher also syncs between a transaction's statements, which holds up no commit.
        let is_too_slow = late_us < 0.0 && path.disk.blocked == 0.0;
        let most = if is_too_slow { 2.0 * late_us / got.commit_us } else { f64::INFINITY };
        path.missed_syncs =
            (path.missed_syncs + most.min(1.15 * off.ln())).clamp(0.0, MOST_MISSED_SYNCS);
    }
    if let (Traffic::Rate(_), Some(size)) = (seen.traffic, seen.group_size) {
        path.burst = (path.burst * size / got.group_size).clamp(1.0, LARGEST_BURST);
    }
}

pub fn cpu(seen: &Observation, lean: f64) -> Cpu {
    let Some(CoreUse { allowed, quota, busy, by_the_server }) = seen.cores else {
        let cores = f64::INFINITY;
        return Cpu { cores, turn_us: 0.0, aside_us: 0.0, member_us: MEMBER_US, sync_us: 0.0 };
    };
    // As much again as the server's own may be its clients' and the kernel's, and so grow with it.
    let growing = busy.clamp(by_the_server, 2.0 * by_the_server);
    let syncs: f64 = seen.syncs_per_second.iter().sum();
    let sync_us = SYNC_CPU_US.min(seen.log_sync_us / 2.0);
    let guessed = RUNNING_CORES + sync_us * syncs / 1e6;
    let weight = TRANSACTIONS_A_SYNC * syncs.max(1.0);
    let share = (guessed / growing).min(weight / (weight + seen.per_second)).min(MOST_OVERHEAD);
    // The lean makes its odds three times as high or as low.
    let overhead = growing / (1.0 + (1.0 - share) / share * 3.0_f64.powf(lean));
    let each_us = (growing - overhead) * 1e6 / seen.per_second;
    let rest_us = (each_us - 2.0 * MEMBER_US) * (1.0 - 2.0 * MEMBER_SHARE);
    let turn_us = rest_us.min(seen.turn_us.unwrap_or(rest_us)).max(0.0);
    let left = allowed * USABLE - (busy - growing).max(0.0);
    let under_a_quota = quota.map_or(left, |quota| quota * USABLE * growing / by_the_server);
    Cpu {
        cores: left.min(under_a_quota).max(growing / USABLE) - RUNNING_CORES * overhead / guessed,
        turn_us,
        aside_us: (rest_us - turn_us).max(0.0),
        member_us: MEMBER_US + turn_us * MEMBER_SHARE,
        sync_us: sync_us * overhead / guessed,
    }
}
