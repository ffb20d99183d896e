//! The shader IR: scalars in SSA form, inside `if`, `switch` and `loop` constructs that have results.
//!
//! A value is visible from its definition to the end of its region. Instructions keep their ids
//! through every pass.

mod editor;
mod fold;
mod op;

use alloc::{format, string::String, vec::Vec};

use cranelift_entity::{EntitySet, PrimaryMap, entity_impl};
use hashbrown::HashMap;
use silscope_core::{
    diagnostic::{Diagnostic, Span},
    ids::{FuncId, Inst, Site, Value},
    interpret::{ScalarType, Signature, Trap},
};
use smallvec::SmallVec;

pub(crate) use editor::Editor;
pub use op::{Form, Op, Type};

pub type Values = SmallVec<[Value; 4]>;

/// A list of instructions that ends with an exit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Region(u32);
entity_impl!(Region, "region");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(u32);
entity_impl!(Var, "var");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TrapId(u32);
entity_impl!(TrapId, "trap");

#[derive(Clone, Debug, Default)]
pub struct Module {
    /// No function calls itself, directly or not.
    pub functions: PrimaryMap<FuncId, Function>,
    pub vars: PrimaryMap<Var, Variable>,
    pub traps: PrimaryMap<TrapId, Trap>,
    /// The function that each lane calls.
    pub kernel: Option<FuncId>,
    /// The kernel's types as they were before any pass split them into words.
    pub(crate) signature: Signature,
    /// The functions linked from the library. They have no effects, and always return.
    pub(crate) library: Vec<(String, FuncId)>,
    names: Names,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    /// The type of the variable, or of each element of an array.
    pub ty: Type,
    pub storage: Storage,
    /// Without one, the variable starts as `undef`.
    pub initial: Option<u128>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// Fresh in each call of the function that lists it.
    Local,
    /// One for each lane.
    Private,
    /// A private word: positive while the lane runs, and otherwise the reason that it stopped.
    Fuel,
    /// So many words for each lane.
    Array(u32),
    /// The buffers, which all lanes share.
    Input,
    Output,
}

impl Storage {
    pub fn is_indexed(self) -> bool {
        matches!(self, Self::Array(_) | Self::Input | Self::Output)
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    /// The SIL function that it was lowered from.
    pub source: Option<FuncId>,
    /// The GPU calls it, and nothing else does.
    pub is_entry: bool,
    pub results: Vec<Type>,
    pub locals: Vec<Var>,
    /// Its parameters are the function's.
    pub body: Region,
    pub regions: PrimaryMap<Region, RegionData>,
    pub insts: PrimaryMap<Inst, InstData>,
    pub values: PrimaryMap<Value, ValueData>,
    constants: HashMap<(Type, Option<u128>), Value>,
    names: Names,
    local_names: Names,
}

#[derive(Clone, Debug, Default)]
pub struct RegionData {
    pub params: Values,
    pub insts: Vec<Inst>,
    /// The numbers that select this arm of a `switch`. The last arm is the default and has none.
    pub cases: Vec<u32>,
}

#[derive(Clone, Debug)]
pub struct InstData {
    pub kind: Kind,
    pub args: Values,
    pub results: Values,
    pub regions: SmallVec<[Region; 2]>,
    /// The SIL instruction that it came from.
    pub origin: Option<Site>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Pure(Op),
    /// An array takes an index as the first operand.
    Load(Var),
    Store(Var),
    Call(FuncId),
    TrapIf(TrapId),
    /// The number of the lane, in an entry point.
    Lane,
    If,
    Switch,
    /// Its operands are the first values of its body's parameters. A second region, `continuing`,
    /// runs between iterations.
    Loop,
    Exit(Exit),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Exit {
    /// Ends an arm of an `if`.
    If,
    /// These two may cross any number of `if`s, but no other construct.
    Switch,
    Loop,
    /// Goes to the nearest loop's `continuing` region, or to its body if it has none.
    Continue,
    /// Ends a `continuing` region.
    NextIteration,
    Return,
    Unreachable,
}

impl Exit {
    pub const ALL: [Self; 7] = {
        use Exit::*;
        [If, Switch, Loop, Continue, NextIteration, Return, Unreachable]
    };

