//! What the text leaves out. Swift 6.2 prints almost no operand types, so they are worked out:
//! forwards from declarations, then backwards from uses. What is left stays unknown.

mod addressing;
mod expected;
mod results;

use alloc::{format, rc::Rc, vec::Vec};

use cranelift_entity::EntitySet;
pub use expected::{expected_operand_types, produced_param_types};
pub use results::{ResultTypes, payload_type, result_types, returned_type};

use crate::{
    Context, Symbol,
    analysis::BlockOrder,
    diagnostic::{Diagnostic, Span},
    ir::{Block, Def, FuncId, Function, Inst, Item, Module, Opcode, Ownership, Results, Value},
    types::Type,
};

/// A type written on an operand that is spelled differently from the one its value has.
pub(crate) struct Annotation {
    pub actual: Type,
    pub written: Type,
    pub span: Span,
    pub definition: Span,
}

impl Annotation {
    pub fn check(&self, cx: &Context) -> Option<Diagnostic> {
        (!cx.may_be_same(cx.canonical(self.actual), cx.canonical(self.written))).then(|| {
            let (actual, written) = (cx.sil_type_text(self.actual), cx.sil_type_text(self.written));
            Diagnostic::error(self.span, format!("this value has type `{actual}`, not `{written}`"))
                .label(self.definition, "it is defined here")
        })
    }
}

/// Gives newly parsed functions, and the globals, their types and ownership.
pub(crate) fn complete_module(module: &mut Module, functions: &[FuncId]) {
    let cx = Rc::clone(&module.context);
    for &id in functions {
        canonicalize(&cx, module.function_mut(id));
    }
    let addressing = addressing::detect(&cx, functions.iter().map(|&id| &module[id]));
    for &id in functions {
        let function = module.function_mut(id);
        function.addressing = addressing;
        complete(&cx, function);
    }
    for item in module.items_mut() {
        if let Item::Global(global) = item {
            let global = Rc::make_mut(global);
            global.ty = cx.canonical(global.ty);
            if let Some(initializer) = &mut global.initializer {
                canonicalize(&cx, initializer);
                complete(&cx, initializer);
            }
        }
    }
}

fn all_values(function: &Function) -> impl Iterator<Item = Value> + use<> {
    (0..function.value_capacity() as u32).map(Value::from_u32)
}

fn canonicalize(cx: &Context, function: &mut Function) {
    function.ty = cx.canonical(function.ty);
    for value in all_values(function) {
        function.assign_type(value, cx.canonical(function.ty(value)));
    }
}

fn complete(cx: &Context, function: &mut Function) {
    if !function.has_body() {
        return;
    }
    // Definitions come before their uses in this order, wherever the text puts them.
    let order = BlockOrder::new(function);
    let unreachable = function.blocks().filter(|&block| !order.is_reachable(block));
    let blocks: Vec<Block> = order.blocks().iter().copied().chain(unreachable).collect();
    let insts = blocks.iter().flat_map(|&block| function.insts(block));
    let insts: Vec<Inst> = insts.map(|inst| inst.id).collect();

    insts.iter().for_each(|&inst| infer_forwards(cx, function, inst));
    let is_open = |value: Value| function.is_used(value) && cx.has_unknown(function.ty(value));
    if all_values(function).any(is_open) {
        insts.iter().rev().for_each(|&inst| infer_backwards(cx, function, inst));
        insts.iter().for_each(|&inst| infer_forwards(cx, function, inst));
    }
    if function.is_ossa {
        insts.iter().for_each(|&inst| function.derive_ownership(cx, inst));
        mark_reborrows(function, &insts);
    }
}

fn infer_forwards(cx: &Context, function: &mut Function, inst: Inst) {
    let view = function.inst(inst);
    let is_unnamed = view.opcode().row().results == Results::Several && view.results().len() == 0;
    if !is_unnamed && !view.results().any(|result| cx.has_unknown(function.ty(result))) {
        return;
    }
    let (results, types) = (view.results(), result_types(cx, view));
    if is_unnamed {
        return function.make_results(inst, types.into_iter().map(|ty| (ty, None)));
    }
    for (result, ty) in results.zip(types) {
        refine(cx, function, result, ty);
    }
}

fn infer_backwards(cx: &Context, function: &mut Function, inst: Inst) {
    for (index, ty) in expected_operand_types(cx, function.inst(inst)).into_iter().enumerate() {
        let Some(&operand) = function.inst(inst).operands().get(index) else { break };
        if function.is_untyped_undef(operand) {
            let typed = function.make_undef(ty);
            function.assign_operand(inst, index, typed);
        } else {
            refine(cx, function, operand, ty);
        }
    }
}

/// Takes `ty` as a value's type if it says more than the one the value has.
fn refine(cx: &Context, function: &mut Function, value: Value, ty: Type) {
    let old = function.ty(value);
    if old == Type::UNKNOWN || cx.has_unknown(old) && !cx.has_unknown(ty) {
        function.assign_type(value, ty);
    }
}

/// Only recent SIL marks the block arguments that continue a borrow scope. They are those that an
/// `end_borrow` ends, or that are passed to another such argument.
fn mark_reborrows(function: &mut Function, insts: &[Inst]) {
    let ends = insts.iter().map(|&inst| function.inst(inst)).filter(|it| it.is(Opcode::EndBorrow));
    let mut pending: Vec<Value> = ends.map(|end| end.operand(0)).collect();
    let mut seen = EntitySet::new();
    while let Some(value) = pending.pop() {
        let param = function.without_borrowed_from(value);
        let Def::Param(block) = function.def(param) else { continue };
        if function.ownership(param) != Ownership::Guaranteed || !seen.insert(param) {
            continue;
        }
        let before = pending.len();
        pending.extend(function.incoming_values(block, param));
        if pending.len() > before && !function.opens_borrow_scope(param) {
            let attributes =
                [&[Symbol::REBORROW.into()], function.param_attributes(param)].concat();
            function.assign_param_attributes(param, attributes);
        }
    }
}
