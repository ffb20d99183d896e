//! Which functions refer to which.

use alloc::vec::Vec;

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::{FuncId, Module};

pub struct CallGraph {
    bottom_up: Vec<FuncId>,
    recursive: EntitySet<FuncId>,
    references: SecondaryMap<FuncId, u32>,
}

impl CallGraph {
    pub fn new(module: &Module) -> Self {
        let mut graph = Self {
            bottom_up: Vec::new(),
            recursive: EntitySet::new(),
            references: SecondaryMap::new(),
        };
        let mut callees: SecondaryMap<FuncId, Vec<FuncId>> = SecondaryMap::new();
        for (id, function) in module.definitions() {
            let referenced = function.all_insts().filter_map(|inst| inst.referenced_function());
            callees[id] = referenced.filter(|&callee| module[callee].has_body()).collect();
            for &callee in &callees[id] {
                graph.references[callee] += 1;
            }
        }
        let mut search = Search::default();
        for (root, _) in module.definitions() {
            search.visit(root, &callees, &mut graph);
        }
        graph
    }

    /// The functions that have a body, each after those it refers to, cycles apart.
    pub fn bottom_up(&self) -> &[FuncId] {
        &self.bottom_up
    }

    /// Whether it can reach itself.
    pub fn is_recursive(&self, function: FuncId) -> bool {
        self.recursive.contains(function)
    }

    /// How many instructions refer to it.
    pub fn reference_count(&self, function: FuncId) -> u32 {
        self.references[function]
    }
}

/// Tarjan's search for strongly connected components, without recursion.
#[derive(Default)]
struct Search {
    /// The lowest position in `open` that a function reaches, plus one. 0 before its visit.
    lowest: SecondaryMap<FuncId, usize>,
    open: Vec<FuncId>,
}

const CLOSED: usize = usize::MAX;

impl Search {
    fn visit(
        &mut self,
        root: FuncId,
        callees: &SecondaryMap<FuncId, Vec<FuncId>>,
        graph: &mut CallGraph,
    ) {
        let mut path = Vec::new();
        if self.lowest[root] == 0 {
            path.push((root, self.open(root), 0));
        }
        while let Some((function, position, next)) = path.last_mut() {
            let (function, position) = (*function, *position);
            match callees[function].get(*next) {
                Some(&callee) if self.lowest[callee] == 0 => {
                    path.push((callee, self.open(callee), 0));
                }
                Some(&callee) => {
                    *next += 1;
                    self.lowest[function] = self.lowest[function].min(self.lowest[callee]);
                }
                None => {
                    path.pop();
                    if self.lowest[function] == position + 1 {
                        self.close(position, callees[function].contains(&function), graph);
                    }
                }
            }
        }
    }

    fn open(&mut self, function: FuncId) -> usize {
        self.open.push(function);
        self.lowest[function] = self.open.len();
        self.open.len() - 1
    }

    fn close(&mut self, position: usize, calls_itself: bool, graph: &mut CallGraph) {
        let is_cycle = calls_itself || self.open.len() > position + 1;
        for member in self.open.drain(position..).rev() {
            self.lowest[member] = CLOSED;
            graph.bottom_up.push(member);
            if is_cycle {
                graph.recursive.insert(member);
            }
        }
    }
}
