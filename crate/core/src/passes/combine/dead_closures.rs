//! Deletes a closure that is only retained and released. In ownership SSA that is the deleter's job.
//!
//! ```text
//! %c = partial_apply %f(%object)
//! strong_release %c                       release_value %object
//! ```

use alloc::{format, vec::Vec};

use hashbrown::HashSet;

use super::definitions_of_operands;
use crate::{
    Context,
    ir::{Draft, Editor, Flag, Inst, InstRef, Opcode, Position, Value},
    passes::closure::is_view,
    transform::{deleter::Deleter, subject},
};

pub(super) fn delete_if_dead(editor: &mut Editor<'_>, cx: &Context, id: Inst) {
    if editor.is_ossa {
        return;
    }
    let Some((group, held)) = idle_users(editor.inst(id)).zip(held_references(editor, cx, id))
    else {
        return;
    };
    editor.because(|function| {
        let rest =
            if held.is_empty() { "" } else { ", so what it captures is counted in its stead" };
        format!("{} is a closure that is never called{rest}.", subject(cx, function.inst(id)))
    });
    let mut sources = Vec::new();
    for &member in group.iter().rev() {
        let inst = editor.inst(member);
        sources.extend(definitions_of_operands(inst));
        let counting = match inst.opcode() {
            Opcode::StrongRetain | Opcode::RetainValue => Some(Opcode::RetainValue),
            Opcode::StrongRelease | Opcode::ReleaseValue => Some(Opcode::ReleaseValue),
            _ => None,
        };
        if let Some(opcode) = counting.filter(|_| editor.is_counted(inst.operand_type(0))) {
            for &capture in &held {
                editor.insert(
                    Position::Before(member),
                    Draft::unary(opcode, capture).origin(editor.site(member)),
                );
            }
        }
        editor.erase(member);
    }
    Deleter::default().delete_trivially_dead(editor, sources);
}

/// The closure and all that uses it, if none of that calls it or lets it escape.
fn idle_users(closure: InstRef<'_>) -> Option<Vec<Inst>> {
    use Opcode::*;
    let function = closure.function;
    let (mut group, mut views, mut dependents) =
        (Vec::from([closure.id]), Vec::from([closure.result()]), Vec::new());
    while let Some(view) = views.pop() {
        for at in function.uses(view) {
            let user = function.inst(at.user);
            match user.opcode() {
                MarkDependence if at.index == 1 => dependents.push(user.id),
                StrongRetain | StrongRelease | RetainValue | ReleaseValue | DeallocStack
                | DebugValue => group.push(user.id),
                _ if is_view(user) => {
                    group.push(user.id);
                    views.push(user.result());
                }
                _ => return None,
            }
        }
    }
    let members: HashSet<Inst> = group.iter().copied().collect();
    dependents.iter().all(|it| members.contains(it)).then_some(group)
}

/// What a closure releases when it dies, in order. `None` if some of that is in its own memory.
fn held_references(editor: &Editor<'_>, cx: &Context, id: Inst) -> Option<Vec<Value>> {
    let site = editor
        .inst(id)
        .as_apply_site()
        .filter(|site| site.conventions(cx).count() == site.arguments().len())?;
    if site.inst.has(Flag::OnStack) {
        return Some(Vec::new());
    }
    let owned = site
        .arguments()
        .iter()
        .zip(site.conventions(cx))
        .filter(|(_, param)| !param.convention.is_inout());
    let held = [site.callee()].into_iter().chain(owned.map(|(&capture, _)| capture));
    let held: Vec<Value> = held.filter(|&it| editor.is_counted(editor.ty(it))).collect();
    let is_plain = |&it: &Value| {
        !editor.ty(it).is_address()
            && cx.is_trivial(editor.ty(it)).is_some()
            && !cx.is_move_only(editor.ty(it))
    };
    held.iter().all(is_plain).then_some(held)
}
