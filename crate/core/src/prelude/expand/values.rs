//! Operands, and giving them the type that their use wants.

use alloc::{boxed::Box, format, string::String, vec::Vec};

use super::Builder;
use crate::{
    Symbol,
    infer::payload_type,
    ir::{Draft, Member, Opcode, Ownership, Value},
    prelude::reader::{Result, missing},
    types::Type,
};

/// All but the first two take their type from their use.
#[derive(Clone)]
pub enum Operand {
    Value(Value),
    /// A number or a `Bool`, by its bits. It becomes an instruction only where one needs it.
    Constant(Type, u128),
    Literal(i128),
    Case(Symbol, Option<Box<Operand>>),
    Tuple(Vec<Operand>),
    /// A template as a closure, with what it captures.
    Function(String, Vec<Operand>),
}

impl Builder<'_> {
    pub(super) fn type_of(&self, operand: &Operand) -> Option<Type> {
        match *operand {
            Operand::Value(value) => Some(self.editor.ty(value)),
            Operand::Constant(ty, _) => Some(ty),
            _ => None,
        }
    }

    pub(super) fn type_or_int(&self, operand: &Operand) -> Type {
        self.type_of(operand).unwrap_or_else(|| self.standard_type("Int"))
    }

    pub(super) fn standard_type(&self, name: &str) -> Type {
        self.cx.named_type(self.cx.symbol(name), &[])
    }

    pub(super) fn int(&self, number: u32) -> Operand {
        Operand::Constant(self.standard_type("Int"), number.into())
    }

    pub(super) fn boolean(&self, truth: bool) -> Operand {
        Operand::Constant(self.standard_type("Bool"), truth.into())
    }

    /// Gives a value or a constant of the type.
    pub(super) fn coerce(&mut self, operand: Operand, ty: Type) -> Result<Operand> {
        let cx = self.cx;
        let draft = match operand {
            _ if self.type_of(&operand) == Some(ty) => return Ok(operand),
            Operand::Literal(number) => return self.literal(number, ty),
            Operand::Tuple(parts) => return self.aggregate(ty, parts),
            Operand::Function(name, captures) => self.closure(&name, captures, ty)?,
            Operand::Case(name, payload) => {
                let payload = payload.zip(payload_type(cx, ty, name));
                let payload = payload.map(|(operand, ty)| self.owned(*operand, ty)).transpose()?;
                Draft::new(Opcode::Enum).member(Member::case(cx, ty, name)).operands(payload)
            }
            Operand::Value(value) if cx.function_type(ty).is_some() => {
                Draft::unary(Opcode::ConvertFunction, self.copy(value))
            }
            Operand::Value(value) if cx.fields(ty).is_some() && cx.base_name(ty).is_none() => {
                // Tuples that differ in their labels.
                let parts = self.parts(value);
                return self.aggregate(ty, parts.into_iter().map(Operand::Value).collect());
            }
            _ => {
                let found = cx.type_text(self.type_or_int(&operand));
                return missing(format!("a conversion from {found} to {}", cx.type_text(ty)));
            }
        };
        Ok(Operand::Value(self.emit_value(draft.result(ty))))
    }

    pub(super) fn coerce_all(
        &mut self,
        operands: Vec<Operand>,
        types: &[Type],
    ) -> Result<Vec<Operand>> {
        if operands.len() != types.len() {
            return missing(format!(
                "a form with {} values for {}",
                types.len(),
                self.type_list(&operands)
            ));
        }
        operands.into_iter().zip(types).map(|(operand, &ty)| self.coerce(operand, ty)).collect()
    }

    pub(super) fn value(&mut self, operand: Operand, ty: Type) -> Result<Value> {
        match self.coerce(operand, ty)? {
            Operand::Value(value) => Ok(value),
            constant => self.unwrapped(constant).map(|raw| self.wrap(raw, ty)),
        }
    }

    /// A value that its user may consume.
    pub(super) fn owned(&mut self, operand: Operand, ty: Type) -> Result<Value> {
        let is_fresh = !matches!(operand, Operand::Value(value) if self.editor.ty(value) == ty);
        let value = self.value(operand, ty)?;
        Ok(if is_fresh { value } else { self.copy(value) })
    }

    pub(super) fn owned_all(
        &mut self,
        operands: Vec<Operand>,
        types: &[Type],
    ) -> Result<Vec<Value>> {
        let operands = self.coerce_all(operands, types)?;
        operands.into_iter().zip(types).map(|(operand, &ty)| self.owned(operand, ty)).collect()
    }

    pub(super) fn copy(&mut self, value: Value) -> Value {
        match self.editor.ownership(value) {
            Ownership::None => value,
            _ => self.emit_value(Draft::unary(Opcode::CopyValue, value)),
        }
    }

    /// `$Range<T>(%low, %high)`, `$T(0)`, `$T?(#none)`, or `$T(%x)` for the same bits as another type.
    pub(super) fn construct(&mut self, ty: Type, mut parts: Vec<Operand>) -> Result<Operand> {
        let is_scalar = self.shape(ty).is_ok();
        match parts.pop() {
            Some(Operand::Constant(_, bits)) if is_scalar => Ok(Operand::Constant(ty, bits)),
            Some(only @ Operand::Value(_)) if is_scalar && parts.is_empty() => {
                self.unwrapped(only).map(|raw| Operand::Value(self.wrap(raw, ty)))
            }
            Some(only) if is_scalar || self.cx.cases(ty).is_some() => self.coerce(only, ty),
            last => self.aggregate(ty, parts.into_iter().chain(last).collect()),
        }
    }

    fn aggregate(&mut self, ty: Type, parts: Vec<Operand>) -> Result<Operand> {
        let Some(fields) = self.cx.fields(ty) else {
            return missing(format!("the layout of {}", self.cx.type_text(ty)));
        };
        let values = self.owned_all(parts, &Vec::from_iter(fields.iter().map(|field| field.ty)))?;
        Ok(Operand::Value(self.emit_value(Draft::aggregate(self.cx, ty, values))))
    }

    /// A field by its name or its position.
    pub(super) fn field(&mut self, operand: Operand, name: &str) -> Result<Operand> {
        let ty = self.type_or_int(&operand);
        let index = name.parse().ok().or_else(|| self.cx.field_index(ty, self.cx.symbol(name)));
        let Some(index) = index.filter(|&it| self.cx.fields(ty).is_some_and(|all| it < all.len()))
        else {
            return missing(format!("{}.{name}", self.cx.type_text(ty)));
        };
        let whole = self.value(operand, ty)?;
        Ok(Operand::Value(self.extract(whole, index)))
    }

    pub(super) fn extract(&mut self, whole: Value, index: usize) -> Value {
        let ty = self.editor.ty(whole);
        if self.editor.is_counted(ty) && !ty.is_address() {
            return self.parts(whole)[index];
        }
        match self.editor.defining_inst(whole) {
            Some(maker) if matches!(maker.opcode(), Opcode::Struct | Opcode::Tuple) => {
                maker.operand(index)
            }
            _ => self.emit_value(Draft::field(self.cx, whole, ty, index)),
        }
    }

    fn parts(&mut self, whole: Value) -> Vec<Value> {
        let copy = self.copy(whole);
        self.emit(Draft::destructure(self.cx, copy, self.editor.ty(whole)))
    }
}
