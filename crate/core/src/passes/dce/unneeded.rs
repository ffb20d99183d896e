//! Marks what has an effect, then what that uses, and so on. The rest is dead.

use alloc::vec::Vec;

use cranelift_entity::EntitySet;

use crate::{
    Context,
    analysis::literal_bits,
    ir::{Block, Def, Function, Inst, InstRef, Opcode, Ownership, Value},
    transform::{
        cfg::incoming_values,
        deleter::{is_removable, is_unoptimized},
    },
};

#[derive(Default)]
pub(super) struct Unneeded {
    /// The last first.
    pub insts: Vec<Inst>,
    pub params: Vec<(Block, Value)>,
    pub branches: Vec<Inst>,
}

impl Unneeded {
    /// `blocks` are all the function's, in reverse postorder.
    pub fn find(cx: &Context, function: &Function, blocks: &[Block]) -> Self {
        let mut marker = Marker {
            function,
            insts: EntitySet::with_capacity(function.inst_capacity()),
            values: EntitySet::with_capacity(function.value_capacity()),
            pending: Vec::new(),
        };
        let keeps_debug_uses = is_unoptimized(cx, function);
        let mut doubtful = Self::default();
        for &block in blocks {
            let is_phi =
                |&jump: &Inst| matches!(function.inst(jump).opcode(), Opcode::Br | Opcode::CondBr);
            let has_phis =
                Some(block) != function.entry() && function.incoming(block).iter().all(is_phi);
            for &param in function.params(block) {
                match has_phis && function.ownership(param) == Ownership::None {
                    true => doubtful.params.push((block, param)),
                    false => marker.need(param),
                }
            }
        }
        // Backwards, most instructions are marked by their users before their own turn comes.
        for inst in blocks.iter().rev().flat_map(|&block| function.insts_backwards(block)) {
            if marker.insts.contains(inst.id)
                || inst.is(Opcode::Br)
                || inst.opcode().is_debug() && !keeps_debug_uses
            {
                continue;
            }
            if join_of(inst).is_some() {
                doubtful.branches.push(inst.id);
            } else if has_no_effect(cx, inst) {
                doubtful.insts.push(inst.id);
            } else {
                marker.need_inst(inst);
                marker.drain();
            }
        }
        marker.drain();
        let is_idle = |inst: InstRef<'_>| {
            inst.is(Opcode::FixLifetime) && !marker.values.contains(inst.operand(0))
        };
        doubtful.insts.retain(|&it| {
            let inst = function.inst(it);
            !marker.insts.contains(it) && (!inst.is(Opcode::FixLifetime) || is_idle(inst))
        });
        doubtful.params.retain(|&(_, param)| !marker.values.contains(param));
        doubtful.branches.retain(|&branch| !marker.insts.contains(branch));
        doubtful
    }
}

fn has_no_effect(cx: &Context, inst: InstRef<'_>) -> bool {
    match inst.opcode() {
        Opcode::CondFail => literal_bits(cx, inst.function, inst.operand(0)) == Some(0),
        Opcode::FixLifetime => {
            !inst.operand_type(0).is_address() && cx.is_trivial(inst.operand_type(0)) == Some(true)
        }
        _ => inst.results().len() > 0 && is_removable(cx, inst),
    }
}

/// The block that every arm of a branch jumps to, if each arm is one block of its own. Only such a
/// branch can be dead: a loop stays, because it might never end.
fn join_of(branch: InstRef<'_>) -> Option<Block> {
    if !matches!(branch.opcode(), Opcode::CondBr | Opcode::SwitchValue) {
        return None;
    }
    let function = branch.function;
    let mut joins = branch.successors().map(|edge| {
        let is_private =
            function.incoming(edge.block).len() == 1 && function.params(edge.block).is_empty();
        function
            .terminator(edge.block)
            .filter(|it| it.is(Opcode::Br) && is_private)
            .map(|it| it.target(0))
    });
    let first = joins.next()?;
    first.filter(|_| joins.all(|other| other == first))
}

struct Marker<'f> {
    function: &'f Function,
    insts: EntitySet<Inst>,
    values: EntitySet<Value>,
    pending: Vec<Value>,
}

impl Marker<'_> {
    fn need(&mut self, value: Value) {
        if self.values.insert(value) {
            self.pending.push(value);
        }
    }

    fn need_inst(&mut self, inst: InstRef<'_>) {
        if self.insts.insert(inst.id) {
            // What a branch passes is needed only if the argument is.
            let own = inst.successors().next().map_or(usize::MAX, |edge| edge.first_operand);
            inst.operands().iter().take(own).for_each(|&operand| self.need(operand));
            self.need_way_to(inst.block());
        }
    }

    /// It matters that control gets to a block, so the branch that leads there is needed.
    fn need_way_to(&mut self, block: Block) {
        if let &[branch] = self.function.incoming(block) {
            let branch = self.function.inst(branch);
            // Any other terminator is needed anyway.
            if !self.insts.contains(branch.id) && join_of(branch).is_some() {
                self.need_inst(branch);
            }
        }
    }

    fn drain(&mut self) {
        let function = self.function;
        while let Some(value) = self.pending.pop() {
            match function.def(value) {
                Def::Result(inst) => self.need_inst(function.inst(inst)),
                Def::Param(block) => {
                    let index = function.params(block).iter().position(|&param| param == value);
                    let passed =
                        index.into_iter().flat_map(|index| incoming_values(function, block, index));
                    passed.flatten().for_each(|argument| self.need(argument));
                    function.predecessors(block).for_each(|before| self.need_way_to(before));
                }
                Def::Undef => {}
            }
        }
    }
}
