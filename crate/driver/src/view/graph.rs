//! The control-flow graphs of two versions, as one graph, so that both can share a layout.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Viewpoint, flow::Flow};
use crate::{
    diff::{Diff, RowKind},
    listing::{LineId, Listing},
    names::tokens,
};

/// Blocks and edges are in the order of their identities, which no step changes.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Graph {
    pub nodes: Vec<GraphNode>,
    pub edges: Vec<GraphEdge>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct GraphNode {
    /// The line of the block's label.
    pub id: LineId,
    pub before: Option<BlockSummary>,
    pub after: Option<BlockSummary>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct BlockSummary {
    pub label: String,
    pub instructions: usize,
    pub terminator: String,
    /// Whether any of its lines is not the same in the other version.
    pub changed: bool,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct GraphEdge {
    pub from: LineId,
    pub to: LineId,
    pub before: bool,
    pub after: bool,
}

impl Viewpoint<'_> {
    pub fn graph(&self) -> Graph {
        let [before, after] = self.versions();
        let mut changed = [vec![false; before.lines().len()], vec![false; after.lines().len()]];
        if before.language() == after.language() {
            for pair in Diff::new(&before, &after).rows() {
                for (changed, line) in changed.iter_mut().zip([pair.before, pair.after]) {
                    line.inspect(|&line| changed[line] = pair.kind != RowKind::Same);
                }
            }
        }
        let mut nodes: BTreeMap<LineId, [Option<BlockSummary>; 2]> = BTreeMap::new();
        let mut edges: BTreeMap<(LineId, LineId), [bool; 2]> = BTreeMap::new();
        for (side, listing) in [&before, &after].into_iter().enumerate() {
            let blocks = Flow::new(listing).blocks;
            let id = |block: usize| listing.lines()[blocks[block].lines.start].id;
            for (index, block) in blocks.iter().enumerate() {
                nodes.entry(id(index)).or_default()[side] = Some(BlockSummary {
                    label: first_word(listing, block.lines.start),
                    instructions: block.lines.len() - 1,
                    terminator: first_word(listing, block.lines.end - 1),
                    changed: changed[side][block.lines.clone()].contains(&true),
                });
                for &to in &block.successors {
                    edges.entry((id(index), id(to))).or_default()[side] = true;
                }
            }
        }
        let node = |(id, [before, after]): (_, [_; 2])| GraphNode { id, before, after };
        let edge =
            |((from, to), [before, after]): (_, [_; 2])| GraphEdge { from, to, before, after };
        Graph {
            nodes: nodes.into_iter().map(node).collect(),
            edges: edges.into_iter().map(edge).collect(),
        }
    }
}

fn first_word(listing: &Listing, line: usize) -> String {
    tokens(listing.lines()[line].text.trim_start()).next().unwrap_or_default().to_owned()
}
