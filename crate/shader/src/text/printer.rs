//! Prints a module, callees first.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};

use cranelift_entity::EntityRef;
use silscope_core::ids::{FuncId, Inst, Value};

use super::lexer::quote;
use crate::{
    Line, Listing,
    ir::{Def, Exit, Form, Function, InstData, Kind, Module, Region, Storage, Type, Var, Variable},
};

pub fn print(module: &Module) -> Listing {
    let line = |text| Line { text, function: None, inst: None };
    let globals = module.vars.values().filter(|var| var.storage != Storage::Local);
    let mut lines = Vec::from_iter(globals.map(declaration).map(line));
    for id in module.callees_first(module.functions.keys()) {
        if !lines.is_empty() {
            lines.push(line(String::new()));
        }
        Printer { module, id, function: &module.functions[id], lines: &mut lines, depth: 0 }
            .print();
    }
    Listing { lines }
}

fn declaration(var: &Variable) -> String {
    let Variable { name, ty, storage, initial } = var;
    let initial = initial.map_or(String::new(), |bits| format!(" = {}", literal(*ty, bits)));
    match storage {
        Storage::Local => format!("var ${name}: {ty}{initial}"),
        Storage::Private => format!("var @{name}: {ty}{initial}"),
        Storage::Fuel => format!("fuel @{name}"),
        Storage::Array(words) => format!("array @{name}[{words}]"),
        Storage::Input => format!("input @{name}"),
        Storage::Output => format!("output @{name}"),
    }
}

fn literal(ty: Type, bits: u128) -> String {
    let (signed, float) = (ty.scalar().signed(bits), f32::from_bits(bits as u32));
    match ty {
        Type::BOOL => (bits != 0).to_string(),
        Type::Float if !float.is_nan() => format!("{float:?}"),
        Type::Int(_) if signed.unsigned_abs() <= 1_000_000 => signed.to_string(),
        _ => format!("{bits:#x}"),
    }
}

fn join(items: impl Iterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

struct Printer<'a> {
    module: &'a Module,
    id: FuncId,
    function: &'a Function,
    lines: &'a mut Vec<Line>,
    depth: usize,
}

impl Printer<'_> {
    fn print(&mut self) {
        let function = self.function;
        let entry = if function.is_entry { "entry " } else { "" };
        let results = match join(function.results.iter().map(Type::to_string)) {
            list if list.is_empty() => list,
            list => format!(" -> {list}"),
        };
        let params = self.typed(function.params());
        self.line(None, &format!("{entry}func @{}({params}){results} {{", function.name));
        for &local in &function.locals {
            self.line(None, &format!("  {}", declaration(&self.module.vars[local])));
        }
        self.region(function.body);
        self.line(None, "}");
    }

    fn line(&mut self, inst: Option<Inst>, text: &str) {
        let text = format!("{:indent$}{text}", "", indent = 2 * self.depth);
        self.lines.push(Line { text, function: Some(self.id), inst });
    }

    fn region(&mut self, region: Region) {
        self.depth += 1;
        for &inst in &self.function.regions[region].insts {
            let data = &self.function.insts[inst];
            let results = match (data.results.len(), data.regions.len()) {
                (0, _) => String::new(),
                (_, 0) => self.list(&data.results) + " = ",
                _ => self.typed(&data.results) + " = ",
            };
            self.line(Some(inst), &(results + &self.head(data)));
            if !data.regions.is_empty() {
                self.regions(data);
                self.line(None, "}");
            }
        }
        self.depth -= 1;
    }

    fn head(&self, data: &InstData) -> String {
        let (function, args) = (self.function, &data.args[..]);
        let list = self.list(args);
        let last_type = || function.ty(args[args.len() - 1]);
        match data.kind {
            Kind::Pure(op) => match op.form() {
                Form::Float | Form::FloatTest => format!("{} {list}", op.name()),
                Form::Conversion => {
                    let to = function.ty(data.results[0]);
                    format!("{} {} {list} to {to}", op.name(), last_type())
                }
                _ => format!("{} {} {list}", op.name(), last_type()),
            },
            Kind::Load(var) => format!("load {}", self.place(var, args)),
            Kind::Store(var) => {
                format!("store {}, {}", self.place(var, args), self.value(args[args.len() - 1]))
            }
            Kind::Call(callee) => format!("call @{}({list})", self.module.functions[callee].name),
            Kind::TrapIf(trap) => {
                format!("trap_if {list}, {}", quote(&self.module.traps[trap].message))
            }
            Kind::Lane => "lane".into(),
            Kind::If => format!("if {list} {{"),
            Kind::Switch => format!("switch {} {list} {{", last_type()),
            Kind::Loop => self.loop_head(data),
            Kind::Exit(exit) => format!("{} {list}", exit.name()).trim_end().into(),
        }
    }

    fn loop_head(&self, data: &InstData) -> String {
        let start = |(&param, &arg)| format!("{} = {}", self.typed(&[param]), self.value(arg));
        let params =
            |index| data.regions.get(index).map(|&r: &Region| &self.function.regions[r].params);
        let mut head = String::from("loop ");
        if let Some(params) = params(0).filter(|params| !params.is_empty()) {
            head += &format!("({}) ", join(params.iter().zip(&data.args).map(start)));
        }
        if let Some(params) = params(1).filter(|params| !params.is_empty()) {
            head += &format!("continuing ({}) ", self.typed(params));
        }
        head + "{"
    }

    fn regions(&mut self, data: &InstData) {
        let function = self.function;
        if data.kind == Kind::Switch {
            self.depth += 1;
            for &arm in &data.regions {
                match join(function.regions[arm].cases.iter().map(u32::to_string)) {
                    cases if cases.is_empty() => self.line(None, "default {"),
                    cases => self.line(None, &format!("case {cases} {{")),
                }
                self.region(arm);
                self.line(None, "}");
            }
            self.depth -= 1;
            return;
        }
        self.region(data.regions[0]);
        let Some(&second) = data.regions.get(1) else { return };
        let first_kind = function.insts[function.regions[second].insts[0]].kind;
        match data.kind {
            Kind::If if data.results.is_empty() && first_kind == Kind::Exit(Exit::If) => return,
            Kind::If => self.line(None, "} else {"),
            _ => self.line(None, "} continuing {"),
        }
        self.region(second);
    }

    fn place(&self, var: Var, args: &[Value]) -> String {
        let Variable { name, storage, .. } = &self.module.vars[var];
        match storage {
            Storage::Local => format!("${name}"),
            _ if storage.is_indexed() => format!("@{name}[{}]", self.value(args[0])),
            _ => format!("@{name}"),
        }
    }

    fn list(&self, values: &[Value]) -> String {
        join(values.iter().map(|&value| self.value(value)))
    }

    fn typed(&self, values: &[Value]) -> String {
        join(values.iter().map(|&v| format!("{}: {}", self.value(v), self.function.ty(v))))
    }

    fn value(&self, value: Value) -> String {
        let data = &self.function.values[value];
        match (data.def, &data.name) {
            (Def::Constant(bits), _) => literal(data.ty, bits),
            (Def::Undef, _) => "undef".into(),
            (_, Some(name)) => format!("%{name}"),
            // Parsed text may have taken this number as a name.
            _ => match value.index().to_string() {
                number if self.function.has_name(&number) => format!("%.{number}"),
                number => format!("%{number}"),
            },
        }
    }
}
