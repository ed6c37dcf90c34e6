//! The signals of an interval or a device.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::names::StoredName;
use crate::model::{Signal, Signals};

/// Each signal's amount and seconds.
#[derive(Serialize, Deserialize)]
pub struct StoredSignals(BTreeMap<String, (f64, f64)>);

impl StoredSignals {
    pub fn new(signals: &Signals) -> Self {
        let mut stored = BTreeMap::new();
        for (signal, total) in signals.iter() {
            stored.insert(signal.stored_name().into(), (total.amount, total.seconds));
        }
        Self(stored)
    }

    pub fn read(self) -> Signals {
        let mut signals = Signals::default();
        for (name, (amount, seconds)) in self.0 {
            if let Some(signal) = Signal::from_stored(&name) {
                signals.add(signal, amount, seconds);
            }
        }
        signals
    }
}
