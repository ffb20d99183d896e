//! The one way to change a function. It logs each change with its reason.

use alloc::{rc::Rc, string::String, vec::Vec};
use core::ops::Deref;

use smallvec::SmallVec;

use super::{
    Block, Def, Draft, FuncId, Function, Inst, Location, Module, Name, Ownership, Results, Site,
    Use, Value,
};
use crate::{
    Context,
    history::{ChangeKind, Log},
    infer,
    types::{Attribute, Type},
};

/// A place between instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Before(Inst),
    After(Inst),
    Start(Block),
    /// After the block's last instruction, so for a block that has no terminator yet.
    End(Block),
}

/// Reads as the [`Function`] it edits. Call [`because`](Self::because) before each group of
/// changes. The function is copied on the first change, if a snapshot shares it.
pub struct Editor<'a> {
    module: &'a mut Module,
    id: FuncId,
    log: &'a mut Log,
}

impl Deref for Editor<'_> {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.module[self.id]
    }
}

impl<'a> Editor<'a> {
    pub fn new(module: &'a mut Module, id: FuncId, log: &'a mut Log) -> Self {
        Self { module, id, log }
    }

    pub fn id(&self) -> FuncId {
        self.id
    }

    pub fn module(&self) -> &Module {
        self.module
    }

    /// The context, in a form that can be held across changes.
    pub fn context(&self) -> Rc<Context> {
        Rc::clone(&self.module.context)
    }

    /// For adding or editing another function in the middle of a rewrite. Call `because` again
    /// before the next change to this one.
    pub fn module_and_log(&mut self) -> (&mut Module, &mut Log) {
        (self.module, self.log)
    }

    pub fn site(&self, inst: Inst) -> Site {
        Site { function: self.id, inst }
    }

    pub fn is_recording(&self) -> bool {
        self.log.is_recording()
    }

    /// Starts a rewrite. The reason is built only if history is recorded.
    pub fn because(&mut self, reason: impl FnOnce(&Function) -> String) {
        let module = &*self.module;
        self.log.offer_snapshot(|| Rc::new(module.clone()));
        self.log.begin(self.id, || reason(&module[self.id]));
    }

    /// Records why an instruction is left alone.
    pub fn refuse(
        &mut self,
        about: Inst,
        obstacle: Option<Inst>,
        reason: impl FnOnce(&Function) -> String,
    ) {
        let function = &self.module[self.id];
        self.log.refuse(Site { function: self.id, inst: about }, obstacle, || reason(function));
    }

    /// The function's public fields: its type, attributes and so on.
    pub fn header(&mut self) -> &mut Function {
        self.function()
    }

    fn function(&mut self) -> &mut Function {
        let function = self.module.function_mut(self.id);
        function.is_edited = true;
        function
    }

    /// Adds an instruction. It takes its span from its origin or else its neighbour, and its
    /// results get new numbers and the ownership that its operands now give them.
    pub fn insert(&mut self, position: Position, draft: Draft) -> Inst {
        let (block, after) = self.resolve(position);
        let neighbour = match position {
            Position::Before(inst) => Some(inst),
            _ => after.or(self.first_inst(block)),
        };
        let (mut span, mut location) = match neighbour.map(|inst| self.inst(inst)) {
            Some(neighbour) => (neighbour.span(), neighbour.location()),
            None => (self.block_span(block), Location::default()),
        };
        if let Some(site) = draft.origin {
            let origin = self.module[site.function].inst(site.inst);
            span = if origin.span().is_nowhere() { span } else { origin.span() };
            // A scope belongs to one function.
            location = if site.function == self.id { origin.location() } else { location };
        }

        let cx = self.context();
        let function = self.function();
        let inst = function.make_inst(&draft, span, location);
        function.place_inst(inst, block, after);
        let is_inferred =
            draft.result_types.is_empty() && draft.opcode.row().results != Results::Zero;
        let types = match is_inferred {
            true => infer::result_types(&cx, function.inst(inst)),
            false => draft.result_types,
        };
        function.make_results(inst, types.into_iter().map(|ty| (ty, None)));
        function.derive_ownership(&cx, inst);
        self.log.record(inst, ChangeKind::Created { from: draft.origin });
        inst
    }

    /// Adds an instruction and gives its first result.
    pub fn insert_value(&mut self, position: Position, draft: Draft) -> Value {
        let inst = self.insert(position, draft);
        self.inst(inst).result()
    }

    /// Changes an instruction in place. It keeps its id and its results, with their names and uses;
    /// they take the draft's result types if it has any.
    pub fn modify(&mut self, inst: Inst, draft: &Draft) {
        let cx = self.context();
        let function = self.function();
        function.detach(inst);
        function.fill(inst, draft);
        for (result, &ty) in function.inst(inst).results().zip(&draft.result_types) {
            function.assign_type(result, ty);
        }
        function.derive_ownership(&cx, inst);
        self.log.record(inst, ChangeKind::Modified);
    }

    /// Removes an instruction. What still uses its results must go too, or be given others.
    pub fn erase(&mut self, inst: Inst) {
        if self.has_inst(inst) {
            let function = self.function();
            function.detach(inst);
            function.unplace_inst(inst);
            self.log.record(inst, ChangeKind::Erased);
        }
    }

    pub fn move_to(&mut self, inst: Inst, position: Position) {
        let (block, after) = self.resolve(position);
        if after != Some(inst) {
            let function = self.function();
            function.unplace_inst(inst);
            function.place_inst(inst, block, after);
            self.log.record(inst, ChangeKind::Moved);
        }
    }

    pub fn set_operand(&mut self, at: Use, value: Value) {
        self.function().assign_operand(at.user, at.index, value);
        self.log.record(at.user, ChangeKind::Modified);
    }

