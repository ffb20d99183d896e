//! Writes one function, and knows at each point what is alive and what holds it.
//!
//! Each value, scope and stack slot is an item. An item ends only once nothing depends on it, and
//! every path ends every item, which is what makes the program valid.

use std::fmt::Write;

use fastrand::Rng;

use super::types::{Passing, Signature, Ty};

pub struct Builder<'a> {
    pub rng: &'a mut Rng,
    pub callees: &'a [Signature],
    pub own: &'a Signature,
    pub text: String,
    pub scope: Scope,
    /// The statements that are left to write.
    pub budget: u32,
    pub names: usize,
    pub favors_numbers: bool,
}

/// What holds at one point of one path.
#[derive(Clone, Default)]
pub struct Scope {
    pub integers: Vec<String>,
    pub conditions: Vec<String>,
    pub items: Vec<Item>,
    /// The items below this outlive the construct that is being written.
    pub floor: usize,
    /// The items below this are the caller's.
    pub borrowed_parameters: usize,
    pub stage: Stage,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Stage {
    #[default]
    Running,
    Resumed,
    Unwinding,
}

#[derive(Clone)]
pub struct Item {
    pub name: String,
    pub ty: Ty,
    pub role: Role,
    pub holds: Vec<Hold>,
    pub end: End,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Owned,
    Guaranteed,
    Address {
        is_mutable: bool,
    },
    /// Only its end matters.
    Hidden,
}

/// Keeps another item alive, and unchanged. An exclusive hold keeps it from being read too.
#[derive(Clone)]
pub struct Hold {
    pub name: String,
    pub is_exclusive: bool,
}

#[derive(Clone, PartialEq)]
pub enum End {
    Nothing,
    /// An opcode that takes the item.
    By(&'static str),
    Slot,
    Coroutine,
}

impl Item {
    pub fn hold(&self, is_exclusive: bool) -> Hold {
        Hold { name: self.name.clone(), is_exclusive }
    }

    pub fn is_value(&self) -> bool {
        matches!(self.role, Role::Owned | Role::Guaranteed)
    }
}

impl Builder<'_> {
    pub fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    pub fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        writeln!(self.text, "  {}", line.as_ref()).unwrap();
    }

    pub fn define(&mut self, instruction: impl AsRef<str>) -> String {
        let name = self.fresh("%");
        self.line(format!("{name} = {}", instruction.as_ref()));
        name
    }

    pub fn define_two(&mut self, instruction: impl AsRef<str>) -> (String, String) {
        let (first, second) = (self.fresh("%"), self.fresh("%"));
        self.line(format!("({first}, {second}) = {}", instruction.as_ref()));
        (first, second)
    }

    /// Starts a block, and gives the names of its arguments.
    pub fn block(&mut self, label: &str, types: &[String]) -> Vec<String> {
        let names = Vec::from_iter(types.iter().map(|_| self.fresh("%")));
        let arguments =
            Vec::from_iter(names.iter().zip(types).map(|(name, ty)| format!("{name} : {ty}")));
        writeln!(self.text, "\n{label}{}:", parenthesized(&arguments)).unwrap();
        names
    }

    pub fn random_type(&mut self) -> Ty {
        Ty::random(self.rng, self.own.is_generic)
    }

    pub fn push(&mut self, name: String, ty: Ty, role: Role, holds: Vec<Hold>, end: End) -> Item {
        if ty == Ty::Int && matches!(role, Role::Owned | Role::Guaranteed) {
            self.scope.integers.push(name.clone());
        }
        let item = Item { name, ty, role, holds, end };
        // A trivial value is its own copy.
        if self.scope.items.iter().all(|it| it.name != item.name) {
            self.scope.items.push(item.clone());
        }
        item
    }

    /// Adds a value or an address that has been passed in this way.
    pub fn receive(&mut self, name: String, ty: Ty, passing: Passing, holds: Vec<Hold>) -> Item {
        match passing {
            Passing::Inout => {
                self.push(name, ty, Role::Address { is_mutable: true }, holds, End::Nothing)
            }
            Passing::Owned if !ty.is_trivial() => {
                self.push(name, ty, Role::Owned, Vec::new(), End::By("destroy_value"))
            }
            _ if ty.is_trivial() => self.push(name, ty, Role::Guaranteed, Vec::new(), End::Nothing),
            _ => self.push(name, ty, Role::Guaranteed, holds, End::Nothing),
        }
    }

    pub fn keep(&mut self, name: String, ty: Ty) -> Item {
        self.receive(name, ty, Passing::Owned, Vec::new())
    }

    pub fn pick(&mut self, is_wanted: impl Fn(&Scope, &Item) -> bool) -> Option<Item> {
        let wanted =
            Vec::from_iter(self.scope.items.iter().filter(|item| is_wanted(&self.scope, item)));
        self.rng.choice(wanted).cloned()
    }

    /// Drops an item that has been consumed.
    pub fn remove(&mut self, name: &str) {
        self.scope.items.retain(|item| item.name != name);
    }

    pub fn end(&mut self, item: &Item) {
        let name = &item.name;
        match item.end {
            End::Nothing => {}
            End::By(opcode) => self.line(format!("{opcode} {name}")),
            End::Slot => {
                if self.rng.bool() {
                    let value = self.define(format!("load [{}] {name}", item.ty.qualifier("take")));
                    if !item.ty.is_trivial() {
                        self.line(format!("destroy_value {value}"));
                    }
                } else {
                    self.line(format!("destroy_addr {name}"));
                }
                self.line(format!("dealloc_stack {name}"));
            }
            End::Coroutine if self.one_in(4) => self.line(format!("abort_apply {name}")),
            End::Coroutine => _ = self.define(format!("end_apply {name} as $()")),
        }
        self.remove(name);
    }

    /// Ends all that is above the floor, in any order that is allowed.
    pub fn end_all(&mut self) {
        while let Some(item) = self.pick(Scope::can_end) {
            self.end(&item);
        }
    }
}

impl Scope {
    fn holds_on<'s>(&'s self, item: &'s Item) -> impl Iterator<Item = &'s Hold> {
        self.items.iter().flat_map(|it| &it.holds).filter(|hold| hold.name == item.name)
    }

    pub fn can_end(&self, item: &Item) -> bool {
        let mut from_it = self.items[self.floor..].iter().skip_while(|it| it.name != item.name);
        from_it.next().is_some()
            && self.holds_on(item).next().is_none()
            && (item.end != End::Slot || from_it.all(|later| later.end != End::Slot))
    }

    pub fn can_consume(&self, item: &Item) -> bool {
        item.role == Role::Owned && self.can_end(item)
    }

    pub fn can_read(&self, item: &Item) -> bool {
        matches!(item.role, Role::Address { .. })
            && self.holds_on(item).all(|hold| !hold.is_exclusive)
    }

    pub fn can_write(&self, item: &Item) -> bool {
        item.role == Role::Address { is_mutable: true } && self.holds_on(item).next().is_none()
    }
}

pub fn parenthesized(list: &[String]) -> String {
    if list.is_empty() { String::new() } else { format!("({})", list.join(", ")) }
}
