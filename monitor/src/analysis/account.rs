//! Where the writers' time goes: the mean number of sessions in each wait.
//!
//! The sessions' states say how many are at a lock, in a statement or in a commit. The other sources
//! only divide those, so that no time is made up, and what they cannot place stays unexplained.

use std::collections::BTreeMap;

use crate::model::{Micros, PerSecond, Sessions};

/// JSON and the metrics spell these in snake case, so the names are a promise.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum Wait {
    Admission,
    Running,
    Cpu,
    PageReads,
    Paging,
    BlockedWrites,
    DataSyncs,
    RowLocks,
    ServerLocks,
    InsideServer,
    /// In statements whose threads cannot be seen.
    Statements,
    LogSyncs,
    CommitDelay,
    ReplicaAck,
    FlowControl,
    Rotation,
    Unexplained,
}

/// From the surest to the least sure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Basis {
    Timed,
    Sampled,
    Estimated,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row {
    pub wait: Wait,
    pub sessions: Sessions,
    pub basis: Basis,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Account {
    rows: BTreeMap<Wait, Row>,
    pub(super) seconds: f64,
    /// Of transactions.
    pub rate: Option<PerSecond>,
    /// The most that a commit can have waited for syncs, by their timing alone. Unlike a sampled row,
    /// it can be compared with another time's however few snapshots either had.
    pub timed_syncs: Option<Micros>,
    /// The sessions were seen, so that no wait can be missing.
    pub is_complete: bool,
    /// So many writers were seen that the sampled rows are no accident.
    pub is_well_sampled: bool,
}

impl Account {
    pub(super) fn add(&mut self, wait: Wait, sessions: Sessions, basis: Basis) {
        if sessions > Sessions::ZERO {
            let row =
                self.rows.entry(wait).or_insert(Row { wait, sessions: Sessions::ZERO, basis });
            row.sessions += sessions;
            row.basis = row.basis.max(basis);
        }
    }

    pub(super) fn raise_to(&mut self, total: Sessions) {
        let factor = total.over(self.total()).map_or(1.0, |factor| factor.max(1.0));
        self.rows.values_mut().for_each(|row| row.sessions = row.sessions * factor);
    }

    /// Largest first.
    pub fn rows(&self) -> Vec<Row> {
        let mut rows = Vec::from_iter(self.rows.values().copied());
        rows.sort_by(|left, right| right.sessions.0.total_cmp(&left.sessions.0));
        rows
    }

    /// Those, and the unexplained even when there is none. `None` when nothing is known.
    pub fn published_rows(&self) -> Option<Vec<Row>> {
        let mut rows = self.rows();
        if self.is_complete && !self.rows.contains_key(&Wait::Unexplained) {
            let (wait, basis) = (Wait::Unexplained, Basis::Sampled);
            rows.push(Row { wait, sessions: Sessions::ZERO, basis });
        }
        (!rows.is_empty()).then_some(rows)
    }

    pub fn sessions(&self, wait: Wait) -> Sessions {
        self.rows.get(&wait).map_or(Sessions::ZERO, |row| row.sessions)
    }

    pub fn total(&self) -> Sessions {
        self.rows.values().map(|row| row.sessions).sum()
    }

    pub fn sampled(&self) -> Sessions {
        self.rows.values().filter(|row| row.basis == Basis::Sampled).map(|row| row.sessions).sum()
    }

    pub fn share(&self, wait: Wait) -> f64 {
        self.sessions(wait).over(self.total()).unwrap_or(0.0)
    }

    /// The part of a write's time that is timed or estimated, and so holds however few writers were seen.
    pub fn unsampled_time(&self) -> Option<Micros> {
        (self.total() - self.sampled()).each(self.rate?)
    }

    /// What a transaction's writes and its commit take inside the server. The few that end beside a
    /// queue that does not move say nothing of it.
    pub fn write_time(&self) -> Option<Micros> {
        let longest = Micros(1e6 * self.seconds.max(1.0));
        let time = self.total().each(self.rate?)?;
        (self.is_complete && time > Micros::ZERO && time <= longest).then_some(time)
    }
}
