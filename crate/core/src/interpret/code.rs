//! The compact form that a function is translated into, once for each set of type arguments.
//!
//! Every value has its registers in the frame. Taking an aggregate apart, borrowing and most
//! casts only give registers another name, and leave no operation behind.

use alloc::{boxed::Box, rc::Rc, string::String, vec::Vec};
use core::{cell::Cell, ops::Range};

use smallvec::SmallVec;

use super::{Runtime, Trap, layout::Layout, memory::Blueprint};
use crate::{
    Symbol,
    builtin::Operation,
    diagnostic::Span,
    ir::{FuncId, Inst, Member, Value},
    types::{Addressing, Substitution, Type},
};

pub type Reg = u32;

/// An index of `Code::ops`; while translating, the number of a label.
pub type Target = u32;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Regs {
    pub start: Reg,
    pub len: u32,
}

impl Regs {
    pub fn one(start: Reg) -> Self {
        Self { start, len: 1 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }

    pub fn each(self) -> Range<Reg> {
        self.start..self.start + self.len
    }

    pub fn part(self, offset: usize, len: usize) -> Self {
        Self { start: self.start + offset as u32, len: len as u32 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct CodeId(pub usize);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    Function(FuncId),
    /// A global's static initializer.
    Global(Symbol),
}

pub struct Code {
    pub source: Source,
    pub substitution: Substitution,
    pub ops: Vec<Op>,
    /// One for each operation.
    pub places: Vec<Place>,
    /// The arguments arrive in the first registers.
    pub argument_len: usize,
    pub register_len: usize,
    /// By value. Empty unless the function opens an existential; see [`Action::Open`].
    pub homes: Vec<Option<Home>>,
    /// Where the operations of each instruction that opens one begin.
    pub openings: Vec<(Inst, usize)>,
}

impl Code {
    pub fn starts_with_refusal(&self) -> bool {
        matches!(self.ops.first(), Some(Op::Other(action)) if matches!(**action, Action::Refuse(_)))
    }
}

#[derive(Clone, Copy)]
pub struct Place {
    pub inst: Inst,
    /// The steps from the start of its block up to and including it.
    pub steps: u32,
}

#[derive(Clone, Copy)]
pub struct Home {
    pub regs: Regs,
    /// The registers are another value's.
    pub is_alias: bool,
}

/// The frequent operations, which need nothing but the frame and memory. One that leaves a block
/// has the block's `steps`, and that is when fuel is burnt.
pub enum Op {
    Const {
        to: Reg,
        bits: u64,
    },
    Move {
        to: Reg,
        from: Reg,
    },
    MoveAll {
        to: Reg,
        from: Regs,
    },
    /// On at most two operands, all of at most 64 bits. An overflow flag goes after `to`.
    Scalar {
        operation: Operation,
        to: Reg,
        left: Reg,
        right: Reg,
    },
    Offset {
        to: Reg,
        base: Reg,
        cells: u32,
    },
    Index {
        to: Reg,
        base: Reg,
        index: Reg,
        stride: u32,
    },
    Tail {
        to: Reg,
        object: Reg,
    },
    Load {
        to: Regs,
        address: Reg,
    },
    Store {
        from: Regs,
        address: Reg,
    },
    Allocate {
        to: Reg,
        blueprint: Rc<Blueprint>,
    },
    Free {
        address: Reg,
    },
    Retain {
        reference: Reg,
    },
    Release {
        reference: Reg,
    },
    IsUnique {
        to: Reg,
        reference: Reg,
    },
    FailIf {
        condition: Reg,
        message: Symbol,
    },
    Jump {
        to: Target,
        steps: u32,
    },
    Branch {
        condition: Reg,
        yes: Target,
        no: Target,
        steps: u32,
    },
    /// The last target is taken for any larger number.
    Switch {
        on: Reg,
        targets: Box<Targets>,
        steps: u32,
    },
    Call(Box<CallSite>),
    Return {
        from: Regs,
        steps: u32,
    },
    Other(Box<Action>),
}

impl Op {
    /// How many cells it moves or looks through.
    pub fn width(&self) -> usize {
        match self {
            Self::MoveAll { from: regs, .. }
            | Self::Load { to: regs, .. }
            | Self::Store { from: regs, .. }
            | Self::Return { from: regs, .. } => regs.len as usize,
            Self::Allocate { blueprint, .. } => {
                blueprint.head_len() + blueprint.element.as_ref().map_or(0, |it| it.len())
            }
            Self::Call(site) => site.arguments.len(),
            Self::Other(action) => match &**action {
                Action::Copy(value)
                | Action::Destroy { value, .. }
                | Action::Repack { from: value, .. } => value.layout.len(),
                Action::DestroyAt { place, .. }
                | Action::Assign { place, .. }
                | Action::CheckView(place) => place.layout.len(),
                Action::Pad { cells, .. } => cells.len(),
                _ => 0,
            },
            _ => 0,
        }
    }
}

pub struct Targets(pub Vec<Target>);

/// The operations that are rare, or that may run other code.
pub enum Action {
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

    Copy(Typed),
    /// `members_only` skips the deinit of a noncopyable value.
    Destroy {
        value: Typed,
        members_only: bool,
    },
    /// Leaves memory uninitialized, once its value has been read.
    Forget(Addressed),
    DestroyAt {
        place: Addressed,
        members_only: bool,
    },
    /// With `may_be_empty`, raw SIL's `assign`.
    Assign {
        from: Regs,
        place: Addressed,
        may_be_empty: bool,
    },
    AllowPartial {
        address: Reg,
    },
    /// Fills the cells of an enum that its case leaves unused.
    Pad {
        address: Reg,
        cells: Range<usize>,
    },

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
    /// Destroys the properties that the superclasses' initializers had set, and frees the object.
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

    BeginAccess(AccessSite),
    EndAccess {
        access: Value,
    },

    /// The type of an object, or of the value in a box.
    TypeOf {
        to: Reg,
        reference: Reg,
    },
    /// Carries on in the translation of this function in which the opened type `id` is `metatype`.
    /// Of the types that were opened earlier, `dropped` are no longer needed.
    Open {
        metatype: Reg,
        id: Symbol,
        dropped: Vec<Symbol>,
    },
    /// Puts a new copy in `to` if it succeeds.
    Cast {
        to: Typed,
        from: Typed,
        succeeded: Reg,
    },
    Method {
        to: Reg,
        metatype: Reg,
        member: Member,
        formal_type: Option<Type>,
        cache: Cell<(u64, u64)>,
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

pub struct CallSite {
    pub callee: Reg,
    pub arguments: Box<[Reg]>,
    pub binding: Binding,
    pub exit: Exit,
    /// The callee is a closure that the call consumes.
    pub consumes_callee: bool,
}

/// Where a callee leaves what it gives back, in its caller's registers.
#[derive(Clone, Copy, Default)]
pub struct Exit {
    /// For a coroutine, what it yields and then its token.
    pub results: Regs,
    /// A throw also skips the caller's next operation.
    pub error: Option<Regs>,
    pub awaits_yield: bool,
}

/// What turns a function value into code to run.
pub struct Binding {
    pub type_arguments: Box<[Type]>,
    pub addressing: Addressing,
    /// The last function value, and what came of it.
    pub cache: Cell<Option<(u64, Callee)>>,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Code(CodeId),
    Runtime(Runtime, FuncId),
}

/// A closure's head holds its callee and then one part for each of these.
pub struct Closure {
    pub captures: Vec<Capture>,
    pub binding: Binding,
}

pub struct Capture {
    /// The callee takes the address of the closure's value.
    pub by_address: bool,
    /// The callee consumes it, so that each call needs a copy with this layout.
    pub consumed: Option<Rc<Layout>>,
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

/// The cells of a scalar, low one first.
pub fn split(bits: u128) -> [u64; 2] {
    [bits as u64, (bits >> 64) as u64]
}

pub fn join(cells: &[u64]) -> u128 {
    cells.iter().rev().fold(0, |high, &low| high << 64 | u128::from(low))
}
