//! Figures as text, Markdown, JSON and Prometheus metrics, and a report for each command.

pub mod comparison;
pub mod disk;
pub mod doctor;
mod document;
pub mod json;
mod plot;
pub mod prediction;
pub mod prometheus;
pub mod summary;
pub mod sweep;
mod table;
pub mod text;
pub mod tuning;

pub use document::Document;
