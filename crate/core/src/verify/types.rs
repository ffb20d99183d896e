//! Types and calling conventions.

use alloc::{format, string::String, vec::Vec};

use super::{Verifier, counted};
use crate::{
    Context,
    diagnostic::Diagnostic,
    infer::{expected_operand_types, produced_param_types, result_types},
    ir::{ApplySite, Block, Flag, InstRef, Opcode, Presence, Results},
    limits,
    types::{Addressing, BuiltinType, Type, TypeKind},
};

/// No declared type may hold itself.
pub(super) fn check_declarations(cx: &Context) -> Vec<Diagnostic> {
    let own = cx.decls.nominals().filter(|nominal| !nominal.span.is_nowhere());
    let infinite = own.filter(|nominal| cx.is_infinite(nominal.path)).map(|nominal| {
        let (name, depth) = (cx.type_text(nominal.path), limits::TYPE_DEPTH);
        let message = format!("`{name}` holds itself, or types that nest over {depth} levels deep");
        Diagnostic::error(nominal.span, message)
    });
    infinite.take(limits::DIAGNOSTICS).collect()
}

impl Verifier<'_> {
    pub(super) fn check_types(&mut self) {
        for inst in self.function.all_insts() {
            let fault = (self.shape_fault(inst))
                .or_else(|| self.stage_fault(inst))
                .or_else(|| self.member_fault(inst))
                .or_else(|| self.operand_fault(inst))
                .or_else(|| self.result_fault(inst));
            match fault {
                Some(message) => self.report_at(inst, message),
                None => self.check_produced_params(inst),
            }
        }
    }

    pub(super) fn check_entry(&mut self) {
        let function = self.function;
        let Some(entry) = function.entry() else { return };
        let Some(signature) = function.signature(self.cx) else {
            let message = format!("{} is not a function type", self.type_name(function.ty));
            return self.report(Diagnostic::error(function.span, message));
        };
        let types =
            signature.arguments(function.addressing).map(|it| it.sil_type(function.addressing));
        self.check_params(entry, &types.collect::<Vec<Type>>(), "the function's type");
    }

    fn check_produced_params(&mut self, inst: InstRef<'_>) {
        for (position, edge) in inst.successors().enumerate() {
            // A case's block may ignore the payload.
            let is_ignored =
                inst.is(Opcode::SwitchEnum) && self.function.params(edge.block).is_empty();
            if let Some(types) =
                produced_param_types(self.cx, inst, position).filter(|_| !is_ignored)
            {
                self.check_params(edge.block, &types, &format!("`{}`", inst.opcode()));
            }
        }
    }

    fn check_params(&mut self, block: Block, types: &[Type], source: &str) {
        let (function, params) = (self.function, self.function.params(block));
        let differs = |&(&param, &ty): &(_, &Type)| !self.cx.may_be_same(function.ty(param), ty);
        let message = if params.len() != types.len() {
            let (name, taken) = (self.block_name(block), counted(params.len(), "argument"));
            format!("{name} takes {taken}, but {source} gives it {}", types.len())
        } else if let Some((&param, &ty)) = params.iter().zip(types).find(differs) {
            let (name, has, given) =
                (self.name(param), self.type_name(function.ty(param)), self.type_name(ty));
            format!("{name} has type {has}, but {source} gives it {given}")
        } else {
            return;
        };
        self.report(Diagnostic::error(function.block_span(block), message));
    }

    /// Whether the instruction has the right number and kinds of parts.
    fn shape_fault(&self, inst: InstRef<'_>) -> Option<String> {
        use Opcode::*;
        let cx = self.cx;
        let signature = || self.function.signature(cx);
        let literal_type = || cx.builtin_type(inst.result_type());
        let unless = |holds: bool, message: &str| (!holds).then(|| message.into());
        let takes = |wanted: usize, what: &str| {
            let given = inst.operands().len();
            (given != wanted)
                .then(|| format!("{what} takes {}, not {given}", counted(wanted, "operand")))
        };
        match inst.opcode() {
            Apply | TryApply | BeginApply | PartialApply => self.call_fault(inst.as_apply_site()?),
            FunctionRef => self.reference_fault(inst),
            Struct | Tuple => {
                takes(cx.fields(inst.result_type())?.len(), &self.type_name(inst.result_type()))
            }
            Enum => {
                let case = cx.cases(inst.result_type())?
                    [cx.case_index(inst.result_type(), inst.member()?.name)?];
                takes(case.payload.is_some().into(), "this case")
            }
            IntegerLiteral => unless(
                matches!(
                    literal_type(),
                    Some(BuiltinType::Int(_) | BuiltinType::Word | BuiltinType::IntLiteral)
                ),
                "an integer literal needs a type such as `$Builtin.Int64`",
            ),
            FloatLiteral => unless(
                matches!(literal_type(), Some(BuiltinType::Float(_))),
                "a float literal needs a type such as `$Builtin.FPIEEE32`",
            ),
            Throw | ThrowAddr => unless(
                signature()?.error().is_some(),
                "this function's type has no `@error` result",
            ),
            Yield | Unwind if !signature()?.is_coroutine() => Some(format!(
                "only a coroutine may have `{}`, and this function's type is not `@yield_once`",
                inst.opcode()
            )),
            Yield => takes(signature()?.yields().count(), "`yield` in this coroutine"),
            _ => None,
        }
    }

    fn call_fault(&self, call: ApplySite<'_>) -> Option<String> {
        let (inst, ty) = (call.inst, call.inst.operand_type(0));
        let Some(callee) = call.callee_type(self.cx) else {
            let message = format!(
                "{} has type {} and cannot be called",
                self.name(call.callee()),
                self.type_name(ty)
            );
            return (!ty.is_unknown()).then_some(message);
        };
        let (wanted, given) =
            (callee.arguments(self.function.addressing).count(), call.arguments().len());
        let generics = self.cx.function_type(ty)?.generics.params.len();
        let type_arguments = inst.type_arguments().count();
        Some(match inst.opcode() {
            _ if given > wanted || given < wanted && !call.is_partial() => {
                format!(
                    "the callee takes {}, but this call passes {given}",
                    counted(wanted, "argument")
                )
            }
            _ if type_arguments != generics && !(call.is_partial() && type_arguments == 0) => {
                format!(
                    "the callee takes {}, but this call gives {type_arguments}",
                    counted(generics, "type argument")
                )
            }
            Opcode::Apply | Opcode::TryApply if callee.is_coroutine() => {
                "a coroutine is called with `begin_apply`".into()
            }
            Opcode::BeginApply if !callee.is_coroutine() => {
                "`begin_apply` calls only coroutines".into()
            }
            Opcode::Apply if callee.error().is_some() && !inst.has(Flag::NoThrow) => {
                "a function that can throw is called with `try_apply`, or `apply [nothrow]`".into()
            }
            Opcode::TryApply if callee.error().is_none() => {
                "`try_apply` calls only functions that can throw".into()
            }
            _ => return None,
        })
    }

    fn reference_fault(&self, inst: InstRef<'_>) -> Option<String> {
        let callee = &self.module[inst.referenced_function()?];
        let differs = callee.presence == Presence::Listed
            && !self.cx.may_be_same(callee.ty, inst.result_type());
        differs.then(|| {
            format!(
                "`@{}` is declared with type {}",
                self.cx.text(callee.name),
                self.type_name(callee.ty)
            )
        })
    }

    /// Ownership SSA has its own ways to copy, destroy, load and store.
    fn stage_fault(&self, inst: InstRef<'_>) -> Option<String> {
        use Opcode::*;
        let (opcode, is_ossa) = (inst.opcode(), self.function.is_ossa);
        let has_opaque_values = self.function.addressing == Addressing::Opaque;
        Some(match opcode {
            StrongRetain | StrongRelease | RetainValue | ReleaseValue if is_ossa => {
                format!(
                    "an `[ossa]` function has `copy_value` and `destroy_value` in place of `{opcode}`"
                )
            }
            CopyValue | DestroyValue | BeginBorrow if !is_ossa && !has_opaque_values => {
                format!("`{opcode}` belongs to ownership SSA; mark the function `[ossa]`")
            }
            Load if is_ossa && inst.flags().is_empty() => {
                "in an `[ossa]` function, `load` needs `[trivial]`, `[copy]` or `[take]`".into()
            }
            Store if is_ossa && inst.flags().is_empty() => {
                "in an `[ossa]` function, `store` needs `[trivial]`, `[init]` or `[assign]`".into()
            }
            Load if inst.has(Flag::Trivial) && self.is_surely_owning(inst.result_type()) => {
                format!(
                    "{} is not trivial, so this needs `[copy]` or `[take]`",
                    self.type_name(inst.result_type())
                )
            }
            _ => return None,
        })
    }

    /// Whether each field or case that the instruction names is one that the type has.
    fn member_fault(&self, inst: InstRef<'_>) -> Option<String> {
        use Opcode::*;
        let cx = self.cx;
        let (owner, missing) = match inst.opcode() {
            StructExtract | StructElementAddr => {
                let (owner, name) = (inst.operand_type(0), inst.member()?.name);
                let is_missing =
                    cx.field_index(owner, name).is_none() && self.is_declared_here(owner);
                (owner, is_missing.then(|| format!("stored property `{}`", cx.text(name)))?)
            }
            TupleExtract | TupleElementAddr => {
                let (owner, index) = (inst.operand_type(0), inst.index().unwrap_or(usize::MAX));
                let is_missing = match cx.kind(cx.unprefixed(owner)) {
                    TypeKind::Tuple(elements) => index >= elements.len(),
                    _ => !cx.may_be_same(owner.object(), Type::UNIT),
                };
                (owner, is_missing.then(|| "element at this index".into())?)
            }
            Enum
            | UncheckedEnumData
            | InitEnumDataAddr
            | InjectEnumAddr
            | UncheckedTakeEnumDataAddr
            | SwitchEnum
            | SwitchEnumAddr
            | SelectEnum
            | SelectEnumAddr => {
                let owner = if inst.is(Enum) { inst.result_type() } else { inst.operand_type(0) };
                let unknown = inst.members().find(|it| cx.case_index(owner, it.name).is_none())?;
                (
                    owner,
                    self.is_declared_here(owner)
                        .then(|| format!("case `{}`", cx.text(unknown.name)))?,
                )
            }
            _ => return None,
        };
        Some(format!("{} has no {missing}", self.type_name(owner.object())))
    }

    /// The standard library's layouts differ between platforms and versions, so only the file's own
    /// declarations are held against it.
    fn is_declared_here(&self, ty: Type) -> bool {
        self.cx.builtin_type(ty).is_some()
            || self.cx.nominal(ty).is_some_and(|it| !it.span.is_nowhere())
    }

    fn operand_fault(&self, inst: InstRef<'_>) -> Option<String> {
        if inst.is(Opcode::Builtin) {
            let is_mixed = inst
                .operands()
                .windows(2)
                .take(1)
                .any(|it| self.function.ty(it[0]) != self.function.ty(it[1]));
            return is_mixed.then(|| self.builtin_fault(inst))?;
        }
        let expected = expected_operand_types(self.cx, inst);
        let differs =
            |&(&operand, &ty): &(_, &Type)| !self.cx.may_be_same(self.function.ty(operand), ty);
        let (&operand, &ty) = inst.operands().iter().zip(&expected).find(differs)?;
        let needed = if ty.is_unknown() { "an address".into() } else { self.type_name(ty) };
        let (name, actual) = (self.name(operand), self.type_name(self.function.ty(operand)));
        Some(format!("{name} has type {actual}, but `{}` needs {needed} here", inst.opcode()))
    }

    /// Swift does not hold a builtin's operands to the types in its name. Those that the name gives
    /// one type must at least agree with each other.
    fn builtin_fault(&self, inst: InstRef<'_>) -> Option<String> {
        let (&[first, second, ..], &[left, right, ..]) =
            (inst.operands(), &expected_operand_types(self.cx, inst)[..])
        else {
            return None;
        };
        let types = [first, second].map(|operand| self.function.ty(operand));
        (left == right && !self.cx.may_be_same(types[0], types[1])).then(|| {
            let [first, second] = types.map(|ty| self.type_name(ty));
            format!("this builtin needs two operands of one type, not {first} and {second}")
        })
    }

    fn result_fault(&self, inst: InstRef<'_>) -> Option<String> {
        let is_uncounted = matches!(inst.opcode(), Opcode::EndApply | Opcode::Unknown);
        if matches!(inst.opcode().row().results, Results::Zero | Results::Written) || is_uncounted {
            return None;
        }
        let (derived, opcode) = (result_types(self.cx, inst), inst.opcode());
        if !derived.is_empty() && derived.len() != inst.results().len() {
            return Some(format!(
                "this `{opcode}` has {}, not {}",
                counted(derived.len(), "result"),
                inst.results().len()
            ));
        }
        let differs =
            |&(result, ty): &(_, Type)| !self.cx.may_be_same(self.function.ty(result), ty);
        let (result, ty) = inst.results().zip(derived).find(differs)?;
        let (name, used) = (self.name(result), self.type_name(self.function.ty(result)));
        Some(format!("this `{opcode}` gives {}, but {name} is used as {used}", self.type_name(ty)))
    }
}
