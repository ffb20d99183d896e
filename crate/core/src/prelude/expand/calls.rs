//! A template's calls: to another template, to a witness in the user's file, or to a closure.

use alloc::{format, vec::Vec};

use super::{Builder, Exit, Operand, Scope, frame};
use crate::{
    ir::{Draft, Editor, Flag, FuncId, Imm, Opcode, Value},
    prelude::{
        library::{Query, is_users, unify},
        name::Name,
        reader::{Reader, Result, missing},
    },
    types::{Convention, Parameter, Role, Type},
};

/// A stack slot that is made for one call.
struct Slot<'c> {
    address: Value,
    passed_as: &'c Parameter,
}

impl<'a> Builder<'a> {
    /// Gives the new values of `inout` arguments, and then the results.
    pub(super) fn call(
        &mut self,
        name: Name,
        owner: Option<Type>,
        arguments: Vec<Operand>,
    ) -> Result<Vec<Operand>> {
        let types = arguments.iter().map(|it| self.type_of(it)).collect();
        let query = Query { name, owner, arguments: types, results: None };
        // `self` comes last, and an operator is declared by its first operand's type.
        let ends =
            [query.arguments.last(), query.arguments.first()].map(|it| it.copied().flatten());
        let receivers =
            owner.into_iter().chain(ends.into_iter().flatten().filter(|_| owner.is_none()));
        let mut own = receivers.clone().filter(|&ty| is_users(self.cx, ty));
        let mut witness = own.find_map(|ty| self.witness(ty, &query));
        if witness.is_none() {
            if let Some(instance) = self.library.find(self.cx, &query) {
                return self.expand(&instance, arguments);
            }
            witness = receivers.into_iter().find_map(|ty| self.witness(ty, &query));
        }
        let Some((function, type_arguments)) = witness else {
            let owner =
                owner.map(|owner| format!("{}.", self.cx.type_text(owner))).unwrap_or_default();
            return missing(format!("{owner}{}{}", query.name.base, self.type_list(&arguments)));
        };
        let callee = self.function_ref(function);
        self.invoke_and_rethrow(callee, &type_arguments, arguments)
    }

    /// The witness of this name in the tables of a type, and its type arguments.
    fn witness(&self, receiver: Type, query: &Query) -> Option<(FuncId, Vec<Type>)> {
        let (cx, module) = (self.cx, self.editor.module());
        let tables = cx.ancestry(receiver).flat_map(|ty| module.witness_tables(ty));
        tables.flat_map(|table| &table.methods).find_map(|entry| {
            let function = entry
                .function
                .filter(|_| Name::of_requirement(cx, entry.member).base == query.name.base)?;
            let signature = module[function].signature(cx)?;
            let (params, owner) = frame::without_metatype(cx, signature);
            let typed = params
                .iter()
                .zip(&query.arguments)
                .rev()
                .filter_map(|(param, &ty)| Some((param.ty, ty?)));
            let found = unify(cx, owner.map(|owner| (owner, receiver)).into_iter().chain(typed))?;
            let fits = params.len() == query.arguments.len()
                && Name::of_symbol(cx.text(module[function].name))? == query.name;
            let type_arguments: Option<_> =
                signature.generics.params.iter().map(|it| found.get(it.name)).collect();
            Some((function, type_arguments.filter(|_| fits)?))
        })
    }

    pub(super) fn function_ref(&mut self, function: FuncId) -> Value {
        let ty = self.editor.module()[function].ty;
        self.emit_value(Draft::new(Opcode::FunctionRef).imm(Imm::Function(function)).result(ty))
    }

