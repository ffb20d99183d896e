//! Removes the functions that nothing in this module refers to and nothing outside it can.
//!
//! A witness table keeps its methods alive, unless every module that needs it has a copy of its
//! own. Then it keeps only those that some `witness_method` asks for.

use alloc::{format, rc::Rc, string::String, vec::Vec};

use cranelift_entity::EntitySet;
use hashbrown::HashMap;

use crate::{
    Context,
    history::Log,
    ir::{
        Block, Editor, FuncId, Function, Imm, Item, Linkage, Member, Module, Opcode, ScopeParent,
        WitnessTable,
    },
    transform::title,
};

pub(super) fn run(module: &mut Module, log: &mut Log) {
    let Some(alive) = alive(module) else { return };
    let is_dead = |id: &FuncId| module[*id].has_body() && !alive.contains(*id);
    let dead: Vec<FuncId> = module.function_ids().filter(is_dead).collect();
    let cx = module.context.clone();
    for &id in &dead {
        let mut editor = Editor::new(module, id, log);
        editor.because(|function| {
            format!("Nothing refers to {} any more, and no other file can.", title(&cx, function))
        });
        let shown: Vec<Block> = editor.blocks().filter(|_| editor.is_recording()).collect();
        shown.into_iter().for_each(|block| editor.erase_block(block));
        module.remove_function(id);
    }
    let is_gone = |id: FuncId| dead.binary_search(&id).is_ok();
    if !dead.is_empty() {
        module.retain_items(|item| match item {
            Item::WitnessTable(table)
                if table.methods.iter().any(|it| it.function.is_some_and(is_gone)) =>
            {
                drop_methods(Rc::make_mut(table), is_gone)
            }
            _ => true,
        });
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
    let mut witnesses: HashMap<Member, Vec<FuncId>> = HashMap::new();
    for item in module.items() {
        match item {
            Item::WitnessTable(table) if is_local_copy(table) => {
                table
                    .methods
                    .iter()
                    .for_each(|it| witnesses.entry(it.member).or_default().extend(it.function));
            }
            Item::Scope(scope) if let ScopeParent::Function(id, _) = scope.parent => {
                pending.push(id)
            }
            &Item::Function(id) => pending.extend(named_in_attributes(module, id)),
            _ => pending.extend(item.referenced_functions()),
        }
    }
    let mut alive = EntitySet::new();
    while let Some(id) = pending.pop() {
        if !alive.insert(id) {
            continue;
        }
        // A generic function whose body is elsewhere may look up any method.
        if !module[id].has_body()
            && module[id].signature(cx).is_none_or(|it| !it.generics.requirements.is_empty())
        {
            pending.extend(witnesses.drain().flat_map(|(_, functions)| functions));
        }
        for inst in module[id].all_insts() {
            pending.extend(
                inst.imms()
                    .iter()
                    .filter_map(|imm| if let Imm::Function(id) = imm { Some(*id) } else { None }),
            );
            if matches!(inst.opcode(), Opcode::WitnessMethod | Opcode::KeyPath) {
                pending.extend(inst.members().filter_map(|it| witnesses.remove(&it)).flatten());
            }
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

/// An attribute names a function in quotes: `[dynamic_replacement_for "f"]`.
fn named_in_attributes(module: &Module, id: FuncId) -> impl Iterator<Item = FuncId> {
    let cx = &*module.context;
    let quoted =
        module[id].attributes.iter().flat_map(|&it| cx.text(it).split('"').skip(1).step_by(2));
    quoted.filter_map(|name| module.find_function(cx.symbol(name)))
}

/// A table is kept as text, so it can be edited only if it has a line for each method.
fn is_local_copy(table: &WitnessTable) -> bool {
    let linkage =
        table.text.split_once("sil_witness_table ").and_then(|(_, rest)| rest.split(' ').next());
    matches!(linkage.and_then(Linkage::from_name), Some(Linkage::Shared | Linkage::PublicExternal))
        && table.text.lines().filter(|line| is_method(line)).count() == table.methods.len()
}

fn is_method(line: &str) -> bool {
    let code = without_comment(line).trim();
    code.starts_with("method ")
        && (code.ends_with("nil") || code.rsplit(' ').next().is_some_and(|it| it.starts_with('@')))
}

fn without_comment(line: &str) -> &str {
    line.split_once("//").map_or(line, |(code, _)| code)
}

/// Writes `nil` for the methods that are gone, and tells whether the table still says anything.
fn drop_methods(table: &mut WitnessTable, is_gone: impl Fn(FuncId) -> bool) -> bool {
    let mut methods = table.methods.iter_mut();
    let mut edit = |line: &str| {
        let gone = is_method(line)
            .then(|| methods.next()?.function.take_if(|&mut id| is_gone(id)))
            .flatten();
        match gone.and(without_comment(line).rsplit_once('@')) {
            Some((requirement, _)) => format!("{requirement}nil"),
            None => line.into(),
        }
    };
    table.text = table.text.lines().map(&mut edit).collect::<Vec<String>>().join("\n").into();
    table.methods.iter().any(|it| it.function.is_some()) || table.text.contains("associated_type ")
}
