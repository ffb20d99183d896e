//! Moving a variable from a box on the heap to the stack, if the box does not escape.
//!
//! ```text
//! %box = alloc_box ${ var Int }       %slot = alloc_stack $Int
//! %a = project_box %box, 0
//! store %x to [trivial] %a            store %x to [trivial] %slot
//! destroy_value %box                  dealloc_stack %slot
//! ```

use alloc::{format, vec::Vec};

use cranelift_entity::EntitySet;
use hashbrown::HashSet;

use super::{insts_where, is_noncopyable, mark_uninitialized};
use crate::{
    Context,
    analysis::{Liveness, dead_end_blocks},
    ir::{Block, Draft, Editor, Flag, Inst, InstRef, Opcode, Position},
    transform::{Refusal, repair_stack_nesting, subject},
    types::Type,
};

struct Plan {
    content: Type,
    projections: Vec<Inst>,
    /// The instructions that only borrow, copy, mark or release the box.
    bookkeeping: Vec<Inst>,
    /// The releases that free it.
    last_releases: Vec<Inst>,
    /// The kind of its `mark_uninitialized`.
    marker: Option<Flag>,
}

pub fn run(editor: &mut Editor<'_>) {
    let boxes = insts_where(editor, |inst| inst.is(Opcode::AllocBox));
    if boxes.is_empty() {
        return;
    }
    let (cx, dead_ends) = (editor.context(), dead_end_blocks(editor));
    let (mut liveness, mut has_changed) = (Liveness::default(), false);
    for id in boxes {
        match plan(&cx, editor.inst(id), &mut liveness, &dead_ends) {
            Ok(plan) => {
                promote(editor, id, &plan);
                has_changed = true;
            }
            Err(refusal) => refusal.report(editor, id, "stays on the heap"),
        }
    }
    if has_changed {
        repair_stack_nesting(editor);
    }
}

fn is_release(inst: InstRef<'_>) -> bool {
    use Opcode::*;
    matches!(inst.opcode(), DestroyValue | DeallocBox | StrongRelease | ReleaseValue)
}

fn plan(
    cx: &Context,
    allocation: InstRef<'_>,
    liveness: &mut Liveness,
    dead_ends: &EntitySet<Block>,
) -> Result<Plan, Refusal> {
    use Opcode::*;
    let function = allocation.function;
    let content = match cx.box_fields(allocation.result_type())[..] {
        [only] if !cx.has_unknown(only) => only,
        _ => return Err(Refusal::new("it does not hold one value of a known type")),
    };
    // A noncopyable variable may be empty when it goes out of scope.
    let marker = (function.is_ossa && is_noncopyable(cx, content)).then_some(Flag::Var);
    let mut plan = Plan {
        content,
        projections: Vec::new(),
        bookkeeping: Vec::new(),
        last_releases: Vec::new(),
        marker,
    };
    let mut aliases = Vec::from([allocation.result()]);
    while let Some(alias) = aliases.pop() {
        for user in function.users(alias) {
            match user.opcode() {
                ProjectBox => {
                    plan.projections.push(user.id);
                    continue;
                }
                MarkUninitialized => plan.marker = user.flags().iter().next(),
                BeginBorrow | CopyValue | MoveValue | EndBorrow | ExtendLifetime | DebugValue
                | StrongRetain | RetainValue => {}
                _ if is_release(user) => {}
                PartialApply => return Err(Refusal::at(user.id, "a closure captures it")),
                _ => return Err(Refusal::at(user.id, "it may escape")),
            }
            aliases.extend(user.results());
            plan.bookkeeping.push(user.id);
        }
    }
    if plan.marker.is_none() && function.is_ossa && cx.is_trivial(content) != Some(true) {
        check_filled(allocation, &plan)?;
    }
    plan.last_releases = last_releases(allocation, &plan, liveness, dead_ends)?;
    Ok(plan)
}

