//! Replacing a call by the body of its callee. Which calls to replace is up to the pass.

mod coroutine;
mod crossing;
mod legality;
mod merge;
mod suspension;

use alloc::{format, rc::Rc, vec::Vec};

use cranelift_entity::SecondaryMap;

pub use self::legality::Summary;
use super::{
    Cloner, Exit, Refusal, after_application, cfg, deleter::Deleter, repair_stack_nesting,
    replace_value, title,
};
use crate::{
    analysis::{BlockOrder, region_from},
    ir::{Block, Draft, Editor, FuncId, Inst, InstRef, Module, Opcode, Ownership, Position, Value},
    types::Substitution,
};

/// Inline a caller's calls from its last to its first, and then call [`finish`](Self::finish).
/// A callee must not change once one of its calls has been looked at.
#[derive(Default)]
pub struct Inliner {
    summaries: SecondaryMap<FuncId, Option<Rc<Summary>>>,
    /// The jumps between the caller's code and its callees'. Most can go again.
    seams: Vec<Inst>,
    may_break_nesting: bool,
}

impl Inliner {
    pub fn summary(&mut self, module: &Module, callee: FuncId) -> Rc<Summary> {
        let summarize = || Rc::new(Summary::of(&module.context, &module[callee]));
        Rc::clone(self.summaries[callee].get_or_insert_with(summarize))
    }

    /// Checks that a function's body means the same elsewhere, with these types put in.
    pub fn check_substitution(
        &mut self,
        module: &Module,
        callee: FuncId,
        substitution: &Substitution,
    ) -> Result<(), Refusal> {
        let summary = self.summary(module, callee);
        summary.obstacle.map_or(Ok(()), |why| Err(Refusal::new(why)))?;
        legality::check_types(&module.context, &module[callee], &summary, substitution)
    }

    /// Inlines an `apply`, a `try_apply` or a `begin_apply` of a function that has a body, in
    /// rewrites of its own. `why` is a clause that can follow "because".
    pub fn inline(
        &mut self,
        editor: &mut Editor<'_>,
        call: Inst,
        callee: FuncId,
        why: &str,
    ) -> Result<(), Refusal> {
        legality::check(editor, call, callee, &self.summary(editor.module(), callee))?;
        let is_coroutine = editor.inst(call).is(Opcode::BeginApply);
        let suspension =
            if is_coroutine { self.prepare_coroutine(editor, call, callee)? } else { None };

        let (cx, function) = (editor.context(), editor.module().shared(callee));
        let how = if is_coroutine { coroutine::explanation(self, editor, callee) } else { "" };
        editor.because(|_| format!("Inlined {} because {why}.{how}", title(&cx, &function)));
        let reference = editor.defining_inst(editor.inst(call).operand(0)).map(|inst| inst.id);
        let mut cloner = self.pass_arguments(editor, call, callee);
        match is_coroutine {
            true => self.inline_coroutine(editor, call, &mut cloner, suspension),
            false => self.inline_function(editor, call, &mut cloner),
        }
        editor.erase(call);
        Deleter::default().delete_trivially_dead(editor, reference);
        Ok(())
    }

    /// Tidies the caller, once for all its calls.
    pub fn finish(&mut self, editor: &mut Editor<'_>) {
        if self.seams.is_empty() {
            return;
        }
        let order = BlockOrder::new(editor);
        cfg::remove_unreachable_blocks(editor, &order);
        self.seams.retain(|&jump| {
            editor.has_inst(jump)
                && editor.inst(jump).is(Opcode::Br)
                && cfg::sole_jump_to(editor, editor.inst(jump).target(0)).is_some()
        });
        // From front to back, no instruction moves twice.
        self.seams.sort_by_key(|&jump| order.position(editor.inst(jump).block()));
        self.seams.dedup();
        if !self.seams.is_empty() {
            editor.because(|_| "The inlined code joins the code around it.".into());
        }
        self.seams.drain(..).for_each(|jump| cfg::merge_blocks(editor, jump));
        cfg::restore_layout(editor);
        if core::mem::take(&mut self.may_break_nesting) {
            repair_stack_nesting(editor);
        }
    }

