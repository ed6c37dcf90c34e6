//! The columns of the table of files, and its order.

use crate::{model::Latency, wording::FileRow};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Column {
    Role,
    File,
    #[default]
    Rate,
    P50,
    P99,
    Max,
    Errors,
    InFlight,
}

impl Column {
    pub fn heading(self) -> &'static str {
        match self {
            Self::Role => "role",
            Self::File => "file",
            Self::Rate => "fsyncs/s",
            Self::P50 => "p50",
            Self::P99 => "p99",
            Self::Max => "max",
            Self::Errors => "errors",
            Self::InFlight => "in flight",
        }
    }

    /// The file's name takes whatever the others leave.
    pub fn width(self) -> u16 {
        match self {
            Self::File => 0,
            Self::Rate | Self::InFlight => 9,
            Self::Role | Self::P50 | Self::P99 | Self::Max | Self::Errors => 6,
        }
    }

    pub fn micros(self, row: &FileRow) -> Option<f64> {
        let Latency { p50, p99, max, .. } = row.stats.histogram.latency()?;
        Some(match self {
            Self::P50 => p50,
            Self::P99 => p99,
            _ => max,
        })
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Sort {
    pub column: Column,
    pub reversed: bool,
}

impl Sort {
    pub fn next_column(&mut self) {
        self.reversed = false;
        self.column = match self.column {
            Column::Rate => Column::P50,
            Column::P50 => Column::P99,
            Column::P99 => Column::Role,
            Column::Role => Column::File,
            _ => Column::Rate,
        };
    }

    pub fn reverse(&mut self) {
        self.reversed = !self.reversed;
    }

    pub fn is_ascending(self) -> bool {
        matches!(self.column, Column::Role | Column::File) != self.reversed
    }

    pub fn apply(self, rows: &mut [FileRow]) {
        match self.column {
            Column::Role => rows.sort_by_key(|row| row.role),
            Column::File => rows.sort_by(|left, right| left.label.cmp(&right.label)),
            Column::Rate => rows.sort_by_key(|row| row.stats.count),
            column => rows.sort_by_cached_key(|row| column.micros(row).map(f64::to_bits)),
        }
        if !self.is_ascending() {
            rows.reverse();
        }
    }
}
