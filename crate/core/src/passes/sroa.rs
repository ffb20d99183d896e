//! Scalar replacement of aggregates: gives each field of a stack slot a slot of its own, which
//! `mem2reg` can then remove.
//!
//! ```text
//! %pair = alloc_stack $Pair                       %left = alloc_stack $Int
//! %left = struct_element_addr %pair, #Pair.left   %right = alloc_stack $Int
//! store %x to %left                               store %x to %left
//! ```

use alloc::{format, vec::Vec};

use smallvec::SmallVec;

use super::common::may_have_deinit;
use crate::{
    Context,
    ir::{Draft, Editor, Flag, Function, Inst, InstRef, Module, Opcode, Position, Value},
    transform::{Refusal, debug_info::Variable, replace_value, subject},
    types::Field,
};

/// Each whole load and store becomes this many, so a long tuple is better left in memory.
const MOST_FIELDS: usize = 64;
/// The slots that one slot may become, through nesting.
const MOST_SLOTS: usize = 1024;

type Slots = SmallVec<[Value; 4]>;

pub(super) fn run(editor: &mut Editor<'_>) {
    let cx = editor.context();
    let slots: Vec<Inst> =
        editor.all_insts().filter(|it| it.is(Opcode::AllocStack)).map(|it| it.id).collect();
    for root in slots {
        let mut pending = SmallVec::<[Inst; 4]>::from_iter([root]);
        let mut next = 0;
        while let Some(&slot) = pending.get(next).filter(|_| next < MOST_SLOTS) {
            next += 1;
            match plan(&cx, editor.module(), editor.inst(slot)) {
                Ok(Some(plan)) => {
                    let parts = split(editor, &cx, slot, &plan);
                    pending.extend(
                        parts.into_iter().filter_map(|it| editor.defining_inst(it)).map(|it| it.id),
                    );
                }
                Ok(None) => {}
                Err(refusal) => refusal.report(editor, slot, "is not split"),
            }
        }
    }
}

struct Plan<'cx> {
    fields: &'cx [Field],
    /// The slot, and the accesses to all of it.
    wholes: Slots,
    /// Their users, each before its own.
    users: Vec<Inst>,
}

/// `None` for a slot that is only ever used as a whole.
fn plan<'cx>(
    cx: &'cx Context,
    module: &Module,
    slot: InstRef<'_>,
) -> Result<Option<Plan<'cx>>, Refusal> {
    use Opcode::*;
    let (function, ty) = (slot.function, slot.result_type());
    let mut wholes = Slots::from_iter([slot.result()]);
    let mut users = Vec::new();
    let mut next = 0;
    while let Some(&whole) = wholes.get(next) {
        next += 1;
        users.extend(function.uses(whole).map(|at| at.user));
        wholes.extend(function.users(whole).filter(|it| it.is(BeginAccess)).map(InstRef::result));
    }
    if !users
        .iter()
        .any(|&user| matches!(function.inst(user).opcode(), StructElementAddr | TupleElementAddr))
    {
        return Ok(None);
    }
    let fields = cx.fields(ty).filter(|_| cx.is_trivial(ty).is_some());
    let fields = fields.ok_or(Refusal::new("this module does not declare its type"))?;
    if fields.len() > MOST_FIELDS {
        return Err(Refusal::new("it has too many fields"));
    }
    if cx.is_trivial(ty) == Some(false) && may_have_deinit(module, ty) {
        return Err(Refusal::new("its deinit needs it whole"));
    }
    for user in users.iter().map(|&user| function.inst(user)) {
        match user.opcode() {
            Load | Store | DestroyAddr | DeallocStack | BeginAccess | EndAccess | DebugValue
            | DebugValueAddr => {}
            CopyAddr if !user.operands().iter().all(|it| wholes.contains(it)) => {}
            StructElementAddr | TupleElementAddr if let Some(index) = user.field_index(cx) => {
                if fields.get(index).is_none_or(|it| it.ty.address() != user.result_type()) {
                    return Err(Refusal::at(user.id, "a field is not stored as it is declared"));
                }
                check_field(function, user.result())?
            }
            _ => return Err(Refusal::at(user.id, "an instruction needs all of it in one place")),
        }
    }
    Ok(Some(Plan { fields, wholes, users }))
}

