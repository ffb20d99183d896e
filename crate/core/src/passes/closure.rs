//! Tracing a function value back to where it was made.

use core::iter::successors;

use crate::{
    Context,
    ir::{ApplySite, Flag, Function, InstRef, Opcode, Ownership, Value},
    transform::Refusal,
    types::{Convention, FunctionType, Parameter},
};

/// How many conversions, copies and borrows may lie between a closure and its use.
const REACH: usize = 64;

/// A function without a context, and what a `partial_apply` has bound its last parameters to.
#[derive(Clone, Copy)]
pub(super) struct Closure<'f> {
    pub function: Value,
    pub binding: Option<ApplySite<'f>>,
}

impl<'f> Closure<'f> {
    pub fn behind(cx: &Context, function: &'f Function, value: Value) -> Option<Self> {
        let source =
            |inst: &InstRef<'f>| is_view(*inst).then(|| function.defining_inst(inst.operand(0)))?;
        let made = successors(function.defining_inst(value), source).take(REACH).last()?;
        let closure = match made.opcode() {
            Opcode::ThinToThickFunction => Self { function: made.operand(0), binding: None },
            Opcode::PartialApply => {
                Self { function: made.operand(0), binding: made.as_apply_site() }
            }
            _ => return None,
        };
        let ty = cx.function_type(function.ty(closure.function))?;
        (!ty.has_context() && !made.has(Flag::IsolatedAny)).then_some(closure)
    }

    pub fn captures(self) -> &'f [Value] {
        self.binding.map_or(&[], ApplySite::arguments)
    }

    /// The function's type, with the closure's type arguments put in.
    pub fn signature<'cx>(
        self,
        cx: &'cx Context,
        function: &Function,
    ) -> Option<&'cx FunctionType> {
        match self.binding {
            Some(binding) => binding.callee_type(cx),
            None => cx.instantiate(function.ty(self.function), &[]),
        }
    }

    /// Whether the closure holds a copy of what an address points to, and not the address.
    pub fn copies_from_memory(
        self,
        function: &Function,
        capture: Value,
        param: &Parameter,
    ) -> bool {
        let is_borrowing = self.binding.is_some_and(|it| it.inst.has(Flag::OnStack));
        let is_kept = param.convention.is_inout()
            || is_borrowing && param.convention == Convention::InGuaranteed;
        function.ty(capture).is_address() && !is_kept
    }

    /// Checks that what is captured can still be named wherever the closure is used.
    pub fn check_captures_outlive(self, function: &Function) -> Result<(), Refusal> {
        let is_owned = |&capture: &Value| function.ownership(capture) != Ownership::None;
        match self
            .binding
            .filter(|it| !it.inst.has(Flag::OnStack) && it.arguments().iter().any(is_owned))
        {
            Some(binding) => {
                Err(Refusal::at(binding.inst.id, "the closure has consumed what it captures"))
            }
            None => Ok(()),
        }
    }
}

/// Whether the result is the same closure as the first operand.
pub(super) fn is_view(inst: InstRef<'_>) -> bool {
    use Opcode::*;
    matches!(
        inst.opcode(),
        ConvertFunction
            | ConvertEscapeToNoescape
            | MarkDependence
            | BeginBorrow
            | CopyValue
            | MoveValue
    )
}

/// Whether a call passes the one as the callee receives the other.
pub(super) fn passes_alike(cx: &Context, left: &Parameter, right: &Parameter) -> bool {
    let is_plain = |it: &Parameter| {
        matches!(it.convention, Convention::Unowned | Convention::Owned | Convention::Guaranteed)
            && cx.is_trivial(it.ty) == Some(true)
    };
    left.role == right.role
        && (left.ty == right.ty
            || cx
                .instantiate(left.ty, &[])
                .is_some_and(|it| Some(it) == cx.instantiate(right.ty, &[])))
        && (left.convention == right.convention || is_plain(left) && is_plain(right))
}

pub(super) fn all_pass_alike(cx: &Context, left: &[Parameter], right: &[Parameter]) -> bool {
    left.len() == right.len()
        && left.iter().zip(right).all(|(left, right)| passes_alike(cx, left, right))
}
