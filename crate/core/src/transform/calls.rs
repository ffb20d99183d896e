//! What all kinds of call have in common.

use smallvec::{SmallVec, smallvec};

use super::cfg::private_successor;
use crate::ir::{Editor, Inst, InstRef, Opcode};

/// The instructions before which an application is over: the one behind `apply` or
/// `partial_apply`, the first of both successors of `try_apply`, and the one behind each place
/// that ends a `begin_apply`.
pub fn after_application(editor: &mut Editor<'_>, call: Inst) -> SmallVec<[Inst; 2]> {
    let behind = |inst: InstRef<'_>| inst.next().map(|next| next.id);
    match editor.inst(call).opcode() {
        Opcode::TryApply => {
            let successors: SmallVec<[_; 2]> =
                smallvec![private_successor(editor, call, 0), private_successor(editor, call, 1)];
            successors.into_iter().filter_map(|block| editor.first_inst(block)).collect()
        }
        Opcode::BeginApply => resumptions(editor.inst(call)).filter_map(behind).collect(),
        _ => behind(editor.inst(call)).into_iter().collect(),
    }
}

/// The `end_apply`, `abort_apply` and `end_borrow` instructions that end a `begin_apply`.
pub(super) fn resumptions(call: InstRef<'_>) -> impl Iterator<Item = InstRef<'_>> {
    let token = call.as_apply_site().and_then(|site| site.token());
    let users = token.into_iter().flat_map(move |token| call.function.users(token));
    users.filter(|it| {
        matches!(it.opcode(), Opcode::EndApply | Opcode::AbortApply | Opcode::EndBorrow)
    })
}
