//! A module: its functions, globals and tables.

use alloc::{boxed::Box, rc::Rc, vec::Vec};
use core::ops::Index;

use cranelift_entity::PrimaryMap;
use hashbrown::HashMap;

use super::{FuncId, Function, Linkage, Member, Presence, SourceLoc};
use crate::{
    Context, Symbol,
    diagnostic::Span,
    keywords::keywords,
    types::{Generics, Substitution, Type},
};

/// A clone is a snapshot: it shares every function until one side changes it.
#[derive(Clone)]
pub struct Module {
    pub context: Rc<Context>,
    /// What `sil_stage` says, if the text has one.
    pub stage: Option<Stage>,
    pub dialect: Dialect,
    functions: PrimaryMap<FuncId, Rc<Function>>,
    contents: Rc<Contents>,
}

/// What passes seldom change.
#[derive(Clone, Default)]
struct Contents {
    items: Vec<Item>,
    functions: HashMap<Symbol, FuncId>,
    /// Positions in `items`.
    globals: HashMap<Symbol, usize>,
    vtables: HashMap<Symbol, usize>,
    witness_tables: HashMap<Type, Vec<usize>>,
    deinits: HashMap<Symbol, FuncId>,
}

keywords! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Stage {
        Raw = "raw",
        Canonical = "canonical",
        Lowered = "lowered",
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// Swift 6.2 and later print an operand's type only where its definition comes later.
    #[default]
    Typeless,
    /// Earlier versions print it on nearly every operand.
    Typed,
}

/// Something at the top level. Passes change only functions, so the other items keep their text,
/// which is what is printed.
#[derive(Clone)]
pub enum Item {
    /// An import or a Swift declaration.
    Swift {
        text: Rc<str>,
    },
    Function(FuncId),
    Global(Rc<Global>),
    Scope(Rc<Scope>),
    VTable(Rc<VTable>),
    WitnessTable(Rc<WitnessTable>),
    /// `sil_moveonlydeinit`: the deinit of a noncopyable struct or enum.
    Deinit {
        owner: Symbol,
        function: FuncId,
        text: Rc<str>,
    },
    /// A property descriptor, a coverage map or another table that no pass reads.
    Other {
        functions: Rc<[FuncId]>,
        text: Rc<str>,
    },
}

#[derive(Clone)]
pub struct Global {
    pub name: Symbol,
    pub linkage: Option<Linkage>,
    /// The text of each `[attribute]`.
    pub attributes: Vec<Symbol>,
    pub ty: Type,
    /// One block without a terminator, whose last instruction gives the value.
    pub initializer: Option<Function>,
    pub span: Span,
}

/// `sil_scope`: a lexical scope, for debug information.
#[derive(Clone, Debug)]
pub struct Scope {
    pub number: u32,
    pub location: Option<SourceLoc>,
    pub parent: ScopeParent,
    pub inlined_at: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub enum ScopeParent {
    Scope(u32),
    Function(FuncId, Type),
}

#[derive(Clone, Debug)]
pub struct VTable {
    /// The class's own name, without the types it is nested in.
    pub class: Symbol,
    pub methods: Vec<MethodEntry>,
    pub text: Box<str>,
}

#[derive(Clone, Debug)]
pub struct WitnessTable {
    pub generics: Generics,
    /// The conforming type, in terms of `generics`. A default witness table has none.
    pub conformer: Option<Type>,
    pub protocol: Type,
    pub methods: Vec<MethodEntry>,
    pub text: Box<str>,
}

#[derive(Clone, Copy, Debug)]
pub struct MethodEntry {
    pub member: Member,
    /// The requirement's Swift type, which tells overloads apart.
    pub formal_type: Option<Type>,
    /// None if the compiler has removed it.
    pub function: Option<FuncId>,
}

impl Index<FuncId> for Module {
    type Output = Function;

    fn index(&self, id: FuncId) -> &Function {
        &self.functions[id]
    }
}

impl Module {
    pub(crate) fn new(context: Rc<Context>) -> Self {
        Self {
            context,
            stage: None,
            dialect: Dialect::default(),
            functions: PrimaryMap::new(),
            contents: Rc::default(),
        }
    }

    /// The id of every function so far, absent ones included. It does not borrow the module.
    pub fn function_ids(
        &self,
    ) -> impl DoubleEndedIterator<Item = FuncId> + ExactSizeIterator + use<> {
        self.functions.keys()
    }

    /// The functions that have a body.
    pub fn definitions(&self) -> impl Iterator<Item = (FuncId, &Function)> {
        let all = self.functions.iter().map(|(id, function)| (id, &**function));
        all.filter(|(_, function)| function.has_body())
    }

    /// A function as it is now, to read while the module changes. Two snapshots give the same
    /// pointer if nothing has touched the function in between.
    pub fn shared(&self, id: FuncId) -> Rc<Function> {
        Rc::clone(&self.functions[id])
    }

    pub fn has_function(&self, id: FuncId) -> bool {
        self.functions.get(id).is_some_and(|function| function.presence == Presence::Listed)
    }

    pub fn find_function(&self, name: Symbol) -> Option<FuncId> {
        self.contents.functions.get(&name).copied()
    }

    /// Adds a function at the end, or in the place of the one that has its name.
    pub fn add_function(&mut self, function: Function) -> FuncId {
        let id = self.refer_to(function.name, function.ty);
        if self[id].presence == Presence::Absent {
            self.add_item(Item::Function(id));
        }
        self.functions[id] = Rc::new(function);
        id
    }

