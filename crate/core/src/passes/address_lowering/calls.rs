//! Conventions: a function's own parameters, results and yields, and those of what it calls.

use alloc::{format, vec::Vec};

use smallvec::SmallVec;

use super::{lowering::Lowering, produced};
use crate::{
    ir::{Draft, Flag, Function, Inst, InstRef, Opcode, Ownership, Position, Takes, Value},
    transform::{after_application, cfg},
    types::{Addressing, Convention, FunctionType, Parameter, Role, Type},
};

/// Whether it passes a value before lowering and an address after.
fn becomes_address(param: &Parameter) -> bool {
    param.convention.is_address(Addressing::Lowered)
        && !param.convention.is_address(Addressing::Opaque)
}

/// Those that pass a value before lowering.
fn value_results(function: &FunctionType, role: Role) -> impl Iterator<Item = &Parameter> {
    function.with_role(role).filter(|it| !it.convention.is_address(Addressing::Opaque))
}

pub(super) fn changes_convention(function: &FunctionType) -> bool {
    function.params.iter().chain(&function.results).any(becomes_address)
}

/// What must be done once a call is over, the last first.
type Cleanups = Vec<(Opcode, Value)>;

impl Lowering<'_, '_> {
    /// Pairs each value that leaves the function indirectly with the new argument it goes to.
    pub fn add_indirect_results(&mut self) -> Vec<(Value, Value)> {
        let Some(entry) = self.editor.entry() else { return Vec::new() };
        for result in self.signature.results.iter().filter(|it| it.convention == Convention::Out) {
            self.indirect_results.push(self.editor.add_param(
                entry,
                result.ty.address(),
                Ownership::None,
            ));
        }
        let exits = self.editor.blocks().filter_map(|block| self.editor.terminator(block));
        let leaving = exits.flat_map(|exit| self.leaving_values(exit));
        let pairs: Vec<_> =
            leaving.filter_map(|(value, address)| Some((value, address?))).collect();
        // The body sees through the `some P` that it returns.
        pairs.iter().for_each(|&(value, address)| {
            self.editor.set_type(address, self.editor.ty(value).address())
        });
        pairs
    }

    /// What a `return` or a `throw` gives, each with its address if it goes indirectly.
    fn leaving_values(&self, exit: InstRef<'_>) -> Vec<(Value, Option<Value>)> {
        let role = match exit.opcode() {
            Opcode::Return => Role::Plain,
            Opcode::Throw => Role::Error,
            _ => return Vec::new(),
        };
        let bundle = self
            .editor
            .defining_inst(exit.operand(0))
            .filter(|_| self.bundles.contains(&exit.operand(0)));
        let earlier = self.signature.results.iter().take_while(|it| it.role != role);
        let mut addresses = self
            .indirect_results
            .iter()
            .skip(earlier.filter(|it| it.convention == Convention::Out).count());
        let pair = |(&value, result): (&Value, &Parameter)| {
            (value, becomes_address(result).then(|| addresses.next().copied()).flatten())
        };
        bundle
            .unwrap_or(exit)
            .operands()
            .iter()
            .zip(value_results(self.signature, role))
            .map(pair)
            .collect()
    }

    pub fn lower_parameters(&mut self) {
        let (Some(entry), signature) = (self.editor.entry(), self.signature) else { return };
        let Some(first) = self.editor.first_inst(entry).filter(|_| changes_convention(signature))
        else {
            return;
        };
        self.editor.because(|_| {
            "Indirect results and parameters arrive as addresses, the results first.".into()
        });
        let (mut old, mut results) = (
            self.editor.params(entry).to_vec().into_iter(),
            self.indirect_results.clone().into_iter(),
        );
        let mut params = Vec::new();
        for param in signature.arguments(Addressing::Lowered) {
            let Some(value) =
                (if param.convention == Convention::Out { results.next() } else { old.next() })
            else {
                break;
            };
            if becomes_address(param) && !self.editor.ty(value).is_address() {
                let address =
                    self.editor.add_param(entry, self.editor.ty(value).address(), Ownership::None);
                self.editor
                    .set_param_attributes(address, self.editor.param_attributes(value).to_vec());
                self.name_address(value, address);
                self.found_at(Position::Before(first), value, address);
                params.push(address);
            } else {
                params.push(value);
            }
        }
        self.editor.set_params(entry, &params);
    }

