//! Which calls can be inlined at all.

use alloc::vec::Vec;

use super::is_exit;
use crate::{
    Context, Symbol,
    analysis::{Liveness, region_from},
    ir::{Block, Editor, Flag, FuncId, Function, Inst, InstRef, Opcode, Ownership},
    transform::{Refusal, needs_ownership},
    types::{Convention, Parameter, Substitution, Type, TypeKind},
};

/// What the inliner needs to know of a callee.
#[derive(Default)]
pub struct Summary {
    /// Its instructions, without those that only describe it to a debugger.
    pub size: usize,
    /// Whether some path leaves it, rather than trapping or looping.
    pub comes_back: bool,
    pub(super) yields: Vec<Inst>,
    /// The size of what runs after a yield.
    pub(super) resumed_size: usize,
    pub(super) names_borrow_scopes: bool,
    needs_ownership: bool,
    looks_up_witnesses: bool,
    builds_tuples_in_memory: bool,
    pub(super) obstacle: Option<&'static str>,
}

impl Summary {
    pub(super) fn of(cx: &Context, callee: &Function) -> Self {
        let mut summary = Self::default();
        let last =
            callee.entry().and_then(|entry| callee.params(entry).last()).map(|&it| callee.ty(it));
        let has_self =
            last.is_some_and(|ty| cx.is_reference(cx.metatype_instance(ty).unwrap_or(ty)));
        for inst in callee.all_insts().filter(|inst| !inst.opcode().is_debug()) {
            summary.size += 1;
            summary.comes_back |= is_exit(inst);
            summary.names_borrow_scopes |= inst.is(Opcode::Borrowed);
            summary.needs_ownership |= needs_ownership(inst);
            summary.builds_tuples_in_memory |= inst.is(Opcode::TupleAddrConstructor);
            summary.looks_up_witnesses |= inst.is(Opcode::WitnessMethod);
            summary.obstacle = summary.obstacle.or_else(|| obstacle(cx, inst, has_self));
        }
        if let Some(entry) =
            callee.entry().filter(|_| callee.signature(cx).is_some_and(|it| it.is_coroutine()))
        {
            let ends = |block: Block| callee.terminator(block).is_some_and(is_exit);
            let before = region_from(callee, entry, ends);
            let exits = before.iter().filter_map(|&block| callee.terminator(block));
            summary.yields = exits.filter(|it| it.is(Opcode::Yield)).map(|it| it.id).collect();
            if yields_twice(callee, &summary.yields) {
                summary.obstacle = Some("a path may yield more than once");
            }
            let insts = before.iter().flat_map(|&block| callee.insts(block));
            summary.resumed_size =
                summary.size - insts.filter(|it| !it.opcode().is_debug()).count();
        }
        summary
    }
}

fn yields_twice(callee: &Function, yields: &[Inst]) -> bool {
    let mut leading_to_yield = Liveness::default();
    leading_to_yield.find(
        callee,
        callee.blocks().filter(|&it| callee.terminator(it).is_some_and(|it| it.is(Opcode::Yield))),
        |_| false,
    );
    yields.iter().any(|&it| leading_to_yield.is_live_out(callee, callee.inst(it).block()))
}

