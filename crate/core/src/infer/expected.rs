//! The types that an instruction requires of its operands. Inference fills gaps with them, and the
//! verifier checks the rest against them.

use smallvec::{SmallVec, smallvec};

use super::{payload_type, returned_type};
use crate::{
    Context,
    builtin::Builtin,
    ir::{InstRef, Opcode, Results},
    types::{Parameter, Type},
};

pub type Types = SmallVec<[Type; 4]>;

/// A type for each of the first few operands; unknown where any will do, and the unknown type's
/// address where any address will.
pub fn expected_operand_types(cx: &Context, inst: InstRef<'_>) -> Types {
    use Opcode::*;
    const ANY: Type = Type::UNKNOWN;
    const ANY_ADDRESS: Type = Type::UNKNOWN.address();
    let function = inst.function;
    let signature = || function.signature(cx);
    let carried = |it: &Parameter| it.sil_type(function.addressing);
    match inst.opcode() {
        Store | Assign | StoreBorrow => {
            smallvec![inst.operand_type(1).object(), inst.operand_type(0).address()]
        }
        CopyAddr | ExplicitCopyAddr => {
            smallvec![inst.operand_type(1).address(), inst.operand_type(0).address()]
        }
        Load | LoadBorrow => smallvec![inst.result_type().address()],
        DestroyAddr
        | StructElementAddr
        | TupleElementAddr
        | InitEnumDataAddr
        | InjectEnumAddr
        | UncheckedTakeEnumDataAddr
        | SwitchEnumAddr
        | EndAccess
        | InitExistentialAddr
        | OpenExistentialAddr
        | AddressToPointer
        | UncheckedAddrCast => {
            smallvec![ANY_ADDRESS]
        }
        BeginAccess | IndexAddr => smallvec![inst.result_type().address()],
        CondFail => smallvec![Type::INT1],
        PointerToAddress | RawPointerToRef => smallvec![Type::RAW_POINTER],
        EndApply | AbortApply => smallvec![Type::TOKEN],
        Struct | Tuple => {
            cx.fields(inst.result_type()).into_iter().flatten().map(|it| it.ty).collect()
        }
        Enum => Types::from_iter(
            inst.member().and_then(|it| payload_type(cx, inst.result_type(), it.name)),
        ),
        Apply | TryApply | BeginApply | PartialApply => {
            let conventions =
                inst.as_apply_site().into_iter().flat_map(|call| call.conventions(cx));
            [ANY].into_iter().chain(conventions.map(carried)).collect()
        }
        Builtin => builtin_operands(cx, inst).unwrap_or_default(),
        Return => Types::from_iter(signature().map(|it| returned_type(cx, it, inst))),
        Throw => Types::from_iter(signature().and_then(|it| it.error()).map(carried)),
        Yield => signature().into_iter().flat_map(|it| it.yields()).map(carried).collect(),
        Br | CondBr => {
            let received = inst.successors().flat_map(|edge| {
                let params = function.params(edge.block).iter().map(|&param| function.ty(param));
                params.chain(core::iter::repeat(ANY)).take(edge.arguments.len())
            });
            inst.is(CondBr).then_some(Type::INT1).into_iter().chain(received).collect()
        }
        SelectEnum | SelectEnumAddr => {
            let choices = core::iter::repeat_n(inst.result_type(), inst.operands().len() - 1);
            [ANY].into_iter().chain(choices).collect()
        }
        SwitchValue => inst.operands().iter().map(|_| inst.operand_type(0)).collect(),
        opcode if opcode.row().results == Results::Same => smallvec![inst.result_type()],
        _ => Types::new(),
    }
}

fn builtin_operands(cx: &Context, inst: InstRef<'_>) -> Option<Types> {
    let Builtin::Scalar(operation) = Builtin::decode(cx.text(inst.string()?))? else { return None };
    Some(operation.operands().into_iter().map(|scalar| cx.scalar_type(scalar)).collect())
}

/// The types that a terminator other than a branch gives to the arguments of one successor, if it
/// gives any for certain.
pub fn produced_param_types(cx: &Context, inst: InstRef<'_>, position: usize) -> Option<Types> {
    match inst.opcode() {
        Opcode::TryApply => {
            let callee = inst.as_apply_site()?.callee_type(cx)?;
            if position == 0 {
                return Some(smallvec![returned_type(cx, callee, inst)]);
            }
            let error = callee.error()?.sil_type(inst.function.addressing);
            Some(Types::from_iter(Some(error).filter(|error| !error.is_address())))
        }
        Opcode::SwitchEnum => {
            let payload =
                payload_type(cx, inst.operand_type(0), inst.members().nth(position)?.name)?;
            Some(smallvec![payload])
        }
        Opcode::SwitchEnumAddr
        | Opcode::SwitchValue
        | Opcode::Yield
        | Opcode::CheckedCastAddrBr => Some(Types::new()),
        _ => None,
    }
}
