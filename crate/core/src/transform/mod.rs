//! The rewrites that passes share. Unless it says otherwise, a function here adds its changes to
//! the rewrite that its caller has begun with [`Editor::because`].

mod calls;
pub mod cfg;
mod cloner;
pub mod debug_info;
pub mod deleter;
mod emit;
pub mod inliner;
mod lifetimes;
mod ssa;
mod stack_nesting;

use alloc::{format, string::String};

pub use calls::after_application;
pub use cloner::{Cloner, Exit, passed_back};
pub use emit::{Emitted, needs_ownership};
pub use lifetimes::{complete_lifetime, replace_value};
pub use ssa::SsaUpdater;
pub use stack_nesting::repair_stack_nesting;

use crate::{
    Context,
    ir::{Editor, Function, Inst, InstRef},
    mangling,
};

/// Why something cannot be done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The instruction that stands in the way, if the function at hand has it.
    pub obstacle: Option<Inst>,
    /// A clause that can follow "because".
    pub why: &'static str,
}

impl Refusal {
    pub const fn new(why: &'static str) -> Self {
        Self { obstacle: None, why }
    }

    pub const fn at(obstacle: Inst, why: &'static str) -> Self {
        Self { obstacle: Some(obstacle), why }
    }

    /// Logs "%7 `outcome` because …".
    pub fn report(self, editor: &mut Editor<'_>, about: Inst, outcome: &str) {
        let cx = editor.context();
        editor.refuse(about, self.obstacle, |function| {
            format!("{} {outcome} because {}.", subject(&cx, function.inst(about)), self.why)
        });
    }
}

/// How a sentence starts that is about an instruction: `%7`, or "This `store`".
pub fn subject(cx: &Context, inst: InstRef<'_>) -> String {
    match inst.results().len() {
        1 => inst.function.value_name(cx, inst.result()),
        _ => format!("This `{}`", inst.opcode()),
    }
}

/// A function's name in Swift, or else in SIL, as a sentence quotes it.
pub fn title(cx: &Context, function: &Function) -> String {
    let symbol = cx.text(function.name);
    mangling::swift_name(symbol).map_or_else(|| format!("@{symbol}"), |name| format!("`{name}`"))
}
