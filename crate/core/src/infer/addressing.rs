//! Telling whether a file has opaque values, which nothing in it states.

use crate::{
    Context,
    ir::{Function, InstRef, Opcode, Value},
    types::{Addressing, FunctionType},
};

/// The first evidence decides: how a function receives its arguments, how a call passes them, or an
/// instruction that only opaque values need.
pub fn detect<'f>(
    cx: &Context,
    functions: impl Iterator<Item = &'f Function> + Clone,
) -> Addressing {
    let in_bodies =
        || functions.clone().flat_map(Function::all_insts).find_map(|it| of_inst(cx, it));
    functions.clone().find_map(|it| of_entry(cx, it)).or_else(in_bodies).unwrap_or_default()
}

fn of_entry(cx: &Context, function: &Function) -> Option<Addressing> {
    of_arguments(cx, function, function.signature(cx)?, function.params(function.entry()?))
}

fn of_inst(cx: &Context, inst: InstRef<'_>) -> Option<Addressing> {
    use Opcode::*;
    let is_opaque = match inst.opcode() {
        Apply | TryApply | BeginApply => {
            let callee = cx.function_type(inst.operand_type(0))?;
            return of_arguments(cx, inst.function, callee, &inst.operands()[1..]);
        }
        InitExistentialValue
        | OpenExistentialValue
        | OpenExistentialBoxValue
        | TuplePackExtract => true,
        _ => false,
    };
    is_opaque.then_some(Addressing::Opaque)
}

fn of_arguments(
    cx: &Context,
    function: &Function,
    callee: &FunctionType,
    values: &[Value],
) -> Option<Addressing> {
    use Addressing::{Lowered, Opaque};
    let fits = |addressing| callee.arguments(addressing).count() == values.len();
    let is_lowered = match (fits(Lowered), fits(Opaque)) {
        (false, false) => return None,
        (true, true) => {
            let mut pairs =
                callee.params.iter().zip(values).filter(|(it, _)| !cx.has_expansion(it.ty));
            let (_, &value) = pairs.find(|(it, _)| it.sil_type(Lowered) != it.sil_type(Opaque))?;
            is_address(function, value)?
        }
        (is_lowered, _) => is_lowered,
    };
    Some(if is_lowered { Lowered } else { Opaque })
}

/// As far as can be told before types are inferred.
fn is_address(function: &Function, value: Value) -> Option<bool> {
    use Opcode::{Apply, CopyValue, Load, LoadBorrow, Tuple};
    match function.defining_inst(value).map(InstRef::opcode) {
        _ if !function.ty(value).is_unknown() => Some(function.ty(value).is_address()),
        Some(Apply | Load | LoadBorrow | CopyValue | Tuple) => Some(false),
        _ => None,
    }
}
