//! `builtin`, once its name is decoded.

use alloc::{format, rc::Rc};

use smallvec::SmallVec;

use super::{Translated, Translator, storage::Overwrite};
use crate::{
    builtin::{self, Builtin, Intrinsic, Operation, Relation, Scalar, Sign},
    interpret::{
        Trap,
        code::{Action, Addressed, Op, Regs},
        layout::{Cell, Layout},
    },
    ir::InstRef,
};

impl Translator<'_, '_> {
    pub(super) fn builtin(&mut self, inst: InstRef<'_>) -> Translated {
        let name = inst.string().map_or("", |name| self.cx.text(name));
        match inst.builtin(self.cx) {
            Some(Builtin::Scalar(operation))
                if only_renames(operation) && !inst.operands().is_empty() =>
            {
                self.forward(inst)
            }
            Some(Builtin::Scalar(operation)) => self.lanes(inst, operation, 1),
            Some(Builtin::Vector { lanes, operation }) => self.lanes(inst, operation, lanes.into()),
            Some(Builtin::Intrinsic(intrinsic)) => self.intrinsic(inst, intrinsic),
            None => {
                Err(format!("the interpreter does not know the builtin `{name}` on these operands"))
            }
        }
    }

    fn lanes(&mut self, inst: InstRef<'_>, operation: Operation, lanes: usize) -> Translated {
        let cells = |ty: Scalar| ty.width().div_ceil(64) as usize;
        let types = operation.operands();
        let mut operands = SmallVec::<[Regs; 3]>::new();
        for (&operand, &ty) in inst.operands().iter().zip(&types) {
            // A vector operation's flag is one scalar, which no lane needs.
            let (regs, is_flag) = (self.regs(operand)?, ty == Scalar::BOOL && ty != operation.from);
            match regs.len as usize == lanes * cells(ty) {
                _ if is_flag => {}
                true => operands.push(regs),
                false => return Err(self.mismatch(operand)),
            }
        }
        let (result, result_len) = (
            self.regs(inst.result())?,
            cells(operation.to) + usize::from(operation.op.reports_overflow()),
        );
        if operands.is_empty()
            || result.len as usize != lanes * result_len
            || lanes > 1 && operation.op.reports_overflow()
        {
            return Err("its operands or its result do not fit this builtin".into());
        }
        if operation.from == Scalar::RawPointer && operation.to != Scalar::BOOL {
            self.act(Action::CheckNumeric { pointer: operands[0].start });
        }
        self.charge(lanes);
        for lane in 0..lanes {
            let in_lane = |regs: &Regs| {
                regs.part(lane * regs.len as usize / lanes, regs.len as usize / lanes)
            };
            let (to, operands) =
                (in_lane(&result), SmallVec::<[Regs; 3]>::from_iter(operands.iter().map(in_lane)));
            let is_narrow = cells(operation.from) == 1 && cells(operation.to) == 1;
            match operands[..] {
                [left @ right] | [left, right] if is_narrow => {
                    self.emit(Op::Scalar {
                        operation,
                        to: to.start,
                        left: left.start,
                        right: right.start,
                    });
                }
                _ => self.act(Action::Evaluate { operation, to, operands }),
            }
        }
        Ok(())
    }

