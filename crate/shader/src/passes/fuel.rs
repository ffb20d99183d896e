//! `add-fuel`: makes every lane stop by itself, since a browser cannot stop a running shader.
//!
//! A lane has one word, `@fuel`. Each iteration of a loop takes its cost from it, and leaves the loop
//! once it is not positive. A trap is no branch: it sets the word to minus its own number, unless the
//! lane has stopped before. The lane then runs on, out of every loop, to results that nobody reads.

use alloc::format;

use cranelift_entity::{EntityRef, SecondaryMap};
use silscope_core::{
    history::{ChangeKind, Log},
    ids::{FuncId, Inst, Value},
};

use crate::ir::{Editor, Exit, Function, Kind, Module, Op, Region, Storage, Type, Var};

/// Keeps a cost well below the fuel, and subtracting it from overflowing.
const MAX_COST: u64 = 1 << 24;

pub fn add_fuel(module: &mut Module, log: &mut Log) {
    if module.find_global(Storage::Fuel).is_some() {
        return;
    }
    let fuel = module.add_global("fuel", Type::WORD, Storage::Fuel);
    let (costs, mut helpers) = (costs(module), Helpers { fuel, trap_if: None, burn: None });
    for id in module.functions.keys() {
        let editor = Editor::new(module, id, log);
        let mut pass = Fueller { editor, costs: &costs, helpers: &mut helpers };
        pass.region(pass.editor.body);
    }
}

/// About how many machine instructions each function has, with its callees inlined.
pub fn costs(module: &Module) -> SecondaryMap<FuncId, u64> {
    let mut costs = SecondaryMap::new();
    for id in module.callees_first(module.functions.keys()) {
        let function = &module.functions[id];
        costs[id] = cost(function, function.body, &costs);
    }
    costs
}

fn cost(function: &Function, region: Region, costs: &SecondaryMap<FuncId, u64>) -> u64 {
    let of_inst = |&inst: &Inst| {
        let data = &function.insts[inst];
        let words = data.args.last().map_or(1, |&arg| function.ty(arg).words() as u64);
        match data.kind {
            Kind::Call(callee) => costs[callee],
            Kind::Pure(Op::UDiv | Op::SDiv | Op::URem | Op::SRem) => 8 * words.pow(4),
            Kind::Pure(Op::Mul | Op::UMulOverflows | Op::SMulOverflows) => words.pow(4),
            Kind::Pure(op) if crate::library::has_operation(op) => 40,
            _ => {
                words + data.regions.iter().map(|&inner| cost(function, inner, costs)).sum::<u64>()
            }
        }
    };
    function.regions[region].insts.iter().map(of_inst).sum::<u64>().min(MAX_COST)
}

/// The two functions that change the fuel, made when they are first needed.
struct Helpers {
    fuel: Var,
    trap_if: Option<FuncId>,
    burn: Option<FuncId>,
}

impl Helpers {
    /// `trap_if(failed, number)`.
    fn trap_if(&mut self, module: &mut Module) -> FuncId {
        *self.trap_if.get_or_insert_with(|| {
            let (id, log) = (module.add_function("trap_if", [].into()), &mut Log::default());
            let mut editor = Editor::new(module, id, log);
            let failed = editor.named_param("failed", Type::BOOL);
            let number = editor.named_param("number", Type::WORD);
            let (fuel, zero) = (editor.load(self.fuel, None), editor.word(0));
            let is_running = editor.op(Op::SLt, &[zero, fuel]);
            let is_first = editor.op(Op::And, &[failed, is_running]);
            let status = editor.op(Op::Sub, &[zero, number]);
            let fuel = editor.select(is_first, status, fuel);
            editor.store(self.fuel, fuel);
            editor.exit(Exit::Return, &[]);
            id
        })
    }

    /// `burn_fuel(cost)` tells whether the lane has stopped.
    fn burn(&mut self, module: &mut Module) -> FuncId {
        *self.burn.get_or_insert_with(|| {
            let id = module.add_function("burn_fuel", [Type::BOOL].into());
            let log = &mut Log::default();
            let mut editor = Editor::new(module, id, log);
            let cost = editor.named_param("cost", Type::WORD);
            let fuel = editor.load(self.fuel, None);
            // It goes down to zero at most, and the number of a trap stays.
            let bounds = [editor.op(Op::Sub, &[fuel, cost]), editor.op_with(Op::SMin, fuel, 0)];
            let fuel = editor.op(Op::SMax, &bounds);
            let has_stopped = editor.op_with(Op::SLe, fuel, 0);
            editor.store(self.fuel, fuel);
            editor.exit(Exit::Return, &[has_stopped]);
            id
        })
    }
}

