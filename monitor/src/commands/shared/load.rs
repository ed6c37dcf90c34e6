//! The built-in load, as the user has asked for it.

use crate::{lab::load::Destination, model::Shape, mysql::Connector};

pub struct LoadSettings {
    pub shape: Shape,
    pub schema: String,
    pub max_rows: u64,
    /// The load ends by itself after this many.
    pub transactions: Option<u64>,
}

impl LoadSettings {
    pub fn destination(&self, connector: Connector) -> Destination {
        Destination { connector, schema: self.schema.clone(), max_rows: self.max_rows }
    }
}
