//! The state of lowering one function, and moving values in and out of memory.

use alloc::{format, vec::Vec};

use cranelift_entity::EntitySet;
use hashbrown::{HashMap, HashSet};

use super::{
    Opacity,
    storage::{Home, Storage, definer, may_be_undef},
};
use crate::{
    Context,
    analysis::{BlockOrder, Dominators, Liveness},
    ir::{Block, Draft, Editor, Flag, Inst, Opcode, Ownership, Position, Site, Value},
    transform::{complete_lifetime, repair_stack_nesting, replace_value},
    types::{Addressing, FunctionType, Type},
};

pub(super) struct Lowering<'a, 'e> {
    pub editor: &'a mut Editor<'e>,
    pub cx: &'a Context,
    pub types: Opacity<'a>,
    pub signature: &'a FunctionType,
    pub bundles: HashSet<Value>,
    pub storage: Storage,
    /// The addresses of the function's indirect results and error, in the order of its type.
    pub indirect_results: Vec<Value>,
    /// The instruction being rewritten.
    pub origin: Option<Site>,
    /// Where each opaque value is, from its definition on.
    addresses: HashMap<Value, Value>,
    /// What has taken the place of each value that the storage plan may still name.
    renamed: HashMap<Value, Value>,
    /// Where values are to be written. A projection is valid only in the block that has it.
    destinations: HashMap<(Block, Value), Value>,
    slots: HashMap<Value, Value>,
    /// The slots in the order they were made, each with the block that makes it.
    allocations: Vec<(Value, Block)>,
    dominators: Dominators,
    /// Borrows that have no end yet.
    open_borrows: Vec<Value>,
}

impl<'a, 'e> Lowering<'a, 'e> {
    pub fn new(
        editor: &'a mut Editor<'e>,
        types: Opacity<'a>,
        signature: &'a FunctionType,
        bundles: HashSet<Value>,
    ) -> Self {
        Self {
            dominators: Dominators::new(editor),
            editor,
            cx: types.cx,
            types,
            signature,
            bundles,
            storage: Storage::default(),
            indirect_results: Vec::new(),
            origin: None,
            addresses: HashMap::new(),
            renamed: HashMap::new(),
            destinations: HashMap::new(),
            slots: HashMap::new(),
            allocations: Vec::new(),
            open_borrows: Vec::new(),
        }
    }

    pub fn run(mut self) {
        let order = BlockOrder::new(self.editor);
        let work = |&block: &Block| (block, self.editor.insts(block).map(|inst| inst.id).collect());
        let work: Vec<(Block, Vec<Inst>)> = order.blocks().iter().map(work).collect();
        let results = self.add_indirect_results();
        self.storage = Storage::assign(self.editor, self.types, &self.bundles, &results);
        self.lower_parameters();
        self.editor.header().addressing = Addressing::Lowered;
        for (block, insts) in work {
            self.lower_block_arguments(block);
            for inst in insts {
                if self.editor.has_inst(inst) {
                    self.lower(inst);
                }
            }
        }
        order.blocks().iter().for_each(|&block| self.drop_block_arguments(block));
        self.end_borrows();
        self.free_slots();
        repair_stack_nesting(self.editor);
    }

    pub fn is_opaque(&self, value: Value) -> bool {
        self.types.is_opaque(self.editor, value)
    }

    pub fn insert(&mut self, at: Position, draft: Draft) -> Inst {
        self.editor.insert(at, Draft { origin: self.origin, ..draft })
    }

    pub fn insert_value(&mut self, at: Position, draft: Draft) -> Value {
        self.editor.emit_value(at, Draft { origin: self.origin, ..draft })
    }

    pub fn address(&mut self, value: Value) -> Value {
        let known = self.addresses.get(&value).copied();
        known.unwrap_or_else(|| self.editor.undef(self.editor.ty(value).address()))
    }

    /// Says that a value is in memory now. One that can be loaded is, and its uses take that.
    pub fn found_at(&mut self, at: Position, value: Value, address: Value) {
        if self.is_opaque(value) {
            self.addresses.insert(value, address);
            return;
        }
        let is_lent =
            matches!(self.editor.ownership(value), Ownership::Guaranteed | Ownership::Unowned);
        let load = if is_lent {
            Draft::unary(Opcode::LoadBorrow, address)
        } else {
            Draft::load(address, Flag::Take)
        };
        let loaded = self.insert_value(at, load.result(self.editor.ty(value)));
        self.open_borrows.extend(is_lent.then_some(loaded));
        self.rename(value, loaded);
    }

    pub fn rename(&mut self, old: Value, new: Value) {
        self.editor.set_name(new, self.editor.name_of_value(old));
        replace_value(self.editor, old, new);
        self.renamed.insert(old, new);
    }

    /// The address that an opaque value is to be written to, by its own definition.
    pub fn define(&mut self, before: Inst, value: Value) -> Value {
        let address = self.destination(before, value);
        self.addresses.insert(value, address);
        address
    }

