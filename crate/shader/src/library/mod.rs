//! Functions that WebGPU lacks, written in shader IR and linked when they are needed.
//!
//! None has an effect, and their loops are short whatever the arguments.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};

use cranelift_entity::EntityRef;
use silscope_core::{history::Log, ids::FuncId};

use crate::{
    ir::{Editor, Form, Kind, Module, Op, Type},
    passes::{emulate_integers, simplify::simplify},
    text::parse_into,
};

/// Templates for any integer type `iN`.
const INTEGERS: &str = include_str!("integers.shader");
/// Operations, each in a function named after it, and their helpers.
const OPERATIONS: &str = include_str!("operations.shader");

/// The text of one function.
fn definition(library: &'static str, name: &str) -> Option<&'static str> {
    let start = library.find(&format!("\nfunc @{name}("))?;
    let length = library[start..].find("\n}")? + 2;
    Some(&library[start..start + length])
}

fn function_name(op: Op) -> String {
    format!("{}_{}", op.name(), if op == Op::MulHigh { "u32" } else { "f32" })
}

/// Whether SPIR-V gets this operation from the library.
pub fn has_operation(op: Op) -> bool {
    use Op::*;
    let is_native =
        matches!(op, FAdd | FSub | FMul | FDiv | FNeg | FAbs | Sqrt | Floor | Ceil | FTrunc | Rint);
    op == MulHigh || op.form() == Form::Float && !is_native
}

/// Links a template for one integer type.
pub fn link_for(module: &mut Module, template: &str, ty: Type) -> FuncId {
    link(module, &format!("{template}_{ty}"), || {
        let text = definition(INTEGERS, &format!("{template}_iN")).unwrap_or_default();
        text.replace("iN", &ty.to_string())
            .replace("WIDTH", &ty.width().to_string())
            .replace("MAX", &(ty.sign_bit() - 1).to_string())
    })
}

fn link_named(module: &mut Module, name: &str) -> FuncId {
    link(module, name, || definition(OPERATIONS, name).unwrap_or_default().into())
}

fn link(module: &mut Module, name: &str, text: impl FnOnce() -> String) -> FuncId {
    if let Some(&(_, id)) = module.library.iter().find(|linked| linked.0 == name) {
        return id;
    }
    let text = text();
    let callees = text.split("call ").skip(1).filter_map(|call| call.split('(').next());
    let known = Vec::from_iter(callees.map(|callee| (callee, link_named(module, &callee[1..]))));
    let id = module.functions.next_key();
    parse_into(module, &text, &known).expect("the tests parse every function of the library");
    module.library.push((name.into(), id));
    id
}

/// Turns the operations that the library computes into calls.
///
/// This is no pass: `sin` and its like differ from libm's in the last bit, and a pass keeps answers.
pub fn link_operations(module: &mut Module) {
    let (mut next, original) = (0, module.functions.len());
    let mut is_emulated = true;
    while next < module.functions.len() {
        let id = FuncId::new(next);
        let mut operations = Vec::new();
        module.functions[id].visit(&mut |inst, _| match module.functions[id].insts[inst].kind {
            Kind::Pure(op) if has_operation(op) => operations.push((inst, op)),
            _ => {}
        });
        for (inst, op) in operations {
            let callee = link_named(module, &function_name(op));
            module.functions[id].insts[inst].kind = Kind::Call(callee);
            is_emulated &= op == Op::MulHigh;
        }
        next += 1;
        // Emulating the new functions' wide integers may call for yet another operation.
        if next == module.functions.len() && !is_emulated {
            emulate_integers(module, &mut Log::default());
            for id in module.functions.keys().skip(original) {
                simplify(&mut Editor::new(module, id, &mut Log::default()));
            }
            (next, is_emulated) = (original, true);
        }
    }
}
