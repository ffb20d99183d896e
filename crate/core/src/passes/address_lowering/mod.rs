//! Gives each opaque value storage, and makes `@in`, `@in_guaranteed` and `@out` pass addresses.
//!
//! ```text
//! bb0(%x : @guaranteed $T):           bb0(%result : $*T, %x : $*T):
//!   %copy = copy_value %x               copy_addr %x to [init] %result
//!   return %copy                        return ()
//! ```
//!
//! [`prepare`] brings a function into a few regular shapes, [`storage`] decides where each value
//! lives, and [`Lowering`] rewrites one instruction at a time.

mod branches;
mod calls;
mod instructions;
mod lowering;
mod prepare;
mod storage;

use alloc::{format, vec::Vec};

use self::lowering::Lowering;
use crate::{
    Context, Symbol,
    diagnostic::Diagnostic,
    history::Log,
    infer::payload_type,
    ir::{Editor, Flag, FuncId, Function, Inst, InstRef, Module, Opcode, Ownership, Site, Value},
    transform::{Refusal, title},
    types::{Addressing, FunctionType, Generics, Type},
};

pub(super) fn run(module: &mut Module, log: &mut Log) {
    let is_opaque = |&id: &FuncId| module[id].addressing == Addressing::Opaque;
    let functions: Vec<FuncId> = module.function_ids().filter(is_opaque).collect();
    // A caller and its callee must agree, so one obstacle stops all.
    let mut is_refused = false;
    for &id in &functions {
        if let Err((inst, refusal)) = check(&module.context, &module[id]) {
            log.refuse(Site { function: id, inst }, None, || {
                let (name, opcode) =
                    (title(&module.context, &module[id]), module[id].inst(inst).opcode());
                format!(
                    "No function is lowered, because of this `{opcode}` in {name}: {}.",
                    refusal.why
                )
            });
            is_refused = true;
        }
    }
    for id in functions.into_iter().filter(|_| !is_refused) {
        lower_function(&mut Editor::new(module, id, log));
    }
}

/// Names what kept [`run`] from lowering the module, if anything did.
pub(super) fn check_lowered(module: &Module) -> Result<(), Diagnostic> {
    let mut opaque = module.definitions().filter(|(_, it)| it.addressing == Addressing::Opaque);
    opaque.try_for_each(|(_, function)| {
        check(&module.context, function).map_err(|(inst, refusal)| {
            let inst = function.inst(inst);
            let message = format!("cannot lower this `{}`: {}", inst.opcode(), refusal.why);
            Diagnostic::error(inst.span(), message)
        })
    })
}

pub(crate) fn lower_function(editor: &mut Editor<'_>) {
    let cx = editor.context();
    match editor.signature(&cx).filter(|_| editor.has_body()) {
        Some(signature) => {
            let types = Opacity { cx: &cx, generics: &signature.generics };
            let bundles = prepare::prepare(editor, types, signature);
            Lowering::new(editor, types, signature, bundles).run();
        }
        None => editor.header().addressing = Addressing::Lowered,
    }
}

/// Tells which of a function's values can live only in memory.
#[derive(Clone, Copy)]
struct Opacity<'a> {
    cx: &'a Context,
    generics: &'a Generics,
}

impl Opacity<'_> {
    fn is_opaque_type(self, ty: Type) -> bool {
        !ty.is_address() && self.cx.is_address_only(ty, self.generics) == Some(true)
    }

    fn is_opaque(self, function: &Function, value: Value) -> bool {
        self.is_opaque_type(function.ty(value))
    }

    fn touches(self, inst: InstRef<'_>) -> bool {
        let mut values = inst.operands().iter().copied().chain(produced(inst));
        values.any(|value| self.is_opaque(inst.function, value)) || self.casts_in_memory(inst)
    }

    /// Once addresses are lowered, only a class casts to a class, and a type to a type, as a value.
    fn casts_in_memory(self, inst: InstRef<'_>) -> bool {
        let cx = self.cx;
        let is_cast =
            matches!(inst.opcode(), Opcode::CheckedCastBr | Opcode::UnconditionalCheckedCast);
        let Some(result) = produced(inst).next().filter(|_| is_cast) else { return false };
        let wrapped = payload_type(cx, inst.operand_type(0), Symbol::SOME);
        let types = [wrapped.unwrap_or(inst.operand_type(0)), inst.function.ty(result)];
        let is_error = |ty: Type| cx.composed(ty) == [cx.named_type(Symbol::ERROR, &[])];
        let is_class = |&ty: &Type| {
            cx.is_reference(ty) && !is_error(ty)
                || cx.is_abstract(ty)
                || cx.is_trivial(ty).is_none()
        };
        !types.iter().all(is_class) && !types.iter().all(|&ty| cx.metatype_instance(ty).is_some())
    }
}

/// An instruction's results, or the arguments that a terminator makes for its successors.
fn produced(inst: InstRef<'_>) -> impl Iterator<Item = Value> {
    let is_jump = matches!(inst.opcode(), Opcode::Br | Opcode::CondBr);
    let successors = inst.successors().filter(move |_| !is_jump);
    inst.results()
        .chain(successors.flat_map(move |it| inst.function.params(it.block).iter().copied()))
}

fn check(cx: &Context, function: &Function) -> Result<(), (Inst, Refusal)> {
    let Some(signature) = function.signature(cx) else { return Ok(()) };
    let types = Opacity { cx, generics: &signature.generics };
    let is_borrowed_phi = |jump: InstRef<'_>| {
        let mut params = function.params(jump.target(0)).iter();
        params.any(|&it| {
            types.is_opaque(function, it) && function.ownership(it) == Ownership::Guaranteed
        })
    };
    let passes_directly = |callee: &FunctionType| {
        let mut passed = callee.params.iter().chain(&callee.results);
        passed
            .any(|it| !it.convention.is_address(Addressing::Lowered) && types.is_opaque_type(it.ty))
    };
    for inst in function.all_insts() {
        let callee = inst.as_apply_site().and_then(|site| site.callee_type(cx));
        let why = match inst.as_apply_site() {
            Some(_) if callee.is_none() => "the type of its callee is not known",
            _ if callee
                .or(inst.opcode().leaves_function().then_some(signature))
                .is_some_and(passes_directly) =>
            {
                "an opaque value has a convention that cannot pass an address"
            }
            Some(_)
                if inst.has(Flag::OnStack)
                    && callee.is_some_and(calls::changes_convention)
                    && calls::closure_ends(function, inst.id).is_none() =>
            {
                "it borrows its captures, but outlives them as a block argument"
            }
            _ if !types.touches(inst) => continue,
            _ if !function.is_ossa => {
                "its opaque value is outside ownership SSA, so it is not known who owns it"
            }
            _ if inst.is(Opcode::Br) && is_borrowed_phi(inst) => {
                "a borrowed opaque value cannot be moved into a block argument"
            }
            _ if !instructions::has_address_form(types, inst) => {
                "it has no form that works on addresses"
            }
            _ => continue,
        };
        return Err((inst.id, Refusal::new(why)));
    }
    Ok(())
}
