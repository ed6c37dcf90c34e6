//! The database server: finding it, logging in and reading its counters.

pub mod codes;
mod connect;
pub mod grants;
mod read;
mod sampler;
mod session;
pub mod sql;
mod statements;
mod values;

pub use connect::{
    ConnectError, Connector, Endpoint, Identity, LocalServer, Login, OtherServer, Profile, Retry,
    StartTime, discover, listener, options,
};
pub use read::replication;
pub use sampler::{Look, Sampler};
pub use session::{Peer, Sample, Session, Wants};
pub use values::NamedValues;
