//! Calls, coroutines and closures.

use super::{
    builder::{Builder, End, Hold, Role},
    flow::Arm,
    types::{CLOSURE, Kind, Passing, Signature, Ty},
};

/// What follows the opcode of a call, and what the call needs until it is over.
struct Call {
    text: String,
    holds: Vec<Hold>,
    result: Ty,
}

impl Builder<'_> {
    fn callee(&mut self, is_wanted: impl Fn(&Signature) -> bool) -> Option<Signature> {
        self.rng.choice(Vec::from_iter(self.callees.iter().filter(|it| is_wanted(it)))).cloned()
    }

    /// `passing` overrides how the arguments after the first are passed, and leaves the first out.
    fn prepare(&mut self, callee: &Signature, passing: Option<Passing>) -> Call {
        let argument = Ty::keyed(self.rng, self.own.is_generic);
        let (mut names, mut holds, mut holders) = (Vec::new(), Vec::new(), Vec::new());
        for (ty, declared) in &callee.parameters[usize::from(passing.is_some())..] {
            let (ty, passing) = (ty.with(&argument), passing.unwrap_or(*declared));
            let item = match passing {
                Passing::Owned => {
                    names.push(self.produce(&ty));
                    continue;
                }
                Passing::Guaranteed => self.value(&ty),
                Passing::Inout => self.writable(&ty),
            };
            // Later arguments must not take what this one needs.
            let (hold, holder) = (item.hold(passing == Passing::Inout), self.fresh("argument"));
            self.push(holder.clone(), Ty::Token, Role::Hidden, vec![hold.clone()], End::Nothing);
            names.push(item.name);
            holds.push(hold);
            holders.push(holder);
        }
        holders.iter().for_each(|holder| self.remove(holder));
        let function = self.define(format!("function_ref @{} : {callee}", callee.name));
        let types = if callee.is_generic { format!("<{argument}>") } else { String::new() };
        Call {
            text: format!("{function}{types}({}) : {callee}", names.join(", ")),
            holds,
            result: callee.result.with(&argument),
        }
    }

    pub fn call(&mut self) {
        let Some(callee) = self.callee(|it| it.kind != Kind::Throwing) else { return };
        let Call { text, holds, result } = self.prepare(&callee, None);
        if let Kind::Coroutine(passing) = callee.kind {
            let (yielded, token) = self.define_two(format!("begin_apply {text}"));
            let token = self.push(token, Ty::Token, Role::Hidden, holds, End::Coroutine);
            self.receive(yielded, result, passing, vec![token.hold(false)]);
        } else {
            let value = self.define(format!("apply {text}"));
            self.keep(value, result);
        }
    }

    pub fn try_call(&mut self) -> Option<Vec<Arm>> {
        let callee = self.callee(|it| it.kind == Kind::Throwing)?;
        let Call { text, result, .. } = self.prepare(&callee, None);
        let arms = Vec::from(
            [result, Ty::Token].map(|ty| self.arm(Some((ty, Passing::Owned, Vec::new())))),
        );
        self.line(format!("try_apply {text}, normal {}, error {}", arms[0].label, arms[1].label));
        Some(arms)
    }

    fn closure_body(&mut self, is_wanted: fn(&(Ty, Passing)) -> bool) -> Signature {
        let parameters = vec![(Ty::Int, Passing::Owned), (Ty::Token, Passing::Guaranteed)];
        let fallback = Signature {
            name: "add_key".into(),
            kind: Kind::Plain,
            is_generic: false,
            parameters,
            result: Ty::Int,
        };
        let callee =
            self.callee(|it| it.can_be_closure() && it.parameters[1..].iter().all(is_wanted));
        callee.filter(|_| !self.one_in(4)).unwrap_or(fallback)
    }

    pub fn escaping_closure(&mut self) -> String {
        // Closures that capture closures must stay rare, or making one would never end.
        let callee = if self.one_in(3) {
            self.closure_body(|_| true)
        } else {
            self.closure_body(|(ty, _)| *ty != Ty::Closure)
        };
        let text = self.prepare(&callee, Some(Passing::Owned)).text;
        self.define(format!("partial_apply [callee_guaranteed] {text}"))
    }

    pub fn stack_closure(&mut self) {
        let callee = self.closure_body(|(_, passing)| *passing == Passing::Guaranteed);
        let Call { text, holds, .. } = self.prepare(&callee, Some(Passing::Guaranteed));
        let closure = self.define(format!("partial_apply [callee_guaranteed] [on_stack] {text}"));
        for _ in 0..self.rng.u8(..3) {
            let argument = self.integer();
            let result = self.define(format!("apply {closure}({argument}) : $@noescape {CLOSURE}"));
            self.scope.integers.push(result);
        }
        self.push(closure, Ty::Token, Role::Hidden, holds, End::By("destroy_value"));
    }
}
