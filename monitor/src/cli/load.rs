//! The flags that shape the built-in load.

use clap::{Args, value_parser};

use super::values;
use crate::{
    commands::shared::LoadSettings,
    lab::load::{DEFAULT_SCHEMA, MAX_CLIENTS, MAX_COMMIT_SIZE},
    model::Shape,
};

const DEFAULT_CLIENTS: u32 = 16;
const DEFAULT_TABLE_BYTES: u64 = 256 << 20;
const ROW_OVERHEAD_BYTES: u64 = 40;

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Load")]
pub struct LoadArgs {
    /// Concurrent clients [default: 16]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=MAX_CLIENTS.into()))]
    pub clients: Option<u32>,
    /// Single-row INSERTs in each transaction
    #[arg(long, value_name = "ROWS", default_value_t = 1,
        value_parser = value_parser!(u32).range(1..=MAX_COMMIT_SIZE.into()))]
    commit_size: u32,
    /// Send each transaction's rows as one statement
    #[arg(long)]
    multi_row: bool,
    /// Length of each row's title
    #[arg(long, value_name = "BYTES", default_value_t = 32,
        value_parser = value_parser!(u32).range(..=1 << 20))]
    row_bytes: u32,
    /// Transactions a second over all clients [default: as many as possible]
    #[arg(long, value_name = "TXN_PER_S", value_parser = values::rate)]
    rate: Option<f64>,
    /// Schema to create for the load's table
    #[arg(long, value_name = "NAME", default_value = DEFAULT_SCHEMA, value_parser = values::schema)]
    schema: String,
    /// Empty the table at this many rows, except under --transactions [default: about 256 MB]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    max_rows: Option<u64>,
}

/// For the commands in which a load can end after a number of transactions.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Load")]
pub struct CountedLoadArgs {
    #[command(flatten)]
    pub load: LoadArgs,
    /// Stop after this many transactions in all
    #[arg(long, value_name = "N", conflicts_with = "duration",
        value_parser = value_parser!(u64).range(1..))]
    pub transactions: Option<u64>,
}

impl LoadArgs {
    pub fn settings(self) -> LoadSettings {
        let shape = Shape {
            clients: self.clients.unwrap_or(DEFAULT_CLIENTS),
            commit_size: self.commit_size,
            multi_row: self.multi_row,
            row_bytes: self.row_bytes,
            rate: self.rate,
        };
        let default_rows = DEFAULT_TABLE_BYTES / (u64::from(self.row_bytes) + ROW_OVERHEAD_BYTES);
        let max_rows = self.max_rows.unwrap_or(default_rows);
        LoadSettings { shape, schema: self.schema, max_rows, transactions: None }
    }
}

impl CountedLoadArgs {
    pub fn settings(self) -> LoadSettings {
        LoadSettings { transactions: self.transactions, ..self.load.settings() }
    }
}