    pub fn destination(&mut self, before: Inst, value: Value) -> Value {
        let key = (self.editor.inst(before).block(), value);
        if let Some(&known) = self.destinations.get(&key) {
            return known;
        }
        let address = match self.storage.home(value).unwrap_or(Home::Slot) {
            Home::Slot => self.slot(value),
            Home::At(address) | Home::Over(address) => {
                self.renamed.get(&address).copied().unwrap_or(address)
            }
            Home::Joined(param) => self.destination(before, param),
            Home::Within(host, index) => self.part_of(before, host, index),
        };
        self.destinations.insert(key, address);
        address
    }

    /// Where an operand of the instruction that builds `host` goes.
    pub fn part_of(&mut self, before: Inst, host: Value, index: usize) -> Value {
        let whole = self.destination(before, host);
        let Some(builder) = self.editor.defining_inst(host) else { return whole };
        let part = builder.operand_type(index).address();
        let draft = match builder.opcode() {
            Opcode::Struct | Opcode::Tuple => {
                Draft::field(self.cx, whole, builder.result_type().address(), index)
            }
            Opcode::Enum => Draft {
                imms: builder.imms().into(),
                ..Draft::unary(Opcode::InitEnumDataAddr, whole)
            },
            Opcode::InitExistentialValue => Draft {
                imms: builder.imms().into(),
                ..Draft::unary(Opcode::InitExistentialAddr, whole)
            },
            _ => return whole,
        };
        self.insert_value(Position::Before(before), draft.result(part))
    }

    /// Moves an owned value into uninitialized memory.
    pub fn move_into(&mut self, at: Position, value: Value, address: Value) {
        if !self.is_opaque(value) {
            self.editor.emit(
                at,
                Draft { origin: self.origin, ..Draft::store(value, address, Flag::Init) },
            );
        } else if self.address(value) != address {
            let source = self.address(value);
            self.insert(at, Draft::move_addr(source, address));
        }
    }

    /// Made on entry, unless its type is an opened one, which does not exist yet.
    fn slot(&mut self, value: Value) -> Value {
        if let Some(&slot) = self.slots.get(&value) {
            return slot;
        }
        let (editor, ty) = (&*self.editor, self.editor.ty(value));
        let above = editor.defining_block(value).and_then(|block| self.dominators.parent(block));
        // A block argument is written by each jump, and any other value by the instruction at hand.
        let at_hand =
            self.origin.map(|site| site.inst).filter(|_| definer(editor, value).is_some());
        let definition = at_hand.or_else(|| editor.last_inst(above?));
        let (at, block) = match (definition.filter(|_| self.cx.has_opened(ty)), editor.entry()) {
            (Some(inst), _) => (Position::Before(inst), editor.inst(inst).block()),
            (None, Some(entry)) => (Position::Start(entry), entry),
            (None, None) => return self.editor.undef(ty.address()),
        };
        let is_conditional = may_be_undef(editor, value);
        let slot = self.insert_value(
            at,
            Draft::alloc_stack(ty).flag_if(is_conditional, Flag::DynamicLifetime),
        );
        self.slots.insert(value, slot);
        self.allocations.push((slot, block));
        slot
    }

    pub fn temporary(&mut self, at: Position, ty: Type) -> Value {
        self.insert_value(at, Draft::alloc_stack(ty))
    }

    pub fn free(&mut self, at: Position, slot: Value) {
        self.insert(at, Draft::unary(Opcode::DeallocStack, slot));
    }

    fn end_borrows(&mut self) {
        let mut liveness = Liveness::default();
        // The last opened is the first to end.
        while let Some(borrow) = self.open_borrows.pop() {
            let cx = self.cx;
            self.editor.because(|it| {
                format!("{} is borrowed from memory until its last use.", it.value_name(cx, borrow))
            });
            complete_lifetime(self.editor, borrow, &mut liveness, &EntitySet::new());
        }
    }

    /// A slot is freed wherever control leaves the blocks that its own block dominates.
    fn free_slots(&mut self) {
        let mut exits: HashMap<Block, Vec<Inst>> = HashMap::new();
        if !self.allocations.is_empty() {
            self.editor.because(|_| "The new stack slots are freed.".into());
        }
        for &(slot, home) in &self.allocations {
            let editor = &*self.editor;
            let leaves = |next: Block| next == home || !self.dominators.dominates(home, next);
            let exits = exits.entry(home).or_insert_with(|| {
                let ends = self
                    .dominators
                    .subtree(home)
                    .iter()
                    .filter_map(|&block| editor.terminator(block));
                ends.filter(|it| {
                    it.opcode().leaves_function() || it.successors().any(|it| leaves(it.block))
                })
                .map(|it| it.id)
                .collect()
            });
            for &exit in &*exits {
                self.editor
                    .insert(Position::Before(exit), Draft::unary(Opcode::DeallocStack, slot));
            }
        }
    }
}
