//! Changes to the control-flow graph. None makes a critical edge, which ownership SSA forbids.

use alloc::{format, string::String, vec::Vec};

use cranelift_entity::EntitySet;
use smallvec::SmallVec;

use super::{deleter::Deleter, replace_value};
use crate::{
    Context,
    analysis::{BlockOrder, literal_bits},
    ir::{Block, Draft, Editor, Function, Inst, InstRef, Opcode, Ownership, Position, Value},
};

/// The block that an edge leads to, which is a new one if other edges lead there too.
pub fn private_successor(editor: &mut Editor<'_>, terminator: Inst, edge: usize) -> Block {
    let target = editor.inst(terminator).target(edge);
    if editor.incoming(target).len() == 1 {
        return target;
    }
    let between = editor.add_block(Some(editor.inst(terminator).block()));
    let mut arguments = Vec::new();
    editor.change_edges(terminator, |position, block, passed| {
        if position == edge {
            (*block, arguments) = (between, core::mem::take(passed));
        }
    });
    for index in arguments.len()..editor.params(target).len() {
        let param = editor.params(target)[index];
        arguments.push(editor.add_param(between, editor.ty(param), editor.ownership(param)));
    }
    editor.insert(Position::End(between), Draft::branch(target, arguments));
    between
}

/// Removes the blocks that the entry does not reach, in a rewrite of its own.
pub fn remove_unreachable_blocks(editor: &mut Editor<'_>, order: &BlockOrder) {
    let dead: Vec<Block> = editor.blocks().filter(|&block| !order.is_reachable(block)).collect();
    if !dead.is_empty() {
        let cx = editor.context();
        editor
            .because(|function| format!("No path leads to {}.", block_list(&cx, function, &dead)));
        dead.into_iter().for_each(|block| editor.erase_block(block));
        restore_layout(editor);
    }
}

/// Moves each block that is printed before all its predecessors to behind one, so that definitions
/// are printed before their uses. Swift's parser cannot tell the ownership of a later value.
pub fn restore_layout(editor: &mut Editor<'_>) {
    let (mut placed, mut waiting) = (EntitySet::new(), EntitySet::new());
    for block in editor.blocks().filter(|_| editor.is_ossa).collect::<Vec<Block>>() {
        if Some(block) != editor.entry()
            && !editor.predecessors(block).any(|it| placed.contains(it))
        {
            waiting.insert(block);
            continue;
        }
        let (mut last, mut pending) = (block, SmallVec::<[Block; 4]>::from_slice(&[block]));
        while let Some(next) = pending.pop() {
            editor.move_block(next, Some(last));
            placed.insert(next);
            last = next;
            pending.extend(editor.successors(next).filter(|&it| waiting.remove(it)));
        }
    }
}

/// "bb1, bb2 or bb3", and of many only the first few.
fn block_list(cx: &Context, function: &Function, blocks: &[Block]) -> String {
    const SHOWN: usize = 5;
    let mut names: Vec<String> =
        blocks.iter().take(SHOWN).map(|&block| function.block_name(cx, block)).collect();
    names.extend((blocks.len() > SHOWN).then(|| format!("{} more", blocks.len() - SHOWN)));
    match names.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
        _ => names.concat(),
    }
}

/// The `br` that is the only way into a block, from another.
pub fn sole_jump_to(function: &Function, block: Block) -> Option<Inst> {
    let &[jump] = function.incoming(block) else { return None };
    let jump = function.inst(jump);
    (jump.is(Opcode::Br) && jump.block() != block).then_some(jump.id)
}

/// Appends the target of a [sole jump](sole_jump_to) to the block that jumps.
pub fn merge_blocks(editor: &mut Editor<'_>, jump: Inst) {
    let (head, tail) = (editor.inst(jump).block(), editor.inst(jump).target(0));
    let arguments = SmallVec::<[Value; 4]>::from_slice(editor.inst(jump).operands());
    editor.erase(jump);
    replace_params(editor, tail, &arguments);
    if let Some(first) = editor.first_inst(tail) {
        editor.splice(first, head);
    }
    editor.erase_block(tail);
}

fn replace_params(editor: &mut Editor<'_>, block: Block, values: &[Value]) {
    for (index, &value) in values.iter().enumerate().take(editor.params(block).len()) {
        let param = editor.params(block)[index];
        if let Some(wrapper) = borrowed_from(editor, param) {
            replace_value(editor, editor.inst(wrapper).result(), value);
            editor.erase(wrapper);
        }
        replace_value(editor, param, value);
    }
    editor.set_params(block, &[]);
}

/// The `borrowed … from` that stands for a guaranteed block argument.
pub fn borrowed_from(function: &Function, param: Value) -> Option<Inst> {
    if function.ownership(param) != Ownership::Guaranteed {
        return None;
    }
    let wraps = |user: &InstRef<'_>| user.is(Opcode::Borrowed) && user.operand(0) == param;
    function.users(param).find(wraps).map(|user| user.id)
}

/// What each edge into a block passes to one of its arguments, or `None` for an edge whose
/// terminator produces the argument itself.
pub fn incoming_values(
    function: &Function,
    block: Block,
    index: usize,
) -> impl Iterator<Item = Option<Value>> {
    function.incoming(block).iter().flat_map(move |&branch| {
        let edges = function.inst(branch).successors().filter(move |edge| edge.block == block);
        edges.map(move |edge| edge.arguments.get(index).copied())
    })
}

