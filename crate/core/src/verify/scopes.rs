//! Accesses and coroutine calls are closed, with or without ownership.

use alloc::format;

use super::{
    Verifier,
    lifetime::{Kind, Lifetime},
};
use crate::ir::{Def, InstRef, Opcode, Value};

impl Verifier<'_> {
    pub(super) fn check_scopes(&mut self) {
        use Opcode::{AbortApply, BeginAccess, BeginApply, EndAccess, EndApply, EndBorrow};
        for inst in self.reachable_insts() {
            match inst.opcode() {
                BeginAccess => self.check_scope(inst.result(), Kind::Access, &[EndAccess]),
                BeginApply => {
                    if let Some(token) = inst.as_apply_site().and_then(|call| call.token()) {
                        self.check_scope(
                            token,
                            Kind::Coroutine,
                            &[EndApply, AbortApply, EndBorrow],
                        );
                    }
                }
                EndAccess => self.check_opener(inst, BeginAccess),
                EndApply | AbortApply => self.check_opener(inst, BeginApply),
                _ => {}
            }
        }
    }

    fn check_scope(&mut self, value: Value, kind: Kind, closers: &[Opcode]) {
        let ends = self.function.users(value).filter(|user| closers.contains(&user.opcode()));
        let lifetime = Lifetime { ends: ends.map(|end| end.id).collect(), ..Lifetime::default() };
        self.check_lifetime(value, kind, &lifetime);
    }

    fn check_opener(&mut self, closer: InstRef<'_>, opener: Opcode) {
        let value = closer.operand(0);
        let is_opened = self.function.defining_inst(value).is_some_and(|inst| inst.is(opener));
        if !is_opened && self.function.def(value) != Def::Undef {
            let message = format!(
                "`{}` needs a result of `{opener}`, and {} is none",
                closer.opcode(),
                self.name(value)
            );
            self.report_at(closer, message);
        }
    }
}
