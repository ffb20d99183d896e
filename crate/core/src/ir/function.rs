//! A function's storage, and reading it.

use alloc::{format, string::String, vec::Vec};
use core::iter::successors;

use cranelift_entity::{
    PrimaryMap, SecondaryMap,
    packed_option::{PackedOption, ReservedValue},
};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{Block, Flags, Imm, Inst, InstRef, Opcode, Ownership, Value};
use crate::{
    Context, Symbol,
    diagnostic::Span,
    keywords::keywords,
    types::{Addressing, Attribute, FunctionType, Type},
};

/// A function, with or without a body. Cloning one copies a few flat arrays.
///
/// Nothing leaves the arrays: an erased instruction or block can still be read by its id.
#[derive(Clone)]
pub struct Function {
    pub name: Symbol,
    pub linkage: Option<Linkage>,
    /// The text of each `[attribute]` but `[ossa]`: `transparent`, `_semantics "array.count"`.
    pub attributes: Vec<Symbol>,
    /// Whether it is in ownership SSA.
    pub is_ossa: bool,
    pub ty: Type,
    pub addressing: Addressing,
    /// The text of each `[%0: read v**]` or `[global: …]` line.
    pub effects: Vec<Symbol>,
    /// Its Swift name, from the comment that swiftc prints above it.
    pub comment: Option<Symbol>,
    pub presence: Presence,
    /// The span of its name.
    pub span: Span,

    pub(super) blocks: PrimaryMap<Block, BlockData>,
    pub(super) block_list: Ends<Block>,
    pub(super) insts: PrimaryMap<Inst, InstData>,
    pub(super) values: PrimaryMap<Value, ValueData>,
    pub(super) operands: Vec<Value>,
    /// One for each of `operands`.
    pub(super) use_links: Vec<UseLink>,
    pub(super) targets: Vec<Target>,
    pub(super) imms: Vec<Imm>,
    pub(super) locations: SecondaryMap<Inst, Location>,
    pub(super) param_attributes: HashMap<Value, Vec<Attribute>>,
    pub(super) undefs: HashMap<Type, Value>,
    pub(super) is_edited: bool,
    pub(super) next_value_number: u32,
    pub(super) next_block_number: u32,
}

keywords! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Linkage {
        Public = "public",
        PublicNonAbi = "non_abi",
        PublicNonAbiSpelledOut = "public_non_abi",
        Package = "package",
        PackageNonAbi = "package_non_abi",
        Hidden = "hidden",
        Shared = "shared",
        Private = "private",
        PublicExternal = "public_external",
        PackageExternal = "package_external",
        HiddenExternal = "hidden_external",
        SharedExternal = "shared_external",
        PrivateExternal = "private_external",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// The module declares or defines it.
    Listed,
    /// The text refers to it without declaring it, or a pass has removed it. It is not printed.
    Absent,
}

/// What follows `%` in a value's name, or a block's whole name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Name {
    /// `%7`, or `bb7`.
    Number(u32),
    Text(Symbol),
}

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Def {
    Result(Inst),
    Param(Block),
    Undef,
}

/// One operand of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    pub user: Inst,
    pub index: usize,
}

/// An instruction's place in the Swift source, as `-g` prints it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location {
    pub source: Option<SourceLoc>,
    pub scope: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLoc {
    pub file: Symbol,
    pub line: u32,
    pub column: u32,
    /// Marked `*`: the compiler made it up.
    pub is_generated: bool,
}

/// A stretch of one of the function's pools.
#[derive(Clone, Copy, Default)]
pub(super) struct Slice {
    pub start: u32,
    pub len: u32,
}

