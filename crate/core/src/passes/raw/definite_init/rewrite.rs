//! Rewriting a variable's assignments and destroys once the state before each is known.

use alloc::{format, vec::Vec};

use super::{
    Plan, assign_to_store,
    state::{Parts, State},
    uses::{Action, Event},
};
use crate::{
    ir::{Draft, Editor, Flag, Function, Inst, Opcode, Position, Value},
    passes::raw::insts_where,
    transform::subject,
    types::{Type, TypeKind},
};

/// The `alloc_stack` or `alloc_box` of a variable.
pub fn allocation(function: &Function, variable: Value) -> Option<Inst> {
    let inst = function.defining_inst(variable)?;
    let inst = if inst.is(Opcode::MarkUninitialized) {
        function.defining_inst(inst.operand(0))?
    } else {
        inst
    };
    matches!(inst.opcode(), Opcode::AllocStack | Opcode::AllocBox).then_some(inst.id)
}

pub fn apply(editor: &mut Editor<'_>, variable: Value, plan: &Plan) {
    let flags = make_flags(editor, variable, plan);
    // An instruction with two events may be erased for the one, so the others go first.
    let (mut early, late): (Vec<_>, Vec<_>) = plan
        .steps
        .iter()
        .partition(|(event, ..)| matches!(event.action, Action::Initialize | Action::Take));
    early.extend(late);
    for (event, parts, state) in early {
        let anchor = event.inst;
        let is_replaced =
            matches!(event.action, Action::Assign | Action::Destroy | Action::Release)
                && state.empty & parts != 0;
        let is_raw = editor.inst(anchor).is(Opcode::Assign);
        if !is_replaced && !is_raw && plan.flagged & parts == 0 {
            continue;
        }
        explain(editor, event, *parts, *state);
        if event.action == Action::Release
            && editor.context().nominal(editor.ty(event.address)).is_some()
        {
            free_partial_object(editor, plan, &flags, event, *state);
            continue;
        }
        if is_replaced && event.action != Action::Release {
            destroy_what_is_there(editor, plan, &flags, event, state.full & parts, *state);
        }
        for (_, flag) in flags.iter().filter(|(bit, _)| parts >> bit & 1 == 1) {
            set_flag(
                editor,
                Position::Before(anchor),
                *flag,
                matches!(event.action, Action::Initialize | Action::Assign),
            );
        }
        rewrite_event(editor, event, is_replaced, state.full & parts == 0);
    }
}

fn explain(editor: &mut Editor<'_>, event: &Event, parts: Parts, state: State) {
    let cx = editor.context();
    let why = match event.action {
        Action::Initialize | Action::Take => {
            "changes whether the variable holds a value, which its flag must follow"
        }
        _ if state.empty & parts == 0 => "finds a value there on every path, and so destroys it",
        Action::Assign if state.full & parts == 0 => {
            "finds no value there on any path, so it initializes"
        }
        _ if state.full & parts == 0 => {
            "finds no value there on any path, so there is nothing to destroy"
        }
        _ => "finds a value only in some parts or on some paths, and destroys just what is there",
    };
    editor.because(|function| format!("{} {why}.", subject(&cx, function.inst(event.inst))));
}

fn rewrite_event(editor: &mut Editor<'_>, event: &Event, is_replaced: bool, is_empty: bool) {
    let inst = editor.inst(event.inst);
    match event.action {
        Action::Initialize | Action::Assign
            if inst.is(Opcode::Assign)
                && inst.operand(1) == event.address
                && (event.action == Action::Assign || inst.has(Flag::Init)) =>
        {
            let replaces = event.action == Action::Assign && !is_replaced;
            assign_to_store(editor, event.inst, if replaces { Flag::Assign } else { Flag::Init });
        }
        _ if !is_replaced => {}
        Action::Assign => {
            let flags = (inst.flags() - Flag::Assign) | Flag::Init;
            editor.modify(event.inst, &Draft { flags, ..inst.to_draft() });
        }
        Action::Destroy => editor.erase(event.inst),
        Action::Release if is_empty => {
            editor.modify(event.inst, &Draft::unary(Opcode::DeallocBox, event.address))
        }
        Action::Initialize | Action::Read | Action::Take | Action::Release => {}
    }
}

