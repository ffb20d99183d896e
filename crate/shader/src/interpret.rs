//! Runs one call of a shader module, at any stage between structuring and SPIR-V.

use alloc::{vec, vec::Vec};

use cranelift_entity::{EntityRef, SecondaryMap};
use silscope_core::{
    diagnostic::{Diagnostic, Span},
    ids::{FuncId, Inst, Value},
    interpret::{Answer, Call, Trap},
};
use smallvec::SmallVec;

use crate::{
    ir::{Exit, Function, InstData, Kind, Module, Region, Storage, Var},
    layout::{self, Layout},
    limits::MAX_FUEL,
};

/// The instructions that one call may execute: a few seconds' worth.
const MAX_STEPS: u64 = 200_000_000;

type Bits = SmallVec<[u128; 4]>;

pub fn interpret(module: &Module, call: &Call) -> Result<Answer, Diagnostic> {
    let kernel = module.kernel()?;
    let layout = Layout::of(module);
    let signature = &layout.signature;
    if call.arguments.len() != signature.parameters.len() {
        return Err(Diagnostic::error(Span::default(), "the call does not fit the kernel"));
    }
    let mut machine = Machine::new(module, layout.output_words());
    let mut words = Vec::new();
    layout::encode(&signature.parameters, &call.arguments, &mut words);

    let output = module.find_global(Storage::Output);
    if let Some((entry, output)) = module.entry_point().zip(output) {
        if let Some(input) = module.find_global(Storage::Input) {
            machine.memory[input] =
                [1, MAX_FUEL].into_iter().chain(words).map(u128::from).collect();
        }
        return Ok(machine.run(entry, &[]).err().unwrap_or_else(|| {
            layout.answer(&Vec::from_iter(machine.memory[output].iter().map(|&word| word as u32)))
        }));
    }

    // Going through words makes it all the same whether a pass has split the kernel's integers.
    let function = &module.functions[kernel];
    let mut words = words.into_iter();
    let mut gather =
        |count| (0..count).zip(&mut words).map(|(n, w)| u128::from(w) << (32 * n)).sum();
    let args: Bits = function.params().iter().map(|&p| gather(function.ty(p).words())).collect();
    Ok(match machine.run(kernel, &args) {
        Err(answer) => answer,
        Ok(results) => {
            let fuel = module.find_global(Storage::Fuel);
            let mut lane = vec![fuel.map_or(1, |fuel| machine.memory[fuel][0] as u32)];
            for (ty, bits) in function.results.iter().zip(results) {
                lane.extend((0..ty.words()).map(|word| (bits >> (32 * word)) as u32));
            }
            layout.answer(&lane)
        }
    })
}

/// A place in a region that is running.
struct Cursor {
    function: FuncId,
    /// The construct that owns the region, unless it is the function's body.
    construct: Option<Inst>,
    region: Region,
    next: usize,
}

struct Machine<'a> {
    module: &'a Module,
    /// Without recursion, each function needs only one set of values and locals.
    values: SecondaryMap<FuncId, Vec<u128>>,
    memory: SecondaryMap<Var, Vec<u128>>,
    stack: Vec<Cursor>,
}

impl<'a> Machine<'a> {
    fn new(module: &'a Module, output_words: usize) -> Self {
        let mut memory = SecondaryMap::new();
        for (var, variable) in module.vars.iter() {
            memory[var] = match variable.storage {
                Storage::Array(words) => vec![0; words as usize],
                Storage::Output => vec![0; output_words],
                Storage::Fuel => vec![MAX_FUEL.into()],
                _ => vec![variable.initial.unwrap_or(0)],
            };
        }
        let mut values = SecondaryMap::new();
        for (id, function) in module.functions.iter() {
            values[id] = function.values.keys().map(|v| function.bits(v).unwrap_or(0)).collect();
        }
        Self { module, values, memory, stack: Vec::new() }
    }

