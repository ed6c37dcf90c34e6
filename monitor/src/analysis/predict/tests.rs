//! The model against real servers.
