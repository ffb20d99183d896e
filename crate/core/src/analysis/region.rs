//! Parts of the control-flow graph.

use alloc::vec::Vec;

use hashbrown::HashSet;

use crate::ir::{Block, Function};

/// The blocks that `start` reaches without leaving one that `is_last` accepts, in reverse
/// postorder. It costs as much as the region, however large the function is.
pub fn region_from(
    function: &Function,
    start: Block,
    is_last: impl Fn(Block) -> bool,
) -> Vec<Block> {
    let edges = |block: Block| function.successors(block).take(if is_last(block) { 0 } else { !0 });
    let mut seen: HashSet<Block> = HashSet::from_iter([start]);
    let mut stack = Vec::from([(start, edges(start))]);
    let mut blocks = Vec::new();
    while let Some((block, successors)) = stack.last_mut() {
        match successors.next_back() {
            Some(next) if seen.insert(next) => stack.push((next, edges(next))),
            Some(_) => {}
            None => {
                blocks.push(*block);
                stack.pop();
            }
        }
    }
    blocks.reverse();
    blocks
}
