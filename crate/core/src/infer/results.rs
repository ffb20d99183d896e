//! The types of an instruction's results, from its operands and immediates.

use alloc::{boxed::Box, vec::Vec};

use smallvec::{SmallVec, smallvec};

use crate::{
    Context, Symbol,
    ir::{Flag, InstRef, Opcode, Results},
    types::{Attribute, BuiltinType, Convention, FunctionType, Parameter, Type, TypeKind},
};

pub type ResultTypes = SmallVec<[Type; 2]>;

/// A type is unknown where it rests on something undeclared, and a destructure of such a type
/// gives none at all. Results whose type the syntax spells out are not derived.
pub fn result_types(cx: &Context, inst: InstRef<'_>) -> ResultTypes {
    match inst.opcode().row().results {
        Results::Zero | Results::Written => SmallVec::new(),
        Results::Same => smallvec![inst.operand_type(0)],
        Results::Derived => smallvec![derived(cx, inst).unwrap_or(Type::UNKNOWN)],
        Results::Several => several(cx, inst).unwrap_or_default(),
    }
}

fn derived(cx: &Context, inst: InstRef<'_>) -> Option<Type> {
    use Opcode::*;
    let operand_types = || inst.operands().iter().map(|&operand| inst.function.ty(operand));
    let first = operand_types().next().unwrap_or(Type::UNKNOWN);
    let spelled = || inst.types().last().map(|ty| cx.canonical(ty));
    let builtin = |name: &str| cx.intern(TypeKind::Builtin(BuiltinType::Other(cx.symbol(name))));
    Some(match inst.opcode() {
        Load | LoadBorrow => first.object(),
        StoreBorrow => inst.operand_type(1),
        Tuple => cx.tuple_type(operand_types()),
        StructExtract | TupleExtract => field_type(cx, inst).unwrap_or(Type::UNKNOWN),
        StructElementAddr | TupleElementAddr | RefElementAddr => {
            field_type(cx, inst).unwrap_or(Type::UNKNOWN).address()
        }
        UncheckedEnumData => payload_type(cx, first, inst.member()?.name)?,
        InitEnumDataAddr | UncheckedTakeEnumDataAddr => {
            payload_type(cx, first, inst.member()?.name).unwrap_or(Type::UNKNOWN).address()
        }
        ProjectBox => cx.box_fields(first).get(inst.index()?).unwrap_or(&Type::UNKNOWN).address(),
        Apply => returned_type(cx, inst.as_apply_site()?.callee_type(cx)?, inst),
        PartialApply => closure_type(cx, inst)?,
        InitExistentialAddr => cx.lowered(spelled()?).address(),
        UnconditionalCheckedCast | UnconditionalCheckedCastValue => cx.lowered(spelled()?),
        StringLiteral => Type::RAW_POINTER,
        BindMemory | RebindMemory | PackLength => Type::WORD,
        IsUnique | IsEscapingClosure | DestroyNotEscapedClosure | HasSymbol => Type::INT1,
        ClassifyBridgeObject => cx.tuple_type([Type::INT1; 2]),
        ValueToBridgeObject | RefToBridgeObject => Type::BRIDGE_OBJECT,
        OpenPackElement => Type::TOKEN,
        ScalarPackIndex | PackPackIndex | DynamicPackIndex => builtin("PackIndex"),
        GetAsyncContinuation | GetAsyncContinuationAddr => builtin("RawUnsafeContinuation"),
        ExtractExecutor => builtin("Executor"),
        StrongCopyUnownedValue
        | CopyUnownedValue
        | StrongCopyUnmanagedValue
        | StrongCopyWeakValue
        | LoadWeak
        | LoadUnowned => cx.unprefixed(first).object(),
        MoveOnlyWrapperToCopyable | MoveOnlyWrapperToCopyableAddr | ProjectBlockStorage => {
            cx.unprefixed(first)
        }
        MoveOnlyWrapperToCopyableBox => {
            cx.intern(cx.kind(first).map_children(&mut |field| cx.unprefixed(field)))
        }
        WeakCopyValue => cx.prefixed_type(Symbol::SIL_WEAK, first),
        UnownedCopyValue => cx.prefixed_type(Symbol::SIL_UNOWNED, first),
        CopyableToMoveOnlyWrapper | CopyableToMoveOnlyWrapperAddr => {
            cx.prefixed_type(Symbol::MOVE_ONLY, first)
        }
        Vector => {
            let count = cx.intern(TypeKind::Integer(inst.operands().len() as i64));
            cx.intern(TypeKind::Builtin(BuiltinType::FixedArray { count, element: first }))
        }
        VectorBaseAddr => cx.children(first).last().unwrap_or(&Type::UNKNOWN).address(),
        _ => return None,
    })
}

