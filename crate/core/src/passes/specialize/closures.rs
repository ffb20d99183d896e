//! Gives a call that passes a closure a copy of its callee which makes the closure itself. There
//! `sil-combine` and `inline` can see through it.
//!
//! ```text
//! %c = partial_apply %add(%step)
//! apply %repeat(%count, %c)               apply %repeat_add(%count, %step)
//! ```

use alloc::{format, vec::Vec};

use super::{
    Variant, Worklist, check_copyable, clone_body, direct_calls, entry_params, redirect, report,
};
use crate::{
    Context, Symbol,
    history::Log,
    ir::{Draft, Editor, Flag, FuncId, Imm, Inst, Module, Opcode, Ownership, Position, Value},
    passes::{
        closure::Closure,
        common::{exits, may_refer_to},
    },
    transform::{Cloner, Refusal, title},
    types::{FunctionType, Parameter, Substitution},
};

/// A copy's name grows with each closure, which ends a recursion that wraps closures in closures.
const LONGEST_NAME: usize = 600;

/// A closure that is passed to a call.
struct Passed {
    /// Among the callee's arguments.
    position: usize,
    code: FuncId,
    captures: Vec<Value>,
    /// How `code` receives them.
    params: Vec<Parameter>,
}

pub(in crate::passes) fn run(module: &mut Module, log: &mut Log) {
    let mut worklist = Worklist::of(module);
    while let Some(id) = worklist.pending.pop() {
        let editor = &mut Editor::new(module, id, log);
        for (call, mut callee) in direct_calls(editor) {
            while let Some(passed) =
                editor.has_inst(call).then(|| first_closure(editor, call)).flatten()
            {
                match passed.and_then(|it| specialize(editor, &mut worklist, call, callee, &it)) {
                    Ok(copy) => callee = copy,
                    Err(refusal) => {
                        report(editor, call, callee, refusal);
                        break;
                    }
                }
            }
        }
    }
}

/// The first argument of a call that is a closure made in plain sight, and cannot escape.
fn first_closure(editor: &Editor<'_>, call: Inst) -> Option<Result<Passed, Refusal>> {
    let cx = &*editor.module().context;
    let site = editor.inst(call).as_apply_site().filter(|site| !site.is_partial())?;
    site.arguments().iter().enumerate().find_map(|(position, &argument)| {
        let ty = editor.ty(argument);
        cx.function_type(ty).filter(|it| {
            it.has(Symbol::NOESCAPE) && it.has(Symbol::CALLEE_GUARANTEED) && !ty.is_address()
        })?;
        let closure = Closure::behind(cx, editor, argument)?;
        let code = editor
            .defining_inst(closure.function)
            .filter(|it| it.is(Opcode::FunctionRef))?
            .referenced_function()?;
        let all = &closure.signature(cx, editor)?.params;
        let params = all[all.len().checked_sub(closure.captures().len())?..].to_vec();
        let passed = Passed { position, code, captures: closure.captures().to_vec(), params };
        Some(check_captures(editor, closure, &passed).map(|()| passed))
    })
}

fn check_captures(
    editor: &Editor<'_>,
    closure: Closure<'_>,
    passed: &Passed,
) -> Result<(), Refusal> {
    let cx = &*editor.module().context;
    let is_lent = |(&capture, param): (&Value, &Parameter)| {
        !closure.copies_from_memory(editor, capture, param)
            && !param.convention.transfers_ownership()
    };
    if cx.function_type(editor.ty(closure.function)).is_none_or(|it| !it.generics.is_empty()) {
        return Err(Refusal::new("the closure's code is generic"));
    }
    if !passed.captures.iter().zip(&passed.params).all(is_lent) {
        return Err(Refusal::new("the closure owns a capture that cannot be lent to the callee"));
    }
    if !may_refer_to(cx, editor, &editor.module()[passed.code]) {
        return Err(Refusal::new(
            "other modules can see this function's body, and may not see the closure's",
        ));
    }
    closure.check_captures_outlive(editor)
}

