//! Writing an operation once, in the terms of ownership SSA, for any function and any type.
//!
//! | Asked for     | For a trivial type | Without ownership SSA |
//! | ------------- | ------------------ | --------------------- |
//! | `copy_value`  | nothing            | `retain_value`        |
//! | `load [copy]` | `load [trivial]`   | `load`, `retain_value` |

use smallvec::{SmallVec, smallvec};

use crate::{
    Context, Symbol,
    ir::{Draft, Editor, Flag, Flags, Imm, InstRef, Member, Opcode, Position, Value},
    types::{Type, TypeKind},
};

/// The values that stand for a draft's results.
pub type Emitted = SmallVec<[Value; 2]>;

/// Whether [`Editor::emit`] cannot write this instruction outside ownership SSA, because what
/// ends its result's lifetime would have to change with it.
pub fn needs_ownership(inst: InstRef<'_>) -> bool {
    matches!(inst.opcode(), Opcode::DropDeinit | Opcode::MergeIsolationRegion)
        || inst.is(Opcode::PartialApply) && inst.has(Flag::OnStack)
}

/// Each of these may add several instructions, so the position must be `Before` or `End`.
impl Editor<'_> {
    /// Inserts a draft, or what means the same in this function and for these types.
    pub fn emit(&mut self, at: Position, mut draft: Draft) -> Emitted {
        use Opcode::*;
        let Some(&first) = draft.operands.first() else { return self.emit_as_is(at, draft) };
        // A type argument may be the very class that a generic value is cast to.
        if draft.opcode == Upcast && draft.result_types[..] == [self.ty(first)] {
            return smallvec![first];
        }
        let is_counted = self.is_counted(self.ty(first));
        if self.is_ossa && is_counted && draft.forwarding.is_none() {
            return self.emit_as_is(at, draft);
        }
        let is_erased = !self.is_ossa || !is_counted;
        if !self.is_ossa || draft.operands.iter().all(|&it| !self.is_counted(self.ty(it))) {
            draft.forwarding = None;
        }
        let counting =
            |opcode: Opcode| Draft { origin: draft.origin, ..Draft::unary(opcode, first) };
        match draft.opcode {
            Load | LoadBorrow => return smallvec![self.emit_load(at, draft, is_counted)],
            Store | StoreBorrow => return self.emit_store(at, draft, is_counted),
            DestructureStruct | DestructureTuple if !self.is_ossa => {
                return self.emit_extracts(at, draft);
            }
            CopyValue | ExplicitCopyValue | UnmanagedRetainValue if is_erased => {
                is_counted.then(|| self.insert(at, counting(RetainValue)));
            }
            DestroyValue | UnmanagedReleaseValue if is_erased => {
                is_counted.then(|| self.insert(at, counting(ReleaseValue)));
            }
            UnmanagedAutoreleaseValue if is_erased => {
                _ = self.insert(at, counting(AutoreleaseValue))
            }
            RetainValue | ReleaseValue | DestroyAddr if !is_counted => {}
            MoveValue
            | BeginBorrow
            | EndBorrow
            | Borrowed
            | EndLifetime
            | ExtendLifetime
            | UncheckedOwnershipConversion
                if is_erased => {}
            UncheckedValueCast if !self.is_ossa => {
                return self.emit_as_is(at, Draft { opcode: UncheckedBitwiseCast, ..draft });
            }
            _ => return self.emit_as_is(at, draft),
        }
        smallvec![first]
    }

    /// [`emit`](Self::emit) for a draft with one result.
    pub fn emit_value(&mut self, at: Position, draft: Draft) -> Value {
        self.emit(at, draft)[0]
    }

    pub fn emit_copy(&mut self, at: Position, value: Value) -> Value {
        self.emit_value(at, Draft::unary(Opcode::CopyValue, value))
    }

    pub fn emit_destroy(&mut self, at: Position, value: Value) {
        let opcode =
            if self.ty(value).is_address() { Opcode::DestroyAddr } else { Opcode::DestroyValue };
        self.emit(at, Draft::unary(opcode, value));
    }

    /// Whether values of a type, or at an address of it, may need a copy and a destroy here.
    pub fn is_counted(&self, ty: Type) -> bool {
        let cx = &*self.module().context;
        cx.is_trivial(ty).map_or_else(|| self.is_ossa || !is_noescape(cx, ty), |trivial| !trivial)
    }

    fn emit_as_is(&mut self, at: Position, draft: Draft) -> Emitted {
        let inst = self.insert(at, draft);
        self.inst(inst).results().collect()
    }

    fn unqualified(&self) -> Flags {
        if self.is_ossa { Flag::Trivial.into() } else { Flags::empty() }
    }

    fn emit_load(&mut self, at: Position, draft: Draft, is_counted: bool) -> Value {
        let copies = is_counted && draft.flags.contains(Flag::Copy);
        let origin = draft.origin;
        let plain = Draft { opcode: Opcode::Load, flags: self.unqualified(), ..draft };
        let value = self.insert_value(at, plain);
        if copies {
            self.emit(at, Draft { origin, ..Draft::unary(Opcode::CopyValue, value) });
        }
        value
    }

    fn emit_store(&mut self, at: Position, draft: Draft, is_counted: bool) -> Emitted {
        let (address, origin) = (draft.operands[1], draft.origin);
        let old = (is_counted && draft.flags.contains(Flag::Assign)).then(|| {
            self.insert_value(at, Draft { origin, ..Draft::unary(Opcode::Load, address) })
        });
        let plain = Draft::new(Opcode::Store).operands(draft.operands).flag(self.unqualified());
        self.insert(at, Draft { origin, ..plain });
        if let Some(old) = old {
            self.emit(at, Draft { origin, ..Draft::unary(Opcode::DestroyValue, old) });
        }
        smallvec![address]
    }

    fn emit_extracts(&mut self, at: Position, draft: Draft) -> Emitted {
        let (cx, whole) = (self.context(), draft.operands[0]);
        let Some(fields) = cx.fields(self.ty(whole)) else { return self.emit_as_is(at, draft) };
        let extract = |index: usize| {
            let part = Draft::field(&cx, whole, self.ty(whole), index);
            self.insert_value(at, Draft { origin: draft.origin, ..part })
        };
        (0..fields.len()).map(extract).collect()
    }
}