/// Checks that nothing can get from the address of a field to its neighbours.
fn check_field(function: &Function, field: Value) -> Result<(), Refusal> {
    use Opcode::*;
    let mut pending = Slots::from_iter([field]);
    while let Some(address) = pending.pop() {
        for user in function.users(address) {
            match user.opcode() {
                AddressToPointer | IndexAddr | UncheckedAddrCast | TailAddr | Unknown => {
                    return Err(Refusal::at(
                        user.id,
                        "a pointer to one field may reach the others",
                    ));
                }
                _ => pending.extend(user.results().filter(|&it| function.ty(it).is_address())),
            }
        }
    }
    Ok(())
}

fn split(editor: &mut Editor<'_>, cx: &Context, slot: Inst, plan: &Plan<'_>) -> Slots {
    editor.because(|function| {
        format!(
            "The fields of {} are used one by one, so each gets a slot of its own.",
            subject(cx, function.inst(slot))
        )
    });
    let (inst, origin) = (editor.inst(slot), editor.site(slot));
    let (ty, flags, variable) = (inst.result_type(), inst.flags(), Variable::of(cx, inst));
    let allocate = |(index, field): (usize, &Field)| {
        let draft = Draft::alloc_stack(field.ty).flag(flags).origin(origin);
        let part = variable.as_ref().and_then(|it| it.field(cx, ty, index));
        editor.insert_value(
            Position::Before(slot),
            part.iter().fold(draft, |draft, it| it.attach(cx, draft)),
        )
    };
    let parts: Slots = plan.fields.iter().enumerate().map(allocate).collect();
    for &user in &plan.users {
        rewrite_user(editor, cx, user, plan, &parts);
    }
    plan.users.iter().rev().chain([&slot]).for_each(|&inst| editor.erase(inst));
    parts
}

fn rewrite_user(editor: &mut Editor<'_>, cx: &Context, id: Inst, plan: &Plan<'_>, parts: &[Value]) {
    let (user, at) = (editor.inst(id), Position::Before(id));
    let (model, ty) = (user.to_draft().origin(editor.site(id)), editor.ty(plan.wholes[0]));
    let with = |operands: &[Value]| Draft {
        operands: operands.into(),
        result_types: SmallVec::new(),
        ..model.clone()
    };
    match model.opcode {
        Opcode::StructElementAddr | Opcode::TupleElementAddr => {
            let (field, index) = (user.result(), user.field_index(cx).unwrap_or(0));
            editor.replace_uses(field, parts[index]);
        }
        Opcode::DeallocStack => {
            parts.iter().rev().for_each(|&part| _ = editor.insert(at, with(&[part])))
        }
        Opcode::DestroyAddr => parts.iter().for_each(|&part| _ = editor.emit(at, with(&[part]))),
        Opcode::Load => {
            let values: Slots =
                parts.iter().map(|&part| editor.emit_value(at, with(&[part]))).collect();
            let whole =
                editor.insert_value(at, Draft::aggregate(cx, ty, values).origin(editor.site(id)));
            replace_value(editor, editor.inst(id).result(), whole);
        }
        Opcode::Store => {
            let values = editor.emit(
                at,
                Draft::destructure(cx, model.operands[0], ty.object()).origin(editor.site(id)),
            );
            for (value, &part) in values.into_iter().zip(parts) {
                let mut store = with(&[value, part]);
                // A case without a payload may be stored as trivial, whatever its type.
                if store.flags.remove(Flag::Trivial) {
                    store.flags |= Flag::Init;
                }
                editor.emit(at, store);
            }
        }
        Opcode::CopyAddr => {
            let outer = usize::from(plan.wholes.contains(&model.operands[0]));
            for (index, &part) in parts.iter().enumerate() {
                let mut operands = [part; 2];
                operands[outer] =
                    editor.insert_value(at, Draft::field(cx, model.operands[outer], ty, index));
                editor.insert(at, with(&operands));
            }
        }
        _ => {}
    }
}
