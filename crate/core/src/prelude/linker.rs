//! Adding the prelude's functions and witness tables to a module.
//!
//! | The module has                                 | It gets                                          |
//! | ---------------------------------------------- | ------------------------------------------------ |
//! | a declaration of `Int.+`                       | a body for it                                    |
//! | `apply %min<Int>`                              | a function for those types, which it now calls   |
//! | `witness_method $T, #Comparable."<"`, T = Int  | a function, and a table of `Int` that lists it   |
//! | `apply %min<T>`, T = Int                       | a generic body that asks `Types<T>` for a witness, and a table of `Types<Int>` |

use alloc::{boxed::Box, format, rc::Rc, string::String, vec::Vec};

use hashbrown::{HashMap, HashSet};

use super::{
    expand,
    library::{Instance, Library, is_users},
    name::{Name, is_standard, spelled_plainly},
};
use crate::{
    Context, Symbol,
    history::Log,
    interpret::{Runtime, display_name},
    ir::{
        Draft, Editor, FuncId, Imm, Item, Member, MethodEntry, Module, Opcode, Position, Site,
        WitnessTable,
    },
    mangling::swift_name,
    types::{FunctionType, GenericParam, Generics, Type, TypeKind},
};

/// The type that carries a generic function's type arguments to a witness table.
const CARRIER: &str = "PreludeTypes";
/// The protocol whose requirements are named for generic functions' symbols.
const PROTOCOL: &str = "Prelude";

pub fn is_carrier(cx: &Context, ty: Type) -> bool {
    cx.base_name(ty).is_some_and(|name| cx.text(name) == CARRIER)
}

pub struct Linker<'a> {
    pub module: &'a mut Module,
    log: &'a mut Log,
    cx: &'a Context,
    /// Read when the first body is wanted.
    library: Option<Rc<Library>>,
    instances: HashMap<(FuncId, Vec<Type>), Option<FuncId>>,
    /// The generic functions that stand for a generic requirement, and its name.
    requirements: HashMap<FuncId, Member>,
    lacking: HashSet<FuncId>,
}

impl<'a> Linker<'a> {
    pub fn new(module: &'a mut Module, log: &'a mut Log, cx: &'a Context) -> Self {
        Self {
            module,
            log,
            cx,
            library: None,
            instances: HashMap::new(),
            requirements: HashMap::new(),
            lacking: HashSet::new(),
        }
    }

    fn library(&mut self) -> Rc<Library> {
        Rc::clone(self.library.get_or_insert_with(|| Rc::new(Library::new())))
    }

    fn is_wanted(&self, function: FuncId) -> bool {
        let symbol = self.cx.text(self.module[function].name);
        !self.module[function].has_body() && is_standard(symbol) && Runtime::of(symbol).is_none()
    }

    /// For a declaration that is not generic.
    pub fn give_body(&mut self, user: Site, function: FuncId) {
        let signature =
            self.module[function].signature(self.cx).filter(|it| it.generics.is_empty());
        let Some(signature) =
            signature.filter(|_| self.is_wanted(function) && !self.lacking.contains(&function))
        else {
            return;
        };
        match self.find_for(function, signature) {
            Some(instance) => self.define(
                user,
                function,
                &instance,
                self.title(function),
                "which this file only declares",
            ),
            None => self.lack(user, function),
        }
    }

    /// Gives the function to follow in place of a generic declaration, if there is one.
    pub fn instantiate_call(
        &mut self,
        call: Site,
        generic: FuncId,
        types: &[Type],
    ) -> Option<FuncId> {
        let cx = self.cx;
        let was_declared =
            self.is_wanted(generic) || self.instances.contains_key(&(generic, types.to_vec()));
        let instance = was_declared.then(|| self.instance(call, generic, types))??;
        let inst = self.module[call.function].inst(call.inst);
        if inst.type_arguments().any(|ty| cx.has_params(ty)) {
            self.forward(call, generic);
            return None;
        }
        if inst.type_arguments().next().is_some() {
            self.redirect(call, instance, types);
        }
        Some(instance)
    }

