//! Removes the overflow and range checks that cannot fail, and decides the branches that can go only
//! one way, from the bounds of integers and from the tests that have come before.
//!
//! ```text
//! %small = builtin "and_Int32"(%x, %255)
//! %pair = builtin "sadd_with_overflow_Int32"(%small, %1)
//! %overflow = tuple_extract %pair, 1
//! cond_fail %overflow                     // goes: the sum is at most 256
//! ```

mod bounds;
mod facts;

use alloc::{format, string::String, vec::Vec};

use cranelift_entity::SecondaryMap;

use self::{
    bounds::Bounds,
    facts::{Facts, Order, Prover},
};
use crate::{
    Context,
    analysis::{BlockOrder, Dominators, literal_bits},
    builtin::{Op, Relation, Sign},
    ir::{Block, Draft, Editor, Function, Inst, Opcode, Position, Use, Value},
    transform::{cfg, deleter::Deleter},
    types::Type,
};

/// What the jumps that have been seen so far pass to a block argument, and how many they are.
type Arrivals = SecondaryMap<Value, (Option<Bounds>, usize)>;

/// A `cond_fail` or a `cond_br`, and what its condition always is.
type Verdict = (Inst, bool);

pub(super) fn run(editor: &mut Editor<'_>) {
    let cx = editor.context();
    let verdicts = decide(&cx, editor);
    let mut has_lost_edges = false;
    for (id, holds) in verdicts {
        let condition = editor.inst(id).operand(0);
        editor.because(|function| explain(&cx, function, id, holds));
        let tested = editor.defining_inst(condition).map(|it| it.id);
        let constant = editor.insert_value(
            Position::Before(id),
            Draft::integer(&cx, Type::INT1, -i128::from(holds)),
        );
        editor.set_operand(Use { user: id, index: 0 }, constant);
        Deleter::default().delete_trivially_dead(editor, tested.into_iter().chain([id]));
        has_lost_edges |= editor.has_inst(id) && cfg::fold_branch(editor, id);
    }
    if has_lost_edges {
        cfg::remove_unreachable_blocks(editor, &BlockOrder::new(editor));
    }
}

fn explain(cx: &Context, function: &Function, id: Inst, holds: bool) -> String {
    let condition = function.value_name(cx, function.inst(id).operand(0));
    let outcome = if function.inst(id).is(Opcode::CondFail) {
        "this check cannot fail"
    } else {
        "this branch is decided"
    };
    format!(
        "The ranges of its operands and the tests before it show that {condition} is always {holds} here, so {outcome}."
    )
}

/// Walks down the dominator tree, and comes to each block after those that jump forward to it.
fn decide(cx: &Context, function: &Function) -> Vec<Verdict> {
    let (order, dominators) = (BlockOrder::new(function), Dominators::new(function));
    let mut prover = Prover { cx, function, facts: &mut Facts::default() };
    let (mut arrivals, mut verdicts) = (Arrivals::new(), Vec::new());
    let mut pending = Vec::from_iter(function.entry().map(|entry| (entry, 0)));
    while let Some((block, mark)) = pending.pop() {
        prover.facts.rewind(mark);
        enter(&mut prover, &dominators, &arrivals, block);
        walk(&mut prover, block, &mut arrivals, &mut verdicts);
        let first = pending.len();
        pending.extend(dominators.children(block).map(|child| (child, prover.facts.mark())));
        pending[first..]
            .sort_unstable_by_key(|&(child, _)| core::cmp::Reverse(order.position(child)));
    }
    verdicts
}

fn enter(prover: &mut Prover<'_>, dominators: &Dominators, arrivals: &Arrivals, block: Block) {
    let function = prover.function;
    if let &[branch] = function.incoming(block)
        && function.inst(branch).is(Opcode::CondBr)
    {
        prover.assume(function.inst(branch).operand(0), function.inst(branch).target(0) == block);
    }
    for &param in function.params(block) {
        if let (Some(bounds), count) = arrivals[param]
            && count == function.incoming(block).len()
        {
            prover.narrow(param, bounds);
        }
    }
    if let Some((counter, start, end)) = counting_loop(prover, dominators, block) {
        for sign in [Sign::Signed, Sign::Unsigned] {
            if !prover.orders(start, end, sign).contains(Order::Greater) {
                prover.relate(counter, start, sign, !Order::Less);
                prover.relate(counter, end, sign, !Order::Greater);
            }
        }
    }
}

fn walk(
    prover: &mut Prover<'_>,
    block: Block,
    arrivals: &mut Arrivals,
    verdicts: &mut Vec<Verdict>,
) {
    let function = prover.function;
    for inst in function.insts(block) {
        inst.results().for_each(|result| _ = prover.evaluate(result));
        if matches!(inst.opcode(), Opcode::CondFail | Opcode::CondBr) {
            let (condition, is_check) = (inst.operand(0), inst.is(Opcode::CondFail));
            let verdict =
                prover.evaluate_condition(condition).filter(|&holds| !(is_check && holds));
            verdicts.extend(verdict.map(|holds| (inst.id, holds)));
            if is_check {
                prover.assume(condition, false);
            }
        }
        for edge in inst.successors() {
            for (&param, &argument) in function.params(edge.block).iter().zip(edge.arguments) {
                if let Some(bounds) = prover.bounds(argument) {
                    let (known, count) = arrivals[param];
                    arrivals[param] =
                        (Some(known.map_or(bounds, |it| it.union(bounds))), count + 1);
                }
            }
        }
    }
}

/// The counter, start and end of a loop that counts up by one and is left when it reaches the end.
fn counting_loop(
    prover: &Prover<'_>,
    dominators: &Dominators,
    header: Block,
) -> Option<(Value, Value, Value)> {
    let function = prover.function;
    let test = function
        .terminator(header)
        .filter(|it| it.is(Opcode::CondBr) && function.incoming(header).len() > 1)?;
    let (operation, [left, right], _) = prover.source(test.operand(0))?;
    let body = match operation.op {
        Op::Compare(_, Relation::Eq) => test.target(1),
        Op::Compare(_, Relation::Ne) => test.target(0),
        _ => return None,
    };
    let position = |value: Value| function.params(header).iter().position(|&it| it == value);
    let (counter, end) = if position(left).is_some() { (left, right) } else { (right, left) };
    let index = position(counter).filter(|_| function.incoming(body).len() == 1)?;
    let is_one = |value: Value| literal_bits(prover.cx, function, value) == Some(1);
    let is_step = |value: Value| match prover.source(value) {
        Some((step, [base, amount], false)) => {
            matches!(step.op, Op::Add | Op::CheckedAdd(_)) && base == counter && is_one(amount)
        }
        _ => false,
    };
    let mut start = None;
    for &jump in function.incoming(header) {
        let jump = Some(function.inst(jump)).filter(|it| it.is(Opcode::Br))?;
        let passed = jump.operand(index);
        match dominators.dominates(header, jump.block()) {
            true if dominators.dominates(body, jump.block()) && is_step(passed) => {}
            false if start.replace(passed).is_none() => {}
            _ => return None,
        }
    }
    let is_fixed = function.defining_block(end) != Some(header)
        || literal_bits(prover.cx, function, end).is_some();
    Some((counter, start?, end)).filter(|_| is_fixed)
}
