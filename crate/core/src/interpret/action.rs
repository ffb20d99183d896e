//! The operations that are rare, or that may run other code, by family.

use alloc::{rc::Rc, string::String, vec::Vec};
use core::{cell::Cell, ops::Range};

use smallvec::SmallVec;

use super::{
    Trap,
    code::{Reg, Regs},
    layout::Layout,
    memory::Blueprint,
};
use crate::{
    Symbol,
    builtin::Operation,
    diagnostic::Span,
    ir::{Member, Value},
    types::Type,
};

pub enum Action {
    Numbers(Numbers),
    Lifetime(Lifetime),
    Heap(Heap),
    Pointers(Pointers),
    Types(Types),
    Control(Control),
}

macro_rules! families {
    ($($family:ident)*) => {$(
        impl From<$family> for Action {
            fn from(action: $family) -> Self {
                Self::$family(action)
            }
        }
    )*};
}

families!(Numbers Lifetime Heap Pointers Types Control);

impl Action {
    /// How many cells it moves or looks through, where the machine does not count that itself.
    pub fn width(&self) -> usize {
        match self {
            Self::Numbers(Numbers::Repack { from: value, .. })
            | Self::Lifetime(Lifetime::Copy(value) | Lifetime::Destroy { value, .. }) => {
                value.layout.len()
            }
            Self::Lifetime(Lifetime::DestroyAt { place, .. } | Lifetime::Assign { place, .. })
            | Self::Pointers(Pointers::CheckView(place)) => place.layout.len(),
            Self::Lifetime(Lifetime::Pad { cells, .. }) => cells.len(),
            _ => 0,
        }
    }
}

pub enum Numbers {
    Evaluate {
        operation: Operation,
        to: Regs,
        operands: SmallVec<[Regs; 3]>,
    },
    Extract {
        to: Reg,
        vector: Regs,
        index: Reg,
    },
    Insert {
        vector: Regs,
        element: Reg,
        index: Reg,
    },
    /// Lays a value out in Swift's bytes, and reads those as another type.
    Repack {
        to: Typed,
        from: Typed,
    },
}

pub enum Lifetime {
    Copy(Typed),
    Destroy {
        value: Typed,
        extent: Extent,
    },
    /// Leaves memory uninitialized, once its value has been read.
    Forget(Addressed),
    DestroyAt {
        place: Addressed,
        extent: Extent,
    },
    /// Destroys the old value to this extent, after storing the new one.
    Assign {
        from: Regs,
        place: Addressed,
        extent: Extent,
    },
    AllowPartial {
        address: Reg,
    },
    /// Fills the cells of an enum that its case leaves unused.
    Pad {
        address: Reg,
        cells: Range<usize>,
    },
    BeginAccess(AccessSite),
    EndAccess {
        access: Value,
    },
}

/// How much of a value to destroy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Whole,
    /// Without running its own deinit.
    Members,
    /// Whatever is initialized, as raw SIL's `assign` does.
    Present,
}

pub enum Heap {
    AllocateArray {
        to: Reg,
        blueprint: Rc<Blueprint>,
        count: Reg,
    },
    AllocateDynamic {
        to: Reg,
        metatype: Reg,
        tail: Option<(Rc<Layout>, Reg)>,
    },
    AllocateRaw {
        to: Reg,
        bytes: Reg,
    },
    BeginDying {
        object: Reg,
    },
    FreeIfLive {
        address: Reg,
    },
    /// Frees an object whose initializer has failed in the class `metatype`.
    FreePartial {
        object: Reg,
        metatype: Reg,
    },
    MakeImmortal {
        object: Reg,
    },
    /// Gives the existential at the address a box of its own, before it is changed.
    Unshare {
        address: Reg,
    },
    /// Retains the object behind a weak or unowned reference. `to` is zero if that is gone.
    Upgrade {
        to: Reg,
        reference: Reg,
        must_live: bool,
    },
    Global {
        to: Reg,
        name: Symbol,
    },
    StringLiteral {
        to: Reg,
        text: Symbol,
    },
    /// The first word is the callee, and the others are the captures.
    MakeClosure {
        to: Reg,
        blueprint: Rc<Blueprint>,
        words: Regs,
    },
    /// Frees a closure on the stack when the frame ends, or when this runs again.
    FreeWithFrame {
        closure: Reg,
    },
}

pub enum Pointers {
    ToPointer {
        to: Reg,
        address: Reg,
    },
    ToAddress {
        to: Addressed,
        pointer: Reg,
    },
    CheckView(Addressed),
    /// The program is about to compute with this pointer.
    CheckNumeric {
        pointer: Reg,
    },
    DestroyArray {
        first: Addressed,
        count: Reg,
    },
    TransferArray {
        to: Addressed,
        from: Reg,
        count: Reg,
        take: bool,
        assign: bool,
    },
    MoveBytes {
        to: Reg,
        from: Reg,
        bytes: Reg,
    },
}

pub enum Types {
    /// The type of an object, or of the value in a box.
    TypeOf { to: Reg, reference: Reg },
    /// Carries on in the translation of this function in which the opened type `id` is `metatype`.
    /// Of the types that were opened earlier, `dropped` are no longer needed.
    Open { metatype: Reg, id: Symbol, dropped: Vec<Symbol> },
    /// Puts a new copy in `to` if it succeeds.
    Cast { to: Typed, from: Typed, succeeded: Reg },
    /// The cache has the last metatype, and its method.
    Method {
        to: Reg,
        metatype: Reg,
        member: Member,
        formal_type: Option<Type>,
        cache: Cell<(u64, u64)>,
    },
}

pub enum Control {
    Once {
        token: Reg,
        function: Reg,
    },
    Throw {
        from: Regs,
        steps: u32,
    },
    /// Resuming runs the next operation, and aborting the one after.
    Yield {
        from: Regs,
        steps: u32,
    },
    Resume {
        token: Reg,
        aborts: bool,
        results: Regs,
    },
    /// Burns fuel for the operation that follows, which moves a very large value.
    Charge(usize),
    Trap(Trap),
    /// `condfail_message`.
    FailWith {
        condition: Reg,
        text: Reg,
    },
    Refuse(String),
}

/// A value in registers.
#[derive(Clone)]
pub struct Typed {
    pub regs: Regs,
    pub layout: Rc<Layout>,
}

/// A value in memory.
#[derive(Clone)]
pub struct Addressed {
    pub address: Reg,
    pub layout: Rc<Layout>,
}

pub struct AccessSite {
    /// The result of the `begin_access`.
    pub access: Value,
    pub address: Reg,
    /// The cells from the address that the access can reach.
    pub cells: Range<usize>,
    pub is_read: bool,
    /// Swift's runtime would check it too.
    pub is_dynamic: bool,
    /// Nothing that happens before it ends can conflict with it.
    pub is_instant: bool,
    /// The address that it is part of, if that may itself be under an access, as an argument is.
    /// It then conflicts only with accesses to parts of the same value in the same frame.
    pub within: Option<Value>,
    pub span: Span,
}
