//! Natural loops. A loop goes by its header: the block that dominates it and that it jumps back to.

use alloc::vec::Vec;
use core::iter::successors;

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};

use super::Dominators;
use crate::ir::{Block, Function};

/// A cycle with several entries is no loop of its own here.
#[derive(Default)]
pub struct Loops {
    headers: Vec<Block>,
    innermost: SecondaryMap<Block, PackedOption<Block>>,
    parents: SecondaryMap<Block, PackedOption<Block>>,
    depths: SecondaryMap<Block, u32>,
}

impl Loops {
    pub fn new(function: &Function, dominators: &Dominators) -> Self {
        let mut loops = Self::default();
        // Leads from a block towards the header of the largest loop found around it so far.
        let mut around = SecondaryMap::new();
        let mut pending = Vec::new();
        for &header in dominators.preorder().iter().rev() {
            pending.extend(
                function.predecessors(header).filter(|&it| dominators.dominates(header, it)),
            );
            if !pending.is_empty() {
                loops.headers.push(header);
                loops.innermost[header] = header.into();
            }
            while let Some(block) = pending.pop() {
                let block = outermost(&mut around, block);
                if block != header {
                    around[block] = header.into();
                    let link = if loops.innermost[block].is_some() {
                        &mut loops.parents
                    } else {
                        &mut loops.innermost
                    };
                    link[block] = header.into();
                    pending.extend(
                        function.predecessors(block).filter(|&it| dominators.is_reachable(it)),
                    );
                }
            }
        }
        for &header in loops.headers.iter().rev() {
            loops.depths[header] =
                loops.parent(header).map_or(0, |parent| loops.depths[parent] + 1);
        }
        loops
    }

    /// Each comes before that of the loop around it.
    pub fn headers(&self) -> &[Block] {
        &self.headers
    }

    pub fn innermost(&self, block: Block) -> Option<Block> {
        self.innermost[block].expand()
    }

    pub fn parent(&self, header: Block) -> Option<Block> {
        self.parents[header].expand()
    }

    /// The loops that a block is in, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Block> {
        successors(self.innermost(block), |&header| self.parent(header))
    }

    pub fn contains(&self, header: Block, block: Block) -> bool {
        self.around(block).find(|&it| self.depths[it] <= self.depths[header]) == Some(header)
    }
}

fn outermost(around: &mut SecondaryMap<Block, PackedOption<Block>>, start: Block) -> Block {
    let last = successors(Some(start), |&block| around[block].expand()).last().unwrap_or(start);
    let mut block = start;
    while let Some(next) = around[block].expand() {
        around[block] = last.into();
        block = next;
    }
    last
}
