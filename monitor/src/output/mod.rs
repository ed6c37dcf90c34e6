//! Figures as text, JSON and Prometheus metrics, and a report for each command.

pub mod disk;
pub mod doctor;
pub mod json;
mod plot;
pub mod prometheus;
pub mod sweep;
mod table;
pub mod text;
pub mod tuning;
