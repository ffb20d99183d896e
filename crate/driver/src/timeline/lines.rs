//! Gives each printed line its identity.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use hashbrown::HashMap;
use silscope_core::{
    ids::{FuncId, Inst},
    ir::Module,
    syntax::{self, LineRole},
};
use silscope_shader as shader;

use crate::listing::{Line, LineId, Role};

const HEADER: LineId = LineId::new(Role::Frame, 0);
const END: LineId = LineId::new(Role::Frame, 1);

pub(super) fn of_sil(module: &Module, id: FuncId) -> Vec<Line> {
    if !module.has_function(id) || !module[id].has_body() {
        return Vec::new();
    }
    let line = |syntax::Line { role, text }| {
        let id = match role {
            LineRole::Header => HEADER,
            LineRole::Label(block) => block.into(),
            LineRole::Inst(inst) => inst.into(),
            LineRole::End => END,
        };
        Line { id, text }
    };
    syntax::function_lines(module, id, module.dialect).into_iter().map(line).collect()
}

/// A line that is no instruction, such as `} else {`, goes by its construct and its words.
pub(super) fn of_shader(printed: &shader::Listing, id: FuncId) -> Vec<Line> {
    let mut constructs: Vec<Option<Inst>> = Vec::new();
    let mut counts: HashMap<(Option<Inst>, &str), u32> = HashMap::new();
    let mut lines = Vec::new();
    for shader::Line { text, inst, .. } in printed.lines.iter().filter(|it| it.function == Some(id))
    {
        let (words, construct) = (text.trim(), constructs.last().copied().flatten());
        let id = match *inst {
            Some(inst) => inst.into(),
            None if lines.is_empty() => HEADER,
            None => {
                let key = (construct, words.split(':').next().unwrap_or(words));
                let count = counts.entry(key).and_modify(|count| *count += 1).or_default();
                let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((key, count));
                LineId::new(Role::Frame, hash as u32 >> 2)
            }
        };
        match (words.starts_with('}'), words.ends_with('{')) {
            (true, false) => _ = constructs.pop(),
            (false, true) => constructs.push(inst.or(construct)),
            _ => {}
        }
        lines.push(Line { id, text: text.clone() });
    }
    lines
}

/// SPIR-V and WGSL have one version each, so a line's position will do for its identity.
pub(super) fn numbered(printed: &shader::Listing) -> Vec<Line> {
    let line =
        |(index, line): (usize, &shader::Line)| Line { id: at(index), text: line.text.clone() };
    printed.lines.iter().enumerate().map(line).collect()
}

pub(super) fn at(index: usize) -> LineId {
    LineId::new(Role::Instruction, index as u32)
}