    pub fn name(self) -> &'static str {
        match self {
            Self::If => "exit_if",
            Self::Switch => "exit_switch",
            Self::Loop => "exit_loop",
            Self::Continue => "continue",
            Self::NextIteration => "next_iteration",
            Self::Return => "return",
            Self::Unreachable => "unreachable",
        }
    }

    /// The kind of construct that it leaves or repeats.
    pub fn construct(self) -> Option<Kind> {
        match self {
            Self::If => Some(Kind::If),
            Self::Switch => Some(Kind::Switch),
            Self::Loop | Self::Continue | Self::NextIteration => Some(Kind::Loop),
            Self::Return | Self::Unreachable => None,
        }
    }

    /// The exit that gives a construct its results.
    pub fn from(construct: Kind) -> Self {
        match construct {
            Kind::If => Self::If,
            Kind::Switch => Self::Switch,
            _ => Self::Loop,
        }
    }
}

#[derive(Clone, Debug)]
pub struct ValueData {
    pub ty: Type,
    pub def: Def,
    /// Unique in its function.
    pub name: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Def {
    Constant(u128),
    /// Any value will do; zero is what runs.
    Undef,
    Result(Inst),
    Param,
}

/// Hands out distinct identifiers, of letters, digits and `_` alone.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names(HashMap<String, u32>);

impl Names {
    const MAX_LENGTH: usize = 64;

    pub fn fresh(&mut self, wish: &str) -> String {
        let words = wish.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty());
        let mut base = Vec::from_iter(words).join("_");
        base.truncate(Self::MAX_LENGTH);
        if base.is_empty() {
            base.push('x');
        }
        let mut name = base.clone();
        while self.0.contains_key(&name) {
            let uses = self.0.entry_ref(&base).or_default();
            *uses += 1;
            name = format!("{base}_{uses}");
        }
        self.0.insert(name.clone(), 0);
        name
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }
}

impl Module {
    pub(crate) fn add_function(&mut self, name: &str, results: Vec<Type>) -> FuncId {
        let mut regions = PrimaryMap::new();
        let body = regions.push(RegionData::default());
        self.functions.push(Function {
            name: self.names.fresh(name),
            source: None,
            is_entry: false,
            results,
            locals: Vec::new(),
            body,
            regions,
            insts: PrimaryMap::new(),
            values: PrimaryMap::new(),
            constants: HashMap::new(),
            names: Names::default(),
            local_names: Names::default(),
        })
    }

    pub(crate) fn add_global(&mut self, name: &str, ty: Type, storage: Storage) -> Var {
        self.vars.push(Variable { name: self.names.fresh(name), ty, storage, initial: None })
    }

    pub(crate) fn find_global(&self, storage: Storage) -> Option<Var> {
        self.vars.keys().find(|&var| self.vars[var].storage == storage)
    }

    pub fn entry_point(&self) -> Option<FuncId> {
        self.functions.keys().find(|&id| self.functions[id].is_entry)
    }

    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// Chooses the function that calls go to. Its integers are read and written as signed.
    pub fn set_kernel(&mut self, name: &str) -> Result<(), Diagnostic> {
        let name = name.trim_start_matches('@');
        let Some((id, function)) = self.functions.iter().find(|(_, f)| f.name == name) else {
            let names = Vec::from_iter(self.functions.values().map(|f| &*f.name)).join(", ");
            let error =
                Diagnostic::error(Span::default(), format!("no function is named `{name}`"));
            return Err(error.note(format!("the functions are: {names}")));
        };
        let scalar = |ty| match ty {
            Type::BOOL => ScalarType::Bool,
            Type::Int(width) => ScalarType::Builtin(width),
            Type::Float => ScalarType::Float(32),
        };
        self.signature = Signature {
            parameters: function.types(function.params()).into_iter().map(scalar).collect(),
            results: function.results.iter().copied().map(scalar).collect(),
        };
        self.kernel = Some(id);
        Ok(())
    }

