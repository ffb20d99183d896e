//! Looks a method up now if the type that it is called on is known.
//!
//! ```text
//! %m = witness_method $Circle, #Shape.area       %m = function_ref @Circle.area
//! %r = apply %m<Circle>(%self)                   %r = apply %m(%self)
//! ```

mod existentials;

use alloc::{format, vec::Vec};
use core::iter::successors;

use smallvec::SmallVec;

use super::{
    closure::all_pass_alike,
    common::{may_refer_to, refer_to},
};
use crate::{
    Context,
    ir::{
        ApplySite, Draft, Editor, FuncId, Function, Imm, Inst, InstRef, Module, Opcode, Position,
        Value,
    },
    transform::{Refusal, deleter::Deleter, title},
    types::{FunctionType, Substitution, Type},
};

/// How many casts and copies may lie between an object's allocation and a call on it.
const REACH: usize = 32;

type Types = SmallVec<[Type; 2]>;

struct Target {
    function: FuncId,
    type_arguments: Types,
    /// The type that the method is looked up in.
    receiver: Type,
    /// What `self` must be cast to, for an override.
    cast: Option<Type>,
}

pub(super) fn run(editor: &mut Editor<'_>) {
    let cx = editor.context();
    existentials::unwrap_all(editor, &cx);
    let lookups = editor
        .all_insts()
        .filter(|it| matches!(it.opcode(), Opcode::WitnessMethod | Opcode::ClassMethod));
    let uses =
        lookups.flat_map(|lookup| editor.uses(lookup.result()).map(move |at| (lookup.id, at)));
    let calls: Vec<(Inst, Inst)> =
        uses.filter(|(_, at)| at.index == 0).map(|(lookup, at)| (lookup, at.user)).collect();
    for (lookup, call) in calls {
        let Some(site) = editor.has_inst(call).then(|| editor.inst(call).as_apply_site()).flatten()
        else {
            continue;
        };
        match find_target(editor.module(), editor.inst(lookup), site) {
            Ok(target) => call_directly(editor, &cx, lookup, call, &target),
            Err(refusal) => refusal.report(editor, lookup, "is looked up at run time"),
        }
    }
}

fn find_target(
    module: &Module,
    lookup: InstRef<'_>,
    site: ApplySite<'_>,
) -> Result<Target, Refusal> {
    let cx = &*module.context;
    let (function, receiver) = match lookup.opcode() {
        Opcode::WitnessMethod => find_witness(module, lookup)?,
        _ => find_override(module, lookup)?,
    };
    if !module.has_function(function) || !may_refer_to(cx, lookup.function, &module[function]) {
        return Err(Refusal::new("this function may not refer to the method's code"));
    }
    let mismatch = Refusal::new("the method's code has another type than this call expects");
    let ty = cx.canonical(module[function].ty);
    let type_arguments = type_arguments(cx, ty, receiver, site).ok_or(mismatch)?;
    let (seen, actual) =
        site.callee_type(cx).zip(cx.instantiate(ty, &type_arguments)).ok_or(mismatch)?;
    let cast = self_cast(seen, actual)
        .filter(|_| lookup.is(Opcode::ClassMethod) && !site.arguments().is_empty());
    if cast.is_some() && lookup.function.is_ossa {
        return Err(Refusal::new(
            "the override needs `self` as another class, and a cast would consume it",
        ));
    }
    let compared = seen.params.len() - usize::from(cast.is_some());
    let is_alike = seen.params.len() == actual.params.len()
        && all_pass_alike(cx, &seen.params[..compared], &actual.params[..compared])
        && all_pass_alike(cx, &seen.results, &actual.results);
    if is_alike { Ok(Target { function, type_arguments, receiver, cast }) } else { Err(mismatch) }
}

fn find_witness(module: &Module, lookup: InstRef<'_>) -> Result<(FuncId, Type), Refusal> {
    let (cx, mut types) = (&*module.context, lookup.types());
    let receiver = types
        .next()
        .map(|ty| cx.canonical(ty))
        .filter(|&ty| !cx.is_abstract(ty) && !cx.has_opened(ty));
    let receiver = receiver.ok_or(Refusal::new("only the caller or the run tells the type"))?;
    let witness = lookup.member().and_then(|member| module.witness(receiver, member, types.next()));
    Ok((witness.ok_or(Refusal::new("no witness table of this module has the method"))?.0, receiver))
}

