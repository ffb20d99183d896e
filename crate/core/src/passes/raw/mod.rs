//! The passes that lower raw SIL, as SILGen writes it, to the SIL that the optimizer works on. They
//! assume that swiftc accepts the program, and so resolve what upstream's passes also diagnose.

pub mod access_markers;
pub mod box_to_stack;
pub mod definite_init;
pub mod move_only;
pub mod ownership;

use alloc::vec::Vec;

use crate::{
    Context,
    ir::{Draft, Editor, Flag, Function, Inst, InstRef, Opcode, Position, Value},
    transform::replace_value,
    types::Type,
};

fn insts_where(function: &Function, is_wanted: impl Fn(InstRef<'_>) -> bool) -> Vec<Inst> {
    function.all_insts().filter(|&inst| is_wanted(inst)).map(|inst| inst.id).collect()
}

/// Erases an instruction whose result only stands for its operand.
fn bypass(editor: &mut Editor<'_>, marker: Inst) {
    let inst = editor.inst(marker);
    let (result, operand) = (inst.result(), inst.operand(0));
    replace_value(editor, result, operand);
    editor.erase(marker);
}

/// Writes an instruction anew as what it means for the function's present form and types.
fn emit_again(editor: &mut Editor<'_>, id: Inst) {
    let inst = editor.inst(id);
    let (old, draft) = (inst.results(), inst.to_draft().origin(editor.site(id)));
    for (old, new) in old.zip(editor.emit(Position::Before(id), draft)) {
        replace_value(editor, old, new);
    }
    editor.erase(id);
}

/// Whether it gives the address of its operand, or of a field of it.
fn is_projection(inst: InstRef<'_>) -> bool {
    use Opcode::*;
    matches!(
        inst.opcode(),
        StructElementAddr
            | TupleElementAddr
            | BeginAccess
            | MarkUnresolvedNonCopyableValue
            | MarkUninitialized
    ) && inst.result_type().is_address()
}

/// The address, and then each one that it is projected from.
fn enclosing_addresses(function: &Function, address: Value) -> impl Iterator<Item = Value> {
    core::iter::successors(Some(address), |&address| {
        function
            .defining_inst(address)
            .filter(|&inst| is_projection(inst))
            .map(|inst| inst.operand(0))
    })
}

fn base_address(function: &Function, address: Value) -> Value {
    enclosing_addresses(function, address).last().unwrap_or(address)
}

/// Leaves it to `definite-init` to find out where a slot holds a value.
fn mark_uninitialized(editor: &mut Editor<'_>, slot: Value, kind: Flag, at: Position) -> Value {
    editor.insert_value(at, Draft::unary(Opcode::MarkUninitialized, slot).flag(kind))
}

/// Whether it is declared `~Copyable`, and not just marked `@moveOnly`.
fn is_noncopyable(cx: &Context, ty: Type) -> bool {
    cx.is_move_only(ty) && cx.unprefixed(ty).object() == ty.object()
}
