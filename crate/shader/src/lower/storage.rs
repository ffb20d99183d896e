//! Stack slots, boxes and globals, and the instructions on their addresses.
//!
//! Each cell of a slot is a variable of its own. Only a slot whose address is needed at run time goes
//! to the lane's [`memory`](super::memory).

use alloc::{format, rc::Rc, vec::Vec};

use silscope_core::{
    Symbol,
    ids::{FuncId, Site, Value},
    ir::{Flag, InstRef, Linkage, Name, Opcode},
    types::Substitution,
};

use super::{
    Leaf, Leaves, Lowered, Lowerer,
    body::Frame,
    shapes::{Cell, POINTER, Shape},
    unsupported,
};
use crate::ir::{Op, Storage, Var};

/// Names a slot from one attempt at lowering to the next.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum SlotKey {
    Local(Option<Site>),
    /// A function's own copy of an argument that is passed by address.
    Argument(FuncId),
    Global(Symbol),
    Box,
}

pub struct Slot {
    key: SlotKey,
    shape: Rc<Shape>,
    contents: Contents,
}

#[derive(Clone)]
enum Contents {
    Vars(Rc<[Option<Var>]>),
    /// The bits of a global `let`.
    Constant(Rc<[Option<u128>]>),
}

impl<'s> Lowerer<'_, 's> {
    pub(super) fn storage(&mut self, frame: &mut Frame<'s>, inst: InstRef<'s>) -> Lowered {
        use Opcode::*;
        let address = match inst.opcode() {
            AllocStack | AllocBox => self.allocate(frame, inst)?,
            GlobalAddr => self.global(frame, inst)?,
            StructElementAddr | TupleElementAddr | InitEnumDataAddr | UncheckedTakeEnumDataAddr => {
                let part = self.part(frame, inst)?;
                match self.leaf(frame, inst.operand(0))? {
                    Leaf::Place { slot, cell } => {
                        Leaf::Place { slot, cell: cell + part.first_cell }
                    }
                    other => Leaf::Scalar(
                        self.materialize(&other)
                            .map(|base| self.editor.op_with(Op::Add, base, part.byte.into()))?,
                    ),
                }
            }
            IndexAddr | IndexRawPointer => self.index(frame, inst)?,
            PointerToAddress | UncheckedAddrCast => self.cast_address(frame, inst)?,
            Load | LoadBorrow => {
                let (address, shape) =
                    (self.leaf(frame, inst.operand(0))?, self.shape(frame, inst.result())?);
                let leaves = self.load(&address, &shape.cells)?;
                return self.define(frame, inst.result(), leaves);
            }
            StoreBorrow => {
                self.write(frame, inst).and_then(|()| self.leaf(frame, inst.operand(1)))?
            }
            Store | Assign | CopyAddr | ExplicitCopyAddr | MarkUnresolvedMoveAddr => {
                return self.write(frame, inst);
            }
            TupleAddrConstructor => return self.write_tuple(frame, inst),
            InjectEnumAddr => {
                let (address, shape) = (
                    self.leaf(frame, inst.operand(0))?,
                    self.object_shape(frame, inst.operand(0))?,
                );
                let case = self.part_index(inst, &shape)?;
                let tag = self.filled(&shape.cells[..1], Some(case as u128));
                return self.store(&address, &shape.cells[..1], &tag);
            }
            DestroyValue | ReleaseValue | DestroyAddr | ReleaseValueAddr => {
                return self.destroy_operand(frame, inst);
            }
            AllocRef | AllocRefDynamic | AllocExistentialBox | GlobalValue | KeyPath => {
                let ty = self.concrete(frame, inst.result_type());
                return unsupported(format!(
                    "`{}` lives on the heap, and a GPU has none",
                    self.program.cx.type_text(ty)
                ));
            }
            RefElementAddr | RefTailAddr | ClassMethod | RawPointerToRef | BeginCowMutation => {
                return unsupported("it uses an object on the heap, and a GPU has none");
            }
            InitExistentialAddr | InitExistentialValue | OpenExistentialAddr
            | OpenExistentialValue => {
                return unsupported(
                    "a value of an `any` type may need the heap; use a generic parameter or an enum",
                );
            }
            BeginApply => {
                return unsupported("the coroutine is recursive, has no body, or is not known");
            }
            _ => return unsupported("it is not supported there"),
        };
        self.define(frame, inst.result(), [address].into_iter().collect())
    }

    fn allocate(&mut self, frame: &Frame, inst: InstRef) -> Lowered<Leaf> {
        let cx = self.program.cx;
        let written = if let Name::Text(name) = frame.function.name_of_value(inst.result()) {
            Some(name)
        } else {
            None
        };
        let name = inst.string().or(written).map(|name| cx.text(name));
        if inst.is(Opcode::AllocStack) {
            let shape = self.object_shape(frame, inst.result())?;
            return self.new_slot(SlotKey::Local(self.editor.origin), shape, name);
        }
        let [field] = cx.box_fields(self.concrete(frame, inst.result_type()))[..] else {
            return unsupported("the box does not hold exactly one value");
        };
        match self.program.shapes.of(field.object())? {
            shape if shape.has_deinit => {
                unsupported("a box's references are not counted, so its deinit would not run")
            }
            shape => self.new_slot(SlotKey::Box, shape, name),
        }
    }

    pub(super) fn new_slot(
        &mut self,
        key: SlotKey,
        shape: Rc<Shape>,
        name: Option<&str>,
    ) -> Lowered<Leaf> {
        if self.program.plan.in_memory.contains(&key) {
            return self.place_in_memory(&shape);
        }
        let temporary = |cell: &Cell| {
            let name = name.map(|name| self.cell_name(name, cell));
            let var = self.graph.add_temporary(&mut self.editor, name.as_deref(), cell.ty?);
            // This tells the structurizer where the variable's life begins.
            let undef = self.editor.literal(cell.ty?, None);
            self.editor.store(var, undef);
            Some(var)
        };
        let contents = Contents::Vars(shape.cells.iter().map(temporary).collect());
        Ok(self.add_slot(Slot { key, shape, contents }))
    }

    fn add_slot(&mut self, slot: Slot) -> Leaf {
        self.program.slots.push(slot);
        Leaf::Place { slot: self.program.slots.len() - 1, cell: 0 }
    }

    /// Notes that a slot needs an address, for the next attempt, and gives a stand-in.
    pub(super) fn escape(&mut self, slot: usize) -> Lowered<Value> {
        match self.program.slots[slot].key {
            SlotKey::Box => {
                return unsupported("a box is stored or chosen at run time, so it needs the heap");
            }
            SlotKey::Argument(function) => self.program.plan.inlined.insert(function),
            key => self.program.plan.in_memory.insert(key),
        };
        // Anything but a constant, which would fold branches that the next attempt must take.
        let unknown = self.graph.add_temporary(&mut self.editor, None, POINTER);
        Ok(self.editor.load(unknown, None))
    }

    fn global(&mut self, frame: &Frame, inst: InstRef) -> Lowered<Leaf> {
        let (cx, name) = (self.program.cx, inst.referenced_global().unwrap_or(Symbol::EMPTY));
        if let Some(leaf) = self.program.globals.get(&name) {
            return Ok(match *leaf {
                Leaf::Number(address) => Leaf::Scalar(self.editor.constant(POINTER, address)),
                _ => leaf.clone(),
            });
        }
        if cx.text(name).starts_with("_swiftEmpty") {
            return unsupported(
                "arrays, sets and dictionaries live on the heap, and a GPU has none",
            );
        }
        let is_defined = |global: &&silscope_core::ir::Global| {
            global.initializer.is_some()
                || !matches!(
                    global.linkage,
                    Some(Linkage::PublicExternal | Linkage::HiddenExternal)
                )
        };
        let Some(global) = self.program.sil.global(name).filter(is_defined) else {
            return unsupported(format!(
                "the global `{}` is not defined in this file",
                cx.text(name)
            ));
        };
        let (key, shape) = (SlotKey::Global(name), self.object_shape(frame, inst.result())?);
        let bits = match &global.initializer {
            Some(initializer) => self
                .initial_bits(Frame::new(frame.id, initializer, Substitution::default()), &shape)?,
            None => shape.cells.iter().map(|_| Some(0)).collect(),
        };
        if self.program.plan.in_memory.contains(&key) {
            let address = self.place_global_in_memory(&shape, &bits)?;
            self.program.globals.insert(name, Leaf::Number(address));
            return self.global(frame, inst);
        }
        let is_let = global.attributes.iter().any(|&attribute| cx.text(attribute) == "let");
        let label = silscope_core::mangling::swift_name(cx.text(name))
            .unwrap_or_else(|| cx.text(name).into());
        let private = |(cell, &bits): (&Cell, &Option<u128>)| {
            let name = self.cell_name(&label, cell);
            let var = self.editor.module.add_global(&name, cell.ty?, Storage::Private);
            self.editor.module.vars[var].initial = bits;
            Some(var)
        };
        let contents = match global.initializer {
            Some(_) if is_let => Contents::Constant(bits.into()),
            _ => Contents::Vars(shape.cells.iter().zip(&bits).map(private).collect()),
        };
        let leaf = self.add_slot(Slot { key, shape, contents });
        self.program.globals.insert(name, leaf.clone());
        Ok(leaf)
    }

    fn initial_bits(&mut self, mut frame: Frame<'s>, shape: &Shape) -> Lowered<Vec<Option<u128>>> {
        let mut last = Leaves::new();
        for inst in frame.function.all_insts() {
            if inst.is(Opcode::GlobalAddr) {
                return unsupported("the global's first value is the address of another");
            }
            self.value(&mut frame, inst)?;
            last = self.all_leaves(&frame, &Vec::from_iter(inst.results()))?;
        }
        if !self.fits(&last, &shape.cells) {
            return unsupported("the global's first value does not have its type");
        }
        let bits = |(leaf, cell): (&Leaf, &Cell)| match (leaf, cell.ty) {
            (&Leaf::Number(bits), _) => Ok(Some(bits)),
            (_, None) => Ok(None),
            _ => self.materialize(leaf).map(|value| self.editor.bits(value)),
        };
        last.iter().zip(&shape.cells).map(bits).collect()
    }

    fn index(&mut self, frame: &Frame, inst: InstRef) -> Lowered<Leaf> {
        let (base, index) =
            (self.leaf(frame, inst.operand(0))?, self.scalar(frame, inst.operand(1))?);
        if self.editor.bits(index) == Some(0) {
            return Ok(base);
        }
        let (base, stride) = match inst.opcode() {
            Opcode::IndexAddr => (base, self.object_shape(frame, inst.result())?.stride()),
            _ => (self.raw_pointer(&base)?, 1),
        };
        let (base, index) =
            (self.materialize(&base)?, self.editor.resize(Op::SExt, index, POINTER));
        let offset = self.editor.op_with(Op::Mul, index, stride.into());
        Ok(Leaf::Scalar(self.editor.op(Op::Add, &[base, offset])))
    }

    fn cast_address(&mut self, frame: &Frame, inst: InstRef) -> Lowered<Leaf> {
        let (pointer, shape) =
            (self.leaf(frame, inst.operand(0))?, self.object_shape(frame, inst.result())?);
        if let Leaf::Place { slot, cell } = pointer
            && self.program.slots[slot].shape.has_part_at(cell, &shape)
        {
            return Ok(pointer);
        }
        let is_unaligned = inst.index().is_some_and(|align| (align as u32) < shape.align.min(4));
        self.program.plan.has_unaligned_access |= is_unaligned;
        self.program.memory.note_view(shape.ty);
        self.materialize(&pointer).map(Leaf::Scalar)
    }

    pub(super) fn load(&mut self, address: &Leaf, cells: &[Cell]) -> Lowered<Leaves> {
        let &Leaf::Place { slot, cell: first } = address else {
            let address = self.materialize(address)?;
            return Ok(self.load_from_memory(address, cells));
        };
        let (contents, mut leaves) = (self.contents(slot, first, cells)?, Leaves::new());
        for (index, cell) in cells.iter().enumerate() {
            leaves.extend(match &contents {
                Contents::Constant(bits) => self.filled(&[*cell], bits[first + index]).pop(),
                Contents::Vars(vars) => Some(
                    vars[first + index]
                        .map_or(Leaf::Foreign, |var| Leaf::Scalar(self.editor.load(var, None))),
                ),
            });
        }
        Ok(leaves)
    }

    pub(super) fn store(&mut self, address: &Leaf, cells: &[Cell], leaves: &[Leaf]) -> Lowered {
        if !self.fits(leaves, cells) {
            return unsupported("the value does not fit the place that it is stored to");
        }
        let &Leaf::Place { slot, cell: first } = address else {
            let address = self.materialize(address)?;
            return self.store_to_memory(address, cells, leaves);
        };
        match self.contents(slot, first, cells)? {
            Contents::Vars(vars) => self.store_cells(&vars[first..], leaves),
            Contents::Constant(_) => unsupported("it writes to a constant"),
        }
    }

    fn contents(&self, slot: usize, first: usize, cells: &[Cell]) -> Lowered<Contents> {
        let Slot { shape, contents, .. } = &self.program.slots[slot];
        match shape.cells.get(first..first + cells.len()) {
            Some(own) if own.iter().zip(cells).all(|(a, b)| a.ty == b.ty) => Ok(contents.clone()),
            _ => unsupported(format!(
                "it treats a `{}` as another type",
                self.program.cx.type_text(shape.ty)
            )),
        }
    }

    pub(super) fn store_cells(&mut self, homes: &[Option<Var>], leaves: &[Leaf]) -> Lowered {
        for (home, leaf) in homes.iter().zip(leaves) {
            if let Some(home) = *home {
                let value = self.materialize(leaf)?;
                self.editor.store(home, value);
            }
        }
        Ok(())
    }

    pub(super) fn copy(&mut self, from: &Leaf, to: &Leaf, cells: &[Cell]) -> Lowered {
        let leaves = self.load(from, cells)?;
        self.store(to, cells, &leaves)
    }

    /// An operand's value or, for an address, what it points to.
    fn contents_of(&mut self, frame: &Frame, operand: Value) -> Lowered<Leaves> {
        let (leaves, shape) = (self.leaves(frame, operand)?, self.object_shape(frame, operand)?);
        if frame.function.ty(operand).is_address() {
            self.load(&leaves[0], &shape.cells)
        } else {
            Ok(leaves)
        }
    }

    /// For the instructions whose first operand is the source, and whose second is the place.
    fn write(&mut self, frame: &Frame, inst: InstRef) -> Lowered {
        let leaves = self.contents_of(frame, inst.operand(0))?;
        self.write_leaves(frame, inst, inst.operand(1), &leaves)
    }

    fn write_tuple(&mut self, frame: &Frame, inst: InstRef) -> Lowered {
        let elements = inst.operands()[1..].iter().map(|&element| self.contents_of(frame, element));
        let leaves = elements.collect::<Lowered<Vec<_>>>()?.concat();
        self.write_leaves(frame, inst, inst.operand(0), &leaves)
    }

    fn write_leaves(
        &mut self,
        frame: &Frame,
        inst: InstRef,
        place: Value,
        leaves: &[Leaf],
    ) -> Lowered {
        let (address, shape) = (self.leaf(frame, place)?, self.object_shape(frame, place)?);
        let overwrites = match inst.opcode() {
            Opcode::Assign if shape.has_deinit => {
                return unsupported("it is not known whether there is a value to destroy");
            }
            Opcode::CopyAddr | Opcode::ExplicitCopyAddr => !inst.has(Flag::Init),
            _ => inst.has(Flag::Assign),
        };
        let old = (overwrites && shape.has_deinit)
            .then(|| self.load(&address, &shape.cells))
            .transpose()?;
        self.store(&address, &shape.cells, leaves)?;
        old.map_or(Ok(()), |old| self.destroy(&old, &shape))
    }

    fn destroy_operand(&mut self, frame: &Frame, inst: InstRef) -> Lowered {
        let shape = self.object_shape(frame, inst.operand(0))?;
        if !shape.has_deinit {
            return Ok(());
        }
        let leaves = self.contents_of(frame, inst.operand(0))?;
        let is_view = |inst: &InstRef| {
            matches!(
                inst.opcode(),
                Opcode::MoveValue | Opcode::BeginAccess | Opcode::MarkUnresolvedNonCopyableValue
            )
        };
        let source = |inst: &InstRef| frame.function.defining_inst(inst.operand(0));
        let mut sources =
            core::iter::successors(source(&inst), |inst| is_view(inst).then(|| source(inst))?);
        match sources.any(|inst| inst.is(Opcode::DropDeinit)) {
            true => self.destroy_members(&leaves, &shape),
            false => self.destroy(&leaves, &shape),
        }
    }

    fn destroy(&mut self, leaves: &[Leaf], shape: &Rc<Shape>) -> Lowered {
        match self.program.sil.deinit(shape.ty) {
            Some(deinit) => self.call_deinit(deinit, leaves, shape),
            None => self.destroy_members(leaves, shape),
        }
    }

    fn destroy_members(&mut self, leaves: &[Leaf], shape: &Shape) -> Lowered {
        for (index, part) in
            shape.parts.iter().enumerate().filter(|(_, part)| part.shape.has_deinit)
        {
            let mut is_held = self.editor.boolean(true);
            if shape.is_enum {
                is_held = self
                    .materialize(&leaves[0])
                    .map(|tag| self.editor.op_with(Op::Eq, tag, index as u128))?;
            }
            self.when(is_held, &mut |this| this.destroy(&leaves[part.cells()], &part.shape))?;
        }
        Ok(())
    }
}
