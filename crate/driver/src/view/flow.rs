//! The basic blocks of a SIL listing, read from its text so that compiler logs have them too.

use std::ops::Range;

use crate::{
    listing::{Language, Listing, Role},
    names::is_value,
};

pub(super) struct Block {
    /// The label and the instructions.
    pub lines: Range<usize>,
    pub successors: Vec<usize>,
    pub predecessors: Vec<usize>,
}

pub(super) struct Flow {
    pub blocks: Vec<Block>,
}

impl Flow {
    /// Listings in other languages have no blocks.
    pub fn new(listing: &Listing) -> Self {
        let mut flow = Self { blocks: Vec::new() };
        if listing.language() != Language::Sil {
            return flow;
        }
        for (index, line) in listing.lines().iter().enumerate() {
            match (line.id.role(), flow.blocks.last_mut()) {
                (Role::Label, _) => flow.blocks.push(Block {
                    lines: index..index + 1,
                    successors: Vec::new(),
                    predecessors: Vec::new(),
                }),
                (Role::Instruction, Some(block)) => block.lines.end = index + 1,
                _ => {}
            }
        }
        for from in 0..flow.blocks.len() {
            let terminator = &listing.lines()[flow.blocks[from].lines.end - 1];
            if terminator.id.role() != Role::Instruction {
                continue;
            }
            let labels = listing.names().mentions(terminator).filter(|(name, _)| !is_value(name));
            for (_, label) in labels {
                if let Some(to) = flow.block_at(label)
                    && !flow.blocks[from].successors.contains(&to)
                {
                    flow.blocks[from].successors.push(to);
                    flow.blocks[to].predecessors.push(from);
                }
            }
        }
        flow
    }

    fn block_at(&self, line: usize) -> Option<usize> {
        self.blocks.partition_point(|block| block.lines.start <= line).checked_sub(1)
    }

    /// The lines on some path from a definition to one of its uses, in order.
    pub fn live_range(&self, definition: usize, uses: &[usize]) -> Vec<usize> {
        let Some(home) = self.block_at(definition) else { return Vec::new() };
        // For each block, the end of its lines that are live.
        let mut ends: Vec<Option<usize>> = vec![None; self.blocks.len()];
        let mut work: Vec<(usize, usize)> =
            uses.iter().filter_map(|&line| Some((self.block_at(line)?, line + 1))).collect();
        while let Some((block, end)) = work.pop() {
            if ends[block].is_none() && block != home {
                let predecessors = self.blocks[block].predecessors.iter();
                work.extend(predecessors.map(|&from| (from, self.blocks[from].lines.end)));
            }
            ends[block] = ends[block].max(Some(end));
        }
        let live = |(block, end): (usize, Option<usize>)| {
            let start = if block == home { definition } else { self.blocks[block].lines.start };
            start..end.unwrap_or(start)
        };
        ends.into_iter().enumerate().flat_map(live).collect()
    }
}
