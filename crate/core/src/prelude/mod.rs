//! Bodies for the standard library's functions, which swiftc's output only declares.
//!
//! They are written as [templates](library) by family. Linking follows the module's calls with the
//! types that each one really passes, and [writes out](expand) a template for just those types. So
//! a linked body is never generic; generic callers reach it through a witness table.

mod expand;
mod library;
mod linker;
mod name;
mod reader;

use alloc::{rc::Rc, vec::Vec};

use hashbrown::HashSet;

use self::{linker::Linker, name::is_standard};
use crate::{
    Context,
    history::Log,
    ir::{ApplySite, FuncId, InstRef, Item, Linkage, Module, Opcode, Site},
    types::{Substitution, Type},
};

/// Generic code that calls itself with ever new types is followed no further than this.
const MOST_INSTANTIATIONS: usize = 1 << 14;

/// Gives a body to each function of the standard library that the module reaches and the prelude
/// has. Linking again adds only what has become reachable since.
pub fn link(module: &mut Module, log: &mut Log) {
    if !may_need_bodies(module) {
        return;
    }
    let cx = Rc::clone(&module.context);
    let mut walk = Walk { cx: &cx, seen: HashSet::new(), pending: Vec::new(), generic_visits: 0 };
    // swiftc prints the library's own bodies with these linkages; they count only once reached.
    for (id, function) in Vec::from_iter(module.definitions()).into_iter().rev() {
        let is_copy = matches!(function.linkage, Some(Linkage::Shared | Linkage::PublicExternal));
        if !is_copy || !is_standard(cx.text(function.name)) {
            walk.reach(id, Substitution::default());
        }
    }
    let mut linker = Linker::new(module, log, &cx);
    while let Some((function, substitution)) = walk.pending.pop() {
        walk.visit(&mut linker, function, &substitution);
    }
    import_shims(module);
}

/// An array's header is a C struct, which `sil-opt` finds only in the module `SwiftShims`.
fn import_shims(module: &mut Module) {
    let cx = &*module.context;
    let header = cx.named_type(cx.symbol("_SwiftArrayBodyStorage"), &[]);
    let has = |import: &str| {
        module.items().iter().any(|item| matches!(item, Item::Swift { text } if **text == *import))
    };
    let names_header =
        |inst: InstRef<'_>| inst.results().any(|it| inst.function.ty(it).object() == header);
    let is_missing = has("import Swift")
        && !has("import SwiftShims")
        && module.definitions().any(|(_, function)| function.all_insts().any(names_header));
    if is_missing {
        module.add_item(Item::Swift { text: "import SwiftShims".into() });
    }
}

/// Any use of a standard conformance or function leaves a declaration or a `witness_method`.
fn may_need_bodies(module: &Module) -> bool {
    let is_declared =
        |id: FuncId| !module[id].has_body() && is_standard(module.context.text(module[id].name));
    let mut insts = module.definitions().flat_map(|(_, function)| function.all_insts());
    insts.any(|inst| {
        inst.is(Opcode::WitnessMethod) || inst.referenced_function().is_some_and(is_declared)
    })
}

/// Finds each function that the module can run, with the types for its generic parameters.
struct Walk<'c> {
    cx: &'c Context,
    seen: HashSet<(FuncId, Substitution)>,
    pending: Vec<(FuncId, Substitution)>,
    generic_visits: usize,
}

