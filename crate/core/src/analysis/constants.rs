//! Reading and writing scalar literals.

use crate::{
    Context,
    builtin::Scalar,
    ir::{Draft, Function, Imm, Opcode, Value},
    types::{BuiltinType, Type},
};

/// No decimal or hexadecimal number of this many characters overflows 128 bits.
const SAFE_DIGITS: usize = 33;

pub fn scalar_type(cx: &Context, ty: Type) -> Option<Scalar> {
    match cx.builtin_type(ty).filter(|_| !ty.is_address())? {
        BuiltinType::Int(width @ 1..=128) => Some(Scalar::Int(width as u8)),
        BuiltinType::Float(width @ 1..=128) => Some(Scalar::Float(width as u8)),
        BuiltinType::Word => Some(Scalar::Word),
        BuiltinType::IntLiteral => Some(Scalar::IntLiteral),
        _ => None,
    }
}

/// The bits of a value that an `integer_literal` or a `float_literal` defines.
pub fn literal_bits(cx: &Context, function: &Function, value: Value) -> Option<u128> {
    let literal = function.defining_inst(value)?;
    if !matches!(literal.opcode(), Opcode::IntegerLiteral | Opcode::FloatLiteral) {
        return None;
    }
    let scalar = scalar_type(cx, function.ty(value))?;
    let is_long = |imm: &Imm| matches!(imm, Imm::BigInt(it) if cx.text(*it).len() > SAFE_DIGITS);
    if scalar == Scalar::IntLiteral && literal.imms().iter().any(is_long) {
        return None;
    }
    Some(scalar.truncate(literal.integer(cx)? as u128))
}

/// The literal of a type that has these bits.
pub fn literal_draft(cx: &Context, ty: Type, bits: u128) -> Option<Draft> {
    Some(match scalar_type(cx, ty)? {
        Scalar::Float(_) => {
            Draft::new(Opcode::FloatLiteral).imm(Imm::integer(cx, bits as i128)).result(ty)
        }
        scalar => Draft::integer(cx, ty, scalar.signed(bits)),
    })
}
