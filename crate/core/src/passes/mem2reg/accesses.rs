//! How a stack slot is used, and whether values can take its place.

use alloc::vec::Vec;

use smallvec::SmallVec;

use crate::{
    Context,
    ir::{Flag, Function, Inst, InstRef, Opcode, Value},
    transform::Refusal,
};

/// The projections from a slot to the field that is read.
pub(super) type Path = SmallVec<[Inst; 2]>;

#[derive(Clone)]
pub(super) enum Kind {
    /// The `alloc_stack` itself, after which the slot holds nothing.
    Birth,
    /// A load, or a `copy_addr` out of the slot.
    Read(Path),
    /// A store, or a `copy_addr` into the slot.
    Write,
    Destroy,
    /// A `store_borrow`, whose reads take the lent value.
    Lend(Vec<Access>),
}

#[derive(Clone)]
pub(super) struct Access {
    pub inst: Inst,
    pub kind: Kind,
}

#[derive(Default)]
pub(super) struct Uses {
    pub accesses: Vec<Access>,
    /// What merely derives or marks an address, each before its users.
    pub markers: Vec<Inst>,
}

impl Uses {
    pub fn of(cx: &Context, slot: InstRef<'_>) -> Result<Self, Refusal> {
        let (function, ty) = (slot.function, slot.result_type());
        let is_trivial =
            cx.is_trivial(ty).ok_or(Refusal::new("this module does not declare its type"))?;
        if !is_trivial {
            let generics = function.signature(cx).map(|signature| &signature.generics);
            if generics.and_then(|generics| cx.is_address_only(ty, generics)) != Some(false) {
                return Err(Refusal::new("a value of its type can live only in memory"));
            }
            if slot.has(Flag::DynamicLifetime) && function.is_ossa {
                return Err(Refusal::new("only a run tells whether it holds a value"));
            }
        }
        let mut uses = Self::default();
        uses.accesses.push(Access { inst: slot.id, kind: Kind::Birth });
        uses.collect(cx, function, slot.result(), false)?;
        Ok(uses)
    }

    fn collect(
        &mut self,
        cx: &Context,
        function: &Function,
        root: Value,
        is_lent: bool,
    ) -> Result<(), Refusal> {
        use Opcode::*;
        let mut pending = SmallVec::<[(Value, Path); 4]>::from_iter([(root, Path::new())]);
        while let Some((address, path)) = pending.pop() {
            for at in function.uses(address) {
                let user = function.inst(at.user);
                let is_whole = path.is_empty() && !is_lent;
                let kind = match (user.opcode(), at.index) {
                    (DeallocStack | EndAccess | DebugValue | DebugValueAddr, _) => {
                        self.markers.push(user.id);
                        continue;
                    }
                    (EndBorrow, _) if address == root => continue,
                    (BeginAccess | StructElementAddr | TupleElementAddr, _)
                        if !user.result_type().is_unknown() =>
                    {
                        let step = (!user.is(BeginAccess)).then_some(user.id);
                        pending.push((user.result(), path.iter().copied().chain(step).collect()));
                        self.markers.push(user.id);
                        continue;
                    }
                    (Load | LoadBorrow | CopyAddr, 0) if can_read(cx, user, is_whole) => {
                        Kind::Read(path.clone())
                    }
                    (Store | CopyAddr, 1) if is_whole => Kind::Write,
                    (DestroyAddr, _) if is_whole => Kind::Destroy,
                    (StoreBorrow, 1) if is_whole => self.lend(cx, user)?,
                    _ => return Err(Refusal::at(user.id, obstacle(user))),
                };
                self.accesses.push(Access { inst: user.id, kind });
            }
        }
        Ok(())
    }

    fn lend(&mut self, cx: &Context, store: InstRef<'_>) -> Result<Kind, Refusal> {
        let first = self.accesses.len();
        self.collect(cx, store.function, store.result(), true)?;
        Ok(Kind::Lend(self.accesses.split_off(first)))
    }
}

fn can_read(cx: &Context, read: InstRef<'_>, is_whole: bool) -> bool {
    let takes_part =
        read.has(Flag::Take) && !is_whole && cx.is_trivial(read.operand_type(0)) != Some(true);
    // What is reborrowed would have to name its new owner.
    let is_passed_on = read.is(Opcode::LoadBorrow)
        && read
            .function
            .users(read.result())
            .any(|it| matches!(it.opcode(), Opcode::Br | Opcode::Borrowed));
    !takes_part && !is_passed_on
}

fn obstacle(user: InstRef<'_>) -> &'static str {
    use Opcode::*;
    match user.opcode() {
        Store | CopyAddr | Load | DestroyAddr => {
            "its fields are written or emptied one by one, which `sroa` can untangle"
        }
        Apply | TryApply | BeginApply => "its address is passed to a function",
        PartialApply => "a closure captures its address",
        Yield => "its address is yielded",
        AddressToPointer => "its address becomes a pointer",
        _ => "an instruction needs it in memory",
    }
}
