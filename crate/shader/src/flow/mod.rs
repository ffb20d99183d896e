//! Gives structure to any control-flow graph, copying no code but the epilogue.
//!
//! The graph's nodes pass values to each other in temporaries, or use them directly where one node
//! dominates another. [`loops`] gives every cycle a single header, [`structure`] nests the nodes in
//! constructs, and the temporaries then become those constructs' results.

mod loops;
mod shape;
mod structure;
mod tidy;

use alloc::vec::Vec;

use cranelift_entity::{EntitySet, PrimaryMap, entity_impl};
use silscope_core::{
    diagnostic::Span,
    ids::{Site, Value},
};
use smallvec::SmallVec;

use crate::{
    ir::{Editor, Region, Type, Values, Var},
    passes::{promote::promote, scopes, simplify::simplify},
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);
entity_impl!(Node, "node");

#[derive(Clone)]
pub struct NodeData {
    /// Instructions without an exit.
    pub code: Region,
    pub end: End,
    pub targets: SmallVec<[Node; 2]>,
    pub origin: Option<Site>,
    pub span: Span,
}

#[derive(Clone)]
pub enum End {
    Jump,
    /// To the first target if true.
    Branch(Value),
    /// Each target but the last has its numbers.
    Switch(Value, Vec<Vec<u32>>),
    Return(Values),
    /// Follows a trap that always fires.
    Halt,
}

/// Nothing leads to the first node, where the function starts.
#[derive(Default)]
pub struct Graph {
    pub nodes: PrimaryMap<Node, NodeData>,
    temporaries: Vec<Var>,
}

impl Graph {
    const START: Node = Node(0);

    pub fn add_node(&mut self, editor: &mut Editor) -> Node {
        let (code, origin, span) = (editor.new_region(), editor.origin, editor.span);
        self.nodes.push(NodeData { code, end: End::Halt, targets: SmallVec::new(), origin, span })
    }

    /// Ends a node, on behalf of the editor's current origin.
    pub fn finish(&mut self, editor: &Editor, node: Node, end: End, targets: &[Node]) {
        let (code, origin, span) = (self.nodes[node].code, editor.origin, editor.span);
        self.nodes[node] = NodeData { code, end, targets: targets.into(), origin, span };
    }

    /// A variable that must be stored to on every path before it is loaded.
    pub fn add_temporary(&mut self, editor: &mut Editor, name: Option<&str>, ty: Type) -> Var {
        let var = editor.add_temporary(name, ty);
        self.temporaries.push(var);
        var
    }

    /// The reachable nodes, each before its targets except along the edges that close cycles.
    fn reverse_postorder(&self) -> Vec<Node> {
        let (mut order, mut seen) = (Vec::new(), EntitySet::new());
        let mut path = alloc::vec![(Self::START, self.nodes[Self::START].targets.len())];
        while let Some((node, left)) = path.last_mut() {
            let Some(index) = left.checked_sub(1) else {
                order.push(*node);
                path.pop();
                continue;
            };
            *left = index;
            let target = self.nodes[*node].targets[index];
            if !seen.contains(target) {
                seen.insert(target);
                path.push((target, self.nodes[target].targets.len()));
            }
        }
        order.reverse();
        order
    }

    /// Fills the body of the editor's function.
    pub fn structurize(mut self, editor: &mut Editor) {
        tidy::tidy(&mut self, editor);
        let forest = loops::find(&mut self, editor);
        let is_flattened = forest.is_flattened;
        let shape = shape::Shape::of(&self, editor, forest);
        let selector = structure::build(&self, &shape, editor);
        self.temporaries.extend(scopes::spill(editor));
        if is_flattened {
            // As parameters, every one of them would be passed along every edge to the header.
            self.temporaries.drain(..).for_each(|var| editor.keep_as_local(var));
        }
        self.temporaries.push(selector);
        promote(editor, &self.temporaries);
        simplify(editor);
    }
}
