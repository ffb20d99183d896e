//! The lane's array of words, for storage whose address is chosen or computed at run time.
//!
//! An address counts bytes. Without recursion, every slot can have a place of its own.

use alloc::{format, vec::Vec};

use hashbrown::HashSet;
use silscope_core::{ids::Value, types::Type as SilType};

use super::{
    Leaf, Leaves, Lowered, Lowerer,
    shapes::{Cell, POINTER, Shape},
    unsupported,
};
use crate::{
    flow::End,
    ir::{Kind, Module, Op, Storage, Type, Var},
    limits::MAX_ARRAY_WORDS,
};

/// No slot has the null address.
const FIRST_ADDRESS: u32 = 4;

#[derive(Default)]
pub struct Memory {
    array: Option<Var>,
    bytes: u32,
    /// The address and bits of each cell of a global that does not start as zero.
    initial: Vec<(u32, Type, u128)>,
    /// The types of the slots and of their parts.
    held: HashSet<SilType>,
    /// The types that pointers are read as. An address type, which no slot has, stands for bytes.
    views: Vec<SilType>,
    has_foreign_layout: bool,
}

impl Memory {
    pub fn note_view(&mut self, ty: SilType) {
        self.views.push(ty);
    }

    fn hold(&mut self, shape: &Shape) {
        if self.held.insert(shape.ty) {
            shape.parts.iter().for_each(|part| self.hold(&part.shape));
        }
    }

    pub fn finish(&self, module: &mut Module) -> Lowered {
        if self.has_foreign_layout && !self.views.iter().all(|view| self.held.contains(view)) {
            return unsupported(
                "it looks at the bytes of memory that holds an enum or a function, which lie differently there",
            );
        }
        if let Some(array) = self.array {
            module.vars[array].storage = Storage::Array(self.bytes.div_ceil(4).max(1));
        }
        Ok(())
    }
}

impl Lowerer<'_, '_> {
    fn array(&mut self) -> Var {
        let module = &mut *self.editor.module;
        *self
            .program
            .memory
            .array
            .get_or_insert_with(|| module.add_global("memory", Type::WORD, Storage::Array(1)))
    }

    fn reserve_bytes(&mut self, size: u32, align: u32) -> Lowered<u32> {
        let memory = &mut self.program.memory;
        let address = memory.bytes.max(FIRST_ADDRESS).next_multiple_of(align.max(4));
        if address.saturating_add(size) > 4 * MAX_ARRAY_WORDS {
            return unsupported(format!(
                "a lane has only {} bytes for storage that is indexed at run time",
                4 * MAX_ARRAY_WORDS
            ));
        }
        memory.bytes = address + size.max(1);
        Ok(address)
    }

    pub(super) fn reserve(&mut self, size: u32, align: u32) -> Lowered<Leaf> {
        let address = self.reserve_bytes(size, align)?;
        Ok(Leaf::Scalar(self.editor.constant(POINTER, address.into())))
    }

    fn hold(&mut self, shape: &Shape) {
        self.program.memory.hold(shape);
        self.program.memory.has_foreign_layout |= !shape.is_native;
    }

    pub(super) fn place_in_memory(&mut self, shape: &Shape) -> Lowered<Leaf> {
        self.hold(shape);
        self.reserve(shape.size, shape.align)
    }

    pub(super) fn place_global_in_memory(
        &mut self,
        shape: &Shape,
        bits: &[Option<u128>],
    ) -> Lowered<u128> {
        self.hold(shape);
        let address = self.reserve_bytes(shape.size, shape.align)?;
        let set = |(cell, bits): (&Cell, &Option<u128>)| {
            Some((address + cell.byte, cell.ty?, bits.filter(|&bits| bits != 0)?))
        };
        self.program.memory.initial.extend(shape.cells.iter().zip(bits).filter_map(set));
        Ok(address.into())
    }

    /// Stores the first values of the globals that are in memory, which starts as zeros.
    pub(super) fn initialize_memory(&mut self) {
        let mut words = alloc::vec![0_u32; self.program.memory.bytes.div_ceil(4) as usize];
        for &(address, ty, bits) in &self.program.memory.initial {
            for (byte, value) in
                (address..).zip(bits.to_le_bytes()).take(ty.width().div_ceil(8) as usize)
            {
                words[byte as usize / 4] |= u32::from(value) << (byte % 4 * 8);
            }
        }
        for (index, word) in (0..).zip(words).filter(|&(_, word)| word != 0) {
            let (array, args) =
                (self.array(), [index, word].map(|number| self.editor.word(number)));
            self.editor.push(Kind::Store(array), &args);
        }
    }

    /// A pointer that is about to be used for its bytes, whatever type they belong to.
    pub(super) fn raw_pointer(&mut self, pointer: &Leaf) -> Lowered<Leaf> {
        self.program.memory.note_view(SilType::RAW_POINTER.address());
        self.materialize(pointer).map(Leaf::Scalar)
    }

