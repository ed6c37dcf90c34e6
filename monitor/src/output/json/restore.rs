//! The line of `tune --restore`.

use serde::Serialize;

use crate::{lab::settings::Restoration, wording};

#[derive(Serialize)]
#[serde(tag = "type", rename = "restore")]
pub struct RestoreLine {
    actions: Vec<String>,
}

impl RestoreLine {
    pub fn new(restorations: &[Restoration]) -> Self {
        Self { actions: wording::each(restorations) }
    }
}
