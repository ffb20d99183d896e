//! The log of what a pass changed and why. SIL and the shader IR both write it; diffs, provenance
//! and remarks are read from it.

use alloc::{rc::Rc, string::String, vec::Vec};
use core::any::Any;

use crate::ids::{FuncId, Inst, Site};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    /// `from` is the instruction that this one was copied or derived from, in any function.
    Created {
        from: Option<Site>,
    },
    /// The uses of a result now take the result of `by`, or a block argument if there is none.
    Replaced {
        by: Option<Inst>,
    },
    /// Its operands, successors or attributes changed.
    Modified,
    Moved,
    Erased,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    pub inst: Inst,
    pub kind: ChangeKind,
}

/// Changes to one function that share a reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rewrite {
    pub function: FuncId,
    pub reason: String,
    pub changes: Vec<Change>,
}

/// Why a pass left an instruction alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub about: Site,
    /// The instruction of the same function that stands in the way.
    pub obstacle: Option<Inst>,
    pub reason: String,
}

/// One pass's rewrites and refusals, in the order they happened.
///
/// The default log records nothing and never builds a reason, so that a run which shows no history
/// pays for none.
#[derive(Clone, Debug, Default)]
pub struct Log {
    recording: bool,
    snapshot_after: Option<usize>,
    snapshot: Option<Rc<dyn Any>>,
    pub rewrites: Vec<Rewrite>,
    pub refusals: Vec<Remark>,
}

impl Log {
    pub fn recording() -> Self {
        Self { recording: true, ..Self::default() }
    }

    /// A log that also keeps the module as it is after this many rewrites, if more follow. Passes
    /// are deterministic, so running one again with such a log steps through it.
    pub fn with_snapshot_after(rewrites: usize) -> Self {
        Self { snapshot_after: Some(rewrites), ..Self::recording() }
    }

    /// An editor calls this before it begins a rewrite.
    pub fn offer_snapshot(&mut self, module: impl FnOnce() -> Rc<dyn Any>) {
        if self.snapshot_after == Some(self.rewrites.len()) {
            self.snapshot = Some(module());
        }
    }

    pub fn snapshot<M: Any>(&self) -> Option<&M> {
        self.snapshot.as_ref()?.downcast_ref()
    }

    pub fn is_recording(&self) -> bool {
        self.recording
    }

    /// Starts a rewrite; the changes that follow belong to it.
    pub fn begin(&mut self, function: FuncId, reason: impl FnOnce() -> String) {
        if self.recording {
            self.rewrites.push(Rewrite { function, reason: reason(), changes: Vec::new() });
        }
    }

    /// Adds a change to the rewrite that began last.
    pub fn record(&mut self, inst: Inst, kind: ChangeKind) {
        debug_assert!(!self.recording || !self.rewrites.is_empty(), "a change needs a reason");
        if let Some(rewrite) = self.rewrites.last_mut() {
            rewrite.changes.push(Change { inst, kind });
        }
    }

    pub fn refuse(&mut self, about: Site, obstacle: Option<Inst>, reason: impl FnOnce() -> String) {
        if self.recording {
            self.refusals.push(Remark { about, obstacle, reason: reason() });
        }
    }
}
