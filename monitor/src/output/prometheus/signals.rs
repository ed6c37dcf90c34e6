//! The metrics that the table of signals declares.

use super::page::{MetricsPage, Series};
use crate::model::{Kind, Signals, Unit};

/// Only those that are known now. `totals` has added up since the start.
pub fn write(latest: &Signals, totals: &Signals, page: &mut MetricsPage) {
    for (signal, _) in latest.iter() {
        let declared = signal.declaration();
        let Some(name) = declared.metric else { continue };
        let series = |value: f64| match declared.unit {
            Unit::Micros => Series::new(value / 1e6),
            Unit::Millis => Series::new(value / 1e3),
            _ => Series::new(value),
        };
        match declared.kind {
            Kind::Counter => page.counter(name, signal.help(), totals.total(signal).map(series)),
            Kind::Gauge => page.gauge(name, signal.help(), latest.rate(signal).map(series)),
        }
    }
}