    fn name_address(&mut self, value: Value, address: Value) {
        if self.is_opaque(value) {
            self.editor.set_name(address, self.editor.name_of_value(value));
        }
    }

    pub fn lower_exit(&mut self, exit: Inst) {
        let (at, whole) = (Position::Before(exit), self.editor.inst(exit).operand(0));
        let leaving = self.leaving_values(self.editor.inst(exit));
        if leaving.iter().all(|it| it.1.is_none()) {
            return;
        }
        self.editor.because(|_| {
            "An indirect result is written to the caller's memory, unless it was built there."
                .into()
        });
        let mut direct = Vec::new();
        for (value, address) in leaving {
            match address {
                Some(address) => self.move_into(at, value, address),
                None => direct.push(value),
            }
        }
        let draft = match (self.editor.inst(exit).opcode(), &direct[..]) {
            (Opcode::Throw, _) => Draft::new(Opcode::ThrowAddr),
            (_, &[only]) => Draft::unary(Opcode::Return, only),
            _ => Draft::unary(
                Opcode::Return,
                self.insert_value(at, Draft::new(Opcode::Tuple).operands(direct)),
            ),
        };
        self.editor.modify(exit, &draft);
        if let Some(bundle) = self
            .editor
            .defining_inst(whole)
            .map(|it| it.id)
            .filter(|_| self.bundles.contains(&whole))
        {
            self.editor.erase(bundle);
        }
    }

    pub fn lower_yield(&mut self, id: Inst) {
        let yields = self.signature.yields();
        if !yields.clone().any(becomes_address) {
            return;
        }
        self.editor.because(|_| "An indirect yield lends an address.".into());
        let (mut draft, mut cleanups) = (self.editor.inst(id).to_draft(), Cleanups::new());
        for (operand, param) in draft.operands.iter_mut().zip(yields) {
            *operand = self.pass(
                id,
                *operand,
                param,
                param.convention.transfers_ownership(),
                &mut cleanups,
            );
        }
        self.editor.modify(id, &draft);
        let starts = [0, 1].map(|edge| cfg::private_successor(self.editor, id, edge));
        let starts = starts.map(|block| self.editor.first_inst(block));
        self.clean_up(starts.into_iter().flatten(), &cleanups);
    }

    /// One argument, for every kind of call and for a yield. An opaque value has an address already.
    /// Any other gets a temporary.
    fn pass(
        &mut self,
        call: Inst,
        value: Value,
        param: &Parameter,
        consumes: bool,
        cleanups: &mut Cleanups,
    ) -> Value {
        let (at, ty) = (Position::Before(call), self.editor.ty(value));
        if self.is_opaque(value) {
            return self.address(value);
        }
        if !becomes_address(param) || ty.is_address() {
            return value;
        }
        let slot = self.temporary(at, ty);
        cleanups.push((Opcode::DeallocStack, slot));
        if consumes || !self.editor.is_ossa || !self.editor.is_counted(ty) {
            self.move_into(at, value, slot);
            return slot;
        }
        let mut lent = value;
        if self.editor.ownership(value) != Ownership::Guaranteed {
            lent = self.insert_value(at, Draft::unary(Opcode::BeginBorrow, value));
            cleanups.push((Opcode::EndBorrow, lent));
        }
        let address = self.insert_value(at, Draft::new(Opcode::StoreBorrow).operands([lent, slot]));
        cleanups.push((Opcode::EndBorrow, address));
        address
    }

    fn clean_up(&mut self, places: impl IntoIterator<Item = Inst>, cleanups: &Cleanups) {
        for place in places {
            for &(opcode, value) in cleanups.iter().rev() {
                self.insert(Position::Before(place), Draft::unary(opcode, value));
            }
        }
    }

