//! What each instruction does to the parts of a variable.

use alloc::vec::Vec;

use smallvec::SmallVec;

use crate::{
    Context,
    ir::{ApplySite, Flag, Function, Inst, InstRef, Opcode, Use, Value},
    transform::Refusal,
    types::{Convention, Role},
};

/// The positions of the fields that lead from a variable to a part of it.
pub type Path = SmallVec<[usize; 4]>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Initialize,
    /// Writes a value, and destroys the old one if there is one.
    Assign,
    Read,
    Take,
    /// Destroys the value if there is one.
    Destroy,
    /// Releases the box or the object that holds the variable.
    Release,
}

pub struct Event {
    /// The event happens just before this instruction, or in it.
    pub inst: Inst,
    pub action: Action,
    pub address: Value,
    pub path: Path,
}

pub struct Uses<'f> {
    pub cx: &'f Context,
    pub function: &'f Function,
    pub events: Vec<Event>,
}

impl Uses<'_> {
    pub fn of_address(&mut self, address: Value, path: Path) -> Result<(), Refusal> {
        use Opcode::*;
        let mut pending = Vec::from([(address, path)]);
        while let Some((address, path)) = pending.pop() {
            for at in self.function.uses(address) {
                let user = self.function.inst(at.user);
                match user.opcode() {
                    BeginAccess | CopyableToMoveOnlyWrapperAddr | MoveOnlyWrapperToCopyableAddr => {
                        pending.push((user.result(), path.clone()))
                    }
                    StructElementAddr | TupleElementAddr => {
                        let index = user
                            .field_index(self.cx)
                            .filter(|_| self.cx.fields(user.operand_type(0)).is_some());
                        let index = index
                            .ok_or(Refusal::at(user.id, "the layout of its type is not known"))?;
                        pending
                            .push((user.result(), path.iter().copied().chain([index]).collect()));
                    }
                    MarkUnresolvedNonCopyableValue => {
                        return Err(Refusal::at(
                            user.id,
                            "`move-only-checker` has yet to say where it is moved",
                        ));
                    }
                    AssignByWrapper | AssignOrInit => {
                        return Err(Refusal::at(
                            user.id,
                            "it is set through a property wrapper or an init accessor",
                        ));
                    }
                    UncheckedTakeEnumDataAddr | OpenExistentialAddr
                        if self.is_emptied(user.result()) =>
                    {
                        return Err(Refusal::at(user.id, "a value is moved out from inside it"));
                    }
                    _ => {
                        self.events.extend(action(self.cx, user, at).map(|(inst, action)| Event {
                            inst,
                            action,
                            address,
                            path: path.clone(),
                        }))
                    }
                }
            }
        }
        Ok(())
    }

    fn is_emptied(&self, address: Value) -> bool {
        let empties = |at: Use| {
            matches!(
                action(self.cx, self.function.inst(at.user), at),
                Some((_, Action::Take | Action::Destroy))
            )
        };
        self.function.uses(address).any(empties)
    }

    /// The uses of what a box holds, or of an object's stored properties.
    pub fn of_reference(&mut self, reference: Value) -> Result<(), Refusal> {
        for user in aliases_users(self.function, reference) {
            match user.opcode() {
                Opcode::ProjectBox => self.of_address(user.result(), Path::new())?,
                Opcode::RefElementAddr => {
                    let index = user
                        .field_index(self.cx)
                        .ok_or(Refusal::at(user.id, "the layout of its class is not known"))?;
                    self.of_address(user.result(), [index][..].into())?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub fn releases(&mut self, owner: Value) {
        let releases = self
            .function
            .users(owner)
            .filter(|it| matches!(it.opcode(), Opcode::DestroyValue | Opcode::DestroyAddr));
        self.events.extend(releases.map(|it| Event {
            inst: it.id,
            action: Action::Release,
            address: owner,
            path: Path::new(),
        }));
    }
}

/// The users of a value, and of its borrows and copies.
pub fn aliases_users(function: &Function, value: Value) -> Vec<InstRef<'_>> {
    use Opcode::{BeginAccess, BeginBorrow, CopyValue, MoveValue};
    let (mut users, mut next) = (Vec::from_iter(function.users(value)), 0);
    while let Some(&user) = users.get(next) {
        next += 1;
        if matches!(user.opcode(), BeginBorrow | CopyValue | MoveValue | BeginAccess) {
            users.extend(function.users(user.result()));
        }
    }
    users
}

/// Changing in place counts as reading.
fn action(cx: &Context, user: InstRef<'_>, at: Use) -> Option<(Inst, Action)> {
    use Opcode::*;
    let action = match (user.opcode(), at.index) {
        (Store, 1) if !user.has(Flag::Assign) => Action::Initialize,
        (Assign | Store | CopyAddr | ExplicitCopyAddr | StoreWeak | StoreUnowned, 1)
        | (TupleAddrConstructor, 0) => {
            if user.has(Flag::Init) {
                Action::Initialize
            } else {
                Action::Assign
            }
        }
        (InjectEnumAddr | InitExistentialAddr | Builtin, _)
        | (MarkUnresolvedMoveAddr | UnconditionalCheckedCastAddr | UncheckedRefCastAddr, 1) => {
            Action::Initialize
        }
        (Load | LoadWeak | LoadUnowned | CopyAddr | ExplicitCopyAddr, 0)
            if user.has(Flag::Take) =>
        {
            Action::Take
        }
        (UnconditionalCheckedCastAddr | UncheckedRefCastAddr | TupleAddrConstructor, _) => {
            Action::Take
        }
        (Load | LoadBorrow | CopyAddr | ExplicitCopyAddr, 0) => Action::Read,
        (DestroyAddr, _) => Action::Destroy,
        _ => return in_call(cx, user.as_apply_site()?, at.index.checked_sub(1)?),
    };
    let fills =
        !user.is(Builtin) || user.string().is_some_and(|name| cx.text(name) == "zeroInitializer");
    fills.then_some((user.id, action))
}

/// A `try_apply` fills its result on one edge, and its error on the other.
fn in_call(cx: &Context, call: ApplySite<'_>, argument: usize) -> Option<(Inst, Action)> {
    let (inst, param) = (call.inst, call.conventions(cx).nth(argument)?);
    match param.convention {
        Convention::Out if inst.is(Opcode::TryApply) => {
            let edge = inst.target(usize::from(param.role == Role::Error));
            Some((inst.function.first_inst(edge)?, Action::Initialize))
        }
        Convention::Out => Some((inst.id, Action::Initialize)),
        convention if convention.transfers_ownership() => Some((inst.id, Action::Take)),
        _ => Some((inst.id, Action::Read)),
    }
}
