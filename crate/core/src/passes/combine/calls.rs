//! Turns a call of a closure that is made in plain sight into a call of its function, which
//! `inline` can then replace.
//!
//! ```text
//! %c = partial_apply %f(%captured)
//! %r = apply %c(%x)                       %r = apply %f(%x, %captured)
//! ```

use alloc::{format, vec::Vec};

use smallvec::SmallVec;

use super::{definitions_of_operands, derive};
use crate::{
    Context, Symbol,
    ir::{Draft, Editor, Flag, Inst, InstRef, Opcode, Position, Value},
    passes::{
        closure::{Closure, all_pass_alike},
        common::is_loadable,
    },
    transform::{Refusal, after_application, deleter::Deleter},
    types::{Convention, Parameter, Role},
};

/// How a captured value gets to the function.
enum Passing {
    AsItIs,
    /// The function consumes it, and the closure keeps its own.
    Copied,
    /// It is read where this `partial_apply` copies it, and lent in a new slot.
    InSlot(Inst),
}

struct Plan {
    /// The new call, without the captures.
    call: Draft,
    captures: Vec<(Value, Passing)>,
    throws: bool,
}

/// Tells whether a `try_apply` has lost its error edge.
pub(super) fn call_directly(editor: &mut Editor<'_>, cx: &Context, id: Inst) -> bool {
    let call = editor.inst(id);
    let Some(closure) = Closure::behind(cx, editor, call.operand(0)) else { return false };
    match plan(cx, call, closure) {
        Ok(plan) => rewrite(editor, cx, id, plan),
        Err(refusal) => {
            refusal.report(editor, id, "still calls a closure");
            false
        }
    }
}

fn plan(cx: &Context, call: InstRef<'_>, closure: Closure<'_>) -> Result<Plan, Refusal> {
    let (function, mismatch) =
        (call.function, Refusal::new("it sees the closure under another type"));
    let seen = call.as_apply_site().and_then(|site| site.callee_type(cx)).ok_or(mismatch)?;
    let actual = closure.signature(cx, function).ok_or(mismatch)?;
    let (own, bound) = actual.params.split_at_checked(seen.params.len()).ok_or(mismatch)?;
    // A function that cannot throw may stand in for one that can.
    let is_idle_error = |it: &Parameter| it.role == Role::Error && it.convention != Convention::Out;
    let results = match seen.results.split_last() {
        Some((last, others)) if is_idle_error(last) && actual.error().is_none() => others,
        _ => &seen.results,
    };
    let is_alike = bound.len() == closure.captures().len()
        && call.type_arguments().next().is_none()
        && seen.has(Symbol::ASYNC) == actual.has(Symbol::ASYNC)
        && all_pass_alike(cx, &seen.params, own)
        && all_pass_alike(cx, results, &actual.results);
    if !is_alike {
        return Err(mismatch);
    }
    if seen.has(Symbol::CALLEE_OWNED) && !seen.has(Symbol::NOESCAPE) {
        return Err(Refusal::new("the call also releases the closure"));
    }
    closure.check_captures_outlive(function)?;

    let mut draft = call.to_draft();
    draft.operands[0] = closure.function;
    let mut captures = Vec::new();
    if let Some(binding) = closure.binding {
        draft.imms.extend(binding.inst.imms().iter().copied());
        for (&capture, param) in closure.captures().iter().zip(bound) {
            let is_readable = is_loadable(cx, function, param.ty)
                && (!function.is_ossa || cx.is_trivial(param.ty) == Some(true));
            captures.push((
                capture,
                match closure.copies_from_memory(function, capture, param) {
                    true if is_readable && param.convention.is_guaranteed() => {
                        Passing::InSlot(binding.inst.id)
                    }
                    true => {
                        return Err(Refusal::at(
                            binding.inst.id,
                            "the closure has moved a capture into its own memory",
                        ));
                    }
                    false if param.convention.transfers_ownership() => Passing::Copied,
                    false => Passing::AsItIs,
                },
            ));
        }
    }
    Ok(Plan { call: draft, captures, throws: actual.error().is_some() })
}

fn rewrite(
    editor: &mut Editor<'_>,
    cx: &Context,
    id: Inst,
    Plan { mut call, captures, throws }: Plan,
) -> bool {
    editor.because(|function| {
        let closure = function.value_name(cx, function.inst(id).operand(0));
        format!("The closure {closure} is made in this function, so its code is called directly, with what it captures.")
    });
    let sources = definitions_of_operands(editor.inst(id));
    let mut slots = SmallVec::<[Value; 2]>::new();
    for (capture, passing) in captures {
        call.operands.push(match passing {
            Passing::AsItIs => capture,
            Passing::Copied => editor.emit_copy(Position::Before(id), capture),
            Passing::InSlot(binding) => {
                let value = derive(editor, binding, Draft::load(capture, Flag::Take));
                let slot = derive(editor, id, Draft::alloc_stack(editor.ty(capture)));
                editor.emit(Position::Before(id), Draft::store(value, slot, Flag::Init));
                slots.push(slot);
                slot
            }
        });
    }
    if !slots.is_empty() {
        // This may split edges, and so change the call's targets.
        for behind in after_application(editor, id) {
            for &slot in slots.iter().rev() {
                editor.insert(Position::Before(behind), Draft::unary(Opcode::DeallocStack, slot));
            }
        }
        call.targets = editor.inst(id).to_draft().targets;
    }
    if !throws {
        call.flags.remove(Flag::NoThrow);
    }
    let loses_edge = !throws && call.opcode == Opcode::TryApply;
    if loses_edge {
        let normal = call.targets[0].0;
        let result =
            derive(editor, id, Draft { opcode: Opcode::Apply, targets: SmallVec::new(), ..call });
        call = Draft::branch(normal, editor.params(normal).iter().map(|_| result));
    }
    editor.modify(id, &call);
    Deleter::default().delete_trivially_dead(editor, sources);
    loses_edge
}
