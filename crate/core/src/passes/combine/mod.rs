//! Peepholes: rewrites that look at one instruction and at what defines its operands.
//!
//! ```text
//! %less = builtin "cmp_slt_Int32"(%x, %y)
//! %not = builtin "xor_Int1"(%less, %true)       %not = builtin "cmp_sge_Int32"(%x, %y)
//! ```

mod arithmetic;
mod calls;
mod dead_closures;
mod diamonds;
mod enums_in_memory;
mod values;

use alloc::{format, vec::Vec};

use super::common::definitions_of_operands;
use crate::{
    Context,
    analysis::{BlockOrder, literal_draft},
    ir::{Draft, Editor, Inst, InstRef, Module, Opcode, Position, Value},
    transform::{cfg, deleter::Deleter, replace_value, subject},
};

/// What can take an instruction's place.
enum Simpler {
    /// A value that is already there.
    Value(Value),
    /// A literal with these bits.
    Constant(u128),
    /// Another instruction with the same results.
    Inst(Draft),
    Nothing,
}

/// A replacement, and the rest of a sentence that starts with the instruction.
type Rule = (Simpler, &'static str);

pub(super) fn run(editor: &mut Editor<'_>) {
    let cx = editor.context();
    let order = BlockOrder::new(editor);
    cfg::remove_unreachable_blocks(editor, &order);
    let insts = order.blocks().iter().flat_map(|&block| editor.insts(block));
    let insts: Vec<Inst> = insts.map(|inst| inst.id).collect();

    enums_in_memory::lower(editor, &cx, &insts);
    let mut has_lost_edges = false;
    for &inst in &insts {
        simplify_fully(editor, &cx, inst);
        if editor.has_inst(inst) {
            match editor.inst(inst).opcode() {
                Opcode::Apply | Opcode::TryApply => {
                    has_lost_edges |= calls::call_directly(editor, &cx, inst)
                }
                Opcode::DestructureStruct | Opcode::DestructureTuple => {
                    for part in values::extract_parts(editor, &cx, inst) {
                        simplify_fully(editor, &cx, part);
                    }
                }
                Opcode::UncheckedEnumData => values::receive_payload(editor, &cx, inst),
                _ => {}
            }
        }
    }
    if has_lost_edges {
        cfg::remove_unreachable_blocks(editor, &BlockOrder::new(editor));
    }
    // From the back, since a closure may capture an earlier one.
    for &inst in insts.iter().rev() {
        match editor.inst(inst).opcode() {
            _ if !editor.has_inst(inst) => {}
            Opcode::PartialApply => dead_closures::delete_if_dead(editor, &cx, inst),
            Opcode::CondBr => diamonds::flatten(editor, &cx, inst),
            _ => {}
        }
    }
}

fn simplify_fully(editor: &mut Editor<'_>, cx: &Context, inst: Inst) {
    while editor.has_inst(inst)
        && let Some(rule) = simplify(editor.module(), editor.inst(inst))
    {
        replace(editor, cx, inst, rule);
    }
}

fn simplify(module: &Module, inst: InstRef<'_>) -> Option<Rule> {
    let cx = &*module.context;
    match inst.opcode() {
        Opcode::Builtin => arithmetic::simplify_builtin(cx, inst),
        Opcode::TupleExtract => arithmetic::drop_overflow_flag(cx, inst),
        Opcode::CondBr => arithmetic::swap_branch(cx, inst),
        _ => values::simplify(module, inst),
    }
}

fn replace(editor: &mut Editor<'_>, cx: &Context, id: Inst, (simpler, why): Rule) {
    editor.because(|function| format!("{} {why}.", subject(cx, function.inst(id))));
    let sources = definitions_of_operands(editor.inst(id));
    match simpler {
        Simpler::Value(value) => {
            replace_value(editor, editor.inst(id).result(), value);
            editor.erase(id);
        }
        Simpler::Constant(bits) => {
            let literal = literal_draft(cx, editor.inst(id).result_type(), bits);
            editor
                .modify(id, &literal.expect("arithmetic is simplified only if it gives a scalar"));
        }
        Simpler::Inst(draft) => editor.modify(id, &draft),
        Simpler::Nothing => editor.erase(id),
    }
    Deleter::default().delete_trivially_dead(editor, sources);
}

/// Adds a draft with one result in front of the instruction that it is derived from.
fn derive(editor: &mut Editor<'_>, origin: Inst, draft: Draft) -> Value {
    editor.emit_value(Position::Before(origin), draft.origin(editor.site(origin)))
}
