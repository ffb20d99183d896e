//! Block arguments, switches and casts.

use alloc::{format, vec::Vec};

use super::{
    lowering::Lowering,
    storage::{Home, Place},
};
use crate::{
    ir::{Block, Def, Draft, Flag, Imm, Inst, Member, Opcode, Position, Value},
    types::Type,
};

struct Move {
    from: Value,
    to: Value,
    /// `None` for a temporary.
    source: Option<Place>,
    target: Place,
}

impl Lowering<'_, '_> {
    /// Drops a block's opaque arguments. Each jump leaves their values in their storage.
    pub fn lower_block_arguments(&mut self, block: Block) {
        let is_joined =
            |&param: &Value| self.storage.home(param).is_some() && self.is_opaque(param);
        let params: Vec<Value> =
            self.editor.params(block).iter().copied().filter(is_joined).collect();
        let Some(first) = self.editor.first_inst(block) else { return };
        let cx = self.cx;
        self.origin = None;
        for param in params {
            self.editor.because(|it| {
                format!("The argument {} is found in memory.", it.value_name(cx, param))
            });
            self.define(first, param);
        }
    }

    /// The arguments move all at once, so a cycle among them goes through a temporary.
    pub fn lower_jump(&mut self, jump: Inst) {
        let (at, inst) = (Position::Before(jump), self.editor.inst(jump));
        let pairs =
            inst.operands().iter().copied().zip(self.editor.params(inst.target(0)).iter().copied());
        let pairs: Vec<(Value, Value)> =
            pairs.filter(|&(_, param)| self.is_opaque(param)).collect();
        let mut moves = Vec::new();
        for (value, param) in pairs {
            if value != param
                && self.editor.def(value) != Def::Undef
                && self.storage.home(value) != Some(Home::Joined(param))
            {
                let (source, target) = (self.storage.place(value), self.storage.place(param));
                moves.push(Move {
                    from: self.address(value),
                    to: self.destination(jump, param),
                    source: Some(source),
                    target,
                });
            }
        }
        moves.retain(|it| it.from != it.to);
        let mut temporaries = Vec::new();
        while !moves.is_empty() {
            let is_read =
                |place: &Place, by: &Move| by.source.as_ref().is_some_and(|it| it.overlaps(place));
            if let Some(ready) =
                moves.iter().position(|it| !moves.iter().any(|by| is_read(&it.target, by)))
            {
                let ready = moves.remove(ready);
                self.insert(at, Draft::move_addr(ready.from, ready.to));
            } else if let Some(stuck) = moves.iter_mut().find(|it| it.source.is_some()) {
                let temporary = self.temporary(at, self.editor.ty(stuck.from));
                self.insert(at, Draft::move_addr(stuck.from, temporary));
                (stuck.from, stuck.source) = (temporary, None);
                temporaries.push(temporary);
            }
        }
        temporaries.into_iter().rev().for_each(|temporary| self.free(at, temporary));
    }

    /// Once every jump is lowered.
    pub fn drop_block_arguments(&mut self, block: Block) {
        let types = self.types;
        let opaque: Vec<Value> =
            self.editor.params(block).iter().copied().filter(|&it| self.is_opaque(it)).collect();
        if !opaque.is_empty() {
            self.editor.because(|it| {
                format!(
                    "{} needs no arguments for what is in memory.",
                    it.block_name(types.cx, block)
                )
            });
            self.editor.retain_params(block, |param| !opaque.contains(&param));
        }
    }

    pub fn lower_switch(&mut self, switch: Inst) {
        let mut draft = self.editor.inst(switch).to_draft();
        let (ty, address) = (self.editor.ty(draft.operands[0]), self.address(draft.operands[0]));
        let listed: Vec<Member> = self.editor.inst(switch).members().collect();
        let unlisted = self
            .cx
            .cases(ty)
            .into_iter()
            .flatten()
            .find(|case| listed.iter().all(|it| it.name != case.name));
        for (edge, &(block, _)) in draft.targets.iter().enumerate() {
            let (Some(&param), Some(first)) =
                (self.editor.params(block).first(), self.editor.first_inst(block))
            else {
                continue;
            };
            // The default receives the enum itself, or the payload of the only case that is left.
            let only_left = unlisted
                .filter(|_| self.editor.ty(param) != ty)
                .map(|it| Member::case(self.cx, ty, it.name));
            let at = Position::Before(first);
            match listed.get(edge).copied().or(only_left) {
                Some(case) => self.take_payload(at, param, address, case),
                None => self.found_at(at, param, address),
            }
            self.editor.set_params(block, &[]);
        }
        (draft.opcode, draft.operands[0], draft.forwarding) =
            (Opcode::SwitchEnumAddr, address, None);
        self.editor.modify(switch, &draft);
    }

    pub fn take_payload(&mut self, at: Position, payload: Value, whole: Value, case: Member) {
        let projection = Draft::unary(Opcode::UncheckedTakeEnumDataAddr, whole).member(case);
        let address = self.insert_value(at, projection.result(self.editor.ty(payload).address()));
        self.found_at(at, payload, address);
    }

    /// Both kinds of cast. The source is consumed only if the cast succeeds.
    pub fn lower_cast(&mut self, id: Inst) {
        let (cx, at, inst) = (self.cx, Position::Before(id), self.editor.inst(id));
        let (source, is_branch, mut draft) =
            (inst.operand(0), inst.is(Opcode::CheckedCastBr), inst.to_draft());
        let outcome = |edge: usize| self.editor.params(inst.target(edge)).first().copied();
        let (Some(result), rejected) =
            (if is_branch { (outcome(0), outcome(1)) } else { (Some(inst.result()), None) })
        else {
            return;
        };
        let formal =
            |ty: Type| if cx.metatype_instance(ty).is_some() { cx.unprefixed(ty) } else { ty };
        let mut types: Vec<Imm> = inst.types().map(Imm::Type).collect();
        if types.len() == 1 {
            types.insert(0, Imm::Type(formal(inst.operand_type(0))));
        }

        let mut temporaries = Vec::new();
        let mut temporary = |this: &mut Self, value: Value| {
            temporaries.push(this.temporary(at, this.editor.ty(value)));
            temporaries[temporaries.len() - 1]
        };
        let from =
            if self.is_opaque(source) { self.address(source) } else { temporary(self, source) };
        self.move_into(at, source, from);
        let to =
            if self.is_opaque(result) { self.define(id, result) } else { temporary(self, result) };

        let consumption = is_branch.then(|| Imm::Word(cx.symbol("take_on_success")));
        draft.opcode = if is_branch {
            Opcode::CheckedCastAddrBr
        } else {
            Opcode::UnconditionalCheckedCastAddr
        };
        draft.flags.remove(Flag::Exact);
        (draft.operands, draft.imms) =
            ([from, to][..].into(), consumption.into_iter().chain(types).collect());
        (draft.result_types, draft.forwarding) = (Default::default(), None);
        let starts: Vec<Inst> =
            draft.targets.iter().filter_map(|it| self.editor.first_inst(it.0)).collect();
        draft.targets.iter().for_each(|&(block, _)| self.editor.set_params(block, &[]));
        self.insert(at, draft);
        let places = if is_branch { starts } else { [id].into() };
        for (place, (value, address)) in
            places.into_iter().map(Position::Before).zip([(Some(result), to), (rejected, from)])
        {
            value.into_iter().for_each(|value| self.found_at(place, value, address));
            temporaries.iter().rev().for_each(|&temporary| self.free(place, temporary));
        }
        self.editor.erase(id);
    }
}
