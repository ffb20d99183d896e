//! Prints SPIR-V in the syntax of `spirv-as`.

use alloc::{format, string::String, vec::Vec};

use hashbrown::HashMap;
use spirv::Op;

use super::{Id, Instruction, Operand, Spirv};
use crate::{Line, Listing};

impl Spirv {
    pub fn listing(&self) -> Listing {
        let mut labels = Labels { spirv: self, declared: HashMap::new() };
        let mut lines = Vec::new();
        for instruction in &self.instructions {
            labels.declare(instruction);
            if instruction.op == Op::Function {
                lines.push(Line { text: String::new(), function: None, inst: None });
            }
            let Instruction { function, inst, .. } = *instruction;
            lines.push(Line { text: labels.line(instruction), function, inst });
        }
        Listing { lines }
    }
}

/// Ids are shown by name where they have one, and scalar types and constants by what they are.
struct Labels<'a> {
    spirv: &'a Spirv,
    declared: HashMap<Id, String>,
}

impl Labels<'_> {
    fn declare(&mut self, instruction: &Instruction) {
        let label = match (instruction.op, &instruction.operands[..]) {
            (Op::TypeVoid, _) => "void".into(),
            (Op::TypeBool, _) => "bool".into(),
            (Op::TypeFloat, _) => "float".into(),
            (Op::TypeInt, [_, Operand::Number(0)]) => "uint".into(),
            (Op::TypeInt, _) => "int".into(),
            (Op::ConstantTrue, _) => "true".into(),
            (Op::ConstantFalse, _) => "false".into(),
            (Op::Constant, [Operand::Number(number)]) => {
                let ty = instruction.result_type.and_then(|ty| self.declared.get(&ty));
                format!("{}{number}", if ty.is_some_and(|ty| ty == "int") { 'i' } else { 'u' })
            }
            _ => return,
        };
        self.declared.extend(instruction.result.map(|id| (id, label)));
    }

    fn id(&self, id: Id) -> String {
        match (self.declared.get(&id), self.spirv.name(id)) {
            (Some(label), _) => format!("%{label}"),
            (_, Some(name)) => format!("%{name}_{id}"),
            _ => format!("%{id}"),
        }
    }

    fn line(&self, instruction: &Instruction) -> String {
        let is_indented = instruction.function.is_some()
            && !matches!(instruction.op, Op::Function | Op::Label | Op::FunctionEnd);
        let mut line = String::from(if is_indented { "  " } else { "" });
        line.extend(instruction.result.map(|id| self.id(id) + " = "));
        line += &format!("Op{:?}", instruction.op);
        for operand in instruction.result_type.map(Operand::Id).iter().chain(&instruction.operands)
        {
            line.push(' ');
            line += &match operand {
                Operand::Id(id) => self.id(*id),
                Operand::Number(number) => format!("{number}"),
                Operand::Float(bits) => format!("{:?}", f32::from_bits(*bits)),
                Operand::Named(_, name) => (*name).into(),
                Operand::Text(text) => format!("\"{text}\""),
            };
        }
        line
    }
}
