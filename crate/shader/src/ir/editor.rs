//! The one way to change a function. It logs each change under the reason given last.
//!
//! There are no use lists. A pass takes a region's instructions out and puts each back, or something
//! in its place; since definitions come before uses, replacements are applied on the way.

use alloc::{string::String, vec::Vec};
use core::{
    mem,
    ops::{Deref, DerefMut},
};

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use silscope_core::{
    diagnostic::Span,
    history::{ChangeKind, Log},
    ids::{FuncId, Inst, Site, Value},
};

use super::{
    Def, Exit, Function, InstData, Kind, Module, Op, Region, RegionData, Storage, Type, ValueData,
    Values, Var, Variable,
};

pub(crate) struct Editor<'a> {
    pub module: &'a mut Module,
    pub id: FuncId,
    log: &'a mut Log,
    /// New instructions go to the end of this region.
    pub at: Region,
    pub origin: Option<Site>,
    pub span: Span,
    derived_from: Option<Inst>,
    replacements: SecondaryMap<Value, PackedOption<Value>>,
}

impl Deref for Editor<'_> {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.module.functions[self.id]
    }
}

impl DerefMut for Editor<'_> {
    fn deref_mut(&mut self) -> &mut Function {
        &mut self.module.functions[self.id]
    }
}

impl<'a> Editor<'a> {
    pub fn new(module: &'a mut Module, id: FuncId, log: &'a mut Log) -> Self {
        Self {
            at: module.functions[id].body,
            module,
            id,
            log,
            origin: None,
            span: Span::default(),
            derived_from: None,
            replacements: SecondaryMap::new(),
        }
    }

    pub fn because(&mut self, reason: impl FnOnce() -> String) {
        self.log.begin(self.id, reason);
    }

    /// Takes back the last reason if nothing was changed for it.
    pub fn drop_unused_reason(&mut self) {
        self.log.rewrites.pop_if(|rewrite| rewrite.changes.is_empty());
    }

    pub fn record(&mut self, inst: Inst, kind: ChangeKind) {
        self.log.record(inst, kind);
    }

    /// What is created from now on derives from this instruction.
    pub fn derive_from(&mut self, inst: Inst) {
        (self.origin, self.span) = (self.insts[inst].origin, self.insts[inst].span);
        self.derived_from = Some(inst);
    }

    /// Empties a region, and moves there to fill it again.
    pub fn take(&mut self, region: Region) -> Vec<Inst> {
        self.at = region;
        mem::take(&mut self.regions[region].insts)
    }

    /// Puts an existing instruction at the end of the current region.
    pub fn keep(&mut self, inst: Inst) {
        let at = self.at;
        self.regions[at].insts.push(inst);
    }

    /// Logs that an instruction is not put back.
    pub fn erase(&mut self, inst: Inst) {
        self.record(inst, ChangeKind::Erased);
        for region in self.insts[inst].regions.clone() {
            for inner in mem::take(&mut self.regions[region].insts) {
                self.erase(inner);
            }
        }
    }

