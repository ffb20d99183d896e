//! Memory: numbered allocations of cells, each of which knows whether it is initialized.
//!
//! An address is `slot | generation | cell`. A slot's generation changes when it is freed, so an
//! old address never reaches a new allocation. A reference is the address of the first cell.

use alloc::{rc::Rc, vec::Vec};
use core::cell::OnceCell;

use super::{
    code::{Closure, CodeId},
    layout::Layout,
    stop::{Outcome, Stop, fault, out_of_fuel, refusal},
};
use crate::{diagnostic::Span, types::Type};

const CELL_BITS: u32 = 28;
const GENERATION_BITS: u32 = 13;
const SLOTS: usize = 1 << 21;
/// 256 MiB.
const MOST_CELLS: usize = 1 << 24;

/// Marks a word that points to no allocation and is not counted: a thin function, or the bits of
/// a string. On a raw pointer, it marks one that is no number; see [`Memory::pointer`].
pub const UNCOUNTED: u64 = 1 << 63;

/// The bytes in front of an object's tail elements. Only their alignment can matter.
const HEAD_BYTES: usize = 32;

/// What one allocating instruction makes.
pub struct Blueprint {
    pub kind: Kind,
    /// An object's class, or the type of what the others hold.
    pub ty: Type,
    /// An object's stored properties, or a closure's callee and captures.
    pub head: Option<Rc<Layout>>,
    /// Any number of these follow the head.
    pub element: Option<Rc<Layout>>,
    pub span: Span,
}

pub enum Kind {
    Stack,
    Global,
    /// Bytes that have no type until the first address into them is formed.
    Raw {
        bytes: u64,
    },
    /// With its deinit, once that has been looked up.
    Object(OnceCell<Option<CodeId>>),
    Box,
    Closure(Closure),
}

pub struct Allocation {
    /// Its address without the cell bits.
    key: u64,
    pub blueprint: Rc<Blueprint>,
    pub cells: Vec<Option<u64>>,
    /// Zero if references to it are not counted.
    pub references: u32,
    /// How many accesses to it are open.
    pub accesses: u32,
    /// Its deinit has begun.
    pub is_dying: bool,
    /// Raw SIL may destroy it before all of it is initialized.
    pub may_be_partial: bool,
}

#[derive(Default)]
pub struct Memory {
    allocations: Vec<Allocation>,
    /// The next key of each slot that is free.
    free: Vec<u64>,
    cells: usize,
}

const FREED: u64 = u64::MAX;

pub fn cell_of(address: u64) -> usize {
    (address & ((1 << CELL_BITS) - 1)) as usize
}

pub fn base_of(address: u64) -> u64 {
    address >> CELL_BITS << CELL_BITS
}

/// Slots are numbered from one, so that no address is zero.
fn index_of(address: u64) -> usize {
    ((address >> (CELL_BITS + GENERATION_BITS)) as usize).wrapping_sub(1)
}

impl Blueprint {
    /// Storage for values of one layout.
    pub fn of(kind: Kind, element: Rc<Layout>, span: Span) -> Rc<Self> {
        Rc::new(Self { kind, ty: element.ty, head: None, element: Some(element), span })
    }

    pub fn head_len(&self) -> usize {
        self.head.as_ref().map_or(0, |head| head.len())
    }

    /// The size of the head and the stride of the elements: in cells, and in Swift's bytes.
    fn scales(&self) -> [(usize, usize); 2] {
        let head = if self.head.is_some() { (self.head_len(), HEAD_BYTES) } else { (0, 0) };
        let stride = |it: &Rc<Layout>| (it.stride(), it.native.stride() as usize);
        [head, self.element.as_ref().map_or((1, 1), stride)]
    }
}

impl Allocation {
    pub fn address(&self) -> u64 {
        self.key << CELL_BITS
    }

    /// The head and then each element: its offset and its layout.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = (usize, &Rc<Layout>)> {
        let Blueprint { head, element, .. } = &*self.blueprint;
        let offsets = self.blueprint.head_len()..self.cells.len();
        let elements = element
            .iter()
            .flat_map(move |it| offsets.clone().step_by(it.stride()).map(move |at| (at, it)));
        head.iter().map(|head| (0, head)).chain(elements)
    }
}

