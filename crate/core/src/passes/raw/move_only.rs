//! Resolving SILGen's move-only markers. SILGen copies a noncopyable value at each use; a copy that
//! is only read becomes a borrow, and one that is consumed becomes a move.
//!
//! ```text
//! %m = mark_unresolved_non_copyable_value [no_consume_or_assign] %a
//! %x = load [copy] %m             %x = load_borrow %a
//! apply %read(%x)                 apply %read(%x)
//! destroy_value %x                end_borrow %x
//! ```

use alloc::{format, rc::Rc, vec::Vec};

use super::{base_address, bypass, emit_again, insts_where, is_noncopyable, mark_uninitialized};
use crate::{
    Context, Symbol,
    analysis::BlockOrder,
    diagnostic::Diagnostic,
    history::Log,
    ir::{
        Def, Draft, Editor, Flag, FuncId, Function, Inst, InstRef, Module, Opcode, Ownership,
        Position, Value,
    },
    transform::{Refusal, subject},
    types::{Type, TypeKind},
    verify_function,
};

/// A function that breaks the rules for noncopyable values would not verify afterwards, so the
/// changes are tried on a copy first.
pub fn run(editor: &mut Editor<'_>) {
    if let Some(&marker) = insts_where(editor, is_marker).first() {
        let mut trial = editor.module().clone();
        resolve(&mut Editor::new(&mut trial, editor.id(), &mut Log::default()));
        if verify_function(&trial, editor.id()).iter().any(Diagnostic::is_error) {
            let refusal = Refusal::new(
                "its function uses a value that it has moved, or moves one that it may not",
            );
            return refusal.report(editor, marker, "stays");
        }
    }
    resolve(editor);
}

fn is_marker(inst: InstRef<'_>) -> bool {
    matches!(inst.opcode(), Opcode::MarkUnresolvedNonCopyableValue | Opcode::MarkUnresolvedMoveAddr)
}

fn resolve(editor: &mut Editor<'_>) {
    use Opcode::*;
    let cx = editor.context();
    let markers = insts_where(editor, is_marker);
    if !markers.is_empty() && editor.is_ossa {
        let is_copy =
            |inst: InstRef<'_>| inst.is(CopyValue) || inst.is(Load) && inst.has(Flag::Copy);
        let copies =
            insts_where(editor, |inst| is_copy(inst) && is_noncopyable(&cx, inst.result_type()));
        markers.into_iter().for_each(|marker| remove_marker(editor, marker));
        let holds_noncopyable =
            |ty: Type| cx.box_fields(ty).into_iter().any(|it| is_noncopyable(&cx, it));
        for variable in insts_where(editor, |inst| {
            inst.is(AllocBox) && holds_noncopyable(inst.result_type()) && !is_marked(inst)
        }) {
            editor.because(|function| {
                format!(
                    "{} is empty once its value has moved out.",
                    subject(&cx, function.inst(variable))
                )
            });
            allow_emptiness(editor, variable);
        }
        // A copy of a copy is settled first, so that it no longer counts as one.
        copies.into_iter().rev().for_each(|copy| resolve_copy(editor, copy));
    }
    remove_wrappers(editor);
}

/// A copy that cannot become a borrow or a move leaves a lifetime that no longer verifies. swiftc
/// prints SILGen's output before it checks this, so such a program can arrive here.
pub fn check_moves(before: &Module, after: &Module) -> Result<(), Diagnostic> {
    let is_changed = |&id: &FuncId| !Rc::ptr_eq(&before.shared(id), &after.shared(id));
    let mut errors =
        before.function_ids().filter(is_changed).flat_map(|id| verify_function(after, id));
    errors.next().map_or(Ok(()), |error| {
        let message =
            format!("a noncopyable value would have to be copied here: {}", error.message);
        Err(Diagnostic { message, ..error })
    })
}

fn remove_marker(editor: &mut Editor<'_>, id: Inst) {
    let cx = editor.context();
    editor.because(|function| {
        format!(
            "{} asks for a check of the source, which swiftc has accepted.",
            subject(&cx, function.inst(id))
        )
    });
    let marker = editor.inst(id);
    if marker.is(Opcode::MarkUnresolvedMoveAddr) {
        editor
            .modify(id, &Draft { opcode: Opcode::CopyAddr, ..marker.to_draft() }.flag(Flag::Init));
    } else {
        bypass(editor, id);
    }
}

fn resolve_copy(editor: &mut Editor<'_>, id: Inst) {
    let (cx, copy) = (editor.context(), editor.inst(id));
    let (source, is_load) = (copy.operand(0), copy.is(Opcode::Load));
    let consumers = consumers(&cx, editor, copy.result());
    if consumers.iter().all(|&it| editor.inst(it).is(Opcode::DestroyValue)) {
        editor.because(|function| {
            format!(
                "{} is noncopyable and only read, so it is a borrow.",
                subject(&cx, function.inst(id))
            )
        });
        editor.modify(
            id,
            &Draft::unary(if is_load { Opcode::LoadBorrow } else { Opcode::BeginBorrow }, source),
        );
        for end in consumers {
            editor.modify(end, &Draft::unary(Opcode::EndBorrow, editor.inst(id).result()));
        }
    } else if is_load && is_variable(editor, base_address(editor, source)) {
        editor.because(|function| {
            format!(
                "{} is noncopyable and consumed, so it moves out of its variable.",
                subject(&cx, function.inst(id))
            )
        });
        editor.modify(id, &Draft::load(source, Flag::Take));
        if let Some(slot) = editor
            .defining_inst(base_address(editor, source))
            .filter(|it| it.is(Opcode::AllocStack))
        {
            allow_emptiness(editor, slot.id);
        }
    } else {
        Refusal::new("it is consumed, and is not read from a variable").report(
            editor,
            id,
            "stays a copy",
        );
    }
}

