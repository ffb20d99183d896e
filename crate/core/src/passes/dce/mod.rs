//! Dead code elimination.
//!
//! ```text
//! %copy = copy_value %x                 return %r
//! %sum = builtin "add_Int32"(%a, %b)
//! destroy_value %copy
//! return %r
//! ```
//!
//! The [`Deleter`] takes what is only destroyed, and [`unneeded`] finds what only other dead code
//! uses, around loops too.

mod unneeded;

use alloc::{format, vec::Vec};

use self::unneeded::Unneeded;
use crate::{
    Context,
    analysis::{BlockOrder, could_notice_release},
    ir::{Block, Draft, Editor, Flag, Function, Inst, InstRef, Opcode, Ownership, Position, Value},
    transform::{
        cfg, debug_info,
        deleter::{Deleter, Repair, Verdict, judge},
        subject,
    },
};

/// Each kind of deletion can make work for the others, but seldom more than once.
const ROUNDS: usize = 8;

pub(super) fn run(editor: &mut Editor<'_>) {
    let cx = editor.context();
    for _ in 0..ROUNDS {
        sweep(editor, &cx);
        if !(delete_scopes(editor, &cx) | delete_ended_params(editor, &cx)) {
            break;
        }
    }
    if editor.is_recording() {
        report_kept(editor);
    }
}

fn sweep(editor: &mut Editor<'_>, cx: &Context) {
    let order = BlockOrder::new(editor);
    cfg::remove_unreachable_blocks(editor, &order);
    let unneeded = Unneeded::find(cx, editor, order.blocks());
    for &branch in &unneeded.branches {
        editor.because(|_| "Nothing that is needed depends on which way this branch goes.".into());
        let arms: Vec<Block> = editor.successors(editor.inst(branch).block()).collect();
        editor.modify(branch, &Draft::branch(arms[0], []));
    }
    // Users go first, so that what describes them can fall back on their operands.
    for &inst in &unneeded.insts {
        editor.because(|function| match function.inst(inst).opcode() {
            Opcode::CondFail => {
                "This check never fails: its condition is the constant false.".into()
            }
            Opcode::FixLifetime => "There is no need to keep alive what nothing else uses.".into(),
            _ => format!(
                "{} has no effect, and nothing that is needed uses it.",
                subject(cx, function.inst(inst))
            ),
        });
        debug_info::salvage(editor, inst);
        editor.inst(inst).results().for_each(|result| debug_info::erase_uses(editor, result));
        editor.erase(inst);
    }
    for &(block, param) in &unneeded.params {
        editor.because(|function| {
            format!("Nothing that is needed uses the argument {}.", function.value_name(cx, param))
        });
        debug_info::erase_uses(editor, param);
        editor.retain_params(block, |it| it != param);
    }
    if !unneeded.branches.is_empty() {
        cfg::remove_unreachable_blocks(editor, &BlockOrder::new(editor));
    }
}

/// Deletes what is only destroyed or ended, and tells whether there was any.
fn delete_scopes(editor: &mut Editor<'_>, cx: &Context) -> bool {
    let opens_scope = |inst: &InstRef<'_>| {
        editor.is_ossa
            || inst.has(Flag::OnStack)
            || matches!(inst.opcode(), Opcode::AllocStack | Opcode::BeginAccess)
    };
    let candidates: Vec<Inst> =
        editor.all_insts().filter(opens_scope).map(|inst| inst.id).collect();
    let mut deleter = Deleter::explaining();
    let mut changed = false;
    for inst in candidates.into_iter().rev() {
        changed |= deleter.track_if_dead(editor, inst) || delete_empty_scope(editor, cx, inst);
        deleter.clean_up(editor);
    }
    changed
}

/// Outside ownership SSA the deleter leaves every scope, but a slot or an access owns nothing.
fn delete_empty_scope(editor: &mut Editor<'_>, cx: &Context, id: Inst) -> bool {
    let inst = editor.inst(id);
    let ends =
        |user: InstRef<'_>| matches!(user.opcode(), Opcode::DeallocStack | Opcode::EndAccess);
    let is_empty = editor.has_inst(id)
        && !editor.is_ossa
        && (inst.is(Opcode::BeginAccess) || inst.is(Opcode::AllocStack) && inst.imms().is_empty())
        && editor.users(inst.result()).all(ends);
    if is_empty {
        editor.because(|function| {
            format!("{} is neither read nor written.", subject(cx, function.inst(id)))
        });
        Deleter::default().force_delete(editor, id, Repair::Nothing);
    }
    is_empty
}

/// Deletes the block arguments that are at once destroyed, or that only end a borrow. The
/// predecessors then do that.
fn delete_ended_params(editor: &mut Editor<'_>, cx: &Context) -> bool {
    let blocks: Vec<Block> = editor.blocks().filter(|_| editor.is_ossa).collect();
    let mut changed = false;
    for block in blocks.into_iter().rev() {
        while let Some((index, end)) = ended_param(cx, editor, block) {
            let param = editor.params(block)[index];
            editor.because(|function| {
                format!(
                    "The argument {} arrives only to be ended, so each predecessor ends it.",
                    function.value_name(cx, param)
                )
            });
            for jump in editor.incoming(block).to_vec() {
                let value = editor.inst(jump).operand(index);
                if editor.ownership(value) != Ownership::None || cx.is_move_only(editor.ty(value)) {
                    editor.insert(Position::Before(jump), Draft::unary(end, value));
                }
            }
            for user in editor.uses(param).map(|at| at.user).collect::<Vec<Inst>>() {
                Deleter::default().force_delete_with_users(editor, user);
            }
            editor.retain_params(block, |it| it != param);
            changed = true;
        }
    }
    changed
}

fn ended_param(cx: &Context, function: &Function, block: Block) -> Option<(usize, Opcode)> {
    let jumps = function.incoming(block);
    if jumps.is_empty() || !jumps.iter().all(|&jump| function.inst(jump).is(Opcode::Br)) {
        return None;
    }
    let params = function.params(block);
    let only = |value: Value, end: Opcode| {
        function.users(value).all(|it| it.is(end) || it.opcode().is_debug())
    };
    let is_ended_borrow = |&param: &Value| {
        let wrapper = cfg::borrowed_from(function, param).map(|it| function.inst(it).result());
        function.opens_borrow_scope(param)
            && wrapper.map_or_else(
                || only(param, Opcode::EndBorrow),
                |it| function.uses(param).count() == 1 && only(it, Opcode::EndBorrow),
            )
    };
    // An inner borrow names the outer one, so it goes first.
    if let Some(index) = params.iter().position(is_ended_borrow) {
        return Some((index, Opcode::EndBorrow));
    }
    let first = function
        .insts(block)
        .find(|&inst| could_notice_release(cx, inst) || inst.is(Opcode::EndBorrow))?;
    let index =
        params.iter().position(|&it| first.is(Opcode::DestroyValue) && first.operand(0) == it)?;
    let borrows = params.iter().any(|&it| function.ownership(it) == Ownership::Guaranteed);
    (!borrows && only(params[index], Opcode::DestroyValue)).then_some((index, Opcode::DestroyValue))
}

fn report_kept(editor: &mut Editor<'_>) {
    let kept = editor.all_insts().filter_map(|inst| {
        match judge(editor.module(), inst, Repair::Lifetimes) {
            Verdict::Kept(refusal) => Some((inst.id, refusal)),
            _ => None,
        }
    });
    for (inst, refusal) in kept.collect::<Vec<_>>() {
        refusal.report(editor, inst, "is never used, but stays");
    }
}