fn obstacle(cx: &Context, inst: InstRef<'_>, has_self: bool) -> Option<&'static str> {
    use Opcode::*;
    let names_self = |ty: Type| cx.type_text(ty.object()).contains("@dynamic_self");
    let types = inst.results().map(|result| inst.function.ty(result));
    match inst.opcode() {
        Unknown => Some("its body has an instruction that silscope does not know"),
        OpenPackElement => Some("its body opens the elements of a pack"),
        PrevDynamicFunctionRef => Some("it is a dynamic replacement"),
        MarkUninitialized if !inst.has(Flag::Var) => {
            Some("it is an initializer that has yet to be checked")
        }
        _ if has_self && types.chain(inst.type_arguments()).any(names_self) => {
            Some("its body uses `Self`, which only its own arguments tell")
        }
        _ => None,
    }
}

pub(super) fn check(
    editor: &Editor<'_>,
    call: Inst,
    id: FuncId,
    summary: &Summary,
) -> Result<(), Refusal> {
    let (cx, call, callee) = (&*editor.module().context, editor.inst(call), &editor.module()[id]);
    let refuse_if = |condition: bool, why| if condition { Err(Refusal::new(why)) } else { Ok(()) };
    let (Some(signature), Some(entry), Some(site)) =
        (callee.signature(cx), callee.entry(), call.as_apply_site())
    else {
        return Err(Refusal::new("its body is not in this module"));
    };
    summary.obstacle.map_or(Ok(()), |why| refuse_if(true, why))?;
    refuse_if(id == editor.id(), "it is recursive")?;
    refuse_if(
        callee.params(entry).len() != site.arguments().len()
            || signature.is_coroutine() != call.is(Opcode::BeginApply)
            || signature.generics.params.len() != call.type_arguments().count(),
        "the call does not match its type",
    )?;
    refuse_if(signature.has(Symbol::YIELD_MANY), "it may yield more than once")?;
    refuse_if(call.has(Flag::NoAsync), "it is asynchronous and this call is not")?;
    refuse_if(
        callee.addressing != editor.addressing,
        "only one of the two functions has had its addresses lowered",
    )?;
    refuse_if(
        is_serialized(cx, editor) && !is_serialized(cx, callee),
        "other modules can see this function's body, and may not see the callee's",
    )?;
    check_ownership(cx, call, callee, summary)?;
    check_types(cx, callee, summary, &site.substitution(cx, callee.ty))
}

fn is_serialized(cx: &Context, function: &Function) -> bool {
    function.attributes.iter().any(|&it| cx.text(it).starts_with("serializ"))
}

fn check_ownership(
    cx: &Context,
    call: InstRef<'_>,
    callee: &Function,
    summary: &Summary,
) -> Result<(), Refusal> {
    let is_plain = |block: Block| {
        let results = callee.insts(block).flat_map(InstRef::results);
        let mut values = results.chain(callee.params(block).iter().copied());
        let is_critical =
            |next: Block| callee.successors(block).len() > 1 && callee.incoming(next).len() > 1;
        values.all(|value| cx.is_trivial(callee.ty(value)) == Some(true))
            && !callee.successors(block).any(is_critical)
            && !callee.terminator(block).is_some_and(|it| it.is(Opcode::SwitchEnum))
    };
    let is_unowned = |param: &Parameter| {
        matches!(
            param.convention,
            Convention::Unowned | Convention::UnownedInnerPointer | Convention::Autoreleased
        ) && cx.is_trivial(param.ty) == Some(false)
    };
    let passes_unowned = || {
        let signature = call.as_apply_site().and_then(|site| site.callee_type(cx));
        signature.is_some_and(|it| it.params.iter().chain(&it.results).any(is_unowned))
    };
    let why = match (call.function.is_ossa, callee.is_ossa) {
        (true, false) if !callee.blocks().all(is_plain) => {
            "this function is in ownership SSA and the callee is not"
        }
        (false, true) if summary.needs_ownership => {
            "the callee needs ownership SSA and this function is not in it"
        }
        (true, true) if passes_unowned() => "it passes a reference that neither side owns",
        (true, true) if lends_unknown(call, callee) => "the ownership of an argument is not known",
        _ => return Ok(()),
    };
    Err(Refusal::new(why))
}

/// Whether the callee takes for trivial what the caller counts.
fn lends_unknown(call: InstRef<'_>, callee: &Function) -> bool {
    let params = callee.entry().map_or(&[][..], |entry| callee.params(entry));
    params.iter().zip(&call.operands()[1..]).any(|(&param, &argument)| {
        callee.ownership(param) == Ownership::None
            && call.function.ownership(argument) == Ownership::Owned
    })
}

pub(super) fn check_types(
    cx: &Context,
    callee: &Function,
    summary: &Summary,
    substitution: &Substitution,
) -> Result<(), Refusal> {
    for &(_, argument) in &substitution.bindings {
        if cx.lowered(argument) != argument || matches!(cx.kind(argument), TypeKind::Pack(_)) {
            return Err(Refusal::new(
                "a type argument is a function, a metatype or a pack, which generic code stores in another form",
            ));
        }
        if summary.builds_tuples_in_memory && matches!(cx.kind(argument), TypeKind::Tuple(_)) {
            return Err(Refusal::new(
                "a tuple as a type argument would change how it fills another",
            ));
        }
        if cx.has_opened(argument) && summary.looks_up_witnesses {
            return Err(Refusal::new(
                "it looks up methods of a type that is known only at run time",
            ));
        }
    }
    let is_lost = |ty: Type| {
        let concrete = cx.substitute_sil(ty, substitution);
        concrete != ty
            && (cx.has_unknown(concrete)
                || cx.is_trivial(concrete).is_none() && cx.is_trivial(ty).is_some())
    };
    let loses_type = |inst: InstRef<'_>| {
        let mut arguments = inst.type_arguments().map(|ty| cx.substitute(ty, substitution));
        inst.results().any(|it| is_lost(callee.ty(it))) || arguments.any(|ty| cx.has_unknown(ty))
    };
    let params = || callee.blocks().flat_map(|block| callee.params(block));
    if !substitution.is_empty()
        && (callee.all_insts().any(loses_type) || params().any(|&it| is_lost(callee.ty(it))))
    {
        return Err(Refusal::new(
            "this module does not declare what its generic types stand for here",
        ));
    }
    Ok(())
}
