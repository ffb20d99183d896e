//! The law of exclusivity: two accesses to the same memory may overlap only if both read.

use alloc::{boxed::Box, format};
use core::ops::Range;

use super::Machine;
use crate::{
    diagnostic::{Diagnostic, Span},
    interpret::{
        Trap,
        action::AccessSite,
        stop::{Outcome, Stop, trap},
    },
    ir::Value,
};

pub(super) struct Access {
    /// Its frame's number and its `begin_access`.
    id: (u64, Value),
    addresses: Range<u64>,
    is_read: bool,
    is_dynamic: bool,
    within: Option<Value>,
    span: Span,
}

impl Access {
    fn conflicts_with(&self, other: &Self) -> bool {
        self.within == other.within
            && !(self.is_read && other.is_read)
            && self.addresses.start.max(other.addresses.start)
                < self.addresses.end.min(other.addresses.end)
    }

    fn verb(&self) -> &'static str {
        if self.is_read { "reads" } else { "modifies" }
    }
}

impl Machine<'_, '_> {
    pub(super) fn begin_access(&mut self, site: &AccessSite) -> Outcome {
        let address = self.get(site.address);
        let is_contested = site.within.is_none() && self.memory.get(address)?.accesses > 0;
        let rivals = if is_contested { &self.accesses } else { &self.frame().accesses };
        if site.is_instant && rivals.is_empty() {
            return Ok(());
        }
        let access = Access {
            id: (self.frame().number, site.access),
            addresses: address.saturating_add(site.cells.start as u64)
                ..address.saturating_add(site.cells.end as u64),
            is_read: site.is_read,
            is_dynamic: site.is_dynamic,
            within: site.within,
            span: site.span,
        };
        if let Some(earlier) = rivals.iter().find(|earlier| earlier.conflicts_with(&access)) {
            return Err(self.conflict(earlier, &access));
        }
        self.charge(rivals.len())?;
        if !site.is_instant {
            if site.within.is_some() {
                self.frame_mut().accesses.push(access);
            } else {
                self.memory.get_mut(address)?.accesses += 1;
                self.accesses.push(access);
            }
        }
        Ok(())
    }

    pub(super) fn end_access(&mut self, access: Value) {
        let id = (self.frame().number, access);
        let is_it = |access: &Access| access.id == id;
        if let Some(position) = self.frame().accesses.iter().rposition(is_it) {
            self.frame_mut().accesses.remove(position);
        } else if let Some(position) = self.accesses.iter().rposition(is_it)
            && let Ok(allocation) =
                self.memory.get_mut(self.accesses.remove(position).addresses.start)
        {
            allocation.accesses -= 1;
        }
    }

    /// Where Swift's runtime would notice, the program traps. Elsewhere the compiler has promised
    /// that it cannot happen.
    fn conflict(&self, earlier: &Access, later: &Access) -> Box<Stop> {
        let message = format!(
            "overlapping accesses: this {} memory that an earlier access still {}",
            later.verb(),
            earlier.verb()
        );
        if earlier.is_dynamic && later.is_dynamic {
            return trap(Trap::new(format!("{message} ({})", self.call_stack())));
        }
        Box::new(Stop::Fault(
            Diagnostic::error(later.span, message)
                .label(earlier.span, "the earlier access begins here"),
        ))
    }
}
