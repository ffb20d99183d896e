//! Regular shapes, so that the rest of the pass has fewer cases.
//!
//! - Several results are taken apart right behind their call, and put together right before
//!   `return`. The tuple in between, a *bundle*, never exists in memory.
//! - An opaque value that an instruction builds is owned, so that something destroys its storage.

use alloc::{format, vec::Vec};

use cranelift_entity::EntitySet;
use hashbrown::HashSet;

use super::{Opacity, produced};
use crate::{
    Context,
    analysis::{BlockOrder, Liveness},
    ir::{
        Block, Def, Draft, Editor, Inst, InstRef, Opcode, OperandOwnership, Ownership, Position,
        Use, Value,
    },
    transform::{cfg, complete_lifetime},
    types::{Convention, FunctionType, Role},
};

/// Gives the bundles.
pub(super) fn prepare(
    editor: &mut Editor<'_>,
    types: Opacity<'_>,
    signature: &FunctionType,
) -> HashSet<Value> {
    let order = BlockOrder::new(editor);
    cfg::remove_unreachable_blocks(editor, &order);
    let in_order = |editor: &Editor<'_>| -> Vec<Inst> {
        order.blocks().iter().flat_map(|&block| editor.insts(block)).map(|inst| inst.id).collect()
    };
    let mut bundles = HashSet::new();
    for id in in_order(editor) {
        let inst = editor.inst(id);
        let callee = inst.as_apply_site().and_then(|site| site.callee_type(types.cx));
        match inst.opcode() {
            Opcode::Apply | Opcode::TryApply if callee.is_some_and(has_bundle) => {
                bundles.extend(unbundle(editor, types.cx, id));
            }
            Opcode::Return if has_bundle(signature) => {
                bundles.extend([bundle(editor, types.cx, id)])
            }
            _ => {}
        }
    }
    let mut owner = Owner { types, liveness: Liveness::default() };
    owner.own_arguments(editor);
    for id in in_order(editor) {
        if builds_value(editor.inst(id))
            && !produced(editor.inst(id)).any(|it| bundles.contains(&it))
        {
            owner.make_owned(editor, id);
        }
    }
    bundles
}

fn has_bundle(function: &FunctionType) -> bool {
    let mut results = function.with_role(Role::Plain);
    results.clone().count() > 1 && results.any(|it| it.convention == Convention::Out)
}

/// Just behind where a value is defined.
pub(super) fn behind(editor: &Editor<'_>, value: Value) -> Option<Position> {
    match editor.def(value) {
        Def::Result(inst) => Some(Position::After(inst)),
        Def::Param(block) => Some(Position::Start(block)),
        Def::Undef => None,
    }
}

fn unbundle(editor: &mut Editor<'_>, cx: &Context, call: Inst) -> Option<Value> {
    editor.because(|_| {
        "Each result of this call is passed by itself, so they are taken apart at once.".into()
    });
    if editor.inst(call).is(Opcode::TryApply) {
        cfg::private_successor(editor, call, 0);
    }
    let whole = produced(editor.inst(call)).next()?;
    let (at, ty) = (behind(editor, whole)?, editor.ty(whole));
    let uses: Vec<Use> = editor.uses(whole).collect();
    match uses[..] {
        [only] if editor.inst(only.user).is(Opcode::DestructureTuple) => {
            editor.move_to(only.user, at)
        }
        _ => {
            let parts = editor.insert(at, Draft::destructure(cx, whole, ty));
            let again = Draft::aggregate(cx, ty, editor.inst(parts).results());
            let again = editor.insert_value(Position::After(parts), again);
            uses.into_iter().for_each(|at| editor.set_operand(at, again));
        }
    }
    Some(whole)
}

fn bundle(editor: &mut Editor<'_>, cx: &Context, exit: Inst) -> Value {
    let (whole, at) = (editor.inst(exit).operand(0), Position::Before(exit));
    let is_ready =
        editor.inst(exit).previous().is_some_and(|it| it.is(Opcode::Tuple) && it.result() == whole);
    if is_ready {
        return whole;
    }
    editor.because(|_| {
        "Each result is returned by itself, so they are listed right before `return`.".into()
    });
    let ty = editor.ty(whole);
    if let Some(tuple) = editor.defining_inst(whole).filter(|it| it.is(Opcode::Tuple))
        && editor.uses(whole).count() == 1
        && tuple.block() == editor.inst(exit).block()
    {
        let tuple = tuple.id;
        editor.move_to(tuple, at);
        return whole;
    }
    let parts = editor.emit(at, Draft::destructure(cx, whole, ty));
    let again = editor.insert_value(at, Draft::aggregate(cx, ty, parts));
    editor.set_operand(Use { user: exit, index: 0 }, again);
    again
}

