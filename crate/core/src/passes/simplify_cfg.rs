//! Removes the blocks, branches and block arguments that make no difference.
//!
//! ```text
//!   cond_br %c, left, right           use %x
//! left:  br join(%x)
//! right: br join(%x)
//! join(%y): use %y
//! ```

use alloc::{format, vec::Vec};

use crate::{
    analysis::BlockOrder,
    ir::{Block, Editor, Function, Inst, Opcode, Ownership, Value},
    transform::cfg,
};

/// A round is linear, and nearly always the first or the second finds all there is.
const ROUNDS: usize = 16;

pub(super) fn run(editor: &mut Editor<'_>) {
    if editor.entry() == editor.last_block() {
        return;
    }
    for _ in 0..ROUNDS {
        if !(cfg::sweep_forwards(editor, simplify_block) | sweep_backwards(editor)) {
            break;
        }
    }
}

fn simplify_block(editor: &mut Editor<'_>, block: Block) -> bool {
    let mut changed = cfg::remove_redundant_params(editor, block);
    while let Some(terminator) = editor.last_inst(block)
        && (cfg::fold_branch(editor, terminator) || absorb_successor(editor, terminator))
    {
        changed = true;
    }
    changed
}

fn absorb_successor(editor: &mut Editor<'_>, terminator: Inst) -> bool {
    let jump = editor.inst(terminator);
    if !jump.is(Opcode::Br) || cfg::sole_jump_to(editor, jump.target(0)).is_none() {
        return false;
    }
    let (cx, head, tail) = (editor.context(), jump.block(), jump.target(0));
    editor.because(|function| {
        let (head, tail) = (function.block_name(&cx, head), function.block_name(&cx, tail));
        format!("{head} always goes to {tail}, and nothing else does, so they become one block.")
    });
    cfg::merge_blocks(editor, terminator);
    true
}

/// From the back, so that a jump is redirected once however many empty blocks follow each other.
fn sweep_backwards(editor: &mut Editor<'_>) -> bool {
    let mut changed = false;
    for &block in BlockOrder::new(editor).blocks().iter().rev() {
        if editor.has_block(block) {
            changed |= remove_pointless_branch(editor, block) | bypass(editor, block);
        }
    }
    if changed {
        cfg::restore_layout(editor);
    }
    changed
}

/// The `br` that is all of a block.
fn lone_jump(function: &Function, block: Block) -> Option<(Block, &[Value])> {
    let jump = function.insts(block).next().filter(|inst| inst.is(Opcode::Br))?;
    (jump.target(0) != block).then(|| (jump.target(0), jump.operands()))
}

/// Sends the jumps to an empty block on to where that leads.
fn bypass(editor: &mut Editor<'_>, block: Block) -> bool {
    let Some((target, arguments)) = lone_jump(editor, block) else { return false };
    let is_forwarded = |&param: &Value| {
        let is_passed_on =
            editor.ownership(param) != Ownership::Owned || arguments.contains(&param);
        is_passed_on && editor.users(param).all(|user| user.block() == block)
    };
    let borrows = |&param: &Value| editor.ownership(param) == Ownership::Guaranteed;
    let jumps: Vec<Inst> = editor.incoming(block).to_vec();
    if jumps.is_empty()
        || !jumps.iter().all(|&jump| editor.inst(jump).is(Opcode::Br))
        || !editor.params(block).iter().all(is_forwarded)
        || editor.params(block).iter().chain(editor.params(target)).any(borrows)
    {
        return false;
    }
    let (cx, params, arguments) =
        (editor.context(), editor.params(block).to_vec(), arguments.to_vec());
    editor.because(|function| {
        let (block, target) = (function.block_name(&cx, block), function.block_name(&cx, target));
        format!("{block} does nothing but jump to {target}, so its predecessors go there directly.")
    });
    for jump in jumps {
        editor.change_edges(jump, |_, destination, passed| {
            let through = |&value: &Value| {
                params.iter().position(|&it| it == value).map_or(value, |it| passed[it])
            };
            (*destination, *passed) = (target, arguments.iter().map(through).collect());
        });
    }
    editor.erase_block(block);
    true
}

/// Replaces a branch whose every edge ends up in one block with the same arguments.
fn remove_pointless_branch(editor: &mut Editor<'_>, block: Block) -> bool {
    use Opcode::{CondBr, SwitchEnum, SwitchValue};
    let Some(branch) = editor.terminator(block) else { return false };
    if !matches!(branch.opcode(), CondBr | SwitchValue | SwitchEnum)
        || editor.ownership(branch.operand(0)) == Ownership::Owned
    {
        return false;
    }
    let is_arm = |arm: Block| {
        editor.incoming(arm).len() == 1 && editor.params(arm).iter().all(|&it| !editor.is_used(it))
    };
    let ends = || {
        branch.successors().map(|edge| match lone_jump(editor, edge.block) {
            Some(end) if is_arm(edge.block) => end,
            _ => (edge.block, edge.arguments),
        })
    };
    let Some((target, arguments)) = ends().next() else { return false };
    if !ends().all(|end| end == (target, arguments))
        || arguments.len() != editor.params(target).len()
    {
        return false;
    }
    let (cx, branch, arguments) = (editor.context(), branch.id, arguments.to_vec());
    let arms: Vec<Block> = editor.successors(block).filter(|&arm| arm != target).collect();
    editor.because(|function| {
        format!(
            "Every way out of {} leads straight to {}.",
            function.block_name(&cx, block),
            function.block_name(&cx, target)
        )
    });
    cfg::jump_instead(editor, branch, target, &arguments);
    arms.into_iter().for_each(|arm| editor.erase_block(arm));
    true
}
