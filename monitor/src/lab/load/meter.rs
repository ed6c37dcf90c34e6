//! The clients' figures, on their way to the monitor.

use std::sync::{Arc, Mutex, PoisonError};

use crate::model::{LoadStats, Shape};

/// Where the clients leave their figures, for the monitor to collect at each cut.
#[derive(Clone, Default)]
pub struct Meter(Arc<Mutex<MeterState>>);

#[derive(Default)]
pub(super) struct MeterState {
    pub stats: Option<LoadStats>,
    pub running: Option<Shape>,
}

impl Meter {
    pub(super) fn update<T>(&self, change: impl FnOnce(&mut MeterState) -> T) -> T {
        change(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// The figures since the last call, if a load ran in that time.
    pub fn take(&self) -> Option<LoadStats> {
        self.update(|state| {
            std::mem::replace(&mut state.stats, state.running.map(|_| LoadStats::default()))
        })
    }

    pub fn running(&self) -> Option<Shape> {
        self.update(|state| state.running)
    }
}
