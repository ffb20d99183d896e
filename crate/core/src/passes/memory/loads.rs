//! Replaces a load by the value that an earlier store or load has shown to be there.
//!
//! ```text
//! store %x to %address            store %x to %address
//! %y = load %address              use %x
//! use %y
//! ```

use alloc::{format, vec::Vec};

use cranelift_entity::SecondaryMap;

use super::{MOST_PLACES, Place, is_plain, may_write};
use crate::{
    Context,
    analysis::BlockOrder,
    ir::{Block, Draft, Editor, Function, Inst, Opcode, Position, Value},
    transform::subject,
};

/// What places are known to hold.
type Contents = Vec<(Place, Value)>;

pub(in crate::passes) fn run(editor: &mut Editor<'_>) {
    let cx = editor.context();
    let mut at_end: SecondaryMap<Block, Contents> = SecondaryMap::new();
    for &block in BlockOrder::new(editor).blocks() {
        let mut known = at_start(editor, &at_end, block);
        for id in editor.insts(block).map(|inst| inst.id).collect::<Vec<Inst>>() {
            let inst = editor.inst(id);
            match inst.opcode() {
                Opcode::Load if is_plain(&cx, inst) => {
                    let place = Place::of(&cx, editor, inst.operand(0));
                    match known.iter().rfind(|(whole, _)| whole.contains(&place)) {
                        Some((whole, value)) => {
                            forward(editor, &cx, id, *value, &place.path[whole.path.len()..])
                        }
                        None => known.push((place, inst.result())),
                    }
                }
                Opcode::Store if is_plain(&cx, inst) => {
                    let place = Place::of(&cx, editor, inst.operand(1));
                    known.retain(|(other, _)| !other.may_overlap(&place));
                    known.push((place, inst.operand(0)));
                }
                _ if may_write(&cx, inst) => known.clear(),
                _ => {}
            }
            if known.len() > MOST_PLACES {
                known.remove(0);
            }
        }
        at_end[block] = known;
    }
}

/// What all predecessors agree on. The end of a loop has not been seen yet, and agrees on nothing.
fn at_start(function: &Function, at_end: &SecondaryMap<Block, Contents>, block: Block) -> Contents {
    let mut predecessors = function.predecessors(block);
    let mut known = predecessors.next().map(|first| at_end[first].clone()).unwrap_or_default();
    predecessors.for_each(|other| known.retain(|fact| at_end[other].contains(fact)));
    known
}

fn forward(editor: &mut Editor<'_>, cx: &Context, load: Inst, whole: Value, path: &[u32]) {
    let field = |ty, &index: &u32| Some(cx.fields(ty)?.get(index as usize)?.ty);
    if path.iter().try_fold(editor.ty(whole), field) != Some(editor.inst(load).result_type()) {
        return;
    }
    editor.because(|function| {
        let (load, whole) = (subject(cx, function.inst(load)), function.value_name(cx, whole));
        format!("{load} is read from memory that still holds {whole}.")
    });
    let value = path.iter().fold(whole, |value, &index| {
        let part =
            Draft::field(cx, value, editor.ty(value), index as usize).origin(editor.site(load));
        editor.insert_value(Position::Before(load), part)
    });
    editor.replace_uses(editor.inst(load).result(), value);
    editor.erase(load);
}