/// Replaces each argument of a block that can only ever be one value, in a rewrite of its own.
pub fn remove_redundant_params(editor: &mut Editor<'_>, block: Block) -> bool {
    // A reborrow and the owner that it travels with must stay together.
    let borrows = |&param: &Value| editor.ownership(param) == Ownership::Guaranteed;
    if editor.params(block).iter().any(borrows) {
        return false;
    }
    let count = editor.params(block).len();
    for index in (0..count).rev() {
        let param = editor.params(block)[index];
        if let Some(value) = only_incoming_value(editor, block, index) {
            let cx = editor.context();
            editor.because(|function| {
                let (param, value) =
                    (function.value_name(&cx, param), function.value_name(&cx, value));
                format!(
                    "Every jump to {} passes {value} for {param}.",
                    function.block_name(&cx, block)
                )
            });
            editor.retain_params(block, |it| it != param);
            replace_value(editor, param, value);
        }
    }
    editor.params(block).len() < count
}

fn only_incoming_value(function: &Function, block: Block, index: usize) -> Option<Value> {
    let param = function.params(block)[index];
    let mut values = incoming_values(function, block, index).filter(|&it| it != Some(param));
    let first = values.next()?;
    first.filter(|_| values.all(|other| other == first))
}

/// Turns a branch on a known value into a jump, in a rewrite of its own. It leaves the blocks that
/// become unreachable.
pub fn fold_branch(editor: &mut Editor<'_>, terminator: Inst) -> bool {
    let cx = editor.context();
    let Some(edge) = known_edge(&cx, editor.inst(terminator)) else { return false };
    editor.because(|function| {
        let branch = function.inst(terminator);
        let tested = function.value_name(&cx, branch.operand(0));
        let target = function.block_name(&cx, branch.target(edge));
        format!("{tested} is known, so this `{}` always goes to {target}.", branch.opcode())
    });
    let arguments = edge_values(editor, terminator, edge);
    jump_instead(editor, terminator, editor.inst(terminator).target(edge), &arguments);
    true
}

/// Replaces a branch by a jump, and deletes the test if nothing else needs it.
pub fn jump_instead(editor: &mut Editor<'_>, terminator: Inst, target: Block, arguments: &[Value]) {
    let tested = editor.defining_inst(editor.inst(terminator).operand(0)).map(|inst| inst.id);
    let is_private = editor.incoming(target) == [terminator];
    let passed = if is_private { &[] } else { arguments };
    editor.modify(terminator, &Draft::branch(target, passed.iter().copied()));
    if is_private {
        replace_params(editor, target, arguments);
    }
    Deleter::default().delete_trivially_dead(editor, tested);
}

fn known_edge(cx: &Context, branch: InstRef<'_>) -> Option<usize> {
    let bits = |value: Value| literal_bits(cx, branch.function, value);
    let edge = match branch.opcode() {
        Opcode::CondBr => usize::from(bits(branch.operand(0))? == 0),
        Opcode::SwitchValue => {
            let (tested, cases) = (bits(branch.operand(0))?, &branch.operands()[1..]);
            let cases: Vec<u128> = cases.iter().map(|&case| bits(case)).collect::<Option<_>>()?;
            cases.iter().take_while(|&&case| case != tested).count()
        }
        Opcode::SwitchEnum => {
            let built = branch.function.defining_inst(branch.operand(0))?;
            // A switch takes a noncopyable value apart without running its deinit.
            let is_plain = built.is(Opcode::Enum) && !cx.is_move_only(built.result_type());
            branch.case_position(built.member().filter(|_| is_plain)?.name)
        }
        _ => return None,
    };
    (edge < branch.target_count()).then_some(edge)
}

/// What a branch on a known value gives to the block that it picks.
fn edge_values(editor: &mut Editor<'_>, terminator: Inst, edge: usize) -> Vec<Value> {
    let branch = editor.inst(terminator);
    if !branch.is(Opcode::SwitchEnum) {
        return branch.successors().nth(edge).map(|it| it.arguments.to_vec()).unwrap_or_default();
    }
    let (tested, at) = (branch.operand(0), Position::Before(terminator));
    let case = editor.defining_inst(tested).and_then(InstRef::member);
    match (editor.params(branch.target(edge)).first().copied(), case) {
        (Some(param), Some(case)) if editor.ty(param) != editor.ty(tested) => {
            let payload = Draft::unary(Opcode::UncheckedEnumData, tested).member(case);
            [editor.insert_value(at, payload.result(editor.ty(param)))].into()
        }
        (Some(_), _) => [tested].into(),
        (None, _) => {
            if editor.ownership(tested) == Ownership::Owned {
                editor.emit_destroy(at, tested);
            }
            Vec::new()
        }
    }
}

/// Visits the reachable blocks in reverse postorder while `visit` removes edges, and then removes
/// the blocks that this has cut off. Tells whether any visit returned true.
pub fn sweep_forwards(
    editor: &mut Editor<'_>,
    mut visit: impl FnMut(&mut Editor<'_>, Block) -> bool,
) -> bool {
    let Some(entry) = editor.entry() else { return false };
    if editor.next_block(entry).is_none() {
        return visit(editor, entry);
    }
    let cx = editor.context();
    let order = BlockOrder::new(editor);
    remove_unreachable_blocks(editor, &order);
    let mut visited = EntitySet::with_capacity(editor.block_capacity());
    let mut changed = false;
    for &block in order.blocks() {
        // A loop that has lost its entry no longer has its definitions before their uses.
        if block == entry || editor.predecessors(block).any(|before| visited.contains(before)) {
            visited.insert(block);
            changed |= visit(editor, block);
        } else if editor.has_block(block) && editor.incoming(block).is_empty() {
            editor.because(|it| format!("No path leads to {}.", it.block_name(&cx, block)));
            editor.erase_block(block);
        }
    }
    if changed {
        remove_unreachable_blocks(editor, &BlockOrder::new(editor));
        restore_layout(editor);
    }
    changed
}
