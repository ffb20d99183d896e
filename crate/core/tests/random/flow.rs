//! Control flow: functions, arbitrary graphs of blocks, and the ways out.

use std::fmt::Write;

use fastrand::Rng;

use super::{
    builder::{Builder, End, Hold, Role, Scope, Stage, parenthesized},
    types::{Kind, Passing, Signature, Ty},
};

/// A successor of a terminator that has been written, and the argument that it will receive.
pub struct Arm {
    pub label: String,
    argument: Option<(Ty, Passing, Vec<Hold>)>,
}

/// Blocks that may jump to each other in any way. Each takes fuel and then the carried values.
/// The last is the one that follows the graph.
struct Graph {
    labels: Vec<String>,
    carried: Vec<Ty>,
}

pub fn function(rng: &mut Rng, own: &Signature, callees: &[Signature], budget: u32) -> String {
    let attribute =
        rng.choice(["", "", "[transparent] ", "[always_inline] ", "[noinline] "]).unwrap();
    let favors_numbers = rng.u8(..4) == 0;
    let mut builder = Builder {
        rng,
        callees,
        own,
        text: String::new(),
        scope: Scope::default(),
        budget,
        names: 0,
        favors_numbers,
    };
    builder.body();
    format!("\nsil hidden {attribute}[ossa] @{} : {own} {{{}}}\n", own.name, builder.text)
}

