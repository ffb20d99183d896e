//! Computes at compile time what depends only on constants, with the interpreter's arithmetic.
//!
//! ```text
//! %a = integer_literal $Builtin.Int32, 2        %c = integer_literal $Builtin.Int32, 5
//! %b = integer_literal $Builtin.Int32, 3
//! %c = builtin "add_Int32"(%a, %b)
//! ```
//!
//! Constants travel inside structs, tuples and enums, so it also takes apart what was just built.

use alloc::{format, string::String};
use core::iter::successors;

use smallvec::SmallVec;

use crate::{
    Context,
    analysis::{literal_bits, literal_draft},
    builtin::{Evaluated, Failure, Op},
    ir::{Block, Draft, Editor, Function, Inst, InstRef, Opcode, Ownership, Position, Value},
    transform::{Refusal, cfg, deleter::Deleter, replace_value, subject},
    types::Type,
};

/// Another round is needed only where a loop has lost an edge.
const ROUNDS: usize = 8;

type Values = SmallVec<[Value; 4]>;

pub(super) fn run(editor: &mut Editor<'_>) {
    let cx = editor.context();
    for _ in 0..ROUNDS {
        if !cfg::sweep_forwards(editor, |editor, block| fold_block(editor, &cx, block)) {
            break;
        }
    }
}

/// Tells whether the block has lost an edge.
fn fold_block(editor: &mut Editor<'_>, cx: &Context, block: Block) -> bool {
    if !editor.params(block).is_empty() {
        cfg::remove_redundant_params(editor, block);
        fold_params(editor, cx, block);
    }
    let (mut next, mut is_cut) = (editor.first_inst(block), false);
    while let Some(id) = next.filter(|_| !is_cut) {
        let inst = editor.inst(id);
        // A fold may take debug instructions along, but nothing else that comes later.
        next = successors(inst.next(), |it| it.next())
            .find(|it| !it.opcode().is_debug())
            .map(|it| it.id);
        match inst.opcode() {
            Opcode::Builtin => fold_builtin(editor, cx, id),
            Opcode::CondFail => is_cut = fold_check(editor, cx, id),
            Opcode::CondBr | Opcode::SwitchValue | Opcode::SwitchEnum => {
                is_cut = cfg::fold_branch(editor, id)
            }
            _ => {
                if let Some(values) = known_parts(cx, inst) {
                    take_apart(editor, cx, id, &values);
                }
            }
        }
    }
    is_cut
}

fn fold_params(editor: &mut Editor<'_>, cx: &Context, block: Block) {
    for index in (0..editor.params(block).len()).rev() {
        let param = editor.params(block)[index];
        let Some(literal) = common_literal(cx, editor, block, index) else { continue };
        editor.because(|function| {
            format!("Every jump passes the same constant for {}.", function.value_name(cx, param))
        });
        let passed = cfg::incoming_values(editor, block, index).flatten();
        let sources: SmallVec<[Inst; 4]> =
            passed.filter_map(|it| editor.defining_inst(it)).map(|it| it.id).collect();
        let constant = editor.insert_value(Position::Start(block), literal);
        editor.retain_params(block, |it| it != param);
        editor.replace_uses(param, constant);
        Deleter::default().delete_trivially_dead(editor, sources);
    }
}

fn common_literal(cx: &Context, function: &Function, block: Block, index: usize) -> Option<Draft> {
    let param = function.params(block)[index];
    let passed = cfg::incoming_values(function, block, index).filter(|&it| it != Some(param));
    let mut constants = passed.map(|value| literal_bits(cx, function, value?));
    let first = constants.next()??;
    constants
        .all(|other| other == Some(first))
        .then(|| literal_draft(cx, function.ty(param), first))?
}

fn fold_builtin(editor: &mut Editor<'_>, cx: &Context, id: Inst) {
    let inst = editor.inst(id);
    let operands = inst.operands().iter().map(|&operand| literal_bits(cx, editor, operand));
    let Some(operands) = operands.collect::<Option<SmallVec<[u128; 3]>>>() else { return };
    // C libraries differ in the last bit of `sin` and its kin, so those wait for the run.
    let operation = inst.builtin(cx).and_then(|builtin| builtin.scalar());
    let Some(operation) = operation.filter(|it| !matches!(it.op, Op::Math(_))) else { return };
    match operation.evaluate(&operands) {
        Ok(evaluated) => replace_builtin(editor, cx, id, evaluated),
        Err(Failure::Trap(_)) => {
            Refusal::new("it traps on these operands").report(editor, id, "is not folded")
        }
        Err(Failure::Unsupported) => {}
    }
}

