//! The compact form that a function is translated into, once for each set of type arguments.
//!
//! Every value has its registers in the frame. Taking an aggregate apart, borrowing and most
//! casts only give registers another name, and leave no operation behind.

use alloc::{boxed::Box, rc::Rc, vec::Vec};
use core::{cell::Cell, ops::Range};

use super::{
    Runtime,
    action::{Action, Control},
    layout::Layout,
    memory::Blueprint,
};
use crate::{
    Symbol,
    builtin::Operation,
    ir::{FuncId, Inst},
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
    /// By value. Empty unless the function opens an existential; see `Types::Open`.
    pub homes: Vec<Option<Home>>,
    /// Where the operations of each instruction that opens one begin.
    pub openings: Vec<(Inst, usize)>,
}

impl Code {
    pub fn starts_with_refusal(&self) -> bool {
        matches!(self.ops.first(), Some(Op::Other(action)) if matches!(**action, Action::Control(Control::Refuse(_))))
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
            Self::Other(action) => action.width(),
            _ => 0,
        }
    }
}

pub struct Targets(pub Vec<Target>);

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

/// The cells of a scalar, low one first.
pub fn split(bits: u128) -> [u64; 2] {
    [bits as u64, (bits >> 64) as u64]
}

pub fn join(cells: &[u64]) -> u128 {
    cells.iter().rev().fold(0, |high, &low| high << 64 | u128::from(low))
}
