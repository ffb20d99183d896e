//! The passes on SIL. Each keeps results, traps and the order of effects, deinits included, and
//! logs a reason for each change and each refusal.

pub(crate) mod address_lowering;
mod checks;
mod closure;
mod combine;
mod common;
mod constant_propagation;
mod copy_propagation;
mod cse;
mod dce;
mod dead_functions;
mod devirtualizer;
mod duplicate;
mod inline;
mod licm;
mod mem2reg;
mod memory;
mod phi_expansion;
mod raw;
mod simplify_cfg;
mod specialize;
mod sroa;
mod test_runner;

pub use raw::definite_init::check_initializers;

use crate::{
    diagnostic::Diagnostic,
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
        name: "link-prelude",
        summary: "Gives bodies to the standard library's functions that the module reaches.",
        run: crate::prelude::link,
    },
    Pass {
        name: "move-only-checker",
        summary: "Turns SILGen's copies of noncopyable values into borrows and moves.",
        run: |module, log| each_function(module, log, raw::move_only::run),
    },
    Pass {
        name: "allocbox-to-stack",
        summary: "Moves a variable from a box to the stack if no closure keeps it.",
        run: |module, log| each_function(module, log, raw::box_to_stack::run),
    },
    Pass {
        name: "definite-init",
        summary: "Decides whether each assignment initializes a variable or replaces its value.",
        run: |module, log| each_function(module, log, raw::definite_init::run),
    },
    Pass {
        name: "access-marker-elim",
        summary: "Removes the access markers that need no check at run time.",
        run: |module, log| each_function(module, log, raw::access_markers::run),
    },
    Pass {
        name: "ownership-model-eliminator",
        summary: "Replaces copies and destroys by reference counting, and drops borrows.",
        run: |module, log| each_function(module, log, raw::ownership::run),
    },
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
    Pass {
        name: "devirtualizer",
        summary: "Calls a method directly where the type that it is looked up in is known.",
        run: |module, log| each_function(module, log, devirtualizer::run),
    },
    Pass {
        name: "generic-specializer",
        summary: "Gives a call with known type arguments a copy of its callee for those types.",
        run: specialize::generics::run,
    },
    Pass {
        name: "closure-specialize",
        summary: "Gives a call that passes a closure a copy of its callee for that closure.",
        run: specialize::closures::run,
    },
    Pass {
        name: "function-signature-opts",
        summary: "Makes a specialized function take and return values in place of addresses.",
        run: specialize::signatures::run,
    },
    Pass {
        name: "sil-combine",
        summary: "Simplifies single instructions, and calls the code of a known closure directly.",
        run: |module, log| each_function(module, log, combine::run),
    },
    Pass {
        name: "copy-propagation",
        summary: "Removes copies, and retains with their releases, that keep nothing alive.",
        run: |module, log| each_function(module, log, copy_propagation::run),
    },
    Pass {
        name: "redundant-load-elimination",
        summary: "Replaces a load by the value that is known to be in memory.",
        run: |module, log| each_function(module, log, memory::loads::run),
    },
    Pass {
        name: "dead-store-elimination",
        summary: "Deletes stores that nothing reads.",
        run: |module, log| each_function(module, log, memory::stores::run),
    },
    Pass {
        name: "phi-expansion",
        summary: "Passes the fields of a struct or a tuple between blocks, in place of the whole.",
        run: |module, log| each_function(module, log, phi_expansion::run),
    },
    Pass {
        name: "jumpthread-simplify-cfg",
        summary: "Lets a jump skip a branch whose outcome it decides.",
        run: |module, log| each_function(module, log, duplicate::threading::run),
    },
    Pass {
        name: "remove-redundant-overflow-checks",
        summary: "Removes the overflow and range checks that cannot fail.",
        run: |module, log| each_function(module, log, checks::run),
    },
    Pass {
        name: "loop-rotate",
        summary: "Moves a loop's test from its top to its bottom.",
        run: |module, log| each_function(module, log, duplicate::loop_rotation::run),
    },
    Pass {
        name: "licm",
        summary: "Moves what is the same on every turn of a loop in front of it.",
        run: |module, log| each_function(module, log, licm::run),
    },
    Pass {
        name: "sil-deadfuncelim",
        summary: "Removes the functions that nothing can call.",
        run: dead_functions::run,
    },
    Pass {
        name: "test-runner",
        summary: "Tries to delete each instruction that a specify_test names for the deleter.",
        run: |module, log| each_function(module, log, test_runner::run),
    },
];

/// The passes of `-O`, in order.
pub const OPTIMIZE: &[&str] = &[
    // Lower raw SIL.
    "link-prelude",
    "move-only-checker",
    "allocbox-to-stack",
    "definite-init",
    "access-marker-elim",
    "address-lowering",
    "mandatory-inlining",
    "copy-propagation",
    "ownership-model-eliminator",
    // Inline. Callees shrink first, so that more of them count as small.
    "sil-combine",
    "mem2reg",
    "constant-propagation",
    "inline",
    // Types and closures have now met the code that uses them, which makes more calls direct.
    "devirtualizer",
    "generic-specializer",
    "closure-specialize",
    "sil-combine",
    "inline",
    "function-signature-opts",
    "sil-deadfuncelim",
    // Turn memory into values.
    "sil-combine",
    "sroa",
    "mem2reg",
    "redundant-load-elimination",
    "dead-store-elimination",
    // Unwrap the values, and take the branches that they decide.
    "constant-propagation",
    "phi-expansion",
    "simplify-cfg",
    "jumpthread-simplify-cfg",
    "cse",
    "remove-redundant-overflow-checks",
    "sil-combine",
    // Tighten the loops.
    "loop-rotate",
    "licm",
    "cse",
    "dce",
    "simplify-cfg",
];

impl Pass {
    /// Runs the pass. An optimization may decline, but a lowering that cannot be completed is an
    /// error, since what follows it would take the module for lowered.
    pub fn run_to_completion(&self, module: &mut Module, log: &mut Log) -> Result<(), Diagnostic> {
        let before = (self.name == "move-only-checker").then(|| module.clone());
        (self.run)(module, log);
        match before {
            Some(before) => raw::move_only::check_moves(&before, module),
            None if self.name == "address-lowering" => address_lowering::check_lowered(module),
            None => Ok(()),
        }
    }
}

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
