//! Metatypes, existentials and casts.
//!
//! An existential is one reference: to the object if it is class-bound, and otherwise to a box
//! that copies share until one of them changes it.

use alloc::vec::Vec;

use cranelift_entity::EntitySet;

use super::{Translated, Translator, storage::Overwrite};
use crate::{
    Symbol,
    interpret::{
        Trap,
        action::{Control, Heap, Typed, Types},
        code::{Op, Reg, Regs},
        memory::{Blueprint, Kind},
    },
    ir::{Block, InstRef, Opcode, Value},
    types::{Substitution, Type, TypeKind},
};

/// An opened type that this translation knows, and where it is still needed.
pub(super) struct OpenedType {
    id: Symbol,
    needed_after: EntitySet<Block>,
}

impl<'m> Translator<'_, 'm> {
    pub(super) fn existential(&mut self, inst: InstRef<'m>) -> Translated {
        use Opcode::*;
        match inst.opcode() {
            Metatype => self.metatype(inst.result())?,
            ValueMetatype
                if !self.cx.is_reference(self.ty(inst.operand(0)))
                    || self.cx.is_existential(self.ty(inst.operand(0))) =>
            {
                self.metatype(inst.result())?;
            }
            ValueMetatype | ExistentialMetatype
                if self.cx.metatype_instance(inst.operand_type(0)).is_none() =>
            {
                let metatype = self.dynamic_type(inst.operand(0))?;
                self.own(inst.result(), Regs::one(metatype))?;
            }
            InitExistentialAddr => {
                let (to, address) =
                    (self.allocate_box(inst, inst.result_type())?, self.operand(inst, 0)?);
                self.emit(Op::Store { from: Regs::one(to), address });
            }
            InitExistentialValue => {
                let (address, from) =
                    (self.allocate_box(inst, inst.operand_type(0))?, self.regs(inst.operand(0))?);
                self.emit(Op::Store { from, address });
            }
            AllocExistentialBox => {
                self.allocate_box(inst, inst.types().next().ok_or("its type is missing")?)?;
            }
            OpenExistentialAddr
            | OpenExistentialValue
            | OpenExistentialRef
            | OpenExistentialMetatype
            | OpenExistentialBox
            | OpenExistentialBoxValue => self.open(inst)?,
            UnconditionalCheckedCast | UnconditionalCheckedCastValue => {
                let from = self.typed(inst.operand(0))?;
                let to = self.forced_cast(&from, inst.result())?;
                self.release(from);
                self.own(inst.result(), to)?;
            }
            UnconditionalCheckedCastAddr => {
                let from = self.load(inst.operand(0), true)?;
                let (to, place) =
                    (self.forced_cast(&from, inst.operand(1))?, self.addressed(inst.operand(1))?);
                self.store(to, place, Overwrite::Nothing)?;
                self.release(from);
            }
            _ => return self.call(inst),
        }
        Ok(())
    }

    fn metatype(&mut self, result: Value) -> Translated {
        let instance =
            self.cx.metatype_instance(self.ty(result)).ok_or_else(|| self.mismatch(result))?;
        if let TypeKind::Prefixed(prefix, _) = self.cx.kind(instance)
            && prefix.name == Symbol::DYNAMIC_SELF
        {
            let this = self.function.entry().and_then(|entry| self.function.params(entry).last());
            let metatype = self.dynamic_type(*this.ok_or("this function has no `self`")?)?;
            return self.alias(result, Regs::one(metatype));
        }
        let metatype = self.program.metatype(instance);
        self.set(result, metatype.into())
    }

    /// The type of an object or of what an existential holds. A metatype stands for itself.
    pub(super) fn dynamic_type(&mut self, value: Value) -> Translated<Reg> {
        let cell = self.first_cell(value)?;
        Ok(if self.cx.metatype_instance(self.ty(value)).is_some() {
            cell
        } else {
            self.type_of(cell)
        })
    }

    /// The result is a new box for a value of this type, which is also that value's address.
    fn allocate_box(&mut self, inst: InstRef<'_>, ty: Type) -> Translated<Reg> {
        let layout = self.program.layouts.of(self.cx.lowered(self.concrete(ty)))?;
        let to = self.reg(inst.result())?;
        self.emit(Op::Allocate { to, blueprint: Blueprint::of(Kind::Box, layout, inst.span()) });
        Ok(to)
    }

    fn open(&mut self, inst: InstRef<'m>) -> Translated {
        self.openings.push((inst.id, self.ops.len()));
        let id = self.opened_id(inst).ok_or("it gives no opened type")?;
        if inst.words().any(|word| self.cx.text(word) == "mutable_access") {
            let address = self.operand(inst, 0)?;
            self.act(Heap::Unshare { address });
        }
        let (metatype, dropped) =
            (self.dynamic_type(inst.operand(0))?, self.types_unneeded_after(inst));
        self.act(Types::Open { metatype, id, dropped });
        match inst.opcode() {
            Opcode::OpenExistentialAddr
            | Opcode::OpenExistentialValue
            | Opcode::OpenExistentialBoxValue => {
                let (address, to) = (self.operand(inst, 0)?, self.regs(inst.result())?);
                self.emit(Op::Load { to, address });
            }
            _ => self.forward(inst)?,
        }
        Ok(())
    }

    fn opened_id(&self, inst: InstRef<'_>) -> Option<Symbol> {
        let ty = inst.result_type();
        match self.cx.kind(self.cx.metatype_instance(ty).unwrap_or(ty)) {
            TypeKind::Opened { id, .. } => Some(*id),
            _ => None,
        }
    }

    /// Without forgetting them, n existentials of k types in a row would need kⁿ translations.
    fn types_unneeded_after(&mut self, inst: InstRef<'m>) -> Vec<Symbol> {
        let opened = self.opened_types.take().unwrap_or_else(|| self.find_opened_types());
        let is_needed = |it: &OpenedType| {
            it.needed_after.contains(inst.block())
                || core::iter::successors(inst.next(), |it| it.next())
                    .any(|later| self.mentions(later, it.id))
        };
        let unneeded = opened.iter().filter(|it| !is_needed(it)).map(|it| it.id).collect();
        self.opened_types = Some(opened);
        unneeded
    }

    fn find_opened_types(&self) -> Vec<OpenedType> {
        let function = self.function;
        let openers =
            function.all_insts().filter(|it| it.opcode().name().starts_with("open_existential"));
        let known = openers.filter_map(|opener| Some((opener.block(), self.opened_id(opener)?)));
        let liveness = |(home, id): (Block, Symbol)| {
            let mut needed_after = EntitySet::new();
            let mut pending = Vec::from_iter(
                function.all_insts().filter(|&it| self.mentions(it, id)).map(InstRef::block),
            );
            while let Some(block) = pending.pop() {
                if block != home {
                    pending
                        .extend(function.predecessors(block).filter(|&it| needed_after.insert(it)));
                }
            }
            OpenedType { id, needed_after }
        };
        known.filter(|&(_, id)| self.substitution.get(id).is_some()).map(liveness).collect()
    }

    fn mentions(&self, inst: InstRef<'_>, id: Symbol) -> bool {
        let probe = Substitution { bindings: [(id, Type::UNIT)].into_iter().collect() };
        let values =
            inst.operands().iter().copied().chain(inst.results()).map(|it| self.function.ty(it));
        let mut types = values.chain(inst.types()).chain(inst.type_arguments());
        types.any(|ty| self.cx.has_opened(ty) && self.cx.substitute(ty, &probe) != ty)
    }

    /// Gives a new copy of the value with the type of `like`, and whether there is one.
    pub(super) fn cast(&mut self, from: &Typed, like: Value) -> Translated<(Regs, Reg)> {
        let layout = self.layout(like)?;
        let (regs, succeeded) = (self.registers(layout.len())?, self.register());
        self.act(Types::Cast { to: Typed { regs, layout }, from: from.clone(), succeeded });
        Ok((regs, succeeded))
    }

    fn forced_cast(&mut self, from: &Typed, like: Value) -> Translated<Regs> {
        let (to, condition) = self.cast(from, like)?;
        let (yes, no) = (self.label(), self.label());
        self.emit(Op::Branch { condition, yes, no, steps: 0 });
        self.place_label(no);
        let target = self.cx.type_text(self.ty(like).object());
        self.act(Control::Trap(Trap::new(alloc::format!("could not cast a value to `{target}`"))));
        self.place_label(yes);
        Ok(to)
    }
}
