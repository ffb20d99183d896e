//! Checks structure, scopes and types, so that passes can trust them.

use alloc::{format, string::String, vec::Vec};

use cranelift_entity::SecondaryMap;
use hashbrown::HashSet;
use silscope_core::{
    diagnostic::Diagnostic,
    ids::{Inst, Value},
};

use crate::ir::{Exit, Function, InstData, Kind, Module, Op, Region, Storage, Type, Var};

pub fn validate(module: &Module) -> Result<(), Diagnostic> {
    for function in module.functions.values() {
        let (visible, around) = Default::default();
        let locals = function.locals.iter().copied().collect();
        let mut validator = Validator { module, function, locals, visible, around };
        validator.region(function.body).map_err(|(inst, message)| {
            let error = Diagnostic::error(function.insts[inst].span, message);
            error.note(format!("in the shader function @{}", function.name))
        })?;
    }
    Ok(())
}

type Checked = Result<(), (Inst, String)>;

/// A construct that the validator is inside.
struct Open {
    inst: Inst,
    in_continuing: bool,
    /// A `continue` was passed, so that what the body defines from here on may be skipped.
    has_continued: bool,
}

struct Validator<'a> {
    module: &'a Module,
    function: &'a Function,
    locals: HashSet<Var>,
    visible: SecondaryMap<Value, bool>,
    around: Vec<Open>,
}

fn require(holds: bool, message: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(message.into()) }
}

