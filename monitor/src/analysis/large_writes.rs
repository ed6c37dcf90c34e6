//! Tells the binlog's bytes of large transactions from those of the rest.
//!
//! The server counts only the sum, and how many transactions outgrew the binlog's cache. The
//! intervals in which none did show how much an ordinary one logs.

use crate::model::{Context, Interval, Signal, Total, ratio};

/// How far their mean may rise from one interval to the next.
const MARGIN: f64 = 2.0;
const LARGE_BYTES: f64 = (1 << 20) as f64;

#[derive(Default)]
pub struct LargeWrites {
    ordinary_bytes: Option<f64>,
    /// MariaDB counts a transaction's bytes before its sync and its spill after it. So only the next
    /// interval with commits shows whether one without a spill was ordinary.
    unconfirmed: Option<Unconfirmed>,
}

struct Unconfirmed {
    mean_bytes: f64,
    surplus_bytes: f64,
}

impl LargeWrites {
    /// Adds `LargeBinlogBytes`, which errs on the low side.
    pub fn annotate(&mut self, interval: &mut Interval, context: &Context) {
        // It is the most that an ordinary transaction logs.
        let cache =
            context.settings.as_ref().and_then(|settings| settings.number("binlog_cache_size"));
        let (Some(Total { amount: bytes, seconds }), Some(count), Some(cache)) =
            (interval.signals.get(Signal::BinlogBytes), interval.commit_count(), cache)
        else {
            return;
        };
        let (count, cache) = (count as f64, cache as f64);
        let ordinary = self.ordinary_bytes.map_or(cache, |mean| (MARGIN * mean).min(cache));
        let has_spills = interval.signals.total(Signal::BinlogCacheSpills) != Some(0.0);
        let surplus_bytes = (bytes - count * ordinary).max(0.0);
        let large = match ratio(bytes, count) {
            mean if has_spills && let Some(last) = self.unconfirmed.take() => {
                // If the large one's bytes came before, this mean is the better guide.
                self.ordinary_bytes = self.ordinary_bytes.into_iter().chain(mean).reduce(f64::min);
                surplus_bytes + last.surplus_bytes
            }
            _ if has_spills => surplus_bytes,
            Some(mean_bytes) if mean_bytes <= cache => {
                let last = self.unconfirmed.replace(Unconfirmed { mean_bytes, surplus_bytes });
                let before = last.map(|last| last.mean_bytes).or(self.ordinary_bytes);
                self.ordinary_bytes = Some(mean_bytes.min(before.unwrap_or(cache)));
                0.0
            }
            _ => surplus_bytes,
        };
        interval.signals.add(Signal::LargeBinlogBytes, large, seconds);
    }
}

/// The mean size of the transactions that outgrew the binlog's cache, if they are large.
pub(super) fn large_transaction_bytes(interval: &Interval) -> Option<f64> {
    let bytes = interval.signals.total(Signal::LargeBinlogBytes)?;
    let spills = interval.signals.total(Signal::BinlogCacheSpills)?;
    ratio(bytes, spills).filter(|&mean| mean >= LARGE_BYTES)
}
