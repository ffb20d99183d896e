//! Refuses a module that SPIR-V or a browser would not take.

use alloc::{format, string::String};

use silscope_core::{
    diagnostic::{Diagnostic, Span},
    ids::{FuncId, Inst},
};

use super::Spirv;
use crate::{
    ir::{Function, Kind, Module, Storage},
    limits::{MAX_NESTING, MAX_PARAMETERS},
};

/// Gives the entry point.
pub fn check(module: &Module) -> Result<FuncId, Diagnostic> {
    let anywhere = |message: &str| Diagnostic::error(Span::default(), message);
    let has_buffers = module.find_global(Storage::Input).and(module.find_global(Storage::Output));
    let Some((entry, _)) = module.entry_point().zip(has_buffers) else {
        module.kernel()?;
        return Err(anywhere("SPIR-V needs an entry point and buffers, which bind-buffers adds"));
    };
    if !module.functions[entry].params().is_empty() || !module.functions[entry].results.is_empty() {
        return Err(anywhere("an entry point has neither parameters nor results"));
    }
    for function in module.callees_first([entry]).into_iter().map(|id| &module.functions[id]) {
        let name = &function.name;
        if function.params().len() > MAX_PARAMETERS {
            let message =
                format!("`{name}` takes more than the {MAX_PARAMETERS} words that WGSL allows");
            return Err(anywhere(&message));
        }
        let mut refusal = None;
        function.visit(&mut |inst, around| {
            if let (None, Some(why)) = (&refusal, obstacle(function, inst, around.len())) {
                refusal = Some(Diagnostic::error(function.insts[inst].span, why));
            }
        });
        refusal
            .map_or(Ok(()), |error| Err(error.note(format!("in the shader function @{name}"))))?;
    }
    Ok(entry)
}

fn obstacle(function: &Function, inst: Inst, depth: usize) -> Option<String> {
    let data = &function.insts[inst];
    let is_native = match data.kind {
        Kind::Pure(op) => {
            op.is_native(function.ty(data.args[data.args.len() - 1]), function.ty(data.results[0]))
        }
        _ => data.args.iter().chain(&data.results).all(|&value| function.ty(value).is_native()),
    };
    match data.kind {
        _ if depth > MAX_NESTING => {
            Some(format!("browsers take no more than {MAX_NESTING} nested constructs"))
        }
        Kind::TrapIf(_) => Some("SPIR-V has no traps; add-fuel must run first".into()),
        _ if !is_native => Some("WebGPU lacks this; emulate-integers must run first".into()),
        _ => None,
    }
}

/// An instruction's length is a 16-bit field.
pub fn check_lengths(spirv: &Spirv) -> Result<(), Diagnostic> {
    match spirv.instructions.iter().find(|instruction| instruction.word_count() > 0xffff) {
        Some(long) => {
            let message = format!("an Op{:?} has more operands than SPIR-V allows", long.op);
            Err(Diagnostic::error(Span::default(), message))
        }
        None => Ok(()),
    }
}
