//! Flattens SIL's types into cells, one for each scalar.
//!
//! An enum is its tag followed by every case's payload, so that each payload has an address.

use alloc::{format, rc::Rc, vec::Vec};
use core::ops::Range;

use hashbrown::HashMap;
use silscope_core::{
    Symbol,
    ir::Module,
    types::{BuiltinType, Type as SilType, TypeKind},
};

use super::{Lowered, unsupported};
use crate::ir::Type;

const MAX_CELLS: usize = 1 << 16;

pub const POINTER: Type = Type::Int(64);
/// The position of a function among those that a run may choose between.
pub const FUNCTION: Type = Type::WORD;

#[derive(Clone, Copy)]
pub struct Cell {
    /// None for a value that the GPU cannot hold.
    pub ty: Option<Type>,
    pub byte: u32,
    /// The innermost field that has a telling name.
    pub field: Option<Symbol>,
}

/// A field, an element, or a case's payload.
#[derive(Clone)]
pub struct Part {
    pub first_cell: usize,
    pub byte: u32,
    pub shape: Rc<Shape>,
}

impl Part {
    pub fn cells(&self) -> Range<usize> {
        self.first_cell..self.first_cell + self.shape.cells.len()
    }
}

#[derive(Clone)]
pub struct Shape {
    pub ty: SilType,
    pub cells: Vec<Cell>,
    pub parts: Vec<Part>,
    pub is_enum: bool,
    pub size: u32,
    pub align: u32,
    /// Whether the bytes lie as Swift has them, which those of an enum's payloads do not.
    pub is_native: bool,
    /// Whether it holds a pointer or a function, which is best followed at compile time.
    pub has_reference: bool,
    /// Whether destroying it runs a deinit.
    pub has_deinit: bool,
}

impl Shape {
    fn empty(ty: SilType) -> Self {
        let (cells, parts, is_enum, has_reference, has_deinit) = Default::default();
        Self {
            ty,
            cells,
            parts,
            is_enum,
            size: 0,
            align: 1,
            is_native: true,
            has_reference,
            has_deinit,
        }
    }

    fn scalar(ty: SilType, scalar: Option<Type>) -> Self {
        let size = scalar.map_or(8, |scalar| scalar.width().div_ceil(8).next_power_of_two());
        let cells = alloc::vec![Cell { ty: scalar, byte: 0, field: None }];
        Self { cells, size, align: size, is_native: scalar.is_some(), ..Self::empty(ty) }
    }

    fn reference(ty: SilType, scalar: Type) -> Self {
        Self { has_reference: true, is_native: scalar == POINTER, ..Self::scalar(ty, Some(scalar)) }
    }

    pub fn stride(&self) -> u32 {
        self.size.next_multiple_of(self.align).max(1)
    }

    /// The types of the cells that the GPU holds.
    pub fn scalars(&self) -> impl Iterator<Item = Type> {
        self.cells.iter().filter_map(|cell| cell.ty)
    }

    /// Whether this, or something inside it that begins at that cell, has the other's type.
    pub fn has_part_at(&self, cell: usize, other: &Self) -> bool {
        let inside = |part: &Part| {
            part.cells().contains(&cell) && part.shape.has_part_at(cell - part.first_cell, other)
        };
        cell == 0 && self.ty == other.ty || self.parts.iter().any(inside)
    }

    fn append(&mut self, shape: Rc<Self>, field: Option<Symbol>) -> Lowered {
        if self.cells.len() + shape.cells.len() > MAX_CELLS {
            return unsupported(format!("it handles a value of more than {MAX_CELLS} scalars"));
        }
        let byte =
            if shape.size == 0 { self.size } else { self.size.next_multiple_of(shape.align) };
        let first_cell = self.cells.len();
        let moved =
            |cell: &Cell| Cell { byte: byte + cell.byte, field: cell.field.or(field), ..*cell };
        self.cells.extend(shape.cells.iter().map(moved));
        (self.size, self.align) = (byte + shape.size, self.align.max(shape.align));
        self.is_native &= shape.is_native;
        self.has_reference |= shape.has_reference;
        self.has_deinit |= shape.has_deinit;
        self.parts.push(Part { first_cell, byte, shape });
        Ok(())
    }
}

