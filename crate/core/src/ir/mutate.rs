//! Changing a function's storage while keeping its lists in step. Only the parser, inference and
//! the [`Editor`](super::Editor) call these; a pass that did would go unlogged.

use alloc::vec::Vec;

use smallvec::SmallVec;

use super::{
    Block, Def, Draft, Function, Inst, Location, Name, Ownership, Value,
    function::{BlockData, Ends, InstData, NO_USE, Slice, Target, UseLink, ValueData},
};
use crate::{
    diagnostic::Span,
    types::{Attribute, Type},
};

impl Function {
    /// Makes a block that is not yet in the function's order. Without a name it gets a new number.
    pub(crate) fn make_block(&mut self, name: Option<Name>) -> Block {
        let name = claim(name, &mut self.next_block_number);
        self.blocks.push(BlockData {
            name,
            span: Span::default(),
            is_placed: false,
            neighbours: Ends::default(),
            insts: Ends::default(),
            params: SmallVec::new(),
            incoming: SmallVec::new(),
        })
    }

    pub(crate) fn renumber_block(&mut self, block: Block) {
        self.blocks[block].name = claim(None, &mut self.next_block_number);
    }

    /// Puts a block after another, or first.
    pub(crate) fn place_block(&mut self, block: Block, after: Option<Block>, span: Span) {
        let next = after.map_or(self.entry(), |after| self.next_block(after));
        let data = &mut self.blocks[block];
        (data.is_placed, data.span) = (true, span);
        self.join_blocks(after, Some(block));
        self.join_blocks(Some(block), next);
    }

    pub(super) fn unplace_block(&mut self, block: Block) {
        let Ends { front, back } = self.blocks[block].neighbours;
        self.blocks[block].is_placed = false;
        self.join_blocks(front.expand(), back.expand());
    }

    fn join_blocks(&mut self, first: Option<Block>, second: Option<Block>) {
        *first.map_or(&mut self.block_list.front, |it| &mut self.blocks[it].neighbours.back) =
            second.into();
        *second.map_or(&mut self.block_list.back, |it| &mut self.blocks[it].neighbours.front) =
            first.into();
    }

    pub(crate) fn make_value(&mut self, def: Def, ty: Type, name: Option<Name>) -> Value {
        let name = claim(name, &mut self.next_value_number);
        self.values.push(ValueData { def, ty, name, ownership: Ownership::None, first_use: NO_USE })
    }

    pub(crate) fn make_undef(&mut self, ty: Type) -> Value {
        self.undefs.get(&ty).copied().unwrap_or_else(|| {
            let undef = self.make_value(Def::Undef, ty, Some(Name::Number(0)));
            self.undefs.insert(ty, undef);
            undef
        })
    }

    /// Whether it is the `undef` that stands in until inference finds its type.
    pub(crate) fn is_untyped_undef(&self, value: Value) -> bool {
        self.def(value) == Def::Undef && self.undefs.get(&Type::UNKNOWN) == Some(&value)
    }

    pub(crate) fn make_param(&mut self, block: Block, ty: Type, name: Option<Name>) -> Value {
        let param = self.make_value(Def::Param(block), ty, name);
        self.blocks[block].params.push(param);
        param
    }

    /// Gives an instruction new results in place of any it has.
    pub(crate) fn make_results(
        &mut self,
        inst: Inst,
        results: impl IntoIterator<Item = (Type, Option<Name>)>,
    ) {
        let start = self.values.len() as u32;
        for (ty, name) in results {
            self.make_value(Def::Result(inst), ty, name);
        }
        self.insts[inst].results = Slice { start, len: self.values.len() as u32 - start };
    }

    pub(crate) fn assign_type(&mut self, value: Value, ty: Type) {
        self.values[value].ty = ty;
    }

    pub(crate) fn assign_ownership(&mut self, value: Value, ownership: Ownership) {
        self.values[value].ownership = ownership;
    }

    /// Without a name it gets a new number.
    pub(crate) fn assign_name(&mut self, value: Value, name: Option<Name>) {
        self.values[value].name = claim(name, &mut self.next_value_number);
    }

    pub(crate) fn assign_param_attributes(&mut self, value: Value, attributes: Vec<Attribute>) {
        if attributes.is_empty() {
            self.param_attributes.remove(&value);
        } else {
            self.param_attributes.insert(value, attributes);
        }
    }

    /// Makes an instruction that has no results and stands nowhere yet.
    pub(crate) fn make_inst(&mut self, draft: &Draft, span: Span, location: Location) -> Inst {
        let inst = self.insts.push(InstData {
            opcode: draft.opcode,
            forwarding: None,
            flags: draft.flags,
            operands: Slice::default(),
            targets: Slice::default(),
            imms: Slice::default(),
            results: Slice::default(),
            block: None.into(),
            neighbours: Ends::default(),
            span,
        });
        if location != Location::default() {
            self.locations[inst] = location;
        }
        self.fill(inst, draft);
        inst
    }

