//! The database server: finding it, logging in, reading its counters, and running a throwaway one.

mod connector;
mod counted_syncs;
pub mod discover;
mod endpoint;
mod errands;
pub mod grants;
mod gtids;
mod identity;
mod layout;
mod local;
mod login;
pub mod options;
mod refusal;
pub mod replication;
mod retry;
mod sampler;
mod session;
mod signals;
pub mod sql;
mod statements;
mod survey;
pub mod throwaway;
mod tls;
mod transactions;
mod values;
mod writers;

pub use connector::Connector;
pub use endpoint::Endpoint;
pub use identity::listener;
pub use local::LocalServer;
pub use login::{Login, Profile, StartTime};
pub use refusal::ConnectError;
pub use sampler::Sampler;
pub use session::{Peer, Sample, Session, Wants};
pub use values::NamedValues;
