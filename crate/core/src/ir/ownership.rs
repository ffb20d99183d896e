//! The rules of ownership SSA: who owns each value, and what each use does to it.

use super::{Flag, Function, Gives, Inst, InstRef, Opcode, Takes, Value};
use crate::{
    Context, Symbol,
    keywords::keywords,
    types::{Convention, Parameter, Type},
};

keywords! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub enum Ownership {
        /// Nothing to release: a trivial value, an address, or a case without a payload.
        None = "@none",
        /// It must be consumed exactly once on every path.
        Owned = "@owned",
        /// It is borrowed, and valid within the scope of that borrow.
        Guaranteed = "@guaranteed",
        /// Nothing keeps it alive; it must be copied before use.
        Unowned = "@unowned",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandOwnership {
    /// The value need not be alive.
    Mention,
    /// It must be alive at this instruction.
    Use,
    /// It must be owned, and its lifetime ends here.
    Consume,
    /// It is guaranteed, and the results, or the successors' arguments, live within its borrow.
    ForwardGuaranteed,
    /// It must be alive until the scope that this instruction opens has ended.
    Borrow,
    /// Its borrow scope ends here.
    EndBorrow,
    /// Its borrow scope goes on under the name of a block argument.
    Reborrow,
    /// It must be alive wherever the resulting address is used.
    Interior,
}

impl OperandOwnership {
    pub fn ends_lifetime(self) -> bool {
        matches!(self, Self::Consume | Self::EndBorrow | Self::Reborrow)
    }
}

impl Ownership {
    /// That of a value which arrives by this convention.
    pub fn of_convention(convention: Convention) -> Self {
        match convention {
            _ if convention.transfers_ownership() => Self::Owned,
            _ if convention.is_guaranteed() => Self::Guaranteed,
            _ => Self::Unowned,
        }
    }

    /// `None` if values of the type have no ownership, or else itself.
    #[must_use]
    pub fn for_type(self, cx: &Context, ty: Type) -> Self {
        let is_exempt = self == Self::None || ty.is_address() || cx.is_trivial(ty) == Some(true);
        if is_exempt { Self::None } else { self }
    }
}

impl InstRef<'_> {
    /// What this instruction does to one of its operands. It is meaningful in ownership SSA, for an
    /// operand whose own ownership is not `None`.
    pub fn operand_ownership(self, cx: &Context, index: usize) -> OperandOwnership {
        use OperandOwnership::*;
        match (self.opcode().row().takes, index) {
            (Takes::Mention, 0) if self.is(Opcode::Borrowed) => ForwardGuaranteed,
            (Takes::Mention, _) => Mention,
            (_, 1) if self.is(Opcode::BeginDeallocRef) => Mention,
            (Takes::ConsumeFirst, 0) => Consume,
            (Takes::ForwardFirst, 0) | (Takes::ForwardAll, _) => self.forwarding_use(),
            (Takes::Borrow, 0) => Borrow,
            (Takes::EndScope, 0) => EndBorrow,
            (Takes::Interior, 0) => Interior,
            (Takes::Convention, _) => self.conventional_use(cx, index),
            (Takes::Branch, _) => self.branch_use(index),
            _ => Use,
        }
    }

    /// The owned operands whose lifetime it ends.
    pub fn consumed_operands(self, cx: &Context) -> impl Iterator<Item = Value> {
        let is_consumed = move |&(index, &value): &(usize, &Value)| {
            self.function.ownership(value) == Ownership::Owned
                && self.operand_ownership(cx, index) == OperandOwnership::Consume
        };
        self.operands().iter().enumerate().filter(is_consumed).map(|(_, &value)| value)
    }

    /// The ownership that passes through a forwarding instruction.
    pub fn forwarded_ownership(self) -> Ownership {
        let count = if self.opcode().row().takes == Takes::ForwardAll { usize::MAX } else { 1 };
        let mut given = self.operands().iter().take(count).map(|&it| self.function.ownership(it));
        let stated = match self.opcode() {
            Opcode::CopyableToMoveOnlyWrapper | Opcode::MoveOnlyWrapperToCopyable => {
                Some(if self.has(Flag::Owned) { Ownership::Owned } else { Ownership::Guaranteed })
            }
            _ => self.forwarding(),
        };
        stated.or_else(|| given.find(|&it| it != Ownership::None)).unwrap_or(Ownership::None)
    }

    fn forwarding_use(self) -> OperandOwnership {
        let only_projects = matches!(self.opcode(), Opcode::StructExtract | Opcode::TupleExtract);
        match self.forwarded_ownership() {
            _ if self.is(Opcode::KeyPath) => OperandOwnership::Consume,
            Ownership::Owned if !only_projects => OperandOwnership::Consume,
            Ownership::Guaranteed | Ownership::Owned => OperandOwnership::ForwardGuaranteed,
            Ownership::None | Ownership::Unowned => OperandOwnership::Use,
        }
    }

    fn branch_use(self, index: usize) -> OperandOwnership {
        let Some(param) = self.receiving_param(index) else { return OperandOwnership::Use };
        match self.function.ownership(param) {
            Ownership::Owned => OperandOwnership::Consume,
            Ownership::Guaranteed if self.function.opens_borrow_scope(param) => {
                OperandOwnership::Reborrow
            }
            Ownership::Guaranteed => OperandOwnership::ForwardGuaranteed,
            Ownership::None | Ownership::Unowned => OperandOwnership::Use,
        }
    }

    fn conventional_use(self, cx: &Context, index: usize) -> OperandOwnership {
        use OperandOwnership::{Borrow, Consume, Use};
        let consume_if = |condition: bool| if condition { Consume } else { Use };
        let is_owned = self.function.ownership(self.operand(index)) == Ownership::Owned;
        let takes = |param: Option<&Parameter>| {
            param.map_or(is_owned, |param| param.convention.transfers_ownership())
        };
        match self.opcode() {
            Opcode::PartialApply if self.has(Flag::OnStack) => Borrow,
            Opcode::PartialApply => Consume,
            Opcode::Apply | Opcode::TryApply | Opcode::BeginApply => {
                let consumes = match (index.checked_sub(1), self.as_apply_site()) {
                    (Some(argument), Some(call)) => takes(call.conventions(cx).nth(argument)),
                    _ => cx.function_type(self.operand_type(0)).is_some_and(|callee| {
                        callee.has(Symbol::CALLEE_OWNED) && !callee.has(Symbol::NOESCAPE)
                    }),
                };
                if !consumes && self.is(Opcode::BeginApply) { Borrow } else { consume_if(consumes) }
            }
            Opcode::Yield => {
                consume_if(takes(self.function.signature(cx).and_then(|it| it.yields().nth(index))))
            }
            Opcode::Return => {
                let addressing = self.function.addressing;
                let results = self.function.signature(cx).map(|it| it.direct_results(addressing));
                consume_if(results.into_iter().flatten().any(|result| takes(Some(result))))
            }
            Opcode::Builtin => consume_if(self.builtin_consumes(cx, index)),
            Opcode::AssignOrInit | Opcode::CopyBlockWithoutEscaping => consume_if(index == 1),
            Opcode::Throw | Opcode::TupleAddrConstructor => Consume,
            _ => Use,
        }
    }

    fn builtin_consumes(self, cx: &Context, index: usize) -> bool {
        match self.string().map_or("", |name| cx.text(name)) {
            "copy" | "COWBufferForReading" | "unexpectedError" | "unsafeGuaranteed" => true,
            "errorInMain" => true,
            "createAsyncTask" => index + 1 == self.operands().len(),
            "resumeNonThrowingContinuationReturning"
            | "resumeThrowingContinuationReturning"
            | "resumeThrowingContinuationThrowing" => index == 1,
            _ => false,
        }
    }

    /// Such a struct is owned even if its fields are trivial, since destroying it may run a deinit.
    pub fn builds_noncopyable(self, cx: &Context) -> bool {
        self.is(Opcode::Struct)
            && cx.is_trivial(self.result_type()) == Some(false)
            && cx.is_move_only(self.result_type())
    }

    /// The ownership of a result, by its position, unless its type is trivial.
    fn given_ownership(self, cx: &Context, index: usize) -> Ownership {
        match self.opcode().row().gives {
            Gives::Nothing => Ownership::None,
            Gives::Owned => Ownership::Owned,
            Gives::Guaranteed => Ownership::Guaranteed,
            Gives::Unowned => Ownership::Unowned,
            Gives::Forwarded => match self.forwarded_ownership() {
                Ownership::None if self.builds_noncopyable(cx) => Ownership::Owned,
                // An existential has storage of its own, whatever it holds.
                Ownership::None if self.is(Opcode::InitExistentialValue) => Ownership::Owned,
                forwarded => forwarded,
            },
            Gives::Varies => self.varying_ownership(cx, index).unwrap_or(Ownership::None),
        }
    }

    fn varying_ownership(self, cx: &Context, index: usize) -> Option<Ownership> {
        // A result without a convention is trivial, unless its type is known not to be.
        let received = |result: &Parameter| match Ownership::of_convention(result.convention) {
            Ownership::Unowned if cx.is_trivial(result.ty) != Some(false) => None,
            ownership => Some(ownership),
        };
        let returned = |call: Self| {
            let callee = call.as_apply_site()?.callee_type(cx)?;
            callee.direct_results(self.function.addressing).find_map(received)
        };
        match self.opcode() {
            Opcode::Load => {
                (self.has(Flag::Take) || self.has(Flag::Copy)).then_some(Ownership::Owned)
            }
            Opcode::Apply => returned(self),
            Opcode::EndApply => returned(self.function.defining_inst(self.operand(0))?),
            Opcode::BeginApply => {
                received(self.as_apply_site()?.callee_type(cx)?.yields().nth(index)?)
            }
            Opcode::UncheckedOwnershipConversion => {
                Ownership::from_name(cx.text(self.words().last()?))
            }
            Opcode::Builtin => {
                (cx.is_trivial(self.result_type()) == Some(false)).then_some(Ownership::Owned)
            }
            _ => None,
        }
    }
}

impl Function {
    /// Whether a guaranteed value has a scope of its own, which `end_borrow` or a reborrow ends.
    pub fn opens_borrow_scope(&self, value: Value) -> bool {
        let value = self.without_borrowed_from(value);
        match self.defining_inst(value).map(InstRef::opcode) {
            Some(opcode) => matches!(opcode, Opcode::BeginBorrow | Opcode::LoadBorrow),
            None => self.param_attributes(value).contains(&Symbol::REBORROW.into()),
        }
    }

    /// The block argument behind a `borrowed … from`, or else the value itself.
    pub fn without_borrowed_from(&self, value: Value) -> Value {
        let wrapper = self.defining_inst(value).filter(|inst| inst.is(Opcode::Borrowed));
        wrapper.map_or(value, |inst| inst.operand(0))
    }

    /// Sets the ownership of an instruction's results from its operands'.
    pub(crate) fn derive_ownership(&mut self, cx: &Context, inst: Inst) {
        if self.is_ossa {
            for (index, result) in self.inst(inst).results().enumerate() {
                let ownership = self.inst(inst).given_ownership(cx, index);
                self.assign_ownership(result, ownership.for_type(cx, self.ty(result)));
            }
        }
    }
}
