//! Finds the nest of loops, and gives a dispatch header to each cycle that has several entries.

use alloc::{vec, vec::Vec};

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use hashbrown::HashMap;

use super::{End, Graph, Node};
use crate::ir::{Editor, Op, Type, Var};

/// Loops nested deeper than this share one header, to stay within the browser's nesting limit.
const MAX_LOOP_DEPTH: usize = 8;

/// A loop is known by its header.
pub struct Forest {
    /// The loop whose body holds each node. For a header, that is the loop around its own.
    pub level: SecondaryMap<Node, PackedOption<Node>>,
    pub is_header: SecondaryMap<Node, bool>,
    /// Whether nested loops were made to share a header, so that any value may cross its iterations.
    pub is_flattened: bool,
}

pub fn find(graph: &mut Graph, editor: &mut Editor) -> Forest {
    let order = graph.reverse_postorder();
    let (mut seen, mut closes_cycle) = (SecondaryMap::<Node, bool>::new(), SecondaryMap::new());
    for &node in &order {
        seen[node] = true;
        graph.nodes[node].targets.iter().for_each(|&target| closes_cycle[target] |= seen[target]);
    }
    let (level, is_header) = Default::default();
    let forest = Forest { level, is_header, is_flattened: false };
    let mut finder = Finder { graph, editor, forest, closes_cycle };
    finder.split(None, &order, 0);
    finder.forest
}

struct Finder<'a, 'b> {
    graph: &'a mut Graph,
    editor: &'a mut Editor<'b>,
    forest: Forest,
    closes_cycle: SecondaryMap<Node, bool>,
}

/// How to reach an entry of a cycle through its dispatch header.
#[derive(Clone, Copy)]
struct Detour {
    header: Node,
    selector: Var,
    number: u32,
}

impl Finder<'_, '_> {
    /// Finds the loops among the nodes of one body, the header aside.
    fn split(&mut self, header: Option<Node>, body: &[Node], depth: usize) {
        body.iter().for_each(|&node| self.forest.level[node] = header.into());
        let is_inside = |node| Some(node) != header && self.forest.level[node].expand() == header;
        let mut cycles = cycles(self.graph, body, &is_inside);
        let numbered = cycles.iter().enumerate();
        let cycle_of: HashMap<Node, usize> = numbered
            .flat_map(|(index, cycle)| cycle.iter().map(move |&node| (node, index)))
            .collect();
        let sources = Vec::from_iter(body.iter().copied().chain(header));

        let mut entries = vec![Vec::new(); cycles.len()];
        for source in &sources {
            for target in &self.graph.nodes[*source].targets {
                let Some(&cycle) = cycle_of.get(target) else { continue };
                let is_flattened = depth + 1 == MAX_LOOP_DEPTH && self.closes_cycle[*target];
                if cycle_of.get(source) != Some(&cycle) || is_flattened {
                    entries[cycle].push(*target);
                }
            }
        }
        let mut detours = HashMap::new();
        let headers =
            Vec::from_iter(entries.into_iter().map(|entries| self.header(entries, &mut detours)));
        self.forest.is_flattened |= depth + 1 == MAX_LOOP_DEPTH && !detours.is_empty();
        for source in sources {
            for index in 0..self.graph.nodes[source].targets.len() {
                let target = self.graph.nodes[source].targets[index];
                let Some(&detour) = detours.get(&target) else { continue };
                let stub = self.stub(detour);
                self.graph.nodes[source].targets[index] = stub;
                self.forest.level[stub] = header.into();
                if cycle_of.get(&source) == cycle_of.get(&target) {
                    cycles[cycle_of[&target]].push(stub);
                }
            }
        }
        for (inner, mut members) in headers.into_iter().zip(cycles) {
            (self.forest.level[inner], self.forest.is_header[inner]) = (header.into(), true);
            members.retain(|&node| node != inner);
            self.split(Some(inner), &members, depth + 1);
        }
    }

    fn header(&mut self, mut entries: Vec<Node>, detours: &mut HashMap<Node, Detour>) -> Node {
        entries.sort_unstable();
        entries.dedup();
        if let [only] = entries[..] {
            return only;
        }
        let first = &self.graph.nodes[entries[0]];
        (self.editor.origin, self.editor.span) = (first.origin, first.span);
        let header = self.graph.add_node(self.editor);
        let selector = self.graph.add_temporary(self.editor, Some("entry"), Type::WORD);
        self.editor.at = self.graph.nodes[header].code;
        let chosen = self.editor.load(selector, None);
        let end = match entries.len() as u32 {
            2 => End::Branch(self.editor.op_with(Op::Eq, chosen, 0)),
            count => End::Switch(chosen, (0..count - 1).map(|number| vec![number]).collect()),
        };
        self.graph.finish(self.editor, header, end, &entries);
        detours.extend(entries.into_iter().zip((0..).map(|number| Detour {
            header,
            selector,
            number,
        })));
        header
    }

    fn stub(&mut self, detour: Detour) -> Node {
        let (stub, number) = (self.graph.add_node(self.editor), self.editor.word(detour.number));
        self.editor.at = self.graph.nodes[stub].code;
        self.editor.store(detour.selector, number);
        self.graph.finish(self.editor, stub, End::Jump, &[detour.header]);
        stub
    }
}

/// The strongly connected components that hold a cycle, by Tarjan's algorithm.
fn cycles(graph: &Graph, nodes: &[Node], is_inside: &dyn Fn(Node) -> bool) -> Vec<Vec<Node>> {
    const FINISHED: usize = usize::MAX;
    // Each visited node's position on `open`.
    let mut positions: HashMap<Node, usize> = HashMap::with_capacity(nodes.len());
    let (mut cycles, mut open) = (Vec::new(), Vec::new());
    // A node, its next edge, and the lowest position that it reaches.
    let mut path: Vec<(Node, usize, usize)> = Vec::new();
    for &root in nodes {
        let mut next = Some(root).filter(|root| !positions.contains_key(root));
        loop {
            if let Some(node) = next.take() {
                positions.insert(node, open.len());
                path.push((node, 0, open.len()));
                open.push(node);
            }
            let Some((node, edge, lowest)) = path.last_mut() else { break };
            if let Some(&target) = graph.nodes[*node].targets.get(*edge) {
                *edge += 1;
                match positions.get(&target) {
                    Some(&position) => *lowest = position.min(*lowest),
                    None => next = Some(target).filter(|&target| is_inside(target)),
                }
                continue;
            }
            let (node, lowest) = (*node, *lowest);
            path.pop();
            if lowest == positions[&node] {
                positions.extend(open[lowest..].iter().map(|&member| (member, FINISHED)));
                if open.len() > lowest + 1 || graph.nodes[node].targets.contains(&node) {
                    cycles.push(open[lowest..].to_vec());
                }
                open.truncate(lowest);
            } else if let Some(parent) = path.last_mut() {
                parent.2 = parent.2.min(lowest);
            }
        }
    }
    cycles
}
