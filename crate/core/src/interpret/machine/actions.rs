//! The operations that the inner loop leaves to the machine.

use alloc::{format, rc::Rc, vec, vec::Vec};

use smallvec::SmallVec;

use super::{
    Machine, fast,
    lifetime::{self, Extent},
};
use crate::{
    builtin::Operation,
    interpret::{
        Trap,
        code::{Action, Addressed, Exit, Reg, Regs, Typed, join, split},
        layout::{Cell, Layout},
        memory::{Blueprint, Kind, UNCOUNTED},
        stop::{Outcome, fault, refusal, trap},
    },
    types::Type,
};

/// What it costs to ask about types while running.
const LOOKUP_FUEL: usize = 50;

impl Machine<'_, '_> {
    pub(super) fn act(&mut self, action: &Action) -> Outcome {
        let extent =
            |members_only: bool| if members_only { Extent::Members } else { Extent::Whole };
        match *action {
            Action::Evaluate { operation, to, ref operands } => {
                let operands = SmallVec::<[u128; 3]>::from_iter(
                    operands.iter().map(|&it| join(self.get_all(it))),
                );
                self.evaluate(operation, to, &operands)?;
            }
            Action::Extract { to, vector, index } => {
                self.set(to, self.get(self.lane(vector, index)?))
            }
            Action::Insert { vector, element, index } => {
                self.set(self.lane(vector, index)?, self.get(element))
            }
            Action::Repack { ref to, ref from } => self.repack(to, from),

            Action::Copy(ref value) => {
                let words = self.words_of(value.regs);
                lifetime::copy(&mut self.memory, &value.layout, &words)?;
            }
            Action::Destroy { ref value, members_only } => {
                self.destroy(&value.layout, &self.words_of(value.regs), extent(members_only))?;
            }
            Action::Forget(ref place) => self.forget_at(self.get(place.address), &place.layout)?,
            Action::DestroyAt { ref place, members_only } => {
                self.destroy_at(self.get(place.address), &place.layout, extent(members_only))?;
            }
            Action::Assign { from, ref place, may_be_empty } => {
                let address = self.get(place.address);
                self.destroy_at(
                    address,
                    &place.layout,
                    if may_be_empty { Extent::Present } else { Extent::Whole },
                )?;
                self.store(address, from)?;
            }
            Action::AllowPartial { address } => {
                self.memory.get_mut(self.get(address))?.may_be_partial = true
            }
            Action::Pad { address, ref cells } => {
                self.memory.cells_mut(self.get(address), cells.end)?[cells.clone()].fill(Some(0));
            }

            Action::AllocateArray { to, ref blueprint, count } => {
                self.allocate(blueprint, self.get(count)).map(|it| self.set(to, it))?
            }
            Action::AllocateDynamic { to, metatype, ref tail } => {
                self.charge(LOOKUP_FUEL)?;
                let (class, span) =
                    (self.program.instance_type(self.get(metatype))?, self.span_of(self.frame()));
                let (element, count) = tail.clone().unzip();
                let blueprint =
                    self.program.object_blueprint(class, element, span).map_err(refusal)?;
                self.allocate(&blueprint, count.map_or(0, |count| self.get(count)))
                    .map(|it| self.set(to, it))?;
            }
            Action::AllocateRaw { to, bytes } => {
                let (kind, span) =
                    (Kind::Raw { bytes: self.get(bytes) }, self.span_of(self.frame()));
                self.allocate(
                    &Rc::new(Blueprint {
                        kind,
                        ty: Type::UNKNOWN,
                        head: None,
                        element: None,
                        span,
                    }),
                    0,
                )
                .map(|it| self.set(to, it))?;
            }
            Action::BeginDying { object } => self.memory.get_mut(self.get(object))?.is_dying = true,
            Action::FreeIfLive { address } => self.free_if_live(self.get(address))?,
            Action::FreePartial { object, metatype } => {
                self.free_partial(self.get(object), self.get(metatype))?
            }
            Action::MakeImmortal { object } => {
                self.memory.get_mut(self.get(object))?.references = 0
            }
            Action::Unshare { address } => self.unshare(self.get(address))?,
            Action::Upgrade { to, reference, must_live } => {
                self.upgrade(to, self.get(reference), must_live)?
            }
            Action::Global { to, name } => self.global(to, name)?,
            Action::StringLiteral { to, text } => {
                self.string_literal(text).map(|it| self.set(to, it))?
            }

            Action::ToPointer { to, address } => {
                self.set(to, self.memory.pointer(self.get(address)))
            }
            Action::ToAddress { ref to, pointer } => {
                self.memory
                    .address(self.get(pointer), Some(&to.layout))
                    .map(|it| self.set(to.address, it))?;
            }
            Action::CheckView(ref place)
                if self.memory.can_view(self.get(place.address), &place.layout) => {}
            Action::CheckView(ref place) => {
                let ty = self.program.cx.type_text(place.layout.ty);
                return Err(refusal(format!(
                    "this views memory as `{ty}`, and it holds another type"
                )));
            }
            Action::CheckNumeric { pointer } if self.get(pointer) & UNCOUNTED == 0 => {}
            Action::CheckNumeric { .. } => {
                return Err(refusal("this computes with a pointer into the middle of a value"));
            }
            Action::DestroyArray { ref first, count } => {
                self.destroy_array(self.get(first.address), &first.layout, self.get(count))?
            }
            Action::TransferArray { ref to, from, count, take, assign } => {
                self.transfer_array(to, self.get(from), self.get(count), take, assign)?;
            }
            Action::MoveBytes { to, from, bytes } => {
                self.move_bytes(self.get(to), self.get(from), self.get(bytes))?
            }

            Action::BeginAccess(ref site) => self.begin_access(site)?,
            Action::EndAccess { access } => self.end_access(access),

            Action::TypeOf { to, reference } => {
                let metatype =
                    self.program.metatype(self.memory.get(self.get(reference))?.blueprint.ty);
                self.set(to, metatype);
            }
            Action::Open { metatype, id, ref dropped } => self.open(metatype, id, dropped)?,
            Action::Cast { ref to, ref from, succeeded } => {
                self.charge(LOOKUP_FUEL)?;
                let cast = self.cast(&self.words_of(from.regs), &from.layout, &to.layout)?;
                self.set_all(to.regs, cast.as_deref().unwrap_or_default());
                self.set(succeeded, cast.is_some().into());
            }
            Action::Method { to, metatype, member, formal_type, ref cache } => {
                let metatype = self.get(metatype);
                if cache.get().0 != metatype {
                    let class = self.program.instance_type(metatype)?;
                    cache.set((
                        metatype,
                        self.program.method(class, member, formal_type).map_err(refusal)?,
                    ));
                }
                self.set(to, cache.get().1);
            }
            Action::MakeClosure { to, ref blueprint, words } => {
                self.memory
                    .allocate_with(blueprint, &self.words_of(words))
                    .map(|it| self.set(to, it))?;
            }
            Action::FreeWithFrame { closure } => self.free_with_frame(closure)?,
            Action::Once { token, function } => self.once(self.get(token), self.get(function))?,

            Action::Throw { from, steps } => self.throw(from, steps)?,
            Action::Yield { from, steps } => self.suspend(from, steps)?,
            Action::Resume { token, aborts, results } => self.resume(token, aborts, results)?,
            Action::Charge(fuel) => self.charge(fuel)?,
            Action::Trap(ref reason) => return Err(trap(reason.clone())),
            Action::FailWith { condition, .. } if self.get(condition) == 0 => {}
            Action::FailWith { text, .. } => {
                return Err(trap(Trap::condition(&self.text_at(self.get(text)))));
            }
            Action::Refuse(ref reason) => return Err(refusal(reason)),
        }
        Ok(())
    }

