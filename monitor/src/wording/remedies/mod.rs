//! What to do about each cause, on this very server.
//!
//! People follow a remedy word for word. So each fits the server's flavour, version, present values
//! and replicas, includes the step without which it loses data, and says what it gives up.

mod advised;
pub mod capacity;
pub mod locks;
pub mod logs;
pub mod replication;
pub mod storage;

pub use advised::Advised;