    /// Gives the function's results, or the answer that stopped it.
    fn run(&mut self, function: FuncId, args: &[u128]) -> Result<Bits, Answer> {
        self.call(function, args);
        for _ in 0..MAX_STEPS {
            let Some(cursor) = self.stack.last_mut() else { break };
            let (id, function) = (cursor.function, &self.module.functions[cursor.function]);
            let inst = function.regions[cursor.region].insts[cursor.next];
            cursor.next += 1;
            let data = &function.insts[inst];
            let args: Bits = data.args.iter().map(|arg| self.values[id][arg.index()]).collect();
            match data.kind {
                Kind::Exit(Exit::Return) => {
                    if self.leave_function(&args) {
                        return Ok(args);
                    }
                }
                Kind::Exit(Exit::Unreachable) => return Err(Answer::Trap(Trap::unreachable())),
                Kind::Exit(exit) => self.exit(id, exit, &args),
                Kind::TrapIf(trap) if args[0] != 0 => {
                    return Err(Answer::Trap(self.module.traps[trap].clone()));
                }
                Kind::If | Kind::Switch | Kind::Loop => {
                    self.enter(id, Some(inst), chosen_region(function, data, &args), &args);
                }
                _ => self.execute(id, data, &args),
            }
        }
        Err(Answer::OutOfFuel)
    }

    fn execute(&mut self, id: FuncId, data: &InstData, args: &[u128]) {
        let function = &self.module.functions[id];
        let result = match data.kind {
            Kind::Pure(op) => {
                let from = function.ty(data.args[args.len() - 1]);
                op.evaluate(from, function.ty(data.results[0]), args)
            }
            Kind::Load(var) => *self.cell(var, args),
            Kind::Store(var) => {
                let (index, value) = args.split_at(args.len() - 1);
                *self.cell(var, index) = value[0];
                return;
            }
            Kind::Call(callee) => return self.call(callee, args),
            _ => 0,
        };
        self.assign(id, &data.results, &[result]);
    }

    /// An index out of bounds means the last element, as WGSL allows.
    fn cell(&mut self, var: Var, index: &[u128]) -> &mut u128 {
        let cells = &mut self.memory[var];
        let index = index.first().map_or(0, |&index| index.min(cells.len() as u128 - 1));
        &mut cells[index as usize]
    }

    fn assign(&mut self, function: FuncId, values: &[Value], bits: &[u128]) {
        for (value, &bits) in values.iter().zip(bits) {
            self.values[function][value.index()] = bits;
        }
    }

    fn call(&mut self, id: FuncId, args: &[u128]) {
        let function = &self.module.functions[id];
        for &local in &function.locals {
            self.memory[local][0] = self.module.vars[local].initial.unwrap_or(0);
        }
        self.enter(id, None, function.body, args);
    }

    fn enter(&mut self, function: FuncId, construct: Option<Inst>, region: Region, args: &[u128]) {
        self.assign(function, &self.module.functions[function].regions[region].params, args);
        self.stack.push(Cursor { function, construct, region, next: 0 });
    }

    /// Tells whether that was the outermost function.
    fn leave_function(&mut self, results: &[u128]) -> bool {
        while self.stack.pop().is_some_and(|cursor| cursor.construct.is_some()) {}
        let Some(caller) = self.stack.last() else { return true };
        let function = &self.module.functions[caller.function];
        let call = function.regions[caller.region].insts[caller.next - 1];
        self.assign(caller.function, &function.insts[call].results, results);
        false
    }

    fn exit(&mut self, id: FuncId, exit: Exit, args: &[u128]) {
        let function = &self.module.functions[id];
        while let Some(construct) = self.stack.pop().and_then(|cursor| cursor.construct) {
            let InstData { kind, regions, results, .. } = &function.insts[construct];
            if Some(*kind) == exit.construct() {
                return match exit {
                    Exit::Continue => {
                        self.enter(id, Some(construct), regions[regions.len() - 1], args)
                    }
                    Exit::NextIteration => self.enter(id, Some(construct), regions[0], args),
                    _ => self.assign(id, results, args),
                };
            }
        }
    }
}

fn chosen_region(function: &Function, data: &InstData, args: &[u128]) -> Region {
    match data.kind {
        Kind::If => data.regions[usize::from(args[0] == 0)],
        Kind::Switch => {
            let selects = |arm: &Region| function.regions[*arm].cases.contains(&(args[0] as u32));
            data.regions
                .iter()
                .copied()
                .find(selects)
                .unwrap_or(data.regions[data.regions.len() - 1])
        }
        _ => data.regions[0],
    }
}
