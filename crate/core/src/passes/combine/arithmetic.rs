//! Identities of integer arithmetic. Floating point has next to none that are exact.

use alloc::{format, string::String};

use super::{Rule, Simpler};
use crate::{
    Context,
    analysis::{literal_bits, scalar_type},
    builtin::{Op, Operation, Relation, Scalar, Sign},
    ir::{Draft, Function, Imm, InstRef, Opcode, Value},
    passes::common::operation_of,
    types::Type,
};

pub(super) fn simplify_builtin(cx: &Context, inst: InstRef<'_>) -> Option<Rule> {
    let operation = inst.builtin(cx)?.scalar()?;
    if scalar_type(cx, inst.result_type()) != Some(operation.to) {
        return None;
    }
    match (operation.op, inst.operands()) {
        (Op::Expect | Op::AssumeNonNegative, &[value, ..]) => {
            Some((Simpler::Value(value), "only carries a hint for LLVM"))
        }
        (Op::Resize(sign), &[value]) => merge_conversions(cx, inst, value, sign, operation),
        (op, &[left, right]) if left == right => with_itself(op, left),
        (op, &[left, right]) => with_constant(cx, inst.function, operation, left, right)
            .or_else(|| {
                op.is_commutative()
                    .then(|| with_constant(cx, inst.function, operation, right, left))?
            })
            .or_else(|| compare_narrowly(cx, inst.function, op, left, right)),
        _ => None,
    }
}

fn with_itself(op: Op, value: Value) -> Option<Rule> {
    match op {
        Op::And | Op::Or => Some((Simpler::Value(value), "combines a value with itself")),
        Op::Sub | Op::Xor => Some((Simpler::Constant(0), "cancels a value against itself")),
        Op::Compare(_, relation) => {
            let holds = relation.holds(core::cmp::Ordering::Equal);
            Some((Simpler::Constant(holds.into()), "compares a value with itself"))
        }
        _ => None,
    }
}

fn with_constant(
    cx: &Context,
    function: &Function,
    operation: Operation,
    value: Value,
    constant: Value,
) -> Option<Rule> {
    let bits = literal_bits(cx, function, constant)?;
    let (is_all_ones, is_bool) =
        (operation.from.signed(bits) == -1, operation.from == Scalar::BOOL);
    let is_neutral = match operation.op {
        Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::Shr(_) => bits == 0,
        Op::Mul | Op::Div(_) => bits == 1 && !is_bool,
        Op::And => is_all_ones,
        Op::Compare(_, Relation::Eq) => is_bool && bits == 1,
        Op::Compare(_, Relation::Ne) => is_bool && bits == 0,
        _ => false,
    };
    match operation.op {
        _ if is_neutral => {
            Some((Simpler::Value(value), "has a constant operand that changes nothing"))
        }
        Op::And | Op::Mul if bits == 0 => {
            Some((Simpler::Constant(0), "is zero, whatever its other operand is"))
        }
        Op::Or if is_all_ones => {
            Some((Simpler::Constant(bits), "has every bit set, whatever its other operand is"))
        }
        _ if negates(operation, bits) => negate(cx, function, value),
        _ => None,
    }
}

/// Whether an operation with this constant is Boolean negation.
fn negates(operation: Operation, constant: u128) -> bool {
    operation.from == Scalar::BOOL
        && matches!(
            (operation.op, constant),
            (Op::Xor | Op::Compare(_, Relation::Ne), 1) | (Op::Compare(_, Relation::Eq), 0)
        )
}

/// The condition that this one is the negation of.
fn negated(cx: &Context, function: &Function, condition: Value) -> Option<Value> {
    let (operation, &[left, right]) = operation_of(cx, function, condition)? else { return None };
    let is_negation =
        |constant| literal_bits(cx, function, constant).is_some_and(|it| negates(operation, it));
    is_negation(right).then_some(left).or_else(|| is_negation(left).then_some(right))
}

fn negate(cx: &Context, function: &Function, condition: Value) -> Option<Rule> {
    if let Some(plain) = negated(cx, function, condition) {
        return Some((Simpler::Value(plain), "negates a negation"));
    }
    let (Operation { op: Op::Compare(sign, relation), .. }, &[left, right]) =
        operation_of(cx, function, condition)?
    else {
        return None;
    };
    let opposite = match relation {
        Relation::Eq => Relation::Ne,
        Relation::Ne => Relation::Eq,
        Relation::Lt => Relation::Ge,
        Relation::Le => Relation::Gt,
        Relation::Gt => Relation::Le,
        Relation::Ge => Relation::Lt,
        Relation::Always | Relation::Never => return None,
    };
    let draft = comparison(cx, function, sign, opposite, [left, right])?;
    Some((Simpler::Inst(draft), "negates a comparison, so it makes the opposite one"))
}

pub(super) fn swap_branch(cx: &Context, branch: InstRef<'_>) -> Option<Rule> {
    let plain = negated(cx, branch.function, branch.operand(0))?;
    let mut edges = branch.successors();
    let (yes, no) = (edges.next()?, edges.next()?);
    let swapped = Draft::unary(Opcode::CondBr, plain)
        .jump(no.block, no.arguments.iter().copied())
        .jump(yes.block, yes.arguments.iter().copied());
    Some((Simpler::Inst(swapped), "tests a negation, so its targets change places instead"))
}