    pub fn replace(&mut self, old: Value, new: Value) {
        self.replacements[old] = new.into();
        if let Def::Result(inst) = self.values[old].def {
            let by = if let Def::Result(by) = self.values[new].def { Some(by) } else { None };
            self.record(inst, ChangeKind::Replaced { by });
        }
        if self.values[new].name.is_none() && !self.is_literal(new) {
            self.values[new].name = self.values[old].name.take();
        }
    }

    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(next) = self.replacements[value].expand() {
            value = next;
        }
        value
    }

    /// Applies the replacements so far to an instruction's operands, and gives them.
    pub fn resolve_args(&mut self, inst: Inst) -> Values {
        let args: Values = self.insts[inst].args.iter().map(|&arg| self.resolve(arg)).collect();
        self.insts[inst].args.clone_from(&args);
        args
    }

    pub fn new_region(&mut self) -> Region {
        self.regions.push(RegionData::default())
    }

    pub fn new_value(&mut self, ty: Type, def: Def) -> Value {
        self.values.push(ValueData { ty, def, name: None })
    }

    pub fn add_param(&mut self, region: Region, ty: Type) -> Value {
        let value = self.new_value(ty, Def::Param);
        self.regions[region].params.push(value);
        value
    }

    /// Adds a parameter to the function.
    pub fn named_param(&mut self, name: &str, ty: Type) -> Value {
        let param = self.add_param(self.body, ty);
        self.name(param, name);
        param
    }

    pub fn add_result(&mut self, inst: Inst, ty: Type) -> Value {
        let value = self.new_value(ty, Def::Result(inst));
        self.insts[inst].results.push(value);
        value
    }

    pub fn add_local(&mut self, name: &str, ty: Type, initial: Option<u128>) -> Var {
        let name = self.local_names.fresh(name);
        let var = self.module.vars.push(Variable { name, ty, storage: Storage::Local, initial });
        self.locals.push(var);
        var
    }

    /// A variable that is about to be promoted. The values that replace it take its name.
    pub fn add_temporary(&mut self, name: Option<&str>, ty: Type) -> Var {
        let name = name.unwrap_or_default().into();
        self.module.vars.push(Variable { name, ty, storage: Storage::Local, initial: None })
    }

    pub fn keep_as_local(&mut self, temporary: Var) {
        let wish = mem::take(&mut self.module.vars[temporary].name);
        self.module.vars[temporary].name = self.local_names.fresh(&wish);
        self.locals.push(temporary);
    }

    /// Names a value, unless it has a name or is a literal.
    pub fn name(&mut self, value: Value, wish: &str) {
        if self.values[value].name.is_none() && !self.is_literal(value) && !wish.is_empty() {
            self.values[value].name = Some(self.names.fresh(wish));
        }
    }

    /// A constant, or `undef` for `None`.
    pub fn literal(&mut self, ty: Type, bits: Option<u128>) -> Value {
        let bits = bits.map(|bits| bits & ty.mask());
        if let Some(&value) = self.constants.get(&(ty, bits)) {
            return value;
        }
        let value = self.new_value(ty, bits.map_or(Def::Undef, Def::Constant));
        self.constants.insert((ty, bits), value);
        value
    }

    pub fn constant(&mut self, ty: Type, bits: u128) -> Value {
        self.literal(ty, Some(bits))
    }

    pub fn word(&mut self, bits: u32) -> Value {
        self.constant(Type::WORD, bits.into())
    }

    pub fn boolean(&mut self, truth: bool) -> Value {
        self.constant(Type::BOOL, truth.into())
    }

    pub fn undefs(&mut self, types: &[Type]) -> Values {
        types.iter().map(|&ty| self.literal(ty, None)).collect()
    }

    /// Appends an instruction that has no results yet.
    pub fn push(&mut self, kind: Kind, args: &[Value]) -> Inst {
        let (origin, span) = (self.origin, self.span);
        let (results, regions) = Default::default();
        let inst =
            self.insts.push(InstData { kind, args: args.into(), results, regions, origin, span });
        self.keep(inst);
        let from = self.derived_from.map(|inst| Site { function: self.id, inst });
        self.record(inst, ChangeKind::Created { from });
        inst
    }

    /// Appends an instruction with results of these types.
    pub fn emit(&mut self, kind: Kind, args: &[Value], results: &[Type]) -> Values {
        let inst = self.push(kind, args);
        results.iter().map(|&ty| self.add_result(inst, ty)).collect()
    }

    /// Appends a construct with empty regions.
    pub fn construct(&mut self, kind: Kind, args: &[Value], regions: usize) -> Inst {
        let inst = self.push(kind, args);
        self.insts[inst].regions = (0..regions).map(|_| self.new_region()).collect();
        inst
    }

    pub fn exit(&mut self, exit: Exit, values: &[Value]) {
        self.push(Kind::Exit(exit), values);
    }

    /// Appends `if condition { exit values }`.
    pub fn exit_when(&mut self, condition: Value, exit: Exit, values: &[Value]) {
        let (test, after) = (self.construct(Kind::If, &[condition], 2), self.at);
        self.at = self.insts[test].regions[0];
        self.exit(exit, values);
        self.at = self.insts[test].regions[1];
        self.exit(Exit::If, &[]);
        self.at = after;
    }

    /// Leaves a construct, with `undef` for each result, when the condition holds.
    pub fn abandon_when(&mut self, condition: Value, construct: Inst) {
        let types = self.types(&self.insts[construct].results);
        let values = self.undefs(&types);
        self.exit_when(condition, Exit::from(self.insts[construct].kind), &values);
    }

    pub fn load(&mut self, var: Var, index: Option<Value>) -> Value {
        let ty = self.module.vars[var].ty;
        self.emit(Kind::Load(var), index.as_slice(), &[ty])[0]
    }

    pub fn store(&mut self, var: Var, value: Value) {
        self.push(Kind::Store(var), &[value]);
    }

    /// Appends an operation, unless something simpler gives the same value.
    pub fn convert(&mut self, op: Op, args: &[Value], to: Type) -> Value {
        let mut args = Values::from(args);
        if op.is_commutative() && self.is_literal(args[0]) {
            args.swap(0, 1);
        }
        self.fold(op, &args, to).unwrap_or_else(|| self.emit(Kind::Pure(op), &args, &[to])[0])
    }

    pub fn op(&mut self, op: Op, args: &[Value]) -> Value {
        let to = op.result(self.ty(args[args.len() - 1]));
        self.convert(op, args, to)
    }

    /// An operation whose second operand is a constant.
    pub fn op_with(&mut self, op: Op, value: Value, bits: u128) -> Value {
        let constant = self.constant(self.ty(value), bits);
        self.op(op, &[value, constant])
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.op(Op::Not, &[value])
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.op(Op::Select, &[condition, then, otherwise])
    }

    /// Truncates or reinterprets a value, or extends it with `extend`.
    pub fn resize(&mut self, extend: Op, value: Value, to: Type) -> Value {
        let op = match (self.ty(value), to) {
            (from, _) if from == to => return value,
            (Type::Int(from), Type::Int(to)) if from < to => extend,
            (Type::Int(_), Type::Int(_)) => Op::Trunc,
            _ => Op::Bitcast,
        };
        self.convert(op, &[value], to)
    }

    /// Converts between a word and a `bool` or `f32`, with operations that WebGPU has.
    pub fn resize_natively(&mut self, value: Value, to: Type) -> Value {
        match (self.ty(value), to) {
            (Type::BOOL, Type::WORD) => {
                let (one, zero) = (self.word(1), self.word(0));
                self.select(value, one, zero)
            }
            (Type::WORD, Type::BOOL) => self.op_with(Op::Ne, value, 0),
            _ => self.resize(Op::ZExt, value, to),
        }
    }
}
