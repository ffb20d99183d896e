//! What one instruction may do, as exactly as its operands tell.

use super::literal_bits;
use crate::{
    Context,
    builtin::{self, Builtin, Op},
    ir::{Effect, InstRef, Opcode, Ownership},
};

/// [`InstRef::effect`], with builtins decoded.
pub fn effect_of(cx: &Context, inst: InstRef<'_>) -> Effect {
    let Some(builtin) = inst.builtin(cx) else { return inst.effect() };
    match builtin.effect() {
        builtin::Effect::Pure => Effect::Pure,
        builtin::Effect::MayTrap if is_safe_division(cx, inst, builtin) => Effect::Pure,
        builtin::Effect::MayTrap => Effect::Traps,
        builtin::Effect::Effects => Effect::Any,
    }
}

fn is_safe_division(cx: &Context, inst: InstRef<'_>, builtin: Builtin) -> bool {
    let Some(operation) = builtin.scalar() else { return false };
    let divisor = inst.operands().get(1).and_then(|&it| literal_bits(cx, inst.function, it));
    matches!(operation.op, Op::Div(_) | Op::Rem(_))
        && divisor.is_some_and(|bits| !matches!(operation.from.signed(bits), 0 | -1))
}

/// Whether the program could tell if a release, and so perhaps a deinit, moved across this.
pub fn could_notice_release(cx: &Context, inst: InstRef<'_>) -> bool {
    use Opcode::*;
    match effect_of(cx, inst) {
        Effect::Pure | Effect::Debug | Effect::Allocates => false,
        Effect::Marks => match inst.opcode() {
            DeallocStack | EndBorrow | MoveValue | ExtendLifetime => false,
            // Nothing but the released value may be keeping an unowned one alive.
            CopyValue | BeginBorrow => {
                inst.function.ownership(inst.operand(0)) == Ownership::Unowned
            }
            _ => true,
        },
        Effect::Terminator => !matches!(inst.opcode(), Br | CondBr | SwitchValue),
        Effect::Reads | Effect::Writes | Effect::Traps | Effect::Any => true,
    }
}

/// Whether it introduces an opened type. Other instructions then depend on it without using it.
pub fn opens_type(inst: InstRef<'_>) -> bool {
    use Opcode::*;
    matches!(
        inst.opcode(),
        OpenExistentialAddr
            | OpenExistentialValue
            | OpenExistentialRef
            | OpenExistentialMetatype
            | OpenExistentialBox
            | OpenExistentialBoxValue
            | OpenPackElement
    )
}
