//! Keeping ownership SSA valid when values are replaced or lose their consumers.

use alloc::vec::Vec;

use cranelift_entity::EntitySet;
use hashbrown::HashSet;

use crate::{
    Context,
    analysis::Liveness,
    ir::{
        Block, Draft, Editor, Function, Inst, Opcode, OperandOwnership, Ownership, Position, Takes,
        Value,
    },
};

/// [`Editor::replace_uses`], also where `new` has no ownership and `old` has, as when `nil` takes
/// the place of an owned optional. What forwards it then has none either.
pub fn replace_value(editor: &mut Editor<'_>, old: Value, new: Value) {
    let ownership = editor.ownership(old);
    if ownership == Ownership::None || editor.ownership(new) != Ownership::None {
        return editor.replace_uses(old, new);
    }
    let mut pending: Vec<Inst> = forwarding_users(editor, old).collect();
    editor.replace_uses(old, new);
    while let Some(id) = pending.pop() {
        let inst = editor.inst(id);
        if inst.forwarded_ownership() != Ownership::None {
            continue;
        }
        if inst.opcode().is_terminator() {
            // The arguments of its successors keep their ownership.
            let draft = Draft { forwarding: Some(ownership), ..inst.to_draft() };
            editor.modify(id, &draft);
        }
        for result in editor.inst(id).results() {
            if editor.ownership(result) != Ownership::None {
                editor.set_ownership(result, Ownership::None);
                pending.extend(forwarding_users(editor, result));
            }
        }
    }
}

fn forwarding_users(function: &Function, value: Value) -> impl Iterator<Item = Inst> {
    function.uses(value).filter_map(|at| {
        match (function.inst(at.user).opcode().row().takes, at.index) {
            (Takes::ForwardFirst, 0) | (Takes::ForwardAll, _) => Some(at.user),
            _ => None,
        }
    })
}

/// Destroys an owned value after its last use on each path that does not consume it, dead ends
/// apart.
pub fn complete_lifetime(
    editor: &mut Editor<'_>,
    value: Value,
    liveness: &mut Liveness,
    dead_ends: &EntitySet<Block>,
) {
    let Some(home) = editor.defining_block(value) else { return };
    if editor.ownership(value) != Ownership::Owned {
        return;
    }
    let cx = editor.context();
    let users = users_through_borrows(&cx, editor, value);
    liveness.find_for_value(editor, value, &users);
    let consumes = |user: &Inst| editor.inst(*user).consumed_operands(&cx).any(|it| it == value);
    let consumed_in: HashSet<Block> =
        users.iter().filter(|it| consumes(it)).map(|&user| editor.inst(user).block()).collect();
    let needing: HashSet<Inst> =
        users.into_iter().chain(editor.defining_inst(value).map(|it| it.id)).collect();

    let mut leaks = Vec::new();
    for &block in liveness.live_in().iter().chain([&home]) {
        if consumed_in.contains(&block) || dead_ends.contains(block) {
            continue;
        }
        let last = editor.insts_backwards(block).find(|inst| needing.contains(&inst.id));
        if liveness.is_live_out(editor, block) || last.is_some_and(|it| it.next().is_none()) {
            let leaves = |&next: &Block| !liveness.is_live_in(next) && !dead_ends.contains(next);
            leaks.extend(editor.successors(block).filter(leaves).map(Position::Start));
        } else {
            leaks.push(last.map_or(Position::Start(block), |inst| Position::After(inst.id)));
        }
    }
    for at in leaks {
        editor.insert(at, Draft::unary(Opcode::DestroyValue, value));
    }
}

/// The instructions that need a value alive: its users, and those that end its borrows.
fn users_through_borrows(cx: &Context, function: &Function, value: Value) -> Vec<Inst> {
    let mut users = Vec::new();
    for at in function.uses(value) {
        let user = function.inst(at.user);
        match user.operand_ownership(cx, at.index) {
            OperandOwnership::Mention => continue,
            OperandOwnership::Borrow | OperandOwnership::Interior => {
                users.extend(user.results().flat_map(|it| function.uses(it)).map(|it| it.user));
            }
            _ => {}
        }
        users.push(user.id);
    }
    users
}
