//! Where the releases go when an instruction that owns something is deleted.
//!
//! A release may run a deinit, so it moves only across instructions that could not notice.

use alloc::vec::Vec;

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::is_destroy;
use crate::{
    Context,
    analysis::could_notice_release,
    ir::{Def, Draft, Editor, Flag, Function, Inst, InstRef, Opcode, Ownership, Position, Value},
    transform::Refusal,
    types::{Convention, Generics},
};

/// How many instructions are looked at, so that many long-lived values cost no more than few.
const HORIZON: usize = 2000;

const NOTICED: &str = "deleting it could release an object before an instruction that may notice";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// Where the deleted instruction stood.
    Here,
    /// Where its result was destroyed.
    AtDestroys,
}

type Values = SmallVec<[Value; 4]>;

/// For an instruction whose results are only destroyed.
pub(super) fn place(cx: &Context, inst: InstRef<'_>) -> Result<Placement, Refusal> {
    let function = inst.function;
    let owned: Values =
        inst.results().filter(|&it| function.ownership(it) == Ownership::Owned).collect();
    if owned.is_empty() || inst.is(Opcode::Apply) {
        return Ok(Placement::Here);
    }
    if inst.is(Opcode::CopyValue) || inst.has(Flag::Copy) {
        return check_copy(cx, inst).map(|()| Placement::Here);
    }
    if taken_operands(cx, inst).is_empty() {
        return Ok(Placement::Here);
    }
    match check_destroyed_at_once(cx, inst, &owned) {
        Ok(()) => Ok(Placement::Here),
        // The memory that a load has emptied may be gone, or full again, by then.
        Err(refusal) if owned.len() > 1 || inst.is(Opcode::Load) => Err(refusal),
        Err(_) => Ok(Placement::AtDestroys),
    }
}

/// Checks that the values are destroyed in order, with nothing before that could notice.
fn check_destroyed_at_once(
    cx: &Context,
    inst: InstRef<'_>,
    values: &[Value],
) -> Result<(), Refusal> {
    let mut waiting = values;
    for next in core::iter::successors(inst.next(), |it| it.next()).take(HORIZON) {
        match waiting.split_first() {
            Some((&first, rest)) if is_destroy(next) && next.operand(0) == first => waiting = rest,
            Some(_) if could_notice_release(cx, next) => return Err(Refusal::at(next.id, NOTICED)),
            Some(_) => {}
            None => return Ok(()),
        }
    }
    Err(Refusal::new(NOTICED))
}

/// What keeps the source of a copy alive.
#[derive(Clone, Copy)]
enum Keeper {
    Caller,
    /// An owned value or a borrow scope, until its lifetime ends.
    Value {
        value: Value,
        is_same_object: bool,
    },
    Unknown,
}

fn keeper_of(cx: &Context, copy: InstRef<'_>) -> Keeper {
    let function = copy.function;
    let (mut value, mut is_same_object) = (copy.operand(0), true);
    for _ in 0..HORIZON {
        let definition = function.defining_inst(value);
        match (function.ownership(value), definition.map(InstRef::opcode)) {
            _ if copy.is(Opcode::Load) => break,
            (Ownership::None, _) if cx.is_trivial(function.ty(value)).is_some() => {
                return Keeper::Caller;
            }
            (Ownership::Guaranteed, None)
                if function.entry().map(Def::Param) == Some(function.def(value)) =>
            {
                return Keeper::Caller;
            }
            (Ownership::Owned, _) | (_, Some(Opcode::LoadBorrow)) => {
                return Keeper::Value { value, is_same_object };
            }
            (_, Some(Opcode::BeginBorrow | Opcode::Upcast | Opcode::UncheckedRefCast)) => {}
            (_, Some(Opcode::StructExtract | Opcode::TupleExtract | Opcode::UncheckedEnumData)) => {
                is_same_object = false;
            }
            _ => break,
        }
        value = definition.map_or(value, |inst| inst.operand(0));
    }
    Keeper::Unknown
}

