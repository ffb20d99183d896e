//! All that the silscope page and command share: pipelines, diffs, provenance, runs and links.
//!
//! This crate does no I/O, and draws nothing.

pub mod diff;
pub mod excerpt;
pub mod history;
pub mod link;
pub mod listing;
mod names;
pub mod scene;
pub mod swift_log;
pub mod view;

/// The text of a file: UTF-8, unless a byte order mark says otherwise.
pub fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