impl Memory {
    /// Gives the address of `count` uninitialized elements, or of the head in front of them.
    pub fn allocate(&mut self, blueprint: &Rc<Blueprint>, count: u64) -> Outcome<u64> {
        let len = self.reserve(blueprint, count)?;
        let key = match self.free.pop() {
            Some(key) => key,
            None => self.add_slot(blueprint)?,
        };
        let allocation = &mut self.allocations[index_of(key << CELL_BITS)];
        let is_counted = matches!(blueprint.kind, Kind::Object(_) | Kind::Box | Kind::Closure(_));
        allocation.key = key;
        allocation.blueprint = blueprint.clone();
        allocation.cells.resize(len, None);
        allocation.references = is_counted.into();
        (allocation.accesses, allocation.is_dying, allocation.may_be_partial) = (0, false, false);
        Ok(allocation.address())
    }

    fn reserve(&mut self, blueprint: &Blueprint, count: u64) -> Outcome<usize> {
        let [(head, _), (stride, bytes)] = blueprint.scales();
        let len = count.saturating_mul(stride as u64).saturating_add(head as u64);
        if len > (MOST_CELLS - self.cells) as u64
            || count * bytes as u64 >= (1 << CELL_BITS) - HEAD_BYTES as u64
        {
            return Err(out_of_fuel());
        }
        self.cells += len as usize;
        Ok(len as usize)
    }

    fn add_slot(&mut self, blueprint: &Rc<Blueprint>) -> Outcome<u64> {
        if self.allocations.len() + 1 == SLOTS {
            return Err(out_of_fuel());
        }
        self.allocations.push(Allocation {
            key: FREED,
            blueprint: blueprint.clone(),
            cells: Vec::new(),
            references: 0,
            accesses: 0,
            is_dying: false,
            may_be_partial: false,
        });
        Ok((self.allocations.len() as u64) << GENERATION_BITS)
    }

    /// Allocates one element, or a head alone, and fills it.
    pub fn allocate_with(&mut self, blueprint: &Rc<Blueprint>, words: &[u64]) -> Outcome<u64> {
        let address = self.allocate(blueprint, blueprint.head.is_none().into())?;
        self.store(address, words)?;
        Ok(address)
    }

    pub fn free(&mut self, address: u64) -> Outcome {
        let allocation = self.get_mut(address)?;
        let (next, len) = (allocation.key + 1, allocation.cells.len());
        allocation.key = FREED;
        allocation.cells.clear();
        allocation.cells.shrink_to(8);
        self.cells -= len;
        // A slot whose generations have run out is never used again.
        if next.trailing_zeros() < GENERATION_BITS {
            self.free.push(next);
        }
        Ok(())
    }

    pub fn live(&self) -> impl Iterator<Item = &Allocation> {
        self.allocations.iter().filter(|allocation| allocation.key != FREED)
    }

    #[inline]
    pub fn find(&self, address: u64) -> Option<&Allocation> {
        self.allocations.get(index_of(address)).filter(|it| it.key == address >> CELL_BITS)
    }

    #[inline]
    pub fn get(&self, address: u64) -> Outcome<&Allocation> {
        self.find(address).ok_or_else(|| self.dangling(address))
    }

    #[inline]
    pub fn get_mut(&mut self, address: u64) -> Outcome<&mut Allocation> {
        self.get(address)?;
        Ok(&mut self.allocations[index_of(address)])
    }

    #[cold]
    fn dangling(&self, address: u64) -> alloc::boxed::Box<Stop> {
        let Some(slot) = self.allocations.get(index_of(address)) else {
            return fault("this address or reference points to nothing");
        };
        let mut stop = fault("use after free: this memory has already been freed");
        // The slot still describes this allocation unless another has had it since.
        if let Stop::Fault(error) = &mut *stop
            && self.free.contains(&((address >> CELL_BITS) + 1))
        {
            *error = error.clone().label(slot.blueprint.span, "it was allocated here");
        }
        stop
    }

    #[inline]
    pub fn cells(&self, address: u64, len: usize) -> Outcome<&[Option<u64>]> {
        let start = cell_of(address);
        self.get(address)?.cells.get(start..start + len).ok_or_else(out_of_bounds)
    }

