//! Samples become intervals, and intervals become windows and summaries.
//!
//! Nothing here does I/O, reads a clock or imports the rest of the program.

mod collector;
mod commit_latency;
mod context;
mod describe;
mod groups;
mod histogram;
mod history;
mod interval;
mod mounts;
mod napkin;
mod reading;
mod role;
mod shape;
mod signals;
mod syncs;
pub mod text;
mod transactions;
mod verdict;

pub use collector::{Collector, Cut, SyncEvent, Traced};
pub use context::{Context, Flavor, GroupCommit, Mode, Report, ServerInfo, Settings};
pub use describe::{FileRow, alerts, file_rows};
pub use histogram::{Bucket, Histogram, Latency};
pub use history::{Change, History, Window};
pub use interval::{InFlight, Interval, LoadStats, Paired};
pub use mounts::MountLevels;
pub use napkin::napkin_line;
pub use reading::{CountedSyncs, Epoch, Reading};
pub use role::{FileName, Layout, Role};
pub use shape::Shape;
pub use signals::{Levels, Signal, Signals};
pub use syncs::{FileKey, SlowSync, SyncStats, Syncs};
pub use transactions::{TransactionCounter, TransactionSource, Transactions};
pub use verdict::verdict;

/// A quotient that is unknown, rather than infinite, when there is nothing to divide by.
pub fn ratio(dividend: f64, divisor: f64) -> Option<f64> {
    (divisor > 0.0).then(|| dividend / divisor)
}