    /// `%closure(arguments)`.
    pub(super) fn application<'t>(
        &mut self,
        scope: &mut Scope<'t>,
        reader: &mut Reader<'t>,
    ) -> Result<(Value, Vec<Operand>)> {
        let Operand::Value(closure) = self.operand(scope, reader)? else {
            return reader.malformed();
        };
        reader.expect("(")?;
        Ok((closure, self.arguments(scope, reader)?.1))
    }

    /// `try_apply %closure(), normal, error`.
    pub(super) fn try_apply<'t>(
        &mut self,
        scope: &mut Scope<'t>,
        reader: &mut Reader<'t>,
    ) -> Result<()> {
        let (closure, arguments) = self.application(scope, reader)?;
        let (normal, thrown) = self.invoke(closure, &[], arguments)?;
        for (block, operands) in [normal].into_iter().chain(thrown) {
            let label = reader.expect(",").map(|()| reader.word())?;
            self.path(block, |this| this.jump(scope, label, operands));
        }
        Ok(())
    }

    pub(super) fn invoke_and_rethrow(
        &mut self,
        callee: Value,
        type_arguments: &[Type],
        arguments: Vec<Operand>,
    ) -> Result<Vec<Operand>> {
        let ((block, results), thrown) = self.invoke(callee, type_arguments, arguments)?;
        self.throws.extend(thrown);
        self.block = block;
        Ok(results)
    }

    /// Passes each value as the callee's type wants it. Gives the path on which the callee returns,
    /// and the one on which it throws.
    fn invoke(
        &mut self,
        callee: Value,
        type_arguments: &[Type],
        arguments: Vec<Operand>,
    ) -> Result<(Exit, Option<Exit>)> {
        let (cx, addressing) = (self.cx, self.editor.addressing);
        let Some(signature) = cx.instantiate(self.editor.ty(callee), type_arguments) else {
            return missing("a closure whose type is not known");
        };
        let (params, owner) = frame::without_metatype(cx, signature);
        let types = Vec::from_iter(params.iter().map(|param| param.ty));
        let mut arguments = self.coerce_all(arguments, &types)?;
        if let Some(last) = signature.params.last().filter(|_| owner.is_some()) {
            arguments.push(Operand::Value(
                self.emit_value(Draft::new(Opcode::Metatype).result(last.ty)),
            ));
        }
        let (mut call, mut slots) = (Draft::unary(Opcode::Apply, callee), Vec::new());
        call.imms.extend(type_arguments.iter().copied().map(Imm::TypeArgument));
        let mut arguments = arguments.into_iter();
        for param in signature.arguments(addressing) {
            let argument =
                if param.convention == Convention::Out { None } else { arguments.next() };
            call.operands.push(self.pass(argument, param, &mut slots)?);
        }

        if signature.is_coroutine() {
            return self.read_access(call, &slots).map(|results| ((self.block, results), None));
        }
        let Some(error) = signature.error() else {
            let direct = self.emit_value(call);
            return Ok((self.after_return(direct, &signature.results, &slots), None));
        };
        let returned = cx.joined_type(signature.direct_results(addressing).map(|it| it.ty));
        let normal = self.block_with([returned]);
        let thrown =
            self.block_with(Some(error.ty).filter(|_| !error.convention.is_address(addressing)));
        self.emit(Draft { opcode: Opcode::TryApply, ..call }.jump(normal, []).jump(thrown, []));
        self.block = normal;
        let normal = self.after_return(self.editor.params(normal)[0], &signature.results, &slots);
        self.block = thrown;
        if error.ty == self.standard_type("Never") {
            self.emit(Draft::new(Opcode::Unreachable));
            return Ok((normal, None));
        }
        let errors = [self.params(thrown), self.collect(&slots, Role::Error)].concat();
        Ok((normal, Some((thrown, errors))))
    }

    fn pass(
        &mut self,
        argument: Option<Operand>,
        param: &'a Parameter,
        slots: &mut Vec<Slot<'a>>,
    ) -> Result<Value> {
        let value = match argument {
            Some(operand) if !param.convention.is_address(self.editor.addressing) => {
                let is_consumed = param.convention.transfers_ownership();
                return if is_consumed {
                    self.owned(operand, param.ty)
                } else {
                    self.value(operand, param.ty)
                };
            }
            argument => argument.map(|operand| self.owned(operand, param.ty)).transpose()?,
        };
        let address = self.emit_value(Draft::alloc_stack(param.ty));
        value.map(|value| self.emit(Draft::store(value, address, Flag::Init)));
        slots.push(Slot { address, passed_as: param });
        Ok(address)
    }

    fn after_return(&mut self, direct: Value, results: &[Parameter], slots: &[Slot<'_>]) -> Exit {
        let addressing = self.editor.addressing;
        let results = results.iter().filter(|it| it.role == Role::Plain);
        let mut direct =
            match results.clone().filter(|it| !it.convention.is_address(addressing)).count() {
                0 => Vec::new(),
                1 => [direct].into(),
                _ => self.emit(Draft::destructure(self.cx, direct, self.editor.ty(direct))),
            }
            .into_iter()
            .map(Operand::Value);
        let mut indirect = self.collect(slots, Role::Plain);
        let mut all = indirect
            .split_off(results.clone().filter(|it| it.convention.is_address(addressing)).count());
        let mut indirect = indirect.into_iter();
        all.extend(results.filter_map(|it| {
            if it.convention.is_address(addressing) { indirect.next() } else { direct.next() }
        }));
        (self.block, all)
    }

    /// Frees the slots, and gives what the callee has left in them as it returned or threw.
    fn collect(&mut self, slots: &[Slot<'_>], outcome: Role) -> Vec<Operand> {
        let mut found = Vec::new();
        for &Slot { address, passed_as } in slots {
            let is_inout = passed_as.convention.is_inout();
            if passed_as.role == outcome && (is_inout || passed_as.convention == Convention::Out) {
                found.push(Operand::Value(self.emit_value(Draft::load(address, Flag::Take))));
            } else if is_inout || passed_as.convention.is_guaranteed() {
                self.emit(Draft::unary(Opcode::DestroyAddr, address));
            }
        }
        for slot in slots.iter().rev() {
            self.emit(Draft::unary(Opcode::DeallocStack, slot.address));
        }
        found
    }

    /// Runs a `read` accessor to its end, and gives a copy of what it yields.
    fn read_access(&mut self, call: Draft, slots: &[Slot<'_>]) -> Result<Vec<Operand>> {
        let [yielded, token] = self.emit(Draft { opcode: Opcode::BeginApply, ..call })[..] else {
            return missing("an accessor that yields several values");
        };
        let is_address = self.editor.ty(yielded).is_address();
        let value = if is_address {
            self.emit_value(Draft::load(yielded, Flag::Copy))
        } else {
            self.copy(yielded)
        };
        self.emit(Draft::unary(Opcode::EndApply, token).result(Type::UNIT));
        self.collect(slots, Role::Plain);
        Ok([Operand::Value(value)].into())
    }

    /// A function of its own for a template, as a closure. What it captures are its last parameters.
    pub(super) fn closure(
        &mut self,
        template: &str,
        captures: Vec<Operand>,
        ty: Type,
    ) -> Result<Draft> {
        let (cx, addressing) = (self.cx, self.final_addressing);
        let Some(mut signature) = cx.instantiate(ty, &[]).cloned() else {
            return missing(template);
        };
        let types = Vec::from_iter(captures.iter().map(|it| self.type_or_int(it)));
        let captured = types.iter().map(|&ty| Parameter::new(Convention::Guaranteed, ty));
        signature.params = signature.params.into_iter().chain(captured).collect();
        let query = frame::query_for(cx, Name { base: template.into(), labels: None }, &signature);
        let Some(instance) = self.library.find(cx, &query) else { return missing(template) };

        let (module, log) = self.editor.module_and_log();
        let function = frame::declare(
            module,
            &format!("$prelude_{template}"),
            frame::thin(cx, signature),
            template,
        );
        let reason = || format!("The prelude needs its `{template}` as a closure.");
        frame::define(
            Editor::new(module, function, log),
            self.library,
            &instance,
            addressing,
            reason,
        );
        self.editor.because(|_| "The prelude's body goes on, with that closure.".into());
        let thin = self.function_ref(function);
        if captures.is_empty() {
            return Ok(Draft::unary(Opcode::ThinToThickFunction, thin));
        }
        let captures = self.owned_all(captures, &types)?;
        Ok(Draft::unary(Opcode::PartialApply, thin).flag(Flag::CalleeGuaranteed).operands(captures))
    }
}
