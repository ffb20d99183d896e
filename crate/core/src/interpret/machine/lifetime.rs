//! Copying and destroying values.
//!
//! Destroying only queues cleanups. They run after the operation, one at a time, because each may
//! have to wait for a deinit, and because a long list must not be freed by recursion.

use alloc::{boxed::Box, format, rc::Rc, vec::Vec};

use hashbrown::HashMap;

use super::{Machine, fast};
use crate::{
    diagnostic::{Diagnostic, Span},
    interpret::{
        action::{Extent, Lifetime},
        code::Exit,
        layout::{Layout, Resource, Resources},
        memory::{Allocation, Blueprint, Kind, Memory, base_of, uninitialized},
        stop::{Outcome, Stop, fault, refusal},
    },
    ir::FuncId,
};

pub(super) enum Cleanup {
    Release(u64),
    /// Of a noncopyable struct or enum.
    Deinit(Box<(FuncId, Rc<Layout>, Vec<u64>)>),
    Free(u64),
}

/// Retains what a value holds.
pub(super) fn copy(memory: &mut Memory, layout: &Rc<Layout>, words: &[u64]) -> Outcome {
    layout.resources(words).into_iter().try_for_each(|resource| match resource {
        Resource::Reference(_, reference) => fast::retain(memory, reference),
        Resource::Deinit(..) => Err(refusal(
            "this copies a noncopyable value, as raw SIL does until its moves are checked",
        )),
        Resource::Uninitialized => Err(uninitialized()),
    })
}

/// Queues the destruction of resources that were found in `cells`.
fn queue<T: Copy + Into<Option<u64>>>(
    cleanups: &mut Vec<Cleanup>,
    resources: &Resources<'_>,
    cells: &[T],
    may_be_empty: bool,
) -> Outcome {
    for resource in resources.iter().rev() {
        let cleanup = match *resource {
            Resource::Reference(_, reference) => Some(Cleanup::Release(reference)),
            Resource::Deinit(at, layout) => {
                let words: Option<Vec<u64>> =
                    cells[at..at + layout.len()].iter().map(|&it| it.into()).collect();
                layout.deinit.zip(words).map(|(deinit, words)| {
                    Cleanup::Deinit(Box::new((deinit, layout.clone(), words)))
                })
            }
            Resource::Uninitialized => None,
        };
        match cleanup {
            Some(cleanup) => cleanups.push(cleanup),
            None if may_be_empty => {}
            None => {
                return Err(fault(
                    "this destroys uninitialized memory: nothing was stored here, or it has been taken or destroyed",
                ));
            }
        }
    }
    Ok(())
}

/// Trivial cells keep their values: SIL may still read those.
fn forget(resources: &Resources<'_>, cells: &mut [Option<u64>]) {
    for resource in resources {
        match *resource {
            Resource::Reference(at, _) => cells[at] = None,
            Resource::Deinit(at, layout) => cells[at..at + layout.len()].fill(None),
            Resource::Uninitialized => {}
        }
    }
}

impl Machine<'_, '_> {
    pub(super) fn on_lifetime(&mut self, action: &Lifetime) -> Outcome {
        match *action {
            Lifetime::Copy(ref value) => {
                let words = self.words_of(value.regs);
                copy(&mut self.memory, &value.layout, &words)
            }
            Lifetime::Destroy { ref value, extent } => {
                self.destroy(&value.layout, &self.words_of(value.regs), extent)
            }
            Lifetime::Forget(ref place) => self.forget_at(self.get(place.address), &place.layout),
            Lifetime::DestroyAt { ref place, extent } => {
                self.destroy_at(self.get(place.address), &place.layout, extent)
            }
            Lifetime::Assign { from, ref place, extent } => {
                let address = self.get(place.address);
                self.destroy_at(address, &place.layout, extent)?;
                self.memory.store(address, &self.words_of(from))
            }
            Lifetime::AllowPartial { address } => {
                self.memory.get_mut(self.get(address)).map(|it| it.may_be_partial = true)
            }
            Lifetime::Pad { address, ref cells } => {
                let whole = self.memory.cells_mut(self.get(address), cells.end);
                whole.map(|whole| whole[cells.start..].fill(Some(0)))
            }
            Lifetime::BeginAccess(ref site) => self.begin_access(site),
            Lifetime::EndAccess { access } => {
                self.end_access(access);
                Ok(())
            }
        }
    }

    fn destroy(&mut self, layout: &Rc<Layout>, words: &[u64], extent: Extent) -> Outcome {
        let resources = if extent == Extent::Members {
            layout.member_resources(words)
        } else {
            layout.resources(words)
        };
        queue(&mut self.cleanups, &resources, words, false)
    }

    pub(super) fn destroy_at(
        &mut self,
        address: u64,
        layout: &Rc<Layout>,
        extent: Extent,
    ) -> Outcome {
        let may_be_empty = extent == Extent::Present || self.memory.get(address)?.may_be_partial;
        let cells = self.memory.cells_mut(address, layout.len())?;
        let resources = if extent == Extent::Members {
            layout.member_resources(cells)
        } else {
            layout.resources(cells)
        };
        queue(&mut self.cleanups, &resources, cells, may_be_empty)?;
        forget(&resources, cells);
        Ok(())
    }

    pub(super) fn forget_at(&mut self, address: u64, layout: &Rc<Layout>) -> Outcome {
        let cells = self.memory.cells_mut(address, layout.len())?;
        forget(&layout.resources(cells), cells);
        Ok(())
    }

