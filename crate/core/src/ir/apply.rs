//! One view of every kind of call.

use smallvec::SmallVec;

use super::{FuncId, InstRef, Opcode, Value};
use crate::{
    Context,
    types::{FunctionType, Parameter, Substitution, Type},
};

/// An `apply`, `try_apply`, `begin_apply` or `partial_apply`.
#[derive(Clone, Copy)]
pub struct ApplySite<'f> {
    pub inst: InstRef<'f>,
}

impl<'f> InstRef<'f> {
    pub fn as_apply_site(self) -> Option<ApplySite<'f>> {
        use Opcode::{Apply, BeginApply, PartialApply, TryApply};
        matches!(self.opcode(), Apply | TryApply | BeginApply | PartialApply)
            .then_some(ApplySite { inst: self })
    }
}

impl<'f> ApplySite<'f> {
    pub fn is_partial(self) -> bool {
        self.inst.is(Opcode::PartialApply)
    }

    pub fn callee(self) -> Value {
        self.inst.operand(0)
    }

    /// The callee, if it is a `function_ref`.
    pub fn direct_callee(self) -> Option<FuncId> {
        let reference = self.inst.function.defining_inst(self.callee())?;
        reference.referenced_function().filter(|_| reference.is(Opcode::FunctionRef))
    }

    /// The operands after the callee.
    pub fn arguments(self) -> &'f [Value] {
        &self.inst.operands()[1..]
    }

    /// The callee's type with this call's type arguments put in.
    pub fn callee_type(self, cx: &Context) -> Option<&FunctionType> {
        let arguments: SmallVec<[Type; 4]> = self.inst.type_arguments().collect();
        cx.instantiate(self.inst.operand_type(0), &arguments)
    }

    /// What the generic parameters in the body of a callee of type `callee` stand for in this call.
    pub fn substitution(self, cx: &Context, callee: Type) -> Substitution {
        let bind = |callee: &FunctionType| callee.generics.bind(cx, self.inst.type_arguments());
        cx.function_type(callee).map(bind).unwrap_or_default()
    }

    /// How each of [`arguments`](Self::arguments) is passed. A `partial_apply` binds the last
    /// parameters. Empty if the callee's type is not known.
    pub fn conventions(self, cx: &Context) -> impl Iterator<Item = &Parameter> + use<'_> {
        let addressing = self.inst.function.addressing;
        let bound = self.is_partial().then_some(self.arguments().len());
        self.callee_type(cx).into_iter().flat_map(move |callee| {
            let all = callee.arguments(addressing);
            let unbound = bound.map_or(0, |bound| all.clone().count().saturating_sub(bound));
            all.skip(unbound)
        })
    }

    /// A `begin_apply`'s token.
    pub fn token(self) -> Option<Value> {
        self.inst.results().find(|&result| self.inst.function.ty(result) == Type::TOKEN)
    }

    /// What a `begin_apply` receives from the yield.
    pub fn yielded(self) -> impl Iterator<Item = Value> {
        let token = self.token();
        self.inst.results().take_while(move |&it| token.is_some_and(|token| it != token))
    }
}
