//! The address form of each instruction that can carry an opaque value.

use alloc::{format, string::String, vec::Vec};

use super::{Opacity, lowering::Lowering, storage::Home};
use crate::{
    builtin::{Builtin, Intrinsic},
    ir::{Draft, Flag, Flags, Imm, Inst, InstRef, Opcode, Position, Value},
    transform::{debug_info, subject},
};

#[derive(Clone, Copy)]
enum Form {
    /// It marks a scope that memory does not need.
    Gone,
    /// Its result is where its operand is.
    InPlace,
    /// This opcode, with an address in place of each opaque operand.
    Reader(Opcode),
    /// The same, and its result is at the address that this opcode gives.
    View(Opcode),
    Copy,
    Store,
    Build,
    Fields,
    Payload,
    Reference,
    BuiltinCopy,
    Cast,
    Switch,
    Jump,
    Convention,
}

fn form(types: Opacity<'_>, inst: InstRef<'_>) -> Option<Form> {
    use Opcode::*;
    let gives_opaque = inst.results().any(|result| types.is_opaque(inst.function, result));
    let takes_opaque =
        inst.operands().first().is_some_and(|&it| types.is_opaque(inst.function, it));
    Some(match inst.opcode() {
        EndBorrow | ExtendLifetime => Form::Gone,
        BeginBorrow | LoadBorrow | StoreBorrow | UncheckedOwnershipConversion => Form::InPlace,
        MarkDependence if gives_opaque => Form::InPlace,
        DestroyValue => Form::Reader(DestroyAddr),
        DeinitExistentialValue => Form::Reader(DeinitExistentialAddr),
        SelectEnum if !gives_opaque => Form::Reader(SelectEnumAddr),
        Builtin if is_builtin_copy(types, inst) => Form::BuiltinCopy,
        opcode @ (DebugValue | EndLifetime | FixLifetime | IgnoredUse | MarkDependence
        | MarkDependenceAddr | ValueMetatype | ExistentialMetatype | WitnessMethod
        | TupleAddrConstructor | MergeIsolationRegion | Builtin)
            if !gives_opaque =>
        {
            Form::Reader(opcode)
        }
        opcode @ (MarkUnresolvedNonCopyableValue | DropDeinit) => Form::View(opcode),
        CopyableToMoveOnlyWrapper => Form::View(CopyableToMoveOnlyWrapperAddr),
        MoveOnlyWrapperToCopyable => Form::View(MoveOnlyWrapperToCopyableAddr),
        OpenExistentialValue => Form::View(OpenExistentialAddr),
        OpenExistentialBoxValue => Form::View(OpenExistentialBox),
        TuplePackExtract => Form::View(TuplePackElementAddr),
        UncheckedBitwiseCast | UncheckedTrivialBitCast | UncheckedValueCast if takes_opaque => {
            Form::View(UncheckedAddrCast)
        }
        CopyValue | ExplicitCopyValue | Load => Form::Copy,
        Store | Assign => Form::Store,
        Struct | Tuple | Enum | InitExistentialValue | MoveValue if gives_opaque => Form::Build,
        StructExtract | TupleExtract | DestructureStruct | DestructureTuple if takes_opaque => {
            Form::Fields
        }
        UncheckedEnumData if takes_opaque => Form::Payload,
        WeakCopyValue | UnownedCopyValue => Form::Reference,
        StrongCopyWeakValue => Form::Reader(LoadWeak),
        StrongCopyUnownedValue => Form::Reader(LoadUnowned),
        UnconditionalCheckedCast | CheckedCastBr => Form::Cast,
        SwitchEnum if takes_opaque => Form::Switch,
        Br => Form::Jump,
        Apply | TryApply | BeginApply | PartialApply | Return | Throw | Yield => Form::Convention,
        _ => return None,
    })
}

pub(super) fn has_address_form(types: Opacity<'_>, inst: InstRef<'_>) -> bool {
    form(types, inst).is_some()
}

fn is_builtin_copy(types: Opacity<'_>, inst: InstRef<'_>) -> bool {
    inst.operands().len() == 1
        && inst.builtin(types.cx) == Some(Builtin::Intrinsic(Intrinsic::Copy))
}

