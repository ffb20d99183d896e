//! `merge-return`: leaves one return, at the end of each function, so that callers converge.
//!
//! ```text
//! if %c {               if %c {
//!   return 1              store $running, false
//! }                       store $result, 1
//! %x = ...              }
//! return %x             if (load $running) {
//!                         %x = ...
//!                         store $result, %x
//!                       }
//!                       return (load $result)
//! ```

use alloc::{string::String, vec::Vec};

use silscope_core::{
    history::{ChangeKind, Log},
    ids::{Inst, Value},
};

use super::scopes;
use crate::ir::{Editor, Exit, Function, Kind, Module, Region, Type, Values, Var};

/// From this depth on, successive guards stand side by side instead of inside each other.
const MAX_NESTED_GUARD_DEPTH: usize = 6;

pub fn merge_returns(module: &mut Module, log: &mut Log) {
    for id in module.functions.keys() {
        let function = &module.functions[id];
        if !function.is_entry && returns_early(function) {
            Merger::new(Editor::new(module, id, log)).run();
        }
    }
}

fn returns_early(function: &Function) -> bool {
    let mut found = false;
    function.visit(&mut |inst, around| {
        found |= !around.is_empty() && function.insts[inst].kind == Kind::Exit(Exit::Return);
    });
    found
}

struct Merger<'a> {
    editor: Editor<'a>,
    running: Var,
    results: Vec<Var>,
    is_flag_read: bool,
    has_guards_side_by_side: bool,
}

/// Where a region stands.
#[derive(Clone, Copy, Default)]
struct Context {
    parent: Option<Inst>,
    /// The nearest loop or switch.
    breakable: Option<Inst>,
    depth: usize,
}

/// An `if` on the flag that code is moving into, and the region that holds it.
type Guard = (Inst, Region);

impl<'a> Merger<'a> {
    fn new(mut editor: Editor<'a>) -> Self {
        let running = editor.add_local("running", Type::BOOL, Some(1));
        let types = editor.results.clone();
        let results = types.into_iter().map(|ty| editor.add_local("result", ty, None)).collect();
        Self { editor, running, results, is_flag_read: false, has_guards_side_by_side: false }
    }

    fn run(mut self) {
        self.region(self.editor.body, Context::default());
        if !self.is_flag_read {
            self.remove_flag();
        }
        if self.has_guards_side_by_side {
            self.editor.because(|| {
                "Guards that stand side by side pass on the values that later ones use".into()
            });
            scopes::repair(&mut self.editor);
        }
    }

    /// Tells whether the region holds a return, at any depth.
    fn region(&mut self, region: Region, context: Context) -> bool {
        let insts = self.editor.take(region);
        let Some((&end, body)) = insts.split_last() else { return false };
        let (mut guards, mut returns, mut ends_after_return) = (Vec::new(), false, false);
        for (index, &inst) in body.iter().enumerate() {
            self.editor.keep(inst);
            if !guards.is_empty() {
                self.editor.record(inst, ChangeKind::Moved);
            }
            if self.construct(inst, Context { depth: context.depth + guards.len(), ..context }) {
                returns = true;
                ends_after_return = index + 1 == body.len();
                if !ends_after_return || self.needs_guard(end, context) {
                    self.guard(inst, context, &mut guards);
                }
            }
        }
        let is_return = self.editor.insts[end].kind == Kind::Exit(Exit::Return);
        self.end(end, ends_after_return, context, guards);
        returns || is_return
    }

    fn construct(&mut self, inst: Inst, outer: Context) -> bool {
        let is_if = self.editor.insts[inst].kind == Kind::If;
        let breakable = if is_if { outer.breakable } else { Some(inst) };
        let context = Context { parent: Some(inst), breakable, depth: outer.depth + 1 };
        let (after, mut returns) = (self.editor.at, false);
        for region in self.editor.insts[inst].regions.clone() {
            returns |= self.region(region, context);
        }
        self.editor.at = after;
        returns
    }

    /// Whether a lane that has returned must be kept from this exit.
    fn needs_guard(&self, end: Inst, context: Context) -> bool {
        match self.editor.insts[end].kind {
            Kind::Exit(Exit::If | Exit::Switch | Exit::Loop) => false,
            Kind::Exit(Exit::Return) => !self.results.is_empty(),
            Kind::Exit(Exit::Unreachable) => context.breakable.is_some(),
            _ => true,
        }
    }

