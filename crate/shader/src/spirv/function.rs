//! Writes one function: constructs become blocks with merge instructions, and results become phis.

use alloc::vec::Vec;

use cranelift_entity::SecondaryMap;
use silscope_core::ids::{FuncId, Inst, Value};
use smallvec::SmallVec;
use spirv::{Op, StorageClass};

use super::{Id, Instruction, NO_FLAGS, Operand, Writer, ids, named};
use crate::ir::{Exit, Function, InstData, Kind, Region, Storage, Type, Var};

pub(super) type Ids = SmallVec<[Id; 4]>;

/// Where edges come together: a block, and each edge's source block with the values that it passes.
struct Junction {
    label: Id,
    edges: Vec<(Id, Ids)>,
}

/// A construct that the writer is inside.
struct Open {
    inst: Inst,
    kind: Kind,
    merge: Junction,
    /// A loop's continue target.
    repeat: Junction,
}

pub(super) struct FunctionWriter<'a, 'b> {
    pub writer: &'a mut Writer<'b>,
    pub function: &'b Function,
    id: FuncId,
    /// False for a function of the library that the caller's module does not have.
    is_known: bool,
    inst: Option<Inst>,
    values: SecondaryMap<Value, Id>,
    block: Id,
    around: Vec<Open>,
    /// What the last `next_iteration` passed.
    next_values: Ids,
}

pub(super) fn write(writer: &mut Writer, id: FuncId, is_known: bool) {
    let (function, (inst, values, around, next_values)) =
        (&writer.module.functions[id], Default::default());
    FunctionWriter { writer, function, id, is_known, inst, values, block: 0, around, next_values }
        .write();
}

impl FunctionWriter<'_, '_> {
    fn write(mut self) {
        let function = self.function;
        let returned = self.writer.result_type(&function.results);
        let params = function.params().iter().map(|&param| self.writer.ty(function.ty(param)));
        let types = Ids::from_iter([returned].into_iter().chain(params));
        let ty = self.writer.intern(Op::TypeFunction, None, &ids(&types));
        let id = self.compute(Op::Function, returned, &[NO_FLAGS, Operand::Id(ty)]);
        self.writer.functions[self.id] = id;
        self.writer.name(id, if function.is_entry { "run_lane" } else { &function.name });
        if function.results.len() > 1 && !self.writer.names.contains_key(&returned) {
            self.writer.name(returned, "Results");
        }
        for (&param, &ty) in function.params().iter().zip(&types[1..]) {
            self.values[param] = self.compute(Op::FunctionParameter, ty, &[]);
            if let Some(name) = &function.values[param].name {
                self.writer.name(self.values[param], name);
            }
        }
        let label = self.writer.fresh();
        self.start_block(label);
        self.variables();
        if !self.region(function.body) {
            // WGSL wants a return even where nothing can reach it.
            let null = (!function.results.is_empty())
                .then(|| self.writer.intern(Op::ConstantNull, Some(returned), &[]));
            self.return_value(null);
        }
        self.inst = None;
        self.effect(Op::FunctionEnd, &[]);
    }

    fn variables(&mut self) {
        let (module, class) = (self.writer.module, named!(StorageClass::Function));
        for &local in &self.function.locals {
            let ty = self.writer.ty(module.vars[local].ty);
            let pointer = self.writer.pointer(class.clone(), ty);
            let id = self.compute(Op::Variable, pointer, core::slice::from_ref(&class));
            self.writer.name(id, &module.vars[local].name);
            self.writer.vars.insert(local, id);
        }
        let is_private =
            |var: &Var| self.function.is_entry && module.vars[*var].storage == Storage::Private;
        let all = if self.function.is_entry { module.vars.len() } else { 0 };
        let privates = Vec::from_iter(module.vars.keys().take(all).filter(is_private));
        for &var in self.function.locals.iter().chain(&privates) {
            if let Some(bits) = module.vars[var].initial {
                let (pointer, value) =
                    (self.writer.var(var), self.literal(module.vars[var].ty, bits as u32));
                self.effect(Op::Store, &ids(&[pointer, value]));
            }
        }
    }