impl Slice {
    pub fn range(self) -> core::ops::Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

/// Both ends of a linked list, or both neighbours in one.
#[derive(Clone, Copy)]
pub(super) struct Ends<T: ReservedValue> {
    pub front: PackedOption<T>,
    pub back: PackedOption<T>,
}

impl<T: ReservedValue> Default for Ends<T> {
    fn default() -> Self {
        Self { front: None.into(), back: None.into() }
    }
}

#[derive(Clone)]
pub(super) struct BlockData {
    pub name: Name,
    pub span: Span,
    pub is_placed: bool,
    pub neighbours: Ends<Block>,
    pub insts: Ends<Inst>,
    pub params: SmallVec<[Value; 4]>,
    /// The terminators that jump here, once for each edge.
    pub incoming: SmallVec<[Inst; 4]>,
}

#[derive(Clone)]
pub(super) struct InstData {
    pub opcode: Opcode,
    pub forwarding: Option<Ownership>,
    pub flags: Flags,
    pub operands: Slice,
    pub targets: Slice,
    pub imms: Slice,
    /// Results have consecutive ids.
    pub results: Slice,
    pub block: PackedOption<Block>,
    pub neighbours: Ends<Inst>,
    pub span: Span,
}

#[derive(Clone)]
pub(super) struct ValueData {
    pub def: Def,
    pub ty: Type,
    pub name: Name,
    pub ownership: Ownership,
    /// An index of `use_links`.
    pub first_use: u32,
}

/// A node in the list of one value's uses.
#[derive(Clone, Copy)]
pub(super) struct UseLink {
    pub user: Inst,
    pub previous: u32,
    pub next: u32,
}

pub(super) const NO_USE: u32 = u32::MAX;

/// A successor, and how many of the instruction's last operands are arguments for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Target {
    pub block: Block,
    pub argument_count: u32,
}

impl Function {
    /// A declaration. Add it to a module and give it blocks through an [`Editor`](super::Editor).
    pub fn new(name: Symbol, ty: Type) -> Self {
        Self {
            name,
            linkage: None,
            attributes: Vec::new(),
            is_ossa: false,
            ty,
            addressing: Addressing::default(),
            effects: Vec::new(),
            comment: None,
            presence: Presence::Listed,
            span: Span::default(),
            blocks: PrimaryMap::new(),
            block_list: Ends::default(),
            insts: PrimaryMap::new(),
            values: PrimaryMap::new(),
            operands: Vec::new(),
            use_links: Vec::new(),
            targets: Vec::new(),
            imms: Vec::new(),
            locations: SecondaryMap::new(),
            param_attributes: HashMap::new(),
            undefs: HashMap::new(),
            is_edited: false,
            next_value_number: 0,
            next_block_number: 0,
        }
    }

    /// Whether it has `[attribute]`, given whole: `noinline`, `_semantics "array.count"`.
    pub fn has_attribute(&self, cx: &Context, attribute: &str) -> bool {
        self.attributes.iter().any(|&it| cx.text(it) == attribute)
    }