pub struct Shapes<'s> {
    module: &'s Module,
    known: HashMap<SilType, Rc<Shape>>,
}

impl<'s> Shapes<'s> {
    pub fn new(module: &'s Module) -> Self {
        Self { module, known: HashMap::new() }
    }

    /// The shape of a type without generic parameters. That of an address is a pointer's.
    pub fn of(&mut self, ty: SilType) -> Lowered<Rc<Shape>> {
        if let Some(known) = self.known.get(&ty) {
            return Ok(known.clone());
        }
        let shape = Rc::new(self.compute(ty)?);
        self.known.insert(ty, shape.clone());
        Ok(shape)
    }

    fn compute(&mut self, ty: SilType) -> Lowered<Shape> {
        let cx = &*self.module.context;
        match cx.kind(ty) {
            _ if ty.is_address() => return Ok(Shape::reference(ty, POINTER)),
            TypeKind::Box(_) => return Ok(Shape::reference(ty, POINTER)),
            TypeKind::Function(_) => return Ok(Shape::reference(ty, FUNCTION)),
            &TypeKind::Builtin(builtin) => return self.builtin(ty, builtin),
            &TypeKind::Prefixed(prefix, inner) if prefix.name == Symbol::MOVE_ONLY => {
                return self.compute(inner);
            }
            _ if cx.metatype_instance(ty).is_some_and(|instance| !cx.is_existential(instance)) => {
                return Ok(Shape::empty(ty));
            }
            _ if cx.is_reference(ty) || cx.is_infinite(ty) => return Ok(Shape::scalar(ty, None)),
            _ => {}
        }
        let mut shape = Shape::empty(ty);
        if let Some(fields) = cx.fields(ty) {
            for field in fields {
                let is_telling = cx.text(field.name).starts_with(|c| c != '_');
                shape.append(self.of(field.ty)?, is_telling.then_some(field.name))?;
            }
        } else if let Some(cases) = cx.cases(ty) {
            let tag = Type::Int(match cases.len() {
                ..=2 => 1,
                3..=256 => 8,
                _ => 32,
            });
            shape = Shape { is_enum: true, ..Shape::scalar(ty, Some(tag)) };
            for case in cases {
                shape.append(self.of(case.payload.unwrap_or(SilType::UNIT))?, Some(case.name))?;
            }
            shape.is_native = shape.cells.len() == 1 && (2..=256).contains(&cases.len());
        } else {
            return Ok(Shape::scalar(ty, None));
        }
        shape.has_deinit |= self.module.deinit(ty).is_some();
        Ok(shape)
    }

    fn builtin(&mut self, ty: SilType, builtin: BuiltinType) -> Lowered<Shape> {
        let scalar = match builtin {
            BuiltinType::Int(width @ 1..=128) => Some(Type::Int(width as u8)),
            BuiltinType::Word => Some(Type::Int(64)),
            BuiltinType::IntLiteral => Some(Type::Int(128)),
            BuiltinType::Float(32) => Some(Type::Float),
            BuiltinType::RawPointer => return Ok(Shape::reference(ty, POINTER)),
            BuiltinType::Vector { lanes, element } => {
                let shape = self.repeated(ty, element, lanes.into())?;
                return Ok(Shape { align: shape.size.next_power_of_two().min(16), ..shape });
            }
            BuiltinType::FixedArray { count, element } => match *self.module.context.kind(count) {
                TypeKind::Integer(count) => return self.repeated(ty, element, count.max(0) as u64),
                _ => None,
            },
            _ => None,
        };
        Ok(Shape::scalar(ty, scalar))
    }

    fn repeated(&mut self, ty: SilType, element: SilType, count: u64) -> Lowered<Shape> {
        let (mut shape, element) = (Shape::empty(ty), self.of(element)?);
        (0..count.min(MAX_CELLS as u64 + 1))
            .try_for_each(|_| shape.append(element.clone(), None))?;
        Ok(Shape { size: shape.size.next_multiple_of(shape.align), ..shape })
    }
}
