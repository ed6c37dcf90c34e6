//! The records of format version 1, and their translation to and from the model.
//!
//! These types are the format. The model may change freely, but here no member is ever renamed,
//! and a new one needs `#[serde(default)]`. Members and names that a later release has added are
//! skipped, so that its files open here too.

mod commits;
mod context;
mod histogram;
mod interval;
mod names;
mod sightings;
mod slices;
mod stalls;
mod syncs;

use serde::{Deserialize, Serialize};

pub use self::{context::StoredContext, interval::StoredInterval};

#[derive(Serialize, Deserialize)]
pub struct Record {
    /// Present at the start, and whenever it has changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<StoredContext>,
    /// A later release may write records that hold only sections of its own.
    pub interval: Option<StoredInterval>,
}