    /// The module's witness for a `witness_method`, or else one from the prelude.
    pub fn witness(&mut self, lookup: Site, receiver: Type, types: &[Type]) -> Option<FuncId> {
        let (cx, inst) = (self.cx, self.module[lookup.function].inst(lookup.inst));
        let (member, formal_type, ty) = (inst.member()?, inst.types().nth(1), inst.result_type());
        if let Some((witness, _)) = self.module.witness(receiver, member, formal_type) {
            self.give_body(lookup, witness);
            if !self.is_wanted(witness) || self.module[witness].signature(cx)?.generics.is_empty() {
                return Some(witness);
            }
            self.forward(lookup, witness);
            return Some(witness);
        }
        let function = if is_carrier(cx, receiver) {
            let generic =
                self.module.find_function(cx.symbol(cx.text(member.name).trim_matches('"')))?;
            self.instance(lookup, generic, types)
                .or_else(|| self.declare_instance(generic, types))?
        } else if is_users(cx, receiver) {
            return None;
        } else {
            self.standard_witness(lookup, member, cx.function_type(ty)?, receiver, types)?
        };
        self.add_table(receiver, MethodEntry { member, formal_type, function: Some(function) });
        Some(function)
    }

    fn standard_witness(
        &mut self,
        lookup: Site,
        member: Member,
        requirement: &FunctionType,
        receiver: Type,
        types: &[Type],
    ) -> Option<FuncId> {
        let cx = self.cx;
        let whole = cx.with_arguments(requirement, types);
        let instance =
            self.find_requirement(member, cx.instantiate(intern(cx, whole.clone()), &[])?);
        let title = format!(
            "{}.{} of {}",
            cx.text(member.owner),
            Name::of_requirement(cx, member).base,
            cx.type_text(receiver)
        );
        let Some(instance) = instance else {
            self.log.refuse(lookup, None, || {
                format!("The prelude has no `{title}`, so a run that gets here is refused.")
            });
            return None;
        };
        let ty = intern(
            cx,
            if types.len() == 1 { whole } else { with_receiver(cx, requirement, receiver) },
        );
        let function = expand::declare(
            self.module,
            &format!("$prelude_{}", spelled_plainly(&title)),
            ty,
            &title,
        );
        if types.len() == 1 {
            self.define(lookup, function, &instance, title, "which a `witness_method` asks for");
        } else {
            self.requirements.insert(function, member);
            self.forward(lookup, function);
        }
        Some(function)
    }

    /// A template named `#Protocol.name` settles what the missing labels leave open.
    fn find_requirement(&mut self, member: Member, signature: &FunctionType) -> Option<Instance> {
        let (cx, library) = (self.cx, self.library());
        let plain = Name::of_requirement(cx, member);
        let qualified =
            Name { base: format!("#{}.{}", cx.text(member.owner), plain.base), labels: None };
        [qualified, plain]
            .into_iter()
            .find_map(|name| library.find(cx, &expand::query_for(cx, name, signature)))
    }

    fn find_for(&mut self, function: FuncId, signature: &FunctionType) -> Option<Instance> {
        if let Some(&member) = self.requirements.get(&function) {
            return self.find_requirement(member, signature);
        }
        let name = Name::of_symbol(self.cx.text(self.module[function].name))?;
        self.library().find(self.cx, &expand::query_for(self.cx, name, signature))
    }

    fn instance(&mut self, user: Site, generic: FuncId, types: &[Type]) -> Option<FuncId> {
        let key = (generic, types.to_vec());
        if let Some(&known) = self.instances.get(&key) {
            return known;
        }
        let found = self.find_for(generic, self.cx.instantiate(self.module[generic].ty, types)?);
        let function = found.and_then(|instance| {
            let function = self.declare_instance(generic, types)?;
            let why = format!("written for {}", type_list(self.cx, types));
            self.define(user, function, &instance, self.title(generic), &why);
            Some(function)
        });
        if function.is_none() {
            self.lack(user, generic);
        }
        *self.instances.entry(key).or_insert(function)
    }

    /// Its name ends as a specialization's does.
    fn declare_instance(&mut self, generic: FuncId, types: &[Type]) -> Option<FuncId> {
        let (cx, list) = (self.cx, type_list(self.cx, types));
        let ty = intern(cx, cx.with_arguments(cx.function_type(self.module[generic].ty)?, types));
        let name = format!("{}_{}_Tg5", cx.text(self.module[generic].name), spelled_plainly(&list));
        Some(expand::declare(
            self.module,
            &name,
            ty,
            &format!("{} for {list}", self.title(generic)),
        ))
    }

    fn title(&self, function: FuncId) -> String {
        let function = &self.module[function];
        swift_name(self.cx.text(function.name)).unwrap_or_else(|| display_name(self.cx, function))
    }

