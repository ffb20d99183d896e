//! `emulate-integers`: leaves only the integers that WebGPU has, `bool` and `i32`.
//!
//! Any other integer becomes 32-bit words, lowest first, with zeros above its width.
//!
//! ```text
//! %s = add i64 %a, %b        %s_lo = add i32 %a_lo, %b_lo
//!                            %carry = ult i32 %s_lo, %a_lo
//!                            %s_hi = add i32 (add i32 %a_hi, %b_hi), (select i32 %carry, 1, 0)
//! ```

mod expand;
mod words;

use alloc::{format, string::String, vec::Vec};
use core::{iter, mem};

use cranelift_entity::{EntityRef, SecondaryMap};
use hashbrown::HashMap;
use silscope_core::{
    history::{ChangeKind, Log},
    ids::{FuncId, Inst, Value},
};

use self::words::{Wide, Words};
use crate::ir::{Def, Editor, Kind, Module, Op, Region, Storage, Type, Values, Var};

pub fn emulate_integers(module: &mut Module, log: &mut Log) {
    let mut vars = HashMap::new();
    for var in module.vars.keys() {
        if module.vars[var].storage == Storage::Private {
            split_var(module, var, &mut vars, |module, name| {
                module.add_global(name, Type::WORD, Storage::Private)
            });
        }
    }
    // The list of functions grows while helpers are linked.
    let mut next = 0;
    while next < module.functions.len() {
        let editor = Editor::new(module, FuncId::new(next), log);
        Splitter { editor, vars: &mut vars, parts: SecondaryMap::new() }.function();
        next += 1;
    }
}

fn part_types(ty: Type) -> impl Iterator<Item = Type> {
    iter::repeat_n(if ty.is_native() { ty } else { Type::WORD }, ty.words())
}

fn part_name(name: &str, index: usize, count: usize) -> String {
    match count {
        2 => format!("{name}_{}", ["lo", "hi"][index]),
        _ => format!("{name}_w{index}"),
    }
}

/// The variable itself holds the lowest word, and new ones hold the others.
fn split_var(
    module: &mut Module,
    var: Var,
    vars: &mut HashMap<Var, Vec<Var>>,
    mut add: impl FnMut(&mut Module, &str) -> Var,
) {
    let whole = module.vars[var].clone();
    if whole.ty.is_native() {
        return;
    }
    let count = whole.ty.words();
    let upper = (1..count).map(|index| add(module, &part_name(&whole.name, index, count)));
    let parts = Vec::from_iter(iter::once(var).chain(upper));
    for (index, &part) in parts.iter().enumerate() {
        module.vars[part].ty = Type::WORD;
        module.vars[part].initial =
            whole.initial.map(|bits| bits >> (32 * index) & Type::WORD.mask());
    }
    vars.insert(var, parts);
}

struct Splitter<'a, 'b> {
    editor: Editor<'a>,
    vars: &'b mut HashMap<Var, Vec<Var>>,
    /// What stands for each value that is replaced.
    parts: SecondaryMap<Value, Values>,
}

impl Splitter<'_, '_> {
    fn function(&mut self) {
        let id = self.editor.id;
        for var in self.editor.locals.clone() {
            split_var(self.editor.module, var, self.vars, |module, name| {
                Editor::new(module, id, &mut Log::default()).add_local(name, Type::WORD, None)
            });
        }
        self.editor.results = self.editor.results.iter().copied().flat_map(part_types).collect();
        self.region(self.editor.body);
    }

    fn region(&mut self, region: Region) {
        let params = mem::take(&mut self.editor.regions[region].params);
        self.editor.regions[region].params = self.split_definitions(&params, Def::Param);
        for inst in self.editor.take(region) {
            self.editor.derive_from(inst);
            match self.editor.insts[inst].kind {
                Kind::Pure(op) if !self.is_native(inst, op) => self.operation(inst, op),
                Kind::Load(var) | Kind::Store(var) if self.vars.contains_key(&var) => {
                    self.access(inst, var);
                }
                _ => self.pass_parts(inst),
            }
            self.editor.at = region;
        }
    }

    fn parts(&mut self, value: Value) -> Values {
        let (ty, bits) = (self.editor.ty(value), self.editor.bits(value));
        if !self.parts[value].is_empty() {
            self.parts[value].clone()
        } else if ty.is_native() {
            [value].into_iter().collect()
        } else {
            let word =
                |index| self.editor.literal(Type::WORD, bits.map(|bits| bits >> (32 * index)));
            (0..ty.words()).map(word).collect()
        }
    }

