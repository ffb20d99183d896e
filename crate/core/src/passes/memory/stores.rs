//! Deletes a store whose value is overwritten, or whose slot is freed, before anything can read it.
//!
//! ```text
//! store %x to %address
//! store %y to %address            store %y to %address
//! ```

use alloc::vec::Vec;

use cranelift_entity::SecondaryMap;

use super::{MOST_PLACES, Place, is_plain, may_write};
use crate::{
    Context,
    analysis::{BlockOrder, effect_of},
    ir::{Block, Editor, Effect, Function, Inst, Opcode},
};

pub(in crate::passes) fn run(editor: &mut Editor<'_>) {
    let cx = editor.context();
    // The places whose contents nothing will read.
    let mut at_start: SecondaryMap<Block, Vec<Place>> = SecondaryMap::new();
    for &block in BlockOrder::new(editor).blocks().iter().rev() {
        let mut unread = at_end(editor, &at_start, block);
        for id in editor.insts_backwards(block).map(|inst| inst.id).collect::<Vec<Inst>>() {
            step_back(editor, &cx, id, &mut unread);
            if unread.len() > MOST_PLACES {
                unread.remove(0);
            }
        }
        at_start[block] = unread;
    }
}

/// What all successors agree on. The head of a loop has not been seen yet, and agrees on nothing.
fn at_end(
    function: &Function,
    at_start: &SecondaryMap<Block, Vec<Place>>,
    block: Block,
) -> Vec<Place> {
    let mut successors = function.successors(block);
    let mut unread = successors.next().map(|first| at_start[first].clone()).unwrap_or_default();
    successors.for_each(|other| {
        unread.retain(|place| at_start[other].iter().any(|it| it.contains(place)))
    });
    unread
}

fn step_back(editor: &mut Editor<'_>, cx: &Context, id: Inst, unread: &mut Vec<Place>) {
    let inst = editor.inst(id);
    let place = |index: usize| Place::of(cx, inst.function, inst.operand(index));
    match inst.opcode() {
        Opcode::DeallocStack => unread.push(place(0)),
        Opcode::Store if is_plain(cx, inst) => {
            match place(1) {
                place if unread.iter().any(|it| it.contains(&place)) => {
                    editor.because(|_| "Nothing reads what this `store` writes before it is overwritten or freed.".into());
                    editor.erase(id);
                }
                place => unread.push(place),
            }
        }
        Opcode::Load if is_plain(cx, inst) => {
            let place = place(0);
            unread.retain(|it| !it.may_overlap(&place));
        }
        Opcode::FixLifetime | Opcode::MarkDependence => unread.clear(),
        _ if may_write(cx, inst) || effect_of(cx, inst) == Effect::Reads => unread.clear(),
        _ => {}
    }
}
