//! The instructions on memory and objects, which only arrays and strings need.

use alloc::vec::Vec;

use super::{Builder, Operand, Scope};
use crate::{
    ir::{Draft, Flag, Imm, Member, Opcode, Value},
    prelude::reader::{Reader, Result},
    types::Type,
};

impl Builder<'_> {
    /// Each is written `opcode $Type(operands)`, and only some have the type.
    pub(super) fn memory_instruction<'t>(
        &mut self,
        name: &str,
        scope: &mut Scope<'t>,
        reader: &mut Reader<'t>,
    ) -> Result<Vec<Operand>> {
        use Opcode::*;
        let how = [("[init]", Flag::Init), ("[take]", Flag::Take)]
            .into_iter()
            .find(|it| reader.eat(it.0))
            .map(|it| it.1);
        let ty = if reader.at("$") { self.ty(scope, reader)? } else { Type::UNKNOWN };
        reader.expect("(")?;
        let mut operands = self.arguments(scope, reader)?.1.into_iter();
        let (Some(opcode), Some(first)) = (Opcode::from_name(name), operands.next()) else {
            return reader.malformed();
        };
        let first_type = self.type_or_int(&first);
        let draft = match (opcode, operands.next()) {
            (Store, Some(Operand::Value(address))) => {
                return self
                    .store(first, address, how.unwrap_or(Flag::Assign))
                    .map(|()| Vec::new());
            }
            (Load, None) => Draft::load(self.value(first, first_type)?, how.unwrap_or(Flag::Copy)),
            (IndexAddr, Some(index)) => {
                Draft::new(opcode).operands([self.value(first, first_type)?, self.word(index)?])
            }
            (AllocRef, None) => {
                let element = self.cx.children(ty).into_iter().map(Imm::Type);
                Draft {
                    imms: element.collect(),
                    ..Draft::unary(opcode, self.word(first)?).result(ty)
                }
            }
            (RefElementAddr | RefTailAddr, None) => {
                let object = self.value(first, first_type)?;
                return Ok([Operand::Value(self.interior(opcode, object, ty))].into());
            }
            (InitExistentialRef, None) => Draft::unary(opcode, self.owned(first, first_type)?)
                .imm(Imm::Type(first_type))
                .result(ty),
            (Upcast | PointerToAddress | UncheckedAddrCast, None) => {
                Draft::unary(opcode, self.owned(first, first_type)?).result(ty)
            }
            (ValueToBridgeObject, None) => Draft::unary(opcode, self.unwrapped(first)?),
            (AddressToPointer, None) => {
                Draft::unary(opcode, self.value(first, first_type)?).result(Type::RAW_POINTER)
            }
            (IsUnique | FixLifetime, None) => Draft::unary(opcode, self.value(first, first_type)?),
            _ => return reader.malformed(),
        };
        Ok(self.emit(draft).into_iter().map(Operand::Value).collect())
    }

    fn word(&mut self, int: Operand) -> Result<Value> {
        let word = self.builtin("truncOrBitCast", Some(Type::WORD), [int].into())?.swap_remove(0);
        self.unwrapped(word)
    }

    /// The address of an object's first property or of its tail. It outlasts the borrow, so the
    /// template must keep the object alive with `fix_lifetime`.
    fn interior(&mut self, opcode: Opcode, object: Value, element: Type) -> Value {
        let (cx, class) = (self.cx, self.editor.ty(object));
        let borrowed = self.emit_value(Draft::unary(Opcode::BeginBorrow, object));
        let projection = Draft::unary(opcode, borrowed);
        let address = self.emit_value(match cx.fields(class).and_then(<[_]>::first) {
            Some(field) if opcode == Opcode::RefElementAddr => {
                projection.member(Member::field(cx, class, field.name))
            }
            _ => projection.result(element.address()),
        });
        let pointer = self
            .emit_value(Draft::unary(Opcode::AddressToPointer, address).result(Type::RAW_POINTER));
        self.emit(Draft::unary(Opcode::EndBorrow, borrowed));
        let ty = self.editor.ty(address);
        self.emit_value(
            Draft::unary(Opcode::PointerToAddress, pointer).flag(Flag::Strict).result(ty),
        )
    }
}
