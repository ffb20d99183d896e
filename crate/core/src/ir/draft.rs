//! An instruction that is not yet in a function.

use smallvec::SmallVec;

use super::{Block, Flag, Flags, Imm, InstRef, Member, Opcode, Ownership, Site, Value};
use crate::{Context, types::Type};

/// Give it the parts that its opcode's syntax spells, in that order:
///
/// ```text
/// Draft::new(Opcode::Store).operands([value, address]).flag(Flag::Init)
/// Draft::new(Opcode::Br).jump(exit, [value])
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Draft {
    pub opcode: Opcode,
    pub flags: Flags,
    pub forwarding: Option<Ownership>,
    /// The arguments of successors come last.
    pub operands: SmallVec<[Value; 4]>,
    /// Each successor, with the number of operands that are its arguments.
    pub targets: SmallVec<[(Block, u32); 2]>,
    pub imms: SmallVec<[Imm; 4]>,
    /// Needed only where the syntax spells the result's type. If it is empty, the editor infers.
    pub result_types: SmallVec<[Type; 2]>,
    /// The instruction that it is copied or derived from.
    pub origin: Option<Site>,
}

impl Draft {
    pub fn new(opcode: Opcode) -> Self {
        Self {
            opcode,
            flags: Flags::empty(),
            forwarding: None,
            operands: SmallVec::new(),
            targets: SmallVec::new(),
            imms: SmallVec::new(),
            result_types: SmallVec::new(),
            origin: None,
        }
    }

    pub fn unary(opcode: Opcode, operand: Value) -> Self {
        Self::new(opcode).operands([operand])
    }

    pub fn integer(cx: &Context, ty: Type, value: i128) -> Self {
        Self::new(Opcode::IntegerLiteral).imm(Imm::integer(cx, value)).result(ty)
    }

    pub fn branch(block: Block, arguments: impl IntoIterator<Item = Value>) -> Self {
        Self::new(Opcode::Br).jump(block, arguments)
    }

    #[must_use]
    pub fn operands(mut self, operands: impl IntoIterator<Item = Value>) -> Self {
        self.operands.extend(operands);
        self
    }

    /// Adds a successor and its arguments. Add every other operand first.
    #[must_use]
    pub fn jump(mut self, block: Block, arguments: impl IntoIterator<Item = Value>) -> Self {
        let before = self.operands.len();
        self.operands.extend(arguments);
        self.targets.push((block, (self.operands.len() - before) as u32));
        self
    }

    #[must_use]
    pub fn flag(mut self, flags: impl Into<Flags>) -> Self {
        self.flags |= flags.into();
        self
    }

    #[must_use]
    pub fn flag_if(self, condition: bool, flag: Flag) -> Self {
        if condition { self.flag(flag) } else { self }
    }

    #[must_use]
    pub fn imm(mut self, imm: Imm) -> Self {
        self.imms.push(imm);
        self
    }

    #[must_use]
    pub fn member(self, member: Member) -> Self {
        self.imm(Imm::Member(member))
    }

    #[must_use]
    pub fn result(mut self, ty: Type) -> Self {
        self.result_types.push(ty);
        self
    }

    #[must_use]
    pub fn origin(mut self, origin: Site) -> Self {
        self.origin = Some(origin);
        self
    }
}

impl InstRef<'_> {
    /// A copy of everything but its place and its origin.
    pub fn to_draft(self) -> Draft {
        Draft {
            opcode: self.opcode(),
            flags: self.flags(),
            forwarding: self.forwarding(),
            operands: SmallVec::from_slice(self.operands()),
            targets: self.successors().map(|it| (it.block, it.arguments.len() as u32)).collect(),
            imms: SmallVec::from_slice(self.imms()),
            result_types: self.results().map(|result| self.function.ty(result)).collect(),
            origin: None,
        }
    }
}
