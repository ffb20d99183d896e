//! What depends on a type that is only known while running.

use alloc::{rc::Rc, vec};

use super::{LOOKUP_FUEL, Machine};
use crate::{
    Symbol,
    interpret::{
        action::Types,
        code::Reg,
        stop::{Outcome, refusal},
    },
};

impl Machine<'_, '_> {
    pub(super) fn on_types(&mut self, action: &Types) -> Outcome {
        match *action {
            Types::TypeOf { to, reference } => {
                let ty = self.memory.get(self.get(reference))?.blueprint.ty;
                let metatype = self.program.metatype(ty);
                self.set(to, metatype);
            }
            Types::Open { metatype, id, ref dropped } => self.open(metatype, id, dropped)?,
            Types::Cast { ref to, ref from, succeeded } => {
                self.charge(LOOKUP_FUEL)?;
                let cast = self.cast(&self.words_of(from.regs), &from.layout, &to.layout)?;
                self.set_all(to.regs, cast.as_deref().unwrap_or_default());
                self.set(succeeded, cast.is_some().into());
            }
            Types::Method { to, metatype, member, formal_type, ref cache } => {
                let metatype = self.get(metatype);
                if cache.get().0 != metatype {
                    let class = self.program.instance_type(metatype)?;
                    let method = self.program.method(class, member, formal_type);
                    cache.set((metatype, method.map_err(refusal)?));
                }
                self.set(to, cache.get().1);
            }
        }
        Ok(())
    }

    /// Moves the frame to the translation in which an opened type is known.
    fn open(&mut self, metatype: Reg, id: Symbol, dropped: &[Symbol]) -> Outcome {
        let (ty, old) =
            (self.program.instance_type(self.get(metatype))?, Rc::clone(&self.frame().code));
        if old.substitution.get(id) == Some(ty) {
            return Ok(());
        }
        let mut substitution = old.substitution.clone();
        substitution.bindings.retain(|(name, _)| *name != id && !dropped.contains(name));
        substitution.bindings.push((id, ty));
        substitution.bindings.sort();
        let new = self.program.instantiate(old.source, substitution)?;
        let new = Rc::clone(self.program.code(new));
        self.charge(new.homes.len() / 4)?;
        let mut registers = vec![0; new.register_len];
        for (from, to) in old.homes.iter().zip(&new.homes) {
            if let (Some(from), Some(to)) = (from, to)
                && !to.is_alias
                && from.regs.len == to.regs.len
            {
                registers[to.regs.range()].copy_from_slice(self.get_all(from.regs));
            }
        }
        let inst = self.frame().place().inst;
        let (_, pc) = *new
            .openings
            .iter()
            .find(|(it, _)| *it == inst)
            .expect("every translation has each opening");
        self.stack_len = self.stack_len - self.frame().registers.len() + registers.len();
        let frame = self.frame_mut();
        (frame.code, frame.registers, frame.pc) = (new, registers, pc);
        Ok(())
    }
}
