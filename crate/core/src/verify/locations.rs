//! What the instructions of a function do to one piece of memory and to its parts.

use alloc::vec::Vec;

use hashbrown::HashMap;

use super::Verifier;
use crate::{
    Symbol,
    infer::payload_type,
    ir::{Flag, Inst, InstRef, Opcode, Ownership, Use, Value},
    types::{Convention, Parameter, Role, Type},
};

/// A set of the parts of a location that need destroying.
pub(super) type Parts = u64;

/// A function's `switch_enum` instructions, by the type they switch on.
pub(super) type Switches = HashMap<Type, Vec<Inst>>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Action {
    /// It must hold a value, and still does afterwards.
    Read,
    /// It must hold a value, and is empty afterwards.
    Take,
    /// It must be empty, and holds a value afterwards.
    Initialize,
    /// It now holds a case with nothing to destroy, so it counts as empty or full, as needed.
    Excuse,
    /// It must be empty.
    Free,
}

#[derive(Clone, Copy)]
pub(super) struct Event {
    pub inst: Inst,
    /// For a terminator, the position of the only successor on the way to which this happens.
    pub edge: Option<usize>,
    pub action: Action,
    pub parts: Parts,
}

/// A location or a part of one, which the function projects out.
struct Node {
    parent: Option<usize>,
    /// The type whose fields its children are. An enum's is its payload's.
    split_as: Option<Type>,
}

