//! The types and the ownership of the values on a line of SIL, in words.

use silscope_core::{
    ids::{Block, FuncId, Inst, Value},
    ir::{Module, Ownership},
};

use crate::{
    history::Fact,
    listing::{LineId, Role},
};

pub(super) fn of_line(module: &Module, id: FuncId, line: LineId) -> Vec<Fact> {
    let (function, cx) = (&module[id], &*module.context);
    let fact = |value, text| Fact { subject: function.value_name(cx, value), text };
    let definition = |value: Value| {
        let ty = cx.sil_type_text(function.ty(value));
        fact(
            value,
            if function.is_ossa { format!("{ty}, {}", ownership(module, id, value)) } else { ty },
        )
    };
    match line.role() {
        Role::Label => function
            .params(Block::from_u32(line.number()))
            .iter()
            .copied()
            .map(definition)
            .collect(),
        Role::Instruction => {
            let inst = function.inst(Inst::from_u32(line.number()));
            let consumed =
                inst.consumed_operands(cx).map(|value| fact(value, "is consumed here".into()));
            inst.results().map(definition).chain(consumed).collect()
        }
        Role::Frame => Vec::new(),
    }
}

fn ownership(module: &Module, id: FuncId, value: Value) -> &'static str {
    match module[id].ownership(value) {
        Ownership::Owned => "owned: every path must consume it exactly once",
        Ownership::Guaranteed => {
            "guaranteed: it is borrowed, and valid only while its owner lends it"
        }
        Ownership::Unowned => "unowned: it must be copied before it can be used as an owner's",
        Ownership::None => "without ownership: it needs no copy and no destroy",
    }
}