fn several(cx: &Context, inst: InstRef<'_>) -> Option<ResultTypes> {
    match inst.opcode() {
        Opcode::DestructureStruct | Opcode::DestructureTuple => {
            Some(cx.fields(inst.operand_type(0))?.iter().map(|field| field.ty).collect())
        }
        Opcode::BeginCowMutation => Some(smallvec![Type::INT1, inst.operand_type(0)]),
        Opcode::BeginApply => {
            let callee = inst.as_apply_site()?.callee_type(cx)?;
            let yielded = callee.yields().map(|it| it.sil_type(inst.function.addressing));
            let frame = callee.has(Symbol::YIELD_ONCE_2).then_some(Type::TOKEN.address());
            Some(yielded.chain([Type::TOKEN]).chain(frame).collect())
        }
        _ => None,
    }
}

fn field_type(cx: &Context, inst: InstRef<'_>) -> Option<Type> {
    let owner = inst.operand_type(0);
    if inst.is(Opcode::RefElementAddr) {
        let name = inst.member()?.name;
        let field = |class: Type| Some(cx.fields(class)?[cx.field_index(class, name)?].ty);
        return cx.ancestry(owner).find_map(field);
    }
    Some(cx.fields(owner)?.get(inst.field_index(cx)?)?.ty)
}

/// The type of a case's payload.
pub fn payload_type(cx: &Context, enumeration: Type, case: Symbol) -> Option<Type> {
    cx.cases(enumeration)?.iter().find(|it| it.name == case)?.payload
}

/// What a call to `callee` gives when it returns, in the function of `inst`.
pub fn returned_type(cx: &Context, callee: &FunctionType, inst: InstRef<'_>) -> Type {
    cx.joined_type(callee.direct_results(inst.function.addressing).map(|result| result.ty))
}

fn closure_type(cx: &Context, inst: InstRef<'_>) -> Option<Type> {
    let type_arguments: Vec<Type> = inst.type_arguments().collect();
    let callee = cx.with_arguments(cx.function_type(inst.operand_type(0))?, &type_arguments);
    let unbound = callee.params.len().checked_sub(inst.operands().len() - 1)?;

    let context = match inst.has(Flag::CalleeGuaranteed) {
        true => Symbol::CALLEE_GUARANTEED,
        false => Symbol::CALLEE_OWNED,
    };
    let is_replaced = |attribute: &Attribute| {
        use Symbol as S;
        matches!(
            attribute.name,
            S::CONVENTION | S::CALLEE_GUARANTEED | S::CALLEE_OWNED | S::NOESCAPE
        )
    };
    let kept = callee.attributes.iter().copied().filter(|it| !is_replaced(it));
    let noescape = inst.has(Flag::OnStack).then(|| Symbol::NOESCAPE.into());
    let owned = |result: &Parameter| match result.convention {
        Convention::Autoreleased => Parameter { convention: Convention::Owned, ..result.clone() },
        _ => result.clone(),
    };
    Some(cx.intern(TypeKind::Function(Box::new(FunctionType {
        attributes: noescape.into_iter().chain(kept).chain([context.into()]).collect(),
        params: callee.params[..unbound].into(),
        results: callee.results.iter().map(owned).collect(),
        ..callee
    }))))
}
