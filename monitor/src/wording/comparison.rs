//! Two stretches of time, side by side.

use super::{
    Clock, Words, units,
    units::{or_unknown, qualified},
};
use crate::{
    analysis::{ComparedFigure, Comparison, Difference, LoadShift, SettingValue, Side},
    model::Interval,
};

impl Words for ComparedFigure {
    fn words(&self) -> String {
        String::from(match self {
            Self::TransactionRate => "txn/s",
            Self::SyncRate => "fsyncs/s",
            Self::TransactionsPerSync => "txn per fsync",
            Self::SyncMean => "fsync mean",
            Self::SyncP99 => "fsync p99",
            Self::CommitMean => "commit mean",
            Self::ProbedMean => "probed mean",
            Self::ProbedP99 => "probed p99",
            Self::LoadP50 => "load p50",
            Self::LoadP99 => "load p99",
            Self::Writers => "writers",
            Self::BytesPerTransaction => "binlog a txn",
        })
    }
}

impl Words for SettingValue {
    fn words(&self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Switch(is_on) => if *is_on { "ON" } else { "OFF" }.into(),
            Self::Text(text) => text.clone(),
        }
    }
}

impl Words for LoadShift {
    fn words(&self) -> String {
        String::from(match self {
            Self::BuiltIn => "the built-in load differs",
            Self::TransactionSize => "transactions differ in size",
            Self::Demand => "clients sent another amount of work",
        })
    }
}

pub fn figure(figure: ComparedFigure, interval: &Interval) -> String {
    let unit = match figure {
        ComparedFigure::TransactionRate | ComparedFigure::SyncRate | ComparedFigure::Writers => {
            units::rate
        }
        ComparedFigure::TransactionsPerSync => units::factor,
        ComparedFigure::BytesPerTransaction => units::bytes,
        _ => units::micros,
    };
    qualified(figure.precision(interval), figure.of(interval), unit)
}

pub fn change(difference: Difference) -> String {
    match difference.estimate {
        Some(estimate) => estimate.words(),
        None => or_unknown(difference.ratio(), units::change),
    }
}

pub fn judgement(difference: Difference) -> &'static str {
    match difference.differs() {
        Some(true) => "differs",
        Some(false) => "within noise",
        None if difference.ratio().is_some() => "too little to tell",
        None => "",
    }
}

pub fn side(letter: char, side: &Side, clock: &Clock) -> String {
    let total = &side.stretch.total;
    let start = or_unknown(side.start_unix_ms, |unix_ms| clock.in_full(unix_ms));
    format!("{letter} is {} of {}, from {start}.", units::length(total.seconds), side.name)
}

/// What makes the figures hard to lay at a setting's door.
pub fn warnings(comparison: &Comparison) -> Vec<String> {
    let mut warnings = Vec::from_iter(comparison.load_shift.map(|shift| {
        format!("The load itself changed: {}. That alone can explain a difference.", shift.words())
    }));
    for (side, letter) in comparison.sides.iter().zip('A'..) {
        if let Some(share) = side.mixed_share() {
            warnings.push(format!(
                "For {} of its time, {letter} had other settings or another load: narrow it with \
                 --from and --to, which apply to both.",
                units::percent(share)
            ));
        }
    }
    warnings
}

pub fn no_setting_differs(comparison: &Comparison) -> &'static str {
    match comparison.sides.iter().all(|side| side.context().settings.is_some()) {
        true => "None of the settings that fsynctop records differs.",
        false => "The settings were not recorded.",
    }
}

/// What the recordings lack.
pub fn holes(comparison: &Comparison) -> Vec<String> {
    let mut holes = Vec::new();
    for (side, letter) in comparison.sides.iter().zip('A'..) {
        let seconds = side.stretch.total.unrecorded_seconds;
        if seconds > 0.0 {
            holes.push(format!(
                "{} in the course of {letter} were not recorded.",
                units::length(seconds)
            ));
        }
        for flaw in side.flaws.iter().map(|flaw| format!("{flaw}.")) {
            if !holes.contains(&flaw) {
                holes.push(flaw);
            }
        }
    }
    holes
}
