//! Orders and reachability in the control-flow graph.

use alloc::vec::Vec;

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::{Block, Function};

/// The blocks that the entry reaches, in reverse postorder: each comes before its successors,
/// except along back edges.
pub struct BlockOrder {
    blocks: Vec<Block>,
    /// One more than each block's position; 0 for an unreachable block.
    ranks: SecondaryMap<Block, u32>,
}

impl BlockOrder {
    pub fn new(function: &Function) -> Self {
        let mut ranks = SecondaryMap::with_capacity(function.block_capacity());
        let mut blocks = Vec::with_capacity(function.block_capacity());
        let mut stack = Vec::new();
        let mut next = function.entry();
        loop {
            if let Some(block) = next.filter(|&block| ranks[block] == 0) {
                ranks[block] = 1;
                stack.push((block, function.successors(block)));
            }
            let Some((block, successors)) = stack.last_mut() else { break };
            // Visiting the last successor first puts the first one first.
            next = successors.next_back();
            if next.is_none() {
                blocks.push(*block);
                stack.pop();
            }
        }
        blocks.reverse();
        for (rank, &block) in (1..).zip(&blocks) {
            ranks[block] = rank;
        }
        Self { blocks, ranks }
    }

    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub fn position(&self, block: Block) -> Option<usize> {
        (self.ranks[block] as usize).checked_sub(1)
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.ranks[block] != 0
    }
}

/// The blocks from which no path leaves the function. Values may leak there.
pub fn dead_end_blocks(function: &Function) -> EntitySet<Block> {
    let mut dead_ends = EntitySet::with_capacity(function.block_capacity());
    let mut pending = Vec::new();
    for block in function.blocks() {
        match function.terminator(block) {
            Some(exit) if exit.opcode().leaves_function() => pending.push(block),
            _ => _ = dead_ends.insert(block),
        }
    }
    while let Some(block) = pending.pop() {
        pending.extend(function.predecessors(block).filter(|&before| dead_ends.remove(before)));
    }
    dead_ends
}