impl Builder<'_> {
    fn body(&mut self) {
        let own = self.own;
        let names = self.block(
            "entry",
            &Vec::from_iter(own.parameters.iter().map(|(ty, it)| ty.as_argument(*it))),
        );
        let (owned, borrowed): (Vec<_>, Vec<_>) =
            names.into_iter().zip(&own.parameters).partition(|(_, it)| it.1 == Passing::Owned);
        (self.scope.floor, self.scope.borrowed_parameters) = (borrowed.len(), borrowed.len());
        for (name, (ty, passing)) in borrowed.into_iter().chain(owned) {
            self.receive(name, ty.clone(), *passing, Vec::new());
        }
        while self.budget > 0 {
            self.statements(8);
        }
        self.leave();
        if self.text.contains("br returns") {
            let is_coroutine = matches!(own.kind, Kind::Coroutine(_));
            let result = self.block(
                "returns",
                &Vec::from_iter((!is_coroutine).then(|| own.result.as_argument(Passing::Owned))),
            );
            let result = result.first().cloned().unwrap_or_else(|| self.define("tuple ()"));
            self.line(format!("return {result}"));
        }
        if self.text.contains("br fails") {
            let error = self.block("fails", &[Ty::Token.as_argument(Passing::Owned)]).remove(0);
            self.line(format!("throw {error}"));
        }
        if self.text.contains("br unwinds") {
            writeln!(self.text, "\nunwinds:\n  unwind").unwrap();
        }
    }

    /// Ends this path. A coroutine yields first, so that each early way out is one more yield.
    fn leave(&mut self) {
        self.scope.floor = self.scope.borrowed_parameters;
        let target = match (self.own.kind, self.scope.stage) {
            (Kind::Coroutine(passing), Stage::Running) => return self.suspend(passing),
            (Kind::Coroutine(_), Stage::Resumed) => "returns".into(),
            (Kind::Coroutine(_), Stage::Unwinding) => "unwinds".into(),
            (Kind::Throwing, _) if self.one_in(3) => {
                format!("fails({})", self.produce(&Ty::Token))
            }
            _ => format!("returns({})", self.produce(&self.own.result)),
        };
        self.end_all();
        self.line(format!("br {target}"));
    }

    fn suspend(&mut self, passing: Passing) {
        let (ty, budget) = (&self.own.result, self.budget);
        let yielded = match passing {
            Passing::Owned => self.produce(ty),
            Passing::Guaranteed => self.value(ty).name,
            Passing::Inout => self.writable(ty).name,
        };
        let (arms, scope) = ([self.arm(None), self.arm(None)], self.scope.clone());
        self.line(format!("yield {yielded}, resume {}, unwind {}", arms[0].label, arms[1].label));
        for (arm, stage) in arms.into_iter().zip([Stage::Resumed, Stage::Unwinding]) {
            self.enter(arm, &Scope { stage, ..scope.clone() });
            self.budget = 3;
            self.statements(3);
            self.leave();
        }
        self.budget = budget;
    }

    pub fn arm(&mut self, argument: Option<(Ty, Passing, Vec<Hold>)>) -> Arm {
        Arm { label: self.fresh("bb"), argument }
    }

    fn enter(&mut self, arm: Arm, scope: &Scope) {
        self.scope = scope.clone();
        let mut names = self.block(
            &arm.label,
            &Vec::from_iter(arm.argument.iter().map(|(ty, it, _)| ty.as_argument(*it))),
        );
        if let Some((ty, passing, holds)) = arm.argument {
            self.receive(names.remove(0), ty, passing, holds);
        }
    }

    fn branch_on(&mut self, condition: &str) -> Vec<Arm> {
        let arms = vec![self.arm(None), self.arm(None)];
        self.line(format!("cond_br {condition}, {}, {}", arms[0].label, arms[1].label));
        arms
    }

    /// Writes a terminator with several successors.
    fn split(&mut self) -> Vec<Arm> {
        match self.rng.u8(..8) {
            0 | 1 if let Some(arms) = self.try_call() => arms,
            2 | 3 => self.switch_enum(),
            4 => {
                let (on, cases) = (self.low_bits(), [self.literal(0), self.literal(2)]);
                let arms = Vec::from([(); 3].map(|()| self.arm(None)));
                let [first, second, default] = [0, 1, 2].map(|index| &arms[index].label);
                self.line(format!(
                    "switch_value {on}, case {}: {first}, case {}: {second}, default {default}",
                    cases[0], cases[1]
                ));
                arms
            }
            _ => {
                let condition = self.condition();
                self.branch_on(&condition)
            }
        }
    }

    fn switch_enum(&mut self) -> Vec<Arm> {
        let known = self.pick(|_, it| it.is_value() && matches!(it.ty, Ty::Choice(_)));
        let ty = known.map_or_else(
            || Ty::Choice(Ty::keyed(self.rng, self.own.is_generic).into()),
            |it| it.ty,
        );
        let Ty::Choice(inner) = ty.clone() else { unreachable!() };
        // Swift cannot switch on a borrowed opaque enum, whose payload would have to move.
        let (name, passing, holds) = if ty.is_opaque() || self.rng.bool() {
            (self.produce(&ty), Passing::Owned, Vec::new())
        } else {
            let item = self.value(&ty);
            let item = self.borrow(item);
            (item.name.clone(), Passing::Guaranteed, vec![item.hold(false)])
        };
        let mut arms = vec![self.arm(Some((*inner, passing, holds.clone())))];
        let others = if self.one_in(3) {
            arms.push(self.arm(Some((ty.clone(), passing, holds))));
            format!("default {}", arms[1].label)
        } else {
            arms.extend([self.arm(Some((Ty::Int, passing, holds))), self.arm(None)]);
            format!(
                "case #Choice.number!enumelt: {}, case #Choice.nothing!enumelt: {}",
                arms[1].label, arms[2].label
            )
        };
        // An empty case has no ownership of its own to forward.
        let forwarding =
            if passing == Passing::Owned && !ty.is_trivial() { ", forwarding: @owned" } else { "" };
        self.line(format!(
            "switch_enum {name}, case #Choice.inner!enumelt: {}, {others}{forwarding}",
            arms[0].label
        ));
        self.rng.shuffle(&mut arms);
        arms
    }

    /// Anything from an `if` to a loop with several entries. The items above a new floor end
    /// inside it, on each path separately.
    pub fn graph(&mut self) {
        let outer_floor = self.scope.floor;
        self.scope.floor = self.rng.usize(outer_floor..=self.scope.items.len());
        let ending =
            self.scope.items[self.scope.floor..].iter().filter(|it| it.role == Role::Owned);
        let mut carried = Vec::from_iter(ending.map(|it| it.ty.clone()).take(self.rng.usize(..4)));
        carried.extend((0..self.rng.u8(..3)).map(|_| self.random_type()));
        let count = self.rng.choice([1, 1, 2, 2, 3, 4]).unwrap();
        let graph = Graph { labels: (0..count).map(|_| self.fresh("bb")).collect(), carried };

        let mut inside = self.scope.clone();
        inside.items.truncate(inside.floor);
        let mut fuel = if self.rng.bool() { self.low_bits() } else { self.literal(3) };
        for (next, label) in graph.labels.iter().enumerate() {
            self.edges(&graph, next, &fuel);
            self.scope = inside.clone();
            let types = [&Ty::Int].into_iter().chain(&graph.carried);
            let mut names =
                self.block(label, &Vec::from_iter(types.map(|ty| ty.as_argument(Passing::Owned))));
            fuel = names.remove(0);
            for (name, ty) in names.into_iter().zip(&graph.carried) {
                self.keep(name, ty.clone());
            }
            if next + 1 < count {
                self.statements(4);
            }
        }
        self.scope.floor = outer_floor;
    }

    /// One edge always goes to the next block. Going back takes fuel, so that every loop ends.
    fn edges(&mut self, graph: &Graph, next: usize, fuel: &str) {
        let (arms, scope) = (self.split(), self.scope.clone());
        for (index, arm) in arms.into_iter().enumerate() {
            self.enter(arm, &scope);
            self.statements(2);
            let forward = if index == 0 { next } else { self.rng.usize(next..graph.labels.len()) };
            match self.rng.u8(..40) {
                0 if index > 0 => self.line("unreachable"),
                1..9 if index > 0 => self.leave(),
                20.. if next > 0 => {
                    let (one, back) = (self.literal(1), self.rng.usize(..next));
                    let (has_fuel, less) =
                        (self.compute("cmp_sge", fuel, &one), self.compute("sub", fuel, &one));
                    let (arms, scope) = (self.branch_on(&has_fuel), self.scope.clone());
                    for (arm, (target, fuel)) in
                        arms.into_iter().zip([(back, &*less), (forward, fuel)])
                    {
                        self.enter(arm, &scope);
                        self.jump(graph, target, fuel);
                    }
                }
                _ => self.jump(graph, forward, fuel),
            }
        }
    }

    fn jump(&mut self, graph: &Graph, target: usize, fuel: &str) {
        let mut arguments = vec![fuel.to_owned()];
        arguments.extend(graph.carried.iter().map(|ty| self.produce(ty)));
        self.end_all();
        self.line(format!("br {}{}", graph.labels[target], parenthesized(&arguments)));
    }

    /// Two borrows of one value meet in a guaranteed block argument.
    pub fn reborrow(&mut self) {
        // An enum of a trivial case has no ownership, so nothing can be borrowed from it.
        let is_owned = |ty: &Ty| !ty.is_opaque() && !matches!(ty, Ty::Choice(_));
        let Some(item) = self.pick(|_, it| it.role == Role::Owned && is_owned(&it.ty)) else {
            return;
        };
        let (condition, join) = (self.condition(), self.fresh("bb"));
        for arm in self.branch_on(&condition) {
            self.block(&arm.label, &[]);
            let borrow = self.define(format!("begin_borrow {}", item.name));
            self.line(format!("br {join}({borrow})"));
        }
        let argument = self.block(&join, &[format!("@reborrow ${}", item.ty)]).remove(0);
        let name = self.define(format!("borrowed {argument} from ({})", item.name));
        self.push(
            name,
            item.ty.clone(),
            Role::Guaranteed,
            vec![item.hold(false)],
            End::By("end_borrow"),
        );
    }
}
