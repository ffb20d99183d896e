//! Making one instruction out of several that no path runs twice: a coroutine's yields, or the
//! places that resume it. A selector remembers which one a path came from.
//!
//! ```text
//! left:  yield %a, resume l, unwind …     left:  br merged(true, %a)
//! right: yield %b, resume r, unwind …     right: br merged(false, %b)
//!                                         merged(%which, %x): yield %x, resume next, unwind …
//!                                         next:  cond_br %which, l, r
//! ```

use alloc::{string::String, vec::Vec};

use super::crossing::{Crossing, Planner, Way};
use crate::{
    analysis::Dominators,
    ir::{
        Block, Draft, Editor, Flag, Inst, Opcode, OperandOwnership, Ownership, Position, Use, Value,
    },
    transform::{Cloner, Refusal, SsaUpdater, cfg},
    types::Type,
};

/// The instructions are all yields, or all the same resumption, each followed by a jump to a
/// block of its own. It begins a rewrite unless it refuses.
pub(super) fn merge_points(
    editor: &mut Editor<'_>,
    insts: &[Inst],
    reason: impl FnOnce() -> String,
) -> Result<(), Refusal> {
    let cx = editor.context();
    let points: Vec<Block> = insts.iter().map(|&inst| editor.inst(inst).block()).collect();
    let mut planner = Planner::new(&cx, editor, &points);
    let plan = planner.plan(insts)?;
    let carriers = (0..editor.inst(insts[0]).operands().len())
        .map(|index| carrier(editor, insts, index, &plan));
    let carriers = carriers.collect::<Result<Vec<Carrier>, Refusal>>()?;
    let dominators = planner.dominators;

    editor.because(|_| reason());
    let merged = editor.add_block(points.last().copied());
    let mut merge = Merge {
        insts,
        merged,
        starts: points.iter().map(|&point| editor.successors(point).collect()).collect(),
        arguments: insts.iter().map(|_| Vec::new()).collect(),
        copies: Vec::new(),
        passed: Vec::new(),
    };
    let selector = merge.select(editor);
    let operands =
        carriers.iter().enumerate().map(|(index, &it)| merge.carry_operand(editor, index, it));
    let operands: Vec<Value> = operands.collect();
    for crossing in &plan {
        merge.carry(editor, crossing, &dominators);
    }
    merge.connect(editor, selector, &operands);
    merge.rewrite_passed(editor);
    cfg::restore_layout(editor);
    Ok(())
}

/// How an operand of the instructions gets to the merged one.
#[derive(Clone, Copy)]
enum Carrier {
    Shared,
    Argument(Ownership),
    /// A block argument cannot be an address.
    Pointer,
    /// Nor can it borrow from a different owner on each path.
    Copy,
}

fn carrier(
    editor: &Editor<'_>,
    insts: &[Inst],
    index: usize,
    plan: &[Crossing],
) -> Result<Carrier, Refusal> {
    let (cx, first) = (&*editor.module().context, editor.inst(insts[0]));
    let (value, ty) = (first.operand(index), first.operand_type(index));
    let is_shared = insts.iter().all(|&inst| editor.inst(inst).operand(index) == value)
        && plan.iter().all(|it| it.value != value || it.way == Way::Stay);
    Ok(if is_shared {
        Carrier::Shared
    } else if ty.is_address() {
        Carrier::Pointer
    } else if !editor.is_ossa || !editor.is_counted(ty) {
        Carrier::Argument(Ownership::None)
    } else if first.operand_ownership(cx, index) == OperandOwnership::Consume {
        Carrier::Argument(Ownership::Owned)
    } else if cx.is_move_only(ty) || cx.is_trivial(ty).is_none() {
        return Err(Refusal::new("they lend different values that cannot be copied"));
    } else {
        Carrier::Copy
    })
}

struct Merge<'a> {
    insts: &'a [Inst],
    merged: Block,
    /// For each point, where it goes on: one block, or a yield's two.
    starts: Vec<Vec<Block>>,
    /// For each point, what it passes to the merged block.
    arguments: Vec<Vec<Value>>,
    copies: Vec<Value>,
    /// Each value that crosses as an argument, with that argument.
    passed: Vec<(Value, Value)>,
}