    pub fn kernel(&self) -> Result<FuncId, Diagnostic> {
        let message = "no function is named `kernel`; say which one is the entry";
        self.kernel.ok_or_else(|| Diagnostic::error(Span::default(), message))
    }

    /// The SIL instruction that a shader instruction came from.
    pub fn origin(&self, site: Site) -> Option<Site> {
        self.functions.get(site.function)?.insts.get(site.inst)?.origin
    }

    /// These functions and all that they call, each after its callees.
    pub fn callees_first(&self, roots: impl IntoIterator<Item = FuncId>) -> Vec<FuncId> {
        let (mut order, mut seen) = (Vec::new(), EntitySet::new());
        for root in roots {
            let mut stack = alloc::vec![(root, false)];
            while let Some((id, is_done)) = stack.pop() {
                if is_done {
                    order.push(id);
                } else if !seen.contains(id) {
                    seen.insert(id);
                    stack.push((id, true));
                    let callees = self.functions[id].callees();
                    stack.extend(callees.into_iter().rev().map(|callee| (callee, false)));
                }
            }
        }
        order
    }
}

impl Function {
    pub fn params(&self) -> &[Value] {
        &self.regions[self.body].params
    }

    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    pub fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.ty(value)).collect()
    }

    pub fn bits(&self, value: Value) -> Option<u128> {
        match self.values[value].def {
            Def::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn is_undef(&self, value: Value) -> bool {
        self.values[value].def == Def::Undef
    }

    /// Whether it is a constant or `undef`, and so visible everywhere.
    pub fn is_literal(&self, value: Value) -> bool {
        matches!(self.values[value].def, Def::Constant(_) | Def::Undef)
    }

    /// The operation that computes a value, and its operands.
    pub fn operation(&self, value: Value) -> Option<(Op, &[Value])> {
        let Def::Result(inst) = self.values[value].def else { return None };
        let Kind::Pure(op) = self.insts[inst].kind else { return None };
        Some((op, &self.insts[inst].args))
    }

    pub(crate) fn has_name(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// Visits the instructions in the order of the text, each with the constructs around it.
    pub fn visit(&self, visitor: &mut dyn FnMut(Inst, &[Inst])) {
        self.visit_region(self.body, &mut Vec::new(), visitor);
    }

    fn visit_region(
        &self,
        region: Region,
        around: &mut Vec<Inst>,
        visitor: &mut dyn FnMut(Inst, &[Inst]),
    ) {
        for &inst in &self.regions[region].insts {
            visitor(inst, around);
            for &inner in &self.insts[inst].regions {
                around.push(inst);
                self.visit_region(inner, around, visitor);
                around.pop();
            }
        }
    }

    /// The construct that an exit leaves or repeats.
    pub fn target(&self, exit: Exit, around: &[Inst]) -> Option<Inst> {
        let kind = exit.construct()?;
        around.iter().rev().copied().find(|&construct| self.insts[construct].kind == kind)
    }

    /// The values that an exit's operands become.
    pub fn receivers(&self, exit: Exit, target: Inst) -> &[Value] {
        let InstData { results, regions, .. } = &self.insts[target];
        match exit {
            Exit::Continue => &self.regions[regions[regions.len() - 1]].params,
            Exit::NextIteration => &self.regions[regions[0]].params,
            _ => results,
        }
    }

    /// Whether an instruction is, or holds, a `continue` of the loop around it.
    pub fn may_continue(&self, inst: Inst) -> bool {
        let data = &self.insts[inst];
        let mut inner = data.regions.iter().flat_map(|&region| &self.regions[region].insts);
        data.kind == Kind::Exit(Exit::Continue)
            || data.kind != Kind::Loop && inner.any(|&inst| self.may_continue(inst))
    }

    pub fn callees(&self) -> Vec<FuncId> {
        let mut callees = Vec::new();
        self.visit(&mut |inst, _| {
            if let Kind::Call(callee) = self.insts[inst].kind {
                callees.push(callee);
            }
        });
        callees
    }
}