    /// Keeps lanes that returned inside `construct` from running the code that follows.
    fn guard(&mut self, construct: Inst, context: Context, guards: &mut Vec<Guard>) {
        self.is_flag_read = true;
        self.editor.because(|| match context.breakable {
            Some(_) => "A lane that returned above must also leave this loop or switch".into(),
            None => "The code that follows runs only in lanes that have not returned".into(),
        });
        self.editor.derive_from(construct);
        if context.depth + guards.len() >= MAX_NESTED_GUARD_DEPTH
            && let Some(previous) = guards.pop()
        {
            self.has_guards_side_by_side = true;
            self.editor.exit(Exit::If, &[]);
            self.close(previous, &[]);
        }
        let running = self.editor.load(self.running, None);
        if let Some(breakable) = context.breakable {
            let has_returned = self.editor.not(running);
            return self.editor.abandon_when(has_returned, breakable);
        }
        let guard = self.editor.construct(Kind::If, &[running], 2);
        guards.push((guard, self.editor.at));
        self.editor.at = self.editor.insts[guard].regions[0];
    }

    /// Finishes a guard whose first arm has ended, and gives its results.
    fn close(&mut self, (guard, outer): Guard, types: &[Type]) -> Values {
        self.editor.at = self.editor.insts[guard].regions[1];
        let skipped = self.editor.undefs(types);
        self.editor.exit(Exit::If, &skipped);
        self.editor.at = outer;
        types.iter().map(|&ty| self.editor.add_result(guard, ty)).collect()
    }

    /// Rewrites a region's exit, and leads it out through the guards.
    fn end(&mut self, end: Inst, follows_return: bool, context: Context, mut guards: Vec<Guard>) {
        let kind = self.editor.insts[end].kind;
        let is_now_reached =
            kind == Kind::Exit(Exit::Unreachable) && follows_return && context.breakable.is_none();
        let parent_results = context.parent.map(|parent| &self.editor.insts[parent].results[..]);
        let types = self.editor.types(parent_results.unwrap_or_default());
        let mut values = self.editor.undefs(&types);
        if kind == Kind::Exit(Exit::Return) || is_now_reached {
            self.replace_return(end, context);
        } else {
            self.editor.keep(end);
            let Some(guard) = guards.pop() else { return };
            self.editor.because(|| "The guard passes on the values of the exit inside it".into());
            self.editor.record(end, ChangeKind::Moved);
            values = self.close(guard, &types);
        }
        while let Some(guard) = guards.pop() {
            self.editor.exit(Exit::If, &values);
            let results = self.close(guard, &types);
            values = if values.iter().all(|&v| self.editor.is_undef(v)) { values } else { results };
        }
        match context.parent {
            Some(parent) => self.editor.exit(Exit::from(self.editor.insts[parent].kind), &values),
            None => {
                self.editor.because(|| "The only return gives whichever result was stored".into());
                let load = |&var| self.editor.load(var, None);
                let results: Values = self.results.iter().map(load).collect();
                self.editor.exit(Exit::Return, &results);
            }
        }
    }

    fn replace_return(&mut self, end: Inst, context: Context) {
        let is_return = self.editor.insts[end].kind == Kind::Exit(Exit::Return);
        self.editor.because(|| {
            String::from(match (is_return, context.parent) {
                (false, _) => "Every path above used to return; now they all get here",
                (true, Some(_)) => {
                    "An early return stores its result, clears the flag and leaves its construct"
                }
                (true, None) => "The last return stores its result like the others",
            })
        });
        self.editor.derive_from(end);
        self.editor.erase(end);
        if is_return && context.parent.is_some() {
            let stopped = self.editor.boolean(false);
            self.editor.store(self.running, stopped);
        }
        let values: Vec<Value> = self.editor.insts[end].args.to_vec();
        for (&var, value) in self.results.iter().zip(values) {
            self.editor.store(var, value);
        }
    }

    fn remove_flag(&mut self) {
        self.editor.because(|| "No code follows a return, so nothing reads the flag".into());
        self.editor.locals.retain(|&var| var != self.running);
        for region in self.editor.regions.keys() {
            for inst in self.editor.take(region) {
                if self.editor.insts[inst].kind == Kind::Store(self.running) {
                    self.editor.erase(inst);
                } else {
                    self.editor.keep(inst);
                }
            }
        }
    }
}
