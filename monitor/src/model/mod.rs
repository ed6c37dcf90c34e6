//! Samples become intervals, and intervals become windows and summaries.
//!
//! Here are only numbers and enums. Nothing does I/O, reads a clock or makes a sentence.

mod accounts;
mod cause;
mod channel;
mod collector;
mod context;
mod deep;
mod device;
mod estimate;
pub mod foreign;
mod histogram;
mod interval;
mod lock;
mod mark;
mod mounts;
mod notice;
mod owner;
mod precision;
mod reading;
mod recent_samples;
mod role;
mod server;
mod shape;
mod sightings;
mod signal;
mod signals;
mod slices;
mod snapshot;
mod stall;
mod storage;
mod syncs;
mod tour;
mod transactions;
mod units;
mod who;

pub use accounts::{AccountKey, AccountWork, Accounts, Name, Phase};
pub use cause::{Cause, Finding};
pub use channel::{BinlogPosition, Channel, ChannelState};
pub use collector::{Collector, Cut, SyncEvent, Traced, Unfinished};
pub use context::{Context, Mode, Report};
pub use deep::{
    Commit, CommitWatch, Commits, Discrepancy, Function, Group, Hit, Point, ProbeSet, Probed, Stage,
};
pub use device::{Device, IoLimit, Load, Measure};
pub use estimate::Estimate;
pub use histogram::{Bucket, Histogram, Latency};
pub use interval::{InFlight, Interval, LoadStats, Paired};
pub use lock::ServerLock;
pub use mark::Mark;
pub use mounts::{DiskLevels, Mount, Storage};
pub use notice::{CounterCaveat, Fallback, LeftVariable, Notice, Remedy, Severity};
pub use owner::{Owner, Owners};
pub use precision::Precision;
pub use reading::{CountedSyncs, Epoch, Reading, Work};
pub use role::{FileName, Layout, Place, Role, rotation_group};
pub use server::{
    Assignment, Flavor, GroupCommit, Risk, ServerInfo, Settings, has_safe_data_locks,
};
pub use shape::{RunningLoad, Shape};
pub use sightings::{Hog, Sightings};
pub use signal::{Kind, Section, Signal, Unit};
pub use signals::{Levels, Signals, Total};
pub use slices::{CarryingSync, Slice, SliceRecorder, Slices};
pub use snapshot::{Snapshot, SnapshotMean};
pub use stall::Stall;
pub use storage::{Sleep, SleepSample, StoragePart, StorageParts};
pub use syncs::{FileKey, SlowSync, SyncStats, SyncTime, Syncs, Waits};
pub use tour::{Chapter, Trouble};
pub use transactions::{TransactionCounter, TransactionSource, Transactions};
pub use units::{Micros, PerSecond, Sessions};
pub use who::{HeavyStatement, HeavyWork, StatementKind, Suspect, Suspects, Who};

/// A quotient that is unknown, rather than infinite, when there is nothing to divide by.
pub fn ratio(dividend: f64, divisor: f64) -> Option<f64> {
    (divisor > 0.0).then(|| dividend / divisor)
}
