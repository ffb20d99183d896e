//! Small questions that several passes ask.

use alloc::vec::Vec;

use smallvec::SmallVec;

use crate::{
    Context,
    analysis::effect_of,
    builtin::{Operation, Scalar},
    ir::{
        Draft, Editor, Effect, FuncId, Function, Imm, Inst, InstRef, Linkage, Module, Opcode,
        Ownership, Position, Value,
    },
    types::{Type, TypeKind},
};

/// The scalar builtin that defines a value, and its operands.
pub(super) fn operation_of<'f>(
    cx: &Context,
    function: &'f Function,
    value: Value,
) -> Option<(Operation, &'f [Value])> {
    let inst = function.defining_inst(value)?;
    Some((inst.builtin(cx)?.scalar()?, inst.operands()))
}

/// The terminators by which control goes back to the caller.
pub(super) fn exits(function: &Function) -> Vec<Inst> {
    let terminators = function.blocks().filter_map(|block| function.terminator(block));
    terminators.filter(|it| it.opcode().leaves_function()).map(|it| it.id).collect()
}

/// Whether a type is known to be copyable and to have a form outside memory.
pub(super) fn is_loadable(cx: &Context, function: &Function, ty: Type) -> bool {
    // With library evolution, which the text does not state, other modules that inline this
    // function do not know the layout of this module's types.
    let may_be_resilient = || {
        function.has_attribute(cx, "serialized")
            && cx.nominal(ty).is_some_and(|it| !it.span.is_nowhere())
    };
    match cx.is_trivial(ty) {
        _ if may_be_resilient() => false,
        Some(true) => true,
        Some(false) => {
            !cx.is_move_only(ty)
                && function
                    .signature(cx)
                    .is_some_and(|it| cx.is_address_only(ty, &it.generics) == Some(false))
        }
        None => false,
    }
}

/// Whether a noncopyable type may run code of its own when it is destroyed.
pub(super) fn may_have_deinit(module: &Module, ty: Type) -> bool {
    let cx = &*module.context;
    let is_declared_without = matches!(cx.kind(ty), TypeKind::Named { .. })
        && cx.nominal(ty).is_some_and(|it| !it.has_deinit);
    cx.is_move_only(ty) && !(is_declared_without && module.deinit(ty).is_none())
}

/// Whether a type is trivial, or would be if it were not declared noncopyable.
pub(super) fn holds_nothing(module: &Module, ty: Type) -> bool {
    let cx = &*module.context;
    let is_trivial = |ty: Type| cx.is_trivial(ty) == Some(true);
    is_trivial(ty)
        || !cx.is_reference(ty)
            && !may_have_deinit(module, ty)
            && cx.fields(ty).is_some_and(|it| it.iter().all(|field| is_trivial(field.ty)))
}

/// Whether other modules get its body.
pub(super) fn is_serialized(cx: &Context, function: &Function) -> bool {
    function.attributes.iter().any(|&it| cx.text(it).starts_with("serializ"))
}

/// A body that other modules get may name only what they can see.
pub(super) fn may_refer_to(cx: &Context, user: &Function, target: &Function) -> bool {
    let is_public =
        matches!(target.linkage, None | Some(Linkage::Public | Linkage::PublicExternal));
    is_public || is_serialized(cx, target) || !is_serialized(cx, user)
}

/// Adds a `function_ref` in front of a call.
pub(super) fn refer_to(editor: &mut Editor<'_>, call: Inst, function: FuncId) -> Value {
    let ty = editor.module().context.canonical(editor.module()[function].ty);
    let reference = Draft::new(Opcode::FunctionRef).imm(Imm::Function(function)).result(ty);
    editor.insert_value(Position::Before(call), reference.origin(editor.site(call)))
}

/// Whether it may run even where the program would not have run it.
pub(super) fn is_harmless(cx: &Context, inst: InstRef<'_>) -> bool {
    use Opcode::*;
    let is_plain = || {
        let ty = inst.result_type();
        !cx.has_opened(ty) && !cx.has_unknown(ty) && (ty.is_address() || !cx.is_move_only(ty))
    };
    let is_evaluated = |scalar: Scalar| !matches!(scalar, Scalar::Float(80..));
    let mut values = inst.results().chain(inst.operands().iter().copied());
    match inst.opcode() {
        _ if values.any(|it| inst.function.ownership(it) != Ownership::None) => false,
        IntegerLiteral | FloatLiteral | StringLiteral | FunctionRef => true,
        Metatype | ThinToThickFunction | Struct | Tuple | Enum | StructExtract | TupleExtract
        | StructElementAddr | TupleElementAddr => is_plain(),
        Builtin => {
            let operation = inst.builtin(cx).and_then(|it| it.scalar());
            operation.is_some_and(|it| is_evaluated(it.from) && is_evaluated(it.to))
                && effect_of(cx, inst) == Effect::Pure
        }
        _ => false,
    }
}

/// What may be dead once an instruction has changed.
pub(super) fn definitions_of_operands(inst: InstRef<'_>) -> SmallVec<[Inst; 4]> {
    inst.operands()
        .iter()
        .filter_map(|&it| inst.function.defining_inst(it))
        .map(|it| it.id)
        .collect()
}
