//! Removing the access markers that need no check at run time.
//!
//! ```text
//! %a = begin_access [read] [unknown] %slot
//! %x = load [trivial] %a                      %x = load [trivial] %slot
//! end_access %a
//! ```

use alloc::{format, vec::Vec};

use super::{base_address, bypass, insts_where};
use crate::{
    ir::{Editor, Flag, InstRef, Opcode},
    transform::{Refusal, subject},
};

pub fn run(editor: &mut Editor<'_>) {
    let cx = editor.context();
    for id in insts_where(editor, |inst| inst.is(Opcode::BeginAccess)) {
        let access = editor.inst(id);
        if !is_checked_statically(access) {
            Refusal::new("only a run can tell whether another access overlaps it")
                .report(editor, id, "stays");
            continue;
        }
        let ends = editor.users(access.result()).filter(|user| user.is(Opcode::EndAccess));
        let ends = Vec::from_iter(ends.map(|end| end.id));
        editor.because(|function| {
            format!("{} marks an access that swiftc checks while it compiles, so nothing is left for it to do.", subject(&cx, function.inst(id)))
        });
        ends.into_iter().for_each(|end| editor.erase(end));
        bypass(editor, id);
    }
}

/// SILGen leaves the choice open. A variable needs a check at run time if it is in a box, which a
/// closure may share.
fn is_checked_statically(access: InstRef<'_>) -> bool {
    let base = access.function.defining_inst(base_address(access.function, access.operand(0)));
    let is_shared = base.is_some_and(|it| {
        matches!(it.opcode(), Opcode::ProjectBox | Opcode::RefElementAddr | Opcode::GlobalAddr)
    });
    access.has(Flag::Static) || access.has(Flag::Unsafe) || access.has(Flag::Unknown) && !is_shared
}