fn specialize(
    editor: &mut Editor<'_>,
    worklist: &mut Worklist,
    call: Inst,
    id: FuncId,
    passed: &Passed,
) -> Result<FuncId, Refusal> {
    let (cx, callee, code) =
        (editor.context(), editor.module().shared(id), editor.module().shared(passed.code));
    check_copyable(&cx, &callee)?;
    let signature = callee
        .signature(&cx)
        .filter(|it| it.generics.is_empty())
        .ok_or(Refusal::new("it is generic"))?;
    if cx.text(callee.name).len() > LONGEST_NAME {
        return Err(Refusal::new("it has been specialized many times already"));
    }
    let params = entry_params(&callee);
    let is_lent =
        |&param: &Value| !callee.is_ossa || callee.ownership(param) == Ownership::Guaranteed;
    let index = (passed.position + signature.params.len()).checked_sub(params.len());
    let index = index.filter(|_| {
        params.get(passed.position).is_some_and(is_lent) && callee.addressing == editor.addressing
    });
    let index = index.ok_or(Refusal::new("it does not borrow the closure"))?;

    let mut new_params = signature.params.to_vec();
    new_params.splice(index..=index, passed.params.iter().cloned());
    let signature = FunctionType { params: new_params.into(), ..signature.clone() };
    let key = format!("{} as argument {}", cx.text(code.name), index + 1);
    let copy = worklist.provide(
        editor,
        &Variant {
            original: id,
            marker: "Tf1",
            key,
            signature,
            substitution: Substitution::default(),
        },
        |copy| {
            copy.because(|_| {
                format!(
                    "This is {}, making the closure {} itself.",
                    title(&cx, &callee),
                    title(&cx, &code)
                )
            });
            define(copy, &cx, id, passed);
        },
    )?;
    editor.because(|_| {
        format!(
            "The closure is always {}, so this calls a copy of {} that takes only its captures.",
            title(&cx, &code),
            title(&cx, &callee)
        )
    });
    let mut draft = editor.inst(call).to_draft();
    draft.operands.remove(passed.position + 1);
    draft.operands.insert_from_slice(passed.position + 1, &passed.captures);
    redirect(editor, call, copy, draft);
    Ok(copy)
}

fn define(copy: &mut Editor<'_>, cx: &Context, original: FuncId, passed: &Passed) {
    let source = copy.module().shared(original);
    let params = entry_params(&source);
    let mut cloner = Cloner::from_function(copy, original, Substitution::default());
    let entry = copy.add_block(None);
    let mut captures = Vec::new();
    for (position, &param) in params.iter().enumerate() {
        if position != passed.position {
            cloner.bind(param, copy.add_param(entry, source.ty(param), source.ownership(param)));
            continue;
        }
        for capture in &passed.params {
            let ty = capture.sil_type(copy.addressing);
            captures.push(copy.add_param(
                entry,
                ty,
                Ownership::of_convention(capture.convention).for_type(cx, ty),
            ));
        }
    }

    let (at, param) = (Position::End(entry), params[passed.position]);
    let code = Draft::new(Opcode::FunctionRef).imm(Imm::Function(passed.code));
    let code = copy.insert_value(at, code.result(cx.canonical(copy.module()[passed.code].ty)));
    let closure = Draft::unary(Opcode::PartialApply, code).operands(captures);
    let made = copy.insert_value(at, closure.flag(Flag::CalleeGuaranteed | Flag::OnStack));
    let closure = match source.ty(param) {
        ty if ty == copy.ty(made) => made,
        ty => copy.insert_value(at, Draft::unary(Opcode::ConvertFunction, made).result(ty)),
    };
    let lent = copy.emit_value(at, Draft::unary(Opcode::BeginBorrow, closure));
    cloner.bind(param, lent);
    clone_body(copy, &mut cloner, entry);
    for exit in exits(copy) {
        let at = Position::Before(exit);
        copy.emit(at, Draft::unary(Opcode::EndBorrow, lent));
        let end = if copy.is_ossa {
            (Opcode::DestroyValue, closure)
        } else {
            (Opcode::DeallocStack, made)
        };
        copy.insert(at, Draft::unary(end.0, end.1));
    }
}