/// A box may be released empty without the verifier's noticing, but a slot may not be destroyed so.
fn check_filled(allocation: InstRef<'_>, plan: &Plan) -> Result<(), Refusal> {
    let function = allocation.function;
    let users = plan.projections.iter().flat_map(|&it| function.users(function.inst(it).result()));
    let empties = |user: &InstRef<'_>| user.is(Opcode::Load) && user.has(Flag::Take);
    let fills = |user: &InstRef<'_>| user.is(Opcode::Store) && user.has(Flag::Init);
    let takes = users.clone().filter(empties).count();
    if users.clone().next().is_none() || takes > 0 && takes >= users.filter(fills).count() {
        return Err(Refusal::new("it may be empty when it is released"));
    }
    Ok(())
}

/// Nothing else refers to the box, so it dies with its last use on each path.
fn last_releases(
    allocation: InstRef<'_>,
    plan: &Plan,
    liveness: &mut Liveness,
    dead_ends: &EntitySet<Block>,
) -> Result<Vec<Inst>, Refusal> {
    let function = allocation.function;
    let users = [&plan.bookkeeping[..], &plan.projections].concat();
    liveness.find_for_value(function, allocation.result(), &users);
    let is_user: HashSet<Inst> = users.iter().copied().collect();
    let (leaks, mut releases) =
        (Refusal::new("some path does not end with its release"), Vec::new());
    for &block in liveness.live_in().iter().chain([&allocation.block()]) {
        if liveness.is_live_out(function, block) {
            if function
                .successors(block)
                .any(|next| !liveness.is_live_in(next) && !dead_ends.contains(next))
            {
                return Err(leaks);
            }
            continue;
        }
        // A path that never returns may hold a reference that it does not release.
        let is_sole_owner = || {
            !users.iter().any(|&it| {
                matches!(
                    function.inst(it).opcode(),
                    Opcode::CopyValue | Opcode::StrongRetain | Opcode::RetainValue
                )
            })
        };
        match function
            .insts_backwards(block)
            .find(|inst| is_user.contains(&inst.id))
            .filter(|&it| is_release(it))
        {
            Some(release) if !dead_ends.contains(block) || is_sole_owner() => {
                releases.push(release.id)
            }
            _ if dead_ends.contains(block) => {}
            _ => return Err(leaks),
        }
    }
    Ok(releases)
}

fn promote(editor: &mut Editor<'_>, id: Inst, plan: &Plan) {
    let cx = editor.context();
    editor.because(|function| {
        format!(
            "{} is a box that nothing else gets hold of, so its variable can live on the stack.",
            subject(&cx, function.inst(id))
        )
    });
    let (allocation, at) = (editor.inst(id), Position::Before(id));
    let is_lexical = plan.bookkeeping.iter().any(|&it| editor.inst(it).has(Flag::Lexical));
    let slot = Draft { imms: allocation.imms().into(), ..Draft::alloc_stack(plan.content) }
        .flag_if(allocation.has(Flag::DynamicLifetime), Flag::DynamicLifetime)
        .flag_if(is_lexical, Flag::Lexical);
    let slot = editor.insert_value(at, slot.origin(editor.site(id)));
    let address = plan.marker.map_or(slot, |kind| mark_uninitialized(editor, slot, kind, at));

    for &release in &plan.last_releases {
        let (at, origin) = (Position::Before(release), editor.site(release));
        if !editor.inst(release).is(Opcode::DeallocBox) {
            editor.emit(at, Draft::unary(Opcode::DestroyAddr, address).origin(origin));
        }
        editor.insert(at, Draft::unary(Opcode::DeallocStack, slot).origin(origin));
    }
    for &projection in &plan.projections {
        editor.replace_uses(editor.inst(projection).result(), address);
    }
    plan.projections
        .iter()
        .chain(plan.bookkeeping.iter().rev())
        .for_each(|&inst| editor.erase(inst));
    editor.erase(id);
}