    #[inline]
    pub fn cells_mut(&mut self, address: u64, len: usize) -> Outcome<&mut [Option<u64>]> {
        let start = cell_of(address);
        self.get_mut(address)?.cells.get_mut(start..start + len).ok_or_else(out_of_bounds)
    }

    #[inline]
    pub fn load(&self, address: u64, words: &mut [u64]) -> Outcome {
        for (cell, word) in self.cells(address, words.len())?.iter().zip(words) {
            *word = cell.ok_or_else(uninitialized)?;
        }
        Ok(())
    }

    pub fn load_word(&self, address: u64) -> Outcome<u64> {
        self.cells(address, 1)?[0].ok_or_else(uninitialized)
    }

    pub fn load_all(&self, address: u64, len: usize) -> Outcome<Vec<u64>> {
        self.cells(address, len)?.iter().map(|cell| cell.ok_or_else(uninitialized)).collect()
    }

    #[inline]
    pub fn store(&mut self, address: u64, words: &[u64]) -> Outcome {
        for (cell, &word) in self.cells_mut(address, words.len())?.iter_mut().zip(words) {
            *cell = Some(word);
        }
        Ok(())
    }

    /// The raw pointer for an address. That of an element counts Swift's bytes, so that the
    /// program can compute with it. Any other only leads back to its address.
    pub fn pointer(&self, address: u64) -> u64 {
        let Some(allocation) = self.find(address) else { return address | UNCOUNTED };
        let [(head, head_bytes), (stride, bytes)] = allocation.blueprint.scales();
        match cell_of(address).checked_sub(head) {
            _ if cell_of(address) == 0 => address,
            Some(cell) if cell % stride == 0 && cell <= allocation.cells.len() => {
                base_of(address) + (head_bytes + cell / stride * bytes) as u64
            }
            _ => address | UNCOUNTED,
        }
    }

    /// The address for a raw pointer, through which values of `layout` will be read and written.
    pub fn address(&mut self, pointer: u64, layout: Option<&Rc<Layout>>) -> Outcome<u64> {
        // A pointer that leads nowhere is harmless until it is used.
        let Some(allocation) = self.find(pointer) else { return Ok(pointer & !UNCOUNTED) };
        if let (&Blueprint { kind: Kind::Raw { bytes }, element: None, span, .. }, Some(layout)) =
            (&*allocation.blueprint, layout)
        {
            let bound = Blueprint::of(Kind::Raw { bytes }, layout.clone(), span);
            let len = self.reserve(&bound, bytes.div_ceil(layout.native.stride().into()))?;
            let allocation = self.get_mut(pointer)?;
            (allocation.blueprint, allocation.cells) = (bound, alloc::vec![None; len]);
        }
        let [(head, head_bytes), (stride, bytes)] = self.get(pointer)?.blueprint.scales();
        match cell_of(pointer).checked_sub(head_bytes) {
            _ if cell_of(pointer) == 0 => Ok(pointer),
            Some(byte) if byte % bytes == 0 => {
                Ok(base_of(pointer) + (head + byte / bytes * stride) as u64)
            }
            _ => Err(refusal("this raw pointer points into the middle of a value")),
        }
    }

    /// Whether the cells at an address mean the same when they are read with this layout.
    pub fn can_view(&self, address: u64, layout: &Rc<Layout>) -> bool {
        let Some(Allocation { blueprint, .. }) = self.find(address) else { return true };
        let (holder, offset) = match cell_of(address).checked_sub(blueprint.head_len()) {
            Some(cell) => (&blueprint.element, cell % blueprint.scales()[1].0),
            None => (&blueprint.head, cell_of(address)),
        };
        holder
            .as_ref()
            .is_none_or(|it| Rc::ptr_eq(it, layout) || layout.can_view(&it.cells[offset..]))
    }
}

#[cold]
fn out_of_bounds() -> alloc::boxed::Box<Stop> {
    fault("this address lies outside the memory that was allocated for it")
}

#[cold]
pub fn uninitialized() -> alloc::boxed::Box<Stop> {
    fault(
        "read of uninitialized memory: nothing was stored here, or it has been taken or destroyed",
    )
}
