//! Lowers the blocks of a SIL function that can be reached, and joins the edges into them.

use alloc::{boxed::Box, collections::BTreeSet, format, rc::Rc, vec::Vec};

use cranelift_entity::{EntitySet, SecondaryMap};
use silscope_core::{
    analysis::{BlockOrder, dead_end_blocks},
    diagnostic::Diagnostic,
    ids::{Block, FuncId, Site, Value},
    interpret::Trap,
    ir::{Def, Function, InstRef, Module, Name, Opcode},
    types::{Substitution, Type as SilType},
};

use super::{
    Edge, Leaf, Leaves, Lowered, Lowerer, Stop,
    shapes::{Cell, Shape},
    unsupported,
};
use crate::{
    flow::{End, Node},
    ir::Var,
};

const MAX_CALL_DEPTH: usize = 48;
const MAX_LOWERED_INSTS: usize = 1 << 22;

/// The ways out of a function or a call.
#[derive(Default)]
pub struct Exits {
    pub returns: Vec<Edge>,
    pub throws: Vec<Edge>,
}

/// One activation of a SIL function.
pub struct Frame<'s> {
    pub id: FuncId,
    pub function: &'s Function,
    pub substitution: Substitution,
    values: SecondaryMap<Value, Leaves>,
    order: BlockOrder,
    /// The positions in that order of the blocks that wait to be lowered.
    waiting: BTreeSet<usize>,
    entrances: SecondaryMap<Block, Entrance>,
    exits: Exits,
}

#[derive(Clone)]
enum Entrance {
    /// The edges found so far.
    Waiting(Vec<Edge>),
    /// The block's node, and where later edges put their arguments.
    Lowered(Node, Vec<Option<Var>>),
}

impl Default for Entrance {
    fn default() -> Self {
        Self::Waiting(Vec::new())
    }
}

impl<'s> Frame<'s> {
    pub fn new(id: FuncId, function: &'s Function, substitution: Substitution) -> Self {
        let (values, waiting, entrances, exits) = Default::default();
        Self {
            id,
            function,
            substitution,
            values,
            order: BlockOrder::new(function),
            waiting,
            entrances,
            exits,
        }
    }
}

/// The blocks from which every way that ends at all ends in a trap.
fn doomed_blocks(sil: &Module, function: &Function) -> EntitySet<Block> {
    let dead_ends = dead_end_blocks(function);
    let leading_to = |is_end: &dyn Fn(InstRef) -> bool| {
        let mut pending =
            Vec::from_iter(function.all_insts().filter(|&inst| is_end(inst)).map(InstRef::block));
        let mut blocks = EntitySet::new();
        while let Some(block) = pending.pop() {
            if dead_ends.contains(block) && !blocks.contains(block) {
                blocks.insert(block);
                pending.extend(function.predecessors(block));
            }
        }
        blocks
    };
    // Where the prelude lacks something, its `unreachable` stands for code that would have gone on.
    let unfinished = leading_to(&|inst| {
        let callee = inst.as_apply_site().and_then(|site| site.direct_callee());
        callee.is_some_and(|callee| super::is_missing(sil.context.text(sil[callee].name)))
    });
    let mut doomed = leading_to(&|inst| inst.is(Opcode::Unreachable));
    for block in unfinished.iter() {
        doomed.remove(block);
    }
    doomed
}

