//! Nests the nodes of a reducible graph in `if`, `switch` and `loop`.
//!
//! A node is placed once all the edges into it are accounted for. Edges that are still open travel
//! outward as data: each stores its target's number in a selector, and where several meet, a guard on
//! the selector picks the code to run. Where only one is open, no guard reads the selector and its
//! stores go away, so plain ifs and loops stay plain.

use alloc::{collections::BTreeMap, vec::Vec};
use core::mem;

use silscope_core::ids::{Inst, Value};

use super::{End, Graph, Node, shape::Shape};
use crate::ir::{Editor, Exit, Kind, Op, Region, Type, Var};

/// Arms this deep take no more nodes: guards further out lay them side by side instead. With the
/// limits on loops and on merge-return's guards, this keeps within the browser's nesting limit.
const MAX_ARM_DEPTH: usize = 16;

/// For each target, by its number, how many edges to it are open. Empty where nothing falls through.
type Pending = BTreeMap<u32, usize>;

fn merge(mut a: Pending, mut b: Pending) -> Pending {
    if a.len() < b.len() {
        mem::swap(&mut a, &mut b);
    }
    b.into_iter().for_each(|(target, edges)| *a.entry(target).or_default() += edges);
    a
}

#[derive(Clone, Copy)]
struct Context {
    header: Option<Node>,
    /// False inside a switch, where naga would leave only the switch.
    can_break: bool,
    takes_nodes: bool,
    depth: usize,
}

impl Context {
    fn arm(self) -> Self {
        Self { depth: self.depth + 1, takes_nodes: self.depth + 1 < MAX_ARM_DEPTH, ..self }
    }
}

/// What can be done about a target, in order of preference.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Break,
    Continue,
    Place,
    Wait,
}

/// Gives the selector.
pub fn build(graph: &Graph, shape: &Shape, editor: &mut Editor) -> Var {
    let selector = editor.add_temporary(Some("next"), Type::WORD);
    editor.at = editor.body;
    let mut builder =
        Builder { graph, shape, editor, selector, breaks: Pending::new(), returns: Vec::new() };
    let context = Context { header: None, can_break: false, takes_nodes: true, depth: 0 };
    let pending = builder.node(Graph::START, context);
    builder.sequence(pending, context);
    builder.end_region(Exit::Unreachable);
    selector
}

struct Builder<'a, 'b> {
    graph: &'a Graph,
    shape: &'a Shape,
    editor: &'a mut Editor<'b>,
    selector: Var,
    /// The edges that have left the current loop.
    breaks: Pending,
    /// The returns inside the current loop; `None` for one that stands where a break could not.
    returns: Vec<Option<Inst>>,
}

impl Builder<'_, '_> {
    fn step(&self, (&number, &edges): (&u32, &usize), context: Context) -> Step {
        let node = self.shape.order[number as usize];
        let facts = &self.shape.facts[node];
        match facts.level.expand() == context.header {
            _ if Some(node) == context.header => Step::Continue,
            false if context.can_break => Step::Break,
            true if context.takes_nodes && edges == facts.sources.len() => Step::Place,
            _ => Step::Wait,
        }
    }

    /// Goes on in the current region for as long as some target can be dealt with there.
    fn sequence(&mut self, mut pending: Pending, context: Context) -> Pending {
        loop {
            let steps = pending.iter().map(|target| (self.step(target, context), *target.0));
            let (step, first) = steps.min().unwrap_or((Step::Wait, 0));
            let chosen: Pending = match step {
                Step::Wait => return pending,
                Step::Break => {
                    let leaves = |number: &u32, edges: &mut usize| {
                        self.step((number, edges), context) == step
                    };
                    pending.extract_if(.., leaves).collect()
                }
                _ => pending.remove_entry(&first).into_iter().collect(),
            };
            pending = match pending.is_empty() {
                true => self.take_step(step, chosen, context),
                false => self.guard(step, chosen, pending, context),
            };
        }
    }

