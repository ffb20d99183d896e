//! Removes edges that would become needless constructs, and brings back early returns.

use alloc::vec::Vec;

use hashbrown::HashMap;
use silscope_core::ids::{Inst, Value};

use super::{End, Graph, Node};
use crate::ir::{Editor, Kind, Storage};

/// The most loads and stores that an epilogue may have and still be copied.
const MAX_EPILOGUE: usize = 96;

pub fn tidy(graph: &mut Graph, editor: &mut Editor) {
    // Targets come first, so that each rewrite sees their final form.
    for node in graph.reverse_postorder().into_iter().rev() {
        for index in 0..graph.nodes[node].targets.len() {
            let target = &graph.nodes[graph.nodes[node].targets[index]];
            if matches!(target.end, End::Jump) && editor.regions[target.code].insts.is_empty() {
                graph.nodes[node].targets[index] = target.targets[0];
            }
        }
        check_instead_of_branching(graph, editor, node);
        merge_equal_targets(graph, node);
        copy_epilogues(graph, editor, node);
    }
}

/// The trap of a node that does nothing else.
fn only_trap(graph: &Graph, editor: &Editor, node: Node) -> Option<Inst> {
    let (&last, rest) = editor.regions[graph.nodes[node].code].insts.split_last()?;
    let is_idle = |&inst: &Inst| match editor.insts[inst].kind {
        Kind::Store(var) => editor.module.vars[var].storage == Storage::Local,
        kind => matches!(kind, Kind::Pure(_) | Kind::Load(_)),
    };
    let trap = &editor.insts[last];
    let always_fires = matches!(trap.kind, Kind::TrapIf(_)) && editor.bits(trap.args[0]) == Some(1);
    (always_fires && rest.iter().all(is_idle)).then_some(last)
}

fn check_instead_of_branching(graph: &mut Graph, editor: &mut Editor, node: Node) {
    let data = graph.nodes[node].clone();
    let mut traps = data.targets.iter().map(|&target| only_trap(graph, editor, target)).enumerate();
    let Some((index, trap)) = traps.find_map(|(index, trap)| Some((index, trap?))) else { return };
    editor.at = data.code;
    editor.derive_from(trap);
    let (fails, end, targets) = match data.end {
        End::Jump => (editor.boolean(true), End::Halt, &[][..]),
        End::Branch(condition) if index == 0 => (condition, End::Jump, &data.targets[1..]),
        End::Branch(condition) => (editor.not(condition), End::Jump, &data.targets[..1]),
        _ => return,
    };
    editor.push(editor.insts[trap].kind, &[fails]);
    (graph.nodes[node].end, graph.nodes[node].targets) = (end, targets.into());
}

/// Leaves at most one edge from the node to any other.
fn merge_equal_targets(graph: &mut Graph, node: Node) {
    let data = &mut graph.nodes[node];
    if let End::Switch(_, cases) = &mut data.end {
        let default = data.targets[cases.len()];
        let (mut arms, mut positions) = (Vec::<(Node, Vec<u32>)>::new(), HashMap::new());
        for (&target, numbers) in data.targets.iter().zip(cases.drain(..)) {
            if target != default {
                let position = *positions.entry(target).or_insert(arms.len());
                if position == arms.len() {
                    arms.push((target, Vec::new()));
                }
                arms[position].1.extend(numbers);
            }
        }
        (data.targets, *cases) = arms.into_iter().unzip();
        data.targets.push(default);
    }
    data.targets.dedup();
    if data.targets.len() == 1 {
        data.end = End::Jump;
    }
}

/// SIL has one return, so an early one is a branch to it. Each such branch gets its own copy.
fn copy_epilogues(graph: &mut Graph, editor: &mut Editor, node: Node) {
    for index in 0..graph.nodes[node].targets.len() {
        let epilogue = graph.nodes[graph.nodes[node].targets[index]].clone();
        let (End::Return(values), code) = (&epilogue.end, &editor.regions[epilogue.code].insts)
        else {
            continue;
        };
        let only_moves =
            |&inst: &Inst| matches!(editor.insts[inst].kind, Kind::Load(_) | Kind::Store(_));
        if code.len() > MAX_EPILOGUE || !code.iter().all(only_moves) {
            continue;
        }
        let code = code.clone();
        let mut copy = node;
        if !matches!(graph.nodes[node].end, End::Jump) {
            copy = graph.add_node(editor);
            graph.nodes[node].targets[index] = copy;
        }
        editor.at = graph.nodes[copy].code;
        let mut copies: HashMap<Value, Value> = HashMap::new();
        let copied = |copies: &HashMap<_, _>, value: &Value| *copies.get(value).unwrap_or(value);
        for inst in code {
            let data = editor.insts[inst].clone();
            let args = Vec::from_iter(data.args.iter().map(|arg| copied(&copies, arg)));
            editor.derive_from(inst);
            let results = editor.emit(data.kind, &args, &editor.types(&data.results));
            copies.extend(data.results.into_iter().zip(results));
        }
        (editor.origin, editor.span) = (epilogue.origin, epilogue.span);
        let values = values.iter().map(|value| copied(&copies, value)).collect();
        graph.finish(editor, copy, End::Return(values), &[]);
    }
}
