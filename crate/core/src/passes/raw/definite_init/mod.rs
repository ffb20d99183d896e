//! Deciding for each `assign` whether it initializes or replaces, and for each destroy whether there
//! is anything to destroy. Where that depends on the path, a flag on the stack tells at run time.
//!
//! ```text
//! %v = mark_uninitialized [var] %slot
//! assign %first to %v                 store %first to [init] %slot
//! assign %second to %v                store %second to [assign] %slot
//! ```

mod rewrite;
mod state;
mod uses;

use alloc::{format, vec::Vec};

use hashbrown::HashSet;

use self::{
    state::{Leaf, Parts, State},
    uses::{Action, Event, Uses, aliases_users},
};
use super::{bypass, enclosing_addresses, insts_where, is_noncopyable};
use crate::{
    Context,
    diagnostic::Diagnostic,
    ir::{Draft, Editor, Flag, Function, Inst, InstRef, Module, Opcode, Position, Value},
    transform::{Refusal, subject},
    types::Type,
};

const FAILS_EARLY: &str = "the initializer may fail before it has set every property";

/// Storage whose parts are followed: a variable, or the stored properties of `self`.
struct Plan {
    /// Where it begins.
    start: Inst,
    leaves: Vec<Leaf>,
    /// Each event, the parts that it covers, and their state before it.
    steps: Vec<(Event, Parts, State)>,
    /// The parts that need a flag.
    flagged: Parts,
}

pub fn run(editor: &mut Editor<'_>) {
    let cx = editor.context();
    let mut is_unresolved = false;
    for variable in variables(&cx, editor) {
        match plans(&cx, editor, variable) {
            Ok(plans) => {
                plans.iter().for_each(|plan| rewrite::apply(editor, variable, plan));
                remove_marker(editor, variable);
            }
            Err(refusal) => {
                is_unresolved = true;
                refusal.report(editor, start_of(editor, variable), "stays unresolved");
            }
        }
    }
    let kept = if is_unresolved { unresolved_assigns(&cx, editor) } else { HashSet::new() };
    let is_raw =
        |inst: InstRef<'_>| matches!(inst.opcode(), Opcode::Assign | Opcode::MarkFunctionEscape);
    for id in insts_where(editor, |inst| is_raw(inst) && !kept.contains(&inst.id)) {
        lower_plainly(editor, id);
    }
}

/// Finds an initializer that [`run`] leaves unresolved and that must not be interpreted as it is:
/// releasing its half-made object would run a deinit that Swift does not run.
pub fn check_initializers(module: &Module) -> Result<(), Diagnostic> {
    for (_, function) in module.definitions() {
        for variable in variables(&module.context, function) {
            if let Err(Refusal { obstacle: Some(release), why: FAILS_EARLY }) =
                plans(&module.context, function, variable)
            {
                let error = Diagnostic::error(
                    function.inst(release).span(),
                    format!("cannot run this: {FAILS_EARLY}"),
                );
                return Err(error.note("the output of `swiftc -emit-sil` has this resolved"));
            }
        }
    }
    Ok(())
}

/// What is marked, and each `inout` argument that a value may be moved out of.
fn variables(cx: &Context, function: &Function) -> Vec<Value> {
    if !function
        .all_insts()
        .any(|inst| matches!(inst.opcode(), Opcode::Assign | Opcode::MarkUninitialized))
    {
        return Vec::new();
    }
    let local = function.all_insts().filter(|&inst| inst.is(Opcode::MarkUninitialized));
    let passed =
        function.signature(cx).into_iter().flat_map(|it| it.arguments(function.addressing));
    let arguments = passed.zip(function.entry().map_or(&[][..], |entry| function.params(entry)));
    let inouts =
        arguments.filter(|(param, _)| param.convention.is_inout() && is_noncopyable(cx, param.ty));
    inouts.map(|(_, &argument)| argument).chain(local.map(InstRef::result)).collect()
}

fn start_of(function: &Function, variable: Value) -> Inst {
    let start = function.defining_inst(variable).or_else(|| function.all_insts().next());
    start.expect("a function with a variable has an instruction").id
}

/// An initializer of a subclass keeps `self` in a variable, and both are followed.
fn plans(cx: &Context, function: &Function, variable: Value) -> Result<Vec<Plan>, Refusal> {
    let (ty, marker) = (function.ty(variable), function.defining_inst(variable));
    let new_uses = || Uses { cx, function, events: Vec::new() };
    let mut uses = new_uses();
    if ty.is_address() {
        uses.of_address(variable, uses::Path::new())?;
    } else {
        uses.of_reference(variable)?;
        uses.releases(variable);
    }
    let content = cx.box_fields(ty).first().copied().unwrap_or(ty.object());
    let is_object = !ty.is_address() && content == ty;
    let mut plans = Vec::from([plan(uses, variable, content, is_object)?]);

    if marker.is_some_and(|it| it.has(Flag::DerivedSelf) || it.has(Flag::DerivedSelfOnly)) {
        let projections =
            aliases_users(function, variable).into_iter().filter(|it| it.is(Opcode::ProjectBox));
        let addresses = projections.map(InstRef::result).chain([variable]);
        let mut uses = new_uses();
        for user in addresses.flat_map(|address| aliases_users(function, address)) {
            if matches!(user.opcode(), Opcode::Load | Opcode::LoadBorrow) {
                uses.of_reference(user.result())?;
            }
        }
        uses.releases(variable);
        // The properties go first, while the variable's own destroys are as the plan saw them.
        plans.insert(0, plan(uses, variable, content, true)?);
    }
    Ok(plans)
}

