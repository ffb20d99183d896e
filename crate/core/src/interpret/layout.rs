//! How a value of a concrete type lies in 64-bit cells, in registers and in memory alike.
//!
//! Each scalar has a cell to itself, or two if it is wider. What Swift's own layout would be is
//! kept beside, for pointer arithmetic and bit casts.

use alloc::{boxed::Box, format, rc::Rc, string::String, vec::Vec};

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::native::Native;
use crate::{
    Symbol,
    ir::{FuncId, Module},
    types::{BuiltinType, Type, TypeKind},
};

/// Larger values are refused.
const MOST_CELLS: usize = 1 << 16;

pub struct Layout {
    pub ty: Type,
    pub cells: Box<[Cell]>,
    pub shape: Shape,
    pub is_trivial: bool,
    /// Of a noncopyable struct or enum.
    pub deinit: Option<FuncId>,
    pub native: Native,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cell {
    /// The same bits that Swift would have at this offset.
    Bits { width: u8, byte: u32 },
    /// A closure, an existential, a thin metatype or an enum's tag, which we encode in our own way.
    Private,
    /// Whatever the enum's case has here.
    Payload,
}

impl Cell {
    pub fn width(self) -> u8 {
        if let Self::Bits { width, .. } = self { width } else { 64 }
    }
}

pub enum Shape {
    Plain,
    /// One cell that is never zero and owns nothing.
    Pointer,
    /// One counted reference: an object, a box, a closure, or the box behind an existential.
    Strong,
    Fields(Box<[Part]>),
    /// The case's position in the first cell, and its payload from the second.
    Tagged(Box<[Option<Rc<Layout>>]>),
    /// An enum like `Optional` around a pointer or a reference, whose empty case is zero.
    Nullable {
        payload: Rc<Layout>,
        case: usize,
    },
}

#[derive(Clone)]
pub struct Part {
    pub offset: usize,
    pub layout: Rc<Layout>,
}

/// Something in a value that destroying the value must deal with, by its offset.
pub enum Resource<'l> {
    Reference(usize, u64),
    Deinit(usize, &'l Rc<Layout>),
    Uninitialized,
}

pub type Resources<'l> = SmallVec<[Resource<'l>; 4]>;

impl Layout {
    fn new(ty: Type, cells: Vec<Cell>, shape: Shape, native: Native) -> Self {
        let is_trivial = match &shape {
            Shape::Plain | Shape::Pointer => true,
            Shape::Strong => false,
            Shape::Fields(parts) => parts.iter().all(|part| part.layout.is_trivial),
            Shape::Tagged(payloads) => payloads.iter().flatten().all(|it| it.is_trivial),
            Shape::Nullable { payload, .. } => payload.is_trivial,
        };
        Self { ty, cells: cells.into(), shape, is_trivial, deinit: None, native }
    }

    pub fn bits(ty: Type, width: u32) -> Self {
        let cell = |low: u32| Cell::Bits { width: (width - low).min(64) as u8, byte: low / 8 };
        Self::new(
            ty,
            (0..width).step_by(64).map(cell).collect(),
            Shape::Plain,
            Native::integer(width),
        )
    }

    fn word(ty: Type, shape: Shape, native: Native) -> Self {
        let cell = if native.size == 8 { Cell::Bits { width: 64, byte: 0 } } else { Cell::Private };
        Self::new(ty, [cell].into(), shape, native)
    }

    pub fn aggregate(
        ty: Type,
        fields: impl IntoIterator<Item = Rc<Layout>>,
    ) -> Result<Self, String> {
        let (mut cells, mut parts, mut native) = (Vec::new(), Vec::new(), Native::default());
        for layout in fields {
            let (offset, start) = (cells.len(), native.append(&layout.native));
            cells.extend(layout.cells.iter().map(|&cell| match cell {
                Cell::Bits { width, byte } => Cell::Bits { width, byte: start + byte },
                other => other,
            }));
            if cells.len().max(native.size as usize / 64) > MOST_CELLS {
                return Err(format!("a value of more than {MOST_CELLS} scalars is too large"));
            }
            parts.push(Part { offset, layout });
        }
        Ok(Self::new(ty, cells, Shape::Fields(parts.into()), native))
    }

