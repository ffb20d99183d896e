//! Logs what structuring made, with the reason for each construct.

use alloc::{format, string::String};

use silscope_core::{
    history::{ChangeKind, Log},
    ir as sil,
};

use crate::ir::{Def, Exit, Function, InstData, Kind, Module};

pub fn explain(module: &Module, sil: &sil::Module, log: &mut Log) {
    if !log.is_recording() {
        return;
    }
    for (id, function) in module.functions.iter() {
        let mut previous = String::new();
        function.visit(&mut |inst, around| {
            let data = &function.insts[inst];
            let reason = reason(function, data, around.is_empty(), sil);
            if reason != previous {
                log.begin(id, || reason.clone());
                previous = reason;
            }
            log.record(inst, ChangeKind::Created { from: data.origin });
        });
    }
}

fn reason(function: &Function, data: &InstData, is_outermost: bool, sil: &sil::Module) -> String {
    let source = data.origin.filter(|site| sil[site.function].has_inst(site.inst));
    let opcode = source.map(|site| sil[site.function].inst(site.inst).opcode());
    let tests = |selector: &str| {
        let condition =
            data.args.first().map(|&arg| function.operation(arg).map_or(arg, |(_, args)| args[0]));
        let value =
            condition.map(|value| &function.values[value]).filter(|value| value.def != Def::Undef);
        value
            .and_then(|value| value.name.as_deref())
            .is_some_and(|name| name.split('_').next() == Some(selector))
    };
    match (data.kind, opcode) {
        (Kind::If | Kind::Switch, _) if tests("entry") => {
            "This cycle can be entered at several blocks, so it gets one header that dispatches to them".into()
        }
        (Kind::If, _) if tests("next") => {
            "Several paths meet here on their way to different blocks; a selector says where each was going".into()
        }
        (Kind::If | Kind::Switch, Some(opcode)) => {
            format!("`{opcode}` becomes a construct that owns the blocks only it reaches, and gives their values as results")
        }
        (Kind::Loop, _) => "A cycle of blocks becomes a loop, and its header's arguments the loop's parameters".into(),
        (Kind::Exit(Exit::Return), _) if !is_outermost => "A branch to SIL's only return becomes an early return".into(),
        (Kind::Exit(_), _) => "A branch becomes an exit from its construct, with the block's arguments".into(),
        (Kind::TrapIf(_), _) => "A check that only leads to a trap needs no branch".into(),
        (Kind::Call(_), _) => "The call passes scalars; whatever was passed by address is copied in and out".into(),
        (Kind::Load(_) | Kind::Store(_), _) => "Globals, and storage whose address is chosen at run time, stay in memory".into(),
        _ => "Structs, tuples and enums are taken apart, which leaves operations on scalars".into(),
    }
}