    /// Its type as its body sees it.
    pub fn signature<'cx>(&self, cx: &'cx Context) -> Option<&'cx FunctionType> {
        cx.instantiate(cx.canonical(self.ty), &[])
    }

    /// Whether a pass has changed it, so that the source text no longer shows it.
    pub fn is_edited(&self) -> bool {
        self.is_edited
    }

    pub fn has_body(&self) -> bool {
        self.entry().is_some()
    }

    pub fn entry(&self) -> Option<Block> {
        self.block_list.front.expand()
    }

    /// The blocks, in the order they are printed.
    pub fn blocks(&self) -> impl Iterator<Item = Block> + Clone {
        successors(self.entry(), |&block| self.next_block(block))
    }

    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.blocks[block].neighbours.back.expand()
    }

    pub fn last_block(&self) -> Option<Block> {
        self.block_list.back.expand()
    }

    /// False once it has been erased.
    pub fn has_block(&self, block: Block) -> bool {
        self.blocks.get(block).is_some_and(|data| data.is_placed)
    }

    pub fn params(&self, block: Block) -> &[Value] {
        &self.blocks[block].params
    }

    /// The terminators that jump to a block, once for each edge.
    pub fn incoming(&self, block: Block) -> &[Inst] {
        &self.blocks[block].incoming
    }

    /// What the branches to a block pass to one of its arguments.
    pub fn incoming_values(&self, block: Block, param: Value) -> impl Iterator<Item = Value> {
        let position = self.params(block).iter().position(|&it| it == param);
        let edges = self.incoming(block).iter().flat_map(|&branch| self.inst(branch).successors());
        edges
            .filter(move |edge| edge.block == block)
            .filter_map(move |edge| edge.arguments.get(position?).copied())
    }

    /// The blocks that jump to a block, once for each edge.
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        self.incoming(block).iter().map(|&inst| self.inst(inst).block())
    }

    /// The blocks that a block jumps to, once for each edge.
    pub fn successors(
        &self,
        block: Block,
    ) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + Clone {
        let targets = self.last_inst(block).map(|inst| self.insts[inst].targets);
        self.targets[targets.unwrap_or_default().range()].iter().map(|target| target.block)
    }

    pub fn first_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block].insts.front.expand()
    }

    pub fn last_inst(&self, block: Block) -> Option<Inst> {
        self.blocks[block].insts.back.expand()
    }

    /// A block's last instruction. Each block of a verified function has one.
    pub fn terminator(&self, block: Block) -> Option<InstRef<'_>> {
        self.last_inst(block).map(|inst| self.inst(inst))
    }

    pub fn insts(&self, block: Block) -> impl Iterator<Item = InstRef<'_>> + Clone {
        successors(self.first_inst(block).map(|inst| self.inst(inst)), |inst| inst.next())
    }

    pub fn insts_backwards(&self, block: Block) -> impl Iterator<Item = InstRef<'_>> + Clone {
        successors(self.terminator(block), |inst| inst.previous())
    }

    /// Every instruction, in the order they are printed.
    pub fn all_insts(&self) -> impl Iterator<Item = InstRef<'_>> + Clone {
        self.blocks().flat_map(|block| self.insts(block))
    }

    pub fn inst(&self, id: Inst) -> InstRef<'_> {
        InstRef { function: self, id, data: &self.insts[id] }
    }

    /// False once it has been erased, and for an id that only a later version has.
    pub fn has_inst(&self, inst: Inst) -> bool {
        self.insts.get(inst).is_some_and(|data| data.block.is_some())
    }

    pub fn def(&self, value: Value) -> Def {
        self.values[value].def
    }

    pub fn defining_inst(&self, value: Value) -> Option<InstRef<'_>> {
        match self.def(value) {
            Def::Result(inst) => Some(self.inst(inst)),
            Def::Param(_) | Def::Undef => None,
        }
    }

    pub fn defining_block(&self, value: Value) -> Option<Block> {
        match self.def(value) {
            Def::Result(inst) => self.insts[inst].block.expand(),
            Def::Param(block) => Some(block),
            Def::Undef => None,
        }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// Always [`Ownership::None`] outside ownership SSA.
    pub fn ownership(&self, value: Value) -> Ownership {
        if self.is_ossa { self.values[value].ownership } else { Ownership::None }
    }

    /// A block argument's attributes but its ownership: `@reborrow`, `@closureCapture`.
    pub fn param_attributes(&self, value: Value) -> &[Attribute] {
        self.param_attributes.get(&value).map_or(&[], Vec::as_slice)
    }

    /// The uses of a value, the newest first.
    pub fn uses(&self, value: Value) -> impl Iterator<Item = Use> + Clone {
        let valid = |slot: u32| (slot != NO_USE).then_some(slot as usize);
        let first = valid(self.values[value].first_use);
        successors(first, move |&slot| valid(self.use_links[slot].next)).map(|slot| {
            let user = self.use_links[slot].user;
            Use { user, index: slot - self.insts[user].operands.start as usize }
        })
    }

    /// The instructions that use a value, once for each use.
    pub fn users(&self, value: Value) -> impl Iterator<Item = InstRef<'_>> + Clone {
        self.uses(value).map(|each| self.inst(each.user))
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.values[value].first_use != NO_USE
    }

    pub fn name_of_value(&self, value: Value) -> Name {
        self.values[value].name
    }

    pub fn name_of_block(&self, block: Block) -> Name {
        self.blocks[block].name
    }

    /// `%7`, `%sum` or `undef`.
    pub fn value_name(&self, cx: &Context, value: Value) -> String {
        match (self.def(value), self.name_of_value(value)) {
            (Def::Undef, _) => "undef".into(),
            (_, Name::Number(number)) => format!("%{number}"),
            (_, Name::Text(text)) => format!("%{}", cx.text(text)),
        }
    }

    /// `bb7` or `exit`.
    pub fn block_name(&self, cx: &Context, block: Block) -> String {
        match self.name_of_block(block) {
            Name::Number(number) => format!("bb{number}"),
            Name::Text(text) => cx.text(text).into(),
        }
    }

    /// The span of a block's label and arguments.
    pub fn block_span(&self, block: Block) -> Span {
        self.blocks[block].span
    }

    /// The span of what defines a value.
    pub fn value_span(&self, value: Value) -> Span {
        match self.def(value) {
            Def::Result(inst) => self.inst(inst).span(),
            Def::Param(block) => self.block_span(block),
            Def::Undef => self.span,
        }
    }

    /// One more than the largest block id so far: the length for a table indexed by block.
    pub fn block_capacity(&self) -> usize {
        self.blocks.len()
    }

    pub fn inst_capacity(&self) -> usize {
        self.insts.len()
    }

    pub fn value_capacity(&self) -> usize {
        self.values.len()
    }
}