    pub(super) fn destroy_array(&mut self, first: u64, layout: &Rc<Layout>, count: u64) -> Outcome {
        if layout.is_trivial {
            return Ok(());
        }
        self.charge_for_array(first, layout, count)?;
        let stride = layout.stride() as u64;
        (0..count)
            .rev()
            .try_for_each(|index| self.destroy_at(first + index * stride, layout, Extent::Whole))
    }

    /// Checks that the elements exist, and gives the number of their cells.
    pub(super) fn charge_for_array(
        &mut self,
        first: u64,
        layout: &Layout,
        count: u64,
    ) -> Outcome<usize> {
        let len = count.saturating_mul(layout.stride() as u64).min(1 << 30) as usize;
        if len > 0 {
            self.memory.cells(first, len)?;
        }
        self.charge(len).map(|()| len)
    }

    /// Puts the arguments from `first` on in memory that lasts until the next call returns.
    pub(super) fn lend(&mut self, layout: &Rc<Layout>, first: usize) -> Outcome<u64> {
        let blueprint = Blueprint::of(Kind::Stack, layout.clone(), Span::default());
        let address = self.memory.allocate_with(&blueprint, &self.words[first..])?;
        self.cleanups.push(Cleanup::Free(address));
        Ok(address)
    }

    pub(super) fn free_if_live(&mut self, address: u64) -> Outcome {
        if self.memory.find(address).is_some() { self.memory.free(address) } else { Ok(()) }
    }

    /// Runs the top frame's cleanups. One that enters a deinit leaves the others for later.
    pub(super) fn clean_up(&mut self) -> Outcome {
        while let Some(frame) = self.frames.last()
            && self.cleanups.len() > frame.first_cleanup
            && let Some(cleanup) = self.cleanups.pop()
        {
            match cleanup {
                Cleanup::Release(reference)
                    if fast::release_unless_last(&mut self.memory, reference)? => {}
                Cleanup::Release(reference) => self.release_last(reference)?,
                Cleanup::Deinit(deinit) => self.call_deinit(deinit.0, &deinit.1, deinit.2)?,
                Cleanup::Free(address) => self.memory.free(address)?,
            }
        }
        Ok(())
    }

    fn release_last(&mut self, reference: u64) -> Outcome {
        let allocation = self.memory.get_mut(reference)?;
        if core::mem::replace(&mut allocation.is_dying, true) {
            return Err(fault("over-release: this object is already being destroyed"));
        }
        let (reference, blueprint) = (allocation.address(), Rc::clone(&allocation.blueprint));
        if let Kind::Object(known) = &blueprint.kind {
            let deallocator =
                known.get().copied().map_or_else(|| self.program.deallocator(blueprint.ty), Ok)?;
            if let Some(code) = *known.get_or_init(|| deallocator) {
                self.words.clear();
                self.words.push(reference);
                return self.enter(code, Exit::default());
            }
        }
        if let Some(element) = &blueprint.element {
            let count = match blueprint.kind {
                Kind::Object(_) if self.program.is_array_storage(blueprint.ty) => {
                    self.memory.load_word(reference)?
                }
                Kind::Object(_) => 0,
                _ => 1,
            };
            self.destroy_array(reference + blueprint.head_len() as u64, element, count)?;
        }
        blueprint
            .head
            .iter()
            .try_for_each(|head| self.destroy_at(reference, head, Extent::Whole))?;
        self.memory.free(reference)
    }

    fn call_deinit(&mut self, deinit: FuncId, layout: &Rc<Layout>, words: Vec<u64>) -> Outcome {
        let (code, function) =
            (self.program.deinit(deinit, layout.ty)?, &self.program.module[deinit]);
        self.words = words;
        let this = function.entry().and_then(|entry| function.params(entry).last());
        if this.is_some_and(|&this| function.ty(this).is_address()) {
            self.words = [self.lend(layout, 0)?].into();
        }
        self.enter(code, Exit::default())
    }

    /// A leak is a reference that nothing holds. Objects that only hold each other are no fault of
    /// the SIL: Swift keeps those too.
    pub(super) fn check_for_leaks(&self) -> Outcome {
        if self.memory.live().all(|allocation| allocation.references == 0) {
            return Ok(());
        }
        let mut held = HashMap::<u64, u32>::new();
        for allocation in self.memory.live() {
            for (at, layout) in allocation.values().filter(|(_, layout)| !layout.is_trivial) {
                count_references(layout, &allocation.cells[at..], &mut held);
            }
        }
        let is_leaked =
            |it: &&Allocation| it.references > held.get(&it.address()).copied().unwrap_or(0);
        let mut leaked = self.memory.live().filter(is_leaked);
        let Some(first) = leaked.next() else { return Ok(()) };
        let what = match first.blueprint.kind {
            Kind::Closure(_) => "closure".into(),
            Kind::Box => "box".into(),
            _ => format!("`{}`", self.program.cx.type_text(first.blueprint.ty)),
        };
        let error = Diagnostic::error(
            first.blueprint.span,
            format!("leak: the {what} that is allocated here is never released"),
        );
        let error = match leaked.count() {
            0 => error,
            others => error.note(format!("{} allocations leak in all", others + 1)),
        };
        Err(Box::new(Stop::Fault(error)))
    }
}

fn count_references(layout: &Layout, cells: &[Option<u64>], held: &mut HashMap<u64, u32>) {
    for resource in layout.member_resources(cells) {
        match resource {
            Resource::Reference(_, reference) => *held.entry(base_of(reference)).or_default() += 1,
            Resource::Deinit(at, inner) => count_references(inner, &cells[at..], held),
            Resource::Uninitialized => {}
        }
    }
}
