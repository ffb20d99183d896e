//! Function values, closures and calls.

use alloc::{boxed::Box, format, rc::Rc, vec::Vec};
use core::cell::Cell;

use super::{Translated, Translator};
use crate::{
    Symbol,
    interpret::{
        action::{Control, Heap, Types},
        code::{Binding, CallSite, Capture, Closure, Exit, Op, Regs},
        layout::Layout,
        memory::{Blueprint, Kind},
    },
    ir::{ApplySite, Flag, InstRef, Opcode, Value},
    types::Type,
};

impl<'m> Translator<'_, 'm> {
    pub(super) fn call(&mut self, inst: InstRef<'m>) -> Translated {
        use Opcode::*;
        match inst.opcode() {
            FunctionRef | DynamicFunctionRef => {
                let function = inst.referenced_function().ok_or("its function is missing")?;
                let value = self.program.function_value(function, None);
                self.set(inst.result(), value.into())
            }
            WitnessMethod => self.witness(inst),
            ClassMethod => {
                let (metatype, to) =
                    (self.dynamic_type(inst.operand(0))?, self.reg(inst.result())?);
                let (member, formal_type) =
                    (inst.member().ok_or("its method is missing")?, inst.types().next());
                self.act(Types::Method {
                    to,
                    metatype,
                    member,
                    formal_type,
                    cache: Cell::default(),
                });
                Ok(())
            }
            Apply => {
                let results = self.regs(inst.result())?;
                self.apply(inst, Exit { results, ..Exit::default() })
            }
            BeginApply => {
                let site = ApplySite { inst };
                let results =
                    self.consecutive(&Vec::from_iter(site.yielded().chain(site.token())))?;
                self.apply(inst, Exit { results, error: None, awaits_yield: true })
            }
            EndApply | AbortApply => {
                let (token, results) =
                    (self.operand(inst, 0)?, self.consecutive(&Vec::from_iter(inst.results()))?);
                self.act(Control::Resume { token, aborts: inst.is(AbortApply), results });
                Ok(())
            }
            PartialApply => self.closure(ApplySite { inst }),
            _ => Self::unsupported(inst),
        }
    }

    /// Gives these results registers one after another.
    fn consecutive(&mut self, results: &[Value]) -> Translated<Regs> {
        let start = self.register_len;
        results.iter().try_for_each(|&result| self.regs(result).map(drop))?;
        Ok(Regs { start, len: self.register_len - start })
    }

    fn witness(&mut self, inst: InstRef<'_>) -> Translated {
        let (cx, mut types) = (self.cx, inst.types());
        let (Some(ty), Some(member)) = (types.next(), inst.member()) else {
            return Self::unsupported(inst);
        };
        let ty = self.concrete(ty);
        let Some((function, _)) = self.program.module.witness(ty, member, types.next()) else {
            let [protocol, name] = [member.owner, member.name].map(|it| cx.text(it));
            return Err(format!(
                "no witness table in this file has `{protocol}.{name}` for `{}`",
                cx.type_text(ty)
            ));
        };
        let value = self.program.function_value(function, Some(ty));
        self.set(inst.result(), value.into())
    }

    pub(super) fn type_arguments(&self, inst: InstRef<'_>) -> Box<[Type]> {
        let concrete = |ty: Type| self.cx.substitute(self.cx.canonical(ty), &self.substitution);
        inst.type_arguments().map(concrete).collect()
    }

    fn binding(&self, inst: InstRef<'_>) -> Binding {
        Binding {
            type_arguments: self.type_arguments(inst),
            addressing: self.function.addressing,
            cache: Cell::new(None),
        }
    }

    pub(super) fn apply(&mut self, inst: InstRef<'_>, exit: Exit) -> Translated {
        let mut arguments = Vec::new();
        for &argument in &inst.operands()[1..] {
            arguments.extend(self.regs(argument)?.each());
        }
        let callee_type = self.cx.function_type(inst.operand_type(0));
        let consumes_callee =
            callee_type.is_some_and(|it| it.has(Symbol::CALLEE_OWNED) && !it.has(Symbol::NOESCAPE));
        let (callee, binding) = (self.operand(inst, 0)?, self.binding(inst));
        self.emit(Op::Call(Box::new(CallSite {
            callee,
            arguments: arguments.into(),
            binding,
            exit,
            consumes_callee,
        })));
        Ok(())
    }

    /// A closure on the stack borrows what it captures. Any other owns it, and so moves a value
    /// that is passed by address into itself.
    fn closure(&mut self, site: ApplySite<'_>) -> Translated {
        let (inst, is_on_stack) = (site.inst, site.inst.has(Flag::OnStack));
        let conventions = Vec::from_iter(site.conventions(self.cx).map(|it| it.convention));
        if conventions.len() != site.arguments().len() {
            return Err("the type of its callee is not known".into());
        }
        let borrowed = |len: usize| {
            Layout::aggregate(
                Type::UNKNOWN,
                (0..len).map(|_| Rc::new(Layout::bits(Type::WORD, 64))),
            )
            .map(Rc::new)
        };
        let callee = self.typed(site.callee())?;
        let mut parts = Vec::from([if is_on_stack { borrowed(1)? } else { callee.layout }]);
        let (mut words, mut captures) = (Vec::from([callee.regs]), Vec::new());
        for (&argument, convention) in site.arguments().iter().zip(conventions) {
            let is_address = self.function.ty(argument).is_address();
            let is_owned = !is_on_stack && !convention.is_inout();
            if is_on_stack && is_address && convention.transfers_ownership() {
                return Err("a closure on the stack consumes a value by address".into());
            }
            let regs = if is_owned && is_address {
                self.load(argument, true)?.regs
            } else {
                self.regs(argument)?
            };
            parts.push(if is_owned {
                self.layout(argument)?
            } else {
                borrowed(regs.len as usize)?
            });
            words.push(regs);
            let consumed =
                convention.transfers_ownership().then(|| self.layout(argument)).transpose()?;
            captures.push(Capture { by_address: is_owned && is_address, consumed });
        }
        let ty = self.ty(inst.result());
        let (kind, head) = (
            Kind::Closure(Closure { captures, binding: self.binding(inst) }),
            Layout::aggregate(ty, parts)?,
        );
        let blueprint = Rc::new(Blueprint {
            kind,
            ty,
            head: Some(Rc::new(head)),
            element: None,
            span: inst.span(),
        });
        let (to, words) = (self.reg(inst.result())?, self.concatenate(&words)?);
        self.act(Heap::MakeClosure { to, blueprint, words });
        if is_on_stack {
            self.act(Heap::FreeWithFrame { closure: to });
        }
        Ok(())
    }
}
