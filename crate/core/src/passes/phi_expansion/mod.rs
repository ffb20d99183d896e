//! Passes the fields of a struct or a tuple from block to block, so that a loop need not pack and
//! unpack them on each turn.
//!
//! ```text
//!   %s = struct $Int (%x)                       br next(%x)
//!   br next(%s)                               next(%v : $Builtin.Int64):
//! next(%p : $Int):
//!   %v = struct_extract %p, #Int._value
//! ```

mod enums;

use alloc::{format, vec::Vec};

use smallvec::SmallVec;

use super::common::{holds_nothing, is_loadable};
use crate::{
    Context,
    ir::{Block, Def, Draft, Editor, Inst, InstRef, Opcode, Ownership, Position, Value},
    transform::{cfg::incoming_values, deleter::Deleter},
    types::Field,
};

/// An argument is not split into more than this many.
const MOST_FIELDS: usize = 16;
/// A block with this many arguments gets no more.
const MOST_PARAMS: usize = 128;

type Values = SmallVec<[Value; 4]>;

pub(super) fn run(editor: &mut Editor<'_>) {
    let cx = editor.context();
    expand_aggregates(editor, &cx);
    if enums::expand_all(editor, &cx) {
        expand_aggregates(editor, &cx);
    }
}

fn expand_aggregates(editor: &mut Editor<'_>, cx: &Context) {
    let mut pending: Vec<Value> =
        editor.blocks().skip(1).flat_map(|block| editor.params(block)).copied().collect();
    while let Some(param) = pending.pop() {
        if let Def::Param(block) = editor.def(param)
            && let Some(index) = editor.params(block).iter().position(|&it| it == param)
            && let Some(fields) = worthwhile_fields(cx, editor, block, index)
        {
            expand(editor, cx, block, index, fields, &mut pending);
        }
    }
}

fn is_projection(inst: InstRef<'_>) -> bool {
    matches!(inst.opcode(), Opcode::StructExtract | Opcode::TupleExtract)
}

fn is_aggregate(inst: InstRef<'_>) -> bool {
    matches!(inst.opcode(), Opcode::Struct | Opcode::Tuple)
}

/// The fields of a block argument that is taken apart somewhere, or built for every jump.
fn worthwhile_fields<'cx>(
    cx: &'cx Context,
    function: &Editor<'_>,
    block: Block,
    index: usize,
) -> Option<&'cx [Field]> {
    let param = function.params(block)[index];
    let (ty, is_trivial) = (function.ty(param), cx.is_trivial(function.ty(param)) == Some(true));
    let fields = cx.fields(ty).filter(|fields| fields.len() <= MOST_FIELDS && !ty.is_address())?;
    let projections = || function.users(param).filter(|&it| is_projection(it));
    // A declaration does not tell exactly how a closure or a metatype is stored, but a use does.
    let is_exact = |(index, field): (usize, &Field)| {
        cx.function_type(field.ty).is_none() && cx.metatype_instance(field.ty).is_none()
            || projections()
                .any(|it| it.field_index(cx) == Some(index) && it.result_type() == field.ty)
    };
    let passed = || incoming_values(function, block, index);
    let is_built = |value: Option<Value>| {
        value.and_then(|it| function.defining_inst(it)).is_some_and(is_aggregate)
    };
    let is_plain = is_trivial
        || !function.is_ossa
            && (is_loadable(cx, function, ty) || holds_nothing(function.module(), ty));
    let is_worthwhile = is_plain
        && function.params(block).len() < MOST_PARAMS
        && (projections().next().is_some() || passed().all(is_built))
        && fields.iter().enumerate().all(is_exact)
        && passed().next().is_some()
        && passed().all(|value| value.is_some());
    is_worthwhile.then_some(fields)
}

fn expand(
    editor: &mut Editor<'_>,
    cx: &Context,
    block: Block,
    index: usize,
    fields: &[Field],
    pending: &mut Vec<Value>,
) {
    let param = editor.params(block)[index];
    editor.because(|function| {
        format!(
            "The argument {} only wraps its fields, so they are passed one by one.",
            function.value_name(cx, param)
        )
    });
    let mut params = Values::from_slice(editor.params(block));
    let parts: Values =
        fields.iter().map(|field| editor.add_param(block, field.ty, Ownership::None)).collect();
    params.remove(index);
    params.insert_from_slice(index, &parts);
    editor.set_params(block, &params);
    pending.extend(parts.iter().copied());

    let whole = editor.insert_value(
        Position::Start(block),
        Draft::aggregate(cx, editor.ty(param), parts.clone()),
    );
    editor.replace_uses(param, whole);
    // Where the whole is passed on, that jump now builds it.
    pending
        .extend(editor.uses(whole).filter_map(|at| editor.inst(at.user).receiving_param(at.index)));
    let projections: Vec<Inst> =
        editor.users(whole).filter(|&it| is_projection(it)).map(|it| it.id).collect();
    for id in projections {
        if let Some(&part) = editor.inst(id).field_index(cx).and_then(|it| parts.get(it)) {
            editor.replace_uses(editor.inst(id).result(), part);
            editor.erase(id);
        }
    }

    let mut branches = editor.incoming(block).to_vec();
    branches.sort_unstable();
    branches.dedup();
    let mut built = Vec::from_iter(editor.defining_inst(whole).map(|it| it.id));
    for branch in branches {
        for edge in 0..editor.inst(branch).target_count() {
            let passed = editor.inst(branch).successors().nth(edge).filter(|it| it.block == block);
            let Some(value) = passed.map(|it| it.arguments[index]) else { continue };
            let parts = take_apart(editor, cx, value, fields, branch);
            editor.change_edges(branch, |position, _, arguments| {
                if position == edge {
                    arguments.splice(index..=index, parts.iter().copied());
                }
            });
            built.extend(editor.defining_inst(value).map(|it| it.id));
            pending.push(value);
        }
    }
    Deleter::default().delete_trivially_dead(editor, built);
}

fn take_apart(
    editor: &mut Editor<'_>,
    cx: &Context,
    value: Value,
    fields: &[Field],
    before: Inst,
) -> Values {
    let is_built = |it: &InstRef<'_>| is_aggregate(*it) && it.operands().len() == fields.len();
    if let Some(built) = editor.defining_inst(value).filter(is_built) {
        return built.operands().into();
    }
    let part = |(index, field): (usize, &Field)| match editor.def(value) {
        Def::Undef => editor.undef(field.ty),
        _ => editor.insert_value(
            Position::Before(before),
            Draft::field(cx, value, editor.ty(value), index),
        ),
    };
    fields.iter().enumerate().map(part).collect()
}
