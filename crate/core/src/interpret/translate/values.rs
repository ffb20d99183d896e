//! Literals, aggregates, enums, copies and conversions: what happens in registers.

use alloc::format;

use super::{Translated, Translator};
use crate::{
    builtin::{self, Scalar},
    interpret::{
        action::{Extent, Heap, Lifetime, Numbers, Typed},
        code::{Op, Reg, Regs},
        layout::{Cell, Part},
    },
    ir::{Imm, InstRef, Opcode, Value},
    types::BuiltinType,
};

impl<'m> Translator<'_, 'm> {
    pub(super) fn value(&mut self, inst: InstRef<'m>) -> Translated {
        use Opcode::*;
        match inst.opcode() {
            EndBorrow
            | EndLifetime
            | ExtendLifetime
            | FixLifetime
            | IgnoredUse
            | SpecifyTest
            | MarkFunctionEscape
            | MarkDependenceAddr
            | EndCowMutationAddr
            | AllocGlobal
            | IncrementProfilerCounter
            | UnownedRetain
            | UnownedRelease
            | MergeIsolationRegion => Ok(()),
            BeginBorrow
            | Borrowed
            | MoveValue
            | DropDeinit
            | EndInitLetRef
            | EndCowMutation
            | MarkDependence
            | UncheckedOwnershipConversion
            | Upcast
            | UncheckedRefCast
            | RefToRawPointer
            | RawPointerToRef
            | RefToUnowned
            | UnownedToRef
            | RefToUnmanaged
            | UnmanagedToRef
            | WeakCopyValue
            | UnownedCopyValue
            | ConvertFunction
            | ConvertEscapeToNoescape
            | ThinToThickFunction
            | ThinFunctionToPointer
            | PointerToThinFunction
            | ValueToBridgeObject
            | BridgeObjectToRef
            | BridgeObjectToWord
            | MarkUnresolvedNonCopyableValue
            | CopyableToMoveOnlyWrapper
            | MoveOnlyWrapperToCopyable
            | CopyableToMoveOnlyWrapperAddr
            | MoveOnlyWrapperToCopyableAddr
            | MoveOnlyWrapperToCopyableBox
            | InitExistentialRef
            | InitExistentialMetatype
            | ProjectExistentialBox
            | VectorBaseAddr => self.forward(inst),
            UncheckedTrivialBitCast | UncheckedBitwiseCast | UncheckedValueCast => {
                let from = self.typed(inst.operand(0))?;
                self.bit_cast(from, inst.result())
            }

            IntegerLiteral | FloatLiteral => self.number(inst),
            StringLiteral if inst.words().all(|word| self.cx.text(word) == "utf8") => {
                let (to, text) =
                    (self.reg(inst.result())?, inst.string().ok_or("its text is missing")?);
                self.act(Heap::StringLiteral { to, text });
                Ok(())
            }
            CondFail => {
                let condition = self.operand(inst, 0)?;
                self.emit(Op::FailIf {
                    condition,
                    message: inst.string().unwrap_or(crate::Symbol::EMPTY),
                });
                Ok(())
            }
            Builtin => self.builtin(inst),

            Tuple | Struct | Vector => self.aggregate(inst.result(), inst.operands()),
            TupleExtract | StructExtract => {
                let part = self.field(inst)?;
                self.alias_part(inst.result(), inst.operand(0), &part)
            }
            DestructureTuple | DestructureStruct => {
                let layout = self.layout(inst.operand(0))?;
                let mut pairs = inst.results().zip(layout.parts());
                pairs.try_for_each(|(result, part)| self.alias_part(result, inst.operand(0), part))
            }
            Enum => self.enum_case(inst),
            UncheckedEnumData => {
                let payload = self.payload(inst)?;
                self.alias_part(inst.result(), inst.operand(0), &payload)
            }
            SelectEnum | SelectEnumAddr | SelectValue => self.select(inst),

            CopyValue | ExplicitCopyValue | StrongCopyUnmanagedValue => {
                self.forward(inst)?;
                self.typed(inst.result()).map(|value| self.retain(value))
            }
            StrongRetain | RetainValue | UnmanagedRetainValue => {
                self.typed(inst.operand(0)).map(|value| self.retain(value))
            }
            StrongRelease | ReleaseValue | DestroyValue | UnmanagedReleaseValue => {
                let value = self.typed(inst.operand(0))?;
                if self.has_dropped_deinit(inst.operand(0)) {
                    self.act(Lifetime::Destroy { value, extent: Extent::Members });
                } else {
                    self.release(value);
                }
                Ok(())
            }
            _ => self.storage(inst),
        }
    }

    fn number(&mut self, inst: InstRef<'_>) -> Translated {
        let bits = inst.integer(self.cx).ok_or("its value is missing")? as u128;
        if self.cx.builtin_type(inst.result_type()) == Some(BuiltinType::IntLiteral)
            && let [Imm::BigInt(text)] = inst.imms()
            && self.cx.text(*text).parse::<i128>().is_err()
        {
            return Err("this literal does not fit in 128 bits".into());
        }
        let width =
            self.layout(inst.result())?.cells.iter().take(2).map(|cell| cell.width()).sum::<u8>();
        self.set(inst.result(), Scalar::Int(width.max(1)).truncate(bits))
    }

    pub(super) fn aggregate(&mut self, result: Value, fields: &[Value]) -> Translated {
        if let &[only] = fields {
            let regs = self.regs(only)?;
            return self.alias(result, regs);
        }
        let Typed { regs, layout } = self.typed(result)?;
        if layout.parts().len() != fields.len() {
            return Err(self.mismatch(result));
        }
        for (part, &field) in layout.parts().iter().zip(fields) {
            let from = self.regs(field)?;
            self.copy_regs(regs.part(part.offset, part.layout.len()), from)?;
        }
        Ok(())
    }

    /// The field of the first operand that a projection names.
    pub(super) fn field(&mut self, inst: InstRef<'_>) -> Translated<Part> {
        let layout = self.layout(inst.operand(0))?;
        let index =
            inst.member().map_or(inst.index(), |it| self.cx.field_index(layout.ty, it.name));
        let part = index.and_then(|index| layout.parts().get(index));
        part.cloned().ok_or_else(|| format!("`{}` has no such field", self.cx.type_text(layout.ty)))
    }

    /// The position of the case that an instruction names, in the enum `value`.
    pub(super) fn case(&mut self, inst: InstRef<'_>, value: Value) -> Translated<usize> {
        let ty = self.layout(value)?.ty;
        let position = inst.member().and_then(|member| self.cx.case_index(ty, member.name));
        position.ok_or_else(|| format!("`{}` has no such case", self.cx.type_text(ty)))
    }

    pub(super) fn payload(&mut self, inst: InstRef<'_>) -> Translated<Part> {
        let position = self.case(inst, inst.operand(0))?;
        Ok(self.layout(inst.operand(0))?.payload(position).ok_or("this case has no payload")?)
    }

    fn alias_part(&mut self, result: Value, whole: Value, part: &Part) -> Translated {
        let whole = self.typed(whole)?;
        self.alias(result, whole.regs.part(part.offset, part.layout.len()))
    }

    fn enum_case(&mut self, inst: InstRef<'_>) -> Translated {
        let position = self.case(inst, inst.result())?;
        let layout = self.layout(inst.result())?;
        let Some(tag) = layout.tag(position) else {
            return self.aggregate(inst.result(), inst.operands());
        };
        let regs = self.regs(inst.result())?;
        self.emit(Op::Const { to: regs.start, bits: tag });
        if let (Some(part), &[payload]) = (layout.payload(position), inst.operands()) {
            let from = self.regs(payload)?;
            self.copy_regs(regs.part(part.offset, part.layout.len()), from)?;
        }
        Ok(())
    }

    pub(super) fn bit_cast(&mut self, from: Typed, result: Value) -> Translated {
        let layout = self.layout(result)?;
        if layout.can_view(&from.layout.cells) {
            return self.alias(result, from.regs.part(0, layout.len()));
        }
        let is_plain = |cell: &Cell| matches!(cell, Cell::Bits { .. });
        if layout.native.size > from.layout.native.size
            || !layout.cells.iter().chain(&from.layout.cells).all(is_plain)
        {
            let [from, to] = [from.layout.ty, layout.ty].map(|ty| self.cx.type_text(ty));
            return Err(format!("the bits of `{from}` cannot be read as `{to}`"));
        }
        let to = self.typed(result)?;
        self.act(Numbers::Repack { to, from });
        Ok(())
    }

    pub(super) fn retain(&mut self, value: Typed) {
        if value.layout.is_one_reference() {
            self.emit(Op::Retain { reference: value.regs.start });
        } else if !value.layout.is_trivial {
            self.act(Lifetime::Copy(value));
        }
    }

    pub(super) fn release(&mut self, value: Typed) {
        if value.layout.is_one_reference() {
            self.emit(Op::Release { reference: value.regs.start });
        } else if !value.layout.is_trivial {
            self.act(Lifetime::Destroy { value, extent: Extent::Whole });
        }
    }

    pub(super) fn has_dropped_deinit(&self, value: Value) -> bool {
        use Opcode::{BeginAccess, DropDeinit, MarkUnresolvedNonCopyableValue, MoveValue};
        let source = |inst: &InstRef<'m>| {
            matches!(inst.opcode(), MoveValue | BeginAccess | MarkUnresolvedNonCopyableValue)
                .then(|| self.function.defining_inst(inst.operand(0)))?
        };
        self.cx.is_move_only(self.ty(value))
            && core::iter::successors(self.function.defining_inst(value), source)
                .any(|it| it.is(DropDeinit))
    }

    /// An operation on two words.
    pub(super) fn compute(&mut self, op: builtin::Op, left: Reg, right: Reg) -> Regs {
        let to = self.register();
        let operation = builtin::Operation { op, from: Scalar::Word, to: Scalar::Word };
        self.emit(Op::Scalar { operation, to, left, right });
        Regs::one(to)
    }
}