    fn enumeration(ty: Type, payloads: Vec<Option<Rc<Layout>>>, is_generic: bool) -> Self {
        let natives = Vec::from_iter(payloads.iter().flatten().map(|it| &it.native));
        let native = Native::enumeration(&natives, payloads.len() - natives.len(), is_generic);
        if let [None, Some(payload)] | [Some(payload), None] = &payloads[..]
            && payload.is_never_zero()
        {
            let case = usize::from(payloads[0].is_none());
            let shape = Shape::Nullable { payload: payload.clone(), case };
            return Self::new(ty, payload.cells.to_vec(), shape, native);
        }
        let tag = match native.size {
            size @ 1.. if natives.is_empty() => Cell::Bits { width: size as u8 * 8, byte: 0 },
            _ => Cell::Private,
        };
        let mut cells = Vec::from([tag]);
        cells.resize(
            1 + payloads.iter().flatten().map(|it| it.len()).max().unwrap_or(0),
            Cell::Payload,
        );
        Self::new(ty, cells, Shape::Tagged(payloads.into()), native)
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// The cells from one element of an array to the next.
    pub fn stride(&self) -> usize {
        self.len().max(1)
    }

    pub fn parts(&self) -> &[Part] {
        if let Shape::Fields(parts) = &self.shape { parts } else { &[] }
    }

    /// Where an enum keeps the payload of the case at this position.
    pub fn payload(&self, position: usize) -> Option<Part> {
        match &self.shape {
            Shape::Tagged(payloads) => {
                Some(Part { offset: 1, layout: payloads.get(position)?.clone()? })
            }
            Shape::Nullable { payload, case } if *case == position => {
                Some(Part { offset: 0, layout: payload.clone() })
            }
            _ => None,
        }
    }

    /// The position of the case that an enum with this first cell has.
    pub fn case_of(&self, first: u64) -> usize {
        match self.shape {
            Shape::Nullable { case, .. } => case ^ usize::from(first == 0),
            _ => first as usize,
        }
    }

    /// What the first cell holds for a case, unless that cell is the payload.
    pub fn tag(&self, position: usize) -> Option<u64> {
        match self.shape {
            Shape::Nullable { case, .. } => (case != position).then_some(0),
            _ => Some(position as u64),
        }
    }

    fn is_never_zero(&self) -> bool {
        let is_pointer = matches!(self.shape, Shape::Pointer | Shape::Strong);
        is_pointer || self.len() == 1 && self.parts().iter().any(|part| part.layout.is_never_zero())
    }

    /// Whether its only cell is a counted reference or zero, and nothing else needs destroying.
    pub fn is_one_reference(&self) -> bool {
        self.deinit.is_none()
            && match &self.shape {
                Shape::Strong => true,
                Shape::Nullable { payload, .. } => payload.is_one_reference(),
                _ => matches!(self.parts(), [only] if only.layout.is_one_reference()),
            }
    }

    /// Whether memory that holds `cells` means the same when it is read with this layout.
    pub fn can_view(&self, cells: &[Cell]) -> bool {
        let first_byte = match cells.first() {
            Some(Cell::Bits { byte, .. }) => Some(*byte),
            _ => None,
        };
        let agree = |pair: (&Cell, &Cell)| match pair {
            (Cell::Bits { width, byte }, Cell::Bits { width: same, byte: there }) => {
                width == same && first_byte.is_none_or(|first| first + byte == *there)
            }
            (ours, theirs) => ours == theirs || *theirs == Cell::Payload,
        };
        self.len() <= cells.len() && self.cells.iter().zip(cells).all(agree)
    }

    /// What the value in `cells` owns, in the order that Swift destroys it.
    pub fn resources<'l, T: Copy + Into<Option<u64>>>(
        self: &'l Rc<Self>,
        cells: &[T],
    ) -> Resources<'l> {
        let mut found = Resources::new();
        self.collect(cells, 0, &mut found);
        found
    }

    /// The same for its members alone, as if it had no deinit.
    pub fn member_resources<T: Copy + Into<Option<u64>>>(&self, cells: &[T]) -> Resources<'_> {
        let mut found = Resources::new();
        self.collect_members(cells, 0, &mut found);
        found
    }

    fn collect<'l, T: Copy + Into<Option<u64>>>(
        self: &'l Rc<Self>,
        cells: &[T],
        at: usize,
        found: &mut Resources<'l>,
    ) {
        if self.deinit.is_some() {
            found.push(Resource::Deinit(at, self));
        } else if !self.is_trivial {
            self.collect_members(cells, at, found);
        }
    }

    fn collect_members<'l, T: Copy + Into<Option<u64>>>(
        &'l self,
        cells: &[T],
        at: usize,
        found: &mut Resources<'l>,
    ) {
        match (&self.shape, cells.get(at).and_then(|&cell| cell.into())) {
            (Shape::Fields(parts), _) => {
                parts.iter().for_each(|part| part.layout.collect(cells, at + part.offset, found));
            }
            (Shape::Plain | Shape::Pointer, _) | (Shape::Nullable { .. }, Some(0)) => {}
            (_, None) => found.push(Resource::Uninitialized),
            (Shape::Strong, Some(reference)) => found.push(Resource::Reference(at, reference)),
            (Shape::Nullable { payload, .. }, _) => payload.collect(cells, at, found),
            (Shape::Tagged(payloads), Some(tag)) => {
                if let Some(Some(payload)) = payloads.get(tag as usize) {
                    payload.collect(cells, at + 1, found);
                }
            }
        }
    }
}