impl Merge<'_> {
    /// Adds an argument, for which `give` makes a value at each point.
    fn pass(
        &mut self,
        editor: &mut Editor<'_>,
        (ty, ownership): (Type, Ownership),
        mut give: impl FnMut(&mut Editor<'_>, usize, Inst) -> Value,
    ) -> Value {
        for (point, &inst) in self.insts.iter().enumerate() {
            self.arguments[point].push(give(editor, point, inst));
        }
        editor.add_param(self.merged, ty, ownership)
    }

    fn select(&mut self, editor: &mut Editor<'_>) -> Value {
        let cx = editor.context();
        let ty = if self.insts.len() == 2 { Type::INT1 } else { cx.int_type(32) };
        self.pass(editor, (ty, Ownership::None), |editor, point, inst| {
            let number = point as i128 - i128::from(ty == Type::INT1);
            editor.insert_value(Position::Before(inst), Draft::integer(&cx, ty, number))
        })
    }

    fn carry_operand(&mut self, editor: &mut Editor<'_>, index: usize, carrier: Carrier) -> Value {
        let ty = editor.inst(self.insts[0]).operand_type(index);
        let operand = |editor: &Editor<'_>, inst: Inst| editor.inst(inst).operand(index);
        match carrier {
            Carrier::Shared => operand(editor, self.insts[0]),
            Carrier::Argument(ownership) => {
                self.pass(editor, (ty, ownership), |editor, _, inst| operand(editor, inst))
            }
            Carrier::Copy => {
                let copy = self.pass(editor, (ty, Ownership::Owned), |editor, _, inst| {
                    editor.emit_copy(Position::Before(inst), operand(editor, inst))
                });
                self.copies.push(copy);
                copy
            }
            Carrier::Pointer => {
                let pointer =
                    self.pass(editor, (Type::RAW_POINTER, Ownership::None), |editor, _, inst| {
                        let cast = Draft::unary(Opcode::AddressToPointer, operand(editor, inst));
                        editor.insert_value(Position::Before(inst), cast.result(Type::RAW_POINTER))
                    });
                let cast = Draft::unary(Opcode::PointerToAddress, pointer).flag(Flag::Strict);
                editor.insert_value(Position::End(self.merged), cast.result(ty))
            }
        }
    }

    fn carry(&mut self, editor: &mut Editor<'_>, crossing: &Crossing, dominators: &Dominators) {
        let value = crossing.value;
        let definition = editor.defining_inst(value).map(|inst| inst.id);
        match (crossing.way, definition) {
            (Way::Pass, _) => self.pass_value(editor, crossing),
            (Way::Repeat, Some(inst)) => self.repeat(editor, crossing, inst, dominators),
            (Way::Hoist, Some(slot)) => hoist(editor, slot),
            _ => {}
        }
        // The paths may disagree on whether the slot holds a value.
        if let Some(slot) =
            definition.filter(|&it| editor.is_ossa && editor.inst(it).is(Opcode::AllocStack))
        {
            editor.modify(slot, &editor.inst(slot).to_draft().flag(Flag::DynamicLifetime));
        }
    }

    fn pass_value(&mut self, editor: &mut Editor<'_>, crossing: &Crossing) {
        let (ty, ownership) = (editor.ty(crossing.value), editor.ownership(crossing.value));
        let param = self.pass(editor, (ty, ownership), |editor, point, _| {
            if crossing.is_live[point] { crossing.value } else { editor.undef(ty) }
        });
        self.passed.push((crossing.value, param));
        let without = self.starts.iter().zip(&crossing.is_live).filter(|(_, is_live)| !**is_live);
        for &start in without.flat_map(|it| it.0).filter(|_| ownership == Ownership::Owned) {
            editor.insert(Position::Start(start), Draft::unary(Opcode::EndLifetime, param));
        }
    }

    fn repeat(
        &self,
        editor: &mut Editor<'_>,
        crossing: &Crossing,
        inst: Inst,
        dominators: &Dominators,
    ) {
        let value = crossing.value;
        let end = match editor.inst(inst).opcode() {
            Opcode::BeginBorrow | Opcode::LoadBorrow => Some(Opcode::EndBorrow),
            Opcode::BeginAccess => Some(Opcode::EndAccess),
            _ => None,
        };
        let mut cloner = Cloner::within(editor);
        for point in (0..self.insts.len()).filter(|&point| crossing.is_live[point]) {
            for &start in &self.starts[point] {
                let is_behind =
                    |at: &Use| dominators.dominates(start, editor.inst(at.user).block());
                let uses: Vec<Use> = editor.uses(value).filter(is_behind).collect();
                if let Some(first) = editor.first_inst(start).filter(|_| !uses.is_empty()) {
                    cloner.clone_inst(editor, inst, Position::Before(first));
                    let again = cloner.value(editor, value);
                    uses.into_iter().for_each(|at| editor.set_operand(at, again));
                }
            }
            if let Some(end) = end {
                editor.insert(Position::Before(self.insts[point]), Draft::unary(end, value));
            }
        }
    }

    fn connect(&mut self, editor: &mut Editor<'_>, selector: Value, operands: &[Value]) {
        let model = editor.inst(self.insts[0]).to_draft().origin(editor.site(self.insts[0]));
        let mut draft = Draft { operands: operands.into(), ..model };
        let mut dispatchers = Vec::new();
        for (target, _) in &mut draft.targets {
            *target = editor.add_block(Some(*dispatchers.last().unwrap_or(&self.merged)));
            dispatchers.push(*target);
        }
        dispatchers.extend(dispatchers.is_empty().then_some(self.merged));
        let merged = editor.insert(Position::End(self.merged), draft);

        for (&inst, arguments) in self.insts.iter().zip(&self.arguments) {
            for (old, new) in editor.inst(inst).results().zip(editor.inst(merged).results()) {
                editor.replace_uses(old, new);
            }
            let block = editor.inst(inst).block();
            editor.last_inst(block).into_iter().chain([inst]).for_each(|it| editor.erase(it));
            editor.insert(
                Position::End(block),
                Draft::branch(self.merged, arguments.iter().copied()),
            );
        }
        for (edge, &block) in dispatchers.iter().enumerate() {
            self.copies.iter().for_each(|&copy| editor.emit_destroy(Position::End(block), copy));
            let targets: Vec<Block> = self.starts.iter().map(|starts| starts[edge]).collect();
            dispatch(editor, block, selector, &targets);
        }
    }

    fn rewrite_passed(&self, editor: &mut Editor<'_>) {
        let mut updater = SsaUpdater::new(editor);
        for &(value, param) in &self.passed {
            let Some(home) = editor.defining_block(value) else { continue };
            let is_elsewhere = |at: &Use| editor.inst(at.user).block() != home;
            let uses: Vec<Use> = editor.uses(value).filter(is_elsewhere).collect();
            updater.rewrite(editor, value, &[(home, value), (self.merged, param)], &uses);
        }
    }
}

