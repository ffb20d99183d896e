//! Leaving ownership SSA: copies and destroys become plain reference counting, and borrows vanish.
//!
//! ```text
//! %b = begin_borrow %x
//! %c = copy_value %b          retain_value %x
//! end_borrow %b
//! destroy_value %c            release_value %x
//! ```

use alloc::{format, vec::Vec};

use super::{emit_again, insts_where};
use crate::{
    ir::{Block, Draft, Editor, Flag, Flags, Function, InstRef, Member, Opcode, Results},
    transform::{Refusal, needs_ownership, passed_back, subject},
    types::Addressing,
};

pub fn run(editor: &mut Editor<'_>) {
    let Some(first) = editor.all_insts().next().map(|inst| inst.id).filter(|_| editor.is_ossa)
    else {
        return;
    };
    if let Some(refusal) = obstacle(editor).or_else(|| noncopyable_copy(editor)) {
        return editor.refuse(first, refusal.obstacle, |_| {
            format!("This function keeps its ownership because {}.", refusal.why)
        });
    }
    editor.because(|_| {
        "Ownership has been checked, so the function no longer needs to state it.".into()
    });
    drop_block_ownership(editor);
    for id in insts_where(editor, |inst| inst.is(Opcode::ExplicitCopyAddr)) {
        editor.modify(id, &Draft { opcode: Opcode::CopyAddr, ..editor.inst(id).to_draft() });
    }
    editor.header().is_ossa = false;

    let cx = editor.context();
    for id in insts_where(editor, |inst| explanation(inst).is_some()) {
        editor.because(|function| {
            let inst = function.inst(id);
            format!("{} {}.", subject(&cx, inst), explanation(inst).unwrap_or_default())
        });
        let inst = editor.inst(id);
        if inst.forwarding().is_some() && inst.results().len() < 2 {
            editor.modify(id, &Draft { forwarding: None, ..inst.to_draft() });
        } else if matches!(inst.opcode(), Opcode::Load | Opcode::Store) && !counts(editor, inst) {
            editor.modify(id, &Draft { flags: Flags::empty(), ..inst.to_draft() });
            continue;
        }
        if explanation(editor.inst(id)).is_some() {
            emit_again(editor, id);
        }
    }
}

fn counts(editor: &Editor<'_>, access: InstRef<'_>) -> bool {
    (access.has(Flag::Copy) || access.has(Flag::Assign))
        && editor.is_counted(access.operand_type(0))
}

fn obstacle(function: &Function) -> Option<Refusal> {
    use Opcode::*;
    if function.addressing == Addressing::Opaque {
        return Some(Refusal::new("`address-lowering` needs it for the opaque values"));
    }
    function.all_insts().find_map(|inst| match inst.opcode() {
        Assign
        | AssignByWrapper
        | AssignOrInit
        | MarkUninitialized
        | MarkUnresolvedNonCopyableValue
        | MarkUnresolvedMoveAddr
        | MarkUnresolvedReferenceBinding
        | CopyableToMoveOnlyWrapper
        | MoveOnlyWrapperToCopyable
        | TupleAddrConstructor => Some(Refusal::at(inst.id, "it is still raw SIL")),
        _ if needs_ownership(inst)
            || inst.opcode().row().results == Results::Several && has_unknown(inst) =>
        {
            Some(Refusal::at(inst.id, "an instruction has no counterpart without it"))
        }
        _ => None,
    })
}

/// Swift allows no `retain_value` of a noncopyable value.
fn noncopyable_copy(editor: &Editor<'_>) -> Option<Refusal> {
    let copies = |inst: &InstRef<'_>| {
        (matches!(
            inst.opcode(),
            Opcode::CopyValue | Opcode::ExplicitCopyValue | Opcode::ExplicitCopyAddr
        ) || inst.has(Flag::Copy))
            && editor.module().context.is_move_only(inst.operand_type(0))
    };
    let copy = editor.all_insts().find(copies)?;
    Some(Refusal::at(copy.id, "it copies a noncopyable value"))
}

/// Only in ownership SSA can the default of a `switch_enum` receive the payload of its one case.
fn name_last_case(editor: &mut Editor<'_>, block: Block) {
    let (cx, Some(switch)) = (editor.context(), editor.terminator(block)) else { return };
    let named = switch.members().count();
    if !switch.is(Opcode::SwitchEnum) || switch.target_count() == named {
        return;
    }
    let (ty, default) = (switch.operand_type(0), switch.target(named));
    let mut cases = cx.cases(ty).into_iter().flatten();
    if editor.params(default).iter().any(|&it| editor.ty(it) != ty)
        && let Some(last) = cases.find(|case| switch.case_position(case.name) == named)
    {
        let draft = switch.to_draft().member(Member::case(&cx, ty, last.name));
        editor.modify(switch.id, &draft);
    }
}

fn has_unknown(inst: InstRef<'_>) -> bool {
    inst.results().any(|result| inst.function.ty(result).is_unknown())
}

/// Block arguments lose their ownership, and a `switch_enum` or a failed cast no longer hands its
/// operand back.
fn drop_block_ownership(editor: &mut Editor<'_>) {
    for block in Vec::from_iter(editor.blocks()) {
        name_last_case(editor, block);
        if let (Some(tested), &[param]) = (passed_back(editor, block), editor.params(block)) {
            editor.replace_uses(param, tested);
            editor.set_params(block, &[]);
        }
        for param in editor.params(block).to_vec() {
            if Some(block) != editor.entry() && !editor.param_attributes(param).is_empty() {
                editor.set_param_attributes(param, Vec::new());
            }
        }
    }
}

/// For an instruction that changes.
fn explanation(inst: InstRef<'_>) -> Option<&'static str> {
    use Opcode::*;
    Some(match inst.opcode() {
        CopyValue | ExplicitCopyValue | UnmanagedRetainValue => {
            "is the same value, with its references counted once more"
        }
        DestroyValue | UnmanagedReleaseValue | UnmanagedAutoreleaseValue => {
            "only has to count the value's references down"
        }
        BeginBorrow
        | EndBorrow
        | Borrowed
        | MoveValue
        | EndLifetime
        | ExtendLifetime
        | UncheckedOwnershipConversion => {
            "only told the verifier who owns a value, and does nothing at run time"
        }
        Load | Store if inst.flags().is_empty() => return None,
        Load | LoadBorrow | Store | StoreBorrow => {
            "becomes a plain access, with any counting spelled out beside it"
        }
        DestructureStruct | DestructureTuple => {
            "can read each field by itself, since nothing is consumed any more"
        }
        UncheckedValueCast => "has no ownership to pass on",
        _ if inst.forwarding().is_some() => "has no ownership to pass on",
        _ => return None,
    })
}
