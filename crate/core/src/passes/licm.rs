//! Loop-invariant code motion: computes once, in front of a loop, what each turn would compute alike,
//! and behind it what only the last turn needs.
//!
//! ```text
//! loop(%i):                                       %k = builtin "mul_Int32"(%a, %b)
//!   %k = builtin "mul_Int32"(%a, %b)              br loop(%start)
//!   …                                           loop(%i):
//! ```

use alloc::{format, vec::Vec};

use cranelift_entity::EntitySet;

use super::{common::is_harmless, memory::may_write};
use crate::{
    Context,
    analysis::{Dominators, Loops, effect_of},
    ir::{Block, Editor, Effect, Function, Inst, InstRef, Opcode, Ownership, Position},
    transform::{Refusal, debug_info, subject},
};

/// An instruction leaves at most this many loops at once.
const MOST_LEVELS: usize = 32;

struct Nest {
    dominators: Dominators,
    loops: Loops,
    /// The loops that may change memory.
    writing: EntitySet<Block>,
}

pub(super) fn run(editor: &mut Editor<'_>) {
    if editor.entry() == editor.last_block() {
        return;
    }
    let cx = editor.context();
    let nest = Nest::of(&cx, editor);
    let blocks =
        nest.dominators.preorder().iter().copied().filter(|&it| nest.loops.innermost(it).is_some());
    for block in blocks.clone() {
        // Whether entering the loop gets here without anything that the program could notice.
        let mut runs_first = nest.loops.innermost(block) == Some(block);
        for id in editor.insts(block).map(|inst| inst.id).collect::<Vec<Inst>>() {
            match nest.destination(&cx, editor.inst(id), runs_first) {
                Ok(Some(header)) => hoist(editor, &cx, &nest, id, header),
                outcome => {
                    runs_first &= matches!(
                        effect_of(&cx, editor.inst(id)),
                        Effect::Pure | Effect::Debug | Effect::Reads
                    );
                    outcome
                        .err()
                        .inspect(|refusal| refusal.report(editor, id, "stays in its loop"));
                }
            }
        }
    }
    // From the back, so that an operand can follow its user.
    for block in blocks.rev() {
        for id in editor.insts_backwards(block).map(|inst| inst.id).collect::<Vec<Inst>>() {
            if let Some(later) =
                editor.has_inst(id).then(|| nest.later_home(&cx, editor.inst(id))).flatten()
            {
                sink(editor, &cx, id, later);
            }
        }
    }
}

fn sink(editor: &mut Editor<'_>, cx: &Context, id: Inst, block: Block) {
    editor.because(|function| {
        format!(
            "{} is needed only after its loop, so it runs once, in {}.",
            subject(cx, function.inst(id)),
            function.block_name(cx, block)
        )
    });
    debug_info::salvage(editor, id);
    debug_info::erase_uses(editor, editor.inst(id).result());
    editor.move_to(id, Position::Start(block));
}

fn hoist(editor: &mut Editor<'_>, cx: &Context, nest: &Nest, id: Inst, header: Block) {
    let Some(entry) = nest.dominators.parent(header).and_then(|it| editor.last_inst(it)) else {
        return;
    };
    editor.because(|function| {
        format!(
            "{} is the same on every turn of the loop at {}, so it runs once before it.",
            subject(cx, function.inst(id)),
            function.block_name(cx, header)
        )
    });
    editor.move_to(id, Position::Before(entry));
}

impl Nest {
    fn of(cx: &Context, function: &Function) -> Self {
        let dominators = Dominators::new(function);
        let loops = Loops::new(function, &dominators);
        let mut writing = EntitySet::new();
        for block in function.blocks().filter(|&it| loops.innermost(it).is_some()) {
            if function.insts(block).any(|inst| may_write(cx, inst)) {
                loops.around(block).take_while(|&header| writing.insert(header)).for_each(drop);
            }
        }
        Self { dominators, loops, writing }
    }

    /// The outermost loop that an instruction can leave.
    fn destination(
        &self,
        cx: &Context,
        inst: InstRef<'_>,
        runs_first: bool,
    ) -> Result<Option<Block>, Refusal> {
        let function = inst.function;
        let mut left = self
            .loops
            .around(inst.block())
            .take(MOST_LEVELS)
            .take_while(|&it| self.can_leave(inst, it));
        let has_lifetime = inst
            .results()
            .chain(inst.operands().iter().copied())
            .any(|it| function.ownership(it) != Ownership::None);
        let Some(header) = left.next().filter(|_| !has_lifetime) else { return Ok(None) };
        if is_harmless(cx, inst) {
            return Ok(Some(left.last().unwrap_or(header)));
        }
        let reads = inst.is(Opcode::Load) && inst.effect() == Effect::Reads;
        let checks = matches!(inst.opcode(), Opcode::CondFail | Opcode::Builtin)
            && effect_of(cx, inst) == Effect::Traps;
        let entry = self.dominators.parent(header).and_then(|it| function.terminator(it));
        if !reads && !checks {
            Ok(None)
        } else if reads && self.writing.contains(header) {
            Err(Refusal::new("the loop may write to what it reads"))
        } else if !runs_first || !entry.is_some_and(|it| it.is(Opcode::Br)) {
            Err(Refusal::new("it may fail, and the loop might never have run it"))
        } else {
            Ok(Some(header))
        }
    }

    /// The block behind its loop that has all the uses of a harmless instruction.
    fn later_home(&self, cx: &Context, inst: InstRef<'_>) -> Option<Block> {
        let users = inst.results().flat_map(|it| inst.function.users(it));
        let mut homes = users.filter(|user| !user.opcode().is_debug()).map(InstRef::block);
        let home = homes.next().filter(|&it| self.dominators.is_reachable(it))?;
        let around = self.loops.innermost(home);
        let is_outside = around != self.loops.innermost(inst.block())
            && around.is_none_or(|it| self.loops.contains(it, inst.block()));
        (is_outside && homes.all(|it| it == home) && is_harmless(cx, inst)).then_some(home)
    }

    /// What dominates both a use in a loop and its header is defined outside that loop.
    fn can_leave(&self, inst: InstRef<'_>, header: Block) -> bool {
        let Some(before) = self.dominators.parent(header) else { return false };
        let mut homes = inst.operands().iter().filter_map(|&it| inst.function.defining_block(it));
        self.loops.innermost(before) == self.loops.parent(header)
            && homes.all(|it| self.dominators.dominates(it, before))
    }
}
