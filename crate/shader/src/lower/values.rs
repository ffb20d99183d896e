//! Literals, aggregates, enums and the instructions that only pass a value on.

use alloc::{format, string::String, vec::Vec};

use silscope_core::{
    ids::Value,
    interpret::{Trap, unescape},
    ir::{Imm, InstRef, Opcode},
    types::{BuiltinType, TypeKind},
};

use super::{
    Leaf, Leaves, Lowered, Lowerer,
    body::Frame,
    shapes::{Cell, FUNCTION, Part, Shape},
    unsupported,
};
use crate::ir::{Op, Type};

/// The cells of a larger variable are not worth a name each.
const MAX_NAMED_CELLS: usize = 32;

impl<'s> Lowerer<'_, 's> {
    pub(super) fn value(&mut self, frame: &mut Frame<'s>, inst: InstRef<'s>) -> Lowered {
        use Opcode::*;
        let cx = self.program.cx;
        let leaves = match inst.opcode() {
            // Nothing on a GPU is counted or freed, and exclusive access is not checked.
            EndBorrow
            | EndAccess
            | EndLifetime
            | ExtendLifetime
            | FixLifetime
            | IgnoredUse
            | DebugStep
            | DebugValueAddr
            | SpecifyTest
            | MarkFunctionEscape
            | MarkDependenceAddr
            | EndCowMutationAddr
            | AllocGlobal
            | IncrementProfilerCounter
            | DeallocStack
            | DeallocBox
            | StrongRetain
            | StrongRelease
            | RetainValue
            | RetainValueAddr
            | BeginUnpairedAccess
            | EndUnpairedAccess => {
                return Ok(());
            }
            BeginBorrow
            | Borrowed
            | BeginAccess
            | CopyValue
            | ExplicitCopyValue
            | MoveValue
            | DropDeinit
            | MarkDependence
            | MarkUninitialized
            | UncheckedOwnershipConversion
            | ConvertFunction
            | ConvertEscapeToNoescape
            | ThinToThickFunction
            | AddressToPointer
            | ValueToBridgeObject
            | MarkUnresolvedNonCopyableValue
            | CopyableToMoveOnlyWrapper
            | MoveOnlyWrapperToCopyable
            | CopyableToMoveOnlyWrapperAddr
            | MoveOnlyWrapperToCopyableAddr
            | MoveOnlyWrapperToCopyableBox
            | VectorBaseAddr
            | ProjectBox => self.leaves(frame, inst.operand(0))?,
            DebugValue => return self.describe(frame, inst),
            IntegerLiteral | FloatLiteral | TypeValue => self.number(frame, inst)?,
            StringLiteral => inst.string().map(Leaf::Text).into_iter().collect(),
            Metatype | ValueMetatype => Leaves::new(),
            BindMemory | RebindMemory if inst.results().len() == 0 => return Ok(()),
            BindMemory | RebindMemory | IsEscapingClosure | DestroyNotEscapedClosure => {
                let shape = self.shape(frame, inst.result())?;
                self.filled(&shape.cells, Some(0))
            }
            CondFail => {
                let message = unescape(inst.string().map_or("", |text| cx.text(text)));
                let condition = self.scalar(frame, inst.operand(0))?;
                return self.trap_if(condition, Trap::condition(&message));
            }
            Builtin => self.builtin(frame, inst)?,
            FunctionRef | DynamicFunctionRef | WitnessMethod | PartialApply => {
                self.function_value(frame, inst)?
            }
            Tuple | Struct | Vector => self.all_leaves(frame, inst.operands())?,
            TupleExtract | StructExtract | UncheckedEnumData => {
                let part = self.part(frame, inst)?;
                self.leaves(frame, inst.operand(0))?[part.cells()].into()
            }
            DestructureTuple | DestructureStruct => return self.destructure(frame, inst),
            Enum => self.enum_case(frame, inst)?,
            SelectEnum | SelectEnumAddr | SelectValue => self.select(frame, inst)?,
            UncheckedTrivialBitCast | UncheckedBitwiseCast | UncheckedValueCast => {
                let [from, to] =
                    [inst.operand(0), inst.result()].map(|value| self.shape(frame, value));
                let leaves = self.leaves(frame, inst.operand(0))?;
                self.reinterpret(&leaves, &*from?, &*to?)?
            }
            _ => return self.storage(frame, inst),
        };
        self.define(frame, inst.result(), leaves)
    }

    /// The scalar that stands for a leaf at run time.
    pub(super) fn materialize(&mut self, leaf: &Leaf) -> Lowered<Value> {
        match leaf {
            &Leaf::Scalar(value) => Ok(value),
            &Leaf::Place { slot, .. } => self.escape(slot),
            Leaf::Closure(closure) if closure.captures.iter().all(|capture| capture.is_empty()) => {
                let known = &mut self.program.plan.function_values;
                let position =
                    known.iter().position(|other| other == closure).unwrap_or_else(|| {
                        known.push(closure.clone());
                        known.len() - 1
                    });
                Ok(self.editor.constant(FUNCTION, position as u128))
            }
            Leaf::Closure(closure) => unsupported(format!(
                "the closure `{}` is stored or chosen at run time, so what it captures needs the heap",
                self.program.name(closure.function)
            )),
            Leaf::Text(_) => unsupported("it computes with a string"),
            Leaf::Number(_) | Leaf::Foreign => {
                unsupported("it needs a value of a type that WebGPU lacks")
            }
        }
    }

    pub(super) fn cell_name(&self, variable: &str, cell: &Cell) -> String {
        match cell.field {
            Some(field) if !variable.is_empty() => {
                format!("{variable}_{}", self.program.cx.text(field))
            }
            _ => variable.into(),
        }
    }

    pub(super) fn name(&mut self, leaves: &[Leaf], shape: &Shape, variable: &str) {
        for (leaf, cell) in leaves.iter().zip(&shape.cells).take(MAX_NAMED_CELLS) {
            if let &Leaf::Scalar(value) = leaf {
                let name = self.cell_name(variable, cell);
                self.editor.name(value, &name);
            }
        }
    }

    fn describe(&mut self, frame: &Frame, inst: InstRef) -> Lowered {
        let operand = inst.operand(0);
        if let (Some(name), Ok(shape)) = (inst.string(), self.shape(frame, operand)) {
            let leaves = self.leaves(frame, operand)?;
            // swiftc's own variables, such as `$generator`, tell a reader nothing.
            let name = self.program.cx.text(name);
            self.name(&leaves, &shape, if name.starts_with('$') { "" } else { name });
        }
        Ok(())
    }

    fn number(&mut self, frame: &Frame, inst: InstRef) -> Lowered<Leaves> {
        let (cx, shape) = (self.program.cx, self.shape(frame, inst.result())?);
        let bits = match inst.types().next().map(|ty| cx.kind(self.concrete(frame, ty))) {
            Some(&TypeKind::Integer(count)) => Some(count.into()),
            _ => inst.integer(cx),
        };
        if cx.builtin_type(shape.ty) == Some(BuiltinType::IntLiteral)
            && let [Imm::BigInt(text)] = inst.imms()
            && cx.text(*text).parse::<i128>().is_err()
        {
            return unsupported("the literal does not fit in 128 bits");
        }
        bits.map_or_else(
            || unsupported("its value is not known"),
            |bits| Ok(self.filled(&shape.cells, Some(bits as u128))),
        )
    }

    /// The field or payload of the first operand that a projection names.
    pub(super) fn part(&mut self, frame: &Frame, inst: InstRef) -> Lowered<Part> {
        let shape = self.object_shape(frame, inst.operand(0))?;
        self.part_index(inst, &shape).map(|index| shape.parts[index].clone())
    }

    pub(super) fn part_index(&self, inst: InstRef, shape: &Shape) -> Lowered<usize> {
        let cx = self.program.cx;
        let index = match inst.member() {
            Some(member) if shape.is_enum => cx.case_index(shape.ty, member.name),
            Some(member) => cx.field_index(shape.ty, member.name),
            None => inst.index(),
        };
        let unknown =
            || unsupported(format!("the layout of `{}` is not known", cx.type_text(shape.ty)));
        index.filter(|&index| index < shape.parts.len()).map_or_else(unknown, Ok)
    }

    fn destructure(&mut self, frame: &mut Frame, inst: InstRef) -> Lowered {
        let (shape, whole) =
            (self.shape(frame, inst.operand(0))?, self.leaves(frame, inst.operand(0))?);
        if shape.parts.len() != inst.results().len() {
            return unsupported(format!(
                "the layout of `{}` is not known",
                self.program.cx.type_text(shape.ty)
            ));
        }
        inst.results()
            .zip(&shape.parts)
            .try_for_each(|(result, part)| self.define(frame, result, whole[part.cells()].into()))
    }

    fn enum_case(&mut self, frame: &Frame, inst: InstRef) -> Lowered<Leaves> {
        let shape = self.shape(frame, inst.result())?;
        let (case, payload) =
            (self.part_index(inst, &shape)?, self.all_leaves(frame, inst.operands())?);
        let mut leaves = self.filled(&shape.cells[..1], Some(case as u128));
        leaves.extend(self.filled(&shape.cells[1..], None));
        leaves[shape.parts[case].cells()]
            .iter_mut()
            .zip(payload)
            .for_each(|(leaf, given)| *leaf = given);
        Ok(leaves)
    }

    /// The number of the case that an enum, or the enum at an address, holds.
    pub(super) fn tag(&mut self, frame: &Frame, value: Value) -> Lowered<Value> {
        let mut leaves = self.leaves(frame, value)?;
        if frame.function.ty(value).is_address() {
            let shape = self.object_shape(frame, value)?;
            leaves = self.load(&leaves[0], &shape.cells[..1])?;
        }
        self.materialize(&leaves[0])
    }

    fn select(&mut self, frame: &Frame, inst: InstRef) -> Lowered<Leaves> {
        let (subject, rest) = (self.tag(frame, inst.operand(0))?, &inst.operands()[1..]);
        // Each choice, with the values that select it. The last is taken if no other is.
        let mut choices: Vec<(Vec<Value>, Value)> = Vec::new();
        if inst.is(Opcode::SelectValue) {
            for pair in rest.chunks(2) {
                choices.push(([self.scalar(frame, pair[0])?].into(), pair[pair.len() - 1]));
            }
        } else {
            let (shape, ty) = (self.object_shape(frame, inst.operand(0))?, self.editor.ty(subject));
            for (arm, cases) in self.cases_by_arm(inst, &shape)? {
                let numbers =
                    cases.into_iter().map(|case| self.editor.constant(ty, case.into())).collect();
                choices.extend(rest.get(arm).map(|&choice| (numbers, choice)));
            }
        }
        let Some((_, last)) = choices.pop() else { return self.trap(Trap::unreachable()) };
        let mut chosen = self.leaves(frame, last)?;
        for (selectors, choice) in choices.into_iter().rev() {
            let never = self.editor.boolean(false);
            let is_selected = selectors.into_iter().fold(never, |any, selector| {
                let matches = self.editor.op(Op::Eq, &[subject, selector]);
                self.editor.op(Op::Or, &[any, matches])
            });
            for (leaf, other) in chosen.iter_mut().zip(self.leaves(frame, choice)?) {
                *leaf = self.choose(is_selected, &other, leaf)?;
            }
        }
        Ok(chosen)
    }

    pub(super) fn choose(
        &mut self,
        condition: Value,
        then: &Leaf,
        otherwise: &Leaf,
    ) -> Lowered<Leaf> {
        match self.editor.bits(condition) {
            Some(0) => Ok(otherwise.clone()),
            None if then != otherwise => {
                let [a, b] = [then, otherwise].map(|leaf| self.materialize(leaf));
                Ok(Leaf::Scalar(self.editor.select(condition, a?, b?)))
            }
            _ => Ok(then.clone()),
        }
    }

    /// Reads the bytes of one type as another.
    pub(super) fn reinterpret(
        &mut self,
        leaves: &[Leaf],
        from: &Shape,
        to: &Shape,
    ) -> Lowered<Leaves> {
        let is_same = |(a, b): (&Cell, &Cell)| a.ty == b.ty && a.byte == b.byte;
        let is_plain = from.is_native && to.is_native && to.size <= from.size;
        if (is_plain || from.ty == to.ty)
            && to.cells.len() <= from.cells.len()
            && from.cells.iter().zip(&to.cells).all(is_same)
        {
            return Ok(leaves[..to.cells.len()].into());
        }
        // `Optional<UnsafePointer>` and its kin are their payload, and zero for `nil`.
        if from.is_enum
            && from.has_reference
            && from.cells.len() == 2
            && to.cells.len() == 1
            && from.cells[1].ty == to.cells[0].ty
        {
            let (is_some, null) = (self.materialize(&leaves[0])?, self.filled(&to.cells, Some(0)));
            return Ok([self.choose(is_some, &leaves[1], &null[0])?].into_iter().collect());
        }
        if !is_plain {
            let [from, to] = [from, to].map(|shape| self.program.cx.type_text(shape.ty));
            return unsupported(format!("the bits of `{from}` cannot be read as `{to}`"));
        }
        let mut sources = Vec::new();
        for (leaf, cell) in leaves.iter().zip(&from.cells) {
            sources.push((self.materialize(leaf)?, 8 * cell.byte));
        }
        let cells = to.cells.iter().filter_map(|cell| Some((cell.ty?, 8 * cell.byte)));
        Ok(cells.map(|(ty, start)| Leaf::Scalar(self.gather(&sources, ty, start))).collect())
    }

    /// The scalar at bit `start`, given scalars that each begin at some bit.
    pub(super) fn gather(&mut self, sources: &[(Value, u32)], ty: Type, start: u32) -> Value {
        let (editor, integer) = (&mut self.editor, |ty: Type| Type::Int(ty.width() as u8));
        let mut bits = editor.constant(integer(ty), 0);
        for &(source, position) in sources {
            let source_type = editor.ty(source);
            if position < start + ty.width() && start < position + source_type.width() {
                let piece = editor.resize(Op::ZExt, source, integer(source_type));
                let piece = editor.op_with(Op::LShr, piece, start.saturating_sub(position).into());
                let piece = editor.resize(Op::ZExt, piece, integer(ty));
                let piece = editor.op_with(Op::Shl, piece, position.saturating_sub(start).into());
                bits = editor.op(Op::Or, &[bits, piece]);
            }
        }
        editor.resize(Op::ZExt, bits, ty)
    }
}