fn free_partial_object(
    editor: &mut Editor<'_>,
    plan: &Plan,
    flags: &[(usize, Value)],
    release: &Event,
    state: State,
) {
    let (cx, object, at) = (editor.context(), release.address, Position::Before(release.inst));
    let borrowed = editor.emit_value(at, Draft::unary(Opcode::BeginBorrow, object));
    let inside = Event { address: borrowed, path: release.path.clone(), ..*release };
    destroy_what_is_there(editor, plan, flags, &inside, state.full, state);
    editor.emit(at, Draft::unary(Opcode::EndBorrow, borrowed));
    let metatype = cx.lowered(cx.intern(TypeKind::Metatype(editor.ty(object))));
    let class = editor.insert_value(at, Draft::new(Opcode::Metatype).result(metatype));
    editor.modify(release.inst, &Draft::new(Opcode::DeallocPartialRef).operands([object, class]));
}

fn destroy_what_is_there(
    editor: &mut Editor<'_>,
    plan: &Plan,
    flags: &[(usize, Value)],
    event: &Event,
    full: Parts,
    state: State,
) {
    let cx = editor.context();
    for (bit, leaf) in plan.leaves.iter().enumerate().filter(|&(bit, _)| full >> bit & 1 == 1) {
        if !editor.is_counted(leaf.ty) {
            continue;
        }
        let flag =
            flags.iter().find(|it| it.0 == bit).filter(|_| state.uncertain() >> bit & 1 == 1);
        let at = flag.map_or(Position::Before(event.inst), |&(_, flag)| {
            only_if_set(editor, flag, event.inst)
        });
        let project = |address: Value, &index: &usize| {
            let field = Draft::field(&cx, address, editor.ty(address), index);
            let opcode =
                if editor.ty(address).is_address() { field.opcode } else { Opcode::RefElementAddr };
            editor.insert_value(at, Draft { opcode, ..field })
        };
        let address = leaf.path[event.path.len()..].iter().fold(event.address, project);
        editor.emit_destroy(at, address);
    }
}

/// Makes a place before an instruction that runs only if the flag is set.
fn only_if_set(editor: &mut Editor<'_>, flag: Value, before: Inst) -> Position {
    let head = editor.inst(before).block();
    let is_set = editor.emit_value(Position::Before(before), Draft::load(flag, Flag::Copy));
    let tail = editor.split_block(before);
    let (unset, set) = (editor.add_block(Some(head)), editor.add_block(Some(head)));
    editor.insert(
        Position::End(head),
        Draft::unary(Opcode::CondBr, is_set).jump(set, []).jump(unset, []),
    );
    editor.insert(Position::End(unset), Draft::branch(tail, []));
    Position::Before(editor.insert(Position::End(set), Draft::branch(tail, [])))
}

/// A flag lives as long as the function runs, so that it nests around every other slot.
fn make_flags(editor: &mut Editor<'_>, variable: Value, plan: &Plan) -> Vec<(usize, Value)> {
    use Opcode::{Return, Throw, ThrowAddr, Unwind};
    let (cx, Some(entry)) = (editor.context(), editor.entry().filter(|_| plan.flagged != 0)) else {
        return Vec::new();
    };
    editor.because(|function| {
        format!(
            "Whether {} holds a value depends on the path, so a flag keeps track of it.",
            function.value_name(&cx, variable)
        )
    });
    if let Some(allocation) = allocation(editor, variable) {
        editor.modify(allocation, &editor.inst(allocation).to_draft().flag(Flag::DynamicLifetime));
    }
    let exits =
        insts_where(editor, |inst| matches!(inst.opcode(), Return | Throw | ThrowAddr | Unwind));
    let make = |bit: usize| {
        let flag = editor.insert_value(Position::Start(entry), Draft::alloc_stack(Type::INT1));
        set_flag(editor, Position::Before(plan.start), flag, false);
        for &exit in &exits {
            editor.insert(Position::Before(exit), Draft::unary(Opcode::DeallocStack, flag));
        }
        (bit, flag)
    };
    (0..plan.leaves.len()).filter(|bit| plan.flagged >> bit & 1 == 1).map(make).collect()
}

fn set_flag(editor: &mut Editor<'_>, at: Position, flag: Value, is_set: bool) {
    let bit =
        editor.insert_value(at, Draft::integer(&editor.context(), Type::INT1, -i128::from(is_set)));
    editor.emit(at, Draft::store(bit, flag, Flag::Init));
}
