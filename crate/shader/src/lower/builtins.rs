//! Lowers `builtin`, and the C library's functions on floats.

use alloc::{format, rc::Rc, vec::Vec};

use silscope_core::{
    builtin::{Builtin, Failure, Intrinsic, Op as Sil, Operation, Relation, Scalar, Sign},
    ids::Value,
    interpret::{Trap, unescape},
    ir::InstRef,
};

use super::{Leaf, Leaves, Lowered, Lowerer, body::Frame, shapes::Shape, unsupported};
use crate::ir::{Op, Type};

const DEINITS: &str = "it would run the deinits of a buffer's elements";

fn extension(sign: Sign) -> Op {
    if sign == Sign::Signed { Op::SExt } else { Op::ZExt }
}

fn counterpart(op: Sil) -> Lowered<Op> {
    let found = Op::ALL.iter().copied().find(|candidate| candidate.meaning() == Some(op));
    found.map_or_else(|| unsupported("its operands must be constants"), Ok)
}

impl<'s> Lowerer<'_, 's> {
    pub(super) fn builtin(&mut self, frame: &mut Frame<'s>, inst: InstRef<'s>) -> Lowered<Leaves> {
        let operands = inst.operands().iter().map(|&operand| self.leaves(frame, operand));
        let operands = operands.collect::<Lowered<Vec<_>>>()?;
        match inst.builtin(self.program.cx) {
            Some(Builtin::Scalar(operation)) => self.operation(operation, &operands.concat()),
            Some(Builtin::Vector { lanes, operation }) => {
                let mut results = Leaves::new();
                for lane in 0..lanes.into() {
                    let own =
                        operands.iter().filter_map(|vector| vector.get(lane).or(vector.first()));
                    results.extend(self.operation(operation, &Vec::from_iter(own.cloned()))?);
                }
                Ok(results)
            }
            Some(Builtin::Intrinsic(intrinsic)) => {
                self.intrinsic(frame, inst, intrinsic, &operands)
            }
            None => unsupported("it is not known"),
        }
    }

    fn constant_of(&self, leaf: &Leaf) -> Option<u128> {
        match *leaf {
            Leaf::Scalar(value) => self.editor.bits(value),
            Leaf::Number(bits) => Some(bits),
            _ => None,
        }
    }

    fn leaf_of(&mut self, ty: Scalar, bits: u128) -> Leaf {
        Type::of(ty).map_or(Leaf::Number(bits), |ty| Leaf::Scalar(self.editor.constant(ty, bits)))
    }

    /// Gives the result, and then the overflow flag if the operation has one.
    pub(super) fn operation(&mut self, operation: Operation, operands: &[Leaf]) -> Lowered<Leaves> {
        let (types, count) =
            (operation.operands(), 1 + usize::from(operation.op.reports_overflow()));
        if let Some(text) = operands.iter().find(|leaf| matches!(leaf, Leaf::Text(_))) {
            return Ok(Leaves::from_elem(text.clone(), count));
        }
        let constants: Option<Vec<u128>> =
            operands.iter().map(|leaf| self.constant_of(leaf)).collect();
        match constants.map(|bits| operation.evaluate(&bits)) {
            Some(Ok(result)) => {
                let both = [(operation.to, result.bits), (Scalar::BOOL, result.overflow.into())];
                return Ok(both
                    .into_iter()
                    .take(count)
                    .map(|(ty, bits)| self.leaf_of(ty, bits))
                    .collect());
            }
            Some(Err(Failure::Trap(message))) => return self.trap(Trap::new(message)),
            _ => {}
        }
        let (Some(_), Some(to)) = (Type::of(operation.from), Type::of(operation.to)) else {
            let lacking =
                if Type::of(operation.from).is_none() { operation.from } else { operation.to };
            return unsupported(match lacking.width() {
                64 => "WebGPU has no `Double`; use `Float`".into(),
                width => format!("WebGPU has no float of {width} bits; use `Float`"),
            });
        };
        let args = operands
            .iter()
            .take(types.len())
            .map(|leaf| self.materialize(leaf))
            .collect::<Lowered<Vec<_>>>()?;
        let fits = |(&arg, &ty): (&Value, &Scalar)| Some(self.editor.ty(arg)) == Type::of(ty);
        if !args.iter().zip(&types).all(fits) || args.len() < types.len().min(3 - (count - 1)) {
            return unsupported("its operands are not those that its name calls for");
        }
        if operation.op.reports_overflow() {
            return Ok(self.checked(operation.op, &args, to)?.map(Leaf::Scalar).into());
        }
        if matches!(operation.op, Sil::Div(_) | Sil::Rem(_)) {
            self.check_division(operation, args[0], args[1])?;
        }
        Ok([Leaf::Scalar(self.compute(operation.op, &args, to)?)].into_iter().collect())
    }

    fn checked(&mut self, op: Sil, args: &[Value], to: Type) -> Lowered<[Value; 2]> {
        let editor = &mut self.editor;
        let wrapping = match op {
            Sil::CheckedAdd(_) => Op::Add,
            Sil::CheckedSub(_) => Op::Sub,
            Sil::CheckedResize { from: before, to: after } => {
                // The number is the same if it converts back, and is negative on both sides or on neither.
                let result = editor.resize(extension(before), args[0], to);
                let back = editor.resize(extension(after), result, editor.ty(args[0]));
                let [was_negative, is_negative] =
                    [(before, args[0]), (after, result)].map(|(sign, value)| {
                        editor.op_with(
                            if sign == Sign::Signed { Op::SLt } else { Op::ULt },
                            value,
                            0,
                        )
                    });
                let changes = [[back, args[0]], [was_negative, is_negative]]
                    .map(|pair| editor.op(Op::Ne, &pair));
                return Ok([result, editor.op(Op::Or, &changes)]);
            }
            _ => Op::Mul,
        };
        Ok([editor.op(wrapping, &args[..2]), editor.op(counterpart(op)?, &args[..2])])
    }

    /// Traps where a processor would, in the interpreter's words.
    fn check_division(&mut self, operation: Operation, a: Value, b: Value) -> Lowered {
        let ty = self.editor.ty(a);
        for (dividend, divisor) in [(None, 0), (Some(ty.sign_bit()), ty.mask())] {
            let Err(Failure::Trap(message)) = operation.evaluate(&[dividend.unwrap_or(0), divisor])
            else {
                continue;
            };
            let mut fails = self.editor.op_with(Op::Eq, b, divisor);
            if let Some(dividend) = dividend {
                let is_least = self.editor.op_with(Op::Eq, a, dividend);
                fails = self.editor.op(Op::And, &[fails, is_least]);
            }
            self.trap_if(fails, Trap::new(message))?;
        }
        Ok(())
    }

    fn compute(&mut self, op: Sil, args: &[Value], to: Type) -> Lowered<Value> {
        let (editor, a, b) = (&mut self.editor, args[0], args[args.len() - 1]);
        Ok(match op {
            Sil::Expect | Sil::AssumeNonNegative | Sil::FloatToFloat => a,
            Sil::Resize(sign) => editor.resize(extension(sign), a, to),
            Sil::Compare(sign, Relation::Gt) => {
                return self.compute(Sil::Compare(sign, Relation::Lt), &[b, a], to);
            }
            Sil::Compare(sign, Relation::Ge) => {
                return self.compute(Sil::Compare(sign, Relation::Le), &[b, a], to);
            }
            Sil::FloatCompare { relation, unordered } => {
                self.compare_floats(relation, unordered, a, b)
            }
            Sil::Shl | Sil::Shr(_) => {
                // SIL shifts everything out where the shader IR leaves the result open.
                let last = editor.constant(to, u128::from(to.width()) - 1);
                let (op, is_in_range) = (counterpart(op)?, editor.op(Op::ULe, &[b, last]));
                let shifted = editor.op(op, &[a, b]);
                let beyond =
                    if op == Op::AShr { editor.op(op, &[a, last]) } else { editor.constant(to, 0) };
                editor.select(is_in_range, shifted, beyond)
            }
            Sil::SwapBytes => self.reverse(a, 8),
            Sil::ReverseBits => self.reverse(a, 1),
            Sil::LiteralIsNegative => editor.op_with(Op::SLt, a, 0),
            _ => {
                let op = counterpart(op)?;
                editor.convert(op, &args[..op.arity()], to)
            }
        })
    }

    /// naga gets the unordered comparisons wrong, so each is the negation of an ordered one.
    fn compare_floats(&mut self, relation: Relation, unordered: bool, a: Value, b: Value) -> Value {
        use core::cmp::Ordering::{Equal, Greater, Less};
        let editor = &mut self.editor;
        let tests: &[(Op, [Value; 2])] =
            match [Less, Equal, Greater].map(|order| relation.holds(order) != unordered) {
                [false, false, false] => &[],
                [true, false, false] => &[(Op::FLt, [a, b])],
                [false, true, false] => &[(Op::FEq, [a, b])],
                [false, false, true] => &[(Op::FLt, [b, a])],
                [true, true, false] => &[(Op::FLe, [a, b])],
                [false, true, true] => &[(Op::FLe, [b, a])],
                [true, false, true] => &[(Op::FLt, [a, b]), (Op::FLt, [b, a])],
                [true, true, true] => &[(Op::FLe, [a, b]), (Op::FLt, [b, a])],
            };
        let never = editor.boolean(false);
        let holds = tests.iter().fold(never, |any, (op, args)| {
            let holds = editor.op(*op, args);
            editor.op(Op::Or, &[any, holds])
        });
        if unordered { editor.not(holds) } else { holds }
    }

    /// Reverses the order of a value's groups of so many bits, by swapping ever larger halves.
    fn reverse(&mut self, value: Value, group: u32) -> Value {
        let (ty, editor) = (self.editor.ty(value), &mut self.editor);
        let width = ty.width().next_power_of_two();
        let mut bits = editor.resize(Op::ZExt, value, Type::Int(width as u8));
        for distance in (group.ilog2()..width.ilog2()).map(|power| 1_u128 << power) {
            let low_halves = u128::MAX / ((1 << distance) + 1);
            let (low, high) = (
                editor.op_with(Op::And, bits, low_halves),
                editor.op_with(Op::LShr, bits, distance),
            );
            let halves =
                [editor.op_with(Op::Shl, low, distance), editor.op_with(Op::And, high, low_halves)];
            bits = editor.op(Op::Or, &halves);
        }
        let aligned = editor.op_with(Op::LShr, bits, (width - ty.width()).into());
        editor.resize(Op::ZExt, aligned, ty)
    }

    fn intrinsic(
        &mut self,
        frame: &mut Frame<'s>,
        inst: InstRef<'s>,
        intrinsic: Intrinsic,
        operands: &[Leaves],
    ) -> Lowered<Leaves> {
        use Intrinsic::*;
        let (cx, result) = (self.program.cx, self.shape(frame, inst.result())?);
        let single = Vec::from_iter(operands.iter().filter_map(|operand| operand.first()));
        let answer = match (intrinsic, &single[..]) {
            (Hint | WillThrow | IsConstant | AssertConfiguration | StackDealloc, _) => 0,
            (IsConcrete, _) => 1,
            (SizeOf | StrideOf | AlignOf | IsTrivial | IsBitwiseTakable, _) => {
                self.measure(frame, inst, intrinsic)?
            }
            (ZeroInitializer, &[address]) => {
                let shape = self.object_shape(frame, inst.operand(0))?;
                let zeros = self.filled(&shape.cells, Some(0));
                self.store(address, &shape.cells, &zeros).map(|()| 0)?
            }
            (ZeroInitializer, _) => 0,
            (ExtractElement, &[first, index]) => {
                let (index, mut element) = (self.materialize(index)?, first.clone());
                for (lane, other) in operands[0].iter().enumerate().skip(1) {
                    let is_chosen = self.editor.op_with(Op::Eq, index, lane as u128);
                    element = self.choose(is_chosen, other, &element)?;
                }
                return Ok([element].into_iter().collect());
            }
            (InsertElement, &[_, element, index]) => {
                let index = self.materialize(index)?;
                let insert = |(lane, old)| {
                    let is_chosen = self.editor.op_with(Op::Eq, index, lane as u128);
                    self.choose(is_chosen, element, old)
                };
                return operands[0].iter().enumerate().map(insert).collect();
            }
            (Copy, _) if operands.len() == 1 => return Ok(operands[0].clone()),
            (Copy, &[to, from]) => {
                let shape = self.object_shape(frame, inst.operand(0))?;
                self.copy(from, to, &shape.cells).map(|()| 0)?
            }
            (MoveBytes, &[to, from, count, ..]) => {
                let byte = self.program.shapes.of(cx.int_type(8))?;
                let [from, to] = [from, to].map(|pointer| self.raw_pointer(pointer));
                self.move_elements(&from?, &to?, count, &byte).map(|()| 0)?
            }
            (TransferArray { assign, .. }, &[to, from, count]) => {
                match self.subject(frame, inst)? {
                    element if assign && element.has_deinit => return unsupported(DEINITS),
                    element => self.move_elements(from, to, count, &element).map(|()| 0)?,
                }
            }
            (DestroyArray, _) if self.subject(frame, inst)?.has_deinit => {
                return unsupported(DEINITS);
            }
            (DestroyArray, _) => 0,
            (StackAlloc, &[count, stride, ..]) => {
                let bytes = self
                    .constant_of(count)
                    .zip(self.constant_of(stride))
                    .and_then(|(count, stride)| count.checked_mul(stride));
                let Some(bytes) = bytes.and_then(|bytes| u32::try_from(bytes).ok()) else {
                    return unsupported("its size must be a constant");
                };
                return Ok([self.reserve(bytes, 16)?].into_iter().collect());
            }
            (Trap, _) => return self.trap(self::Trap::condition("")),
            (UnexpectedError, _) => return self.trap(super::instance::uncaught_error()),
            (TrapIf, &[condition, message]) => {
                let text = if let &Leaf::Text(text) = message { cx.text(text) } else { "" };
                let condition = self.materialize(condition)?;
                self.trap_if(condition, self::Trap::condition(&unescape(text))).map(|()| 0)?
            }
            (Once, &[token, initializer]) => self.once(token, initializer).map(|()| 0)?,
            (AllocRaw | DeallocRaw, _) => return unsupported("a GPU has no heap"),
            _ => return unsupported("it is not supported there"),
        };
        Ok(self.filled(&result.cells, Some(answer.into())))
    }

    /// The shape of a builtin's type argument.
    fn subject(&mut self, frame: &Frame, inst: InstRef) -> Lowered<Rc<Shape>> {
        match self.type_arguments(frame, inst).first() {
            Some(&ty) => self.program.shapes.of(self.program.cx.lowered(ty)),
            None => unsupported("it names no type"),
        }
    }

    fn measure(&mut self, frame: &Frame, inst: InstRef, intrinsic: Intrinsic) -> Lowered<u32> {
        let (cx, shape) = (self.program.cx, self.subject(frame, inst)?);
        Ok(match intrinsic {
            Intrinsic::IsTrivial | Intrinsic::IsBitwiseTakable => {
                (cx.is_trivial(shape.ty) == Some(true)).into()
            }
            _ if !shape.is_native => {
                return unsupported(format!("`{}` has another size there", cx.type_text(shape.ty)));
            }
            Intrinsic::SizeOf => shape.size,
            Intrinsic::StrideOf => shape.stride(),
            _ => shape.align,
        })
    }
}
