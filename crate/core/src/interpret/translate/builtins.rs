//! `builtin`, once its name is decoded.

use alloc::{format, rc::Rc};

use smallvec::SmallVec;

use super::{Translated, Translator, storage::Overwrite};
use crate::{
    builtin::{self, Builtin, Intrinsic, Operation, Relation, Scalar, Sign},
    interpret::{
        Trap,
        action::{Addressed, Control, Heap, Numbers, Pointers},
        code::{Op, Regs},
        layout::{Cell, Layout},
    },
    ir::InstRef,
};

const MISFIT: &str = "its operands or its result do not fit this builtin";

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
            return Err(MISFIT.into());
        }
        if operation.from == Scalar::RawPointer && operation.to != Scalar::BOOL {
            self.act(Pointers::CheckNumeric { pointer: operands[0].start });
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
                _ => self.act(Numbers::Evaluate { operation, to, operands }),
            }
        }
        Ok(())
    }

    fn intrinsic(&mut self, inst: InstRef<'_>, intrinsic: Intrinsic) -> Translated {
        use Intrinsic::*;
        match intrinsic {
            Hint | WillThrow => {}
            SizeOf => self.describe(inst, |it| it.native.size)?,
            StrideOf => self.describe(inst, |it| it.native.stride())?,
            AlignOf => self.describe(inst, |it| it.native.align)?,
            // Moving element by element is always right, so only trivial types claim more.
            IsTrivial | IsBitwiseTakable => self.describe(inst, |it| it.is_trivial.into())?,
            // The checks of a debug build trap wherever those of a release build do.
            IsConstant | AssertConfiguration => self.set(inst.result(), 0)?,
            IsConcrete => self.set(
                inst.result(),
                inst.type_arguments().all(|it| !self.cx.has_params(it)).into(),
            )?,
            IsSameMetatype => {
                let [left, right] = self.operands(inst)?;
                let same =
                    self.compute(builtin::Op::Compare(Sign::Unsigned, Relation::Eq), left, right);
                self.own(inst.result(), same)?;
            }
            ExtractElement => {
                let (index, to) = (self.operand(inst, 1)?, self.reg(inst.result())?);
                let vector = self.regs(inst.operand(0))?;
                self.act(Numbers::Extract { to, vector, index });
            }
            InsertElement => {
                let (element, index) = (self.operand(inst, 1)?, self.operand(inst, 2)?);
                let (vector, from) = (self.regs(inst.result())?, self.regs(inst.operand(0))?);
                self.copy_regs(vector, from)?;
                self.act(Numbers::Insert { vector, element, index });
            }
            Trap => self.act(Control::Trap(self::Trap::condition(""))),
            UnexpectedError => self.act(Control::Trap(self::Trap::uncaught_error())),
            TrapIf => self
                .operands(inst)
                .map(|[condition, text]| self.act(Control::FailWith { condition, text }))?,
            Once => self
                .operands(inst)
                .map(|[token, function]| self.act(Control::Once { token, function }))?,
            _ => self.memory_intrinsic(inst, intrinsic)?,
        }
        Ok(())
    }

    fn memory_intrinsic(&mut self, inst: InstRef<'_>, intrinsic: Intrinsic) -> Translated {
        use Intrinsic::*;
        match (intrinsic, inst.operands()) {
            (ZeroInitializer, _) => self.zero_initializer(inst)?,
            (CowBufferForReading | Copy, [_]) => self.forward(inst)?,
            (Copy, &[to, from]) => self.copy_addr(from, to, false, Overwrite::Nothing)?,
            (AllocRaw, _) => {
                let ([bytes], to) = (self.operands(inst)?, self.reg(inst.result())?);
                self.act(Heap::AllocateRaw { to, bytes });
            }
            (StackAlloc, _) => {
                let ([count, stride], to) = (self.operands(inst)?, self.reg(inst.result())?);
                let bytes = self.compute(builtin::Op::Mul, count, stride).start;
                self.act(Heap::AllocateRaw { to, bytes });
            }
            (DeallocRaw | StackDealloc, _) => {
                self.operands(inst).map(|[address]| self.emit(Op::Free { address }))?
            }
            (DestroyArray, _) => {
                let (first, count) = (self.elements(inst, 1)?, self.operand(inst, 2)?);
                self.act(Pointers::DestroyArray { first, count });
            }
            (TransferArray { take, assign }, _) => {
                let (to, from) = (self.elements(inst, 1)?, self.elements(inst, 2)?.address);
                let count = self.operand(inst, 3)?;
                self.act(Pointers::TransferArray { to, from, count, take, assign });
            }
            (MoveBytes, _) => self
                .operands(inst)
                .map(|[to, from, bytes]| self.act(Pointers::MoveBytes { to, from, bytes }))?,
            _ => return Err(MISFIT.into()),
        }
        Ok(())
    }

    /// The result is a fact about the layout of the builtin's type argument.
    fn describe(&mut self, inst: InstRef<'_>, fact: fn(&Layout) -> u32) -> Translated {
        let layout = self.subject(inst)?;
        self.set(inst.result(), fact(&layout).into())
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
