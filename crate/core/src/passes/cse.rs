//! Common subexpression elimination: reuses the result of an equal instruction that has already run.
//!
//! ```text
//! %a = builtin "add_Int32"(%x, %y)        %a = builtin "add_Int32"(%x, %y)
//! %b = builtin "add_Int32"(%y, %x)        use %a, %a
//! use %a, %b
//! ```

use alloc::format;
use core::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable, hash_table::Entry};

use crate::{
    Context,
    analysis::{Dominators, opens_type},
    builtin,
    ir::{Block, Editor, Effect, Imm, Inst, InstRef, Opcode, Ownership, Value},
    transform::subject,
};

pub(super) fn run(editor: &mut Editor<'_>) {
    let cx = editor.context();
    let mut seen = Seen {
        hasher: DefaultHashBuilder::default(),
        table: HashTable::with_capacity(editor.inst_capacity() / 2),
    };
    if let Some(only) = editor.entry().filter(|_| editor.entry() == editor.last_block()) {
        return seen.visit(editor, &cx, only, &|_| true);
    }
    let dominators = Dominators::new(editor);
    for &block in dominators.preorder() {
        seen.visit(editor, &cx, block, &|earlier| dominators.dominates(earlier, block));
    }
}

/// The latest instruction of each kind. In dominator preorder, one that does not dominate the block
/// at hand dominates no later block either.
struct Seen {
    hasher: DefaultHashBuilder,
    table: HashTable<(u64, Inst)>,
}

impl Seen {
    fn visit(
        &mut self,
        editor: &mut Editor<'_>,
        cx: &Context,
        block: Block,
        dominates: &dyn Fn(Block) -> bool,
    ) {
        let mut next = editor.first_inst(block);
        while let Some(id) = next {
            let inst = editor.inst(id);
            next = inst.next().map(|next| next.id);
            if !is_candidate(inst) {
                continue;
            }
            // A sum, so that the order of operands does not count.
            let operands =
                inst.operands().iter().fold(0u32, |sum, it| sum.wrapping_add(it.as_u32()));
            let ty = inst.results().next().map(|result| editor.ty(result));
            let hash = self.hasher.hash_one((inst.opcode(), operands, ty, key_imms(inst)));
            let is_equal = |&(_, other): &(u64, Inst)| are_equal(cx, inst, editor.inst(other));
            match self.table.entry(hash, is_equal, |&(hash, _)| hash) {
                Entry::Vacant(entry) => _ = entry.insert((hash, id)),
                Entry::Occupied(mut entry) => match entry.get().1 {
                    earlier
                        if dominates(editor.inst(earlier).block()) && is_repeatable(cx, inst) =>
                    {
                        reuse(editor, cx, id, earlier);
                    }
                    _ => entry.get_mut().1 = id,
                },
            }
        }
    }
}

/// A quick test. The rest waits until an equal instruction has been found.
fn is_candidate(inst: InstRef<'_>) -> bool {
    let is_unowned =
        |it: Value| matches!(inst.function.ownership(it), Ownership::None | Ownership::Guaranteed);
    (inst.effect() == Effect::Pure || matches!(inst.opcode(), Opcode::Builtin | Opcode::CondFail))
        && inst.results().all(is_unowned)
}

/// Whether running it again would give the same results and do nothing else. What may trap has
/// already not trapped.
fn is_repeatable(cx: &Context, inst: InstRef<'_>) -> bool {
    let is_plain = |result: Value| {
        let ty = inst.function.ty(result);
        !ty.is_unknown()
            && (ty.is_address() || cx.is_trivial(ty) == Some(true) || !cx.is_move_only(ty))
    };
    let is_pure = match inst.opcode() {
        Opcode::Builtin => {
            inst.builtin(cx).is_some_and(|it| it.effect() != builtin::Effect::Effects)
        }
        // The first marks where a case's payload starts to be written.
        Opcode::InitEnumDataAddr | Opcode::Borrowed | Opcode::DynamicFunctionRef => false,
        _ => !opens_type(inst),
    };
    is_pure && inst.results().all(is_plain) && inst.consumed_operands(cx).next().is_none()
}

/// A check's message does not matter once an equal check has passed.
fn key_imms(inst: InstRef<'_>) -> &[Imm] {
    if inst.is(Opcode::CondFail) { &[] } else { inst.imms() }
}

fn are_equal(cx: &Context, left: InstRef<'_>, right: InstRef<'_>) -> bool {
    let function = left.function;
    let are_swapped = || match (left.operands(), right.operands()) {
        ([a, b, rest @ ..], [c, d, others @ ..]) if (a, b, rest) == (d, c, others) => {
            left.builtin(cx).and_then(|it| it.scalar()).is_some_and(|it| it.op.is_commutative())
        }
        _ => false,
    };
    (left.opcode(), left.flags(), left.forwarding(), key_imms(left))
        == (right.opcode(), right.flags(), right.forwarding(), key_imms(right))
        && left.results().map(|it| function.ty(it)).eq(right.results().map(|it| function.ty(it)))
        && (left.operands() == right.operands() || are_swapped())
}

fn reuse(editor: &mut Editor<'_>, cx: &Context, later: Inst, earlier: Inst) {
    editor.because(|function| match function.inst(earlier).results().next() {
        Some(value) => format!(
            "{} computes the same as {}, which is already there.",
            subject(cx, function.inst(later)),
            function.value_name(cx, value)
        ),
        None => {
            "An earlier check of the same condition has passed, so this one cannot fail.".into()
        }
    });
    for (old, new) in editor.inst(later).results().zip(editor.inst(earlier).results()) {
        editor.replace_uses(old, new);
    }
    editor.erase(later);
}
