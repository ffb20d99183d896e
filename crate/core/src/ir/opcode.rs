//! The columns of the instruction table.

use super::Opcode;

/// All that is known about an opcode in general.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// What follows the opcode's name; see [`crate::syntax::template`].
    pub syntax: &'static str,
    pub results: Results,
    pub takes: Takes,
    pub gives: Gives,
    pub effect: Effect,
    /// One sentence for hover help.
    pub description: &'static str,
}

/// How many results there are, and where their types come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Results {
    Zero,
    /// One, whose type the syntax spells out.
    Written,
    /// One, of the first operand's type.
    Same,
    /// One, whose type follows from the rest of the instruction.
    Derived,
    /// Any number, whose types follow from the rest of the instruction.
    Several,
}

/// What an instruction does to its operands in ownership SSA.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// It only looks at them.
    Use,
    /// It consumes the first.
    ConsumeFirst,
    /// The first lives on in the results: consumed if owned, still borrowed if guaranteed.
    ForwardFirst,
    ForwardAll,
    /// It opens a borrow scope on the first.
    Borrow,
    /// It ends the borrow scope of the first.
    EndScope,
    /// Its result is an address inside the first, valid only while that is.
    Interior,
    /// As the callee's or the function's own conventions say.
    Convention,
    /// As the successor's arguments say.
    Branch,
    /// The operands need not even be alive.
    Mention,
}

/// The ownership of results that are not trivial.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gives {
    Nothing,
    Owned,
    Guaranteed,
    Unowned,
    /// That of the forwarded operands.
    Forwarded,
    /// It depends on flags or conventions.
    Varies,
}

/// What running an instruction may do, besides producing its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Pure,
    /// It reads memory.
    Reads,
    /// It makes new storage and touches no other.
    Allocates,
    /// It describes the program to a debugger.
    Debug,
    /// It marks a scope, a lifetime or a reference count, and so must keep its place, but changes
    /// no memory that the program can read.
    Marks,
    /// It reads and writes the memory that its operands point to.
    Writes,
    /// It may stop the program.
    Traps,
    /// It may run any code: a call, or a release that runs a deinit.
    Any,
    /// It ends a block.
    Terminator,
}

impl Opcode {
    pub fn is_terminator(self) -> bool {
        self.row().effect == Effect::Terminator
    }

    /// Whether it is a terminator by which control goes back to the caller.
    pub fn leaves_function(self) -> bool {
        matches!(self, Self::Return | Self::Throw | Self::ThrowAddr | Self::Unwind)
    }

    pub fn is_debug(self) -> bool {
        self.row().effect == Effect::Debug
    }
}
