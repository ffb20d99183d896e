//! Says where a run stopped: the instruction and the call stack.

use alloc::{format, string::String, vec::Vec};

use super::{Frame, Machine};
use crate::{
    diagnostic::{Label, Span},
    interpret::{
        code::{Place, Source},
        display_name,
        stop::Stop,
    },
    ir::Site,
};

/// The innermost calls that are named; the nearest of them are also shown in the source.
const CALLS_NAMED: usize = 12;
const CALLS_SHOWN: usize = 3;

impl Frame {
    /// Of the operation that is running.
    pub(super) fn place(&self) -> Place {
        self.code.places[self.pc.saturating_sub(1)]
    }
}

impl Machine<'_, '_> {
    pub(super) fn locate(&self, stop: &mut Stop) {
        // The source text lacks what was linked in, such as the standard library.
        let mut written =
            self.frames.iter().rev().filter(|frame| !self.span_of(frame).is_nowhere());
        let innermost = written.next().or(self.frames.last());
        match (stop, innermost) {
            (Stop::Trap(trap), Some(frame)) => {
                if let Source::Function(function) = frame.code.source {
                    trap.site = Some(Site { function, inst: frame.place().inst });
                }
            }
            (Stop::Fault(error), Some(frame)) => {
                error.span = self.span_of(frame);
                for span in written.take(CALLS_SHOWN).map(|caller| self.span_of(caller)) {
                    if span != error.span && error.labels.iter().all(|label| label.span != span) {
                        error.labels.push(Label { span, message: "reached from here".into() });
                    }
                }
                error.notes.push(self.call_stack());
            }
            _ => {}
        }
    }

    /// Of the instruction that is running.
    pub(super) fn span(&self) -> Span {
        self.frames.last().map(|frame| self.span_of(frame)).unwrap_or_default()
    }

    fn span_of(&self, frame: &Frame) -> Span {
        let (function, inst) = (self.program.body(frame.code.source), frame.place().inst);
        if function.has_inst(inst) { function.inst(inst).span() } else { function.span }
    }

    pub(super) fn call_stack(&self) -> String {
        let name = |frame: &Frame| {
            format!("`{}`", display_name(self.program.cx, self.program.body(frame.code.source)))
        };
        let mut names = Vec::from_iter(self.frames.iter().rev().take(CALLS_NAMED).map(name));
        if self.frames.len() > CALLS_NAMED {
            names.push(format!("{} more", self.frames.len() - CALLS_NAMED));
        }
        format!("in {}", names.join(", called from "))
    }
}
