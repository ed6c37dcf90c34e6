//! The records of format version 1, and their translation to and from the model.
//!
//! These types are the format. The model may change freely, but here no member is ever renamed,
//! and a new one needs `#[serde(default)]`. Members and names that a later release has added are
//! skipped, so that its files open here too.

mod accounts;
mod context;
mod deep;
mod devices;
mod histogram;
mod interval;
mod names;
mod owner;
mod sightings;
mod signals;
mod slices;
mod stalls;
mod syncs;
mod who;

use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use self::{context::StoredContext, interval::StoredInterval, names::StoredName};
use crate::model::{Context, Interval, Report};

#[derive(Serialize, Deserialize)]
pub struct Record {
    /// Present at the start, and whenever it has changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<StoredContext>,
    /// A later release may write records that hold only sections of its own.
    pub interval: Option<StoredInterval>,
}

impl Record {
    /// `stored` is the context as of the record before, and becomes this one's.
    pub fn new(
        interval: &Interval,
        context: &Arc<Context>,
        stored: &mut Option<Arc<Context>>,
    ) -> Self {
        let has_changed = stored.replace(context.clone()).as_ref() != Some(context);
        Self {
            context: has_changed.then(|| StoredContext::new(context)),
            interval: Some(StoredInterval::new(interval)),
        }
    }

    /// Likewise for `context`. It is `None` for a record without an interval.
    pub fn read(self, context: &mut Arc<Context>) -> Result<Option<Report>> {
        if let Some(stored) = self.context {
            *context = Arc::new(stored.read());
        }
        let Some(interval) = self.interval else { return Ok(None) };
        Ok(Some(Report { interval: interval.read()?, context: context.clone() }))
    }
}