    /// Copies so many elements, in the direction that is safe if the two ranges overlap.
    pub(super) fn move_elements(
        &mut self,
        from: &Leaf,
        to: &Leaf,
        count: &Leaf,
        element: &Shape,
    ) -> Lowered {
        let [from, to, count] = [from, to, count].map(|leaf| self.materialize(leaf));
        let [from, to, count] =
            [from?, to?, count?].map(|value| self.editor.resize(Op::ZExt, value, Type::WORD));
        let move_one = |this: &mut Self, index| {
            let offset = this.editor.op_with(Op::Mul, index, element.stride().into());
            let [from, to] = [from, to].map(|base| this.editor.op(Op::Add, &[base, offset]));
            let leaves = this.load_from_memory(from, &element.cells);
            this.store_to_memory(to, &element.cells, &leaves)
        };
        let zero = self.editor.word(0);
        if self.editor.bits(count) == Some(1) {
            return move_one(self, zero);
        }
        let (counter, header) = (
            self.graph.add_temporary(&mut self.editor, Some("moved"), Type::WORD),
            self.new_node(),
        );
        self.editor.store(counter, zero);
        self.finish(End::Jump, &[header]);
        self.enter(header);
        let moved = self.editor.load(counter, None);
        let (is_done, [done, more]) =
            (self.editor.op(Op::Eq, &[moved, count]), [(); 2].map(|()| self.new_node()));
        self.finish(End::Branch(is_done), &[done, more]);
        self.enter(more);
        let (is_forward, next) =
            (self.editor.op(Op::ULe, &[to, from]), self.editor.op_with(Op::Add, moved, 1));
        let from_the_end = self.editor.op(Op::Sub, &[count, next]);
        let index = self.editor.select(is_forward, moved, from_the_end);
        move_one(self, index)?;
        self.editor.store(counter, next);
        self.finish(End::Jump, &[header]);
        self.enter(done);
        Ok(())
    }

    /// Splits a cell into pieces that each lie within one word. Gives their type, and for each the
    /// word's index, its position in that word and its position in the cell.
    fn pieces(
        &mut self,
        address: Value,
        cell: &Cell,
        ty: Type,
    ) -> (Type, Vec<(Value, Value, u32)>) {
        let bytes = ty.width().div_ceil(8).next_power_of_two();
        let step = if self.program.plan.has_unaligned_access { 1 } else { bytes.min(4) };
        let editor = &mut self.editor;
        let base = editor.resize(Op::ZExt, address, Type::WORD);
        let piece = |offset: u32| {
            let byte = editor.op_with(Op::Add, base, (cell.byte + offset).into());
            let within = editor.op_with(Op::And, byte, (4 - step).into());
            (editor.op_with(Op::LShr, byte, 2), editor.op_with(Op::Shl, within, 3), 8 * offset)
        };
        (Type::Int(8 * step as u8), (0..bytes).step_by(step as usize).map(piece).collect())
    }

    pub(super) fn load_from_memory(&mut self, address: Value, cells: &[Cell]) -> Leaves {
        let array = self.array();
        let load = |cell: &Cell| {
            let Some(ty) = cell.ty else { return Leaf::Foreign };
            let (piece_type, pieces) = self.pieces(address, cell, ty);
            let sources = Vec::from_iter(pieces.into_iter().map(|(index, shift, position)| {
                let word = self.editor.load(array, Some(index));
                let shifted = self.editor.op(Op::LShr, &[word, shift]);
                (self.editor.resize(Op::ZExt, shifted, piece_type), position)
            }));
            Leaf::Scalar(self.gather(&sources, ty, 0))
        };
        cells.iter().map(load).collect()
    }

    pub(super) fn store_to_memory(
        &mut self,
        address: Value,
        cells: &[Cell],
        leaves: &[Leaf],
    ) -> Lowered {
        let array = self.array();
        for (cell, leaf) in cells.iter().zip(leaves) {
            let Some(ty) = cell.ty else { continue };
            let value = self.materialize(leaf)?;
            let (piece_type, pieces) = self.pieces(address, cell, ty);
            for (index, shift, position) in pieces {
                let piece = self.gather(&[(value, 0)], piece_type, position);
                let editor = &mut self.editor;
                let mut word = editor.resize(Op::ZExt, piece, Type::WORD);
                if piece_type != Type::WORD {
                    let ones = editor.constant(Type::WORD, piece_type.mask());
                    let (mask, old) =
                        (editor.op(Op::Shl, &[ones, shift]), editor.load(array, Some(index)));
                    let others = editor.not(mask);
                    let parts =
                        [editor.op(Op::And, &[old, others]), editor.op(Op::Shl, &[word, shift])];
                    word = editor.op(Op::Or, &parts);
                }
                editor.push(Kind::Store(array), &[index, word]);
            }
        }
        Ok(())
    }
}
