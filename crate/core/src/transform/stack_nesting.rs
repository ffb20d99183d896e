//! Making stack slots die in the reverse order of their birth.
//!
//! ```text
//! %a = alloc_stack        %a = alloc_stack
//! %b = alloc_stack        %b = alloc_stack
//! dealloc_stack %a        use %b
//! use %b                  dealloc_stack %b
//! dealloc_stack %b        dealloc_stack %a
//! ```

use alloc::{format, vec::Vec};

use cranelift_entity::SecondaryMap;

use crate::{
    Context,
    analysis::BlockOrder,
    ir::{Block, Editor, Function, Inst, InstRef, Position},
};

/// The top of a stack, as an index of [`Repair::slots`]. States share what lies beneath.
type Stack = Option<usize>;

#[derive(Clone, Copy)]
struct Slot {
    allocation: Inst,
    /// The deallocation that came while other slots lay on top.
    delayed: Option<Inst>,
    beneath: Stack,
}

/// Delays each deallocation until its slot is on top. Each change begins a rewrite of its own.
pub fn repair_stack_nesting(editor: &mut Editor<'_>) {
    let cx = editor.context();
    let mut repair = Repair { cx: &cx, slots: Vec::new(), exits: SecondaryMap::new() };
    for &block in BlockOrder::new(editor).blocks() {
        let mut stack = repair.entry_stack(editor, block);
        let mut next = editor.first_inst(block);
        while let Some(id) = next {
            let inst = editor.inst(id);
            next = inst.next().map(|next| next.id);
            if inst.allocates_on_stack(&cx) {
                stack = repair.push(Slot { allocation: id, delayed: None, beneath: stack });
            } else if inst.deallocates_stack() {
                stack = repair.deallocate(editor, stack, id);
            }
        }
        repair.exits[block] = Some(stack);
    }
}

struct Repair<'a> {
    cx: &'a Context,
    slots: Vec<Slot>,
    exits: SecondaryMap<Block, Option<Stack>>,
}

impl Repair<'_> {
    fn push(&mut self, slot: Slot) -> Stack {
        self.slots.push(slot);
        Some(self.slots.len() - 1)
    }

    /// Paths can disagree only where they meet in a dead end, which need not free anything.
    fn entry_stack(&self, function: &Function, block: Block) -> Stack {
        let mut stacks = function.predecessors(block).filter_map(|before| self.exits[before]);
        let first = stacks.next()?;
        let top = |stack: Stack| stack.map(|index| self.slots[index].allocation);
        first.filter(|_| stacks.all(|other| top(other) == top(first)))
    }

    fn deallocate(&mut self, editor: &mut Editor<'_>, stack: Stack, deallocation: Inst) -> Stack {
        let Some(allocation) = self.allocation_of(editor.inst(deallocation)) else { return stack };
        let mut above = Vec::new();
        let mut rest = stack.map(|index| self.slots[index]);
        while let Some(slot) = rest.filter(|slot| slot.allocation != allocation) {
            above.push(slot);
            rest = slot.beneath.map(|index| self.slots[index]);
        }
        if let (Some(top), true) = (rest, above.is_empty()) {
            return self.free_delayed(editor, top.beneath, deallocation);
        }
        editor.because(|function| {
            let slot = function.value_name(self.cx, function.inst(deallocation).operand(0));
            format!("{slot} cannot be freed here, because a younger stack slot is still in use.")
        });
        editor.erase(deallocation);
        let Some(slot) = rest else { return stack };
        let marked = self.push(Slot { delayed: Some(deallocation), ..slot });
        above.into_iter().rev().fold(marked, |beneath, slot| self.push(Slot { beneath, ..slot }))
    }

    fn free_delayed(&self, editor: &mut Editor<'_>, mut stack: Stack, mut last: Inst) -> Stack {
        while let Some(Slot { delayed: Some(delayed), beneath, .. }) =
            stack.map(|it| self.slots[it])
        {
            let draft = editor.inst(delayed).to_draft().origin(editor.site(delayed));
            editor.because(|function| {
                let slot = function.value_name(self.cx, draft.operands[0]);
                format!("{slot} is on top of the stack again, so it is freed here.")
            });
            last = editor.insert(Position::After(last), draft);
            stack = beneath;
        }
        stack
    }

    /// A deallocation may name its slot through casts and markers.
    fn allocation_of(&self, deallocation: InstRef<'_>) -> Option<Inst> {
        let source = |inst: &InstRef<'_>| {
            let definition = inst.function.defining_inst(*inst.operands().first()?)?;
            Some(deallocation.function.inst(definition.id))
        };
        let mut sources = core::iter::successors(source(&deallocation), source);
        sources.find(|inst| inst.allocates_on_stack(self.cx)).map(|inst| inst.id)
    }
}
