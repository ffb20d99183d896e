//! An enum of two cases that blocks only hand on and test becomes a flag and a payload. The
//! position of a loop over a closed range is one.
//!
//! ```text
//!   %e = enum $Optional<Int>, #Optional.some, %x        br next(%true, %x)
//!   br next(%e)                                       next(%is_some, %payload):
//! next(%o : $Optional<Int>):                            cond_br %is_some, some, none
//!   switch_enum %o, …
//! ```

use alloc::{format, vec::Vec};

use cranelift_entity::EntitySet;
use hashbrown::HashMap;

use crate::{
    Context, Symbol,
    ir::{Block, Def, Draft, Editor, Function, Inst, InstRef, Opcode, Ownership, Position, Value},
    transform::{cfg::incoming_values, debug_info, deleter::Deleter},
    types::{Case, Type},
};

/// Block arguments that pass one enum among them, and the switches on them.
struct Web {
    params: Vec<(Block, Value)>,
    switches: Vec<Inst>,
    /// The case that has a payload.
    case: Symbol,
    payload: Type,
}

/// Tells whether there was any.
pub(super) fn expand_all(editor: &mut Editor<'_>, cx: &Context) -> bool {
    let params: Vec<Value> =
        editor.blocks().skip(1).flat_map(|block| editor.params(block)).copied().collect();
    let (mut seen, mut changed) = (EntitySet::new(), false);
    for param in params {
        if let Some(web) = web_of(cx, editor, param, &mut seen) {
            expand(editor, cx, &web);
            changed = true;
        }
    }
    changed
}

/// It visits all of a web even if that is no good, so that no argument is looked at twice.
fn web_of(
    cx: &Context,
    function: &Function,
    start: Value,
    seen: &mut EntitySet<Value>,
) -> Option<Web> {
    let ty = function.ty(start);
    let (case, payload) = match *cx
        .cases(ty)
        .filter(|_| cx.is_trivial(ty) == Some(true) && !ty.is_address())?
    {
        [Case { payload: None, .. }, Case { name, payload: Some(payload) }]
        | [Case { name, payload: Some(payload) }, Case { payload: None, .. }] => (name, payload),
        _ => return None,
    };
    let mut web = Web { params: Vec::new(), switches: Vec::new(), case, payload };
    let (mut pending, mut is_closed) = (Vec::from([start]), true);
    while let Some(value) = pending.pop() {
        match function.def(value) {
            Def::Param(block) if seen.insert(value) => {
                web.params.push((block, value));
                is_closed &= add_neighbours(function, block, value, &mut web, &mut pending);
            }
            Def::Param(_) | Def::Undef => {}
            Def::Result(inst) => {
                let inst = function.inst(inst);
                let is_full = inst.member().is_some_and(|it| it.name == case);
                is_closed &= inst.is(Opcode::Enum)
                    && inst
                        .operands()
                        .iter()
                        .map(|&it| function.ty(it))
                        .eq(is_full.then_some(payload));
            }
        }
    }
    (is_closed && !web.switches.is_empty()).then_some(web)
}

/// Tells whether the argument only comes from branches, and only goes to branches and switches.
fn add_neighbours(
    function: &Function,
    block: Block,
    param: Value,
    web: &mut Web,
    pending: &mut Vec<Value>,
) -> bool {
    let index = function.params(block).iter().position(|&it| it == param).unwrap_or(0);
    pending.extend(incoming_values(function, block, index).flatten());
    let mut is_closed = !function.incoming(block).is_empty()
        && incoming_values(function, block, index).all(|it| it.is_some());
    for at in function.uses(param) {
        let user = function.inst(at.user);
        match user.receiving_param(at.index) {
            Some(next) => pending.push(next),
            None if is_plain_switch(user) => web.switches.push(user.id),
            None => is_closed &= user.opcode().is_debug(),
        }
    }
    is_closed
}

/// Whether it names both cases, and has a block of its own for each.
fn is_plain_switch(inst: InstRef<'_>) -> bool {
    inst.is(Opcode::SwitchEnum)
        && inst.target_count() == 2
        && inst.members().count() == 2
        && inst.successors().all(|edge| inst.function.incoming(edge.block).len() == 1)
}

fn expand(editor: &mut Editor<'_>, cx: &Context, web: &Web) {
    editor.because(|function| {
        let (param, case) = (function.value_name(cx, web.params[0].1), cx.text(web.case));
        format!("The enum {param} is only passed on and tested, so it becomes a flag for `.{case}` and a payload.")
    });
    let mut parts: HashMap<Value, [Value; 2]> = HashMap::new();
    for &(block, param) in &web.params {
        parts.insert(
            param,
            [Type::INT1, web.payload].map(|ty| editor.add_param(block, ty, Ownership::None)),
        );
    }
    let mut built = Vec::new();
    for &(block, param) in &web.params {
        let index = editor.params(block).iter().position(|&it| it == param).unwrap_or(0);
        for value in incoming_values(editor, block, index).flatten().collect::<Vec<Value>>() {
            parts.entry(value).or_insert_with(|| parts_of_case(editor, cx, web, value));
            built.extend(editor.defining_inst(value).map(|it| it.id));
        }
        editor.change_arguments(block, |_, arguments| arguments.extend(parts[&arguments[index]]));
    }
    for &switch in &web.switches {
        branch_on_flag(editor, switch, web.case, parts[&editor.inst(switch).operand(0)]);
    }
    for &(block, param) in &web.params {
        debug_info::erase_uses(editor, param);
        editor.retain_params(block, |it| it != param);
    }
    Deleter::default().delete_trivially_dead(editor, built);
}

fn parts_of_case(editor: &mut Editor<'_>, cx: &Context, web: &Web, value: Value) -> [Value; 2] {
    let Some(built) = editor.defining_inst(value) else {
        return [Type::INT1, web.payload].map(|ty| editor.undef(ty));
    };
    let (id, payload) = (built.id, built.operands().first().copied());
    let flag =
        Draft::integer(cx, Type::INT1, -i128::from(payload.is_some())).origin(editor.site(id));
    [
        editor.insert_value(Position::Before(id), flag),
        payload.unwrap_or_else(|| editor.undef(web.payload)),
    ]
}

fn branch_on_flag(
    editor: &mut Editor<'_>,
    switch: Inst,
    case: Symbol,
    [flag, payload]: [Value; 2],
) {
    let edge = editor.inst(switch).case_position(case).min(1);
    let (full, empty) = (editor.inst(switch).target(edge), editor.inst(switch).target(1 - edge));
    if let Some(&param) = editor.params(full).first() {
        editor.replace_uses(param, payload);
        editor.set_params(full, &[]);
    }
    editor.modify(switch, &Draft::unary(Opcode::CondBr, flag).jump(full, []).jump(empty, []));
}