/// Layouts by type. An error says why a type has none.
pub struct Layouts<'m> {
    module: &'m Module,
    known: HashMap<Type, Result<Rc<Layout>, String>>,
}

impl<'m> Layouts<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self { module, known: HashMap::new() }
    }

    /// For an address, the layout of what it points to.
    pub fn of(&mut self, ty: Type) -> Result<Rc<Layout>, String> {
        let ty = ty.object();
        if let Some(known) = self.known.get(&ty) {
            return known.clone();
        }
        let layout = self.compute(ty).map(Rc::new);
        self.known.insert(ty, layout.clone());
        layout
    }

    /// The stored properties of a class, after those of its superclasses.
    pub fn instance(&mut self, class: Type) -> Result<Rc<Layout>, String> {
        let cx = &*self.module.context;
        let mut fields = Vec::new();
        for owner in Vec::from_iter(cx.ancestry(class)).into_iter().rev() {
            fields.extend(
                cx.fields(owner).ok_or_else(|| self.undeclared(owner))?.iter().map(|it| it.ty),
            );
        }
        self.aggregate(class, fields).map(Rc::new)
    }

    pub fn aggregate(
        &mut self,
        ty: Type,
        fields: impl IntoIterator<Item = Type>,
    ) -> Result<Layout, String> {
        let fields: Result<Vec<_>, _> = fields.into_iter().map(|field| self.of(field)).collect();
        Layout::aggregate(ty, fields?)
    }

    fn compute(&mut self, ty: Type) -> Result<Layout, String> {
        let cx = &*self.module.context;
        let word = |shape: Shape, size: u32| Ok(Layout::word(ty, shape, Native::pointer(size)));
        if cx.is_infinite(ty) {
            return Err(format!("`{}` holds itself", cx.type_text(ty)));
        }
        if cx.is_reference(ty) {
            return word(Shape::Strong, 8);
        }
        if cx.is_existential(ty) {
            let is_protocol = |&&it: &&Type| cx.base_name(it) != Some(Symbol::ANY_TYPE);
            return word(
                Shape::Strong,
                32 + 8 * cx.composed(ty).iter().filter(is_protocol).count() as u32,
            );
        }
        match cx.kind(ty) {
            TypeKind::Builtin(builtin) => self.builtin(ty, *builtin),
            TypeKind::Function(function) if !function.has_context() => word(Shape::Pointer, 8),
            // Whoever made a closure that cannot escape keeps it alive.
            TypeKind::Function(function) if function.has(Symbol::NOESCAPE) => {
                word(Shape::Pointer, 16)
            }
            TypeKind::Function(_) => word(Shape::Strong, 16),
            TypeKind::Prefixed(prefix, inner) => match prefix.name {
                Symbol::MOVE_ONLY => self.compute(*inner),
                Symbol::THIN => Ok(Layout::word(ty, Shape::Plain, Native::default())),
                Symbol::SIL_WEAK => Ok(Layout::word(ty, Shape::Plain, Native::weak())),
                Symbol::SIL_UNOWNED | Symbol::SIL_UNMANAGED => word(Shape::Pointer, 8),
                _ if cx.metatype_instance(ty).is_some() => word(Shape::Pointer, 8),
                _ => Err(self.undeclared(ty)),
            },
            TypeKind::Metatype(_) | TypeKind::ProtocolMetatype(_) => word(Shape::Pointer, 8),
            _ => self.nominal_or_tuple(ty),
        }
    }

    fn nominal_or_tuple(&mut self, ty: Type) -> Result<Layout, String> {
        let cx = &*self.module.context;
        let layout = if let Some(cases) = cx.cases(ty) {
            let payloads = cases.iter().map(|case| case.payload.map(|it| self.of(it)).transpose());
            let payloads = payloads.collect::<Result<_, _>>()?;
            Layout::enumeration(ty, payloads, !cx.type_arguments(ty).is_empty())
        } else {
            let fields = cx.fields(ty).ok_or_else(|| self.undeclared(ty))?;
            self.aggregate(ty, fields.iter().map(|field| field.ty))?
        };
        let deinit = self.module.deinit(ty);
        Ok(Layout { deinit, is_trivial: layout.is_trivial && deinit.is_none(), ..layout })
    }

    fn builtin(&mut self, ty: Type, builtin: BuiltinType) -> Result<Layout, String> {
        let cx = &*self.module.context;
        Ok(match builtin {
            BuiltinType::Int(width @ 1..=128) | BuiltinType::Float(width @ 1..=128) => {
                Layout::bits(ty, width.into())
            }
            BuiltinType::Word | BuiltinType::Token => Layout::bits(ty, 64),
            BuiltinType::IntLiteral => Layout::bits(ty, 128),
            BuiltinType::RawPointer => Layout::word(ty, Shape::Pointer, Native::raw_pointer()),
            BuiltinType::Vector { lanes, element } => {
                let mut layout = self.aggregate(ty, (0..lanes).map(|_| element))?;
                layout.native.align = layout.native.size.next_power_of_two().min(16);
                layout
            }
            BuiltinType::FixedArray { count, element } => match *cx.kind(count) {
                TypeKind::Integer(count) => {
                    self.aggregate(ty, (0..count.min(MOST_CELLS as i64 + 1)).map(|_| element))?
                }
                _ => return Err(self.undeclared(ty)),
            },
            _ => return Err(format!("`{}` is not supported", cx.type_text(ty))),
        })
    }

    fn undeclared(&self, ty: Type) -> String {
        let cx = &*self.module.context;
        if ty.is_unknown() {
            return "the type of a value is not known".into();
        }
        format!("nothing declares what `{}` holds", cx.type_text(ty))
    }
}
