//! Aggregates that are rebuilt, casts that are undone, and bookkeeping for what needs none.

use alloc::{format, vec::Vec};

use super::{Rule, Simpler, derive};
use crate::{
    Context,
    ir::{Draft, Editor, Function, Inst, InstRef, Module, Opcode, Ownership, Value},
    passes::common::{holds_nothing, is_loadable},
    transform::subject,
};

pub(super) fn simplify(module: &Module, inst: InstRef<'_>) -> Option<Rule> {
    use Opcode::*;
    let cx = &*module.context;
    let (function, &first) = (inst.function, inst.operands().first()?);
    let is_trivial = || cx.is_trivial(function.ty(first)) == Some(true);
    match inst.opcode() {
        Struct | Tuple | Enum => {
            Some((Simpler::Value(rebuilt(cx, inst)?), "puts together what was just taken apart"))
        }
        PointerToAddress | Upcast | UncheckedRefCast | UncheckedAddrCast | ConvertFunction
            if !function.is_ossa =>
        {
            Some((Simpler::Value(uncast(inst)?), "undoes the cast before it"))
        }
        MoveValue if is_trivial() => {
            Some((Simpler::Value(first), "moves a trivial value, which has no lifetime"))
        }
        DestroyAddr | ExtendLifetime | EndLifetime | IgnoredUse if is_trivial() => {
            Some((Simpler::Nothing, "is about a trivial value, which has no lifetime"))
        }
        DestroyAddr if !function.is_ossa && holds_nothing(module, function.ty(first)) => {
            Some((Simpler::Nothing, "destroys a value that holds no reference and has no deinit"))
        }
        StrongRetain | StrongRelease | RetainValue | ReleaseValue
            if holds_nothing(module, function.ty(first)) || is_uncounted(cx, function, first) =>
        {
            Some((Simpler::Nothing, "counts a value that holds no reference"))
        }
        StrongRetain | StrongRelease | RetainValue | ReleaseValue if !function.is_ossa => {
            let opcode = if matches!(inst.opcode(), StrongRetain | RetainValue) {
                RetainValue
            } else {
                ReleaseValue
            };
            let draft =
                Draft::unary(opcode, only_reference(cx, function, first)?).flag(inst.flags());
            Some((Simpler::Inst(draft), "counts a wrapper around one reference, so it counts that"))
        }
        _ => None,
    }
}

/// The aggregate whose parts are this instruction's operands, all of them and in order.
fn rebuilt(cx: &Context, inst: InstRef<'_>) -> Option<Value> {
    let function = inst.function;
    let whole_of = |index: usize| {
        let part = function.defining_inst(inst.operand(index))?;
        let is_in_place = match part.opcode() {
            Opcode::StructExtract | Opcode::TupleExtract => part.field_index(cx) == Some(index),
            Opcode::UncheckedEnumData => part.member() == inst.member(),
            _ => false,
        };
        is_in_place.then(|| part.operand(0))
    };
    let whole = whole_of(0).filter(|&it| function.ty(it) == inst.result_type())?;
    let is_plain =
        function.ownership(whole) == Ownership::None && !cx.is_move_only(inst.result_type());
    (is_plain && (1..inst.operands().len()).all(|index| whole_of(index) == Some(whole)))
        .then_some(whole)
}

fn uncast(cast: InstRef<'_>) -> Option<Value> {
    use Opcode::*;
    let inner = cast.function.defining_inst(cast.operand(0))?;
    let is_pair = matches!(
        (inner.opcode(), cast.opcode()),
        (AddressToPointer, PointerToAddress)
            | (Upcast | UncheckedRefCast, Upcast | UncheckedRefCast)
            | (UncheckedAddrCast, UncheckedAddrCast)
            | (ConvertFunction, ConvertFunction)
    );
    (is_pair && inner.operand_type(0) == cast.result_type()).then(|| inner.operand(0))
}

/// The one thing to count in a value that is built in plain sight.
fn only_reference(cx: &Context, function: &Function, value: Value) -> Option<Value> {
    use Opcode::*;
    let wrapper = function
        .defining_inst(value)
        .filter(|it| matches!(it.opcode(), Struct | Tuple | Enum | ConvertFunction))?;
    let mut counted = wrapper
        .operands()
        .iter()
        .copied()
        .filter(|&it| cx.is_trivial(function.ty(it)) != Some(true));
    let is_known = |&part: &Value| {
        is_loadable(cx, function, function.ty(value))
            && is_loadable(cx, function, function.ty(part))
    };
    counted.next().filter(|it| is_known(it) && counted.next().is_none())
}

/// A closure that captures nothing, or a case whose payload is trivial.
fn is_uncounted(cx: &Context, function: &Function, value: Value) -> bool {
    let is_trivial = |&part: &Value| cx.is_trivial(function.ty(part)) == Some(true);
    function.defining_inst(value).is_some_and(|inst| match inst.opcode() {
        Opcode::ThinToThickFunction => true,
        Opcode::Enum => {
            inst.operands().iter().all(is_trivial) && !cx.is_move_only(inst.result_type())
        }
        _ => false,
    })
}

/// Turns a `destructure` of a trivial value into a projection for each part that is used, which is
/// the form that other rules know. Gives the projections.
pub(super) fn extract_parts(editor: &mut Editor<'_>, cx: &Context, id: Inst) -> Vec<Inst> {
    let mut extracts = Vec::new();
    let (whole, ty) = (editor.inst(id).operand(0), editor.inst(id).operand_type(0));
    if cx.is_trivial(ty) != Some(true) {
        return extracts;
    }
    editor.because(|_| {
        "A trivial value has no ownership to hand on, so each part is read by itself.".into()
    });
    for (index, part) in editor.inst(id).results().enumerate() {
        if editor.is_used(part) {
            let extract = derive(editor, id, Draft::field(cx, whole, ty, index));
            editor.replace_uses(part, extract);
            extracts.extend(editor.defining_inst(extract).map(|it| it.id));
        }
    }
    editor.erase(id);
    extracts
}

/// Replaces an `unchecked_enum_data` by the argument that a `switch_enum` gives to its block.
pub(super) fn receive_payload(editor: &mut Editor<'_>, cx: &Context, id: Inst) {
    let inst = editor.inst(id);
    let (block, payload, ty) = (inst.block(), inst.result(), inst.result_type());
    let &[switch] = editor.incoming(block) else { return };
    let switch = editor.inst(switch);
    let is_that_case = switch.is(Opcode::SwitchEnum)
        && switch.operand(0) == inst.operand(0)
        && switch
            .members()
            .zip(switch.successors())
            .any(|(case, edge)| edge.block == block && Some(case) == inst.member());
    if !is_that_case
        || editor.ownership(inst.operand(0)) != Ownership::None
        || editor.ownership(payload) != Ownership::None
    {
        return;
    }
    let received = editor.params(block).first().copied();
    if received.is_some_and(|it| editor.ownership(it) != Ownership::None) {
        return;
    }
    editor.because(|function| {
        format!(
            "{} is the payload that the `switch_enum` before it can hand over.",
            subject(cx, function.inst(id))
        )
    });
    let received = received.unwrap_or_else(|| editor.add_param(block, ty, Ownership::None));
    editor.replace_uses(payload, received);
    editor.erase(id);
}