/// Checks that a copy never holds the last reference across something that could notice.
fn check_copy(cx: &Context, copy: InstRef<'_>) -> Result<(), Refusal> {
    let function = copy.function;
    let keeper = keeper_of(cx, copy);
    let is_alone = match keeper {
        Keeper::Caller => return Ok(()),
        Keeper::Value { .. } => false,
        Keeper::Unknown => true,
    };
    let mut pending = Vec::from([(copy.next(), is_alone)]);
    let mut seen = HashSet::new();
    for _ in 0..HORIZON {
        let Some((Some(inst), mut is_alone)) = pending.pop() else { return Ok(()) };
        if is_destroy(inst) && inst.operand(0) == copy.result() {
            continue;
        }
        let mut is_quiet = !could_notice_release(cx, inst);
        if let (Keeper::Value { value, is_same_object }, false) = (keeper, is_alone) {
            is_alone = ends_lifetime_of(cx, inst, value);
            is_quiet |= is_alone && is_same_object && is_destroy(inst);
        }
        if is_alone && !is_quiet {
            return Err(Refusal::at(inst.id, NOTICED));
        }
        pending.extend(inst.next().map(|next| (Some(next), is_alone)));
        let new_blocks =
            inst.successors().map(|it| it.block).filter(|&it| seen.insert((it, is_alone)));
        pending.extend(new_blocks.map(|block| (function.insts(block).next(), is_alone)));
    }
    Err(Refusal::new(NOTICED))
}

fn ends_lifetime_of(cx: &Context, inst: InstRef<'_>, value: Value) -> bool {
    let ends = |(index, &operand): (usize, &Value)| {
        operand == value && inst.operand_ownership(cx, index).ends_lifetime()
    };
    inst.operands().iter().enumerate().any(ends)
}

/// The owned values that an instruction consumes, and the addresses that it empties, in order.
fn taken_operands(cx: &Context, inst: InstRef<'_>) -> Values {
    let function = inst.function;
    let empties = |index: usize| match inst.as_apply_site() {
        Some(site) if !inst.has(Flag::OnStack) => {
            let convention = index.checked_sub(1).and_then(|it| site.conventions(cx).nth(it));
            convention.map(|it| it.convention).is_some_and(|it| {
                !it.is_inout()
                    && (site.is_partial() || it.transfers_ownership() && it != Convention::Out)
            })
        }
        _ => index == 0 && inst.has(Flag::Take) || inst.is(Opcode::DestroyAddr),
    };
    let is_taken = |&(index, &operand): &(usize, &Value)| match function.ty(operand) {
        ty if ty.is_address() => cx.is_trivial(ty) != Some(true) && empties(index),
        _ => function.ownership(operand) == Ownership::Owned && ends_lifetime_of(cx, inst, operand),
    };
    inst.operands().iter().enumerate().filter(is_taken).map(|(_, &operand)| operand).collect()
}

/// Destroys what a group of instructions, about to be deleted, takes from outside itself. Tells
/// whether that added a stack slot.
pub(super) fn repair(editor: &mut Editor<'_>, group: &[Inst], placement: Placement) -> bool {
    let cx = editor.context();
    let members: HashSet<Inst> = group.iter().copied().collect();
    let is_outside = |function: &Function, value: Value| {
        function.defining_inst(value).is_none_or(|inst| !members.contains(&inst.id))
    };
    let mut adds_slot = false;
    for &consumer in group {
        let mut taken = taken_operands(&cx, editor.inst(consumer));
        taken.retain(|value| is_outside(editor, *value));
        let mut sites = Vec::from([consumer]);
        let mut slots = Values::new();
        if placement == Placement::AtDestroys && !taken.is_empty() {
            sites = group.iter().copied().filter(|&it| is_destroy(editor.inst(it))).collect();
            taken.iter_mut().for_each(|it| *it = rescue(editor, *it, consumer));
            slots.extend(taken.iter().copied().filter(|&it| editor.ty(it).is_address()).rev());
        }
        for at in sites.into_iter().map(Position::Before) {
            taken.iter().for_each(|&value| editor.emit_destroy(at, value));
            slots
                .iter()
                .for_each(|&it| _ = editor.insert(at, Draft::unary(Opcode::DeallocStack, it)));
        }
        adds_slot |= !slots.is_empty();
    }
    adds_slot
}

/// Moves a value out of memory that may be gone before the value is to be destroyed.
fn rescue(editor: &mut Editor<'_>, taken: Value, consumer: Inst) -> Value {
    let (ty, at) = (editor.ty(taken), Position::Before(consumer));
    if !ty.is_address() {
        return taken;
    }
    if editor.context().is_address_only(ty, &Generics::default()) == Some(false) {
        return editor.emit_value(at, Draft::load(taken, Flag::Take));
    }
    let slot = editor.insert_value(at, Draft::alloc_stack(ty));
    editor.insert(at, Draft::move_addr(taken, slot));
    slot
}
