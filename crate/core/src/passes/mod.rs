//! The passes on SIL. Each keeps results, traps and the order of effects, deinits included, and
//! logs a reason for each change and each refusal.

mod address_lowering;
mod constant_propagation;
mod cse;
mod dce;
mod inline;
mod mem2reg;
mod simplify_cfg;
mod sroa;

use crate::{
    history::Log,
    ir::{Editor, Module},
};

#[derive(Clone, Copy, Debug)]
pub struct Pass {
    pub name: &'static str,
    /// One sentence.
    pub summary: &'static str,
    /// The module must verify, and still does afterwards.
    pub run: fn(&mut Module, &mut Log),
}

pub const PASSES: &[Pass] = &[
    Pass {
        name: "address-lowering",
        summary: "Gives opaque values storage, and makes indirect conventions pass addresses.",
        run: address_lowering::run,
    },
    Pass {
        name: "mandatory-inlining",
        summary: "Replaces each call to a [transparent] function by its body.",
        run: inline::transparent,
    },
    Pass {
        name: "inline",
        summary: "Replaces calls to coroutines and to small functions by their bodies.",
        run: inline::profitable,
    },
    Pass {
        name: "inline-coroutines",
        summary: "Replaces each call to a coroutine by its body, even if it is [noinline].",
        run: inline::coroutines,
    },
    Pass {
        name: "sroa",
        summary: "Splits a stack slot that holds a struct or a tuple into one slot for each field.",
        run: |module, log| each_function(module, log, sroa::run),
    },
    Pass {
        name: "mem2reg",
        summary: "Turns stack slots into SSA values and block arguments.",
        run: |module, log| each_function(module, log, mem2reg::run),
    },
    Pass {
        name: "constant-propagation",
        summary: "Computes what depends only on constants, and takes the branches that they decide.",
        run: |module, log| each_function(module, log, constant_propagation::run),
    },
    Pass {
        name: "cse",
        summary: "Reuses a value in place of computing it again.",
        run: |module, log| each_function(module, log, cse::run),
    },
    Pass {
        name: "simplify-cfg",
        summary: "Merges blocks, skips empty ones, and removes needless branches and block arguments.",
        run: |module, log| each_function(module, log, simplify_cfg::run),
    },
    Pass {
        name: "dce",
        summary: "Deletes instructions and block arguments that nothing needs.",
        run: |module, log| each_function(module, log, dce::run),
    },
];

/// The passes of `-O`, in order.
pub const OPTIMIZE: &[&str] = &[
    "address-lowering",
    "mandatory-inlining",
    // Callees shrink first, so that more of them count as small.
    "sroa",
    "mem2reg",
    "constant-propagation",
    "simplify-cfg",
    "dce",
    "inline",
    // An `inout` argument is now a local slot.
    "sroa",
    "mem2reg",
    "constant-propagation",
    "cse",
    "dce",
    "simplify-cfg",
];

pub fn find(name: &str) -> Option<&'static Pass> {
    PASSES.iter().find(|pass| pass.name == name)
}

fn each_function(module: &mut Module, log: &mut Log, run: fn(&mut Editor<'_>)) {
    for id in module.function_ids() {
        if module[id].has_body() {
            run(&mut Editor::new(module, id, log));
        }
    }
}
