//! What is worked out once and kept from call to call: layouts, translations and dispatch.

use alloc::{format, rc::Rc, string::String, vec::Vec};
use core::{cell::OnceCell, hash::Hash};

use hashbrown::{HashMap, HashSet};

use super::{
    Runtime,
    code::{Binding, Callee, Code, CodeId, Source},
    entry::display_name,
    layout::{Layout, Layouts},
    memory::{Blueprint, Kind, UNCOUNTED},
    stop::{Outcome, fault, refusal},
    translate::translate,
};
use crate::{
    Context, Symbol,
    diagnostic::Span,
    ir::{FuncId, Function, Member, MethodEntry, Module, Opcode},
    types::{Addressing, Substitution, Type},
};

/// Generic code that calls itself with ever new types is refused beyond this.
const MOST_TRANSLATED_INSTRUCTIONS: usize = 1 << 22;

pub struct Program<'m> {
    pub module: &'m Module,
    pub cx: &'m Context,
    pub layouts: Layouts<'m>,
    codes: Vec<Rc<Code>>,
    code_ids: HashMap<(Source, Substitution), CodeId>,
    translated: usize,
    types: Numbered<Type>,
    functions: Numbered<Thin>,
    /// The globals that some `alloc_global` sets up. The others start as zeros.
    lazy_globals: OnceCell<HashSet<Symbol>>,
}

/// A function without captures.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Thin {
    function: FuncId,
    /// For a method from a table, the type that it was looked up in. A call's type arguments are
    /// then those of the requirement, and not those of this function.
    receiver: Option<Type>,
}

/// Gives things numbers from one, so that they fit in a cell.
struct Numbered<T> {
    items: Vec<T>,
    numbers: HashMap<T, u64>,
}

impl<T: Copy + Eq + Hash> Numbered<T> {
    fn new() -> Self {
        Self { items: Vec::new(), numbers: HashMap::new() }
    }

    fn number(&mut self, item: T) -> u64 {
        *self.numbers.entry(item).or_insert_with(|| {
            self.items.push(item);
            self.items.len() as u64
        })
    }

    fn get(&self, number: u64) -> Option<T> {
        self.items.get(usize::try_from(number).ok()?.checked_sub(1)?).copied()
    }
}

