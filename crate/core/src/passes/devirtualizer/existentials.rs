//! Removes an existential that only ever holds one type and never leaves its function. The type
//! that it was opened as is then that one.
//!
//! ```text
//! %any = alloc_stack $any Shape                     %any = alloc_stack $Circle
//! %in = init_existential_addr %any, $Circle         store %circle to %any
//! store %circle to %in                              witness_method $Circle, #Shape.area
//! %out = open_existential_addr %any to $*@opened
//! witness_method $@opened, #Shape.area, %out
//! ```

use alloc::{format, vec::Vec};

use hashbrown::HashSet;

use crate::{
    Context,
    ir::{Draft, Editor, Function, Imm, Inst, InstRef, Opcode, Value},
    transform::{Refusal, subject},
    types::{Addressing, Substitution, Type, TypeKind},
};

/// Each one costs a walk over the function.
const MOST_EXISTENTIALS: usize = 64;

struct Plan {
    concrete: Type,
    /// The slots that the existential is copied between.
    slots: Vec<Inst>,
    /// What goes, and the value that stands for its result.
    dropped: Vec<(Inst, Value)>,
}

pub(super) fn unwrap_all(editor: &mut Editor<'_>, cx: &Context) {
    let wraps = |it: &InstRef<'_>| {
        matches!(it.opcode(), Opcode::InitExistentialAddr | Opcode::InitExistentialRef)
    };
    let wrappers: Vec<Inst> =
        editor.all_insts().filter(wraps).map(|it| it.id).take(MOST_EXISTENTIALS).collect();
    for id in wrappers {
        if editor.has_inst(id) {
            match plan(cx, editor.inst(id)) {
                Ok(plan) if plan.dropped.is_empty() => {}
                Ok(plan) => unwrap(editor, cx, id, &plan),
                Err(refusal) => refusal.report(editor, id, "stays an existential"),
            }
        }
    }
}

fn plan(cx: &Context, wrapper: InstRef<'_>) -> Result<Plan, Refusal> {
    let function = wrapper.function;
    let concrete =
        wrapped_type(cx, wrapper).ok_or(Refusal::new("the type inside it is not known exactly"))?;
    let mut plan = Plan { concrete, slots: Vec::new(), dropped: Vec::new() };
    if wrapper.is(Opcode::InitExistentialAddr) {
        follow_slots(cx, wrapper, &mut plan)?;
    } else if !function.is_ossa {
        let openers =
            function.users(wrapper.result()).filter(|it| it.is(Opcode::OpenExistentialRef));
        plan.dropped.extend(openers.map(|it| (it.id, wrapper.operand(0))));
    }
    let substitution = plan.substitution(cx, function);
    let is_lost = |ty: Type| cx.has_opened(ty) && cx.has_unknown(cx.substitute(ty, &substitution));
    match function.all_insts().find(|&inst| types_of(inst).any(is_lost)) {
        Some(inst) => {
            Err(Refusal::at(inst.id, "this module does not declare one of its associated types"))
        }
        None if function.addressing == Addressing::Opaque => {
            Err(Refusal::new("its addresses are not yet lowered"))
        }
        None => Ok(plan),
    }
}

fn wrapped_type(cx: &Context, wrapper: InstRef<'_>) -> Option<Type> {
    let stored = if wrapper.is(Opcode::InitExistentialAddr) {
        wrapper.result_type().object()
    } else {
        wrapper.operand_type(0)
    };
    let is_exact = wrapper.types().next().map(|formal| cx.canonical(formal)) == Some(stored);
    (is_exact
        && !cx.has_opened(stored)
        && cx.is_trivial(stored).is_some()
        && !cx.is_move_only(stored))
    .then_some(stored)
}

fn follow_slots(cx: &Context, wrapper: InstRef<'_>, plan: &mut Plan) -> Result<(), Refusal> {
    use Opcode::*;
    let function = wrapper.function;
    let (mut pending, mut seen) = (Vec::from([(wrapper.operand(0), wrapper.id)]), HashSet::new());
    while let Some((address, source)) = pending.pop() {
        let slot = function.defining_inst(address).filter(|it| it.is(AllocStack));
        let slot = slot.ok_or(Refusal::at(source, "it shares memory with code elsewhere"))?;
        if !seen.insert(address) {
            continue;
        }
        plan.slots.push(slot.id);
        for user in function.users(address) {
            match user.opcode() {
                InitExistentialAddr if wrapped_type(cx, user) != Some(plan.concrete) => {
                    return Err(Refusal::at(user.id, "it may hold another type as well"));
                }
                InitExistentialAddr
                | OpenExistentialAddr
                | DeinitExistentialAddr
                | DebugValue
                | DebugValueAddr => {
                    plan.dropped.push((user.id, address));
                }
                CopyAddr => pending.extend(user.operands().iter().map(|&it| (it, user.id))),
                DestroyAddr | DeallocStack => {}
                _ => return Err(Refusal::at(user.id, "an instruction needs it as one")),
            }
        }
    }
    Ok(())
}

impl Plan {
    fn substitution(&self, cx: &Context, function: &Function) -> Substitution {
        let results = self.dropped.iter().flat_map(|&(inst, _)| function.inst(inst).results());
        let bind = |result: Value| match *cx.kind(function.ty(result)) {
            TypeKind::Opened { id, .. } => Some((id, self.concrete)),
            _ => None,
        };
        Substitution { bindings: results.filter_map(bind).collect() }
    }
}

fn types_of(inst: InstRef<'_>) -> impl Iterator<Item = Type> {
    inst.results()
        .map(move |it| inst.function.ty(it))
        .chain(inst.types())
        .chain(inst.type_arguments())
}

fn unwrap(editor: &mut Editor<'_>, cx: &Context, wrapper: Inst, plan: &Plan) {
    editor.because(|function| {
        let (wrapper, ty) = (subject(cx, function.inst(wrapper)), cx.type_text(plan.concrete));
        format!("{wrapper} fills an existential that never holds anything but `{ty}`, so that type takes its place.")
    });
    let substitution = plan.substitution(cx, editor);
    for &slot in &plan.slots {
        editor.modify(slot, &Draft::alloc_stack(plan.concrete).flag(editor.inst(slot).flags()));
    }
    for &(inst, value) in &plan.dropped {
        editor.inst(inst).results().for_each(|result| editor.replace_uses(result, value));
        editor.erase(inst);
    }
    let concrete = |ty: Type| if cx.has_opened(ty) { cx.substitute(ty, &substitution) } else { ty };
    let changed = editor.all_insts().filter(|&inst| types_of(inst).any(|ty| concrete(ty) != ty));
    for id in changed.map(|it| it.id).collect::<Vec<Inst>>() {
        let mut draft = editor.inst(id).to_draft();
        draft.result_types.iter_mut().for_each(|ty| *ty = concrete(*ty));
        draft.imms.iter_mut().for_each(|imm: &mut Imm| *imm = imm.map_type(concrete));
        // Its operand only told where the opened type came from.
        if draft.opcode == Opcode::WitnessMethod
            && matches!(draft.imms.first(), Some(&Imm::Type(ty)) if !cx.has_opened(ty))
        {
            draft.operands.clear();
        }
        editor.modify(id, &draft);
    }
    for param in
        editor.blocks().flat_map(|block| editor.params(block)).copied().collect::<Vec<Value>>()
    {
        editor.set_type(param, concrete(editor.ty(param)));
    }
}
