//! An interval's devices.

use serde::{Deserialize, Serialize};

use super::{
    names::{StoredName, role_named},
    signals::StoredSignals,
};
use crate::model::{Device, IoLimit, Measure, Total};

#[derive(Serialize, Deserialize)]
pub struct StoredDevice {
    name: Option<String>,
    file_system: String,
    discards_at_once: bool,
    has_journal: bool,
    holds: Vec<String>,
    signals: StoredSignals,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    limits: Vec<StoredLimit>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredLimit {
    measure: String,
    per_second: f64,
    /// The amount and the seconds.
    used: (f64, f64),
}

impl StoredDevice {
    pub fn new(device: &Device) -> Self {
        Self {
            name: device.name.clone(),
            file_system: device.file_system.clone(),
            discards_at_once: device.discards_at_once,
            has_journal: device.has_journal,
            holds: device.holds.iter().map(|role| role.stored_name().into()).collect(),
            signals: StoredSignals::new(&device.signals),
            limits: device.limits.iter().copied().map(StoredLimit::new).collect(),
        }
    }

    pub fn read(self) -> Device {
        Device {
            name: self.name,
            file_system: self.file_system,
            discards_at_once: self.discards_at_once,
            has_journal: self.has_journal,
            holds: self.holds.iter().map(|role| role_named(role)).collect(),
            signals: self.signals.read(),
            limits: self.limits.into_iter().filter_map(StoredLimit::read).collect(),
        }
    }
}

impl StoredLimit {
    pub fn new(IoLimit { measure, per_second, used }: IoLimit) -> Self {
        let measure = measure.stored_name().into();
        Self { measure, per_second, used: (used.amount, used.seconds) }
    }

    pub fn read(self) -> Option<IoLimit> {
        let (measure, (amount, seconds)) = (Measure::from_stored(&self.measure)?, self.used);
        Some(IoLimit { measure, per_second: self.per_second, used: Total { amount, seconds } })
    }
}
