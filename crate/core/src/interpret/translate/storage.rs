//! Stack slots, loads, stores and addresses.

use alloc::vec::Vec;

use super::{Translated, Translator};
use crate::{
    builtin::{self, Operation, Scalar, Sign},
    interpret::{
        action::{Addressed, Extent, Heap, Lifetime, Pointers, Typed},
        code::{Op, Reg, Regs},
        layout::Cell,
        memory::{Blueprint, Kind},
    },
    ir::{Flag, InstRef, Opcode, Value},
    types::Type,
};

impl<'m> Translator<'_, 'm> {
    pub(super) fn storage(&mut self, inst: InstRef<'m>) -> Translated {
        use Opcode::*;
        match inst.opcode() {
            AllocStack => {
                let Addressed { address: to, layout } = self.addressed(inst.result())?;
                self.emit(Op::Allocate {
                    to,
                    blueprint: Blueprint::of(Kind::Stack, layout, inst.span()),
                });
            }
            // A coroutine's frame goes when the coroutine ends.
            DeallocStack if inst.operand_type(0).object() == Type::TOKEN => {}
            DeallocStack if inst.operand_type(0).is_address() => {
                let address = self.operand(inst, 0)?;
                self.emit(Op::Free { address });
            }
            MarkUninitialized => {
                self.forward(inst)?;
                let address = self.operand(inst, 0)?;
                self.act(Lifetime::AllowPartial { address });
            }
            GlobalAddr | GlobalValue => self.global(inst)?,

            Load if let Some(source) = self.punned_source(inst.operand(0)) => {
                let value = self.load(source, false)?;
                self.bit_cast(value, inst.result())?;
            }
            Load | LoadBorrow => {
                let value = self.load(inst.operand(0), inst.has(Flag::Take))?;
                self.own(inst.result(), value.regs)?;
                if inst.has(Flag::Copy) {
                    self.retain(value);
                }
            }
            Store | Assign | StoreBorrow | StoreWeak | StoreUnowned => {
                let (from, place) = (self.regs(inst.operand(0))?, self.addressed(inst.operand(1))?);
                if inst.is(StoreBorrow) {
                    self.alias(inst.result(), Regs::one(place.address))?;
                }
                self.store(from, place, Overwrite::of(inst))?;
            }
            CopyAddr | ExplicitCopyAddr | MarkUnresolvedMoveAddr => {
                self.copy_addr(
                    inst.operand(0),
                    inst.operand(1),
                    inst.has(Flag::Take),
                    Overwrite::of(inst),
                )?;
            }
            UncheckedRefCastAddr => {
                self.copy_addr(inst.operand(0), inst.operand(1), true, Overwrite::Nothing)?
            }
            TupleAddrConstructor => self.construct_tuple(inst)?,
            DestroyAddr => {
                let place = self.addressed(inst.operand(0))?;
                let extent = if self.has_dropped_deinit(inst.operand(0)) {
                    Extent::Members
                } else {
                    Extent::Whole
                };
                if !place.layout.is_trivial {
                    self.act(Lifetime::DestroyAt { place, extent });
                }
            }
            RetainValueAddr => self.load(inst.operand(0), false).map(|value| self.retain(value))?,
            ReleaseValueAddr => {
                self.load(inst.operand(0), false).map(|value| self.release(value))?
            }
            InjectEnumAddr => self.inject_case(inst)?,
            BeginAccess => self.begin_access(inst)?,
            EndAccess => self.end_access(inst.operand(0)),
            _ => return self.address(inst),
        }
        Ok(())
    }

    fn address(&mut self, inst: InstRef<'m>) -> Translated {
        use Opcode::*;
        match inst.opcode() {
            StructElementAddr | TupleElementAddr => {
                let offset = self.field(inst)?.offset;
                self.project(inst, offset)?;
            }
            InitEnumDataAddr | UncheckedTakeEnumDataAddr => {
                let offset = self.payload(inst)?.offset;
                self.project(inst, offset)?;
            }
            IndexAddr => {
                let Addressed { address: base, layout } = self.addressed(inst.operand(0))?;
                let (index, to) = (self.signed_word(inst.operand(1))?, self.reg(inst.result())?);
                self.emit(Op::Index { to, base, index, stride: layout.stride() as u32 });
            }
            IndexRawPointer => {
                let (pointer, index) = (self.operand(inst, 0)?, self.signed_word(inst.operand(1))?);
                let to = self.reg(inst.result())?;
                self.act(Pointers::CheckNumeric { pointer });
                self.emit(Op::Index { to, base: pointer, index, stride: 1 });
            }
            AddressToPointer => {
                let (address, to) = (self.operand(inst, 0)?, self.reg(inst.result())?);
                self.act(Pointers::ToPointer { to, address });
            }
            PointerToAddress => {
                let place = self.addressed(inst.result())?;
                let pointer = self.operand(inst, 0)?;
                self.address_from(pointer, place);
            }
            UncheckedAddrCast if self.punned_source(inst.result()).is_some() => {}
            UncheckedAddrCast => {
                self.forward(inst)?;
                let place = self.addressed(inst.result())?;
                self.act(Pointers::CheckView(place));
            }
            // Memory takes its type from the first address that is formed into it.
            BindMemory | RebindMemory => self.set(inst.result(), 0)?,
            _ => return self.object(inst),
        }
        Ok(())
    }

    /// The operand of an `unchecked_addr_cast` that is only loaded from, as in `unsafeBitCast`.
    /// Casting the value instead works for more types.
    fn punned_source(&self, address: Value) -> Option<Value> {
        let cast =
            self.function.defining_inst(address).filter(|it| it.is(Opcode::UncheckedAddrCast))?;
        let is_direct = self
            .function
            .defining_inst(cast.operand(0))
            .is_some_and(|it| it.is(Opcode::AllocStack));
        let is_trivial = self.cx.is_trivial(self.ty(address)) == Some(true);
        (is_direct && is_trivial && self.function.users(address).all(|user| user.is(Opcode::Load)))
            .then(|| cast.operand(0))
    }

    pub(super) fn address_from(&mut self, pointer: Reg, place: Addressed) {
        self.act(Pointers::ToAddress { to: place.clone(), pointer });
        self.act(Pointers::CheckView(place));
    }

    /// The result is the address so many cells after the first operand.
    pub(super) fn project(&mut self, inst: InstRef<'_>, cells: usize) -> Translated {
        if cells == 0 {
            return self.forward(inst);
        }
        let (base, to) = (self.operand(inst, 0)?, self.reg(inst.result())?);
        self.emit(Op::Offset { to, base, cells: cells as u32 });
        Ok(())
    }

    fn signed_word(&mut self, index: Value) -> Translated<Reg> {
        let left = self.reg(index)?;
        let [Cell::Bits { width: width @ ..64, .. }] = self.layout(index)?.cells[..] else {
            return Ok(left);
        };
        let operation = Operation {
            op: builtin::Op::Resize(Sign::Signed),
            from: Scalar::Int(width),
            to: Scalar::Word,
        };
        let to = self.register();
        self.emit(Op::Scalar { operation, to, left, right: left });
        Ok(to)
    }

    /// Reads into new registers, without retaining.
    pub(super) fn load(&mut self, address: Value, takes: bool) -> Translated<Typed> {
        let place = self.addressed(address)?;
        let value =
            Typed { regs: self.registers(place.layout.len())?, layout: place.layout.clone() };
        self.emit(Op::Load { to: value.regs, address: place.address });
        // SIL leaves a trivial value in place, even when it says `take`.
        if takes && !place.layout.is_trivial {
            self.act(Lifetime::Forget(place));
        }
        Ok(value)
    }

    /// The first cell of a value, or of the one at an address.
    pub(super) fn first_cell(&mut self, value: Value) -> Translated<Reg> {
        let regs = self.regs(value)?;
        if regs.len == 0 {
            return Err(self.mismatch(value));
        }
        if !self.function.ty(value).is_address() {
            return Ok(regs.start);
        }
        let to = self.register();
        self.emit(Op::Load { to: Regs::one(to), address: regs.start });
        Ok(to)
    }

    pub(super) fn store(
        &mut self,
        from: Regs,
        place: Addressed,
        overwrite: Overwrite,
    ) -> Translated {
        if from.len as usize != place.layout.len() {
            return Err("the stored value does not fit its address".into());
        }
        if place.layout.is_trivial || overwrite == Overwrite::Nothing {
            self.emit(Op::Store { from, address: place.address });
        } else {
            let extent =
                if overwrite == Overwrite::Unknown { Extent::Present } else { Extent::Whole };
            self.act(Lifetime::Assign { from, place, extent });
        }
        Ok(())
    }

    pub(super) fn copy_addr(
        &mut self,
        from: Value,
        to: Value,
        takes: bool,
        overwrite: Overwrite,
    ) -> Translated {
        let (value, place) = (self.load(from, takes)?, self.addressed(to)?);
        if !takes {
            self.retain(value.clone());
        }
        self.store(value.regs, place, overwrite)
    }

    /// The operands are the leaves of the tuple, each a value or the address of one to take.
    fn construct_tuple(&mut self, inst: InstRef<'_>) -> Translated {
        let place = self.addressed(inst.operand(0))?;
        let mut leaves = Vec::new();
        for &leaf in &inst.operands()[1..] {
            let is_address = self.function.ty(leaf).is_address();
            leaves.push(if is_address { self.load(leaf, true)?.regs } else { self.regs(leaf)? });
        }
        let from = self.concatenate(&leaves)?;
        self.store(from, place, Overwrite::of(inst))
    }

    /// Copies values into consecutive registers.
    pub(super) fn concatenate(&mut self, parts: &[Regs]) -> Translated<Regs> {
        let whole = self.registers(parts.iter().map(|part| part.len as usize).sum())?;
        let mut offset = 0;
        for &part in parts {
            self.copy_regs(whole.part(offset, part.len as usize), part)?;
            offset += part.len as usize;
        }
        Ok(whole)
    }

    fn inject_case(&mut self, inst: InstRef<'_>) -> Translated {
        let position = self.case(inst, inst.operand(0))?;
        let Addressed { address, layout } = self.addressed(inst.operand(0))?;
        let Some(tag) = layout.tag(position) else { return Ok(()) };
        let from = Regs::one(self.constant(tag));
        self.emit(Op::Store { from, address });
        let used = layout.payload(position).map_or(1, |part| part.offset + part.layout.len());
        if used < layout.len() {
            self.act(Lifetime::Pad { address, cells: used..layout.len() });
        }
        Ok(())
    }

    fn global(&mut self, inst: InstRef<'_>) -> Translated {
        let (to, name) =
            (self.reg(inst.result())?, inst.referenced_global().ok_or("its name is missing")?);
        self.act(Heap::Global { to, name });
        if inst.is(Opcode::GlobalValue) {
            self.emit(Op::Load { to: Regs::one(to), address: to });
        }
        Ok(())
    }
}

/// What the memory holds before a store.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Overwrite {
    Nothing,
    Value,
    /// Definite initialization has not run yet.
    Unknown,
}

impl Overwrite {
    fn of(inst: InstRef<'_>) -> Self {
        match inst.opcode() {
            _ if inst.has(Flag::Init) => Self::Nothing,
            Opcode::Assign => Self::Unknown,
            Opcode::CopyAddr | Opcode::ExplicitCopyAddr => Self::Value,
            _ if inst.has(Flag::Assign) => Self::Value,
            _ => Self::Nothing,
        }
    }
}
