//! Arithmetic that does not fit in one cell, vectors and bit casts.

use alloc::vec;

use smallvec::SmallVec;

use super::{Machine, fast};
use crate::{
    builtin::Operation,
    interpret::{
        action::{Numbers, Typed},
        code::{Reg, Regs, join, split},
        layout::Cell,
        stop::{Outcome, fault},
    },
};

impl Machine<'_, '_> {
    pub(super) fn on_numbers(&mut self, action: &Numbers) -> Outcome {
        match *action {
            Numbers::Evaluate { operation, to, ref operands } => {
                let operands: SmallVec<[u128; 3]> =
                    operands.iter().map(|&it| join(self.get_all(it))).collect();
                self.evaluate(operation, to, &operands)?;
            }
            Numbers::Extract { to, vector, index } => {
                self.set(to, self.get(self.lane(vector, index)?))
            }
            Numbers::Insert { vector, element, index } => {
                self.set(self.lane(vector, index)?, self.get(element))
            }
            Numbers::Repack { ref to, ref from } => self.repack(to, from),
        }
        Ok(())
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
}
