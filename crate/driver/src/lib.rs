//! All that the silscope page and command share: pipelines, diffs, provenance, runs and links.
//!
//! This crate does no I/O, and draws nothing.

#[cfg_attr(not(feature = "gpu"), path = "no_device.rs")]
pub mod device;
pub mod diff;
pub mod excerpt;
pub mod history;
pub mod ir;
pub mod lesson;
pub mod link;
pub mod listing;
mod names;
pub mod pipeline;
pub mod problem;
pub mod reference;
pub mod run;
pub mod runner;
pub mod scene;
pub mod swift_log;
pub mod timeline;
pub mod view;
pub mod viewer;

pub use silscope_core::diagnostic::Diagnostic;