fn dispatch(editor: &mut Editor<'_>, block: Block, selector: Value, targets: &[Block]) {
    let (cx, ty, at) = (editor.context(), editor.ty(selector), Position::End(block));
    let mut draft =
        Draft::unary(if ty == Type::INT1 { Opcode::CondBr } else { Opcode::SwitchValue }, selector);
    for number in (0..targets.len() - 1).filter(|_| ty != Type::INT1) {
        draft.operands.push(editor.insert_value(at, Draft::integer(&cx, ty, number as i128)));
    }
    editor.insert(at, targets.iter().fold(draft, |draft, &target| draft.jump(target, [])));
}

/// Makes a stack slot the first to be born and the last to die.
fn hoist(editor: &mut Editor<'_>, slot: Inst) {
    let (Some(entry), address) = (editor.entry(), editor.inst(slot).result()) else { return };
    let frees = editor.users(address).filter(|user| user.deallocates_stack()).map(|user| user.id);
    frees.collect::<Vec<Inst>>().into_iter().for_each(|free| editor.erase(free));
    editor.move_to(slot, Position::Start(entry));
    let exits = editor.blocks().filter_map(|block| editor.terminator(block));
    let exits: Vec<Inst> =
        exits.filter(|it| it.opcode().leaves_function()).map(|it| it.id).collect();
    for exit in exits {
        editor.insert(Position::Before(exit), Draft::unary(Opcode::DeallocStack, address));
    }
}
