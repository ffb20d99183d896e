//! What is dead.

use super::{
    Repair,
    releases::{self, Placement},
};
use crate::{
    Context, Symbol,
    analysis::{effect_of, literal_bits, opens_type},
    ir::{Effect, Flag, Function, InstRef, Module, Opcode, Ownership, Value},
    transform::Refusal,
    types::Convention,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Something uses it, or it has an effect.
    Needed,
    /// Nothing uses it, and yet it must stay.
    Kept(Refusal),
    /// `why` completes a sentence that starts with the instruction.
    Dead { why: &'static str, placement: Placement },
}

impl Verdict {
    pub fn is_dead(self) -> bool {
        matches!(self, Self::Dead { .. })
    }

    const fn dead(why: &'static str) -> Self {
        Self::Dead { why, placement: Placement::Here }
    }

    const fn kept(why: &'static str) -> Self {
        Self::Kept(Refusal::new(why))
    }
}

pub fn judge(module: &Module, inst: InstRef<'_>, repair: Repair) -> Verdict {
    let cx = &*module.context;
    if is_trivially_dead(cx, inst) {
        return Verdict::dead(match inst.opcode() {
            Opcode::CondFail => "tests a condition that is always false",
            _ => "is never used and has no effect",
        });
    }
    let is_stack_closure = inst.is(Opcode::PartialApply) && inst.has(Flag::OnStack);
    let ends_or_describes =
        |user: InstRef<'_>| ends_scope(user) || is_ignorable_debug_use(cx, user);
    if inst.results().len() == 0
        || !(inst.function.is_ossa || is_stack_closure)
        || !users(inst).all(ends_or_describes)
    {
        return Verdict::Needed;
    }
    match judge_by_opcode(module, inst, repair) {
        Verdict::Dead { why, .. } => match protection(cx, inst) {
            Some(why) => Verdict::kept(why),
            None => releases::place(cx, inst)
                .map_or_else(Verdict::Kept, |placement| Verdict::Dead { why, placement }),
        },
        other => other,
    }
}

/// Whether it has no effect, and no uses but for debugging.
pub fn is_trivially_dead(cx: &Context, inst: InstRef<'_>) -> bool {
    if inst.is(Opcode::CondFail) {
        return literal_bits(cx, inst.function, inst.operand(0)) == Some(0);
    }
    inst.results().len() > 0
        && users(inst).all(|user| is_ignorable_debug_use(cx, user))
        && is_removable(cx, inst)
}

/// Whether deleting it would change nothing but its users.
pub fn is_removable(cx: &Context, inst: InstRef<'_>) -> bool {
    let is_harmless = match effect_of(cx, inst) {
        Effect::Pure | Effect::Reads => !opens_type(inst) && !inst.is(Opcode::Borrowed),
        // A closure takes over what it captures, and a variable's slot describes it.
        Effect::Allocates => {
            !matches!(inst.opcode(), Opcode::PartialApply | Opcode::KeyPath)
                && !describes_variable(cx, inst)
        }
        _ => false,
    };
    is_harmless && inst.consumed_operands(cx).next().is_none()
}

/// Whether the function is compiled as with `-Onone`, where a debug use keeps a value alive.
pub fn is_unoptimized(cx: &Context, function: &Function) -> bool {
    function.has_attribute(cx, "Onone")
}

/// Whether it only marks or describes its operand.
pub fn is_incidental(inst: InstRef<'_>) -> bool {
    use Opcode::{EndAccess, EndBorrow, EndLifetime, FixLifetime};
    inst.opcode().is_debug()
        || matches!(inst.opcode(), EndBorrow | EndAccess | FixLifetime | EndLifetime)
}

pub(super) fn only_ends_or_mentions(user: InstRef<'_>) -> bool {
    is_incidental(user) || ends_scope(user)
}

pub(super) fn has_only_incidental_uses(cx: &Context, inst: InstRef<'_>) -> bool {
    users(inst)
        .all(|it| is_incidental(it) && (!it.opcode().is_debug() || is_ignorable_debug_use(cx, it)))
}

fn users(inst: InstRef<'_>) -> impl Iterator<Item = InstRef<'_>> {
    inst.results().flat_map(move |result| inst.function.users(result))
}

fn is_ignorable_debug_use(cx: &Context, user: InstRef<'_>) -> bool {
    user.opcode().is_debug() && !is_unoptimized(cx, user.function)
}

fn ends_scope(user: InstRef<'_>) -> bool {
    use Opcode::{DeallocStack, DestroyValue, EndAccess, EndBorrow, EndLifetime};
    matches!(user.opcode(), DestroyValue | EndBorrow | EndAccess | EndLifetime | DeallocStack)
}

fn describes_variable(cx: &Context, slot: InstRef<'_>) -> bool {
    slot.is(Opcode::AllocStack) && !slot.imms().is_empty() && is_unoptimized(cx, slot.function)
}

/// Why a value stays even though it is only destroyed.
fn protection(cx: &Context, inst: InstRef<'_>) -> Option<&'static str> {
    let function = inst.function;
    let has_deinit = |value: Value| {
        let is_borrowed = function.ownership(value) == Ownership::Guaranteed;
        !is_borrowed && !function.ty(value).is_address() && cx.is_move_only(function.ty(value))
    };
    let is_noescape =
        |it: Value| cx.function_type(function.ty(it)).is_some_and(|it| it.has(Symbol::NOESCAPE));
    let is_lexical =
        inst.has(Flag::Lexical) && !inst.is(Opcode::AllocStack) && !is_noescape(inst.result());
    let is_abandoned = |user: InstRef<'_>| {
        user.is(Opcode::EndLifetime) && function.ownership(user.operand(0)) == Ownership::Owned
    };
    let is_known = |value: Value| !cx.has_unknown(function.ty(value));
    if inst.results().any(has_deinit) || inst.consumed_operands(cx).any(has_deinit) {
        Some("it is noncopyable, so its deinit must run exactly where it is destroyed")
    } else if is_lexical {
        Some("it is lexical: a variable keeps its value alive to the end of its scope")
    } else if users(inst).any(is_abandoned) {
        Some("`end_lifetime` gives it up without a release, and deleting it would change a count")
    } else if !inst.results().all(is_known) {
        Some("its type is not known")
    } else {
        None
    }
}

fn judge_by_opcode(module: &Module, inst: InstRef<'_>, repair: Repair) -> Verdict {
    use Opcode::*;
    let cx = &*module.context;
    match inst.opcode() {
        CopyValue => Verdict::dead("is a copy that is only destroyed"),
        Load if inst.has(Flag::Take) => {
            Verdict::dead("is taken out of memory only to be destroyed, which can happen in place")
        }
        Load => Verdict::dead("is loaded only to be destroyed"),
        BeginBorrow | LoadBorrow => Verdict::dead("is a borrow that nothing uses"),
        BeginAccess => Verdict::dead("is an access that neither reads nor writes"),
        Struct | Enum | Tuple => {
            Verdict::dead("is built only to be destroyed, so its parts are destroyed instead")
        }
        DestructureStruct | DestructureTuple => {
            Verdict::dead("gives parts that are only destroyed, so the whole is destroyed instead")
        }
        MoveValue
        | MarkDependence
        | Upcast
        | UncheckedRefCast
        | UncheckedValueCast
        | UncheckedEnumData
        | ConvertFunction
        | ConvertEscapeToNoescape
        | ThinToThickFunction
        | RefToBridgeObject
        | BridgeObjectToRef
        | InitExistentialRef => Verdict::dead("only passes its operand on to be destroyed"),
        AllocStack if describes_variable(cx, inst) => {
            Verdict::kept("it describes a variable, and this function is not optimized")
        }
        AllocStack => Verdict::dead("is a stack slot that never holds anything"),
        PartialApply => judge_closure(cx, inst, repair),
        Apply if is_constant_evaluable(module, inst) => {
            Verdict::dead("is never used, and its callee does nothing but compute it")
        }
        DropDeinit => Verdict::kept("the deinit would run without it"),
        ExplicitCopyValue => Verdict::kept("the source asks for this copy"),
        _ => Verdict::Needed,
    }
}

fn judge_closure(cx: &Context, closure: InstRef<'_>, repair: Repair) -> Verdict {
    let is_trivial = |&capture: &Value| cx.is_trivial(closure.function.ty(capture)) == Some(true);
    if closure.has(Flag::OnStack) {
        Verdict::dead("is a closure that is never called, and only borrows what it captures")
    } else if repair == Repair::Lifetimes || closure.operands().iter().all(is_trivial) {
        Verdict::dead("is a closure that is never called, so what it captures is destroyed instead")
    } else {
        Verdict::kept("what it captures would leak")
    }
}

fn is_constant_evaluable(module: &Module, call: InstRef<'_>) -> bool {
    let cx = &*module.context;
    let Some(site) = call.as_apply_site() else { return false };
    let Some(callee) = site.direct_callee().map(|id| &module[id]) else { return false };
    // Swift would drop a trap with the call. A body shows whether there can be one.
    let may_stop = |inst: InstRef<'_>| {
        inst.is(Opcode::Unreachable)
            || inst.as_apply_site().is_some()
            || effect_of(cx, inst) == Effect::Traps
    };
    callee.has_attribute(cx, "_semantics \"constant_evaluable\"")
        && call.type_arguments().next().is_none()
        && site
            .conventions(cx)
            .all(|it| !it.convention.is_inout() && it.convention != Convention::Out)
        && !callee.all_insts().any(may_stop)
}