    fn words_of(&self, regs: Regs) -> SmallVec<[u64; 8]> {
        SmallVec::from_slice(self.get_all(regs))
    }

    pub(super) fn evaluate(
        &mut self,
        operation: Operation,
        to: Regs,
        operands: &[u128],
    ) -> Outcome {
        let result = operation.evaluate(operands).map_err(fast::failed)?;
        self.set_all(to, &split(result.bits));
        if operation.op.reports_overflow() {
            self.set(to.start + to.len - 1, result.overflow.into());
        }
        Ok(())
    }

    fn lane(&self, vector: Regs, index: Reg) -> Outcome<Reg> {
        let lane = usize::try_from(self.get(index)).ok().and_then(|index| vector.each().nth(index));
        lane.ok_or_else(|| fault("the vector has no such lane"))
    }

    fn repack(&mut self, to: &Typed, from: &Typed) {
        let bytes_of = |cell: &Cell| match *cell {
            Cell::Bits { width, byte } => {
                byte as usize..byte as usize + usize::from(width.div_ceil(8))
            }
            Cell::Private | Cell::Payload => 0..0,
        };
        let mut bytes = vec![0; from.layout.native.size as usize];
        for (range, word) in from.layout.cells.iter().map(bytes_of).zip(self.get_all(from.regs)) {
            bytes[range.clone()].copy_from_slice(&word.to_le_bytes()[..range.len()]);
        }
        for (cell, reg) in to.layout.cells.iter().zip(to.regs.each()) {
            let word =
                bytes[bytes_of(cell)].iter().rev().fold(0, |high, &low| high << 8 | u64::from(low));
            self.set(reg, word & u64::MAX >> (64 - cell.width()));
        }
    }

