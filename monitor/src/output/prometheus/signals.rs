//! The metrics that the table of signals declares.

use super::page::{MetricsPage, Series};
use crate::model::{Kind, Signals, Unit};

/// Only those that are known now. `totals` has added up since the start.
pub fn write(latest: &Signals, totals: &Signals, page: &mut MetricsPage) {
    for (signal, _) in latest.iter() {
        let declared = signal.declaration();
        let Some(name) = declared.metric else { continue };
        let series =
            |value| Series::new(if declared.unit == Unit::Micros { value / 1e6 } else { value });
        match declared.kind {
            Kind::Counter => page.counter(name, signal.help(), totals.total(signal).map(series)),
            Kind::Gauge => page.gauge(name, signal.help(), latest.rate(signal).map(series)),
        }
    }
}