fn is_noescape(cx: &Context, ty: Type) -> bool {
    cx.function_type(ty).is_some_and(|function| function.has(Symbol::NOESCAPE))
}

fn is_tuple(cx: &Context, ty: Type) -> bool {
    matches!(cx.kind(ty), TypeKind::Tuple(_))
}

/// Operations on a struct or a tuple alike. `ty` is that of the whole.
impl Draft {
    /// One field of a value, or its address within an address.
    pub fn field(cx: &Context, whole: Value, ty: Type, index: usize) -> Self {
        use Opcode::{StructElementAddr, StructExtract, TupleElementAddr, TupleExtract};
        if is_tuple(cx, ty) {
            let opcode = if ty.is_address() { TupleElementAddr } else { TupleExtract };
            return Self::unary(opcode, whole).imm(Imm::Int(index as i64));
        }
        let field = cx.fields(ty).and_then(|fields| fields.get(index));
        let member = Member::field(cx, ty, field.map_or(Symbol::EMPTY, |field| field.name));
        Self::unary(if ty.is_address() { StructElementAddr } else { StructExtract }, whole)
            .member(member)
    }

    pub fn aggregate(cx: &Context, ty: Type, parts: impl IntoIterator<Item = Value>) -> Self {
        let draft = match cx.kind(ty) {
            TypeKind::Tuple(elements) if elements.iter().any(|it| it.label.is_some()) => {
                Self::new(Opcode::Tuple).imm(Imm::Type(ty.object()))
            }
            TypeKind::Tuple(_) => Self::new(Opcode::Tuple),
            _ => Self::new(Opcode::Struct),
        };
        draft.operands(parts).result(ty.object())
    }

    pub fn destructure(cx: &Context, whole: Value, ty: Type) -> Self {
        let opcode =
            if is_tuple(cx, ty) { Opcode::DestructureTuple } else { Opcode::DestructureStruct };
        Self::unary(opcode, whole)
    }

    /// `how` is `Take` or `Copy`.
    pub fn load(address: Value, how: Flag) -> Self {
        Self::unary(Opcode::Load, address).flag(how)
    }

    /// `how` is `Init` or `Assign`.
    pub fn store(value: Value, address: Value, how: Flag) -> Self {
        Self::new(Opcode::Store).operands([value, address]).flag(how)
    }

    pub fn alloc_stack(ty: Type) -> Self {
        Self::new(Opcode::AllocStack).result(ty.address())
    }

    /// Moves a value into uninitialized memory.
    pub fn move_addr(source: Value, destination: Value) -> Self {
        Self::new(Opcode::CopyAddr).operands([source, destination]).flag(Flag::Take | Flag::Init)
    }
}
