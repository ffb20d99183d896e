//! What the page lists and explains: passes, preset pipelines and opcodes.

use serde::Serialize;
use silscope_core::{ir::Opcode, passes};

use crate::{link, pipeline::Pass};

const PRESETS: [(&str, &[&str]); 5] = [
    ("-O", passes::OPTIMIZE),
    ("Inline", &["inline"]),
    ("SSA", &["sroa", "mem2reg"]),
    ("Clean up", &["constant-propagation", "simplify-cfg", "dce"]),
    ("None", &[]),
];

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "camelCase")]
pub struct Catalog {
    pub passes: Vec<Described>,
    /// `-O` is the first.
    pub presets: Vec<Preset>,
    pub opcodes: Vec<Described>,
    /// The most characters that a link can have and still pass through chat programs whole.
    pub short_link: usize,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Described {
    pub name: &'static str,
    pub summary: &'static str,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Preset {
    pub name: &'static str,
    pub passes: Vec<&'static str>,
}

pub fn catalog() -> Catalog {
    let opcode =
        |opcode: &Opcode| Described { name: opcode.name(), summary: opcode.row().description };
    Catalog {
        passes: Pass::all()
            .map(|pass| Described { name: pass.name(), summary: pass.summary() })
            .collect(),
        presets: PRESETS
            .iter()
            .map(|&(name, passes)| Preset { name, passes: passes.to_vec() })
            .collect(),
        opcodes: Opcode::ALL.iter().map(opcode).collect(),
        short_link: link::SHORT_LINK,
    }
}