fn find_override(module: &Module, lookup: InstRef<'_>) -> Result<(FuncId, Type), Refusal> {
    let class = exact_class(lookup.function, lookup.operand(0));
    let class =
        class.ok_or(Refusal::new("the object is made elsewhere, so it may be of a subclass"))?;
    let formal_type = lookup.types().next().map(|ty| module.context.canonical(ty));
    let entries = module.vtable(class).into_iter().flat_map(|table| &table.methods);
    let mut named = entries.filter(|entry| Some(entry.member) == lookup.member()).peekable();
    let first = named.next();
    // Overloads share a name, and differ in their Swift types.
    let entry = match named.peek() {
        None => first,
        Some(_) => first.into_iter().chain(named).find(|it| {
            formal_type.is_some()
                && it.formal_type.map(|ty| module.context.canonical(ty)) == formal_type
        }),
    };
    Ok((
        entry
            .and_then(|it| it.function)
            .ok_or(Refusal::new("no vtable of this module has the method"))?,
        class,
    ))
}

fn exact_class<'f>(function: &'f Function, object: Value) -> Option<Type> {
    use Opcode::*;
    let source = |inst: &InstRef<'f>| {
        let is_same = matches!(
            inst.opcode(),
            Upcast | UncheckedRefCast | CopyValue | BeginBorrow | MoveValue | EndInitLetRef
        );
        is_same.then(|| function.defining_inst(inst.operand(0)))?
    };
    let made = successors(function.defining_inst(object), source).take(REACH).last()?;
    made.is(AllocRef).then(|| made.result_type())
}

/// The receiver gives the parameters of a method's type. The rest are the method's own, which come
/// last in the call too.
fn type_arguments(
    cx: &Context,
    method: Type,
    receiver: Type,
    site: ApplySite<'_>,
) -> Option<Types> {
    let signature = cx.instantiate(method, &[])?;
    let mut bound = Substitution::default();
    if let Some(last) = signature.params.last() {
        let declared = cx.metatype_instance(last.ty).unwrap_or(last.ty);
        let actual = cx.ancestry(receiver).find(|&it| cx.path(it) == cx.path(declared));
        cx.match_type(declared, actual.unwrap_or(receiver), &mut bound);
    }
    let mut given: Types = site.inst.type_arguments().collect();
    let params = signature.generics.params.iter().rev();
    let mut arguments = params
        .map(|param| bound.get(param.name).or_else(|| given.pop()))
        .collect::<Option<Types>>()?;
    arguments.reverse();
    Some(arguments)
}

fn self_cast(seen: &FunctionType, actual: &FunctionType) -> Option<Type> {
    let (seen, actual) = (seen.params.last()?, actual.params.last()?);
    (seen.ty != actual.ty && seen.convention == actual.convention).then_some(actual.ty)
}

fn call_directly(editor: &mut Editor<'_>, cx: &Context, lookup: Inst, call: Inst, target: &Target) {
    let method = editor.module().shared(target.function);
    editor.because(|_| {
        format!(
            "The type is `{}`, so the method is {}.",
            cx.type_text(target.receiver),
            title(cx, &method)
        )
    });
    let mut draft = editor.inst(call).to_draft();
    draft.operands[0] = refer_to(editor, call, target.function);
    draft.imms.retain(|imm| !matches!(imm, Imm::TypeArgument(_)));
    draft.imms.extend(target.type_arguments.iter().map(|&ty| Imm::TypeArgument(ty)));
    if let (Some(class), Some(object)) = (target.cast, draft.operands.last_mut()) {
        let cast = Draft::unary(Opcode::UncheckedRefCast, *object).result(class);
        *object = editor.insert_value(Position::Before(call), cast);
    }
    editor.modify(call, &draft);
    Deleter::default().delete_trivially_dead(editor, [lookup]);
}