    /// Drops a function's body and stops printing it. Its id stays valid.
    pub fn remove_function(&mut self, id: FuncId) {
        self.functions[id] = Rc::new(absent(self[id].name, self[id].ty));
    }

    /// The function with this name, which is absent until something adds it.
    pub(crate) fn refer_to(&mut self, name: Symbol, ty: Type) -> FuncId {
        self.find_function(name).unwrap_or_else(|| {
            let id = self.functions.push(Rc::new(absent(name, ty)));
            Rc::make_mut(&mut self.contents).functions.insert(name, id);
            id
        })
    }

    pub(crate) fn function_mut(&mut self, id: FuncId) -> &mut Function {
        Rc::make_mut(&mut self.functions[id])
    }

    /// In the order they are printed. A function that was removed and added again is here twice.
    pub fn items(&self) -> &[Item] {
        &self.contents.items
    }

    pub(crate) fn items_mut(&mut self) -> &mut [Item] {
        &mut Rc::make_mut(&mut self.contents).items
    }

    pub fn add_item(&mut self, item: Item) {
        let contents = Rc::make_mut(&mut self.contents);
        let position = contents.items.len();
        match &item {
            Item::Global(global) => _ = contents.globals.insert(global.name, position),
            Item::VTable(table) => _ = contents.vtables.entry(table.class).or_insert(position),
            Item::Deinit { owner, function, .. } => _ = contents.deinits.insert(*owner, *function),
            Item::WitnessTable(table) => {
                if let Some(path) = table.conformer.and_then(|it| self.context.path(it)) {
                    contents.witness_tables.entry(path).or_default().push(position);
                }
            }
            Item::Swift { .. } | Item::Function(_) | Item::Scope(_) | Item::Other { .. } => {}
        }
        contents.items.push(item);
    }

    /// Lets `keep` change each item, and drops those that it rejects.
    pub(crate) fn retain_items(&mut self, mut keep: impl FnMut(&mut Item) -> bool) {
        let old = core::mem::take(Rc::make_mut(&mut self.contents));
        Rc::make_mut(&mut self.contents).functions = old.functions;
        for mut item in old.items {
            if keep(&mut item) {
                self.add_item(item);
            }
        }
    }

    pub fn global(&self, name: Symbol) -> Option<&Global> {
        match &self.items()[*self.contents.globals.get(&name)?] {
            Item::Global(global) => Some(global),
            _ => None,
        }
    }

    pub fn vtable(&self, class: Type) -> Option<&VTable> {
        match &self.items()[*self.contents.vtables.get(&self.context.base_name(class)?)?] {
            Item::VTable(table) => Some(table),
            _ => None,
        }
    }

    /// The deinit of a noncopyable struct or enum.
    pub fn deinit(&self, ty: Type) -> Option<FuncId> {
        self.contents.deinits.get(&self.context.base_name(ty)?).copied()
    }

    /// How a concrete type, or a superclass of it, meets a protocol's requirement: the witness, and
    /// what the parameters of its table stand for. `formal_type` is the one in `witness_method`.
    pub fn witness(
        &self,
        ty: Type,
        requirement: Member,
        formal_type: Option<Type>,
    ) -> Option<(FuncId, Substitution)> {
        let cx = &*self.context;
        let formal_type = formal_type.filter(|ty| !ty.is_unknown()).map(|ty| cx.canonical(ty));
        let is_wanted = |entry: &&MethodEntry| {
            let types = formal_type.zip(entry.formal_type);
            entry.member == requirement
                && types.is_none_or(|(want, have)| want == cx.canonical(have))
        };
        cx.ancestry(ty).find_map(|ty| {
            self.witness_tables(ty).find_map(|table| {
                let mut wanted = table.methods.iter().filter(is_wanted);
                // Overloads that differ only in their labels look the same in SIL's text.
                let function = wanted.next().filter(|_| wanted.next().is_none())?.function?;
                let (conformer, mut substitution) =
                    (cx.canonical(table.conformer?), Substitution::default());
                cx.match_type(conformer, ty, &mut substitution);
                let is_for_one_instance =
                    !cx.has_params(conformer) && cx.path(conformer) != Some(conformer);
                (!is_for_one_instance || conformer == ty).then_some((function, substitution))
            })
        })
    }

    /// The tables whose conforming type is this named type, with any generic arguments.
    pub fn witness_tables(&self, ty: Type) -> impl Iterator<Item = &WitnessTable> {
        let positions = self.context.path(ty).and_then(|it| self.contents.witness_tables.get(&it));
        positions.into_iter().flatten().filter_map(|&position| match &self.items()[position] {
            Item::WitnessTable(table) => Some(&**table),
            _ => None,
        })
    }
}

impl Item {
    /// The functions that an item other than a function refers to.
    pub fn referenced_functions(&self) -> Vec<FuncId> {
        let of_methods =
            |methods: &[MethodEntry]| methods.iter().flat_map(|it| it.function).collect();
        match self {
            Self::Swift { .. } | Self::Function(_) | Self::Scope(_) => Vec::new(),
            Self::Global(global) => {
                let insts = global.initializer.iter().flat_map(Function::all_insts);
                insts.filter_map(|inst| inst.referenced_function()).collect()
            }
            Self::VTable(table) => of_methods(&table.methods),
            Self::WitnessTable(table) => of_methods(&table.methods),
            Self::Deinit { function, .. } => [*function].into(),
            Self::Other { functions, .. } => functions.to_vec(),
        }
    }
}

fn absent(name: Symbol, ty: Type) -> Function {
    let mut function = Function::new(name, ty);
    function.presence = Presence::Absent;
    function
}