    pub fn lower_call(&mut self, call: Inst) {
        let cx = self.cx;
        let Some(site) = self.editor.inst(call).as_apply_site() else { return };
        let Some(callee) = site.callee_type(cx).filter(|it| changes_convention(it)) else { return };
        let (is_partial, mut draft) = (site.is_partial(), site.inst.to_draft());
        let bound = if is_partial { site.arguments().len() } else { usize::MAX };
        self.editor.because(|_| {
            format!(
                "This `{}` passes its indirect arguments and results as addresses.",
                draft.opcode
            )
        });
        let borrows_captures = draft.flags.contains(Flag::OnStack);
        let places = if borrows_captures {
            closure_ends(self.editor, call).unwrap_or_default()
        } else {
            after_application(self.editor, call)
        };

        let mut cleanups = Cleanups::new();
        let received =
            if is_partial { Vec::new() } else { self.receive(call, callee, &mut cleanups) };
        let mut addresses = received.iter().filter_map(|it| it.1);
        let mut old = draft.operands.drain(1..).collect::<Vec<Value>>().into_iter();
        let params = callee.arguments(Addressing::Lowered);
        for param in params.clone().skip(params.count().saturating_sub(bound)) {
            // An escaping closure consumes its captures, whatever the convention says.
            let consumes =
                if is_partial { !borrows_captures } else { param.convention.transfers_ownership() };
            draft.operands.extend(match param.convention {
                Convention::Out => addresses.next(),
                _ => old.next().map(|value| self.pass(call, value, param, consumes, &mut cleanups)),
            });
        }
        match draft.opcode {
            Opcode::PartialApply => self.editor.modify(call, &draft),
            Opcode::BeginApply => self.replace_begin_apply(call, draft, callee),
            _ => self.replace_call(call, draft, &received),
        }
        self.clean_up(places, &cleanups);
    }

    /// What a call returns or throws, each with the address for it if it comes indirectly.
    fn receive(
        &mut self,
        call: Inst,
        callee: &FunctionType,
        cleanups: &mut Cleanups,
    ) -> Vec<(Value, Option<Value>)> {
        let inst = self.editor.inst(call);
        let outcomes: Vec<Value> = match inst.opcode() {
            Opcode::Apply => inst.results().collect(),
            _ => produced(inst).filter(|_| inst.is(Opcode::TryApply)).collect(),
        };
        let mut received = Vec::new();
        for (index, role) in [Role::Plain, Role::Error].into_iter().enumerate() {
            let mut values =
                outcomes.get(index).map(|&it| self.unbundled(it)).unwrap_or_default().into_iter();
            for result in value_results(callee, role) {
                let value = values.next().unwrap_or_else(|| self.editor.undef(result.ty));
                let address = becomes_address(result).then(|| match self.storage.home(value) {
                    Some(_) => self.define(call, value),
                    None => {
                        let slot = self.temporary(Position::Before(call), self.editor.ty(value));
                        cleanups.push((Opcode::DeallocStack, slot));
                        slot
                    }
                });
                received.push((value, address));
            }
        }
        received
    }

    fn unbundled(&self, value: Value) -> Vec<Value> {
        match self.editor.users(value).next().filter(|_| self.bundles.contains(&value)) {
            Some(parts) => parts.results().collect(),
            None => [value].into(),
        }
    }

    fn replace_call(&mut self, call: Inst, mut draft: Draft, received: &[(Value, Option<Value>)]) {
        let outcomes: Vec<Value> = produced(self.editor.inst(call)).collect();
        draft.result_types.clear();
        let new = self.insert(Position::Before(call), draft);
        for (index, &outcome) in outcomes.iter().enumerate() {
            let values = self.unbundled(outcome);
            let own: Vec<_> =
                received.iter().filter(|it| values.contains(&it.0)).copied().collect();
            if self.editor.inst(call).is(Opcode::Apply) {
                self.deliver(
                    Position::Before(call),
                    outcome,
                    Some(self.editor.inst(new).result()),
                    &own,
                );
            } else if own.iter().any(|it| it.1.is_some()) {
                self.deliver_to_block(new, index, outcome, &own);
            }
        }
        self.editor.erase(call);
    }

    fn deliver_to_block(
        &mut self,
        call: Inst,
        edge: usize,
        outcome: Value,
        received: &[(Value, Option<Value>)],
    ) {
        let block = self.editor.inst(call).target(edge);
        let direct = || received.iter().filter(|it| it.1.is_none()).map(|it| it.0);
        let ty = self.cx.joined_type(direct().map(|it| self.editor.ty(it)));
        let ownership =
            direct().map(|it| self.editor.ownership(it)).find(|&it| it != Ownership::None);
        self.editor.set_params(block, &[]);
        let whole = (edge == 0)
            .then(|| self.editor.add_param(block, ty, ownership.unwrap_or(Ownership::None)));
        if let Some(first) = self.editor.first_inst(block) {
            self.deliver(Position::Before(first), outcome, whole, received);
        }
    }

