//! One file for each source of figures. The statements that they send are in `statements`.

pub mod answer_delay;
pub mod channels;
pub mod counted_syncs;
mod gtids;
mod heavy_statement;
pub mod layout;
mod lock_holder;
mod named_connections;
pub mod optional;
pub mod pace;
pub mod replication;
mod row_locks;
mod sessions;
pub mod signals;
mod states;
pub mod survey;
pub mod transactions;
pub mod waits;
