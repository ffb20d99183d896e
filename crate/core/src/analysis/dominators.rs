//! The dominator tree, by the semi-NCA algorithm, which stays near linear on any graph.

use alloc::{vec, vec::Vec};

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};

use crate::ir::{Block, Function};

/// One block dominates another if every path from the entry to the other goes through it.
pub struct Dominators {
    nodes: SecondaryMap<Block, Node>,
    preorder: Vec<Block>,
}

#[derive(Clone, Default)]
struct Node {
    parent: PackedOption<Block>,
    depth: u32,
    /// Its subtree is `preorder[first..first + size]`. An unreachable block has size 0.
    first: u32,
    size: u32,
}

impl Dominators {
    pub fn new(function: &Function) -> Self {
        let search = Search::new(function);
        let parents = search.immediate_dominators(function);
        let mut sizes = vec![1; parents.len()];
        for (child, &parent) in parents.iter().enumerate().skip(1).rev() {
            sizes[parent] += sizes[child];
        }

        let mut nodes: SecondaryMap<Block, Node> =
            SecondaryMap::with_capacity(search.numbers.capacity());
        let mut preorder = search.blocks.clone();
        // Where the next child of each node goes.
        let mut next_slot = vec![1; parents.len()];
        for (number, &block) in search.blocks.iter().enumerate() {
            let mut node = Node { size: sizes[number], ..Node::default() };
            if number > 0 {
                let parent = search.blocks[parents[number]];
                (node.parent, node.depth) = (parent.into(), nodes[parent].depth + 1);
                node.first = next_slot[parents[number]];
                next_slot[parents[number]] += node.size;
                next_slot[number] = node.first + 1;
            }
            preorder[node.first as usize] = block;
            nodes[block] = node;
        }
        Self { nodes, preorder }
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block].size > 0
    }

    /// A reachable block dominates itself. An unreachable one neither dominates nor is dominated.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (above, below) = (&self.nodes[above], &self.nodes[below]);
        below.size > 0 && (above.first..above.first + above.size).contains(&below.first)
    }

    /// The immediate dominator.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent.expand()
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.nodes[block].depth
    }

    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> {
        let mut rest = self.subtree(block).get(1..).unwrap_or_default();
        core::iter::from_fn(move || {
            let child = *rest.first()?;
            rest = &rest[self.nodes[child].size as usize..];
            Some(child)
        })
    }

    /// The blocks that a block dominates, each before those that it dominates.
    pub fn subtree(&self, block: Block) -> &[Block] {
        let node = &self.nodes[block];
        &self.preorder[node.first as usize..][..node.size as usize]
    }

    /// Every reachable block, each before those that it dominates.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// The deepest block that dominates both.
    pub fn common_dominator(&self, first: Block, second: Block) -> Option<Block> {
        core::iter::successors(Some(first), |&block| self.parent(block))
            .find(|&block| self.dominates(block, second))
    }
}

/// A depth-first search from the entry. Blocks go by the order in which it finds them.
struct Search {
    blocks: Vec<Block>,
    parents: Vec<usize>,
    numbers: SecondaryMap<Block, Option<u32>>,
}

impl Search {
    fn new(function: &Function) -> Self {
        let numbers = SecondaryMap::with_capacity(function.block_capacity());
        let mut search = Self { blocks: Vec::new(), parents: Vec::new(), numbers };
        let mut pending = Vec::from_iter(function.entry().map(|entry| (entry, 0)));
        while let Some((block, parent)) = pending.pop() {
            if search.numbers[block].is_none() {
                let number = search.blocks.len();
                search.numbers[block] = Some(number as u32);
                search.blocks.push(block);
                search.parents.push(parent);
                pending.extend(function.successors(block).rev().map(|next| (next, number)));
            }
        }
        search
    }

    fn immediate_dominators(&self, function: &Function) -> Vec<usize> {
        let count = self.blocks.len();
        let mut forest = Forest {
            ancestors: self.parents.clone(),
            lowest: (0..count).collect(),
            path: Vec::new(),
        };
        let mut semidominators = self.parents.clone();
        for number in (1..count).rev() {
            for before in
                function.predecessors(self.blocks[number]).filter_map(|it| self.numbers[it])
            {
                let candidate = forest.lowest_on_path(before as usize, number);
                semidominators[number] = semidominators[number].min(candidate);
            }
            forest.lowest[number] = semidominators[number];
        }
        let mut dominators = self.parents.clone();
        for number in 1..count {
            while dominators[number] > semidominators[number] {
                dominators[number] = dominators[dominators[number]];
            }
        }
        dominators
    }
}

/// The part of the search tree whose semidominators are known, with compressed paths.
struct Forest {
    ancestors: Vec<usize>,
    lowest: Vec<usize>,
    path: Vec<usize>,
}

impl Forest {
    /// The lowest semidominator on the way up from `start`, among blocks found after `current`.
    fn lowest_on_path(&mut self, start: usize, current: usize) -> usize {
        let mut node = start;
        while node > current && self.ancestors[node] > current {
            self.path.push(node);
            node = self.ancestors[node];
        }
        while let Some(node) = self.path.pop() {
            let ancestor = self.ancestors[node];
            self.lowest[node] = self.lowest[node].min(self.lowest[ancestor]);
            self.ancestors[node] = self.ancestors[ancestor];
        }
        self.lowest[start]
    }
}