    fn take_step(&mut self, step: Step, chosen: Pending, context: Context) -> Pending {
        match step {
            Step::Break => {
                self.breaks = merge(mem::take(&mut self.breaks), chosen);
                self.editor.exit(Exit::Loop, &[]);
            }
            Step::Continue => self.editor.exit(Exit::Continue, &[]),
            _ => {
                let number = chosen.into_keys().next().unwrap_or_default();
                return self.place(self.shape.order[number as usize], context);
            }
        }
        Pending::new()
    }

    fn guard(&mut self, step: Step, chosen: Pending, rest: Pending, context: Context) -> Pending {
        let selected = self.editor.load(self.selector, None);
        let mut condition = self.editor.boolean(false);
        for &number in chosen.keys() {
            let matches = self.editor.op_with(Op::Eq, selected, number.into());
            condition = self.editor.op(Op::Or, &[condition, matches]);
        }
        let [then, otherwise] = [(); 2].map(|()| self.editor.new_region());
        let after = mem::replace(&mut self.editor.at, then);
        let pending = self.take_step(step, chosen, context.arm());
        let pending = self.sequence(pending, context.arm());
        self.end_arm(&pending, Exit::If);
        self.editor.at = otherwise;
        // Two alternatives that go on afterwards read best as `if` and `else`.
        let is_else = !pending.is_empty() && rest.len() == 1;
        let rest = if is_else { self.sequence(rest, context.arm()) } else { rest };
        self.end_arm(&rest, Exit::If);
        self.editor.at = after;
        self.construct(Kind::If, condition, &[then, otherwise]);
        merge(pending, rest)
    }

    fn construct(&mut self, kind: Kind, operand: Value, arms: &[Region]) {
        let inst = self.editor.push(kind, &[operand]);
        self.editor.insts[inst].regions = arms.into();
    }

    fn end_arm(&mut self, pending: &Pending, exit: Exit) {
        self.end_region(if pending.is_empty() { Exit::Unreachable } else { exit });
    }

    fn end_region(&mut self, exit: Exit) {
        let last = self.editor.regions[self.editor.at].insts.last();
        if !last.is_some_and(|&last| matches!(self.editor.insts[last].kind, Kind::Exit(_))) {
            self.editor.exit(exit, &[]);
        }
    }

    fn place(&mut self, node: Node, context: Context) -> Pending {
        if !self.shape.facts[node].is_header {
            return self.node(node, context);
        }
        self.speak_for(node);
        let (inst, after) = (self.editor.construct(Kind::Loop, &[], 1), self.editor.at);
        self.editor.at = self.editor.insts[inst].regions[0];
        let (outer_breaks, outer_returns) =
            (mem::take(&mut self.breaks), mem::take(&mut self.returns));
        let depth = context.depth + 1;
        let inside = Context { header: Some(node), can_break: true, takes_nodes: true, depth };
        let pending = self.node(node, inside);
        self.sequence(pending, inside);
        self.end_region(Exit::Unreachable);
        self.editor.at = after;
        let returns = mem::replace(&mut self.returns, outer_returns);
        if self.breaks.is_empty() && !returns.is_empty() && returns.iter().all(Option::is_some) {
            self.return_after(inst, returns.into_iter().flatten(), context);
        } else if !returns.is_empty() {
            self.returns.push(None);
        }
        mem::replace(&mut self.breaks, outer_breaks)
    }

    /// A loop that is left only by returns was most likely written with breaks and one return.
    fn return_after(
        &mut self,
        repetition: Inst,
        returns: impl Iterator<Item = Inst>,
        context: Context,
    ) {
        returns.for_each(|exit| self.editor.insts[exit].kind = Kind::Exit(Exit::Loop));
        let types = self.editor.results.clone();
        let results =
            Vec::from_iter(types.into_iter().map(|ty| self.editor.add_result(repetition, ty)));
        self.return_values(&results, context);
    }

    fn return_values(&mut self, values: &[Value], context: Context) {
        let exit = self.editor.push(Kind::Exit(Exit::Return), values);
        self.returns.push(context.can_break.then_some(exit));
    }

