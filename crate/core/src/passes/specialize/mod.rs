//! Copies of a function that are made for what one call passes: its types, or its closures.

pub(super) mod closures;
pub(super) mod generics;
pub(super) mod signatures;

use alloc::{format, string::String, vec::Vec};

use crate::{
    Context, Symbol,
    analysis::BlockOrder,
    interpret::Runtime,
    ir::{Block, Draft, Editor, FuncId, Function, Inst, Linkage, Module, Position, Value},
    mangling,
    passes::common::{definitions_of_operands, is_serialized, refer_to},
    transform::{Cloner, Refusal, cfg, deleter::Deleter, inliner::Inliner, title},
    types::{Attribute, FunctionType, Substitution, TypeKind},
};

/// The instructions that one pass may add to a module.
const GROWTH: usize = 500_000;

/// The attributes that are as true of a copy as of the original.
const INHERITED: [&str; 6] =
    ["transparent", "noinline", "always_inline", "Onone", "thunk", "reabstraction_thunk"];

/// A copy, as its callers see it.
struct Variant {
    original: FuncId,
    /// How upstream's mangling marks this kind of copy.
    marker: &'static str,
    /// What tells it from the other copies of its kind.
    key: String,
    signature: FunctionType,
    substitution: Substitution,
}

/// The functions that a pass has yet to visit. The copies that it makes join them.
struct Worklist {
    pending: Vec<FuncId>,
    growth: usize,
    inliner: Inliner,
}

impl Worklist {
    fn of(module: &Module) -> Self {
        let mut pending: Vec<FuncId> = module.definitions().map(|(id, _)| id).collect();
        pending.reverse();
        Self { pending, growth: 0, inliner: Inliner::default() }
    }

    /// Finds the variant, or declares it and has `define` give it a body.
    fn provide(
        &mut self,
        caller: &mut Editor<'_>,
        variant: &Variant,
        define: impl FnOnce(&mut Editor<'_>),
    ) -> Result<FuncId, Refusal> {
        let (cx, original) = (caller.context(), caller.module().shared(variant.original));
        let is_public = is_serialized(&cx, caller);
        if is_public && !is_serialized(&cx, &original) {
            return Err(Refusal::new(
                "other modules can see this function's body, and may not see the callee's",
            ));
        }
        let mut copy = declare(&cx, &original, variant, is_public);
        let (module, log) = caller.module_and_log();
        while let Some(taken) =
            module.find_function(copy.name).filter(|&id| module.has_function(id))
        {
            if module[taken].ty == copy.ty && module[taken].comment == copy.comment {
                return Ok(taken);
            }
            copy.name = cx.symbol(&format!("{}_", cx.text(copy.name)));
        }
        if self.growth > GROWTH {
            return Err(Refusal::new("specializing has already added half a million instructions"));
        }
        self.inliner.check_substitution(module, variant.original, &variant.substitution)?;
        let id = module.add_function(copy);
        define(&mut Editor::new(module, id, log));
        self.growth += module[id].inst_capacity();
        self.pending.push(id);
        Ok(id)
    }
}

fn declare(cx: &Context, original: &Function, variant: &Variant, is_public: bool) -> Function {
    let symbol = cx.text(original.name);
    let marker = if symbol.starts_with('$') { variant.marker } else { "" };
    let words =
        variant.key.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    let words: Vec<&str> = words.chain(is_public.then_some("serialized")).collect();
    let name = cx.symbol(&format!("{symbol}{marker}_{}", words.join("_")));

    // A copy is only ever called directly, so it takes no witness table.
    let thin = Attribute { name: Symbol::CONVENTION, argument: Some(cx.symbol("thin")) };
    let mut signature = variant.signature.clone();
    signature
        .attributes
        .iter_mut()
        .filter(|it| it.name == Symbol::CONVENTION)
        .for_each(|it| *it = thin);

    let mut copy = Function::new(name, cx.intern(TypeKind::Function(signature.into())));
    let inherited =
        original.attributes.iter().copied().filter(|&it| INHERITED.contains(&cx.text(it)));
    copy.attributes = inherited.chain(is_public.then(|| cx.symbol("serialized"))).collect();
    let known_as =
        match original.comment.map(|it| cx.text(it)).filter(|it| it.starts_with("specialized ")) {
            Some(comment) => comment.into(),
            None => mangling::swift_name(symbol).unwrap_or_else(|| symbol.into()),
        };
    let known_as = known_as.trim_start_matches("specialized ");
    copy.comment = Some(cx.symbol(&format!("specialized {known_as} for {}", variant.key)));
    copy.linkage = Some(Linkage::Shared);
    (copy.is_ossa, copy.addressing, copy.span) =
        (original.is_ossa, original.addressing, original.span);
    copy
}

/// Checks that a function's body is all there is to it, so that a copy would do the same.
fn check_copyable(cx: &Context, function: &Function) -> Result<(), Refusal> {
    if !function.has_body() {
        Err(Refusal::new("its body is not in this module"))
    } else if Runtime::of(cx.text(function.name)).is_some() {
        Err(Refusal::new("it belongs to Swift's runtime"))
    } else if function.has_attribute(cx, "dynamically_replacable") {
        Err(Refusal::new("it may be replaced at run time"))
    } else {
        Ok(())
    }
}

/// The arguments of a function that has a body.
fn entry_params(function: &Function) -> &[Value] {
    function.entry().map_or(&[], |entry| function.params(entry))
}

/// Appends the source's body to the entry block of a copy. Its arguments must be bound.
fn clone_body(copy: &mut Editor<'_>, cloner: &mut Cloner, entry: Block) {
    let order = BlockOrder::new(cloner.source(copy));
    cloner.clone_blocks(copy, order.blocks(), entry, |_| false);
    let jump =
        copy.insert(Position::End(entry), Draft::branch(cloner.block(order.blocks()[0]), []));
    cfg::merge_blocks(copy, jump);
}

/// Makes a call, as drafted, go to a copy.
fn redirect(editor: &mut Editor<'_>, call: Inst, copy: FuncId, mut draft: Draft) {
    let sources = definitions_of_operands(editor.inst(call));
    draft.operands[0] = refer_to(editor, call, copy);
    editor.modify(call, &draft);
    Deleter::default().delete_trivially_dead(editor, sources);
}

fn report(editor: &mut Editor<'_>, call: Inst, callee: FuncId, refusal: Refusal) {
    let (cx, callee) = (editor.context(), editor.module().shared(callee));
    editor.refuse(call, refusal.obstacle, |_| {
        format!("{} is not specialized because {}.", title(&cx, &callee), refusal.why)
    });
}

/// The calls and closures of a function that name their callee.
fn direct_calls(function: &Function) -> Vec<(Inst, FuncId)> {
    let sites = function.all_insts().filter_map(|inst| inst.as_apply_site());
    sites.filter_map(|site| Some((site.inst.id, site.direct_callee()?))).collect()
}
