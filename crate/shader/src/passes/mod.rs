//! The steps between structuring and SPIR-V.

mod buffers;
mod fuel;
mod integers;
mod merge_return;
pub(crate) mod promote;
pub(crate) mod scopes;
pub(crate) mod simplify;

use silscope_core::history::Log;

pub(crate) use {fuel::costs, integers::emulate_integers};

use crate::ir::Module;

/// A pass takes a valid module and leaves one that gives the same answers.
pub struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    pub run: fn(&mut Module, &mut Log),
}

/// All that a module needs before it is written as SPIR-V, in order.
pub const PASSES: &[Pass] = &[
    Pass {
        name: "merge-return",
        summary: "Leaves one return in each function, with a flag that guards what an early return skips",
        run: merge_return::merge_returns,
    },
    // Before the emulation, whose own loops are short and need no fuel.
    Pass {
        name: "add-fuel",
        summary: "Makes loops burn fuel, and makes a trap record itself and empty the fuel",
        run: fuel::add_fuel,
    },
    Pass {
        name: "emulate-integers",
        summary: "Computes integers of every width with the 32-bit ones that WebGPU has",
        run: integers::emulate_integers,
    },
    Pass {
        name: "simplify-shader",
        summary: "Folds constants, and removes repeated and unused instructions from shader IR",
        run: simplify::simplify_module,
    },
    Pass {
        name: "bind-buffers",
        summary: "Adds the entry point, which reads a lane's arguments and writes its answer",
        run: buffers::bind_buffers,
    },
];