    fn speak_for(&mut self, node: Node) {
        (self.editor.origin, self.editor.span) =
            (self.graph.nodes[node].origin, self.graph.nodes[node].span);
    }

    fn node(&mut self, node: Node, context: Context) -> Pending {
        let data = &self.graph.nodes[node];
        for inst in mem::take(&mut self.editor.regions[data.code].insts) {
            self.editor.keep(inst);
        }
        self.speak_for(node);
        let values = match &data.end {
            End::Jump => return self.edge(data.targets[0]),
            End::Branch(condition) => return self.branch(node, *condition, context),
            End::Switch(value, cases) => return self.switch(node, *value, cases, context),
            End::Return(values) => values.clone(),
            End::Halt => self.editor.undefs(&self.editor.results.clone()),
        };
        self.return_values(&values, context);
        Pending::new()
    }

    fn edge(&mut self, target: Node) -> Pending {
        let number = self.shape.facts[target].number;
        let constant = self.editor.word(number);
        self.editor.store(self.selector, constant);
        [(number, 1)].into()
    }

    /// Builds a region that takes an edge of `node`.
    fn arm(&mut self, node: Node, target: Node, exit: Exit, context: Context) -> (Region, Pending) {
        let region = self.editor.new_region();
        let after = mem::replace(&mut self.editor.at, region);
        self.speak_for(node);
        let pending = self.edge(target);
        let pending = self.sequence(pending, context);
        self.end_arm(&pending, exit);
        self.editor.at = after;
        self.speak_for(node);
        (region, pending)
    }

    /// How much code an arm that leads to this target would hold.
    fn arm_size(&self, target: Node, context: Context) -> u32 {
        let facts = &self.shape.facts[target];
        match self.step((&facts.number, &1), context.arm()) {
            Step::Break => 0,
            Step::Continue | Step::Wait => 1,
            Step::Place => 2 + facts.operations + facts.branches,
        }
    }

    fn is_plain_return(&self, target: Node, context: Context) -> bool {
        let facts = &self.shape.facts[target];
        self.step((&facts.number, &1), context.arm()) == Step::Place
            && facts.branches == 0
            && self.shape.is_closed(target)
    }

    fn branch(&mut self, node: Node, condition: Value, context: Context) -> Pending {
        let targets = &self.graph.nodes[node].targets;
        let is_swapped = self.arm_size(targets[1], context) < self.arm_size(targets[0], context);
        let (small, large) = (targets[usize::from(is_swapped)], targets[usize::from(!is_swapped)]);
        let (first, pending) = self.arm(node, small, Exit::If, context.arm());
        // After an arm that leaves, the other needs no `else`; so early exits do not pile up.
        let both_return =
            self.is_plain_return(small, context) && self.is_plain_return(large, context);
        if pending.is_empty() && !both_return {
            let condition = if is_swapped { self.editor.not(condition) } else { condition };
            let (otherwise, after) = (self.editor.new_region(), self.editor.at);
            self.editor.at = otherwise;
            self.editor.exit(Exit::If, &[]);
            self.editor.at = after;
            self.construct(Kind::If, condition, &[first, otherwise]);
            return self.edge(large);
        }
        let (second, more) = self.arm(node, large, Exit::If, context.arm());
        self.construct(
            Kind::If,
            condition,
            &if is_swapped { [second, first] } else { [first, second] },
        );
        merge(pending, more)
    }

    fn switch(
        &mut self,
        node: Node,
        value: Value,
        cases: &[Vec<u32>],
        context: Context,
    ) -> Pending {
        let inside = Context { can_break: false, ..context.arm() };
        let (mut arms, mut all) = (Vec::new(), Pending::new());
        for (index, &target) in self.graph.nodes[node].targets.iter().enumerate() {
            let (arm, pending) = self.arm(node, target, Exit::Switch, inside);
            self.editor.regions[arm].cases = cases.get(index).cloned().unwrap_or_default();
            arms.push(arm);
            all = merge(all, pending);
        }
        self.construct(Kind::Switch, value, &arms);
        all
    }
}