    pub(super) fn allocate(&mut self, blueprint: &Rc<Blueprint>, count: u64) -> Outcome<u64> {
        let address = self.memory.allocate(blueprint, count)?;
        self.charge(self.memory.get(address)?.cells.len() / 4).map(|()| address)
    }

    fn free_partial(&mut self, object: u64, metatype: u64) -> Outcome {
        let (class, actual) =
            (self.program.instance_type(metatype)?, Rc::clone(&self.memory.get(object)?.blueprint));
        // The failing initializer has dealt with its own class's properties, but not a subclass's.
        let own = self.program.layouts.instance(class).map_err(refusal)?.parts().len();
        for part in actual.head.iter().flat_map(|head| head.parts().iter().skip(own)).rev() {
            self.destroy_at(object + part.offset as u64, &part.layout, Extent::Present)?;
        }
        self.memory.free(object)
    }

    fn unshare(&mut self, address: u64) -> Outcome {
        let shared = self.memory.load_word(address)?;
        if fast::release_unless_last(&mut self.memory, shared)? {
            let blueprint = Rc::clone(&self.memory.get(shared)?.blueprint);
            let layout =
                blueprint.element.as_ref().ok_or_else(|| fault("this is not an existential"))?;
            let words = self.memory.load_all(shared, layout.len())?;
            lifetime::copy(&mut self.memory, layout, &words)?;
            let own = self.memory.allocate_with(&blueprint, &words)?;
            self.memory.store(address, &[own])?;
        }
        Ok(())
    }

    fn upgrade(&mut self, to: Reg, reference: u64, must_live: bool) -> Outcome {
        let is_alive = self.memory.find(reference).is_some_and(|object| !object.is_dying);
        if must_live && !is_alive && reference != 0 {
            return Err(trap(Trap::fatal(
                "",
                "an unowned reference was read after its object was destroyed",
            )));
        }
        let strong = if is_alive { reference } else { 0 };
        self.set(to, strong);
        fast::retain(&mut self.memory, strong)
    }

    fn once(&mut self, token: u64, function: u64) -> Outcome {
        let token = self.memory.address(token, None)?;
        if self.memory.cells_mut(token, 1)?[0].replace(u64::MAX) == Some(u64::MAX) {
            return Ok(());
        }
        // Its parameter is a context that Swift leaves unused.
        self.words = Vec::from([0]);
        self.call_plainly(function, Exit::default())
    }

    fn transfer_array(
        &mut self,
        to: &Addressed,
        from: u64,
        count: u64,
        take: bool,
        assign: bool,
    ) -> Outcome {
        let (layout, to) = (&to.layout, self.get(to.address));
        let len = self.charge_for_array(from, layout, count)?;
        if len == 0 || layout.len() == 0 {
            return Ok(());
        }
        let words = self.memory.load_all(from, len)?;
        for (index, element) in
            words.chunks(layout.len()).enumerate().filter(|_| !layout.is_trivial)
        {
            if take {
                self.forget_at(from + (index * layout.len()) as u64, layout)?;
            } else {
                lifetime::copy(&mut self.memory, layout, element)?;
            }
        }
        if assign {
            self.destroy_array(to, layout, count)?;
        }
        self.memory.store(to, &words)
    }

    /// Only whole elements of one type can be moved.
    fn move_bytes(&mut self, to: u64, from: u64, bytes: u64) -> Outcome {
        if bytes == 0 {
            return Ok(());
        }
        let element = self.memory.get(from & !UNCOUNTED)?.blueprint.element.clone();
        let is_whole = |it: &Rc<Layout>| {
            [0, it.native.size.into()].contains(&(bytes % u64::from(it.native.stride())))
        };
        let unsupported = || refusal("this copies bytes that are not whole values of one type");
        let layout =
            element.filter(|it| from & UNCOUNTED == 0 && is_whole(it)).ok_or_else(unsupported)?;
        let (to, from) =
            (self.memory.address(to, Some(&layout))?, self.memory.address(from, None)?);
        let count = bytes.div_ceil(layout.native.stride().into());
        let holds_the_same = self
            .memory
            .get(to)?
            .blueprint
            .element
            .as_ref()
            .is_some_and(|it| it.cells == layout.cells);
        if !self.memory.can_view(to, &layout) || count > 1 && !holds_the_same {
            return Err(unsupported());
        }
        let len = self.charge_for_array(from, &layout, count)?;
        let cells = self.memory.cells(from, len)?.to_vec();
        self.memory.cells_mut(to, len).map(|to| to.copy_from_slice(&cells))
    }
}
