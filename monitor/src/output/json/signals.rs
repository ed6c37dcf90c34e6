//! The members that the table of signals adds to a section.

use serde_json::{Map, Value};
use strum::VariantArray;

use super::rounded;
use crate::model::{Kind, Section, Signal, Signals, Unit};

pub type SignalsJson = Map<String, Value>;

pub fn of_section(section: Section, signals: &Signals) -> SignalsJson {
    let member = |&signal: &Signal| {
        let declared = signal.declaration();
        let (_, name) = declared.json.filter(|&(its, _)| its == section)?;
        let value = match (declared.kind, declared.unit) {
            (Kind::Counter, Unit::Events) => signals.total(signal).map(|all| all as u64).into(),
            _ => signals.rate(signal).map(rounded).into(),
        };
        Some((name.into(), value))
    };
    Signal::VARIANTS.iter().filter_map(member).collect()
}