impl Verifier<'_> {
    /// What happens to the memory at `root`, and all of its parts. It is `None` if the address goes
    /// where it cannot be followed.
    pub(super) fn events(&self, root: Value, switches: &Switches) -> Option<(Vec<Event>, Parts)> {
        let function = self.function;
        let mut nodes = Vec::from([Node { parent: None, split_as: None }]);
        let mut children: HashMap<(usize, usize), usize> = HashMap::new();
        let mut found: Vec<(Event, usize)> = Vec::new();
        let mut pending = Vec::from([(root, 0)]);
        while let Some((address, node)) = pending.pop() {
            // Like Swift, this takes a switch on any value of the same type to tell the case in memory.
            for &switch in switches.get(&function.ty(address).object()).into_iter().flatten() {
                let excuse = |edge| Event {
                    inst: switch,
                    edge: Some(edge),
                    action: Action::Excuse,
                    parts: 0,
                };
                found.extend(
                    self.excused_edges(function.inst(switch))
                        .into_iter()
                        .map(|edge| (excuse(edge), node)),
                );
            }
            for at in function.uses(address) {
                let user = function.inst(at.user);
                let mut add = |action, edge| {
                    found.push((Event { inst: at.user, edge, action, parts: 0 }, node))
                };
                let is_projection = self.classify(user, at, &mut add)?;
                // Storing its trivial fields one by one initializes a noncopyable struct.
                if user.is(Opcode::StructElementAddr)
                    && self.has_only_trivial_fields(function.ty(address))
                {
                    return None;
                }
                if !is_projection || self.cx.is_trivial(user.result_type()) == Some(true) {
                    continue;
                }
                self.is_surely_owning(user.result_type()).then_some(())?;
                let mut part = node;
                if matches!(user.opcode(), Opcode::StructElementAddr | Opcode::TupleElementAddr) {
                    let whole = function.ty(address);
                    (*nodes[node].split_as.get_or_insert(whole) == whole).then_some(())?;
                    part =
                        *children.entry((node, user.field_index(self.cx)?)).or_insert_with(|| {
                            nodes.push(Node { parent: Some(node), split_as: None });
                            nodes.len() - 1
                        });
                }
                pending.push((user.result(), part));
            }
        }
        let parts = self.number_parts(&nodes, &children)?;
        let events = found.into_iter().map(|(event, node)| Event { parts: parts[node], ..event });
        Some((events.collect(), parts[0]))
    }

    /// A node has a part of its own unless its children cover all that it must destroy.
    fn number_parts(
        &self,
        nodes: &[Node],
        children: &HashMap<(usize, usize), usize>,
    ) -> Option<Vec<Parts>> {
        (nodes.len() <= Parts::BITS as usize).then_some(())?;
        let mut parts = alloc::vec![0; nodes.len()];
        for (index, node) in nodes.iter().enumerate().rev() {
            let mut has_rest = node.split_as.is_none();
            let fields = node.split_as.and_then(|whole| self.cx.fields(whole)).unwrap_or_default();
            for (position, field) in fields.iter().enumerate() {
                if !children.contains_key(&(index, position))
                    && self.cx.is_trivial(field.ty) != Some(true)
                {
                    has_rest = self.is_surely_owning(field.ty).then_some(true)?;
                }
            }
            parts[index] |= Parts::from(has_rest) << index;
            if let Some(parent) = node.parent {
                parts[parent] |= parts[index];
            }
        }
        Some(parts)
    }

    /// Reports what one use does, and tells whether its result is an address in the same location.
    fn classify(
        &self,
        user: InstRef<'_>,
        at: Use,
        add: &mut dyn FnMut(Action, Option<usize>),
    ) -> Option<bool> {
        use Action::*;
        use Opcode::*;
        let source = if user.has(Flag::Take) { Take } else { Read };
        let destination = if user.has(Flag::Init) { Initialize } else { Read };
        match (user.opcode(), at.index) {
            (
                StructElementAddr | TupleElementAddr | BeginAccess | InitEnumDataAddr
                | OpenExistentialAddr,
                _,
            ) => return Some(true),
            (InitExistentialAddr, _) => {
                if self.cx.is_trivial(user.result_type())? {
                    add(Initialize, None);
                }
                return Some(true);
            }
            (UncheckedTakeEnumDataAddr, _) => {
                let is_trivial = self.cx.is_trivial(user.result_type())?;
                add(if is_trivial { Excuse } else { Read }, None);
                return Some(true);
            }
            (StoreBorrow, 1) => {
                add(Initialize, None);
                return Some(true);
            }
            (DebugValue | FixLifetime | EndAccess | DeinitExistentialAddr | WitnessMethod, _) => {}
            (Load | CopyAddr | ExplicitCopyAddr, 0) => add(source, None),
            (CopyAddr | ExplicitCopyAddr, 1) => add(destination, None),
            (Store, 1) if self.is_excused_value(user.operand(0)) => add(Excuse, None),
            (Store, 1) => add(destination, None),
            (LoadBorrow | SelectEnumAddr | ExistentialMetatype | ValueMetatype | IsUnique, _) => {
                add(Read, None)
            }
            (DestroyAddr | EndBorrow, _)
            | (UnconditionalCheckedCastAddr | UncheckedRefCastAddr, 0) => add(Take, None),
            (UnconditionalCheckedCastAddr | UncheckedRefCastAddr, 1) => add(Initialize, None),
            (DeallocStack, _) => add(Free, None),
            (InjectEnumAddr, _)
                if self.is_excused_case(user.operand_type(0), user.member()?.name) =>
            {
                add(Excuse, None)
            }
            (InjectEnumAddr, _) => add(Read, None),
            (SwitchEnumAddr, _) => {
                add(Read, None);
                self.excused_edges(user).into_iter().for_each(|edge| add(Excuse, Some(edge)));
            }
            (CheckedCastAddrBr, 1) => add(Initialize, Some(0)),
            (CheckedCastAddrBr, _) => match self.cx.text(user.words().next()?) {
                "take_always" => add(Take, None),
                "take_on_success" => add(Take, Some(0)),
                _ => add(Read, None),
            },
            (Apply | TryApply | BeginApply | PartialApply, 1..) => {
                let (action, edge) =
                    passing(user, user.as_apply_site()?.conventions(self.cx).nth(at.index - 1)?)?;
                if action != Read || !self.may_ignore_argument(user, at.index - 1) {
                    add(action, edge);
                }
            }
            (Yield, index) => {
                add(passing(user, self.function.signature(self.cx)?.yields().nth(index)?)?.0, None)
            }
            _ => return None,
        }
        Some(false)
    }

    /// The successors of a switch on an enum that only cases with nothing to destroy go to.
    fn excused_edges(&self, switch: InstRef<'_>) -> Vec<usize> {
        let ty = switch.operand_type(0);
        let cases = self.cx.cases(ty).unwrap_or_default().iter();
        let owning = cases.filter(|case| !self.is_excused_case(ty, case.name));
        let taken: Vec<usize> = owning.map(|case| switch.case_position(case.name)).collect();
        (0..switch.target_count()).filter(|edge| !taken.contains(edge)).collect()
    }

    /// Swift lets a call borrow uninitialized memory that the callee is known not to read.
    fn may_ignore_argument(&self, call: InstRef<'_>, index: usize) -> bool {
        call.as_apply_site().and_then(|call| call.direct_callee()).is_some_and(|callee| {
            let callee = &self.module[callee];
            let param = callee.entry().and_then(|entry| callee.params(entry).get(index));
            !callee.effects.is_empty() || param.is_some_and(|&param| !callee.is_used(param))
        })
    }

    fn has_only_trivial_fields(&self, ty: Type) -> bool {
        self.cx
            .fields(ty)
            .is_some_and(|fields| fields.iter().all(|it| !self.is_surely_owning(it.ty)))
    }

    fn is_excused_case(&self, ty: Type, case: Symbol) -> bool {
        payload_type(self.cx, ty, case).is_none_or(|payload| !self.is_surely_owning(payload))
    }

    fn is_excused_value(&self, value: Value) -> bool {
        self.function.ownership(value) == Ownership::None
    }
}

/// What a call or a yield does to memory that it passes.
fn passing(user: InstRef<'_>, param: &Parameter) -> Option<(Action, Option<usize>)> {
    use Convention::{InoutAliasable, Out};
    let only_lends = user.is(Opcode::PartialApply) && user.has(Flag::OnStack);
    Some(match param.convention {
        InoutAliasable => return None,
        Out if user.is(Opcode::TryApply) => {
            (Action::Initialize, Some((param.role == Role::Error).into()))
        }
        Out if param.role == Role::Error => (Action::Excuse, None),
        Out => (Action::Initialize, None),
        convention if only_lends || convention.is_inout() => (Action::Read, None),
        convention if convention.transfers_ownership() || user.is(Opcode::PartialApply) => {
            (Action::Take, None)
        }
        _ => (Action::Read, None),
    })
}
