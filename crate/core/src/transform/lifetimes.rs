//! Keeping ownership SSA valid when values are replaced or lose their consumers.

use alloc::vec::Vec;

use cranelift_entity::EntitySet;
use hashbrown::HashSet;

use crate::{
    Context,
    analysis::Liveness,
    ir::{
        Block, Draft, Editor, Flag, Function, Inst, Opcode, OperandOwnership, Ownership, Position,
        Takes, Use, Value,
    },
    types::Type,
};

/// [`Editor::replace_uses`], also where `new` has no ownership and `old` has, as when `nil` takes
/// the place of an owned optional. What forwards it then has none either.
pub fn replace_value(editor: &mut Editor<'_>, old: Value, new: Value) {
    let ownership = editor.ownership(old);
    if ownership == Ownership::None || editor.ownership(new) != Ownership::None {
        return editor.replace_uses(old, new);
    }
    let cx = editor.context();
    forget_as_owner(editor, old);
    let mut pending: Vec<Inst> = forwarding_users(editor, old).collect();
    editor.replace_uses(old, new);
    while let Some(id) = pending.pop() {
        let inst = editor.inst(id);
        if inst.forwarded_ownership() != Ownership::None || inst.builds_noncopyable(&cx) {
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
                forget_as_owner(editor, result);
                pending.extend(forwarding_users(editor, result));
            }
        }
    }
}

/// Nothing is borrowed from a value that has no ownership.
fn forget_as_owner(editor: &mut Editor<'_>, value: Value) {
    let is_listed = |at: &Use| at.index > 0 && editor.inst(at.user).is(Opcode::Borrowed);
    for at in editor.uses(value).filter(is_listed).collect::<Vec<Use>>() {
        let mut draft = editor.inst(at.user).to_draft();
        let owners: Vec<Value> = draft.operands.drain(1..).filter(|&it| it != value).collect();
        editor.modify(at.user, &draft.operands(owners));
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

/// Destroys an owned value, or ends a borrow, after its last use on each path that does not do so
/// already. It leaves `dead_ends` alone.
pub fn complete_lifetime(
    editor: &mut Editor<'_>,
    value: Value,
    liveness: &mut Liveness,
    dead_ends: &EntitySet<Block>,
) {
    let Some(home) = editor.defining_block(value) else { return };
    let end = match editor.ownership(value) {
        Ownership::Owned => Opcode::DestroyValue,
        Ownership::Guaranteed if editor.opens_borrow_scope(value) => Opcode::EndBorrow,
        _ => return,
    };
    let cx = editor.context();
    let users = dependent_users(&cx, editor, value);
    liveness.find_for_value(editor, value, &users);
    let ends = |at: &Use| editor.inst(at.user).operand_ownership(&cx, at.index).ends_lifetime();
    let ended_in: HashSet<Block> =
        editor.uses(value).filter(ends).map(|at| editor.inst(at.user).block()).collect();
    let needing: HashSet<Inst> =
        users.into_iter().chain(editor.defining_inst(value).map(|it| it.id)).collect();

    let mut leaks = Vec::new();
    for &block in liveness.live_in().iter().chain([&home]) {
        if ended_in.contains(&block) || dead_ends.contains(block) {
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
        editor.insert(at, Draft::unary(end, value));
    }
}

/// The instructions that need a value alive: its users, and those of what borrows it or points
/// into it.
fn dependent_users(cx: &Context, function: &Function, root: Value) -> Vec<Inst> {
    use OperandOwnership::{Borrow, ForwardGuaranteed, Interior};
    let (mut users, mut pending) = (Vec::new(), Vec::from([root]));
    let mut seen: HashSet<Value> = HashSet::new();
    while let Some(value) = pending.pop() {
        for at in function.uses(value) {
            let user = function.inst(at.user);
            users.push(user.id);
            let takes = user.operand_ownership(cx, at.index);
            if matches!(takes, Borrow | Interior | ForwardGuaranteed)
                || function.ty(value).is_address()
            {
                let params = user.successors().flat_map(|edge| function.params(edge.block));
                let depends = |&it: &Value| {
                    let ty = function.ty(it);
                    let is_scope = ty == Type::TOKEN || user.has(Flag::OnStack);
                    is_scope || ty.is_address() || function.ownership(it) == Ownership::Guaranteed
                };
                let derived = user.results().chain(params.copied()).filter(depends);
                pending.extend(derived.filter(|&it| seen.insert(it)));
            }
        }
    }
    users
}
