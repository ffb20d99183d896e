//! Passes on the memory that `mem2reg` cannot remove: `inout` arguments, properties and globals.

pub(super) mod loads;
pub(super) mod stores;

use smallvec::SmallVec;

use crate::{
    Context, Symbol,
    analysis::effect_of,
    ir::{Effect, Flag, Function, InstRef, Opcode, Value},
};

/// How many places a pass keeps in mind at once, which keeps it linear.
const MOST_PLACES: usize = 32;
/// How many projections and accesses an address is traced through.
const REACH: usize = 16;

/// What an address points into.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Root {
    Slot(Value),
    Global(Symbol),
    Property(Value, Symbol),
    /// It may be anywhere.
    Other(Value),
}

#[derive(Clone, PartialEq, Eq)]
struct Place {
    root: Root,
    /// The fields that lead from the root to the place.
    path: SmallVec<[u32; 4]>,
}

impl Place {
    fn of(cx: &Context, function: &Function, mut address: Value) -> Self {
        let mut path = SmallVec::new();
        for _ in 0..REACH {
            let Some(inst) = function.defining_inst(address) else { break };
            match inst.opcode() {
                Opcode::BeginAccess => {}
                Opcode::StructElementAddr | Opcode::TupleElementAddr
                    if let Some(index) = inst.field_index(cx) =>
                {
                    path.insert(0, index as u32);
                }
                _ => break,
            }
            address = inst.operand(0);
        }
        let root = function.defining_inst(address).and_then(|inst| match inst.opcode() {
            Opcode::AllocStack => Some(Root::Slot(address)),
            Opcode::GlobalAddr => inst.referenced_global().map(Root::Global),
            Opcode::RefElementAddr => {
                inst.member().map(|it| Root::Property(inst.operand(0), it.name))
            }
            _ => None,
        });
        Self { root: root.unwrap_or(Root::Other(address)), path }
    }

    fn contains(&self, part: &Self) -> bool {
        self.root == part.root && part.path.starts_with(&self.path)
    }

    fn may_overlap(&self, other: &Self) -> bool {
        let paths_meet = self.path.iter().zip(&other.path).all(|(left, right)| left == right);
        match (self.root, other.root) {
            (left, right) if left == right => paths_meet,
            (Root::Other(_), _) | (_, Root::Other(_)) => true,
            // Two references may be to one object, and two classes may name a property alike.
            (Root::Property(_, left), Root::Property(_, right)) => left == right,
            _ => false,
        }
    }
}

/// Whether a load or a store moves bits and does nothing else.
fn is_plain(cx: &Context, access: InstRef<'_>) -> bool {
    let ty = access.operand_type(access.operands().len() - 1);
    let is_qualified = !access.flags().is_subset(Flag::Trivial.into());
    !is_qualified
        && cx.is_trivial(ty).is_some_and(|is_trivial| {
            is_trivial || !access.function.is_ossa && !cx.is_move_only(ty)
        })
}

/// Whether it is a terminator that only picks a successor by its operand's value.
fn only_branches(inst: InstRef<'_>) -> bool {
    matches!(inst.opcode(), Opcode::Br | Opcode::CondBr | Opcode::SwitchValue | Opcode::SwitchEnum)
}

pub(super) fn may_write(cx: &Context, inst: InstRef<'_>) -> bool {
    match effect_of(cx, inst) {
        Effect::Pure | Effect::Debug | Effect::Reads | Effect::Traps | Effect::Marks => false,
        // A closure may take what it captures out of memory.
        Effect::Allocates => !inst.is(Opcode::AllocStack),
        Effect::Terminator => !only_branches(inst),
        Effect::Writes | Effect::Any => true,
    }
}