fn consumers(cx: &Context, function: &Function, value: Value) -> Vec<Inst> {
    let consumes = |user: &InstRef<'_>| user.consumed_operands(cx).any(|it| it == value);
    function.users(value).filter(consumes).map(|user| user.id).collect()
}

/// Whether `definite-init` can follow what is moved out of it.
fn is_variable(function: &Function, base: Value) -> bool {
    match function.defining_inst(base) {
        Some(inst) => matches!(inst.opcode(), Opcode::ProjectBox | Opcode::AllocStack),
        None => function.def(base) != Def::Undef,
    }
}

fn is_marked(allocation: InstRef<'_>) -> bool {
    allocation.function.users(allocation.result()).any(|user| user.is(Opcode::MarkUninitialized))
}

/// Marks the `alloc_stack` or `alloc_box` of a variable that a value may be moved out of.
fn allow_emptiness(editor: &mut Editor<'_>, allocation: Inst) {
    let storage = editor.inst(allocation).result();
    if !is_marked(editor.inst(allocation)) {
        let uses = Vec::from_iter(
            editor.uses(storage).filter(|it| !editor.inst(it.user).deallocates_stack()),
        );
        let marked = mark_uninitialized(editor, storage, Flag::Var, Position::After(allocation));
        uses.into_iter().for_each(|at| editor.set_operand(at, marked));
    }
}

/// A `borrowing` or `consuming` parameter of a copyable type is `@moveOnly` until it is checked.
fn remove_wrappers(editor: &mut Editor<'_>) {
    use Opcode::*;
    let is_conversion = |inst: InstRef<'_>| {
        matches!(
            inst.opcode(),
            CopyableToMoveOnlyWrapper
                | MoveOnlyWrapperToCopyable
                | CopyableToMoveOnlyWrapperAddr
                | MoveOnlyWrapperToCopyableAddr
                | MoveOnlyWrapperToCopyableBox
        )
    };
    let cx = editor.context();
    // A callee's type stays as it is, so what is passed to it must stay wrapped.
    let passes_wrapped = |inst: InstRef<'_>| {
        inst.as_apply_site()
            .is_some_and(|call| call.conventions(&cx).any(|it| unwrapped(&cx, it.ty) != it.ty))
    };
    if !editor.all_insts().any(is_conversion) || editor.all_insts().any(passes_wrapped) {
        return;
    }
    editor.because(|_| "`@moveOnly` only kept the source from copying these values implicitly, so they get their own types back.".into());
    let order = BlockOrder::new(editor);
    let unreachable = editor.blocks().filter(|&block| !order.is_reachable(block));
    let blocks = Vec::from_iter(order.blocks().iter().copied().chain(unreachable));
    let insts =
        Vec::from_iter(blocks.iter().flat_map(|&block| editor.insts(block)).map(|inst| inst.id));
    let is_wrapped = |value: Value| unwrapped(&cx, editor.ty(value)) != editor.ty(value);
    let involved = insts
        .into_iter()
        .map(|id| editor.inst(id))
        .filter(|it| it.results().chain(it.operands().iter().copied()).any(is_wrapped));
    let involved = Vec::from_iter(involved.map(|inst| inst.id));

    for param in Vec::from_iter(blocks.iter().flat_map(|&block| editor.params(block)).copied()) {
        let ty = unwrapped(&cx, editor.ty(param));
        editor.set_type(param, ty);
        if editor.ownership(param).for_type(&cx, ty) == Ownership::None {
            editor.set_ownership(param, Ownership::None);
        }
    }
    for id in involved {
        let mut draft = editor.inst(id).to_draft();
        draft.result_types.iter_mut().for_each(|ty| *ty = unwrapped(&cx, *ty));
        draft.imms.iter_mut().for_each(|imm| *imm = imm.map_type(|ty| unwrapped(&cx, ty)));
        editor.modify(id, &draft);
        if is_conversion(editor.inst(id)) {
            bypass(editor, id);
        } else if draft.targets.is_empty()
            && draft.operands.first().is_some_and(|&it| !editor.is_counted(editor.ty(it)))
        {
            emit_again(editor, id);
        }
    }
}

fn unwrapped(cx: &Context, ty: Type) -> Type {
    match cx.kind(ty) {
        TypeKind::Prefixed(prefix, inner) if prefix.name == Symbol::MOVE_ONLY => {
            inner.in_category_of(ty)
        }
        kind @ TypeKind::Box(_) => {
            cx.intern(kind.map_children(&mut |child| unwrapped(cx, child))).in_category_of(ty)
        }
        _ => ty,
    }
}
