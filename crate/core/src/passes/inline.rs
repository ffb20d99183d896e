//! Decides which calls the [`Inliner`] replaces. Callees come before their callers, so a body is
//! final by the time it is copied.
//!
//! ```text
//! %f = function_ref @double         %y = builtin "add_Int32"(%x, %x)
//! %y = apply %f(%x)
//! ```

use alloc::{format, vec::Vec};

use crate::{
    analysis::{BlockOrder, CallGraph},
    history::Log,
    interpret::Runtime,
    ir::{Editor, FuncId, Function, Inst, Linkage, Module, Opcode},
    transform::{Refusal, inliner::Inliner, title},
};

/// A callee of up to this many instructions counts as small.
const SMALL_CALLEE: usize = 100;
/// A caller of this many instructions takes no more callees by choice.
const LARGE_CALLER: usize = 10_000;
/// The instructions that one pass may add to a module. Calls that double at each level stop here.
const GROWTH: usize = 1_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Policy {
    Transparent,
    Coroutines,
    Profitable,
}

pub(super) fn transparent(module: &mut Module, log: &mut Log) {
    run(module, log, Policy::Transparent);
}

pub(super) fn coroutines(module: &mut Module, log: &mut Log) {
    run(module, log, Policy::Coroutines);
}

pub(super) fn profitable(module: &mut Module, log: &mut Log) {
    run(module, log, Policy::Profitable);
}

fn run(module: &mut Module, log: &mut Log, policy: Policy) {
    let graph = CallGraph::new(module);
    let mut pass = Inlining { policy, graph: &graph, inliner: Inliner::default(), growth: 0 };
    for &caller in graph.bottom_up() {
        pass.inline_into(&mut Editor::new(module, caller, log));
    }
}

struct Inlining<'a> {
    policy: Policy,
    graph: &'a CallGraph,
    inliner: Inliner,
    growth: usize,
}

impl Inlining<'_> {
    fn inline_into(&mut self, editor: &mut Editor<'_>) {
        let mut size = editor.all_insts().count();
        for (call, callee) in self.candidates(editor).into_iter().rev() {
            let before = editor.inst_capacity();
            let why = self.choose(editor, call, callee, size);
            let outcome = why.and_then(|why| self.inliner.inline(editor, call, callee, why));
            if let Err(refusal) = outcome {
                let (cx, callee) = (editor.context(), editor.module().shared(callee));
                editor.refuse(call, refusal.obstacle, |_| {
                    format!("{} is not inlined because {}.", title(&cx, &callee), refusal.why)
                });
            }
            size += editor.inst_capacity() - before;
            self.growth += editor.inst_capacity() - before;
        }
        self.inliner.finish(editor);
    }

    /// The calls that this pass is about, each before those that it dominates.
    fn candidates(&self, editor: &Editor<'_>) -> Vec<(Inst, FuncId)> {
        let (cx, module) = (&*editor.module().context, editor.module());
        let order = BlockOrder::new(editor);
        let insts = order.blocks().iter().flat_map(|&block| editor.insts(block));
        let calls = insts.filter_map(|inst| inst.as_apply_site()).filter(|site| !site.is_partial());
        let is_candidate = |&(call, callee): &(Inst, FuncId)| {
            let is_coroutine = editor.inst(call).is(Opcode::BeginApply);
            match self.policy {
                Policy::Transparent => {
                    module[callee].has_body() && module[callee].has_attribute(cx, "transparent")
                }
                Policy::Coroutines => is_coroutine,
                Policy::Profitable => is_coroutine || module[callee].has_body(),
            }
        };
        calls
            .filter_map(|site| Some((site.inst.id, site.direct_callee()?)))
            .filter(is_candidate)
            .collect()
    }

    /// Why a call is to be inlined.
    fn choose(
        &mut self,
        editor: &Editor<'_>,
        call: Inst,
        id: FuncId,
        caller_size: usize,
    ) -> Result<&'static str, Refusal> {
        let (cx, callee) = (&*editor.module().context, &editor.module()[id]);
        let refuse = |why| Err(Refusal::new(why));
        if self.graph.is_recursive(id) {
            return refuse("it is recursive");
        }
        if callee.has_attribute(cx, "noinline") && self.policy != Policy::Coroutines {
            return refuse("it is [noinline]");
        }
        if Runtime::of(cx.text(callee.name)).is_some() {
            return refuse("it belongs to Swift's runtime");
        }
        let summary = self.inliner.summary(editor.module(), id);
        if self.growth + summary.size > GROWTH {
            refuse("inlining has already added a million instructions")
        } else if callee.has_attribute(cx, "transparent") {
            Ok("it is [transparent]")
        } else if editor.inst(call).is(Opcode::BeginApply) {
            Ok("it is a coroutine")
        } else if callee.has_attribute(cx, "always_inline") {
            Ok("it is [always_inline]")
        } else if !summary.comes_back {
            refuse("it never returns, so it runs at most once")
        } else if caller_size > LARGE_CALLER {
            refuse("this function is already very large")
        } else if summary.size <= SMALL_CALLEE {
            Ok("it is small")
        } else if self.graph.reference_count(id) == 1 && is_internal(callee) {
            Ok("nothing else calls it")
        } else {
            refuse("it is large and may have other callers")
        }
    }
}

fn is_internal(function: &Function) -> bool {
    !matches!(function.linkage, None | Some(Linkage::Public | Linkage::Package))
}
