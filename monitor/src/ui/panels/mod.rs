//! One file for each part of the screen. A panel draws from the scene, and changes nothing.

mod accounts;
pub mod before_after;
pub mod chart;
pub mod commits;
pub mod deep;
pub mod dialog;
pub mod files;
pub mod footer;
pub mod header;
pub mod heatmap;
pub mod histogram;
pub mod notes;
pub mod predicted;
pub mod presentation;
pub mod recording;
pub mod settings;
pub mod storage;
pub mod tabs;
pub mod tiles;
pub mod timeline;
pub mod tour;
pub mod verdict;
mod waiting;