    fn push(&mut self, op: Op, ty: Option<Id>, result: Option<Id>, operands: &[Operand]) {
        let (function, inst) = (Some(self.id), self.inst.filter(|_| self.is_known));
        self.writer.code.push(Instruction {
            function,
            inst,
            ..Instruction::new(op, ty, result, operands)
        });
    }

    fn effect(&mut self, op: Op, operands: &[Operand]) {
        self.push(op, None, None, operands);
    }

    pub fn compute(&mut self, op: Op, ty: Id, operands: &[Operand]) -> Id {
        let id = self.writer.fresh();
        self.push(op, Some(ty), Some(id), operands);
        id
    }

    /// Makes the instruction written last stand for a value.
    fn define(&mut self, value: Value, id: Id) {
        self.values[value] = id;
        if let Some(last) = self.writer.code.last_mut() {
            last.is_value = true;
        }
        if let Some(name) = &self.function.values[value].name {
            self.writer.names.insert(id, name.clone());
        }
    }

    fn literal(&mut self, ty: Type, bits: u32) -> Id {
        // naga refuses NaN and infinity, drops the sign of zero, and prints the greatest float too large.
        if ty == Type::Float && (bits << 1 >= f32::MAX.to_bits() << 1 || bits == (-0_f32).to_bits())
        {
            let (hidden, word, float) =
                (self.writer.hidden_word(bits), self.writer.ty(Type::WORD), self.writer.ty(ty));
            let loaded = self.compute(Op::Load, word, &ids(&[hidden]));
            return self.compute(Op::Bitcast, float, &ids(&[loaded]));
        }
        self.writer.constant(ty, bits)
    }

    pub fn value(&mut self, value: Value) -> Id {
        match self.function.is_literal(value) {
            true => {
                self.literal(self.function.ty(value), self.function.bits(value).unwrap_or(0) as u32)
            }
            false => self.values[value],
        }
    }