fn plan(
    Uses { cx, function, mut events }: Uses<'_>,
    variable: Value,
    ty: Type,
    is_object: bool,
) -> Result<Plan, Refusal> {
    events.sort_by_key(|event| event.inst);
    let (start, leaves) = (start_of(function, variable), state::leaves(cx, ty, &events));
    if leaves.len() > Parts::BITS as usize {
        return Err(Refusal::new("it has too many parts"));
    }
    let all = state::parts_where(&leaves, |_| true);
    let counted = state::parts_where(&leaves, |leaf| cx.is_trivial(leaf.ty) != Some(true));
    let is_argument = function.defining_inst(variable).is_none();
    let initial =
        if is_argument { State { full: all, empty: 0 } } else { State { full: 0, empty: all } };
    let covered = Vec::from_iter(events.iter().map(|it| {
        state::parts_where(&leaves, |leaf| {
            leaf.path.starts_with(&it.path) || it.path.starts_with(&leaf.path)
        })
    }));
    let states = state::before_each(function, start, initial, &events, &covered);

    let mut plan = Plan { start, leaves, steps: Vec::new(), flagged: 0 };
    for ((event, parts), state) in events.into_iter().zip(covered).zip(states) {
        let refuse = |why| Err(Refusal::at(event.inst, why));
        let has_deinit = is_noncopyable(cx, function.ty(event.address)) && parts.count_ones() > 1;
        match event.action {
            Action::Read | Action::Take if state.empty & parts & counted != 0 => {
                return refuse("it may be used before it is initialized");
            }
            Action::Read => continue,
            // An object without properties to set has nothing to follow.
            Action::Release if is_object && plan.leaves[0].path.is_empty() => continue,
            // An object that lacks a property is freed without its deinit.
            Action::Release
                if is_object
                    && state.empty & !state.full != 0
                    && function.ty(event.address) == ty =>
            {
                plan.flagged |= state.uncertain() & counted;
            }
            Action::Release if is_object && state.empty != 0 => {
                return refuse(FAILS_EARLY);
            }
            Action::Release if is_object => continue,
            Action::Release if state.empty & counted != 0 && state.full & counted != 0 => {
                return refuse("its box may be released while only partly filled");
            }
            Action::Assign | Action::Destroy
                if has_deinit && state.full & parts == parts && state.uncertain() & parts != 0 =>
            {
                return refuse("it depends on the path whether its deinit must run");
            }
            Action::Assign | Action::Destroy => plan.flagged |= state.uncertain() & parts & counted,
            Action::Initialize | Action::Take | Action::Release => {}
        }
        plan.steps.push((event, parts, state));
    }
    if plan.flagged != 0 && !is_object && rewrite::allocation(function, variable).is_none() {
        return Err(Refusal::new(
            "it depends on the path whether the caller's memory holds a value",
        ));
    }
    Ok(plan)
}

fn remove_marker(editor: &mut Editor<'_>, variable: Value) {
    let cx = editor.context();
    let Some(marker) = editor
        .defining_inst(variable)
        .filter(|it| it.is(Opcode::MarkUninitialized))
        .map(|it| it.id)
    else {
        return;
    };
    editor.because(|function| {
        format!(
            "Each use of {} now says whether it finds a value there.",
            function.value_name(&cx, variable)
        )
    });
    bypass(editor, marker);
}

/// Those of the variables that were refused, which cannot be told from the rest by their address
/// alone once that comes from a box or an object.
fn unresolved_assigns(cx: &Context, function: &Function) -> HashSet<Inst> {
    let assigns = function.all_insts().filter(|inst| inst.is(Opcode::Assign));
    assigns
        .filter(|inst| cx.is_trivial(inst.operand_type(0)) != Some(true))
        .map(|inst| inst.id)
        .collect()
}

fn lower_plainly(editor: &mut Editor<'_>, id: Inst) {
    let (cx, inst) = (editor.context(), editor.inst(id));
    if inst.is(Opcode::MarkFunctionEscape) {
        editor.because(|_| "This `mark_function_escape` asks for a check of the source, which swiftc has accepted.".into());
        return editor.erase(id);
    }
    let is_marker = |it| {
        editor.defining_inst(it).is_some_and(|it| it.is(Opcode::MarkUnresolvedNonCopyableValue))
    };
    if enclosing_addresses(editor, inst.operand(1)).any(is_marker) {
        return Refusal::new("`move-only-checker` has yet to say whether the old value was moved")
            .report(editor, id, "stays");
    }
    let how = if inst.has(Flag::Init) { Flag::Init } else { Flag::Assign };
    editor.because(|function| {
        format!(
            "{} writes to storage that is initialized already, so it is a `store`.",
            subject(&cx, function.inst(id))
        )
    });
    assign_to_store(editor, id, how);
}

fn assign_to_store(editor: &mut Editor<'_>, id: Inst, how: Flag) {
    let inst = editor.inst(id);
    let store = Draft::store(inst.operand(0), inst.operand(1), how).origin(editor.site(id));
    editor.emit(Position::Before(id), store);
    editor.erase(id);
}