    /// An owned argument that is passed as guaranteed is borrowed for as long as the callee runs.
    fn pass_arguments(&mut self, editor: &mut Editor<'_>, call: Inst, callee: FuncId) -> Cloner {
        let (cx, function) = (editor.context(), editor.module().shared(callee));
        let summary = self.summary(editor.module(), callee);
        let site = editor.inst(call).as_apply_site();
        let substitution = site.map(|it| it.substitution(&cx, function.ty)).unwrap_or_default();
        let mut cloner = Cloner::from_function(editor, callee, substitution)
            .keeping_debug_info(!function.has_attribute(&cx, "transparent"));
        let params = function.entry().map_or(&[][..], |entry| function.params(entry));
        for (index, &param) in params.iter().enumerate() {
            let mut argument = editor.inst(call).operand(index + 1);
            let needs_scope = match editor.ownership(argument) {
                Ownership::Owned | Ownership::Unowned => true,
                // `borrowed … from` names a scope, never a part of one.
                Ownership::Guaranteed | Ownership::None => {
                    summary.names_borrow_scopes
                        && editor.is_ossa
                        && editor.is_counted(editor.ty(argument))
                }
            };
            if needs_scope && function.ownership(param) == Ownership::Guaranteed {
                let borrow = Draft::unary(Opcode::BeginBorrow, argument);
                argument = editor.insert_value(Position::Before(call), borrow);
                for end in after_application(editor, call) {
                    editor.insert(Position::Before(end), Draft::unary(Opcode::EndBorrow, argument));
                }
            }
            cloner.bind(param, argument);
        }
        cloner
    }

    fn inline_function(&mut self, editor: &mut Editor<'_>, call: Inst, cloner: &mut Cloner) {
        let callee = cloner.source(editor);
        let Some(entry) = callee.entry() else { return };
        if editor.inst(call).is(Opcode::TryApply) {
            let (normal, error) = (editor.inst(call).target(0), editor.inst(call).target(1));
            for exit in self.enter(editor, cloner, editor.inst(call).block(), entry) {
                let returns = cloner.source(editor).inst(exit.terminator).is(Opcode::Return);
                self.leave(editor, cloner, exit, Some(if returns { normal } else { error }));
            }
        } else if callee.terminator(entry).is_some_and(|it| it.is(Opcode::Return)) {
            let exit = cloner.clone_body(editor, entry, Position::Before(call));
            let results = exit.map(|exit| cloner.operands(editor, exit)).unwrap_or_default();
            for (old, new) in editor.inst(call).results().zip(results) {
                replace_value(editor, old, new);
            }
        } else {
            self.run_in_place_of(editor, cloner, call, entry, Opcode::Return);
        }
    }

    /// Replaces an instruction by the callee's code from `start` on. The code behind it follows the
    /// exit with opcode `comes_back`, which gives its result.
    fn run_in_place_of(
        &mut self,
        editor: &mut Editor<'_>,
        cloner: &mut Cloner,
        inst: Inst,
        start: Block,
        comes_back: Opcode,
    ) {
        let head = editor.inst(inst).block();
        let Some(rest) = split_behind(editor, inst) else { return };
        for result in editor.inst(inst).results() {
            let param = editor.add_param(rest, editor.ty(result), editor.ownership(result));
            editor.replace_uses(result, param);
        }
        editor.erase(inst);
        for exit in self.enter(editor, cloner, head, start) {
            let continues = cloner.source(editor).inst(exit.terminator).is(comes_back);
            self.leave(editor, cloner, exit, continues.then_some(rest));
        }
    }

    /// Ends `head` with a jump to a copy of the callee's code from `start` up to its yields and exits.
    fn enter(
        &mut self,
        editor: &mut Editor<'_>,
        cloner: &mut Cloner,
        head: Block,
        start: Block,
    ) -> Vec<Exit> {
        let callee = cloner.source(editor);
        let blocks = region_from(callee, start, |it| callee.terminator(it).is_some_and(is_exit));
        let exits = cloner.clone_blocks(editor, &blocks, head, is_exit);
        self.join(editor, head, cloner.block(start), []);
        self.seams.extend(blocks.iter().filter_map(|&block| editor.last_inst(cloner.block(block))));
        exits
    }

    fn leave(&mut self, editor: &mut Editor<'_>, cloner: &Cloner, exit: Exit, to: Option<Block>) {
        let mut values = cloner.operands(editor, exit.terminator);
        match to {
            Some(target) => {
                values.truncate(editor.params(target).len());
                self.join(editor, exit.block, target, values);
            }
            None => _ = editor.insert(Position::End(exit.block), Draft::new(Opcode::Unreachable)),
        }
    }

    fn join(
        &mut self,
        editor: &mut Editor<'_>,
        from: Block,
        to: Block,
        values: impl IntoIterator<Item = Value>,
    ) {
        self.seams.push(editor.insert(Position::End(from), Draft::branch(to, values)));
    }
}

fn is_exit(terminator: InstRef<'_>) -> bool {
    terminator.opcode().leaves_function() || terminator.is(Opcode::Yield)
}

/// Moves what follows an instruction to a new block.
fn split_behind(editor: &mut Editor<'_>, inst: Inst) -> Option<Block> {
    let next = editor.inst(inst).next()?.id;
    Some(editor.split_block(next))
}
