//! Removes a copy whose original can do its job, so that no object dies at another time.
//!
//! ```text
//! %copy = copy_value %x
//! apply %use(%copy)               apply %use(%x)
//! destroy_value %copy
//! ```
//!
//! Without ownership SSA, the same is a retain and a release with no release between them.

use alloc::{format, vec::Vec};
use core::iter::successors;

use crate::{
    Context,
    analysis::{could_notice_release, effect_of},
    ir::{
        Def, Editor, Effect, Function, Inst, InstRef, Opcode, OperandOwnership, Ownership, Value,
    },
    transform::{Refusal, subject},
};

/// How many instructions may lie between a copy and the destroy that it is paired with.
const REACH: usize = 64;

pub(super) fn run(editor: &mut Editor<'_>) {
    use Opcode::{CopyValue, RetainValue, StrongRetain};
    let cx = editor.context();
    let copies = editor
        .all_insts()
        .filter(|it| matches!(it.opcode(), CopyValue | RetainValue | StrongRetain));
    for id in copies.map(|it| it.id).collect::<Vec<Inst>>() {
        let copy = editor.inst(id);
        if cx.is_trivial(copy.operand_type(0)) == Some(true)
            || cx.is_move_only(copy.operand_type(0))
        {
            continue;
        }
        let plan = if copy.is(CopyValue) { plan_copy(&cx, copy) } else { plan_retain(&cx, copy) };
        match plan {
            Ok((ends, why)) => remove(editor, &cx, id, &ends, why),
            Err(refusal) => refusal.report(editor, id, "stays"),
        }
    }
}

/// The destroys or releases that go with a copy, and the rest of a sentence that starts with it.
type Plan = (Vec<Inst>, &'static str);

fn remove(editor: &mut Editor<'_>, cx: &Context, copy: Inst, ends: &[Inst], why: &str) {
    editor.because(|function| format!("{} {why}.", subject(cx, function.inst(copy))));
    ends.iter().for_each(|&end| editor.erase(end));
    if let Some(result) = editor.inst(copy).results().next() {
        editor.replace_uses(result, editor.inst(copy).operand(0));
    }
    editor.erase(copy);
}

fn following(inst: InstRef<'_>) -> impl Iterator<Item = InstRef<'_>> {
    successors(inst.next(), |it| it.next()).take(REACH)
}

fn plan_retain(cx: &Context, retain: InstRef<'_>) -> Result<Plan, Refusal> {
    let next =
        following(retain).find(|&it| matches!(effect_of(cx, it), Effect::Any | Effect::Terminator));
    match next {
        Some(it)
            if matches!(it.opcode(), Opcode::StrongRelease | Opcode::ReleaseValue)
                && it.operand(0) == retain.operand(0) =>
        {
            Ok(([it.id].into(), "is undone before anything could release the object"))
        }
        _ => Err(Refusal {
            obstacle: next.map(|it| it.id),
            why: "the object might be released while it is needed",
        }),
    }
}

fn plan_copy(cx: &Context, copy: InstRef<'_>) -> Result<Plan, Refusal> {
    let (function, original) = (copy.function, copy.operand(0));
    if !matches!(function.ownership(original), Ownership::Owned | Ownership::Guaranteed) {
        return Err(Refusal::new("nothing else keeps its value alive"));
    }
    if let Some(destroy) = destroy_of_original(cx, copy) {
        return Ok((
            [destroy].into(),
            "copies a value that is then destroyed, so it can take that over",
        ));
    }
    let destroys = destroys_of_borrowed_copy(cx, copy)?;
    if is_lent_by_caller(function, original) || outlives(cx, copy, &destroys) {
        Ok((destroys, "is a copy that is only read, while the original is alive"))
    } else {
        Err(Refusal::new("it may outlive the original"))
    }
}

/// The destroy of a copy's operand, if nothing in between needs the operand or counts on it.
fn destroy_of_original(cx: &Context, copy: InstRef<'_>) -> Option<Inst> {
    let original = copy.operand(0);
    let matters = |&inst: &InstRef<'_>| {
        could_notice_release(cx, inst)
            || inst.is(Opcode::EndBorrow)
            || inst.operands().contains(&original)
            || inst.consumed_operands(cx).next().is_some()
    };
    let next = following(copy).find(matters)?;
    (next.is(Opcode::DestroyValue) && next.operand(0) == original).then_some(next.id)
}

/// The destroys of a copy whose other uses could take a borrowed value as well.
fn destroys_of_borrowed_copy(cx: &Context, copy: InstRef<'_>) -> Result<Vec<Inst>, Refusal> {
    use Opcode::*;
    let mut destroys = Vec::new();
    for at in copy.function.uses(copy.result()) {
        let user = copy.function.inst(at.user);
        let needs_owner = matches!(
            user.opcode(),
            UncheckedOwnershipConversion | ExtendLifetime | Borrowed | Builtin | Unknown
        );
        match user.operand_ownership(cx, at.index) {
            _ if user.is(DestroyValue) => destroys.push(user.id),
            OperandOwnership::Use
            | OperandOwnership::Borrow
            | OperandOwnership::Mention
            | OperandOwnership::Interior
                if !needs_owner => {}
            _ => return Err(Refusal::at(user.id, "an instruction needs a value of its own")),
        }
    }
    Ok(destroys)
}

/// Whether a value is, or is a field of, a guaranteed argument of the function.
fn is_lent_by_caller(function: &Function, value: Value) -> bool {
    let whole = |&part: &Value| {
        let inst = function.defining_inst(part)?;
        matches!(inst.opcode(), Opcode::StructExtract | Opcode::TupleExtract)
            .then(|| inst.operand(0))
    };
    let root = successors(Some(value), whole).take(REACH).last().unwrap_or(value);
    function.ownership(root) == Ownership::Guaranteed
        && function.entry().map(Def::Param) == Some(function.def(root))
}

/// Whether the copy dies in its own block, before anything that could end the original's lifetime.
fn outlives(cx: &Context, copy: InstRef<'_>, destroys: &[Inst]) -> bool {
    use Opcode::{AbortApply, EndApply, EndBorrow};
    let (function, original) = (copy.function, copy.operand(0));
    let is_borrow_of_copy = |value: Value| {
        function
            .defining_inst(value)
            .is_some_and(|it| it.is(Opcode::BeginBorrow) && it.operand(0) == copy.result())
    };
    let may_end = |inst: InstRef<'_>| match function.ownership(original) {
        Ownership::Owned => inst.consumed_operands(cx).any(|it| it == original),
        _ => {
            matches!(inst.opcode(), EndBorrow | EndApply | AbortApply)
                && !is_borrow_of_copy(inst.operand(0))
        }
    };
    let end = following(copy).find(|&inst| destroys == [inst.id] || may_end(inst));
    end.is_some_and(|end| destroys == [end.id])
}
