//! One version of a function as lines of text, each with an identity.
//!
//! Every view is built from listings, so each works alike on SIL, shader IR, SPIR-V, WGSL and the
//! logs of the Swift compiler.

use std::cell::OnceCell;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use silscope_core::ids::{Block, Inst};

use crate::names::Names;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Sil,
    Shader,
    Spirv,
    Wgsl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Instruction,
    /// The start of a basic block.
    Label,
    /// Anything else, such as a function's header or a closing brace.
    Frame,
}

/// Names the same line in every version of a function, for as long as its language stays the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct LineId(u32);

impl LineId {
    const ROLES: [Role; 3] = [Role::Instruction, Role::Label, Role::Frame];

    /// Lines of different roles are numbered apart.
    pub const fn new(role: Role, number: u32) -> Self {
        Self(number * 3 + role as u32)
    }

    pub fn role(self) -> Role {
        Self::ROLES[self.0 as usize % 3]
    }

    pub fn number(self) -> u32 {
        self.0 / 3
    }
}

impl From<Inst> for LineId {
    fn from(inst: Inst) -> Self {
        Self::new(Role::Instruction, inst.as_u32())
    }
}

impl From<Block> for LineId {
    fn from(block: Block) -> Self {
        Self::new(Role::Label, block.as_u32())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Line {
    pub id: LineId,
    pub text: String,
}

/// A function that does not exist at some step has an empty listing there.
#[derive(Debug)]
pub struct Listing {
    language: Language,
    lines: Vec<Line>,
    positions: HashMap<LineId, usize>,
    names: OnceCell<Names>,
}

impl Listing {
    /// No two lines may have the same id.
    pub fn new(language: Language, lines: Vec<Line>) -> Self {
        let positions = lines.iter().enumerate().map(|(index, line)| (line.id, index)).collect();
        Self { language, lines, positions, names: OnceCell::new() }
    }

    pub fn language(&self) -> Language {
        self.language
    }

    pub fn lines(&self) -> &[Line] {
        &self.lines
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn position(&self, id: LineId) -> Option<usize> {
        self.positions.get(&id).copied()
    }

    pub fn line(&self, id: LineId) -> Option<&Line> {
        Some(&self.lines[self.position(id)?])
    }

    pub fn contains(&self, id: LineId) -> bool {
        self.positions.contains_key(&id)
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| line.id.role() == Role::Instruction)
    }

    pub fn text(&self) -> String {
        self.lines.iter().flat_map(|line| [line.text.as_str(), "\n"]).collect()
    }

    pub(crate) fn names(&self) -> &Names {
        self.names.get_or_init(|| Names::new(self.language, &self.lines))
    }
}
