//! Straight-line code: arithmetic, values, borrows and memory.

use super::{
    builder::{Builder, End, Item, Role, Scope},
    types::{CLOSURE, Passing, Ty},
};

impl Builder<'_> {
    pub fn statements(&mut self, most: u32) {
        for _ in 0..self.rng.u32(..=most) {
            let Some(budget) = self.budget.checked_sub(1) else { return };
            self.budget = budget;
            // A function of mostly arithmetic gives the scalar passes longer chains.
            if self.favors_numbers && !self.one_in(3) {
                self.arithmetic();
                continue;
            }
            match self.rng.u8(..30) {
                0..3 | 26..29 => self.arithmetic(),
                29 => self.counted_loop(),
                3 | 4 => self.note(),
                5..8 => self.pick(Scope::can_end).iter().for_each(|item| self.end(item)),
                8..10 => self.observe(),
                10..13 => self.reshape(),
                13 | 14 => self.read_memory(),
                15..17 => self.write_memory(),
                17 => self.narrow_address(),
                18 | 19 => self.rarity(),
                20..23 => self.call(),
                _ => self.graph(),
            }
        }
    }

    pub fn note(&mut self) {
        let marker = self.integer();
        self.call_support("note", &marker, "$@convention(thin) (Builtin.Int32) -> ()");
    }

    fn call_support(&mut self, name: &str, arguments: &str, ty: &str) -> String {
        let function = self.define(format!("function_ref @{name} : {ty}"));
        self.define(format!("apply {function}({arguments}) : {ty}"))
    }

    /// An owned value that the caller must consume: one that is there, a copy, or a new one.
    pub fn produce(&mut self, ty: &Ty) -> String {
        if let Some(item) =
            self.pick(|scope, it| it.ty == *ty && scope.can_consume(it)).filter(|_| !self.one_in(4))
        {
            self.remove(&item.name);
            return item.name;
        }
        match self
            .pick(|_, it| it.ty == *ty && it.is_value())
            .filter(|_| *ty == Ty::Generic || self.rng.bool())
        {
            Some(item) if ty.is_trivial() => item.name,
            Some(item) if self.one_in(8) => {
                self.define(format!("explicit_copy_value {}", item.name))
            }
            Some(item) => self.define(format!("copy_value {}", item.name)),
            None => self.construct(ty),
        }
    }

    fn construct(&mut self, ty: &Ty) -> String {
        let number = self.integer();
        let instruction = match ty {
            Ty::Int => return number,
            Ty::Generic => unreachable!("a generic function always has a `T` to copy"),
            Ty::Closure => return self.escaping_closure(),
            Ty::Token => {
                let token = self.define("alloc_ref $Token");
                let view = self.define(format!("begin_borrow {token}"));
                let field = self.define(format!("ref_element_addr {view}, #Token.id"));
                self.line(format!("store {number} to [trivial] {field}"));
                self.line(format!("end_borrow {view}"));
                return token;
            }
            Ty::Num => format!("struct $Num ({number})"),
            Ty::Wrap(inner) => format!("struct ${ty} ({}, {number})", self.produce(inner)),
            Ty::Tuple(inner) => format!("tuple ({}, {number})", self.produce(inner)),
            Ty::Choice(inner) => match self.rng.u8(..4) {
                0 => format!("enum ${ty}, #Choice.nothing!enumelt"),
                1 => format!("enum ${ty}, #Choice.number!enumelt, {number}"),
                _ => format!("enum ${ty}, #Choice.inner!enumelt, {}", self.produce(inner)),
            },
        };
        self.define(instruction)
    }

    /// A value that stays alive, owned or not.
    pub fn value(&mut self, ty: &Ty) -> Item {
        self.pick(|_, it| it.ty == *ty && it.is_value()).filter(|_| !self.one_in(6)).unwrap_or_else(
            || {
                let name = self.produce(ty);
                self.keep(name, ty.clone())
            },
        )
    }

    pub fn some_value(&mut self) -> Item {
        let known =
            self.pick(|_, it| it.is_value() && it.ty != Ty::Int).filter(|_| !self.one_in(4));
        known.unwrap_or_else(|| {
            let ty = self.random_type();
            self.value(&ty)
        })
    }

    pub fn borrow(&mut self, item: Item) -> Item {
        if item.ty.is_trivial() || item.role == Role::Guaranteed && !self.one_in(4) {
            return item;
        }
        let flag = if self.one_in(5) { "[lexical] " } else { "" };
        let name = self.define(format!("begin_borrow {flag}{}", item.name));
        self.push(
            name,
            item.ty.clone(),
            Role::Guaranteed,
            vec![item.hold(false)],
            End::By("end_borrow"),
        )
    }

    /// Makes an integer from a value, and may put that in the trace.
    fn observe(&mut self) {
        let item = self.some_value();
        let Item { name, ty, .. } = &item;
        let result = match ty {
            Ty::Int | Ty::Choice(_) | Ty::Tuple(_) => return self.reshape(),
            Ty::Closure => {
                let argument = self.integer();
                self.define(format!("apply {name}({argument}) : ${CLOSURE}"))
            }
            Ty::Token if self.rng.bool() => {
                let view = self.borrow(item).name;
                let field = self.define(format!("ref_element_addr {view}, #Token.id"));
                let (old, new) = (self.define(format!("load [trivial] {field}")), self.integer());
                if self.rng.bool() {
                    self.line(format!("store {new} to [trivial] {field}"));
                }
                old
            }
            _ => self.key(&ty.to_string(), name, ""),
        };
        self.scope.integers.push(result);
        self.note();
    }

    /// `opener` follows the member if the type is an opened one.
    fn key(&mut self, ty: &str, value: &str, opener: &str) -> String {
        let method = "$@convention(witness_method: Keyed) <S where S : Keyed> (@in_guaranteed S) -> Builtin.Int32";
        let member = "#Keyed.key : <Self where Self : Keyed> (Self) -> () -> Builtin.Int32";
        let witness = self.define(format!("witness_method ${ty}, {member}{opener} : {method}"));
        self.define(format!("apply {witness}<{ty}>({value}) : {method}"))
    }

    fn existential(&mut self) {
        let ty = Ty::keyed(self.rng, self.own.is_generic);
        let value = self.produce(&ty);
        let whole = self.define(format!("init_existential_value {value}, ${ty}, $any Keyed"));
        let view = self.define(format!("begin_borrow {whole}"));
        let opened = format!(
            "@opened(\"00000000-0000-0000-0000-{:012X}\", any Keyed) Self",
            self.rng.u64(..1 << 48)
        );
        let inside = self.define(format!("open_existential_value {view} to ${opened}"));
        let key = self.key(&opened, &inside, &format!(", {inside} : ${opened}"));
        self.scope.integers.push(key);
        self.line(format!("end_borrow {view}"));
        self.push(whole, Ty::Token, Role::Hidden, Vec::new(), End::By("destroy_value"));
    }

    /// Copies, moves, borrows or takes apart a value.
    fn reshape(&mut self) {
        let item = self.some_value();
        let (name, consumes) =
            (item.name.clone(), self.scope.can_consume(&item) && !self.one_in(3));
        match (item.ty.clone(), consumes) {
            (Ty::Wrap(inner) | Ty::Tuple(inner), true) => {
                let kind = if matches!(item.ty, Ty::Wrap(_)) { "struct" } else { "tuple" };
                let (first, number) = self.define_two(format!("destructure_{kind} {name}"));
                self.remove(&name);
                self.keep(first, *inner);
                self.scope.integers.push(number);
            }
            (Ty::Wrap(inner) | Ty::Tuple(inner), false) => {
                let whole = self.borrow(item);
                let (part, ty) = self.project(&whole, *inner, "extract");
                self.receive(part, ty, Passing::Guaranteed, vec![whole.hold(false)]);
            }
            (ty, true) => {
                let flag = if self.one_in(3) { "[lexical] " } else { "" };
                let moved = self.define(format!("move_value {flag}{name}"));
                self.remove(&name);
                self.keep(moved, ty);
            }
            (ty, false) if self.rng.bool() => {
                let copy = self.produce(&ty);
                self.keep(copy, ty);
            }
            _ => _ = self.borrow(item),
        }
    }

    /// One of the two fields of a struct or a tuple.
    fn project(&mut self, whole: &Item, inner: Ty, how: &str) -> (String, Ty) {
        let (index, field, ty) =
            if self.one_in(3) { (1, "number", Ty::Int) } else { (0, "inner", inner) };
        let instruction = match whole.ty {
            Ty::Wrap(_) => format!("struct_{how} {}, #Wrap.{field}", whole.name),
            _ => format!("tuple_{how} {}, {index}", whole.name),
        };
        (self.define(instruction), ty)
    }

    /// A new variable, on the stack or in a box.
    fn variable(&mut self, ty: Ty) -> Item {
        let (value, role) = (self.produce(&ty), Role::Address { is_mutable: true });
        let item = if self.one_in(5) && ty != Ty::Closure {
            let boxed = self.define(format!("alloc_box $<U> {{ var U }} <{ty}>"));
            let boxed =
                self.push(boxed, Ty::Token, Role::Hidden, Vec::new(), End::By("destroy_value"));
            let view = self.define(format!("begin_borrow {}", boxed.name));
            let view = self.push(
                view,
                Ty::Token,
                Role::Hidden,
                vec![boxed.hold(false)],
                End::By("end_borrow"),
            );
            let address = self.define(format!("project_box {}, 0", view.name));
            self.push(address, ty, role, vec![view.hold(false)], End::Nothing)
        } else {
            let flag = if self.one_in(5) { "[lexical] " } else { "" };
            let slot = self.define(format!("alloc_stack {flag}${ty}"));
            self.push(slot, ty, role, Vec::new(), End::Slot)
        };
        self.line(format!("store {value} to [{}] {}", item.ty.qualifier("init"), item.name));
        item
    }

    pub fn writable(&mut self, ty: &Ty) -> Item {
        self.pick(|scope, it| it.ty == *ty && scope.can_write(it))
            .unwrap_or_else(|| self.variable(ty.clone()))
    }

    fn some_address(&mut self, is_allowed: fn(&Scope, &Item) -> bool) -> Item {
        self.pick(is_allowed).filter(|_| !self.one_in(6)).unwrap_or_else(|| {
            let ty = self.random_type();
            self.variable(ty)
        })
    }

    fn read_memory(&mut self) {
        let place = self.some_address(Scope::can_read);
        if !place.ty.is_trivial() && self.one_in(3) {
            let value = self.define(format!("load_borrow {}", place.name));
            self.push(
                value,
                place.ty.clone(),
                Role::Guaranteed,
                vec![place.hold(false)],
                End::By("end_borrow"),
            );
        } else {
            let value =
                self.define(format!("load [{}] {}", place.ty.qualifier("copy"), place.name));
            self.keep(value, place.ty);
        }
    }

    fn write_memory(&mut self) {
        let Item { name, ty, .. } = self.some_address(Scope::can_write);
        let is_unrelated = |it: &Item| it.name != name && it.ty == ty;
        if let Some(source) = self
            .pick(|scope, it| is_unrelated(it) && scope.can_read(it))
            .filter(|_| self.rng.bool())
        {
            return self.line(format!("copy_addr {} to {name}", source.name));
        }
        let value = self.produce(&ty);
        match self.rng.u8(..4) {
            0 => self.line(format!("destroy_addr {name}")),
            1 => {
                let old = self.define(format!("load [{}] {name}", ty.qualifier("take")));
                self.keep(old, ty.clone());
            }
            _ => return self.line(format!("store {value} to [{}] {name}", ty.qualifier("assign"))),
        }
        self.line(format!("store {value} to [{}] {name}", ty.qualifier("init")));
    }

    /// Goes to a field, or opens an access.
    fn narrow_address(&mut self) {
        let place = self.some_address(Scope::can_read);
        let is_mutable = self.scope.can_write(&place) && !self.one_in(4);
        let (name, ty, end) = match place.ty.clone() {
            Ty::Wrap(inner) | Ty::Tuple(inner) if !self.one_in(4) => {
                let (name, ty) = self.project(&place, *inner, "element_addr");
                (name, ty, End::Nothing)
            }
            ty => {
                let kind = if is_mutable { "modify" } else { "read" };
                (
                    self.define(format!("begin_access [{kind}] [static] {}", place.name)),
                    ty,
                    End::By("end_access"),
                )
            }
        };
        self.push(name, ty, Role::Address { is_mutable }, vec![place.hold(is_mutable)], end);
    }

    fn rarity(&mut self) {
        match self.rng.u8(..7) {
            0 => {
                let id = self.integer();
                let ticket = self.define(format!("struct $Ticket ({id})"));
                self.push(ticket, Ty::Token, Role::Hidden, Vec::new(), End::By("destroy_value"));
            }
            1 => {
                let trace = self.define("global_addr @trace : $*Builtin.Int32");
                let value = self.define(format!("load [trivial] {trace}"));
                self.scope.integers.push(value);
            }
            2 => {
                let name = self.some_value().name;
                self.line(format!("debug_value {name}, let, name \"v{}\"", self.names));
            }
            3 => self.stack_closure(),
            4 => self.existential(),
            5 => {
                let (value, trace) =
                    (self.integer(), self.define("global_addr @trace : $*Builtin.Int32"));
                let old = self.define(format!("load [trivial] {trace}"));
                let mixed = self.compute("xor", &old, &value);
                self.line(format!("store {mixed} to [trivial] {trace}"));
            }
            _ => self.reborrow(),
        }
    }
}
