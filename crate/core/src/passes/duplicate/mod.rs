//! Passes that give one predecessor of a block a copy of it.

pub(super) mod loop_rotation;
pub(super) mod threading;

use alloc::vec::Vec;

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::{
    Context,
    analysis::{BlockOrder, opens_type},
    ir::{Block, Def, Editor, Function, Inst, InstRef, Opcode, Ownership, Position, Use, Value},
    transform::{Cloner, Refusal, SsaUpdater, cfg},
    types::Type,
};

/// A block with more instructions is not copied.
const LARGEST_BLOCK: usize = 24;

/// Checks that a block is small, and that block arguments can merge its values with a copy's.
fn check_copyable(cx: &Context, function: &Function, block: Block) -> Result<(), Refusal> {
    if function.insts(block).filter(|inst| !inst.opcode().is_debug()).nth(LARGEST_BLOCK).is_some() {
        return Err(Refusal::new("its block is too long to copy"));
    }
    let is_unique = |inst: &InstRef<'_>| {
        use Opcode::*;
        opens_type(*inst)
            || matches!(
                inst.opcode(),
                BeginApply
                    | EndApply
                    | AbortApply
                    | Unknown
                    | GetAsyncContinuation
                    | GetAsyncContinuationAddr
            )
    };
    if let Some(inst) = function.insts(block).find(is_unique) {
        return Err(Refusal::at(inst.id, "its block has an instruction that must not be copied"));
    }
    for value in defined_in(function, block) {
        let (ty, source) = (function.ty(value), function.defining_inst(value));
        let is_tied = ty.is_address()
            || ty == Type::TOKEN
            || ty.is_unknown()
            || function.ownership(value) != Ownership::None
            || source.is_some_and(|it| {
                it.allocates_on_stack(cx)
                    || matches!(
                        it.opcode(),
                        Opcode::ObjcMethod | Opcode::ObjcSuperMethod | Opcode::WitnessMethod
                    )
            });
        if is_tied
            && function
                .users(value)
                .any(|user| user.block() != block || user.opcode().is_terminator())
        {
            let why = "its block defines an address or a lifetime that goes on past it";
            return Err(Refusal { obstacle: source.map(|it| it.id), why });
        }
    }
    Ok(())
}

fn defined_in(function: &Function, block: Block) -> impl Iterator<Item = Value> {
    function.params(block).iter().copied().chain(function.insts(block).flat_map(InstRef::results))
}

/// The copies of one pass. While they are being made, a value need not dominate its uses.
#[derive(Default)]
struct Copies {
    /// Each value that has been copied, once.
    originals: Vec<Value>,
    of: SecondaryMap<Value, Vec<Value>>,
    blocks: Vec<Block>,
}

impl Copies {
    /// Makes a `br` go to a copy of its target, and gives the copy's terminator.
    fn copy_for(&mut self, editor: &mut Editor<'_>, jump: Inst) -> Inst {
        let (from, block) = (editor.inst(jump).block(), editor.inst(jump).target(0));
        let originals: Vec<Value> = defined_in(editor, block).collect();
        let mut cloner = Cloner::within(editor);
        let exit = cloner.clone_blocks(editor, &[block], from, |_| true)[0];
        // An edge from the block to itself must not go to the copy.
        let mut terminator =
            editor.inst(exit.terminator).to_draft().origin(editor.site(exit.terminator));
        terminator
            .operands
            .iter_mut()
            .for_each(|operand| *operand = cloner.value(editor, *operand));
        editor.change_edges(jump, |_, target, _| *target = exit.block);
        for original in originals {
            let copy = cloner.value(editor, original);
            if self.of[original].is_empty() {
                self.originals.push(original);
            }
            self.of[original].push(copy);
        }
        self.blocks.push(exit.block);
        editor.insert(Position::End(exit.block), terminator)
    }

    /// Splits the edges that the copies have made critical, lets each use take the version of its
    /// value that reaches it, and joins each copy to the block that it was made for.
    fn finish(self, editor: &mut Editor<'_>) {
        if self.blocks.is_empty() {
            return;
        }
        editor.because(|_| {
            "Where a block and its copies meet again, block arguments carry their values.".into()
        });
        self.split_critical_edges(editor);
        let mut updater = SsaUpdater::new(editor);
        for &original in &self.originals {
            self.update_uses(editor, &mut updater, original);
        }
        cfg::remove_unreachable_blocks(editor, &BlockOrder::new(editor));
        for &block in &self.blocks {
            if let Some(jump) =
                editor.has_block(block).then(|| cfg::sole_jump_to(editor, block)).flatten()
            {
                cfg::merge_blocks(editor, jump);
            }
        }
    }

    fn split_critical_edges(&self, editor: &mut Editor<'_>) {
        let mut seen = EntitySet::new();
        let joins = self
            .blocks
            .iter()
            .flat_map(|&block| editor.successors(block))
            .filter(|&it| seen.insert(it));
        let branches =
            joins.flat_map(|join| editor.incoming(join).iter().map(move |&branch| (branch, join)));
        for (branch, join) in branches.collect::<Vec<_>>() {
            let edge = editor.inst(branch).successors().position(|edge| edge.block == join);
            if let Some(edge) = edge.filter(|_| !editor.inst(branch).is(Opcode::Br)) {
                cfg::private_successor(editor, branch, edge);
            }
        }
    }

    fn update_uses(&self, editor: &mut Editor<'_>, updater: &mut SsaUpdater, original: Value) {
        let home = editor.defining_block(original);
        let is_outside = |at: &Use| Some(editor.inst(at.user).block()) != home;
        let (debug, real): (Vec<Use>, Vec<Use>) = editor
            .uses(original)
            .filter(is_outside)
            .partition(|at| editor.inst(at.user).opcode().is_debug());
        if real.is_empty() {
            return debug.iter().for_each(|at| editor.erase(at.user));
        }
        let versions = [original].into_iter().chain(self.of[original].iter().copied());
        let versions: Vec<(Block, Value)> = versions
            .filter(|&it| editor.def(it) != Def::Undef)
            .filter_map(|it| Some((editor.defining_block(it)?, it)))
            .collect();
        let writers: Vec<Block> = versions.iter().map(|&(block, _)| block).collect();
        let readers: Vec<Block> =
            real.iter().chain(&debug).map(|at| editor.inst(at.user).block()).collect();
        updater.begin(editor, (editor.ty(original), Ownership::None), &writers, &readers);
        versions.iter().for_each(|&(block, value)| updater.define(block, value));
        for (&at, &block) in real.iter().chain(&debug).zip(&readers) {
            let value = updater.entry_value(editor, block);
            if value != original {
                editor.set_operand(at, value);
            }
        }
        updater.finish(editor);
    }
}