fn reason(form: Form, subject: &str) -> String {
    match form {
        Form::Gone | Form::InPlace => {
            format!("{subject} needs no instruction: the value stays where it is in memory.")
        }
        Form::Reader(opcode) => format!("{subject} becomes a `{opcode}` of the value's address."),
        Form::View(opcode) => format!("{subject} is found at the address that `{opcode}` gives."),
        Form::Copy | Form::BuiltinCopy | Form::Reference => {
            format!("{subject} is copied or moved from memory to memory.")
        }
        Form::Store => {
            format!("{subject} moves the value from its storage, unless it was written in place.")
        }
        Form::Build => format!(
            "{subject} is built in memory. A part that is not already in place moves there."
        ),
        Form::Fields | Form::Payload => {
            format!("{subject} is found inside the storage of the whole.")
        }
        Form::Cast => format!("{subject} casts from one address to another."),
        Form::Switch => format!("{subject} tests the enum in memory, where its payload stays."),
        Form::Jump | Form::Convention => {
            format!("{subject} leaves each opaque argument in the storage of the block's argument.")
        }
    }
}

impl Lowering<'_, '_> {
    pub fn lower(&mut self, id: Inst) {
        let (cx, inst) = (self.cx, self.editor.inst(id));
        self.origin = Some(self.editor.site(id));
        let is_bundle = |value: Option<Value>| value.is_some_and(|it| self.bundles.contains(&it));
        match inst.opcode() {
            Opcode::Return | Opcode::Throw => return self.lower_exit(id),
            Opcode::Yield => return self.lower_yield(id),
            _ if inst.as_apply_site().is_some() => return self.lower_call(id),
            Opcode::Tuple if is_bundle(inst.results().next()) => return,
            Opcode::DestructureTuple if is_bundle(Some(inst.operand(0))) => {
                return self.editor.erase(id);
            }
            _ if !self.types.touches(inst) && !is_builtin_copy(self.types, inst) => return,
            _ => {}
        }
        let Some(form) = form(self.types, inst) else { return };
        self.editor.because(|function| reason(form, &subject(cx, function.inst(id))));
        match form {
            Form::Reader(opcode) => return self.lower_reader(id, opcode),
            Form::Cast => return self.lower_cast(id),
            Form::Switch => return self.lower_switch(id),
            Form::Jump => return self.lower_jump(id),
            Form::Gone | Form::Convention => {}
            Form::InPlace => self.lower_in_place(id),
            Form::View(opcode) => self.lower_view(id, opcode),
            Form::Copy => self.lower_copy(id),
            Form::Store => self.lower_store(id),
            Form::Build => self.lower_build(id),
            Form::Fields => self.lower_fields(id),
            Form::Payload => self.lower_payload(id),
            Form::Reference => self.lower_reference(id),
            Form::BuiltinCopy => self.lower_builtin_copy(id),
        }
        self.editor.erase(id);
    }

    /// The instruction's own draft, with addresses for its opaque operands.
    fn on_addresses(&mut self, id: Inst, opcode: Opcode) -> Draft {
        let mut draft = self.editor.inst(id).to_draft();
        for operand in &mut draft.operands {
            *operand = if self.is_opaque(*operand) { self.address(*operand) } else { *operand };
        }
        if opcode != draft.opcode {
            draft.flags = Flags::empty();
        }
        Draft { opcode, forwarding: None, ..draft }
    }

    fn lower_reader(&mut self, id: Inst, opcode: Opcode) {
        let mut draft = self.on_addresses(id, opcode);
        if opcode == Opcode::DebugValue {
            debug_info::describe_through_address(self.cx, &mut draft);
        }
        self.editor.modify(id, &draft);
    }

    fn lower_in_place(&mut self, id: Inst) {
        let (at, opcode) = (Position::Before(id), self.editor.inst(id).opcode());
        let (result, draft) = (self.editor.inst(id).result(), self.on_addresses(id, opcode));
        let address = draft.operands[0];
        match opcode {
            Opcode::StoreBorrow => {
                let ends =
                    self.editor.users(result).filter(|it| it.is(Opcode::EndBorrow)).map(|it| it.id);
                ends.collect::<Vec<Inst>>().into_iter().for_each(|end| self.editor.erase(end));
                return self.editor.replace_uses(result, address);
            }
            Opcode::MarkDependence => {
                self.insert(
                    at,
                    Draft::new(Opcode::MarkDependenceAddr)
                        .operands(draft.operands)
                        .flag(draft.flags),
                );
            }
            _ => {}
        }
        self.found_at(at, result, address);
    }