    fn intrinsic(&mut self, inst: InstRef<'_>, intrinsic: Intrinsic) -> Translated {
        use Intrinsic::*;
        let action = match intrinsic {
            Hint | WillThrow => return Ok(()),
            SizeOf | StrideOf | AlignOf | IsTrivial | IsBitwiseTakable => {
                let layout = self.subject(inst)?;
                let answer = match intrinsic {
                    SizeOf => layout.native.size,
                    StrideOf => layout.native.stride(),
                    AlignOf => layout.native.align,
                    // Moving element by element is always right, so only trivial types claim more.
                    _ => layout.is_trivial.into(),
                };
                return self.set(inst.result(), answer.into());
            }
            IsConstant => return self.set(inst.result(), 0),
            IsConcrete => {
                return self.set(
                    inst.result(),
                    inst.type_arguments().all(|it| !self.cx.has_params(it)).into(),
                );
            }
            // The checks of a debug build trap wherever those of a release build do.
            AssertConfiguration => return self.set(inst.result(), 0),
            IsSameMetatype => {
                let (left, right) = (self.operand(inst, 0)?, self.operand(inst, 1)?);
                let same =
                    self.compute(builtin::Op::Compare(Sign::Unsigned, Relation::Eq), left, right);
                return self.own(inst.result(), same);
            }
            ZeroInitializer => return self.zero_initializer(inst),
            CowBufferForReading | Copy if inst.operands().len() == 1 => return self.forward(inst),
            Copy if inst.operands().len() == 2 => {
                return self.copy_addr(inst.operand(1), inst.operand(0), false, Overwrite::Nothing);
            }
            CowBufferForReading | Copy => return Self::unsupported(inst),
            ExtractElement => {
                let (index, to) = (self.operand(inst, 1)?, self.reg(inst.result())?);
                Action::Extract { to, vector: self.regs(inst.operand(0))?, index }
            }
            InsertElement => {
                let (element, index) = (self.operand(inst, 1)?, self.operand(inst, 2)?);
                let (vector, from) = (self.regs(inst.result())?, self.regs(inst.operand(0))?);
                self.copy_regs(vector, from)?;
                Action::Insert { vector, element, index }
            }
            Trap => Action::Trap(self::Trap::condition("")),
            UnexpectedError => {
                Action::Trap(self::Trap::fatal("", "an error was thrown and not caught"))
            }
            TrapIf => {
                Action::FailWith { condition: self.operand(inst, 0)?, text: self.operand(inst, 1)? }
            }
            Once => {
                Action::Once { token: self.operand(inst, 0)?, function: self.operand(inst, 1)? }
            }
            AllocRaw => {
                Action::AllocateRaw { to: self.reg(inst.result())?, bytes: self.operand(inst, 0)? }
            }
            StackAlloc => {
                let (count, stride) = (self.operand(inst, 0)?, self.operand(inst, 1)?);
                Action::AllocateRaw {
                    to: self.reg(inst.result())?,
                    bytes: self.compute(builtin::Op::Mul, count, stride).start,
                }
            }
            DeallocRaw | StackDealloc => {
                let address = self.operand(inst, 0)?;
                self.emit(Op::Free { address });
                return Ok(());
            }
            DestroyArray => Action::DestroyArray {
                first: self.elements(inst, 1)?,
                count: self.operand(inst, 2)?,
            },
            TransferArray { take, assign } => {
                let (to, from) = (self.elements(inst, 1)?, self.elements(inst, 2)?.address);
                Action::TransferArray { to, from, count: self.operand(inst, 3)?, take, assign }
            }
            MoveBytes => Action::MoveBytes {
                to: self.operand(inst, 0)?,
                from: self.operand(inst, 1)?,
                bytes: self.operand(inst, 2)?,
            },
        };
        self.act(action);
        Ok(())
    }

    /// The layout of the builtin's type argument.
    fn subject(&mut self, inst: InstRef<'_>) -> Translated<Rc<Layout>> {
        let ty = *self.type_arguments(inst).first().ok_or("its type argument is missing")?;
        self.program.layouts.of(self.cx.lowered(ty))
    }

    /// The first element behind a pointer operand.
    fn elements(&mut self, inst: InstRef<'_>, index: usize) -> Translated<Addressed> {
        let pointer = self.operand(inst, index)?;
        let place = Addressed { address: self.register(), layout: self.subject(inst)? };
        self.address_from(pointer, place.clone());
        Ok(place)
    }

    fn zero_initializer(&mut self, inst: InstRef<'_>) -> Translated {
        let layout = self.layout(inst.operands().first().copied().unwrap_or(inst.result()))?;
        if layout.cells.contains(&Cell::Payload) {
            return Err(format!(
                "`{}` holds an enum, which has no zero here",
                self.cx.type_text(layout.ty)
            ));
        }
        let zeros = self.registers(layout.len())?;
        self.zero(zeros);
        match inst.operands().first() {
            Some(&address) => self
                .addressed(address)
                .and_then(|place| self.store(zeros, place, Overwrite::Nothing)),
            None => self.own(inst.result(), zeros),
        }
    }
}

/// Whether the result's cells are those of the first operand.
fn only_renames(Operation { op, from, to }: Operation) -> bool {
    match op {
        builtin::Op::Expect | builtin::Op::AssumeNonNegative => true,
        builtin::Op::Resize(sign) if from != Scalar::RawPointer => {
            from.width() == to.width()
                || sign == Sign::Unsigned && (from.width()..=64).contains(&to.width())
        }
        _ => false,
    }
}