    /// Makes every use of `old` a use of `new`.
    pub fn replace_uses(&mut self, old: Value, new: Value) {
        if old == new {
            return;
        }
        if let Def::Result(inst) = self.def(old) {
            let by = self.defining_inst(new).map(|by| by.id);
            self.log.record(inst, ChangeKind::Replaced { by });
        }
        loop {
            let Some(at) = self.uses(old).next() else { break };
            self.set_operand(at, new);
        }
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.function().make_undef(ty)
    }

    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.function().assign_type(value, ty);
    }

    /// For a block argument, or a result whose operands were not final when it was inserted.
    pub fn set_ownership(&mut self, value: Value, ownership: Ownership) {
        self.function().assign_ownership(value, ownership);
    }

    pub fn set_param_attributes(&mut self, param: Value, attributes: Vec<Attribute>) {
        self.function().assign_param_attributes(param, attributes);
    }

    /// No other value of the function may still have the name.
    pub fn set_name(&mut self, value: Value, name: Name) {
        self.function().assign_name(value, Some(name));
    }

    /// Adds an empty block after another, or else at the end.
    pub fn add_block(&mut self, after: Option<Block>) -> Block {
        let after = after.or(self.last_block());
        let span = after.map_or(self.span, |after| self.block_span(after));
        let function = self.function();
        let block = function.make_block(None);
        function.place_block(block, after, span);
        block
    }

    /// Moves a block in the printed order: after another, or else first, where it is the entry.
    pub fn move_block(&mut self, block: Block, after: Option<Block>) {
        if after != Some(block) {
            let span = self.block_span(block);
            let function = self.function();
            function.unplace_block(block);
            function.place_block(block, after, span);
        }
    }

    /// Removes a block and its instructions. Whatever jumps to it must go too.
    pub fn erase_block(&mut self, block: Block) {
        while let Some(inst) = self.last_inst(block) {
            self.erase(inst);
        }
        self.function().unplace_block(block);
    }

    /// Moves `first` and all after it to a new block, which follows the old one. The old block is
    /// left without a terminator.
    pub fn split_block(&mut self, first: Inst) -> Block {
        let tail = self.add_block(Some(self.inst(first).block()));
        self.splice(first, tail);
        tail
    }

    /// Moves `first` and all after it to the end of another block. They keep their order, so the
    /// log does not count them as moved.
    pub fn splice(&mut self, first: Inst, block: Block) {
        let function = self.function();
        let mut next = Some(first);
        while let Some(inst) = next {
            next = function.inst(inst).next().map(|next| next.id);
            function.unplace_inst(inst);
            function.place_inst(inst, block, function.last_inst(block));
        }
    }

    /// Adds a last argument to a block. The branches to it must be given one too.
    pub fn add_param(&mut self, block: Block, ty: Type, ownership: Ownership) -> Value {
        let function = self.function();
        let param = function.make_param(block, ty, None);
        function.assign_ownership(param, ownership);
        param
    }

    /// Reorders or drops a block's own arguments. It leaves the branches to the block alone.
    pub fn set_params(&mut self, block: Block, params: &[Value]) {
        debug_assert!(params.iter().all(|&param| self.def(param) == Def::Param(block)));
        self.function().blocks[block].params = SmallVec::from_slice(params);
    }

    /// Drops the arguments of a block that `keep` rejects, and what each branch passes to them.
    pub fn retain_params(&mut self, block: Block, keep: impl FnMut(Value) -> bool) {
        let mask: Vec<bool> = self.params(block).iter().copied().map(keep).collect();
        let kept = |values: &[Value]| -> Vec<Value> {
            values.iter().zip(&mask).filter(|&(_, &keep)| keep).map(|(&value, _)| value).collect()
        };
        let params = kept(self.params(block));
        if params.len() < mask.len() {
            self.set_params(block, &params);
            self.change_arguments(block, |_, arguments| *arguments = kept(arguments));
        }
    }

    /// Lets `change` rewrite what each edge into a block passes. It is told the edge's terminator.
    pub fn change_arguments(
        &mut self,
        block: Block,
        mut change: impl FnMut(Inst, &mut Vec<Value>),
    ) {
        let mut branches = self.incoming(block).to_vec();
        branches.sort_unstable();
        branches.dedup();
        for branch in branches {
            self.change_edges(branch, |_, target, arguments| {
                if *target == block {
                    change(branch, arguments);
                }
            });
        }
    }

    /// Lets `change` redirect each edge of a terminator, given by position, and rewrite what it
    /// passes.
    pub fn change_edges(
        &mut self,
        terminator: Inst,
        mut change: impl FnMut(usize, &mut Block, &mut Vec<Value>),
    ) {
        let inst = self.inst(terminator);
        let old = inst.to_draft();
        let mut new = Draft { targets: SmallVec::new(), ..old.clone() };
        new.operands.truncate(inst.successors().next().map_or(usize::MAX, |it| it.first_operand));
        for (position, edge) in inst.successors().enumerate() {
            let (mut block, mut arguments) = (edge.block, edge.arguments.to_vec());
            change(position, &mut block, &mut arguments);
            new = new.jump(block, arguments);
        }
        if new != old {
            self.modify(terminator, &new);
        }
    }

    /// The block of a position, and the instruction just before it.
    fn resolve(&self, position: Position) -> (Block, Option<Inst>) {
        match position {
            Position::Before(inst) => {
                let inst = self.inst(inst);
                (inst.block(), inst.previous().map(|previous| previous.id))
            }
            Position::After(inst) => (self.inst(inst).block(), Some(inst)),
            Position::Start(block) => (block, None),
            Position::End(block) => (block, self.last_inst(block)),
        }
    }
}