/// Whether it writes a new value or takes an owned one apart, whatever ownership it forwards.
fn builds_value(inst: InstRef<'_>) -> bool {
    use Opcode::*;
    match inst.opcode() {
        Struct | Tuple | Enum | InitExistentialValue | UnconditionalCheckedCast | CheckedCastBr => {
            true
        }
        DestructureStruct | DestructureTuple | UncheckedEnumData | SwitchEnum => {
            inst.function.ownership(inst.operand(0)) == Ownership::Owned
        }
        _ => false,
    }
}

struct Owner<'a> {
    types: Opacity<'a>,
    liveness: Liveness,
}

impl Owner<'_> {
    fn make_owned(&mut self, editor: &mut Editor<'_>, id: Inst) {
        let inst = editor.inst(id);
        let is_unowned = |&it: &Value| {
            editor.is_counted(editor.ty(it)) && editor.ownership(it) != Ownership::Owned
        };
        let values: Vec<Value> = produced(inst).filter(is_unowned).collect();
        if values.is_empty() || !self.types.touches(inst) {
            return;
        }
        self.explain(editor, values[0]);
        for index in 0..editor.inst(id).operands().len() {
            let operand = editor.inst(id).operand(index);
            if matches!(editor.ownership(operand), Ownership::Guaranteed | Ownership::Unowned) {
                let copy = editor.emit_copy(Position::Before(id), operand);
                editor.set_operand(Use { user: id, index }, copy);
            }
        }
        values.into_iter().for_each(|value| self.own(editor, value));
    }

    fn own_arguments(&mut self, editor: &mut Editor<'_>) {
        let is_jumped_to = |&block: &Block| {
            editor.incoming(block).iter().any(|&it| editor.inst(it).is(Opcode::Br))
        };
        let params =
            editor.blocks().filter(is_jumped_to).flat_map(|block| editor.params(block)).copied();
        let is_unowned = |&it: &Value| {
            editor.ownership(it) == Ownership::None && self.types.is_opaque(editor, it)
        };
        let params: Vec<Value> = params.filter(is_unowned).collect();
        // One may be passed to another, which then consumes it.
        params.iter().for_each(|&param| editor.set_ownership(param, Ownership::Owned));
        for param in params {
            self.explain(editor, param);
            self.own(editor, param);
        }
    }

    fn explain(&self, editor: &mut Editor<'_>, value: Value) {
        editor.because(|function| {
            let value = function.value_name(self.types.cx, value);
            format!("{value} will fill storage, which must be destroyed, so it becomes owned.")
        });
    }

    fn own(&mut self, editor: &mut Editor<'_>, value: Value) {
        let was_borrowed = editor.ownership(value) == Ownership::Guaranteed;
        editor.set_ownership(value, Ownership::Owned);
        match was_borrowed {
            true => self.borrow_for_uses(editor, value),
            false => self.copy_for_consumers(editor, value),
        }
        complete_lifetime(editor, value, &mut self.liveness, &EntitySet::new());
    }

    fn borrow_for_uses(&mut self, editor: &mut Editor<'_>, value: Value) {
        let uses: Vec<Use> = editor.uses(value).collect();
        if let Some(at) = behind(editor, value) {
            let borrow = editor.insert_value(at, Draft::unary(Opcode::BeginBorrow, value));
            uses.into_iter().for_each(|at| editor.set_operand(at, borrow));
            complete_lifetime(editor, borrow, &mut self.liveness, &EntitySet::new());
        }
    }

    /// A value without ownership may be consumed any number of times. Only the last may take it.
    fn copy_for_consumers(&mut self, editor: &mut Editor<'_>, value: Value) {
        let uses: Vec<Use> = editor.uses(value).collect();
        let users: Vec<Inst> = uses.iter().map(|at| at.user).collect();
        self.liveness.find_for_value(editor, value, &users);
        for at in uses {
            let user = editor.inst(at.user);
            let rest = editor.insts_backwards(user.block()).take_while(|it| it.id != user.id);
            let is_last =
                rest.chain([user]).flat_map(InstRef::operands).filter(|&&it| it == value).count()
                    == 1
                    && !self.liveness.is_live_out(editor, user.block());
            if !is_last
                && user.operand_ownership(self.types.cx, at.index) == OperandOwnership::Consume
            {
                let copy = editor.emit_copy(Position::Before(at.user), value);
                editor.set_operand(at, copy);
            }
        }
    }
}