impl Walk<'_> {
    fn reach(&mut self, function: FuncId, substitution: Substitution) {
        let is_allowed = substitution.is_empty() || self.generic_visits < MOST_INSTANTIATIONS;
        if is_allowed && self.seen.insert((function, substitution.clone())) {
            self.generic_visits += usize::from(!substitution.is_empty());
            self.pending.push((function, substitution));
        }
    }

    fn visit(&mut self, linker: &mut Linker<'_>, id: FuncId, substitution: &Substitution) {
        // What the linker changes in this function, it reaches by itself.
        let function = linker.module.shared(id);
        for inst in function.all_insts() {
            let site = Site { function: id, inst: inst.id };
            if let Some(call) = inst.as_apply_site() {
                self.call(linker, site, call, substitution);
            } else if let Some(callee) = inst.referenced_function() {
                linker.give_body(site, callee);
                self.reach(callee, Substitution::default());
            } else if matches!(
                inst.opcode(),
                Opcode::InitExistentialAddr
                    | Opcode::InitExistentialValue
                    | Opcode::InitExistentialRef
            ) {
                self.erased(linker.module, inst, substitution);
            }
        }
    }

    fn concrete(&self, ty: Type, substitution: &Substitution) -> Option<Type> {
        let ty = self.cx.substitute(self.cx.canonical(ty), substitution);
        (!self.cx.has_params(ty) && !self.cx.has_opened(ty) && !self.cx.has_unknown(ty))
            .then_some(ty)
    }

    fn call(
        &mut self,
        linker: &mut Linker<'_>,
        site: Site,
        call: ApplySite<'_>,
        substitution: &Substitution,
    ) {
        let types: Option<Vec<Type>> =
            call.inst.type_arguments().map(|ty| self.concrete(ty, substitution)).collect();
        let (Some(types), Some(callee)) = (types, call.inst.function.defining_inst(call.callee()))
        else {
            return;
        };
        let receiver = callee.types().next().and_then(|ty| self.concrete(ty, substitution));
        match (callee.opcode(), callee.referenced_function(), receiver) {
            (_, Some(function), _) if !types.is_empty() => {
                match linker.instantiate_call(site, function, &types) {
                    Some(instance) => self.reach(instance, Substitution::default()),
                    None => self
                        .reach(function, call_substitution(linker.module, function, None, &types)),
                }
            }
            (Opcode::WitnessMethod, _, Some(receiver)) => {
                if let Some(witness) =
                    linker.witness(Site { inst: callee.id, ..site }, receiver, &types)
                {
                    self.reach(
                        witness,
                        call_substitution(linker.module, witness, Some(receiver), &types),
                    );
                }
            }
            (Opcode::ClassMethod, ..) if !types.is_empty() => {
                self.overrides(linker.module, callee, &types)
            }
            _ => {}
        }
    }

    fn overrides(&mut self, module: &Module, lookup: InstRef<'_>, types: &[Type]) {
        let tables = module.items().iter().filter_map(|item| match item {
            Item::VTable(table) => Some(&table.methods),
            _ => None,
        });
        let entries = tables.flatten().filter(|entry| Some(entry.member) == lookup.member());
        for function in entries.filter_map(|entry| entry.function) {
            self.reach(function, call_substitution(module, function, None, types));
        }
    }

    /// Any witness of a type that goes into an existential may be called.
    fn erased(&mut self, module: &Module, inst: InstRef<'_>, substitution: &Substitution) {
        let Some(ty) = inst.types().next().and_then(|ty| self.concrete(ty, substitution)) else {
            return;
        };
        let entries = module.witness_tables(ty).flat_map(|table| &table.methods);
        for function in entries.filter_map(|entry| entry.function) {
            self.reach(function, call_substitution(module, function, Some(ty), &[]));
        }
    }
}

/// A witness takes its first generic parameters from its receiver, and the rest from the last of the
/// call's type arguments.
fn call_substitution(
    module: &Module,
    callee: FuncId,
    receiver: Option<Type>,
    types: &[Type],
) -> Substitution {
    let (cx, mut substitution) = (&*module.context, Substitution::default());
    let Some(signature) = module[callee].signature(cx).filter(|it| !it.generics.is_empty()) else {
        return substitution;
    };
    let is_forwarded = receiver.is_some_and(|ty| linker::is_carrier(cx, ty));
    if let (Some(receiver), Some(last)) =
        (receiver.filter(|_| !is_forwarded), signature.params.last())
    {
        cx.match_type(
            cx.metatype_instance(last.ty).unwrap_or(last.ty),
            receiver,
            &mut substitution,
        );
    }
    let own = signature
        .generics
        .params
        .iter()
        .map(|param| param.name)
        .filter(|&name| substitution.get(name).is_none());
    let own = Vec::from_iter(own.rev().zip(types.iter().rev().copied()));
    substitution.bindings.extend(own);
    substitution
}
