//! Removes a branch whose arms only pass on its condition, and what one of them computes cheaply.
//!
//! ```text
//!      cond_br %is_last, stop, step               %more = builtin "xor_Int1"(%is_last, %true)
//! stop: br join(%false, undef)                    %next = builtin "add_Int32"(%i, %one)
//! step: %next = builtin "add_Int32"(%i, %one)     br join(%more, %next)
//!       br join(%true, %next)
//! ```

use alloc::{format, vec::Vec};

use super::{arithmetic::builtin, derive, simplify_fully};
use crate::{
    Context,
    analysis::literal_bits,
    ir::{Block, Def, Draft, Editor, Function, Inst, InstRef, Opcode, Ownership, Position, Value},
    passes::common::is_harmless,
    types::Type,
};

/// An arm may have this many instructions besides literals.
const LONGEST_ARM: usize = 2;

/// What the join receives once there is only one way to it.
enum Merged {
    Value(Value),
    Negation,
}

pub(super) fn flatten(editor: &mut Editor<'_>, cx: &Context, id: Inst) {
    let branch = editor.inst(id);
    let (arms, condition) = ([branch.target(0), branch.target(1)], branch.operand(0));
    let [Some(yes), Some(no)] = arms.map(|arm| cheap_jump(cx, editor, arm)) else { return };
    let merge = |(&yes, &no): (&Value, &Value)| merge(cx, editor, condition, yes, no);
    let join = yes.target(0);
    let merged: Option<Vec<Merged>> = yes.operands().iter().zip(no.operands()).map(merge).collect();
    let Some(merged) = merged.filter(|it| no.target(0) == join && !it.is_empty()) else { return };

    editor.because(|function| {
        let join = function.block_name(cx, join);
        format!("What {join} receives can be had without this `cond_br`, and its arms are cheap and harmless.")
    });
    for arm in arms {
        let work: Vec<Inst> = editor
            .insts(arm)
            .filter(|it| !it.opcode().is_debug() && !it.is(Opcode::Br))
            .map(|it| it.id)
            .collect();
        work.into_iter().for_each(|inst| editor.move_to(inst, Position::Before(id)));
    }
    let negation = merged.iter().any(|it| matches!(it, Merged::Negation)).then(|| {
        let one = derive(editor, id, Draft::integer(cx, Type::INT1, -1));
        derive(editor, id, builtin(cx, "xor_Int1", &[condition, one], Type::INT1))
    });
    let argument =
        |merged: Merged| if let Merged::Value(value) = merged { Some(value) } else { negation };
    editor.modify(id, &Draft::branch(join, merged.into_iter().filter_map(argument)));
    arms.into_iter().for_each(|arm| editor.erase_block(arm));
    if let Some(negation) = negation.and_then(|it| editor.defining_inst(it)).map(|it| it.id) {
        simplify_fully(editor, cx, negation);
    }
}

/// The `br` at the end of an arm that may as well always run.
fn cheap_jump<'f>(cx: &Context, function: &'f Function, arm: Block) -> Option<InstRef<'f>> {
    let jump = function.terminator(arm).filter(|it| it.is(Opcode::Br))?;
    let mut work = function.insts(arm).filter(|it| !it.opcode().is_debug() && it.id != jump.id);
    let is_cheap = function.incoming(arm).len() == 1
        && function.params(arm).is_empty()
        && jump.operands().iter().all(|&it| function.ownership(it) == Ownership::None)
        && work.clone().filter(|it| !it.is(Opcode::IntegerLiteral)).nth(LONGEST_ARM).is_none()
        && work.all(|inst| is_harmless(cx, inst));
    is_cheap.then_some(jump)
}

fn merge(
    cx: &Context,
    function: &Function,
    condition: Value,
    yes: Value,
    no: Value,
) -> Option<Merged> {
    let truth = |value: Value| {
        literal_bits(cx, function, value).filter(|_| function.ty(value) == Type::INT1)
    };
    match (truth(yes), truth(no)) {
        _ if yes == no || function.def(no) == Def::Undef => Some(Merged::Value(yes)),
        _ if function.def(yes) == Def::Undef => Some(Merged::Value(no)),
        (Some(1), Some(0)) => Some(Merged::Value(condition)),
        (Some(0), Some(1)) => Some(Merged::Negation),
        _ => None,
    }
}
