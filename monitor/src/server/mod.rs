//! The database server: finding it, logging in, reading its counters, and running a throwaway one.

mod connector;
mod counted_syncs;
pub mod discover;
pub mod grants;
mod gtids;
mod identity;
mod layout;
pub mod options;
mod sampler;
mod session;
mod signals;
pub mod sql;
pub mod throwaway;
mod tls;
mod transactions;

pub use connector::{ConnectError, Connector, Endpoint};
pub use identity::listener;
pub use sampler::Sampler;
pub use session::{Sample, Session, Wants};
pub use sql::NamedValues;
