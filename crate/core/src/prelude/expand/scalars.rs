//! Builtins on the structs that wrap a builtin value: `Int`, `Bool`, `SIMD4<Float>`.

use alloc::{format, string::String, vec::Vec};

use super::{Builder, Operand};
use crate::{
    builtin::{Builtin, Op, Operation, Scalar, Sign},
    ir::{Draft, Imm, Opcode, Value},
    prelude::{
        library::{belongs, is_users},
        reader::{Result, missing},
    },
    types::{BuiltinType, Type},
};

#[derive(Clone, Copy)]
pub struct Shape {
    /// The builtin type inside.
    raw: Type,
    /// That type, or that of its lanes.
    pub scalar: Scalar,
    lanes: Option<u32>,
}

impl Builder<'_> {
    fn wrapped_type(&self, ty: Type) -> Option<Type> {
        let is_wrapper =
            ["Number", "Bool", "Vector"].iter().any(|family| belongs(self.cx, ty, family));
        Some(self.cx.fields(ty).filter(|_| is_wrapper && !is_users(self.cx, ty))?.first()?.ty)
    }

    pub(super) fn shape(&self, ty: Type) -> Result<Shape> {
        let scalar = match self.cx.builtin_type(ty) {
            Some(BuiltinType::Int(width @ 1..=128)) => Scalar::Int(width as u8),
            Some(BuiltinType::Float(width @ 1..=128)) => Scalar::Float(width as u8),
            Some(BuiltinType::Word) => Scalar::Word,
            Some(BuiltinType::IntLiteral) => Scalar::IntLiteral,
            Some(BuiltinType::RawPointer) => Scalar::RawPointer,
            Some(BuiltinType::Vector { lanes, element }) => {
                return Ok(Shape { raw: ty, lanes: Some(lanes.into()), ..self.shape(element)? });
            }
            _ => {
                let unknown = || missing(format!("arithmetic on {}", self.cx.type_text(ty)));
                return self.wrapped_type(ty).map_or_else(unknown, |inner| self.shape(inner));
            }
        };
        Ok(Shape { raw: ty, scalar, lanes: None })
    }

    /// `SIMD3` stores one lane more than it has.
    pub(super) fn lane_count(&self, ty: Type) -> Result<u32> {
        let is_three = self.cx.type_text(ty).trim_start_matches("SIMDMask<").starts_with("SIMD3<");
        Ok(if is_three { 3 } else { self.shape(ty)?.lanes.unwrap_or(1) })
    }

    pub(super) fn literal(&self, number: i128, ty: Type) -> Result<Operand> {
        let to = self.shape(ty)?.scalar;
        let op =
            if to.is_float() { Op::IntToFloat(Sign::Signed) } else { Op::Resize(Sign::Signed) };
        match (Operation { op, from: Scalar::IntLiteral, to }).evaluate(&[number as u128]) {
            Ok(evaluated) => Ok(Operand::Constant(ty, evaluated.bits)),
            Err(_) => missing(format!("a literal of {}", self.cx.type_text(ty))),
        }
    }

    pub(super) fn unwrapped(&mut self, operand: Operand) -> Result<Value> {
        let ty = self.type_or_int(&operand);
        let Shape { raw, scalar, .. } = self.shape(ty)?;
        match self.coerce(operand, ty)? {
            Operand::Constant(_, bits) if scalar.is_float() => {
                let bits = Imm::integer(self.cx, bits as i128);
                Ok(self.emit_value(Draft::new(Opcode::FloatLiteral).imm(bits).result(raw)))
            }
            Operand::Constant(_, bits) => {
                Ok(self.emit_value(Draft::integer(self.cx, raw, scalar.signed(bits))))
            }
            operand => {
                let mut value = self.value(operand, ty)?;
                while self.editor.ty(value) != raw {
                    value = self.extract(value, 0);
                }
                Ok(value)
            }
        }
    }

    pub(super) fn wrap(&mut self, raw: Value, ty: Type) -> Value {
        let Some(inner) = self.wrapped_type(ty) else { return raw };
        let inner = self.wrap(raw, inner);
        self.emit_value(Draft::aggregate(self.cx, ty, [inner]))
    }

    /// The name gets the types of the first operand and of `to`. In it, `?` and `!` stand for `s`
    /// or `u`, as those two types are signed or not.
    pub(super) fn builtin(
        &mut self,
        stem: &str,
        to: Option<Type>,
        arguments: Vec<Operand>,
    ) -> Result<Vec<Operand>> {
        let subject = arguments.iter().find_map(|it| self.type_of(it)).or(to);
        let subject = subject.unwrap_or_else(|| self.standard_type("Int"));
        if matches!(stem, "zeroInitializer" | "extractelement" | "insertelement") {
            return Ok([self.vector_builtin(stem, subject, to, arguments)?].into());
        }
        let sign = |ty: Type| if self.cx.type_text(ty).contains("UInt") { "u" } else { "s" };
        let stem = stem.replace('?', sign(subject)).replace('!', sign(to.unwrap_or(subject)));
        let name =
            self.suffixed(&stem, [subject].into_iter().chain(to))?.replace("_RawPointer", "");
        let Some(Builtin::Scalar(operation) | Builtin::Vector { operation, .. }) =
            Builtin::decode(&name)
        else {
            return missing(format!("the builtin {name}"));
        };
        let boolean = self.standard_type("Bool");
        let result = to.unwrap_or(if operation.to == operation.from { subject } else { boolean });
        let types =
            if operation.op.reports_overflow() { &[result, boolean][..] } else { &[result] };
        let typed = |it: Operand| {
            if let Operand::Literal(number) = it { self.literal(number, subject) } else { Ok(it) }
        };
        let arguments = arguments.into_iter().map(typed).collect::<Result<Vec<_>>>()?;

        let bits =
            |it: &Operand| if let Operand::Constant(_, bits) = *it { Some(bits) } else { None };
        let constants: Option<Vec<u128>> = arguments.iter().map(bits).collect();
        if let Some(Ok(folded)) = constants.map(|it| operation.evaluate(&it)) {
            let pairs = types.iter().zip([folded.bits, folded.overflow.into()]);
            return Ok(pairs.map(|(&ty, bits)| Operand::Constant(ty, bits)).collect());
        }
        self.emit_builtin(&name, arguments, types)
    }

    fn vector_builtin(
        &mut self,
        stem: &str,
        vector: Type,
        to: Option<Type>,
        mut arguments: Vec<Operand>,
    ) -> Result<Operand> {
        let (index, lane) =
            (self.standard_type("Int32"), self.cx.scalar_type(self.shape(vector)?.scalar));
        let name = match stem {
            "insertelement" => self.suffixed(stem, [vector, lane, index])?,
            "extractelement" => self.suffixed(stem, [vector, index])?,
            _ => stem.into(),
        };
        if let Some(position) = arguments.pop() {
            arguments.extend(self.builtin("trunc", Some(index), [position].into())?);
        }
        Ok(self.emit_builtin(&name, arguments, &[to.unwrap_or(vector)])?.swap_remove(0))
    }

    fn suffixed(&self, stem: &str, types: impl IntoIterator<Item = Type>) -> Result<String> {
        types.into_iter().try_fold(stem.into(), |name: String, ty| {
            Ok(format!(
                "{name}_{}",
                self.cx.type_text(self.shape(ty)?.raw).trim_start_matches("Builtin.")
            ))
        })
    }

    fn emit_builtin(
        &mut self,
        name: &str,
        arguments: Vec<Operand>,
        results: &[Type],
    ) -> Result<Vec<Operand>> {
        let operands =
            arguments.into_iter().map(|it| self.unwrapped(it)).collect::<Result<Vec<_>>>()?;
        let raw = results.iter().map(|&ty| Ok(self.shape(ty)?.raw)).collect::<Result<Vec<_>>>()?;
        let draft =
            Draft::new(Opcode::Builtin).imm(Imm::String(self.cx.symbol(name))).operands(operands);
        let whole = self.emit_value(draft.result(self.cx.joined_type(raw)));
        let wrapped = |(index, &ty): (usize, &Type)| {
            let part = if results.len() == 1 { whole } else { self.extract(whole, index) };
            Operand::Value(self.wrap(part, ty))
        };
        Ok(results.iter().enumerate().map(wrapped).collect())
    }
}
