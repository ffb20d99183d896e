//! Turns temporaries into SSA values: what a construct stores becomes one of its results.

use alloc::vec::Vec;

use hashbrown::HashMap;
use silscope_core::{
    history::ChangeKind,
    ids::{Inst, Value},
};

use crate::ir::{Editor, Exit, Function, Kind, Region, Var};

/// A variable that is first mentioned inside a loop must be dead at the start of each iteration.
pub fn promote(editor: &mut Editor, vars: &[Var]) {
    let mut survey = Survey {
        slots: vars.iter().map(|&var| Slot::new(var)).collect(),
        index: vars.iter().enumerate().map(|(index, &var)| (var, index)).collect(),
        ..Survey::default()
    };
    survey.region(editor, editor.body, &mut Vec::new());
    let (trail, around) = Default::default();
    let mut promoter = Promoter { editor, survey, trail, around };
    promoter.region(promoter.editor.body);
}

/// What is known of one variable. Positions count instructions in the order of the text.
struct Slot {
    var: Var,
    first_mention: u32,
    last_load: u32,
    /// How many of the loops around the current point carry it between iterations.
    carriers: u32,
    value: Option<Value>,
}

impl Slot {
    fn new(var: Var) -> Self {
        Self { var, first_mention: u32::MAX, last_load: 0, carriers: 0, value: None }
    }
}

struct Extent {
    start: u32,
    end: u32,
    /// The slots that the construct stores to.
    stored: Vec<usize>,
}

#[derive(Default)]
struct Survey {
    slots: Vec<Slot>,
    index: HashMap<Var, usize>,
    extents: HashMap<Inst, Extent>,
    position: u32,
}

impl Survey {
    fn slot(&self, kind: Kind) -> Option<usize> {
        let (Kind::Load(var) | Kind::Store(var)) = kind else { return None };
        self.index.get(&var).copied()
    }

    fn region(&mut self, function: &Function, region: Region, stored: &mut Vec<usize>) {
        for &inst in &function.regions[region].insts {
            self.position += 1;
            let (data, start) = (&function.insts[inst], self.position);
            if let Some(index) = self.slot(data.kind) {
                let slot = &mut self.slots[index];
                slot.first_mention = slot.first_mention.min(start);
                match data.kind {
                    Kind::Load(_) => slot.last_load = start,
                    _ => stored.push(index),
                }
            } else if !data.regions.is_empty() {
                let mut inner = Vec::new();
                data.regions.iter().for_each(|&region| self.region(function, region, &mut inner));
                inner.sort_unstable();
                inner.dedup();
                stored.extend(&inner);
                self.extents.insert(inst, Extent { start, end: self.position, stored: inner });
            }
        }
    }
}

/// A construct that is being rewritten, with the slots that its exits must pass.
struct Open {
    inst: Inst,
    results: Vec<usize>,
    carried: Vec<usize>,
}

struct Promoter<'a, 'b> {
    editor: &'a mut Editor<'b>,
    survey: Survey,
    /// Earlier values of slots, to restore when a region ends.
    trail: Vec<(usize, Option<Value>)>,
    around: Vec<Open>,
}

impl Promoter<'_, '_> {
    fn region(&mut self, region: Region) {
        for inst in self.editor.take(region) {
            let (args, kind) = (self.editor.resolve_args(inst), self.editor.insts[inst].kind);
            match (kind, self.survey.slot(kind)) {
                (Kind::Load(_), Some(slot)) => {
                    let (loaded, value) = (self.editor.insts[inst].results[0], self.value(slot));
                    self.editor.replace(loaded, value);
                    self.editor.erase(inst);
                    continue;
                }
                (_, Some(slot)) => {
                    self.define(slot, args[0]);
                    self.editor.erase(inst);
                    continue;
                }
                (Kind::Exit(exit), _) => self.exit(inst, exit),
                (Kind::If | Kind::Switch | Kind::Loop, _) => self.construct(inst),
                _ => {}
            }
            self.editor.at = region;
            self.editor.keep(inst);
        }
    }

    fn value(&mut self, slot: usize) -> Value {
        let Slot { var, value, .. } = self.survey.slots[slot];
        value.unwrap_or_else(|| self.editor.literal(self.editor.module.vars[var].ty, None))
    }

    fn define(&mut self, slot: usize, value: Value) {
        let Slot { var, value: current, .. } = &mut self.survey.slots[slot];
        self.trail.push((slot, current.replace(value)));
        let name = self.editor.module.vars[*var].name.clone();
        self.editor.name(value, &name);
    }

    fn pass(&mut self, inst: Inst, slots: &[usize]) {
        for &slot in slots {
            let value = self.value(slot);
            self.editor.insts[inst].args.push(value);
        }
        if !slots.is_empty() {
            self.editor.record(inst, ChangeKind::Modified);
        }
    }

    fn exit(&mut self, inst: Inst, exit: Exit) {
        let is_target = |open: &&Open| Some(self.editor.insts[open.inst].kind) == exit.construct();
        let Some(open) = self.around.iter().rev().find(is_target) else { return };
        let repeats = matches!(exit, Exit::Continue | Exit::NextIteration);
        let slots = if repeats { &open.carried } else { &open.results }.clone();
        let (target, first) = (open.inst, self.editor.insts[inst].args.len());
        self.pass(inst, &slots);
        if repeats {
            self.name_params(target, inst, first);
        }
    }

    /// Debug information mostly names a variable's new value, and not the parameter that carries it.
    fn name_params(&mut self, repetition: Inst, exit: Inst, first: usize) {
        let params = self.editor.regions[self.editor.insts[repetition].regions[0]].params.clone();
        for (param, passed) in
            params.into_iter().zip(self.editor.insts[exit].args.clone()).skip(first)
        {
            if let Some(name) = self.editor.values[passed].name.clone() {
                self.editor.name(param, &name);
            }
        }
    }

    fn construct(&mut self, inst: Inst) {
        let Some(Extent { start, end, stored }) = self.survey.extents.remove(&inst) else { return };
        let those = |test: &dyn Fn(&Slot) -> bool| {
            Vec::from_iter(stored.iter().copied().filter(|&slot| test(&self.survey.slots[slot])))
        };
        let results = those(&|slot| slot.last_load > end || slot.carriers > 0);
        let is_loop = self.editor.insts[inst].kind == Kind::Loop;
        let carried = those(&|slot| is_loop && slot.first_mention < start);
        self.pass(inst, &carried);
        carried.iter().for_each(|&slot| self.survey.slots[slot].carriers += 1);
        self.around.push(Open { inst, results: results.clone(), carried: carried.clone() });
        for region in self.editor.insts[inst].regions.clone() {
            let mark = self.trail.len();
            for &slot in &carried {
                let ty = self.editor.module.vars[self.survey.slots[slot].var].ty;
                let param = self.editor.add_param(region, ty);
                self.define(slot, param);
            }
            self.region(region);
            for (slot, earlier) in self.trail.drain(mark..).rev() {
                self.survey.slots[slot].value = earlier;
            }
        }
        self.around.pop();
        carried.iter().for_each(|&slot| self.survey.slots[slot].carriers -= 1);
        for slot in results {
            let ty = self.editor.module.vars[self.survey.slots[slot].var].ty;
            let result = self.editor.add_result(inst, ty);
            self.editor.record(inst, ChangeKind::Modified);
            self.define(slot, result);
        }
    }
}