impl Validator<'_> {
    fn region(&mut self, region: Region) -> Checked {
        let defined = self.open_region(region)?;
        self.hide(&defined);
        Ok(())
    }

    fn hide(&mut self, values: &[Value]) {
        values.iter().for_each(|&value| self.visible[value] = false);
    }

    /// Gives the values that stay visible: those defined before any `continue` of a loop's body.
    fn open_region(&mut self, region: Region) -> Result<Vec<Value>, (Inst, String)> {
        let data = &self.function.regions[region];
        let (mut early, mut late) = (data.params.to_vec(), Vec::new());
        early.iter().for_each(|&param| self.visible[param] = true);
        for (index, &inst) in data.insts.iter().enumerate() {
            let data_of_inst = &self.function.insts[inst];
            let is_exit = matches!(data_of_inst.kind, Kind::Exit(_));
            let message = if is_exit {
                "nothing may follow an exit"
            } else {
                "a region must end with an exit"
            };
            require(is_exit == (index + 1 == data.insts.len()), message)
                .and_then(|()| self.instruction(data_of_inst))
                .map_err(|message| (inst, message))?;
            self.construct(inst)?;
            let is_late = self.around.last().is_some_and(|open| open.has_continued);
            if is_late { &mut late } else { &mut early }.extend(&data_of_inst.results);
            data_of_inst.results.iter().for_each(|&result| self.visible[result] = true);
        }
        self.hide(&late);
        Ok(early)
    }

    fn construct(&mut self, inst: Inst) -> Checked {
        let data = &self.function.insts[inst];
        let open = |in_continuing| Open { inst, in_continuing, has_continued: false };
        if let (Kind::Loop, &[body, continuing]) = (data.kind, &data.regions[..]) {
            self.around.push(open(false));
            let shared = self.open_region(body)?;
            self.around.pop();
            self.around.push(open(true));
            self.region(continuing)?;
            self.around.pop();
            self.hide(&shared);
            return Ok(());
        }
        for &region in &data.regions {
            self.around.push(open(false));
            self.region(region)?;
            self.around.pop();
        }
        Ok(())
    }

    fn instruction(&mut self, data: &InstData) -> Result<(), String> {
        let function = self.function;
        for &arg in &data.args {
            if !self.visible[arg] && !function.is_literal(arg) {
                let name = function.values[arg].name.as_deref().unwrap_or_default();
                return Err(format!("the operand `%{name}` is not defined on every path to here"));
            }
        }
        let (args, results) = (function.types(&data.args), function.types(&data.results));
        let (wanted_args, wanted_results) = match data.kind {
            Kind::Pure(op) => return operation(op, &args, &results),
            Kind::Load(var) => (self.index(var)?, [self.module.vars[var].ty].into()),
            Kind::Store(var) => {
                let variable = &self.module.vars[var];
                require(variable.storage != Storage::Input, "the input cannot be written")?;
                ([self.index(var)?, [variable.ty].into()].concat(), Vec::new())
            }
            Kind::Call(callee) => {
                let callee = &self.module.functions[callee];
                require(!callee.is_entry, "an entry point cannot be called")?;
                (callee.types(callee.params()), callee.results.clone())
            }
            Kind::TrapIf(_) => ([Type::BOOL].into(), Vec::new()),
            Kind::Lane => {
                require(function.is_entry, "only an entry point knows its lane")?;
                (Vec::new(), [Type::WORD].into())
            }
            Kind::If => ([Type::BOOL].into(), results.clone()),
            Kind::Switch => return self.switch(data),
            Kind::Loop => {
                (function.types(&function.regions[data.regions[0]].params), results.clone())
            }
            Kind::Exit(exit) => (self.exit(exit)?, Vec::new()),
        };
        same_types("operands", &args, &wanted_args)?;
        same_types("results", &results, &wanted_results)
    }

    /// The types of the operands that say which part of a variable is meant.
    fn index(&self, var: Var) -> Result<Vec<Type>, String> {
        let storage = self.module.vars[var].storage;
        let is_known = storage != Storage::Local || self.locals.contains(&var);
        require(is_known, "this function has no such variable")?;
        Ok(Vec::from_iter(storage.is_indexed().then_some(Type::WORD)))
    }

    fn switch(&self, data: &InstData) -> Result<(), String> {
        let is_small = matches!(self.function.ty(data.args[0]), Type::Int(2..=32));
        require(is_small, "a `switch` takes an integer of 2 to 32 bits")?;
        let mut seen = HashSet::new();
        let mut cases = data.regions.iter().flat_map(|&arm| &self.function.regions[arm].cases);
        require(cases.all(|&case| seen.insert(case)), "a number is in two cases")
    }

    /// Gives the types that the exit must pass.
    fn exit(&mut self, exit: Exit) -> Result<Vec<Type>, String> {
        let (function, name) = (self.function, exit.name());
        for (crossed, open) in self.around.iter_mut().rev().enumerate() {
            let kind = function.insts[open.inst].kind;
            if open.in_continuing && !(exit == Exit::NextIteration && crossed == 0) {
                return Err(format!("`{name}` cannot leave a `continuing` region"));
            }
            if exit.construct() == Some(kind) {
                let is_placed = exit != Exit::NextIteration || open.in_continuing;
                require(is_placed, "only a `continuing` region ends with `next_iteration`")?;
                open.has_continued |= exit == Exit::Continue;
                return Ok(function.types(function.receivers(exit, open.inst)));
            }
            let may_cross = match exit {
                Exit::If | Exit::NextIteration => false,
                Exit::Switch | Exit::Loop => kind == Kind::If,
                Exit::Continue | Exit::Return | Exit::Unreachable => true,
            };
            if !may_cross {
                return Err(format!("`{name}` cannot cross the construct that it is in"));
            }
        }
        match exit {
            Exit::Return => Ok(function.results.clone()),
            Exit::Unreachable => Ok(Vec::new()),
            _ => Err(format!("`{name}` has no construct to leave")),
        }
    }
}

fn operation(op: Op, args: &[Type], results: &[Type]) -> Result<(), String> {
    let (Some(&from), &[to]) = (args.last(), results) else {
        return Err("an operation has operands and one result".into());
    };
    let first = if op == Op::Select { Type::BOOL } else { from };
    same_types("operands", args, &[first, from, from][..op.arity()])?;
    require(op.accepts(from, to), &format!("`{}` cannot make `{to}` from `{from}`", op.name()))
}

fn same_types(what: &str, found: &[Type], wanted: &[Type]) -> Result<(), String> {
    let list = |types: &[Type]| Vec::from_iter(types.iter().map(|ty| format!("{ty}"))).join(", ");
    if found == wanted {
        return Ok(());
    }
    Err(format!("expected the {what} ({}), found ({})", list(wanted), list(found)))
}
