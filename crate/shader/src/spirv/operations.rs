//! Writes the operations on scalars.

use silscope_core::ids::Value;
use spirv::{GlslStd450Op as Glsl, Op as Spv};

use super::{
    GLSL, Id, Operand,
    function::{FunctionWriter, Ids},
    ids, named,
};
use crate::ir::{Op, Type};

impl FunctionWriter<'_, '_> {
    pub(super) fn operation(&mut self, op: Op, args: &[Value], to: Type) -> Id {
        let (from, ty) = (self.function.ty(args[args.len() - 1]), self.writer.ty(to));
        if matches!(op, Op::SDiv | Op::SRem | Op::SMin | Op::SMax | Op::AShr | Op::SToF | Op::FToS)
        {
            return self.signed(op, args, to);
        }
        let args = self.values(args);
        let code = match op {
            Op::And if from == Type::BOOL => Spv::LogicalAnd,
            Op::Or if from == Type::BOOL => Spv::LogicalOr,
            Op::Not if from == Type::BOOL => Spv::LogicalNot,
            Op::Eq if from == Type::BOOL => Spv::LogicalEqual,
            Op::Ne | Op::Xor if from == Type::BOOL => Spv::LogicalNotEqual,
            Op::Add => Spv::IAdd,
            Op::Sub => Spv::ISub,
            Op::Mul => Spv::IMul,
            Op::UDiv => Spv::UDiv,
            Op::URem => Spv::UMod,
            Op::And => Spv::BitwiseAnd,
            Op::Or => Spv::BitwiseOr,
            Op::Xor => Spv::BitwiseXor,
            Op::Not => Spv::Not,
            Op::Shl => Spv::ShiftLeftLogical,
            Op::LShr => Spv::ShiftRightLogical,
            Op::Popcount => Spv::BitCount,
            Op::Eq => Spv::IEqual,
            Op::Ne => Spv::INotEqual,
            Op::ULt => Spv::ULessThan,
            Op::ULe => Spv::ULessThanEqual,
            Op::SLt => Spv::SLessThan,
            Op::SLe => Spv::SLessThanEqual,
            Op::Select => Spv::Select,
            Op::Bitcast => Spv::Bitcast,
            Op::FToU => Spv::ConvertFToU,
            Op::FAdd => Spv::FAdd,
            Op::FSub => Spv::FSub,
            Op::FMul => Spv::FMul,
            Op::FDiv => Spv::FDiv,
            Op::FNeg => Spv::FNegate,
            Op::FEq => Spv::FOrdEqual,
            Op::FLt => Spv::FOrdLessThan,
            Op::FLe => Spv::FOrdLessThanEqual,
            _ => return self.extended(op, ty, args[0]),
        };
        self.compute(code, ty, &ids(&args))
    }

    /// naga takes the sign of these from their operands' types, whatever the opcode says.
    fn signed(&mut self, op: Op, args: &[Value], to: Type) -> Id {
        let (signed, ty) = (self.writer.signed_type(), self.writer.ty(to));
        let cast = |(index, &arg): (usize, &Value)| {
            let id = self.value(arg);
            let keeps_type = op == Op::FToS || op == Op::AShr && index == 1;
            if keeps_type { id } else { self.compute(Spv::Bitcast, signed, &ids(&[id])) }
        };
        let args = Ids::from_iter(args.iter().enumerate().map(cast));
        let result = match op {
            Op::SToF => return self.compute(Spv::ConvertSToF, ty, &ids(&args)),
            Op::SMin => self.glsl(named!(Glsl::SMin), signed, &args),
            Op::SMax => self.glsl(named!(Glsl::SMax), signed, &args),
            Op::SDiv => self.compute(Spv::SDiv, signed, &ids(&args)),
            Op::SRem => self.compute(Spv::SRem, signed, &ids(&args)),
            Op::AShr => self.compute(Spv::ShiftRightArithmetic, signed, &ids(&args)),
            _ => self.compute(Spv::ConvertFToS, signed, &ids(&args)),
        };
        self.compute(Spv::Bitcast, ty, &ids(&[result]))
    }

    fn glsl(&mut self, function: Operand, ty: Id, args: &[Id]) -> Id {
        self.compute(Spv::ExtInst, ty, &[&[Operand::Id(GLSL), function], &ids(args)[..]].concat())
    }

    fn extended(&mut self, op: Op, ty: Id, arg: Id) -> Id {
        let function = match op {
            // Both searches give all ones for zero.
            Op::Clz => {
                let highest = self.glsl(named!(Glsl::FindUMsb), ty, &[arg]);
                let last = self.writer.constant(Type::WORD, 31);
                return self.compute(Spv::ISub, ty, &ids(&[last, highest]));
            }
            Op::Ctz => {
                let lowest = self.glsl(named!(Glsl::FindILsb), ty, &[arg]);
                let width = self.writer.constant(Type::WORD, 32);
                return self.glsl(named!(Glsl::UMin), ty, &[lowest, width]);
            }
            Op::FAbs => named!(Glsl::FAbs),
            Op::Sqrt => named!(Glsl::Sqrt),
            Op::Floor => named!(Glsl::Floor),
            Op::Ceil => named!(Glsl::Ceil),
            Op::FTrunc => named!(Glsl::Trunc),
            Op::Rint => named!(Glsl::RoundEven),
            _ => unreachable!("`{}` is emulated or linked before this", op.name()),
        };
        self.glsl(function, ty, &[arg])
    }
}
