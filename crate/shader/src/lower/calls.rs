//! Function values, closures and calls.

use alloc::{format, rc::Rc, string::String, vec::Vec};

use silscope_core::{
    ids::{FuncId, Value},
    interpret::{Runtime, Trap, unescape},
    ir::{ApplySite, Flag, InstRef, Opcode},
    types::{Substitution, Type as SilType},
};

use super::{
    Closure, Leaf, Leaves, Lowered, Lowerer, Stop,
    body::{Exits, Frame},
    instance::{Interface, uncaught_error},
    shapes::Shape,
    storage::SlotKey,
    unsupported,
};
use crate::ir::Op;

impl Closure {
    fn thin(function: FuncId, receiver: Option<SilType>) -> Self {
        Self { function, receiver, type_arguments: Vec::new(), captures: Vec::new() }
    }
}

impl<'s> Lowerer<'_, 's> {
    pub(super) fn type_arguments(&self, frame: &Frame, inst: InstRef) -> Vec<SilType> {
        let cx = self.program.cx;
        inst.type_arguments()
            .map(|ty| cx.substitute(cx.canonical(ty), &frame.substitution))
            .collect()
    }

    fn arguments(&mut self, frame: &Frame, inst: InstRef) -> Lowered<Vec<Leaves>> {
        inst.operands()[1..].iter().map(|&argument| self.leaves(frame, argument)).collect()
    }

    pub(super) fn function_value(&mut self, frame: &Frame, inst: InstRef) -> Lowered<Leaves> {
        let closure = match (inst.referenced_function(), inst.opcode()) {
            (Some(function), _) => Closure::thin(function, None),
            (_, Opcode::WitnessMethod) => self.witness(frame, inst)?,
            _ => self.bind(frame, ApplySite { inst })?,
        };
        Ok([Leaf::Closure(Rc::new(closure))].into_iter().collect())
    }

    fn witness(&mut self, frame: &Frame, inst: InstRef) -> Lowered<Closure> {
        let (cx, mut types) = (self.program.cx, inst.types());
        let Some((ty, member)) = types.next().zip(inst.member()) else {
            return unsupported("it names no method");
        };
        let ty = self.concrete(frame, cx.canonical(ty));
        match self.program.sil.witness(ty, member, types.next()) {
            Some((function, _)) => Ok(Closure::thin(function, Some(ty))),
            None => {
                let [protocol, name] = [member.owner, member.name].map(|symbol| cx.text(symbol));
                unsupported(format!(
                    "no witness table in this file has `{protocol}.{name}` for `{}`",
                    cx.type_text(ty)
                ))
            }
        }
    }

    fn bind(&mut self, frame: &Frame, site: ApplySite) -> Lowered<Closure> {
        let Leaf::Closure(callee) = self.leaf(frame, site.callee())? else {
            return unsupported(
                "it captures a function that is chosen at run time, which needs the heap",
            );
        };
        let mut captures = self.arguments(frame, site.inst)?;
        let conventions = site.conventions(self.program.cx).map(|parameter| parameter.convention);
        for ((leaves, &argument), convention) in
            captures.iter_mut().zip(site.arguments()).zip(conventions)
        {
            let shape = self.object_shape(frame, argument)?;
            let is_owned = !site.inst.has(Flag::OnStack) && !convention.is_inout();
            if is_owned && shape.has_deinit {
                return unsupported(
                    "a closure's references are not counted, so a deinit would not run",
                );
            }
            // The closure outlives the address, so it keeps a copy.
            if is_owned && frame.function.ty(argument).is_address() {
                let copy = self.new_slot(SlotKey::Box, shape.clone(), None)?;
                self.copy(&leaves[0], &copy, &shape.cells)?;
                leaves[0] = copy;
            }
        }
        captures.extend(callee.captures.iter().cloned());
        let type_arguments =
            [callee.type_arguments.clone(), self.type_arguments(frame, site.inst)].concat();
        Ok(Closure { type_arguments, captures, ..*callee })
    }

    pub(super) fn apply(&mut self, frame: &Frame, inst: InstRef) -> Lowered<Exits> {
        let (args, type_arguments) =
            (self.arguments(frame, inst)?, self.type_arguments(frame, inst));
        match self.leaf(frame, inst.operand(0))? {
            Leaf::Closure(closure) => self.call(&closure, &type_arguments, args),
            chosen => {
                let position = self.materialize(&chosen)?;
                self.call_chosen(frame, inst, position, args)
            }
        }
    }

    /// Switches over the functions of a fitting type that any run may have chosen.
    fn call_chosen(
        &mut self,
        frame: &Frame,
        inst: InstRef,
        position: Value,
        args: Vec<Leaves>,
    ) -> Lowered<Exits> {
        let result = match inst.opcode() {
            Opcode::TryApply => frame.function.params(inst.target(0)).first().copied(),
            _ => Some(inst.result()),
        };
        let mut wanted = Vec::new();
        for &value in inst.operands()[1..].iter().chain(&result) {
            wanted.push((self.object_shape(frame, value)?, frame.function.ty(value).is_address()));
        }
        let mut candidates = Vec::new();
        for (number, closure) in (0..).zip(self.program.plan.function_values.clone()) {
            let substitution = self.substitution(&closure, &[]);
            let Interface { arguments, result: returned, .. } =
                Interface::of(self.program, closure.function, &substitution)?;
            let own = &arguments[..arguments.len().saturating_sub(closure.captures.len())];
            let offered = own
                .iter()
                .map(|it| (&it.shape, it.is_address))
                .chain(result.map(|_| (&returned, false)));
            let key = |shape: &Shape, is_address| {
                (Vec::from_iter(shape.cells.iter().map(|cell| cell.ty)), is_address)
            };
            if offered.map(|it| key(it.0, it.1)).eq(wanted.iter().map(|it| key(&it.0, it.1))) {
                candidates.push((number, closure));
            }
        }
        if candidates.is_empty() {
            return self.trap(Trap::unreachable());
        }
        let mut all = Exits::default();
        for (arm, node) in
            self.dispatch(position, candidates.iter().map(|it| [it.0].into()).collect())
        {
            self.enter(node);
            match self.call(&candidates[arm].1, &[], args.clone()) {
                Ok(Exits { returns, throws }) => {
                    all.returns.extend(returns);
                    all.throws.extend(throws);
                }
                Err(Stop::Ended) => {}
                Err(stop) => return Err(stop),
            }
        }
        Ok(all)
    }

    /// A witness learns its table's parameters from its `self`; the rest are the call's last.
    fn substitution(&self, closure: &Closure, type_arguments: &[SilType]) -> Substitution {
        let (cx, mut substitution) = (self.program.cx, Substitution::default());
        let Some(signature) = self.program.sil[closure.function].signature(cx) else {
            return substitution;
        };
        if let (Some(receiver), Some(last)) = (closure.receiver, signature.params.last()) {
            cx.match_type(
                cx.metatype_instance(last.ty).unwrap_or(last.ty),
                receiver,
                &mut substitution,
            );
        }
        let open = signature
            .generics
            .params
            .iter()
            .map(|param| param.name)
            .filter(|&name| substitution.get(name).is_none());
        let given = closure.type_arguments.iter().chain(type_arguments).copied();
        let bound = Vec::from_iter(open.rev().zip(given.rev()));
        substitution.bindings.extend(bound);
        substitution
    }

    fn call(
        &mut self,
        closure: &Closure,
        type_arguments: &[SilType],
        mut args: Vec<Leaves>,
    ) -> Lowered<Exits> {
        let (cx, id) = (self.program.cx, closure.function);
        let function = &self.program.sil[id];
        let symbol = cx.text(function.name);
        args.extend(closure.captures.iter().cloned());
        let result = match Runtime::of(symbol) {
            // swiftc may print a body for `_assertionFailure`, which only formats the message.
            Some(Runtime::Fatal) if !function.has_body() || symbol.starts_with('$') => {
                return self.trap(self.fatal_error(id, &args));
            }
            _ if function.has_body() => {
                return self.call_body(id, self.substitution(closure, type_arguments), args);
            }
            Some(Runtime::Math(operation)) => self.operation(operation, &args.concat())?,
            Some(Runtime::WillThrow) => Leaves::new(),
            Some(_) => return unsupported("arrays live on the heap, and a GPU has none"),
            None => {
                return unsupported(format!(
                    "`{}` has no body in this file",
                    self.program.name(id)
                ));
            }
        };
        Ok(Exits { returns: [(self.node, result)].into(), throws: Vec::new() })
    }

    fn call_body(
        &mut self,
        id: FuncId,
        substitution: Substitution,
        args: Vec<Leaves>,
    ) -> Lowered<Exits> {
        let interface = Interface::of(self.program, id, &substitution)?;
        let fits =
            |(argument, leaves): (&super::instance::Argument, &Leaves)| match argument.is_address {
                true => leaves.len() == 1,
                false => self.fits(leaves, &argument.shape.cells),
            };
        if interface.arguments.len() != args.len()
            || !interface.arguments.iter().zip(&args).all(fits)
        {
            return unsupported(format!("its arguments do not fit `{}`", self.program.name(id)));
        }
        let is_transparent = self.program.sil[id].has_attribute(self.program.cx, "transparent");
        if is_transparent || self.program.plan.inlined.contains(&id) || !interface.suits(&args) {
            return self.body(id, substitution, args);
        }
        self.call_instance((id, substitution), &interface, &args)
    }

    /// For a callee that takes no part in `try_apply`.
    fn call_for_effect(&mut self, closure: &Closure, args: Vec<Leaves>) -> Lowered {
        let exits = self.call(closure, &[], args)?;
        exits.throws.into_iter().for_each(|(node, _)| self.abandon(node));
        self.join(exits.returns.into_iter().map(|(node, _)| (node, Leaves::new())).collect(), &[])
            .map(drop)
    }

    pub(super) fn call_deinit(
        &mut self,
        deinit: FuncId,
        leaves: &[Leaf],
        shape: &Rc<Shape>,
    ) -> Lowered {
        let (function, mut argument) = (&self.program.sil[deinit], Leaves::from(leaves));
        let own = function.entry().and_then(|entry| function.params(entry).first());
        if own.is_some_and(|&own| function.ty(own).is_address()) {
            let copy = self.new_slot(SlotKey::Local(self.editor.origin), shape.clone(), None)?;
            self.store(&copy, &shape.cells, leaves)?;
            argument = [copy].into_iter().collect();
        }
        self.call_for_effect(&Closure::thin(deinit, Some(shape.ty)), [argument].into())
    }

    /// `builtin "once"`, which sets up a lazy global.
    pub(super) fn once(&mut self, token: &Leaf, initializer: &Leaf) -> Lowered {
        let Leaf::Closure(closure) = initializer else {
            return unsupported("its function is not known");
        };
        let word = self.program.shapes.of(SilType::WORD)?;
        let state = self.load(token, &word.cells)?;
        let is_first =
            self.materialize(&state[0]).map(|state| self.editor.op_with(Op::Eq, state, 0))?;
        self.when(is_first, &mut |this| {
            let done = this.filled(&word.cells, Some(1));
            this.store(token, &word.cells, &done)?;
            // Newer compilers pass a context, which is never used.
            let signature = this.program.sil[closure.function].signature(this.program.cx);
            this.call_for_effect(
                closure,
                alloc::vec![done; signature.map_or(0, |it| it.params.len())],
            )
        })
    }

    pub(super) fn when(
        &mut self,
        condition: Value,
        then: &mut dyn FnMut(&mut Self) -> Lowered,
    ) -> Lowered {
        let [taken, skipped] = self.fork(condition);
        let mut edges = Vec::from_iter(skipped.map(|node| (node, Leaves::new())));
        if let Some(node) = taken {
            self.enter(node);
            match then(self) {
                Ok(()) => edges.push((self.node, Leaves::new())),
                Err(Stop::Ended) => {}
                Err(stop) => return Err(stop),
            }
        }
        self.join(edges, &[]).map(drop)
    }

    /// The leading `StaticString` and `String` arguments are the prefix and the message.
    fn fatal_error(&self, id: FuncId, args: &[Leaves]) -> Trap {
        let (cx, function) = (self.program.cx, &self.program.sil[id]);
        if ["unexpectedError", "errorInMain"]
            .iter()
            .any(|name| cx.text(function.name).contains(name))
        {
            return uncaught_error();
        }
        let text = |index: usize| {
            let parameter = function.signature(cx)?.params.get(index)?;
            cx.type_text(parameter.ty).ends_with("String").then(|| self.text(args.get(index)?))?
        };
        Trap::fatal(&text(0).unwrap_or_default(), &text(1).unwrap_or_default())
    }

    /// The text of a string that is a literal. A short `String` holds its bytes, and then their count.
    fn text(&self, leaves: &[Leaf]) -> Option<String> {
        let literal = leaves
            .iter()
            .find_map(|leaf| if let Leaf::Text(text) = leaf { Some(*text) } else { None });
        if let Some(text) = literal {
            return Some(unescape(self.program.cx.text(text)));
        }
        let &[Leaf::Scalar(low), Leaf::Scalar(high)] = leaves else { return None };
        let bytes = (self.editor.bits(low)? | self.editor.bits(high)? << 64).to_le_bytes();
        Some(String::from_utf8_lossy(&bytes[..usize::from(bytes[15] & 0xF)]).into())
    }
}