impl<'s> Lowerer<'_, 's> {
    /// Lowers a function's body into the graph, starting in the current node.
    pub(super) fn body(
        &mut self,
        id: FuncId,
        substitution: Substitution,
        args: Vec<Leaves>,
    ) -> Lowered<Exits> {
        let (function, key) = (&self.program.sil[id], (id, substitution));
        if self.program.chain.contains(&key) {
            return unsupported(format!(
                "`{}` is recursive, and a GPU has no call stack",
                self.program.name(id)
            ));
        }
        if self.program.chain.len() == MAX_CALL_DEPTH {
            return unsupported(format!("calls nest more than {MAX_CALL_DEPTH} deep"));
        }
        let mut frame = Frame::new(id, function, key.1.clone());
        let Some(entry) = function.entry() else { return unsupported("it has no body") };
        let caller = (self.editor.origin, self.editor.span);
        self.program.chain.push(key);
        let lowered = self
            .go_to(&mut frame, entry, args.concat().into())
            .and_then(|()| self.blocks(&mut frame));
        self.program.chain.pop();
        (self.editor.origin, self.editor.span) = caller;
        lowered.map(|()| frame.exits)
    }

    fn blocks(&mut self, frame: &mut Frame<'s>) -> Lowered {
        let (mut doomed, mut previous) = (None, 0);
        while let Some(position) = frame.waiting.pop_first() {
            if position < core::mem::replace(&mut previous, position) {
                self.program.plan.out_of_order.insert(frame.id);
            }
            let block = frame.order.blocks()[position];
            for (index, inst) in frame.function.insts(block).enumerate() {
                let site = Site { function: frame.id, inst: inst.id };
                (self.editor.origin, self.editor.span) = (Some(site), inst.span());
                let functions = self.editor.module.functions.len();
                let entered = if index == 0 { self.open_block(frame, block) } else { Ok(()) };
                match entered.and_then(|()| self.instruction(frame, inst, site)) {
                    Ok(()) => continue,
                    Err(Stop::Ended) => {}
                    Err(_)
                        if doomed
                            .get_or_insert_with(|| doomed_blocks(self.program.sil, frame.function))
                            .contains(block)
                            && self.program.lowered_insts <= MAX_LOWERED_INSTS =>
                    {
                        // A call may have left half-built code behind.
                        if inst.as_apply_site().is_some()
                            || self.editor.module.functions.len() > functions
                        {
                            self.program.plan.doomed_calls.insert(site);
                        }
                        let _: Lowered = self.trap(Trap::fatal("", ""));
                    }
                    Err(stop) => return Err(self.locate(stop, inst)),
                }
                break;
            }
        }
        Ok(())
    }

    fn locate(&self, stop: Stop, inst: InstRef) -> Stop {
        let Stop::Unsupported(reason) = stop else { return stop };
        let cx = self.program.cx;
        let what = match inst.string().filter(|_| inst.is(Opcode::Builtin)) {
            Some(name) => format!("builtin \"{}\"", cx.text(name)),
            None => format!("{}", inst.opcode()),
        };
        let chain =
            self.program.chain.iter().map(|&(id, _)| format!("`{}`", self.program.name(id)));
        let error =
            Diagnostic::error(inst.span(), format!("`{what}` cannot run on a GPU: {reason}"));
        Stop::Refused(Box::new(
            error.note(format!("reached from {}", Vec::from_iter(chain).join(", which calls "))),
        ))
    }

    fn instruction(&mut self, frame: &mut Frame<'s>, inst: InstRef<'s>, site: Site) -> Lowered {
        use Opcode::*;
        self.program.lowered_insts += 1;
        if self.program.lowered_insts > MAX_LOWERED_INSTS {
            return unsupported(format!(
                "the kernel grows beyond {MAX_LOWERED_INSTS} instructions"
            ));
        }
        match inst.opcode() {
            Apply | TryApply if self.program.plan.doomed_calls.contains(&site) => {
                self.trap(Trap::fatal("", ""))
            }
            Apply => {
                let (exits, shape) = (self.apply(frame, inst)?, self.shape(frame, inst.result())?);
                // Only `[nothrow]` gets here with any, and promises that they are not taken.
                exits.throws.into_iter().for_each(|(node, _)| self.abandon(node));
                let result = self.join(exits.returns, &shape.cells)?;
                self.define(frame, inst.result(), result)
            }
            TryApply => {
                let Exits { returns, throws } = self.apply(frame, inst)?;
                for (target, edges) in [returns, throws].into_iter().enumerate() {
                    for (node, leaves) in edges {
                        self.enter(node);
                        self.go_to(frame, inst.target(target), leaves)?;
                    }
                }
                Ok(())
            }
            Return | Throw | ThrowAddr => {
                let edge = (self.node, self.all_leaves(frame, inst.operands())?);
                // Whoever finishes the node does so on behalf of this instruction.
                self.finish(End::Halt, &[]);
                if inst.is(Return) { &mut frame.exits.returns } else { &mut frame.exits.throws }
                    .push(edge);
                Ok(())
            }
            Unreachable => self.trap(Trap::unreachable()),
            Br | CondBr => self.branch(frame, inst),
            SwitchEnum | SwitchEnumAddr => self.switch_enum(frame, inst),
            SwitchValue => self.switch_value(frame, inst),
            _ => self.value(frame, inst),
        }
    }

    pub(super) fn abandon(&mut self, node: Node) {
        self.enter(node);
        let _: Lowered = self.trap(Trap::unreachable());
    }

    pub(super) fn concrete(&self, frame: &Frame, ty: SilType) -> SilType {
        if frame.substitution.is_empty() {
            ty
        } else {
            self.program.cx.substitute_sil(ty, &frame.substitution)
        }
    }

    pub(super) fn shape(&mut self, frame: &Frame, value: Value) -> Lowered<Rc<Shape>> {
        self.program.shapes.of(self.concrete(frame, frame.function.ty(value)))
    }

    /// The shape of a value or, for an address, of what it points to.
    pub(super) fn object_shape(&mut self, frame: &Frame, value: Value) -> Lowered<Rc<Shape>> {
        self.program.shapes.of(self.concrete(frame, frame.function.ty(value)).object())
    }

    /// Constants with these bits in each cell, or `undef`.
    pub(super) fn filled(&mut self, cells: &[Cell], bits: Option<u128>) -> Leaves {
        let leaf = |cell: &Cell| match cell.ty {
            Some(ty) => Leaf::Scalar(self.editor.literal(ty, bits)),
            None => bits.map_or(Leaf::Foreign, Leaf::Number),
        };
        cells.iter().map(leaf).collect()
    }

    pub(super) fn leaves(&mut self, frame: &Frame, value: Value) -> Lowered<Leaves> {
        if frame.function.def(value) != Def::Undef {
            return Ok(frame.values[value].clone());
        }
        let shape = self.shape(frame, value)?;
        Ok(self.filled(&shape.cells, None))
    }

    pub(super) fn all_leaves(&mut self, frame: &Frame, values: &[Value]) -> Lowered<Leaves> {
        let mut all = Leaves::new();
        for &value in values {
            all.extend(self.leaves(frame, value)?);
        }
        Ok(all)
    }

    pub(super) fn leaf(&mut self, frame: &Frame, value: Value) -> Lowered<Leaf> {
        self.leaves(frame, value)?.pop().map_or_else(|| unsupported("its operand is empty"), Ok)
    }

    pub(super) fn scalar(&mut self, frame: &Frame, value: Value) -> Lowered<Value> {
        let leaf = self.leaf(frame, value)?;
        self.materialize(&leaf)
    }

    /// Every value passes this check, so that nothing downstream meets a scalar of the wrong type.
    pub(super) fn define(&mut self, frame: &mut Frame, value: Value, leaves: Leaves) -> Lowered {
        let shape = self.shape(frame, value)?;
        if !self.fits(&leaves, &shape.cells) {
            return unsupported(format!(
                "the layout of `{}` is not known",
                self.program.cx.type_text(shape.ty)
            ));
        }
        if let Name::Text(name) = frame.function.name_of_value(value) {
            self.name(&leaves, &shape, self.program.cx.text(name));
        }
        frame.values[value] = leaves;
        Ok(())
    }

    pub(super) fn fits(&self, leaves: &[Leaf], cells: &[Cell]) -> bool {
        let fits = |(leaf, cell): (&Leaf, &Cell)| match *leaf {
            Leaf::Scalar(value) => cell.ty.is_none_or(|ty| ty == self.editor.ty(value)),
            Leaf::Place { .. } => cell.ty == Some(super::shapes::POINTER),
            Leaf::Closure(_) => cell.ty == Some(super::shapes::FUNCTION),
            _ => true,
        };
        leaves.len() == cells.len() && leaves.iter().zip(cells).all(fits)
    }

    pub(super) fn go_to(&mut self, frame: &mut Frame, block: Block, leaves: Leaves) -> Lowered {
        let cells = self.param_cells(frame, block)?;
        let leaves = if cells.is_empty() { Leaves::new() } else { leaves };
        if !self.fits(&leaves, &cells) {
            return unsupported("its arguments do not fit the block that takes them");
        }
        match &mut frame.entrances[block] {
            Entrance::Waiting(edges) => {
                edges.push((self.node, leaves));
                frame.waiting.extend(frame.order.position(block));
                Ok(())
            }
            Entrance::Lowered(node, homes) => self.jump(*node, homes, &leaves),
        }
    }

    fn param_cells(&mut self, frame: &Frame, block: Block) -> Lowered<Vec<Cell>> {
        let mut cells = Vec::new();
        for &param in frame.function.params(block) {
            cells.extend(&self.shape(frame, param)?.cells);
        }
        Ok(cells)
    }

    fn open_block(&mut self, frame: &mut Frame, block: Block) -> Lowered {
        let Entrance::Waiting(edges) = core::mem::take(&mut frame.entrances[block]) else {
            return Ok(());
        };
        let (cells, position) = (self.param_cells(frame, block)?, frame.order.position(block));
        let comes_later = |source| frame.order.position(source) >= position;
        let mut sources = frame.function.predecessors(block);
        let expects_more = match self.program.plan.out_of_order.contains(&frame.id) {
            true => sources.count() > 1,
            false => sources.any(comes_later),
        };
        let mut leaves = if expects_more || edges.len() > 1 {
            let (homes, leaves) = self.merge(edges, &cells, expects_more)?;
            frame.entrances[block] = Entrance::Lowered(self.node, homes);
            leaves
        } else {
            self.join(edges, &cells)?
        };
        for &param in frame.function.params(block) {
            let own = leaves.drain(..self.shape(frame, param)?.cells.len()).collect();
            self.define(frame, param, own)?;
        }
        Ok(())
    }

    /// Goes on where these edges meet, with whichever value the one taken has passed.
    pub(super) fn join(&mut self, mut edges: Vec<Edge>, cells: &[Cell]) -> Lowered<Leaves> {
        if edges.len() > 1 {
            return self.merge(edges, cells, false).map(|(_, leaves)| leaves);
        }
        let (node, leaves) = edges.pop().ok_or(Stop::Ended)?;
        self.enter(node);
        Ok(leaves)
    }

    /// A cell needs a temporary unless all edges are known and agree on it.
    fn merge(
        &mut self,
        edges: Vec<Edge>,
        cells: &[Cell],
        expects_more: bool,
    ) -> Lowered<(Vec<Option<Var>>, Leaves)> {
        if !edges.iter().all(|(_, leaves)| self.fits(leaves, cells)) {
            return unsupported("values of different types meet here");
        }
        let (mut homes, mut leaves) = (Vec::new(), Leaves::new());
        for (index, cell) in cells.iter().enumerate() {
            let first = &edges[0].1[index];
            let agree = !expects_more && edges.iter().all(|(_, leaves)| leaves[index] == *first);
            let has_text = edges.iter().any(|(_, leaves)| matches!(leaves[index], Leaf::Text(_)));
            let ty = cell.ty.filter(|_| !agree && (expects_more || !has_text));
            homes.push(ty.map(|ty| self.graph.add_temporary(&mut self.editor, None, ty)));
            leaves.push(if agree { first.clone() } else { Leaf::Foreign });
        }
        let meeting = self.new_node();
        for (node, passed) in edges {
            self.enter(node);
            self.jump(meeting, &homes, &passed)?;
        }
        self.enter(meeting);
        for (leaf, home) in leaves.iter_mut().zip(&homes) {
            if let Some(home) = *home {
                *leaf = Leaf::Scalar(self.editor.load(home, None));
            }
        }
        Ok((homes, leaves))
    }

    fn jump(&mut self, to: Node, homes: &[Option<Var>], leaves: &[Leaf]) -> Lowered {
        self.store_cells(homes, leaves)?;
        self.finish(End::Jump, &[to]);
        Ok(())
    }
}
