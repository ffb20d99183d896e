//! Removes the functions that nothing in this module refers to and nothing outside it can.

use alloc::{format, vec::Vec};

use cranelift_entity::EntitySet;

use crate::{
    Context,
    history::Log,
    ir::{Editor, FuncId, Function, Imm, Item, Linkage, Module, ScopeParent},
    transform::title,
};

pub(super) fn run(module: &mut Module, log: &mut Log) {
    let Some(alive) = alive(module) else { return };
    let cx = module.context.clone();
    for id in module.function_ids().filter(|&id| !alive.contains(id)) {
        if module[id].has_body() {
            let mut editor = Editor::new(module, id, log);
            editor.because(|function| {
                format!(
                    "Nothing refers to {} any more, and no other file can.",
                    title(&cx, function)
                )
            });
            if editor.is_recording() {
                editor
                    .blocks()
                    .collect::<Vec<_>>()
                    .into_iter()
                    .for_each(|block| editor.erase_block(block));
            }
            module.remove_function(id);
        }
    }
}

/// `None` if no function is visible from outside. Such a module is an excerpt, and all of it counts.
fn alive(module: &Module) -> Option<EntitySet<FuncId>> {
    let cx = &*module.context;
    let mut pending: Vec<FuncId> =
        module.definitions().filter(|(_, it)| is_visible(cx, it)).map(|(id, _)| id).collect();
    if pending.is_empty() {
        return None;
    }
    for item in module.items() {
        pending.extend(item.referenced_functions());
        match item {
            Item::Scope(scope) if let ScopeParent::Function(id, _) = scope.parent => {
                pending.push(id)
            }
            // An attribute names a function in quotes: `[dynamic_replacement_for "f"]`.
            &Item::Function(id) => {
                let quoted = module[id]
                    .attributes
                    .iter()
                    .flat_map(|&it| cx.text(it).split('"').skip(1).step_by(2));
                pending.extend(quoted.filter_map(|name| module.find_function(cx.symbol(name))));
            }
            _ => {}
        }
    }
    let mut alive = EntitySet::new();
    while let Some(id) = pending.pop() {
        if alive.insert(id) {
            let imms = module[id].all_insts().flat_map(|inst| inst.imms());
            pending.extend(
                imms.filter_map(|imm| if let Imm::Function(id) = imm { Some(*id) } else { None }),
            );
        }
    }
    Some(alive)
}

fn is_visible(cx: &Context, function: &Function) -> bool {
    use Linkage::*;
    let is_local = matches!(
        function.linkage,
        Some(
            Private
                | Shared
                | PublicExternal
                | PackageExternal
                | HiddenExternal
                | SharedExternal
                | PrivateExternal
        )
    );
    let is_pinned = |text: &str| {
        ["used", "dynamic", "_specialize", "section"].iter().any(|it| text.starts_with(it))
    };
    !is_local || function.attributes.iter().any(|&it| is_pinned(cx.text(it)))
}
