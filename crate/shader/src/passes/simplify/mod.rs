//! `simplify-shader`: folds, shares and removes instructions.

mod constructs;
mod counters;
mod dead;

use alloc::vec::Vec;

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use silscope_core::{
    history::Log,
    ids::{Inst, Value},
};

use crate::ir::{Editor, Exit, Kind, Module, Op, Region, Type, Values};

/// A round mostly leaves work only for what loops carry, so few are worth their time.
const MAX_ROUNDS: usize = 4;

pub fn simplify_module(module: &mut Module, log: &mut Log) {
    for id in module.functions.keys() {
        simplify(&mut Editor::new(module, id, log));
    }
}

pub fn simplify(editor: &mut Editor) {
    for round in 1.. {
        let mut simplifier = Simplifier {
            editor,
            computed: HashMap::new(),
            facts: SecondaryMap::new(),
            counter_tests: HashMap::new(),
            visible: SecondaryMap::new(),
            trail: Vec::new(),
            around: Vec::new(),
            may_fold_more: false,
            is_last_round: round == MAX_ROUNDS,
        };
        simplifier.region(simplifier.editor.body);
        let may_fold_more = simplifier.may_fold_more;
        if !(dead::remove(editor) | may_fold_more) || round == MAX_ROUNDS {
            break;
        }
    }
}

/// What an instruction without effects computes. The type tells conversions apart.
type Computation = (Kind, Values, Option<Type>);

/// Something that holds until the end of the current region.
enum Scoped {
    Computed(Computation),
    Fact(Value),
    Visible(Value),
}

/// A construct that the simplifier is inside, with the exits seen so far that lead to it.
struct Open {
    inst: Inst,
    exits: Vec<Inst>,
    repeats: Vec<Inst>,
}

struct Simplifier<'a, 'b> {
    editor: &'a mut Editor<'b>,
    computed: HashMap<Computation, Inst>,
    /// Conditions that a branch or a trap above has decided.
    facts: SecondaryMap<Value, Option<bool>>,
    /// Tests of loop counters that give the same answer in every iteration.
    counter_tests: HashMap<(Op, Values), bool>,
    visible: SecondaryMap<Value, bool>,
    trail: Vec<Scoped>,
    around: Vec<Open>,
    may_fold_more: bool,
    /// No round follows that could apply a replacement to the code above it.
    is_last_round: bool,
}

impl Simplifier<'_, '_> {
    fn region(&mut self, region: Region) {
        let insts = self.editor.take(region);
        self.reveal(&self.editor.regions[region].params.clone());
        self.sequence(insts);
    }

    /// Tells whether the instructions ended the current region.
    fn sequence(&mut self, insts: Vec<Inst>) -> bool {
        let mut insts = insts.into_iter();
        let has_ended = insts.any(|inst| self.instruction(inst));
        insts.for_each(|unreached| self.editor.erase(unreached));
        has_ended
    }

    fn forget_since(&mut self, mark: usize) {
        for scoped in self.trail.drain(mark..) {
            match scoped {
                Scoped::Computed(computation) => drop(self.computed.remove(&computation)),
                Scoped::Fact(value) => self.facts[value] = None,
                Scoped::Visible(value) => self.visible[value] = false,
            }
        }
    }

    fn reveal(&mut self, values: &[Value]) {
        for &value in values {
            self.visible[value] = true;
            self.trail.push(Scoped::Visible(value));
        }
    }

    fn learn(&mut self, condition: Value, truth: bool) {
        let mut decided = alloc::vec![(condition, truth)];
        while let Some((value, truth)) = decided.pop() {
            if self.editor.is_literal(value) || self.facts[value].is_some() {
                continue;
            }
            self.facts[value] = Some(truth);
            self.trail.push(Scoped::Fact(value));
            match (self.editor.operation(value), truth) {
                (Some((Op::Not, args)), _) => decided.push((args[0], !truth)),
                (Some((Op::And, args)), true) | (Some((Op::Or, args)), false) => {
                    decided.extend(args.iter().map(|&arg| (arg, truth)));
                }
                _ => {}
            }
        }
    }

    fn operands(&mut self, inst: Inst) -> Values {
        let mut args = self.editor.resolve_args(inst);
        // A constant in an exit would hide that all exits pass the same value.
        if !matches!(self.editor.insts[inst].kind, Kind::Exit(_)) {
            for arg in &mut args {
                *arg = self.facts[*arg].map_or(*arg, |truth| self.editor.boolean(truth));
            }
            self.editor.insts[inst].args.clone_from(&args);
        }
        args
    }

    /// Tells whether the instruction ended the current region.
    fn instruction(&mut self, inst: Inst) -> bool {
        let (args, kind) = (self.operands(inst), self.editor.insts[inst].kind);
        self.editor.derive_from(inst);
        match kind {
            Kind::Pure(op) if self.fold(inst, op, &args) => {}
            Kind::TrapIf(_)
                if self.editor.is_literal(args[0]) && self.editor.bits(args[0]) != Some(1) =>
            {
                self.editor.because(|| "This check can never fail".into());
                self.editor.erase(inst);
            }
            Kind::TrapIf(_) => {
                self.editor.keep(inst);
                self.learn(args[0], false);
            }
            Kind::If | Kind::Switch | Kind::Loop => return self.construct(inst),
            Kind::Exit(exit) => {
                self.note_exit(inst, exit);
                self.editor.keep(inst);
                return true;
            }
            _ if dead::is_pure(self.editor.module, kind) => self.share(inst, args),
            _ => {
                self.editor.keep(inst);
                self.reveal(&self.editor.insts[inst].results.clone());
            }
        }
        false
    }

    fn fold(&mut self, inst: Inst, op: Op, args: &[Value]) -> bool {
        let result = self.editor.insts[inst].results[0];
        let mut args = Values::from(args);
        if op.is_commutative() && self.editor.is_literal(args[0]) {
            args.swap(0, 1);
        }
        self.editor.because(|| "What is known of the operands gives this value more simply".into());
        let to = self.editor.ty(result);
        let known =
            self.counter_tests.get(&(op, args.clone())).map(|&truth| self.editor.boolean(truth));
        let Some(simpler) = known.or_else(|| self.editor.fold(op, &args, to)) else {
            self.editor.drop_unused_reason();
            return false;
        };
        self.may_fold_more = true;
        self.editor.replace(result, simpler);
        self.editor.erase(inst);
        true
    }

    fn share(&mut self, inst: Inst, args: Values) {
        let (kind, results) =
            (self.editor.insts[inst].kind, self.editor.insts[inst].results.clone());
        let computation = (kind, args, results.first().map(|&result| self.editor.ty(result)));
        if let Some(&earlier) = self.computed.get(&computation) {
            self.editor.because(|| "The same value was computed above".into());
            for (result, same) in
                results.into_iter().zip(self.editor.insts[earlier].results.clone())
            {
                self.editor.replace(result, same);
            }
            return self.editor.erase(inst);
        }
        self.computed.insert(computation.clone(), inst);
        self.trail.push(Scoped::Computed(computation));
        self.editor.keep(inst);
        self.reveal(&results);
    }

    fn note_exit(&mut self, inst: Inst, exit: Exit) {
        let is_target =
            |open: &&mut Open| Some(self.editor.insts[open.inst].kind) == exit.construct();
        if let Some(open) = self.around.iter_mut().rev().find(is_target) {
            let repeats = matches!(exit, Exit::Continue | Exit::NextIteration);
            if repeats { &mut open.repeats } else { &mut open.exits }.push(inst);
        }
    }
}
