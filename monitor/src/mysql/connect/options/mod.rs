//! Connection options, gathered as the `mysql` client gathers them.

mod gather;
mod login_path;
mod merged;
mod names;
mod reader;
mod syntax;
mod tls;

pub use gather::FileChoice;
pub use merged::{Options, Password, Secret};
pub use tls::{SslMode, TlsOptions};