/// The value that this one holds in at least as many bits, and how it was extended.
fn extended(cx: &Context, function: &Function, value: Value) -> Option<(Value, Sign, Operation)> {
    let (operation @ Operation { op: Op::Resize(sign), from, to }, &[narrow]) =
        operation_of(cx, function, value)?
    else {
        return None;
    };
    (from.width() <= to.width()).then_some((narrow, sign, operation))
}

fn merge_conversions(
    cx: &Context,
    inst: InstRef<'_>,
    value: Value,
    sign: Sign,
    outer: Operation,
) -> Option<Rule> {
    let function = inst.function;
    if outer.from == outer.to {
        return Some((Simpler::Value(value), "converts a value to the type that it has"));
    }
    let (narrow, inner_sign, inner) = extended(cx, function, value)?;
    if inner.from == outer.to {
        return Some((Simpler::Value(narrow), "undoes the conversion before it"));
    }
    let clears_sign = inner_sign == Sign::Unsigned && inner.from.width() < inner.to.width();
    if outer.to.width() > outer.from.width() && sign != inner_sign && !clears_sign {
        return None;
    }
    let draft = conversion(cx, narrow, inner_sign, inner.from, outer.to)?;
    Some((Simpler::Inst(draft), "converts what was just converted, which one conversion can do"))
}

fn compare_narrowly(
    cx: &Context,
    function: &Function,
    op: Op,
    left: Value,
    right: Value,
) -> Option<Rule> {
    let Op::Compare(sign, relation) = op else { return None };
    let ((left, how, operation), (right, _, other)) =
        (extended(cx, function, left)?, extended(cx, function, right)?);
    if operation != other || operation.from.width() == operation.to.width() {
        return None;
    }
    let sign = if how == Sign::Unsigned { how } else { sign };
    let draft = comparison(cx, function, sign, relation, [left, right])?;
    Some((
        Simpler::Inst(draft),
        "compares two values that were extended alike, so it compares the originals",
    ))
}

/// `inst` is a `tuple_extract`.
pub(super) fn drop_overflow_flag(cx: &Context, inst: InstRef<'_>) -> Option<Rule> {
    let (function, pair) = (inst.function, inst.operand(0));
    let takes_value = |user: InstRef<'_>| user.is(Opcode::TupleExtract) && user.index() == Some(0);
    if !function.users(pair).all(takes_value) {
        return None;
    }
    let (Operation { op, from, to }, operands) = operation_of(cx, function, pair)?;
    let wrapping = |name: &str| {
        Some(builtin(
            cx,
            &format!("{name}_{}", suffix(from)?),
            operands.get(..2)?,
            inst.result_type(),
        ))
    };
    let simpler = match op {
        _ if scalar_type(cx, inst.result_type()) != Some(to) => return None,
        Op::CheckedAdd(_) => Simpler::Inst(wrapping("add")?),
        Op::CheckedSub(_) => Simpler::Inst(wrapping("sub")?),
        Op::CheckedMul(_) => Simpler::Inst(wrapping("mul")?),
        Op::CheckedResize { .. } if from == to => Simpler::Value(operands[0]),
        Op::CheckedResize { from: sign, .. } => {
            Simpler::Inst(conversion(cx, operands[0], sign, from, to)?)
        }
        _ => return None,
    };
    Some((
        simpler,
        "comes from an operation whose overflow flag nothing reads, so a plain one will do",
    ))
}

fn comparison(
    cx: &Context,
    function: &Function,
    sign: Sign,
    relation: Relation,
    operands: [Value; 2],
) -> Option<Draft> {
    let letter = if sign == Sign::Signed { "s" } else { "u" };
    let (letter, name) = match relation {
        Relation::Eq => ("", "eq"),
        Relation::Ne => ("", "ne"),
        Relation::Lt => (letter, "lt"),
        Relation::Le => (letter, "le"),
        Relation::Gt => (letter, "gt"),
        Relation::Ge => (letter, "ge"),
        Relation::Always | Relation::Never => return None,
    };
    let ty = suffix(scalar_type(cx, function.ty(operands[0]))?)?;
    Some(builtin(cx, &format!("cmp_{letter}{name}_{ty}"), &operands, Type::INT1))
}

/// A word's width depends on the machine, so only fixed widths are converted.
fn conversion(cx: &Context, value: Value, sign: Sign, from: Scalar, to: Scalar) -> Option<Draft> {
    let (Scalar::Int(before), Scalar::Int(after)) = (from, to) else { return None };
    let name = match sign {
        _ if after < before => "trunc",
        Sign::Signed => "sext",
        Sign::Unsigned => "zext",
    };
    Some(builtin(
        cx,
        &format!("{name}OrBitCast_Int{before}_Int{after}"),
        &[value],
        cx.scalar_type(to),
    ))
}

/// How a builtin's name spells an integer type.
fn suffix(scalar: Scalar) -> Option<String> {
    match scalar {
        Scalar::Int(width) => Some(format!("Int{width}")),
        Scalar::Word => Some("Word".into()),
        _ => None,
    }
}

pub(super) fn builtin(cx: &Context, name: &str, operands: &[Value], result: Type) -> Draft {
    Draft::new(Opcode::Builtin)
        .imm(Imm::String(cx.symbol(name)))
        .operands(operands.iter().copied())
        .result(result)
}