    fn define(
        &mut self,
        user: Site,
        function: FuncId,
        instance: &Instance,
        title: String,
        why: &str,
    ) {
        let (library, addressing) = (self.library(), self.module[user.function].addressing);
        let reason = || format!("This is the prelude's body for `{title}`, {why}.");
        expand::define(
            Editor::new(self.module, function, self.log),
            &library,
            instance,
            addressing,
            reason,
        );
    }

    fn lack(&mut self, user: Site, function: FuncId) {
        if self.lacking.insert(function) {
            let title = self.title(function);
            self.log.refuse(user, None, || format!("The prelude has no `{title}` for these types, so a run that gets here is refused."));
        }
    }

    fn forward(&mut self, user: Site, generic: FuncId) {
        let (cx, library, title) = (self.cx, self.library(), self.title(generic));
        let function = &self.module[generic];
        let Some(signature) = function.signature(cx).filter(|_| !function.has_body()) else {
            return;
        };
        let params =
            signature.generics.params.iter().map(|param| cx.intern(TypeKind::Param(param.name)));
        let carrier = cx.named_type(cx.symbol(CARRIER), &Vec::from_iter(params));
        let name = cx.symbol(&format!("\"{}\"", cx.text(function.name)));
        let member = Member { owner: cx.symbol(PROTOCOL), name, suffix: Symbol::EMPTY };
        let addressing = self.module[user.function].addressing;
        let reason = || {
            format!(
                "Generic code calls `{title}`, so its body looks up the prelude's version for the types that it is given."
            )
        };
        expand::forward(
            Editor::new(self.module, generic, self.log),
            &library,
            (carrier, member),
            addressing,
            reason,
        );
    }

    fn redirect(&mut self, call: Site, instance: FuncId, types: &[Type]) {
        let (cx, ty) = (self.cx, self.module[instance].ty);
        let mut editor = Editor::new(self.module, call.function, self.log);
        editor.because(|_| {
            format!(
                "This call has its types, {}, so it takes the prelude's body for them.",
                type_list(cx, types)
            )
        });
        let mut draft = editor.inst(call.inst).to_draft();
        let Some(old) = editor.defining_inst(draft.operands[0]).map(|it| it.id) else { return };
        let reference = Draft::new(Opcode::FunctionRef).imm(Imm::Function(instance)).result(ty);
        if editor.uses(draft.operands[0]).count() == 1 {
            editor.modify(old, &reference);
        } else {
            draft.operands[0] = editor
                .insert_value(Position::Before(call.inst), reference.origin(editor.site(old)));
        }
        draft.imms.retain(|imm| !matches!(imm, Imm::TypeArgument(_)));
        editor.modify(call.inst, &draft);
    }

    fn add_table(&mut self, conformer: Type, entry: MethodEntry) {
        let (cx, Member { owner, name, suffix }) = (self.cx, entry.member);
        let [protocol_name, name, suffix] = [owner, name, suffix].map(|it| cx.text(it));
        let mark = if suffix.is_empty() { "" } else { "!" };
        let formal =
            entry.formal_type.map(|ty| format!("{} : ", cx.type_text(ty))).unwrap_or_default();
        let function = entry.function.map_or("", |function| cx.text(self.module[function].name));
        let text = format!(
            "sil_witness_table shared {}: {protocol_name} module Swift {{\n  method #{protocol_name}.{name}{mark}{suffix}: {formal}@{function}\n}}",
            cx.type_text(conformer)
        );
        self.module.add_item(Item::WitnessTable(Rc::new(WitnessTable {
            generics: Generics::default(),
            conformer: Some(conformer),
            protocol: cx.named_type(owner, &[]),
            methods: [entry].into(),
            text: text.into(),
        })));
    }
}

fn intern(cx: &Context, signature: FunctionType) -> Type {
    cx.intern(TypeKind::Function(Box::new(signature)))
}

fn type_list(cx: &Context, types: &[Type]) -> String {
    Vec::from_iter(types.iter().map(|&ty| cx.type_text(ty))).join(", ")
}

/// A generic requirement's type with `Self` put in, and its own parameters left.
fn with_receiver(cx: &Context, requirement: &FunctionType, receiver: Type) -> FunctionType {
    let own = requirement.generics.params.iter().skip(1);
    let kept = own.clone().map(|param| cx.intern(TypeKind::Param(param.name)));
    let types = Vec::from_iter([receiver].into_iter().chain(kept));
    let params = own.map(|&param| GenericParam { depth: 0, ..param }).collect();
    FunctionType {
        generics: Generics { params, requirements: [].into() },
        ..cx.with_arguments(requirement, &types)
    }
}