    fn lower_view(&mut self, id: Inst, opcode: Opcode) {
        let (at, result) = (Position::Before(id), self.editor.inst(id).result());
        let mut draft = self.on_addresses(id, opcode);
        draft.result_types[0] = draft.result_types[0].address();
        if opcode == Opcode::OpenExistentialAddr {
            draft.imms.insert(0, Imm::Word(self.cx.symbol("immutable_access")));
        }
        let address = self.insert_value(at, draft);
        self.found_at(at, result, address);
    }

    fn lower_copy(&mut self, id: Inst) {
        let (at, inst) = (Position::Before(id), self.editor.inst(id));
        let (result, takes) = (inst.result(), inst.has(Flag::Take));
        let opcode = if inst.is(Opcode::ExplicitCopyValue) {
            Opcode::ExplicitCopyAddr
        } else {
            Opcode::CopyAddr
        };
        let source = self.on_addresses(id, opcode).operands[0];
        let Some(home) = self.storage.home(result) else {
            return self.found_at(at, result, source);
        };
        let copy = Draft::new(opcode)
            .operands([source, self.define(id, result)])
            .flag_if(takes, Flag::Take);
        self.insert(at, copy.flag_if(!matches!(home, Home::Over(_)), Flag::Init));
    }

    fn lower_store(&mut self, id: Inst) {
        let initializes = self.editor.inst(id).has(Flag::Init);
        let draft = self.on_addresses(id, Opcode::CopyAddr);
        if draft.operands[0] != draft.operands[1] {
            self.insert(
                Position::Before(id),
                draft.flag(Flag::Take).flag_if(initializes, Flag::Init),
            );
        }
    }

    fn lower_build(&mut self, id: Inst) {
        let (at, inst) = (Position::Before(id), self.editor.inst(id));
        let (result, draft) = (inst.result(), inst.to_draft());
        if self.storage.home(result).is_none() {
            let address = self.address(draft.operands[0]);
            return self.found_at(at, result, address);
        }
        let whole = self.define(id, result);
        for (index, &operand) in draft.operands.iter().enumerate() {
            if self.storage.home(operand) != Some(Home::Within(result, index)) {
                let part = self.part_of(id, result, index);
                self.move_into(at, operand, part);
            }
        }
        if draft.opcode == Opcode::Enum {
            self.insert(
                at,
                Draft { imms: draft.imms, ..Draft::unary(Opcode::InjectEnumAddr, whole) },
            );
        }
    }

    fn lower_fields(&mut self, id: Inst) {
        let (at, inst) = (Position::Before(id), self.editor.inst(id));
        let (ty, only, results) =
            (inst.operand_type(0).address(), inst.field_index(self.cx), inst.results());
        let whole = self.address(inst.operand(0));
        for (index, result) in results.enumerate() {
            let field = Draft::field(self.cx, whole, ty, only.unwrap_or(index));
            let address = self.insert_value(at, field.result(self.editor.ty(result).address()));
            self.found_at(at, result, address);
        }
    }

    fn lower_payload(&mut self, id: Inst) {
        let inst = self.editor.inst(id);
        if let (result, whole, Some(case)) = (inst.result(), inst.operand(0), inst.member()) {
            let whole = self.address(whole);
            self.take_payload(Position::Before(id), result, whole, case);
        }
    }

    fn lower_reference(&mut self, id: Inst) {
        let inst = self.editor.inst(id);
        let opcode =
            if inst.is(Opcode::WeakCopyValue) { Opcode::StoreWeak } else { Opcode::StoreUnowned };
        let (strong, result) = (inst.operand(0), inst.result());
        let store = Draft::new(opcode).operands([strong, self.define(id, result)]);
        self.insert(Position::Before(id), store.flag(Flag::Init));
    }
}