fn replace_builtin(
    editor: &mut Editor<'_>,
    cx: &Context,
    id: Inst,
    Evaluated { bits, overflow }: Evaluated,
) {
    let inst = editor.inst(id);
    let (ty, origin) = (inst.result_type(), editor.site(id));
    let pair = match cx.fields(ty) {
        Some([value, flag]) => {
            literal_draft(cx, value.ty, bits).zip(literal_draft(cx, flag.ty, overflow.into()))
        }
        _ => None,
    };
    let Some(literal) = pair.clone().map(|it| it.0).or_else(|| literal_draft(cx, ty, bits)) else {
        return;
    };
    let sources: SmallVec<[Inst; 4]> =
        inst.operands().iter().filter_map(|&it| editor.defining_inst(it)).map(|it| it.id).collect();
    editor.because(|function| {
        let outcome = if overflow { ", with an overflow" } else { "" };
        format!(
            "The operands of {} are constants, so it is {}{outcome}.",
            subject(cx, function.inst(id)),
            shown(cx, &literal)
        )
    });
    let draft = match pair {
        Some(parts) => {
            let parts = <[Draft; 2]>::from(parts)
                .map(|it| editor.insert_value(Position::Before(id), it.origin(origin)));
            Draft::aggregate(cx, ty, parts)
        }
        None => literal,
    };
    editor.modify(id, &draft);
    Deleter::default().delete_trivially_dead(editor, sources);
}

fn shown(cx: &Context, literal: &Draft) -> String {
    let number = literal.imms.iter().find_map(|imm| imm.wrapped_integer(cx)).unwrap_or(0);
    match literal.opcode {
        Opcode::FloatLiteral => "a constant too".into(),
        _ if literal.result_types[0] == Type::INT1 => format!("{}", number != 0),
        _ => format!("{number}"),
    }
}

/// Tells whether the check always fails, so that its block now ends there.
fn fold_check(editor: &mut Editor<'_>, cx: &Context, id: Inst) -> bool {
    let check = editor.inst(id);
    let (block, is_last) =
        (check.block(), check.next().is_none_or(|it| it.is(Opcode::Unreachable)));
    match literal_bits(cx, editor, check.operand(0)) {
        Some(0) => {
            editor
                .because(|_| "This check never fails: its condition is the constant false.".into());
            Deleter::default().delete_trivially_dead(editor, [id]);
            false
        }
        Some(_) if !is_last => {
            editor.because(|_| "This check always fails, so nothing after it runs.".into());
            while let Some(last) = editor.last_inst(block).filter(|&last| last != id) {
                editor.erase(last);
            }
            editor.insert(Position::End(block), Draft::new(Opcode::Unreachable));
            true
        }
        _ => false,
    }
}

/// The results of an instruction that takes apart, or asks about, something built in plain sight.
fn known_parts(cx: &Context, inst: InstRef<'_>) -> Option<Values> {
    use Opcode::*;
    let function = inst.function;
    let expected = match inst.opcode() {
        StructExtract | DestructureStruct => Struct,
        TupleExtract | DestructureTuple => Tuple,
        UncheckedEnumData | SelectEnum => Enum,
        _ => return None,
    };
    let built = function.defining_inst(inst.operand(0)).filter(|it| it.is(expected))?;
    let part = |index: usize| built.operands().get(index).map(|&part| Values::from_slice(&[part]));
    let parts = match inst.opcode() {
        SelectEnum => {
            return inst
                .operands()
                .get(1 + inst.case_position(built.member()?.name))
                .map(|&it| Values::from_slice(&[it]));
        }
        UncheckedEnumData if inst.member()?.name == built.member()?.name => part(0)?,
        UncheckedEnumData => return None,
        StructExtract | TupleExtract => part(inst.field_index(cx)?)?,
        _ => Values::from_slice(built.operands()),
    };
    let fits =
        |(result, &part): (Value, &Value)| cx.may_be_same(function.ty(result), function.ty(part));
    let is_sole_user =
        || function.users(built.result()).all(|it| it.id == inst.id || it.opcode().is_debug());
    // An owned whole has consumed its parts, so both instructions must go.
    let is_free = match function.ownership(built.result()) {
        Ownership::Owned => {
            is_sole_user()
                && inst.consumed_operands(cx).next().is_some()
                && built.forwarding().is_none()
        }
        Ownership::Guaranteed => {
            !inst.results().any(|it| function.users(it).any(|user| user.is(Br)))
        }
        Ownership::None | Ownership::Unowned => true,
    };
    (is_free
        && inst.forwarding().is_none()
        && inst.results().len() == parts.len()
        && inst.results().zip(&parts).all(fits))
    .then_some(parts)
}

fn take_apart(editor: &mut Editor<'_>, cx: &Context, id: Inst, parts: &[Value]) {
    let inst = editor.inst(id);
    let (whole, results) = (inst.operand(0), inst.results());
    let built = editor.defining_inst(whole).map(|it| it.id);
    let is_consumed = inst.consumed_operands(cx).next().is_some();
    editor.because(|function| {
        let (subject, whole) = (subject(cx, function.inst(id)), function.value_name(cx, whole));
        match parts {
            [part] => format!(
                "{subject} is {}, as can be seen where {whole} is built.",
                function.value_name(cx, *part)
            ),
            _ => format!("{subject} gives back the very values that {whole} is built from."),
        }
    });
    results.zip(parts).for_each(|(result, &part)| replace_value(editor, result, part));
    editor.erase(id);
    match built.filter(|_| is_consumed) {
        Some(built) => Deleter::default().force_delete_all(editor, &[built]),
        None => Deleter::default().delete_trivially_dead(editor, built),
    }
}