    /// Replaces a call's old outcome by what is in memory, and by the parts of what it still returns.
    fn deliver(
        &mut self,
        at: Position,
        outcome: Value,
        returned: Option<Value>,
        received: &[(Value, Option<Value>)],
    ) {
        let direct: Vec<Value> =
            received.iter().filter(|it| it.1.is_none()).map(|it| it.0).collect();
        match (returned, &direct[..]) {
            (Some(returned), _) if direct.len() == received.len() => self.rename(outcome, returned),
            (Some(returned), &[only]) => self.rename(only, returned),
            (Some(returned), [_, _, ..]) => {
                let parts = self
                    .editor
                    .emit(at, Draft::destructure(self.cx, returned, self.editor.ty(returned)));
                direct.iter().zip(parts).for_each(|(&old, new)| self.rename(old, new));
            }
            _ => {}
        }
        for (value, address) in
            received.iter().filter_map(|&(value, address)| Some((value, address?)))
        {
            self.found_at(at, value, address);
        }
    }

    fn replace_begin_apply(&mut self, call: Inst, mut draft: Draft, callee: &FunctionType) {
        let at = Position::Before(call);
        for (ty, yielded) in draft.result_types.iter_mut().zip(callee.yields()) {
            *ty = ty.in_category_of(yielded.sil_type(Addressing::Lowered));
        }
        let new = self.insert(at, draft);
        for (old, new) in self.editor.inst(call).results().zip(self.editor.inst(new).results()) {
            if self.editor.ty(old) == self.editor.ty(new) {
                self.rename(old, new);
            } else if self.storage.home(old).is_some() {
                // Yielded storage dies when the coroutine resumes.
                let home = self.define(call, old);
                self.insert(at, Draft::move_addr(new, home));
            } else {
                self.name_address(old, new);
                self.found_at(at, old, new);
            }
        }
        self.editor.erase(call);
    }

    /// `builtin "copy"` consumes a value and gives one. On addresses it consumes nothing.
    pub fn lower_builtin_copy(&mut self, id: Inst) {
        let (at, inst) = (Position::Before(id), self.editor.inst(id));
        let (source, copy, mut draft) = (inst.operand(0), inst.result(), inst.to_draft());
        let (mut cleanups, ty) = (Cleanups::new(), self.editor.ty(copy));
        let from = self.pass(id, source, &Parameter::new(Convention::In, ty), true, &mut cleanups);
        let to = if self.is_opaque(copy) { self.define(id, copy) } else { self.temporary(at, ty) };
        cleanups.extend((!self.is_opaque(copy)).then_some((Opcode::DeallocStack, to)));
        (draft.operands, draft.result_types) = ([to, from][..].into(), [Type::UNIT][..].into());
        self.insert(at, draft);
        self.editor.emit_destroy(at, from);
        self.found_at(at, copy, to);
        self.clean_up([id], &cleanups);
    }
}

/// The instructions behind the ends of an on-stack closure, which borrows its captures until then.
/// It is `None` if the closure goes on as a block argument, beyond the reach of its captures.
pub(super) fn closure_ends(function: &Function, closure: Inst) -> Option<SmallVec<[Inst; 2]>> {
    let (mut ends, mut pending) =
        (SmallVec::new(), Vec::from_iter(function.inst(closure).results()));
    while let Some(value) = pending.pop() {
        for user in function.users(value) {
            match user.opcode() {
                Opcode::Br => return None,
                _ if user.operand(0) != value => {}
                Opcode::DestroyValue | Opcode::DeallocStack => {
                    ends.extend(user.next().map(|it| it.id))
                }
                opcode
                    if opcode == Opcode::MoveValue || opcode.row().takes == Takes::ForwardFirst =>
                {
                    pending.extend(user.results());
                }
                _ => {}
            }
        }
    }
    Some(ends)
}
