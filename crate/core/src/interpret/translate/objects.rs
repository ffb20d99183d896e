//! Objects, boxes and their reference counts.

use alloc::{format, rc::Rc, vec::Vec};

use super::{Translated, Translator};
use crate::{
    builtin,
    interpret::{
        action::{Heap, Types},
        code::{Op, Reg, Regs},
        layout::Layout,
        memory::{Blueprint, Kind},
    },
    ir::{InstRef, Opcode, Value},
};

impl<'m> Translator<'_, 'm> {
    pub(super) fn object(&mut self, inst: InstRef<'m>) -> Translated {
        use Opcode::*;
        match inst.opcode() {
            AllocBox => {
                let contents = self.box_contents(inst.result())?;
                let to = self.reg(inst.result())?;
                self.emit(Op::Allocate {
                    to,
                    blueprint: Blueprint::of(Kind::Box, contents, inst.span()),
                });
            }
            ProjectBox => {
                let contents = self.box_contents(inst.operand(0))?;
                let part = inst.index().and_then(|index| contents.parts().get(index));
                self.project(inst, part.ok_or("the box has no such field")?.offset)?;
            }
            AllocRef | AllocRefDynamic => self.allocate_object(inst)?,
            Object => self.static_object(inst)?,
            RefElementAddr => {
                let offset = self.property_offset(inst)?;
                self.project(inst, offset)?;
            }
            RefTailAddr => {
                let (object, to) = (self.operand(inst, 0)?, self.reg(inst.result())?);
                self.emit(Op::Tail { to, object });
            }
            DeallocRef | DeallocBox | DeallocExistentialBox | DeinitExistentialAddr => {
                let address = self.first_cell(inst.operand(0))?;
                self.emit(Op::Free { address });
            }
            DeallocStackRef | DeallocStack => {
                let address = self.operand(inst, 0)?;
                self.act(Heap::FreeIfLive { address });
            }
            DeallocPartialRef => {
                let [object, metatype] = self.operands(inst)?;
                self.act(Heap::FreePartial { object, metatype });
            }
            SetDeallocating | BeginDeallocRef => {
                let object = self.operand(inst, 0)?;
                self.act(Heap::BeginDying { object });
                inst.results().try_for_each(|result| self.alias(result, Regs::one(object)))?;
            }
            _ => return self.reference(inst),
        }
        Ok(())
    }

    fn reference(&mut self, inst: InstRef<'m>) -> Translated {
        use Opcode::*;
        match inst.opcode() {
            IsUnique | BeginCowMutation => {
                let (reference, to) = (self.first_cell(inst.operand(0))?, self.reg(inst.result())?);
                self.emit(Op::IsUnique { to, reference });
                inst.results()
                    .skip(1)
                    .try_for_each(|buffer| self.alias(buffer, Regs::one(reference)))?;
            }
            StrongCopyUnownedValue
            | CopyUnownedValue
            | StrongRetainUnowned
            | LoadUnowned
            | StrongCopyWeakValue
            | LoadWeak => {
                let reference = self.first_cell(inst.operand(0))?;
                let to = inst.results().next().map(|result| self.reg(result)).transpose()?;
                let to = to.unwrap_or_else(|| self.register());
                let must_live = !matches!(inst.opcode(), StrongCopyWeakValue | LoadWeak);
                self.act(Heap::Upgrade { to, reference, must_live });
            }
            RefToBridgeObject => {
                let [reference, bits] = self.operands(inst)?;
                let tagged = self.compute(builtin::Op::Or, reference, bits);
                self.own(inst.result(), tagged)?;
            }
            _ => return self.existential(inst),
        }
        Ok(())
    }

    fn box_contents(&mut self, value: Value) -> Translated<Rc<Layout>> {
        let ty = self.ty(value);
        self.program.layouts.aggregate(ty, self.cx.box_fields(ty)).map(Rc::new)
    }

    fn allocate_object(&mut self, inst: InstRef<'_>) -> Translated {
        let to = self.reg(inst.result())?;
        let tail = match Vec::from_iter(inst.types())[..] {
            [] => None,
            [element] => Some((
                self.program.layouts.of(self.cx.lowered(self.concrete(element)))?,
                self.operand(inst, 0)?,
            )),
            _ => return Err("an object has more than one array of tail elements".into()),
        };
        if inst.is(Opcode::AllocRefDynamic) {
            let metatype = self.operand(inst, tail.iter().count())?;
            self.act(Heap::AllocateDynamic { to, metatype, tail });
            return Ok(());
        }
        let (element, count) = tail.unzip();
        let blueprint =
            self.program.object_blueprint(self.ty(inst.result()), element, inst.span())?;
        match count {
            Some(count) => self.act(Heap::AllocateArray { to, blueprint, count }),
            None => self.emit(Op::Allocate { to, blueprint }),
        }
        Ok(())
    }

    /// The operands are the stored properties and then the tail elements.
    fn static_object(&mut self, inst: InstRef<'_>) -> Translated {
        let class = self.ty(inst.result());
        let tail = inst
            .operands()
            .get(self.program.layouts.instance(class)?.parts().len()..)
            .unwrap_or_default();
        let element = tail.first().map(|&element| self.layout(element)).transpose()?;
        let blueprint = self.program.object_blueprint(class, element, inst.span())?;
        let (to, count) = (self.reg(inst.result())?, self.constant(tail.len() as u64));
        self.act(Heap::AllocateArray { to, blueprint, count });
        self.act(Heap::MakeImmortal { object: to });
        let from = self.joined(inst.operands())?;
        self.emit(Op::Store { from, address: to });
        Ok(())
    }

    /// Copies values into consecutive registers.
    pub(super) fn joined(&mut self, values: &[Value]) -> Translated<Regs> {
        let parts: Translated<Vec<Regs>> = values.iter().map(|&value| self.regs(value)).collect();
        self.concatenate(&parts?)
    }

    fn property_offset(&mut self, inst: InstRef<'_>) -> Translated<usize> {
        let (cx, class) = (self.cx, self.cx.unprefixed(self.ty(inst.operand(0))));
        let name = inst.member().ok_or("its property is missing")?.name;
        for owner in cx.ancestry(class) {
            if let (Some(index), Some(own)) = (cx.field_index(owner, name), cx.fields(owner)) {
                let all = self.program.layouts.instance(owner)?;
                return Ok(all.parts()[all.parts().len() - own.len() + index].offset);
            }
        }
        Err(format!(
            "nothing declares the property `{}` of `{}`",
            cx.text(name),
            cx.type_text(class)
        ))
    }

    /// The metatype of an object, or of the value in an existential's box.
    pub(super) fn type_of(&mut self, reference: Reg) -> Reg {
        let to = self.register();
        self.act(Types::TypeOf { to, reference });
        to
    }
}
