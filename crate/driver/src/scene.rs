//! Everything that the page shows, as one value: what a link, a draft or a saved file holds.

use serde::{Deserialize, Serialize};

use crate::{excerpt::Excerpt, lesson::Bookmark, view::Focus};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Scene {
    /// SIL, shader IR, or a pass log of the Swift compiler.
    pub source: String,
    pub passes: Vec<String>,
    /// The function to run. Without one, the likeliest is taken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entry: Option<String>,
    /// One call a line.
    pub calls: String,
    pub run: Run,
    pub focus: Focus,
    /// One step of something too large for a link. It is shown in place of the source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<Excerpt>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lesson: Option<Bookmark>,
}

/// The three ways to run a kernel.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(tag = "mode", rename_all = "lowercase")]
pub enum Run {
    /// A table of the scene's calls.
    #[default]
    Calls,
    /// One call in which one argument is a range, plotted.
    Range {
        call: String,
    },
    Picture,
}
