//! Figures as text, JSON and Prometheus metrics.

pub mod json;
pub mod plot;
pub mod prometheus;

pub mod table;
pub mod text;
pub mod tuning;
