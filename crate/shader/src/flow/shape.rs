//! Measures a reducible graph along its dominator tree, and decides which loop each node goes in.

use alloc::vec::Vec;

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use smallvec::SmallVec;

use super::{Graph, Node, loops::Forest};
use crate::ir::{Editor, Kind};

/// Code that only one exit of a loop reaches stays in the loop, as in `if c { ...; break }`, if it
/// has no more operations than this.
const MAX_TAIL: u32 = 12;

#[derive(Clone, Default)]
pub struct Facts {
    /// The position in reverse postorder.
    pub number: u32,
    /// The sources of its edges, those that repeat a loop aside.
    pub sources: SmallVec<[Node; 2]>,
    pub level: PackedOption<Node>,
    pub is_header: bool,
    dominator: PackedOption<Node>,
    /// These sum up the node and all that it dominates.
    pub operations: u32,
    pub branches: u32,
    has_loop: bool,
    leaving_edges: i32,
}

pub struct Shape {
    pub order: Vec<Node>,
    pub facts: SecondaryMap<Node, Facts>,
}

impl Shape {
    pub fn of(graph: &Graph, editor: &Editor, forest: Forest) -> Self {
        let order = graph.reverse_postorder();
        let mut facts = SecondaryMap::<Node, Facts>::new();
        for (number, &node) in (0..).zip(&order) {
            let (data, own) = (&graph.nodes[node], &mut facts[node]);
            let kinds = editor.regions[data.code].insts.iter().map(|&inst| editor.insts[inst].kind);
            let weight = |kind| match kind {
                Kind::Load(_) | Kind::Store(_) => 0,
                Kind::Call(_) => MAX_TAIL + 1,
                _ => 1,
            };
            (own.number, own.level) = (number, forest.level[node]);
            (own.is_header, own.has_loop) = (forest.is_header[node], forest.is_header[node]);
            (own.operations, own.branches) =
                (kinds.map(weight).sum(), (data.targets.len() > 1).into());
        }
        for &node in &order {
            for &target in &graph.nodes[node].targets {
                facts[node].leaving_edges += 1;
                facts[target].leaving_edges -= 1;
                if facts[target].number > facts[node].number {
                    facts[target].sources.push(node);
                }
            }
        }
        let mut shape = Self { order, facts };
        shape.sum_over_dominators();
        shape.pull_in_tails();
        shape
    }

    fn sum_over_dominators(&mut self) {
        for &node in &self.order {
            // From the last source, so that a ladder of branches to one node is climbed only once.
            let sources = self.facts[node].sources.iter().rev().copied();
            self.facts[node].dominator = sources.reduce(|a, b| self.common_dominator(a, b)).into();
        }
        for &node in self.order.iter().rev() {
            let Facts { dominator, operations, branches, has_loop, leaving_edges, .. } =
                self.facts[node];
            if let Some(dominator) = dominator.expand() {
                let total = &mut self.facts[dominator];
                total.operations += operations;
                total.branches += branches;
                total.has_loop |= has_loop;
                total.leaving_edges += leaving_edges;
            }
        }
    }

    fn common_dominator(&self, mut a: Node, mut b: Node) -> Node {
        while a != b {
            let later = if self.facts[a].number > self.facts[b].number { &mut a } else { &mut b };
            *later = self.facts[*later].dominator.expand().unwrap_or(Graph::START);
        }
        a
    }

    /// The innermost loop that a node is part of.
    fn own_loop(&self, node: Node) -> Option<Node> {
        if self.facts[node].is_header { Some(node) } else { self.facts[node].level.expand() }
    }

    /// Whether no path leads out of what the node dominates. Only the edge into it is unmatched.
    pub fn is_closed(&self, node: Node) -> bool {
        self.facts[node].leaving_edges == -(self.facts[node].sources.len() as i32)
    }

    fn pull_in_tails(&mut self) {
        // The nodes that each loop's exits lead to.
        let mut exits = SecondaryMap::<Node, SmallVec<[Node; 2]>>::new();
        for &node in &self.order {
            for &source in &self.facts[node].sources {
                let left = self
                    .own_loop(source)
                    .filter(|&own| Some(own) != self.facts[node].level.expand());
                if let Some(left) = left.filter(|&left| exits[left].last() != Some(&node)) {
                    exits[left].push(node);
                }
            }
        }
        let mut is_pulled = SecondaryMap::<Node, bool>::new();
        for &node in &self.order {
            let facts = &self.facts[node];
            let Some(dominator) = facts.dominator.expand() else { continue };
            let home = self.own_loop(dominator);
            let is_tail = facts.sources.len() == 1
                && !facts.has_loop
                && facts.operations + facts.branches <= MAX_TAIL
                && home != facts.level.expand()
                && home.is_some_and(|home| exits[home].len() > 1);
            if is_tail || is_pulled[dominator] {
                (self.facts[node].level, is_pulled[node]) = (home.into(), true);
            }
        }
    }
}