struct Fueller<'a, 'b> {
    editor: Editor<'a>,
    costs: &'b SecondaryMap<FuncId, u64>,
    helpers: &'b mut Helpers,
}

impl Fueller<'_, '_> {
    fn region(&mut self, region: Region) {
        let (insts, mut first_failure) = (self.editor.take(region), None);
        for (index, &inst) in insts.iter().enumerate() {
            let (kind, regions) =
                (self.editor.insts[inst].kind, self.editor.insts[inst].regions.clone());
            if let Kind::TrapIf(trap) = kind {
                let mut rest = insts[index + 1..].iter().map(|&next| self.editor.insts[next].kind);
                let next = rest
                    .find(|kind| !matches!(kind, Kind::Pure(_) | Kind::Load(_) | Kind::Store(_)));
                let has_more =
                    matches!(next, Some(Kind::TrapIf(next)) if next.index() > trap.index());
                first_failure = self.check(inst, trap.index() as u32 + 1, first_failure, has_more);
                continue;
            }
            self.editor.keep(inst);
            let iteration = |&region| cost(&self.editor, region, self.costs);
            let cost = if kind == Kind::Loop { regions.iter().map(iteration).sum() } else { 0 };
            regions.into_iter().for_each(|inner| self.region(inner));
            if kind == Kind::Loop {
                self.burn_in(inst, cost as u32);
            }
            self.editor.at = region;
        }
    }

    /// Checks in a row share one update of the fuel. Their numbers rise, so the least among those
    /// that fail is the first; that is given back while there are more to come.
    fn check(
        &mut self,
        inst: Inst,
        number: u32,
        earlier: Option<Value>,
        has_more: bool,
    ) -> Option<Value> {
        self.editor.because(|| match has_more {
            true => format!("If this check is the first to fail, the last one in the row records trap {number} for it"),
            false => format!("A lane cannot stop, so a failed check records itself as trap {number} and empties the fuel"),
        });
        self.editor.derive_from(inst);
        let mut args = [self.editor.insts[inst].args[0], self.editor.word(number)];
        if has_more || earlier.is_some() {
            let none = self.editor.word(i32::MAX as u32);
            let own = self.editor.select(args[0], args[1], none);
            let first = earlier.map_or(own, |earlier| self.editor.op(Op::SMin, &[earlier, own]));
            self.editor.name(first, "first_failure");
            if has_more {
                self.editor.erase(inst);
                return Some(first);
            }
            args = [self.editor.op(Op::Ne, &[first, none]), first];
        }
        self.editor.insts[inst].kind = Kind::Call(self.helpers.trap_if(self.editor.module));
        self.editor.insts[inst].args = args.into_iter().collect();
        self.editor.keep(inst);
        self.editor.record(inst, ChangeKind::Modified);
        None
    }

    fn burn_in(&mut self, inst: Inst, cost: u32) {
        self.editor.because(|| {
            format!("Each iteration costs {cost} fuel, and a lane without fuel leaves the loop")
        });
        self.editor.derive_from(inst);
        let body = self.editor.take(self.editor.insts[inst].regions[0]);
        let shared = own_test(&self.editor, &body);
        let (before, after) = body.split_at(shared.unwrap_or(0));
        before.iter().for_each(|&inst| self.editor.keep(inst));
        let (helper, cost) = (self.helpers.burn(self.editor.module), self.editor.word(cost));
        let has_stopped = self.editor.emit(Kind::Call(helper), &[cost], &[Type::BOOL])[0];
        self.editor.name(has_stopped, "stopped");
        if shared.is_some() {
            let either = [self.editor.insts[after[0]].args[0], has_stopped];
            self.editor.insts[after[0]].args[0] = self.editor.op(Op::Or, &either);
            self.editor.record(after[0], ChangeKind::Modified);
        } else {
            self.editor.abandon_when(has_stopped, inst);
        }
        after.iter().for_each(|&inst| self.editor.keep(inst));
    }
}

/// The position of an `if` that every iteration reaches and that leaves the loop, which saves the fuel
/// a branch of its own.
fn own_test(function: &Function, body: &[Inst]) -> Option<usize> {
    let leaves = |&inst: &Inst| {
        let data = &function.insts[inst];
        let end = data.regions.first().and_then(|&then| function.regions[then].insts.last());
        data.kind == Kind::If
            && end.is_some_and(|&end| function.insts[end].kind == Kind::Exit(Exit::Loop))
    };
    body.iter().take_while(|&&inst| !function.may_continue(inst)).position(leaves)
}