    pub fn values(&mut self, values: &[Value]) -> Ids {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn start_block(&mut self, label: Id) {
        self.block = label;
        self.push(Op::Label, None, Some(label), &[]);
    }

    /// Tells whether the last block was ended. If not, nothing reaches its end.
    fn region(&mut self, region: Region) -> bool {
        for &inst in &self.function.regions[region].insts {
            self.inst = Some(inst);
            let data = &self.function.insts[inst];
            match data.kind {
                Kind::Exit(exit) => {
                    let values = self.values(&data.args);
                    return self.leave(exit, values);
                }
                Kind::If | Kind::Switch | Kind::Loop if !self.construct(inst, data) => {
                    return false;
                }
                Kind::If | Kind::Switch | Kind::Loop | Kind::TrapIf(_) => {}
                Kind::Pure(op) => {
                    let id = self.operation(op, &data.args, self.function.ty(data.results[0]));
                    self.define(data.results[0], id);
                }
                Kind::Load(var) | Kind::Store(var) => self.access(var, data),
                Kind::Call(callee) => self.call(callee, data),
                Kind::Lane => {
                    let word = self.writer.ty(Type::WORD);
                    let (pointer, zero) = (
                        self.writer.pointer(named!(StorageClass::Input), word),
                        self.literal(Type::WORD, 0),
                    );
                    let x = self.compute(Op::AccessChain, pointer, &ids(&[self.writer.lane, zero]));
                    let id = self.compute(Op::Load, word, &ids(&[x]));
                    self.define(data.results[0], id);
                }
            }
        }
        false
    }

    fn access(&mut self, var: Var, data: &InstData) {
        let variable = &self.writer.module.vars[var];
        let (mut pointer, ty) = (self.writer.var(var), self.writer.ty(variable.ty));
        if variable.storage.is_indexed() {
            let (class, path) = match (variable.storage, self.function.bits(data.args[0])) {
                // naga refuses a constant index that is out of bounds.
                (Storage::Array(words), Some(index)) => {
                    let index = self.literal(Type::WORD, (index as u32).min(words - 1));
                    (named!(StorageClass::Private), ids(&[pointer, index]))
                }
                (Storage::Array(_), None) => {
                    (named!(StorageClass::Private), ids(&[pointer, self.value(data.args[0])]))
                }
                _ => {
                    let path = [pointer, self.literal(Type::WORD, 0), self.value(data.args[0])];
                    (named!(StorageClass::StorageBuffer), ids(&path))
                }
            };
            let element = self.writer.pointer(class, ty);
            pointer = self.compute(Op::AccessChain, element, &path);
        }
        if let [result] = data.results[..] {
            let id = self.compute(Op::Load, ty, &ids(&[pointer]));
            self.define(result, id);
        } else {
            let value = self.value(data.args[data.args.len() - 1]);
            self.effect(Op::Store, &ids(&[pointer, value]));
        }
    }

    fn call(&mut self, callee: FuncId, data: &InstData) {
        let mut operands = self.values(&data.args);
        operands.insert(0, self.writer.functions[callee]);
        let ty = self.writer.result_type(&self.function.types(&data.results));
        let returned = self.compute(Op::FunctionCall, ty, &ids(&operands));
        if let [only] = data.results[..] {
            return self.define(only, returned);
        }
        for (index, &result) in (0..).zip(&data.results) {
            let ty = self.writer.ty(self.function.ty(result));
            let member = self.compute(
                Op::CompositeExtract,
                ty,
                &[Operand::Id(returned), Operand::Number(index)],
            );
            self.define(result, member);
        }
    }

    fn return_value(&mut self, value: Option<Id>) {
        self.effect(
            if value.is_some() { Op::ReturnValue } else { Op::Return },
            &ids(value.as_slice()),
        );
    }

    /// Tells whether that ended the block.
    fn leave(&mut self, exit: Exit, values: Ids) -> bool {
        let open = self.around.iter_mut().rev().find(|open| Some(open.kind) == exit.construct());
        let junction = match (exit, open) {
            (Exit::Return, _) => {
                let ty = self.writer.result_type(&self.function.results);
                let several = (values.len() > 1)
                    .then(|| self.compute(Op::CompositeConstruct, ty, &ids(&values)));
                self.return_value(several.or(values.first().copied()));
                return true;
            }
            (Exit::NextIteration, _) => {
                self.next_values = values;
                return true;
            }
            (_, None) => return false,
            (Exit::Continue, Some(open)) => &mut open.repeat,
            (_, Some(open)) => &mut open.merge,
        };
        junction.edges.push((self.block, values));
        let label = junction.label;
        self.effect(Op::Branch, &ids(&[label]));
        true
    }

    fn phis(&mut self, values: &[Value], edges: &[(Id, Ids)]) {
        for (index, &value) in values.iter().enumerate() {
            let pairs =
                Ids::from_iter(edges.iter().flat_map(|(from, passed)| [passed[index], *from]));
            let ty = self.writer.ty(self.function.ty(value));
            let id = self.compute(Op::Phi, ty, &ids(&pairs));
            self.define(value, id);
        }
    }

    fn arm(&mut self, label: Id, region: Region) {
        let construct = self.inst;
        self.start_block(label);
        if !self.region(region) {
            self.end_unreached();
        }
        self.inst = construct;
    }

    fn end_unreached(&mut self) {
        let Some(open) = self.around.last().filter(|open| open.kind == Kind::Switch) else {
            return self.effect(Op::Unreachable, &[]);
        };
        // naga takes a case that ends in `OpUnreachable` to fall through.
        let types = self.function.types(&self.function.insts[open.inst].results);
        let zeros = types.into_iter().map(|ty| self.literal(ty, 0)).collect();
        self.leave(Exit::Switch, zeros);
    }

    /// Tells whether anything reaches the code after the construct.
    fn construct(&mut self, inst: Inst, data: &InstData) -> bool {
        let [merge, repeat] =
            [(); 2].map(|()| Junction { label: self.writer.fresh(), edges: Vec::new() });
        let (merge_label, repeat_label) = (merge.label, repeat.label);
        self.around.push(Open { inst, kind: data.kind, merge, repeat });
        match data.kind {
            Kind::Loop => self.repetition(data, merge_label, repeat_label),
            _ => self.selection(data, merge_label),
        }
        let edges = self.around.pop().map(|open| open.merge.edges).unwrap_or_default();
        self.inst = Some(inst);
        self.start_block(merge_label);
        if !edges.is_empty() {
            self.phis(&data.results, &edges);
        }
        !edges.is_empty()
    }

    fn selection(&mut self, data: &InstData, merge: Id) {
        let function = self.function;
        let mut operands = ids(&[self.value(data.args[0])]);
        let mut labels = Ids::from_iter(data.regions.iter().map(|_| self.writer.fresh()));
        if data.kind == Kind::If {
            let otherwise = &function.insts[function.regions[data.regions[1]].insts[0]];
            if otherwise.kind == Kind::Exit(Exit::If) {
                let edge = (self.block, self.values(&otherwise.args));
                self.around
                    .last_mut()
                    .into_iter()
                    .for_each(|open| open.merge.edges.push(edge.clone()));
                labels[1] = merge;
            }
            operands.extend(ids(&labels));
        } else {
            // Every arm has its own block: naga mistranslates a case that shares the default's.
            operands.push(Operand::Id(labels[labels.len() - 1]));
            for (&arm, &label) in data.regions.iter().zip(&labels) {
                let cases = function.regions[arm].cases.iter();
                operands
                    .extend(cases.flat_map(|&case| [Operand::Number(case), Operand::Id(label)]));
            }
        }
        self.effect(Op::SelectionMerge, &[Operand::Id(merge), NO_FLAGS]);
        self.effect(
            if data.kind == Kind::If { Op::BranchConditional } else { Op::Switch },
            &operands,
        );
        for (&arm, label) in data.regions.iter().zip(labels).filter(|&(_, label)| label != merge) {
            self.arm(label, arm);
        }
    }

    fn repetition(&mut self, data: &InstData, merge: Id, repeat: Id) {
        let function = self.function;
        let params = &function.regions[data.regions[0]].params;
        let (header, body) = (self.writer.fresh(), self.writer.fresh());
        let entry = (self.block, self.values(&data.args));
        self.effect(Op::Branch, &ids(&[header]));
        self.start_block(header);
        let first_phi = self.writer.code.len();
        self.phis(params, core::slice::from_ref(&entry));
        self.effect(Op::LoopMerge, &[Operand::Id(merge), Operand::Id(repeat), NO_FLAGS]);
        self.effect(Op::Branch, &ids(&[body]));
        self.arm(body, data.regions[0]);

        let construct = self.inst;
        self.start_block(repeat);
        let edges = self.around.last_mut().map(|open| core::mem::take(&mut open.repeat.edges));
        let next = match (&edges.unwrap_or_default()[..], data.regions.get(1)) {
            ([], _) => entry.1,
            ([(_, only)], None) => only.clone(),
            (edges, None) => {
                self.phis(params, edges);
                self.values(params)
            }
            (edges, Some(&continuing)) => {
                self.phis(&function.regions[continuing].params, edges);
                if self.region(continuing) {
                    core::mem::take(&mut self.next_values)
                } else {
                    entry.1
                }
            }
        };
        self.inst = construct;
        for (phi, value) in self.writer.code[first_phi..].iter_mut().zip(next) {
            phi.operands.extend(ids(&[value, self.block]));
        }
        self.effect(Op::Branch, &ids(&[header]));
    }
}
