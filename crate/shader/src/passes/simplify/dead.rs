//! Removes the instructions, results and loop parameters that no effect depends on.

use alloc::vec::Vec;

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use silscope_core::{
    history::ChangeKind,
    ids::{Inst, Value},
};
use smallvec::SmallVec;

use crate::ir::{Def, Editor, Exit, Function, Kind, Module, Region, Values};

/// Whether the results depend on the operands alone, and are all that the instruction is for.
pub fn is_pure(module: &Module, kind: Kind) -> bool {
    match kind {
        Kind::Call(callee) => module.library.iter().any(|&(_, id)| id == callee),
        _ => matches!(kind, Kind::Pure(_) | Kind::Lane),
    }
}

/// Tells whether anything was removed.
pub fn remove(editor: &mut Editor) -> bool {
    let liveness = Liveness::of(editor.module, editor);
    editor.because(|| "Nothing uses these values".into());
    let has_removed = sweep(editor, editor.body, &liveness);
    editor.drop_unused_reason();
    has_removed
}

#[derive(Default)]
struct Liveness {
    insts: SecondaryMap<Inst, bool>,
    values: SecondaryMap<Value, bool>,
    parents: SecondaryMap<Inst, PackedOption<Inst>>,
    /// For a result of a construct or a parameter of a loop, the values passed to it.
    sources: SecondaryMap<Value, SmallVec<[Value; 2]>>,
    /// For a loop or an exit, the values that its operands are passed to.
    receivers: SecondaryMap<Inst, Values>,
}

impl Liveness {
    fn of(module: &Module, function: &Function) -> Self {
        let (mut liveness, mut insts) = (Self::default(), Vec::new());
        function.visit(&mut |inst, around| {
            let (data, parent) = (&function.insts[inst], around.last().copied());
            liveness.parents[inst] = parent.into();
            let (receivers, is_root) = match data.kind {
                Kind::Loop => (&function.regions[data.regions[0]].params[..], true),
                Kind::Exit(exit) => match function.target(exit, around) {
                    Some(target) => (function.receivers(exit, target), Some(target) != parent),
                    None => (&[][..], exit == Exit::Return),
                },
                Kind::If | Kind::Switch | Kind::Load(_) => (&[][..], false),
                kind => (&[][..], !is_pure(module, kind)),
            };
            for (&receiver, &arg) in receivers.iter().zip(&data.args) {
                liveness.sources[receiver].push(arg);
            }
            if !receivers.is_empty() {
                liveness.receivers[inst] = receivers.into();
            }
            insts.extend(is_root.then_some(inst));
        });
        liveness.propagate(function, insts);
        liveness
    }

    fn propagate(&mut self, function: &Function, mut insts: Vec<Inst>) {
        let mut values = Vec::new();
        while let Some(inst) = insts.pop() {
            if core::mem::replace(&mut self.insts[inst], true) {
                continue;
            }
            insts.extend(self.parents[inst].expand());
            if self.receivers[inst].is_empty() {
                values.extend_from_slice(&function.insts[inst].args);
            }
            while let Some(value) = values.pop() {
                if !core::mem::replace(&mut self.values[value], true) {
                    values.extend_from_slice(&self.sources[value]);
                    if let Def::Result(definition) = function.values[value].def {
                        insts.push(definition);
                    }
                }
            }
        }
    }
}

fn sweep(editor: &mut Editor, region: Region, liveness: &Liveness) -> bool {
    let mut has_removed = false;
    for inst in editor.take(region) {
        if !liveness.insts[inst] && !matches!(editor.insts[inst].kind, Kind::Exit(_)) {
            editor.erase(inst);
            has_removed = true;
            continue;
        }
        editor.keep(inst);
        let data = &mut editor.insts[inst];
        let before = data.args.len() + data.results.len();
        let mut receivers = liveness.receivers[inst].iter();
        data.args.retain(|_| receivers.next().is_none_or(|&receiver| liveness.values[receiver]));
        if !data.regions.is_empty() {
            data.results.retain(|result| liveness.values[*result]);
        }
        if data.args.len() + data.results.len() < before {
            editor.record(inst, ChangeKind::Modified);
            has_removed = true;
        }
        for inner in editor.insts[inst].regions.clone() {
            editor.regions[inner].params.retain(|param| liveness.values[*param]);
            has_removed |= sweep(editor, inner, liveness);
        }
        editor.at = region;
    }
    has_removed
}
