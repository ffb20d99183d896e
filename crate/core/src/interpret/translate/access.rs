//! Access markers, which the machine checks for overlap.

use core::ops::Range;

use enumset::enum_set;

use super::{Translated, Translator};
use crate::{
    interpret::action::{AccessSite, Lifetime},
    ir::{Flag, Flags, InstRef, Opcode, Value},
};

const UNTRACKED: Flags = enum_set!(Flag::Unsafe | Flag::Signed);

impl Translator<'_, '_> {
    pub(super) fn begin_access(&mut self, inst: InstRef<'_>) -> Translated {
        self.forward(inst)?;
        if !inst.flags().is_disjoint(UNTRACKED) {
            return Ok(());
        }
        let root = self.root(inst.operand(0));
        let storage = self.function.defining_inst(root).map(InstRef::opcode);
        let is_escaping_variable = inst.has(Flag::Unknown) && storage == Some(Opcode::ProjectBox);
        let is_whole_variable = inst.has(Flag::Dynamic) && storage != Some(Opcode::BeginAccess)
            || matches!(
                storage,
                Some(
                    Opcode::AllocStack
                        | Opcode::ProjectBox
                        | Opcode::GlobalAddr
                        | Opcode::RefElementAddr
                )
            );
        let site = AccessSite {
            access: inst.result(),
            address: self.operand(inst, 0)?,
            cells: if inst.has(Flag::Dynamic) {
                0..self.layout(inst.result())?.len()
            } else {
                self.reach(inst.result())?
            },
            is_read: inst.has(Flag::Read),
            is_dynamic: inst.has(Flag::Dynamic) || is_escaping_variable,
            is_instant: inst.has(Flag::NoNestedConflict),
            within: (!is_whole_variable).then_some(root),
            span: inst.span(),
        };
        self.act(Lifetime::BeginAccess(site));
        Ok(())
    }

    pub(super) fn end_access(&mut self, access: Value) {
        let is_open = |it: InstRef<'_>| {
            it.is(Opcode::BeginAccess) && it.flags().is_disjoint(UNTRACKED | Flag::NoNestedConflict)
        };
        if self.function.defining_inst(access).is_some_and(is_open) {
            self.act(Lifetime::EndAccess { access });
        }
    }

    /// The address that this one is a field of.
    fn root(&self, mut address: Value) -> Value {
        use Opcode::{MarkUninitialized, StructElementAddr, TupleElementAddr};
        while let Some(inst) = self.function.defining_inst(address)
            && matches!(inst.opcode(), StructElementAddr | TupleElementAddr | MarkUninitialized)
        {
            address = inst.operand(0);
        }
        address
    }

    /// The cells that the users of an address can touch. Swift lets accesses to one variable
    /// overlap if they go on to different stored properties.
    fn reach(&mut self, address: Value) -> Translated<Range<usize>> {
        let len = self.layout(address)?.len();
        let (mut start, mut end) = (len, 0);
        for user in self.function.users(address) {
            match user.opcode() {
                Opcode::StructElementAddr | Opcode::TupleElementAddr => {
                    let (offset, inner) = (self.field(user)?.offset, self.reach(user.result())?);
                    (start, end) = (start.min(offset + inner.start), end.max(offset + inner.end));
                }
                opcode if opcode == Opcode::EndAccess || opcode.is_debug() => {}
                _ => return Ok(0..len),
            }
        }
        Ok(if start < end { start..end } else { 0..len })
    }
}
