//! Moves a loop's test from its top to its bottom, behind a copy that guards the entry. The body
//! then runs at least once, so `licm` may hoist what can trap.
//!
//! ```text
//! head: cond_br %more, body, exit               cond_br %more, body, exit
//! body: …                                 body: …
//!       br head                                 cond_br %more, body, exit
//! ```

use alloc::{format, vec::Vec};

use super::{Copies, check_copyable};
use crate::{
    analysis::{BlockOrder, Dominators, Loops},
    ir::{Block, Editor, Function, Inst, Opcode},
    transform::cfg,
};

pub(in crate::passes) fn run(editor: &mut Editor<'_>) {
    if editor.entry() == editor.last_block() {
        return;
    }
    let cx = editor.context();
    cfg::remove_unreachable_blocks(editor, &BlockOrder::new(editor));
    let dominators = Dominators::new(editor);
    let loops = Loops::new(editor, &dominators);
    let entries: Vec<Inst> = loops
        .headers()
        .iter()
        .filter_map(|&it| entry_of_top_tested(editor, &dominators, &loops, it))
        .collect();
    let (mut copies, mut rotations) = (Copies::default(), Vec::new());
    for entry in entries {
        let header = editor.inst(entry).target(0);
        match (check_copyable(&cx, editor, header), editor.last_inst(header)) {
            (Err(refusal), Some(test)) => {
                refusal.report(editor, test, "stays at the top of its loop")
            }
            _ => rotations.push((entry, header)),
        }
    }
    for (entry, header) in rotations {
        editor.because(|function| {
            format!(
                "The first test of {} is made before the loop, so the others come at its end.",
                function.block_name(&cx, header)
            )
        });
        copies.copy_for(editor, entry);
        let latch = editor.predecessors(header).next();
        editor.move_block(header, latch.or(Some(header)));
    }
    copies.finish(editor);
}

/// The only jump into a loop that may be left at its header, and has more to do after that.
fn entry_of_top_tested(
    function: &Function,
    dominators: &Dominators,
    loops: &Loops,
    header: Block,
) -> Option<Inst> {
    let test = function.terminator(header).filter(|it| it.is(Opcode::CondBr))?;
    let mut staying =
        test.successors().map(|edge| edge.block).filter(|&it| loops.contains(header, it));
    let body = staying.next().filter(|&it| it != header && staying.next().is_none())?;
    let only_returns = function
        .insts(body)
        .all(|it| it.opcode().is_debug() || it.is(Opcode::Br) && it.target(0) == header);
    let is_tested_at_end = |latch: Block| {
        let before = function.incoming(latch).first().map(|&it| function.inst(it));
        function.first_inst(latch) == function.last_inst(latch)
            && before
                .is_some_and(|it| it.successors().any(|edge| !loops.contains(header, edge.block)))
    };
    let (latches, entries): (Vec<Inst>, Vec<Inst>) = function
        .incoming(header)
        .iter()
        .partition(|&&it| dominators.dominates(header, function.inst(it).block()));
    let &[entry] = &entries[..] else { return None };
    let is_rotated =
        only_returns || latches.iter().all(|&it| is_tested_at_end(function.inst(it).block()));
    (function.inst(entry).is(Opcode::Br) && !is_rotated).then_some(entry)
}
