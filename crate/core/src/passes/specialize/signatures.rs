//! Generic code passes everything through memory, and its specializations inherit that. This gives
//! a call a copy of its callee that takes and returns trivial values directly.
//!
//! ```text
//! store %x to %in
//! apply %double(%out, %in)                %y = apply %double_direct(%x)
//! %y = load %out
//! ```

use alloc::{format, vec::Vec};

use super::{
    Variant, Worklist, check_copyable, clone_body, direct_calls, entry_params, redirect, report,
};
use crate::{
    Context,
    history::Log,
    ir::{
        Draft, Editor, Flag, FuncId, Function, Inst, Linkage, Module, Opcode, Ownership, Position,
        Value,
    },
    passes::common::exits,
    transform::{Cloner, Refusal, title},
    types::{Addressing, Convention, FunctionType, Parameter, Role, Substitution},
};

/// What becomes of one of a function's arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    Kept,
    Loaded,
    Returned,
    /// A metatype that nothing looks at.
    Dropped,
}

pub(in crate::passes) fn run(module: &mut Module, log: &mut Log) {
    let mut worklist = Worklist::of(module);
    while let Some(id) = worklist.pending.pop() {
        let editor = &mut Editor::new(module, id, log);
        let cx = editor.context();
        for (call, callee) in direct_calls(editor) {
            let changes =
                plan(&cx, editor.inst(call).opcode(), &editor.module()[callee]).unwrap_or_default();
            if changes.len() + 1 == editor.inst(call).operands().len()
                && changes.iter().any(|&it| it != Change::Kept)
                && let Err(refusal) = specialize(editor, &mut worklist, call, callee, &changes)
            {
                report(editor, call, callee, refusal);
            }
        }
    }
}

/// Only a shared function is copied: its original can go, so that the module does not grow.
fn plan(cx: &Context, call: Opcode, callee: &Function) -> Option<Vec<Change>> {
    let signature =
        callee.signature(cx).filter(|it| it.generics.is_empty() && !it.is_coroutine())?;
    if callee.linkage != Some(Linkage::Shared)
        || callee.addressing != Addressing::Lowered
        || call == Opcode::PartialApply
    {
        return None;
    }
    let has_one_result = signature.with_role(Role::Plain).count() == 1 && call == Opcode::Apply;
    let change = |(param, &value): (&Parameter, &Value)| match param.convention {
        _ if cx.is_trivial(param.ty) != Some(true) => Change::Kept,
        Convention::In | Convention::InGuaranteed => Change::Loaded,
        Convention::Out if param.role == Role::Plain && has_one_result => Change::Returned,
        Convention::Unowned
            if cx.metatype_instance(param.ty).is_some() && !callee.is_used(value) =>
        {
            Change::Dropped
        }
        _ => Change::Kept,
    };
    Some(
        signature
            .arguments(callee.addressing)
            .zip(callee.params(callee.entry()?))
            .map(change)
            .collect(),
    )
}

fn specialize(
    editor: &mut Editor<'_>,
    worklist: &mut Worklist,
    call: Inst,
    id: FuncId,
    changes: &[Change],
) -> Result<(), Refusal> {
    let (cx, callee) = (editor.context(), editor.module().shared(id));
    check_copyable(&cx, &callee)?;
    let signature = callee.signature(&cx).ok_or(Refusal::new("its type is not known"))?;
    let variant = Variant {
        original: id,
        marker: "Tf4",
        key: "values".into(),
        signature: changed(signature, changes),
        substitution: Substitution::default(),
    };
    let copy = worklist.provide(editor, &variant, |copy| {
        copy.because(|_| {
            format!(
                "This is {}, taking and returning values in place of addresses.",
                title(&cx, &callee)
            )
        });
        define(copy, id, changes);
    })?;

    editor.because(|_| {
        format!(
            "What {} is passed needs no memory, so this calls a copy that takes values.",
            title(&cx, &callee)
        )
    });
    let (old, origin) = (editor.inst(call).to_draft(), editor.site(call));
    let (mut draft, mut out) = (Draft { operands: old.operands[..1].into(), ..old.clone() }, None);
    for (&argument, change) in old.operands[1..].iter().zip(changes) {
        match change {
            Change::Kept => draft.operands.push(argument),
            Change::Loaded => draft.operands.push(editor.emit_value(
                Position::Before(call),
                Draft::load(argument, Flag::Copy).origin(origin),
            )),
            Change::Returned => out = Some(argument),
            Change::Dropped => {}
        }
    }
    if let Some((out, behind)) = out.zip(editor.inst(call).next().map(|it| it.id)) {
        let result = editor.inst(call).result();
        let nothing =
            editor.insert_value(Position::Before(behind), Draft::new(Opcode::Tuple).origin(origin));
        editor.replace_uses(result, nothing);
        draft.result_types[0] = editor.ty(out).object();
        editor.emit(Position::Before(behind), Draft::store(result, out, Flag::Init).origin(origin));
    }
    redirect(editor, call, copy, draft);
    Ok(())
}

fn changed(signature: &FunctionType, changes: &[Change]) -> FunctionType {
    let direct = |param: &Parameter| Parameter { convention: Convention::Unowned, ..param.clone() };
    let of_params = &changes[changes.len() - signature.params.len()..];
    let params =
        signature.params.iter().zip(of_params).filter_map(|(param, change)| match change {
            Change::Loaded => Some(direct(param)),
            Change::Dropped => None,
            Change::Kept | Change::Returned => Some(param.clone()),
        });
    let is_returned =
        |result: &Parameter| result.role == Role::Plain && changes.contains(&Change::Returned);
    let results =
        signature.results.iter().map(|it| if is_returned(it) { direct(it) } else { it.clone() });
    FunctionType { params: params.collect(), results: results.collect(), ..signature.clone() }
}

/// The body keeps its addresses, which are now slots of its own.
fn define(copy: &mut Editor<'_>, original: FuncId, changes: &[Change]) {
    let source = copy.module().shared(original);
    let mut cloner = Cloner::from_function(copy, original, Substitution::default());
    let entry = copy.add_block(None);
    let (at, mut slots) = (Position::End(entry), Vec::new());
    for (&param, &change) in entry_params(&source).iter().zip(changes) {
        let ty = source.ty(param);
        match change {
            Change::Kept => cloner.bind(param, copy.add_param(entry, ty, source.ownership(param))),
            Change::Dropped => {}
            Change::Loaded | Change::Returned => {
                let slot = copy.insert_value(at, Draft::alloc_stack(ty));
                if change == Change::Loaded {
                    let value = copy.add_param(entry, ty.object(), Ownership::None);
                    copy.emit(at, Draft::store(value, slot, Flag::Init));
                }
                cloner.bind(param, slot);
                slots.push((slot, change));
            }
        }
    }
    clone_body(copy, &mut cloner, entry);
    for exit in exits(copy) {
        let at = Position::Before(exit);
        for &(slot, change) in slots.iter().rev() {
            if change == Change::Returned && copy.inst(exit).is(Opcode::Return) {
                let result = copy.emit_value(at, Draft::load(slot, Flag::Take));
                copy.modify(exit, &Draft::unary(Opcode::Return, result));
            }
            copy.insert(at, Draft::unary(Opcode::DeallocStack, slot));
        }
    }
}
