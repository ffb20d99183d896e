//! The management of an array's storage that swiftc leaves to the standard library's binary.
//!
//! The storage begins with its count, and then its capacity shifted left by one.

use super::{Machine, fast, lifetime::Cleanup};
use crate::{
    Symbol,
    interpret::{
        code::Regs,
        runtime::ArrayFunction,
        stop::{Outcome, refusal},
    },
    types::Type,
};

const HEAD_LEN: u64 = 2;

impl Machine<'_, '_> {
    pub(super) fn call_array_function(
        &mut self,
        function: ArrayFunction,
        type_arguments: &[Type],
        results: Regs,
    ) -> Outcome {
        use ArrayFunction::*;
        match (function, type_arguments, &self.words[..]) {
            (Allocate, &[element], &[capacity, _metatype]) => {
                let storage = self.allocate_storage(element, 0, capacity)?;
                self.set_all(results, &[storage]);
            }
            (ConsumeAndCreateNew, _, &[_is_unique, least, doubles, storage]) => {
                let storage = self.reallocate(storage, least, doubles != 0)?;
                self.set_all(results, &[storage]);
            }
            (CreateNewBuffer, _, &[_is_unique, least, doubles, array]) => {
                self.replace_storage(array, least, doubles != 0)?
            }
            (Reserve, _, &[least, array]) => self.reserve(array, least, false)?,
            (Reserve, _, &[least, doubles, array]) => self.reserve(array, least, doubles != 0)?,
            (ReserveOneMore, _, &[count, array]) => {
                self.reserve(array, count.saturating_add(1), true)?
            }
            (MakeUniqueForAppend, _, &[array]) => {
                let storage = self.memory.load_word(array)?;
                if self.memory.get(storage)?.references != 1 {
                    self.replace_storage(
                        array,
                        self.memory.load_word(storage)?.saturating_add(1),
                        true,
                    )?;
                }
            }
            (Append, _, &[count, element, array]) => {
                let storage = self.memory.load_word(array)?;
                self.memory.store((storage + HEAD_LEN).saturating_add(count), &[element])?;
                self.memory.store(storage, &[count + 1])?;
            }
            (EndMutation, ..) => {}
            _ => {
                return Err(refusal(
                    "the arguments do not fit this function of the standard library",
                ));
            }
        }
        Ok(())
    }

    fn allocate_storage(&mut self, element: Type, count: u64, capacity: u64) -> Outcome<u64> {
        let class = self.program.library_type("_ContiguousArrayStorage", &[element]);
        let element = self.program.layouts.of(self.program.cx.lowered(element)).map_err(refusal)?;
        let storage = self.allocate_object(class, Some(element), capacity)?;
        self.memory.store(storage, &[count, capacity << 1]).map(|()| storage)
    }

    fn capacity(&self, storage: u64) -> Outcome<u64> {
        Ok(self.memory.load_word(storage + 1)? >> 1)
    }

    fn reserve(&mut self, array: u64, least: u64, doubles: bool) -> Outcome {
        let storage = self.memory.load_word(array)?;
        if self.memory.get(storage)?.references == 1
            && least as i64 <= self.capacity(storage)? as i64
        {
            return Ok(());
        }
        self.replace_storage(array, least, doubles)
    }

    fn replace_storage(&mut self, array: u64, least: u64, doubles: bool) -> Outcome {
        let storage = self.reallocate(self.memory.load_word(array)?, least, doubles)?;
        self.memory.store(array, &[storage])
    }

    /// Consumes the old storage, whose elements are references.
    fn reallocate(&mut self, old: u64, least: u64, doubles: bool) -> Outcome<u64> {
        let (count, capacity) = (self.memory.load_word(old)?, self.capacity(old)?);
        let least = u64::try_from(least as i64).unwrap_or(0).max(count);
        let capacity = match doubles {
            true if least <= capacity => capacity,
            true => least.max(2 * capacity),
            false => least,
        };
        let new = self.allocate_storage(
            self.program.cx.named_type(Symbol::ANY_OBJECT, &[]),
            count,
            capacity,
        )?;
        let elements = self.memory.load_all(old + HEAD_LEN, count as usize)?;
        elements.iter().try_for_each(|&element| fast::retain(&mut self.memory, element))?;
        self.memory.store(new + HEAD_LEN, &elements)?;
        self.cleanups.push(Cleanup::Release(old));
        Ok(new)
    }
}
