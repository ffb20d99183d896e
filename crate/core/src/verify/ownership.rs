//! Ownership SSA: what each use does must suit the value's ownership, and lifetimes must nest.

use alloc::{format, vec::Vec};

use super::{
    Verifier,
    lifetime::{Kind, Lifetime},
};
use crate::{
    Symbol,
    diagnostic::Diagnostic,
    ir::{InstRef, Opcode, OperandOwnership, Ownership, Use, Value},
    types::{Relation, Type},
};

impl Verifier<'_> {
    pub(super) fn follows_ownership_rules(&self) -> bool {
        let is_exempt =
            ["_semantics \"verify.ownership.sil.never\"", "_semantics \"sil.verify_none\""]
                .iter()
                .any(|attribute| self.function.has_attribute(self.cx, attribute));
        // What an unknown instruction consumes or initializes cannot be told.
        self.function.is_ossa
            && !is_exempt
            && !self.function.all_insts().any(|it| it.is(Opcode::Unknown))
    }

    pub(super) fn check_ownership(&mut self) {
        if !self.follows_ownership_rules() {
            return;
        }
        let function = self.function;
        self.check_entry_ownership();
        for index in 0..self.order.blocks().len() {
            let block = self.order.blocks()[index];
            let results = function.insts(block).flat_map(InstRef::results);
            for value in function.params(block).iter().copied().chain(results) {
                self.check_value(value);
            }
        }
    }

    fn check_entry_ownership(&mut self) {
        let function = self.function;
        let Some((entry, signature)) = function.entry().zip(function.signature(self.cx)) else {
            return;
        };
        for (&param, declared) in
            function.params(entry).iter().zip(signature.arguments(function.addressing))
        {
            let wanted = Ownership::of_convention(declared.convention);
            let is_due =
                !function.ty(param).is_address() && self.is_surely_owning(function.ty(param));
            if is_due && function.ownership(param) != wanted {
                let message = format!(
                    "the function's type makes {} `{wanted}`; write that before its type",
                    self.name(param)
                );
                self.report(Diagnostic::error(function.block_span(entry), message));
            }
        }
    }

    fn check_value(&mut self, value: Value) {
        let function = self.function;
        let is_lent_slot =
            function.defining_inst(value).is_some_and(|it| it.is(Opcode::StoreBorrow));
        if !is_lent_slot && !self.surely_has_ownership(value) {
            return;
        }
        if !is_lent_slot && function.uses(value).any(|at| self.report_misuse(value, at)) {
            return;
        }
        let is_wrapper = function.without_borrowed_from(value) != value;
        let kind = match function.ownership(value) {
            Ownership::Owned => Kind::Owned,
            _ if is_lent_slot || function.opens_borrow_scope(value) && !is_wrapper => Kind::Borrow,
            _ => return,
        };
        self.check_lifetime(value, kind, &self.lifetime(value));
    }

    /// Whether a type needs destroying, whatever the undeclared types in it and the function's
    /// generic requirements turn out to mean.
    pub(super) fn is_surely_owning(&self, ty: Type) -> bool {
        let cx = self.cx;
        let may_be_trivial = || {
            let requirements =
                self.function.signature(cx).into_iter().flat_map(|it| &it.generics.requirements);
            requirements.into_iter().any(|it| {
                let mut bounds = cx.supertypes(it.constraint).into_iter().chain([it.constraint]);
                it.relation == Relation::Same
                    || cx.nominal(it.constraint).is_none()
                        && cx.unprefixed(it.constraint) == it.constraint
                    || bounds.any(|bound| cx.type_text(bound) == "BitwiseCopyable")
            })
        };
        cx.is_trivial(ty) == Some(false) && (cx.holds_resource(ty) || !may_be_trivial())
    }

    /// A part of a value has its ownership only if the part is not trivial, which may be unknown.
    fn surely_has_ownership(&self, value: Value) -> bool {
        use Opcode::*;
        let function = self.function;
        let is_stated = |inst: InstRef<'_>| match inst.opcode() {
            Apply => inst.type_arguments().next().is_none(),
            ConvertEscapeToNoescape => self
                .cx
                .function_type(inst.result_type())
                .is_some_and(|it| !it.has(Symbol::CALLEE_OWNED)),
            opcode => matches!(
                opcode,
                CopyValue
                    | Load
                    | PartialApply
                    | BeginBorrow
                    | LoadBorrow
                    | AllocRef
                    | AllocBox
                    | KeyPath
                    | Upcast
            ),
        };
        function.ownership(value) != Ownership::None
            && (function.defining_inst(value).is_none_or(is_stated)
                || self.is_surely_owning(function.ty(value))
                || function.users(value).any(|user| user.is(DestroyValue)))
    }

    fn report_misuse(&mut self, value: Value, at: Use) -> bool {
        use OperandOwnership::{Consume, EndBorrow, ForwardGuaranteed};
        let (function, user) = (self.function, self.function.inst(at.user));
        let (ownership, opcode) = (function.ownership(value), user.opcode());
        let is_unchecked = || {
            function
                .defining_inst(value)
                .is_some_and(|it| it.is(Opcode::UncheckedOwnershipConversion))
        };
        let (demand, help) = match (user.operand_ownership(self.cx, at.index), ownership) {
            (Consume, Ownership::Guaranteed | Ownership::Unowned) => {
                ("consumes it", "only an owned value can be consumed; make one with `copy_value`")
            }
            (ForwardGuaranteed, Ownership::Owned) => {
                ("needs a guaranteed value", "borrow it with `begin_borrow` first")
            }
            (EndBorrow, _) if !function.opens_borrow_scope(value) && !is_unchecked() => (
                "ends a borrow that this value did not begin",
                "`end_borrow` takes the result of `begin_borrow`, `load_borrow` or `store_borrow`",
            ),
            _ => return false,
        };
        let message =
            format!("{} is `{ownership}`, but this `{opcode}` {demand}", self.name(value));
        self.report(
            self.error_at(user, message)
                .label(function.value_span(value), "it begins here")
                .note(help),
        );
        true
    }

    /// Where a value ends, and all that needs it: its uses, and those of what lives inside it.
    fn lifetime(&self, root: Value) -> Lifetime {
        let function = self.function;
        let mut lifetime = Lifetime::default();
        let mut pending = Vec::from([root]);
        while let Some(value) = pending.pop() {
            for at in function.uses(value) {
                let user = function.inst(at.user);
                let demand = user.operand_ownership(self.cx, at.index);
                let is_root = function.without_borrowed_from(value) == root;
                let ends = if function.ty(root).is_address() {
                    user.is(Opcode::EndBorrow)
                } else {
                    demand.ends_lifetime()
                };
                if is_root && ends {
                    lifetime.ends.push(user.id);
                } else if demand != OperandOwnership::Mention {
                    lifetime.uses.push((user.id, value));
                    self.add_dependents(user, at, demand, &mut lifetime, &mut pending);
                }
            }
        }
        lifetime
    }

    fn add_dependents(
        &self,
        user: InstRef<'_>,
        at: Use,
        demand: OperandOwnership,
        lifetime: &mut Lifetime,
        pending: &mut Vec<Value>,
    ) {
        use Opcode::*;
        let function = self.function;
        let is_projection = matches!(
            user.opcode(),
            StructElementAddr
                | TupleElementAddr
                | IndexAddr
                | BeginAccess
                | UncheckedTakeEnumDataAddr
                | InitEnumDataAddr
        );
        match demand {
            // An aggregate is followed from its first borrowed operand only, so that it is met once.
            OperandOwnership::ForwardGuaranteed
                if user.operands()[..at.index]
                    .iter()
                    .all(|&it| function.ownership(it) == Ownership::None) =>
            {
                let produced = user.successors().filter(|_| !matches!(user.opcode(), Br | CondBr));
                let params = produced.flat_map(|edge| function.params(edge.block)).copied();
                pending.extend(
                    user.results().chain(params).filter(|&it| self.surely_has_ownership(it)),
                );
            }
            OperandOwnership::Interior
                if function.ownership(user.operand(0)) == Ownership::Guaranteed =>
            {
                pending.extend(user.results())
            }
            OperandOwnership::Use if is_projection && at.index == 0 => {
                pending.extend(user.results())
            }
            OperandOwnership::Borrow => {
                let Some(scope) =
                    user.as_apply_site().and_then(|call| call.token()).or(user.results().next())
                else {
                    return;
                };
                let closes = |at: &Use| match function.inst(at.user) {
                    closer if user.is(PartialApply) => closer.is(DestroyValue),
                    closer => matches!(
                        closer.operand_ownership(self.cx, at.index),
                        OperandOwnership::EndBorrow | OperandOwnership::Reborrow
                    ),
                };
                lifetime
                    .uses
                    .extend(function.uses(scope).filter(closes).map(|at| (at.user, scope)));
            }
            _ => {}
        }
    }
}