impl<'m> Program<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self {
            module,
            cx: &module.context,
            layouts: Layouts::new(module),
            codes: Vec::new(),
            code_ids: HashMap::new(),
            translated: 0,
            types: Numbered::new(),
            functions: Numbered::new(),
            lazy_globals: OnceCell::new(),
        }
    }

    pub fn body(&self, source: Source) -> &'m Function {
        match source {
            Source::Function(id) => &self.module[id],
            Source::Global(name) => {
                let initializer = self.module.global(name).and_then(|it| it.initializer.as_ref());
                initializer.expect("only a global with an initializer is translated")
            }
        }
    }

    pub fn code(&self, id: CodeId) -> &Rc<Code> {
        &self.codes[id.0]
    }

    pub fn instantiate(&mut self, source: Source, substitution: Substitution) -> Outcome<CodeId> {
        let key = (source, substitution);
        if let Some(&known) = self.code_ids.get(&key) {
            return Ok(known);
        }
        if self.translated > MOST_TRANSLATED_INSTRUCTIONS {
            return Err(refusal("generic code is used with too many different types"));
        }
        self.translated += self.body(source).inst_capacity() + 16;
        let code = translate(self, source, key.1.clone());
        self.codes.push(Rc::new(code));
        self.code_ids.insert(key, CodeId(self.codes.len() - 1));
        Ok(CodeId(self.codes.len() - 1))
    }

    pub fn metatype(&mut self, instance: Type) -> u64 {
        self.types.number(self.cx.lowered(instance.object()))
    }

    pub fn instance_type(&self, metatype: u64) -> Outcome<Type> {
        self.types.get(metatype).ok_or_else(|| fault("this value is not a type"))
    }

    pub fn function_value(&mut self, function: FuncId, receiver: Option<Type>) -> u64 {
        self.functions.number(Thin { function, receiver }) | UNCOUNTED
    }

    #[inline]
    pub fn callee(&mut self, value: u64, binding: &Binding) -> Outcome<Callee> {
        match binding.cache.get() {
            Some((last, callee)) if last == value => Ok(callee),
            _ => {
                let callee =
                    self.resolve(value, &binding.type_arguments, Some(binding.addressing))?;
                binding.cache.set(Some((value, callee)));
                Ok(callee)
            }
        }
    }

    /// `addressing` is how the caller passes indirect arguments, if it passes any.
    pub fn resolve(
        &mut self,
        value: u64,
        type_arguments: &[Type],
        addressing: Option<Addressing>,
    ) -> Outcome<Callee> {
        let thin = self
            .functions
            .get(value & !UNCOUNTED)
            .ok_or_else(|| fault("this value is not a function"))?;
        let function = &self.module[thin.function];
        let symbol = self.cx.text(function.name);
        // swiftc may print a body for `_assertionFailure`, which only formats the message.
        if let Some(runtime) = Runtime::of(symbol)
            && (!function.has_body() || runtime == Runtime::Fatal && symbol.starts_with('$'))
        {
            return Ok(Callee::Runtime(runtime, thin.function));
        }
        let name = || display_name(self.cx, function);
        if !function.has_body() {
            return Err(refusal(format!("`{}` has no body in this file", name())));
        }
        let signature = function
            .signature(self.cx)
            .ok_or_else(|| refusal(format!("the type of `{}` is not known", name())))?;
        if let Some(caller) = addressing
            && signature.params.iter().chain(&signature.results).any(|it| {
                it.convention.is_address(caller) != it.convention.is_address(function.addressing)
            })
        {
            return Err(refusal(format!(
                "only one of `{}` and its caller uses opaque values",
                name()
            )));
        }
        let mut substitution = Substitution::default();
        if let (Some(receiver), Some(last)) = (thin.receiver, signature.params.last()) {
            let declared = self.cx.metatype_instance(last.ty).unwrap_or(last.ty);
            let actual =
                self.cx.ancestry(receiver).find(|&it| self.cx.path(it) == self.cx.path(declared));
            self.cx.match_type(declared, actual.unwrap_or(receiver), &mut substitution);
        }
        let own = signature.generics.params.iter().filter(|it| substitution.get(it.name).is_none());
        let own = Vec::from_iter(
            own.map(|param| param.name).rev().zip(type_arguments.iter().rev().copied()),
        );
        substitution.bindings.extend(own);
        self.instantiate(Source::Function(thin.function), substitution).map(Callee::Code)
    }

    /// The code of a deinit, for one instance of its type.
    pub fn deinit(&mut self, function: FuncId, ty: Type) -> Outcome<CodeId> {
        let value = self.function_value(function, Some(ty));
        match self.resolve(value, &[], None)? {
            Callee::Code(code) => Ok(code),
            Callee::Runtime(..) => Err(refusal("a deinit has no body in this file")),
        }
    }

    /// The function that frees an object of this class, unless its properties only need destroying.
    pub fn deallocator(&mut self, class: Type) -> Outcome<Option<CodeId>> {
        let is_deallocator =
            |entry: &&MethodEntry| self.cx.text(entry.member.suffix).starts_with("deallocator");
        let entry = self.module.vtable(class).and_then(|it| it.methods.iter().find(is_deallocator));
        let function =
            entry.and_then(|entry| entry.function).filter(|_| !self.is_array_storage(class));
        function.map(|function| self.deinit(function, class)).transpose()
    }

    /// Such an object begins with the number of its tail elements that are in use.
    pub fn is_array_storage(&self, class: Type) -> bool {
        self.cx.base_name(class).is_some_and(|name| self.cx.text(name) == "_ContiguousArrayStorage")
    }

    /// The function value for a method in the vtable of a class.
    pub fn method(
        &mut self,
        class: Type,
        member: Member,
        formal_type: Option<Type>,
    ) -> Result<u64, String> {
        let cx = self.cx;
        let name = || format!("`{}` of `{}`", cx.text(member.name), cx.type_text(class));
        for table in cx.ancestry(class).filter_map(|it| self.module.vtable(it)) {
            let mut found = Vec::from_iter(table.methods.iter().filter(|it| it.member == member));
            if found.len() > 1 {
                found.retain(|it| {
                    it.formal_type.map(|ty| cx.canonical(ty))
                        == formal_type.map(|ty| cx.canonical(ty))
                });
            }
            match found[..] {
                [] => {}
                [&MethodEntry { function: Some(function), .. }] => {
                    return Ok(self.function_value(function, Some(class)));
                }
                _ => {
                    return Err(format!("SIL's text does not tell the overloads {} apart", name()));
                }
            }
        }
        Err(format!("no vtable in this file has the method {}", name()))
    }

    pub fn object_blueprint(
        &mut self,
        class: Type,
        element: Option<Rc<Layout>>,
        span: Span,
    ) -> Result<Rc<Blueprint>, String> {
        let head = Some(self.layouts.instance(class)?);
        Ok(Rc::new(Blueprint {
            kind: Kind::Object(OnceCell::new()),
            ty: class,
            head,
            element,
            span,
        }))
    }

    /// A generic class of the standard library.
    pub fn library_type(&self, name: &str, arguments: &[Type]) -> Type {
        self.cx.named_type(self.cx.symbol(name), arguments)
    }

    pub fn starts_as_zeros(&self, global: Symbol) -> bool {
        let lazy = self.lazy_globals.get_or_init(|| {
            let insts = self.module.definitions().flat_map(|(_, function)| function.all_insts());
            insts
                .filter(|inst| inst.is(Opcode::AllocGlobal))
                .filter_map(|it| it.referenced_global())
                .collect()
        });
        !lazy.contains(&global)
    }
}
