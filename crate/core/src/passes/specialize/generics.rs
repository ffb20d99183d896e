//! Gives a call with known type arguments a copy of its callee in which they are filled in. The
//! copy's own calls and method lookups then have known types too, and get the same treatment.
//!
//! ```text
//! %f = function_ref @swap                 %f = function_ref @swap_Int
//! apply %f<Int>(%a, %b)                   apply %f(%a, %b)
//! ```

use alloc::{format, vec::Vec};

use super::{
    Variant, Worklist, check_copyable, clone_body, direct_calls, entry_params, redirect, report,
};
use crate::{
    Context,
    history::Log,
    ir::{Editor, FuncId, Imm, Inst, Module},
    passes::devirtualizer,
    transform::{Cloner, Refusal, title},
    types::{Substitution, Type},
};

/// A function that calls itself with ever larger types is followed until they have this many
/// brackets.
const MOST_BRACKETS: usize = 24;

pub(in crate::passes) fn run(module: &mut Module, log: &mut Log) {
    let mut worklist = Worklist::of(module);

    while let Some(id) = worklist.pending.pop() {
        let editor = &mut Editor::new(module, id, log);

        for (call, callee) in direct_calls(editor) {
            if editor.inst(call).type_arguments().next().is_some()
                && let Err(refusal) = specialize(editor, &mut worklist, call, callee)
            {
                report(editor, call, callee, refusal);
            }
        }
    }
}

fn specialize(
    editor: &mut Editor<'_>,
    worklist: &mut Worklist,
    call: Inst,
    id: FuncId,
) -> Result<(), Refusal> {
    let (cx, callee) = (editor.context(), editor.module().shared(id));
    check_copyable(&cx, &callee)?;
    let arguments: Vec<Type> =
        editor.inst(call).type_arguments().map(|ty| cx.canonical(ty)).collect();
    arguments.iter().try_for_each(|&argument| check_argument(&cx, argument))?;
    let generic = cx
        .function_type(cx.canonical(callee.ty))
        .filter(|it| it.generics.params.len() == arguments.len());
    let generic = generic.ok_or(Refusal::new("the call does not match its type"))?;
    if generic.generics.params.iter().any(|it| it.is_pack || it.value_type.is_some()) {
        return Err(Refusal::new("it is generic over a pack or a number"));
    }
    let substitution = generic.generics.bind(&cx, arguments.iter().copied());

    let key = arguments.iter().map(|&ty| cx.type_text(ty)).collect::<Vec<_>>().join(", ");
    let variant = Variant {
        original: id,
        marker: "Tg5",
        key,
        signature: cx.with_arguments(generic, &arguments),
        substitution,
    };
    let copy = worklist.provide(editor, &variant, |copy| {
        copy.because(|_| {
            format!(
                "This is {} with `{}` for its generic parameters.",
                title(&cx, &callee),
                variant.key
            )
        });
        define(copy, id, variant.substitution.clone());
        devirtualizer::run(copy);
    })?;
    editor.because(|_| {
        format!(
            "The type arguments are known, so this calls the copy of {} for `{}`.",
            title(&cx, &callee),
            variant.key
        )
    });
    let mut draft = editor.inst(call).to_draft();
    draft.imms.retain(|imm| !matches!(imm, Imm::TypeArgument(_)));
    redirect(editor, call, copy, draft);
    Ok(())
}

fn check_argument(cx: &Context, argument: Type) -> Result<(), Refusal> {
    if cx.has_params(argument) || cx.has_opened(argument) || cx.is_abstract(argument) {
        Err(Refusal::new("only the caller or the run tells its type arguments"))
    } else if cx.has_unknown(argument) || cx.is_trivial(argument).is_none() {
        Err(Refusal::new("this module does not declare a type argument"))
    } else if cx.type_text(argument).matches(['<', '(']).count() > MOST_BRACKETS {
        Err(Refusal::new("its type arguments have grown too large"))
    } else {
        Ok(())
    }
}

fn define(copy: &mut Editor<'_>, original: FuncId, substitution: Substitution) {
    let (cx, source) = (copy.context(), copy.module().shared(original));
    let mut cloner = Cloner::from_function(copy, original, substitution);
    let entry = copy.add_block(None);
    for &param in entry_params(&source) {
        let ty = cloner.ty(source.ty(param));
        let ownership = source.ownership(param).for_type(&cx, ty);
        cloner.bind(param, copy.add_param(entry, ty, ownership));
    }
    clone_body(copy, &mut cloner, entry);
}