    /// Gives a detached instruction the parts of a draft, but for its results.
    pub(super) fn fill(&mut self, inst: Inst, draft: &Draft) {
        let data = &mut self.insts[inst];
        (data.opcode, data.flags, data.forwarding) = (draft.opcode, draft.flags, draft.forwarding);
        let targets = draft.targets.iter();
        let targets = targets.map(|&(block, argument_count)| Target { block, argument_count });
        store(&mut self.targets, &mut data.targets, targets);
        store(&mut self.imms, &mut data.imms, draft.imms.iter().copied());
        store(&mut self.operands, &mut data.operands, draft.operands.iter().copied());
        let unlinked = UseLink { user: inst, previous: NO_USE, next: NO_USE };
        self.use_links.resize(self.operands.len(), unlinked);
        for slot in data.operands.range() {
            self.link_use(slot);
        }
        for &(block, _) in &draft.targets {
            self.blocks[block].incoming.push(inst);
        }
    }

    /// Takes an instruction out of its operands' uses and its successors' incoming edges.
    pub(super) fn detach(&mut self, inst: Inst) {
        for slot in self.insts[inst].operands.range() {
            self.unlink_use(slot);
        }
        for index in self.insts[inst].targets.range() {
            let incoming = &mut self.blocks[self.targets[index].block].incoming;
            if let Some(position) = incoming.iter().position(|&edge| edge == inst) {
                incoming.remove(position);
            }
        }
    }

    /// Puts an instruction into a block after another, or first.
    pub(crate) fn place_inst(&mut self, inst: Inst, block: Block, after: Option<Inst>) {
        let next = match after {
            Some(after) => self.insts[after].neighbours.back.expand(),
            None => self.first_inst(block),
        };
        self.insts[inst].block = block.into();
        self.join_insts(block, after, Some(inst));
        self.join_insts(block, Some(inst), next);
    }

    pub(super) fn unplace_inst(&mut self, inst: Inst) {
        if let Some(block) = self.insts[inst].block.take() {
            let Ends { front, back } = core::mem::take(&mut self.insts[inst].neighbours);
            self.join_insts(block, front.expand(), back.expand());
        }
    }

    fn join_insts(&mut self, block: Block, first: Option<Inst>, second: Option<Inst>) {
        let ends = &mut self.blocks[block].insts;
        *first.map_or(&mut ends.front, |it| &mut self.insts[it].neighbours.back) = second.into();
        *second.map_or(&mut ends.back, |it| &mut self.insts[it].neighbours.front) = first.into();
    }

    pub(crate) fn assign_operand(&mut self, inst: Inst, index: usize, value: Value) {
        let operands = self.insts[inst].operands;
        assert!(index < operands.len as usize, "no such operand");
        let slot = operands.start as usize + index;
        self.unlink_use(slot);
        self.operands[slot] = value;
        self.link_use(slot);
    }

    fn link_use(&mut self, slot: usize) {
        let first = &mut self.values[self.operands[slot]].first_use;
        let next = core::mem::replace(first, slot as u32);
        let link = &mut self.use_links[slot];
        (link.previous, link.next) = (NO_USE, next);
        if next != NO_USE {
            self.use_links[next as usize].previous = slot as u32;
        }
    }

    fn unlink_use(&mut self, slot: usize) {
        let UseLink { previous, next, .. } = self.use_links[slot];
        match previous {
            NO_USE => self.values[self.operands[slot]].first_use = next,
            _ => self.use_links[previous as usize].next = next,
        }
        if next != NO_USE {
            self.use_links[next as usize].previous = previous;
        }
    }

    /// Numbers blocks and values by their order, and drops source locations.
    pub(crate) fn anonymize(&mut self) {
        (self.next_block_number, self.next_value_number) = (0, 0);
        self.locations.clear();
        for block in Vec::from_iter(self.blocks()) {
            self.renumber_block(block);
            let results = self.insts(block).flat_map(|inst| inst.results());
            for value in Vec::from_iter(self.params(block).iter().copied().chain(results)) {
                self.assign_name(value, None);
            }
        }
    }

    /// Makes room for a body of about this many instructions.
    pub(crate) fn reserve(&mut self, insts: usize) {
        self.insts.reserve_exact(insts);
        self.values.reserve_exact(insts);
        self.imms.reserve_exact(insts);
        self.operands.reserve_exact(insts + insts / 2);
        self.use_links.reserve_exact(insts + insts / 2);
    }
}

/// The given name, or else a number that no name has used.
fn claim(name: Option<Name>, next_number: &mut u32) -> Name {
    let name = name.unwrap_or(Name::Number(*next_number));
    if let Name::Number(number) = name {
        *next_number = (*next_number).max(number + 1);
    }
    name
}

/// Overwrites a stretch of a pool, or takes a new one at its end if the items do not fit.
fn store<T>(pool: &mut Vec<T>, slice: &mut Slice, items: impl ExactSizeIterator<Item = T>) {
    let len = items.len() as u32;
    if len <= slice.len {
        pool[slice.range()].iter_mut().zip(items).for_each(|(slot, item)| *slot = item);
    } else {
        slice.start = pool.len() as u32;
        pool.extend(items);
    }
    slice.len = len;
}