    fn define(&mut self, whole: Value, parts: Values) {
        let count = parts.len();
        if count == 1
            && self.editor.values[parts[0]].name.is_none()
            && !self.editor.is_literal(parts[0])
        {
            self.editor.values[parts[0]].name = self.editor.values[whole].name.take();
        } else if let Some(name) = self.editor.values[whole].name.clone() {
            for (index, &part) in parts.iter().enumerate() {
                self.editor.name(part, &part_name(&name, index, count));
            }
        }
        self.parts[whole] = parts;
    }

    fn split_definitions(&mut self, values: &[Value], def: Def) -> Values {
        let mut all = Values::new();
        for &value in values {
            let ty = self.editor.ty(value);
            if !ty.is_native() {
                let parts = part_types(ty).map(|ty| self.editor.new_value(ty, def)).collect();
                self.define(value, parts);
            }
            all.extend(self.parts(value));
        }
        all
    }

    /// For an instruction that only hands values on.
    fn pass_parts(&mut self, inst: Inst) {
        let data = self.editor.insts[inst].clone();
        let mut types = data.args.iter().chain(&data.results).map(|&value| self.editor.ty(value));
        if let Some(ty) = types.find(|ty| !ty.is_native()) {
            self.editor.because(|| format!("An {ty} travels as {}", describe_words(ty)));
            self.editor.record(inst, ChangeKind::Modified);
        }
        self.editor.insts[inst].args = data.args.iter().flat_map(|&arg| self.parts(arg)).collect();
        self.editor.insts[inst].results = self.split_definitions(&data.results, Def::Result(inst));
        self.editor.keep(inst);
        data.regions.into_iter().for_each(|region| self.region(region));
    }

    fn access(&mut self, inst: Inst, var: Var) {
        self.editor.because(|| "The variable is kept as 32-bit words".into());
        let (homes, data) = (self.vars[&var].clone(), self.editor.insts[inst].clone());
        if let [loaded] = data.results[..] {
            let parts = homes.into_iter().map(|home| self.editor.load(home, None)).collect();
            self.define(loaded, parts);
        } else {
            for (home, part) in homes.into_iter().zip(self.parts(data.args[0])) {
                self.editor.store(home, part);
            }
        }
        self.editor.erase(inst);
    }

    /// The last operand's type, and the result's.
    fn types(&self, inst: Inst) -> (Type, Type) {
        let data = &self.editor.insts[inst];
        (self.editor.ty(data.args[data.args.len() - 1]), self.editor.ty(data.results[0]))
    }

    fn is_native(&self, inst: Inst, op: Op) -> bool {
        let (from, to) = self.types(inst);
        op.is_native(from, to)
    }

    fn operation(&mut self, inst: Inst, op: Op) {
        let (from, to) = self.types(inst);
        self.editor.because(|| match if from.is_native() { to } else { from } {
            ty if ty.is_native() => format!("WebGPU has no exact `{}` on {from}", op.name()),
            ty => format!(
                "WebGPU has no {ty}, so this `{}` works on {}",
                op.name(),
                describe_words(ty)
            ),
        });
        let data = self.editor.insts[inst].clone();
        let args = Vec::from_iter(data.args.iter().map(|&arg| self.parts(arg)));
        let parts = if op == Op::Select {
            let pairs = args[1].iter().zip(&args[2]);
            pairs.map(|(&a, &b)| self.editor.select(args[0][0], a, b)).collect()
        } else {
            let mut words = Words { editor: &mut self.editor };
            let operands = Vec::from_iter(args.iter().map(|parts| words.operand(parts, from)));
            let Wide { words: parts, .. } = words.expand(op, &operands, from, to);
            match to {
                Type::BOOL => {
                    parts.iter().map(|&part| self.editor.resize_natively(part, to)).collect()
                }
                _ => parts,
            }
        };
        let by = parts.iter().find_map(|&part| match self.editor.values[part].def {
            Def::Result(by) => Some(by),
            _ => None,
        });
        self.editor.record(inst, ChangeKind::Replaced { by });
        self.editor.erase(inst);
        self.define(data.results[0], parts);
    }
}

fn describe_words(ty: Type) -> String {
    match ty.words() {
        1 => "the low bits of a 32-bit word".into(),
        count => format!("{count} words of 32 bits"),
    }
}
