//! Raw pointers, and the builtins that work on many elements at once.

use alloc::{format, rc::Rc};

use super::{Machine, lifetime};
use crate::interpret::{
    action::{Addressed, Pointers},
    layout::Layout,
    memory::UNCOUNTED,
    stop::{Outcome, refusal},
};

impl Machine<'_, '_> {
    pub(super) fn on_pointers(&mut self, action: &Pointers) -> Outcome {
        match *action {
            Pointers::ToPointer { to, address } => {
                self.set(to, self.memory.pointer(self.get(address)))
            }
            Pointers::ToAddress { ref to, pointer } => {
                let address = self.memory.address(self.get(pointer), Some(&to.layout))?;
                self.set(to.address, address);
            }
            Pointers::CheckView(ref place) => self.check_view(place)?,
            Pointers::CheckNumeric { pointer } if self.get(pointer) & UNCOUNTED == 0 => {}
            Pointers::CheckNumeric { .. } => {
                return Err(refusal("this computes with a pointer into the middle of a value"));
            }
            Pointers::DestroyArray { ref first, count } => {
                self.destroy_array(self.get(first.address), &first.layout, self.get(count))?
            }
            Pointers::TransferArray { ref to, from, count, take, assign } => {
                self.transfer_array(to, self.get(from), self.get(count), take, assign)?
            }
            Pointers::MoveBytes { to, from, bytes } => {
                self.move_bytes(self.get(to), self.get(from), self.get(bytes))?
            }
        }
        Ok(())
    }

    fn check_view(&self, place: &Addressed) -> Outcome {
        if self.memory.can_view(self.get(place.address), &place.layout) {
            return Ok(());
        }
        let ty = self.program.cx.type_text(place.layout.ty);
        Err(refusal(format!("this views memory as `{ty}`, and it holds another type")))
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
