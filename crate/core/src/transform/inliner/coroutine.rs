//! Inlining `begin_apply`.
//!
//! The callee's code up to a `yield` takes the place of `begin_apply`, and the yielded values, as
//! they are, that of its results. The code behind the yield takes the place of each `end_apply` and
//! `abort_apply`. With several yields, each gets a copy of the caller's [suspension], or else, where
//! that would be too much code, they are [merged](super::merge) first.

use alloc::{format, vec::Vec};

use super::{Inliner, is_exit, merge, split_behind, suspension::Suspension};
use crate::{
    analysis::region_from,
    ir::{
        ApplySite, Block, Draft, Editor, FuncId, Function, Inst, Opcode, Ownership, Position, Value,
    },
    transform::{Cloner, Exit, Refusal, calls::resumptions, replace_value, title},
};

/// Copies read better than a merge, and optimize better, up to this many more instructions.
const SMALL_COPY: usize = 120;
/// How many more instructions are accepted where merging is not possible.
const LARGE_COPY: usize = 20_000;

pub(super) fn explanation(
    inliner: &mut Inliner,
    editor: &Editor<'_>,
    callee: FuncId,
) -> &'static str {
    match inliner.summary(editor.module(), callee).yields.len() {
        0 => " It never yields, so the code after `begin_apply` cannot be reached.",
        1 => {
            " Its code up to the yield replaces `begin_apply`, and the rest replaces each `end_apply` and `abort_apply`."
        }
        _ => " Each of its yields gets a copy of the code that runs while it is suspended.",
    }
}

impl Inliner {
    /// Bounds the growth, and gives the code to copy for each yield if several remain.
    pub(super) fn prepare_coroutine(
        &mut self,
        editor: &mut Editor<'_>,
        call: Inst,
        callee: FuncId,
    ) -> Result<Option<Suspension>, Refusal> {
        check_token(editor, call)?;
        if self.summary(editor.module(), callee).resumed_size > SMALL_COPY / 2 {
            for opcode in [Opcode::EndApply, Opcode::AbortApply] {
                self.merge_resumptions(editor, call, opcode);
            }
        }
        let yields = self.summary(editor.module(), callee).yields.clone();
        let Some(copies @ 1..) = yields.len().checked_sub(1) else { return Ok(None) };
        if let Ok(suspension) = Suspension::of(editor, call, SMALL_COPY / copies)
            && !suspension.yields_again(editor)
        {
            return Ok(Some(suspension));
        }
        let (cx, name) = (editor.context(), editor.module().shared(callee));
        let (module, log) = editor.module_and_log();
        let reason = || {
            format!(
                "The {} yields of {} become one, so that its callers need not copy their code for each. A selector tells where to resume.",
                yields.len(),
                title(&cx, &name)
            )
        };
        match merge::merge_points(&mut Editor::new(module, callee, log), &yields, reason) {
            Ok(()) => {
                self.summaries[callee] = None;
                Ok(None)
            }
            Err(_) => Suspension::of(editor, call, LARGE_COPY / copies).map(Some),
        }
    }

    /// Where they cannot be merged, each simply gets its own copy of the callee's code.
    fn merge_resumptions(&mut self, editor: &mut Editor<'_>, call: Inst, opcode: Opcode) {
        let sites = resumptions(editor.inst(call)).filter(|site| site.is(opcode));
        let mut sites: Vec<Inst> = sites.map(|site| site.id).collect();
        let phase = |&site: &Inst| phase_of(editor, editor.inst(site).block());
        if sites.len() > 1 && sites.windows(2).all(|pair| phase(&pair[0]) == phase(&pair[1])) {
            sites.sort_unstable();
            editor.because(|_| {
                format!("Each `{opcode}` ends its block, so that they can be merged.")
            });
            sites.iter().for_each(|&site| self.end_block_behind(editor, site));
            let reason = || {
                format!(
                    "The `{opcode}` instructions become one, so that the coroutine's code is copied once. A selector tells where to go on."
                )
            };
            _ = merge::merge_points(editor, &sites, reason);
        }
    }

    fn end_block_behind(&mut self, editor: &mut Editor<'_>, inst: Inst) {
        if let Some(rest) = split_behind(editor, inst) {
            self.join(editor, editor.inst(inst).block(), rest, []);
        }
    }

    pub(super) fn inline_coroutine(
        &mut self,
        editor: &mut Editor<'_>,
        call: Inst,
        cloner: &mut Cloner,
        suspension: Option<Suspension>,
    ) {
        self.may_break_nesting = true;
        drop_token_uses(editor, call);
        let mut sites: Vec<Inst> = resumptions(editor.inst(call)).map(|site| site.id).collect();
        sites.sort_unstable();
        sites.iter().for_each(|&site| self.end_block_behind(editor, site));
        let head = editor.inst(call).block();
        let (Some(suspended), Some(entry)) =
            (split_behind(editor, call), cloner.source(editor).entry())
        else {
            return;
        };
        let (yields, others): (Vec<Exit>, Vec<Exit>) =
            (self.enter(editor, cloner, head, entry).into_iter())
                .partition(|exit| cloner.source(editor).inst(exit.terminator).is(Opcode::Yield));
        others.into_iter().for_each(|exit| self.leave(editor, cloner, exit, None));

        let mut branches: Vec<Branch> = (yields.iter())
            .map(|&exit| Branch::new(editor, cloner, call, exit, (suspended, &sites)))
            .collect();
        match (suspension, &branches[..]) {
            (Some(suspension), _) => suspension.copy_for(editor, call, &mut branches),
            (None, [only]) => only.replace_results(editor, call),
            (None, _) => abandon(editor, call, &sites),
        }
        for branch in &branches {
            self.seams.extend(editor.last_inst(branch.exit.block));
            for &site in &branch.resumptions {
                self.resume(editor, cloner, branch, site);
            }
        }
    }

    fn resume(
        &mut self,
        editor: &mut Editor<'_>,
        cloner: &mut Cloner,
        branch: &Branch,
        site: Inst,
    ) {
        for &borrow in &branch.borrows {
            editor.insert(Position::Before(site), Draft::unary(Opcode::EndBorrow, borrow));
        }
        let edge = |index: usize| cloner.source(editor).inst(branch.exit.terminator).target(index);
        let (start, comes_back) = match editor.inst(site).opcode() {
            Opcode::EndApply => (edge(0), Opcode::Return),
            Opcode::AbortApply => (edge(1), Opcode::Unwind),
            _ => return editor.erase(site),
        };
        let jump = editor.inst(site).next().map(|jump| jump.id);
        self.seams.extend(jump);
        self.run_in_place_of(editor, cloner, site, start, comes_back);
    }
}

/// One yield, and the caller's code that runs while the callee is suspended there.
pub(super) struct Branch {
    /// Its block ends with the jump to the caller's code.
    pub exit: Exit,
    /// What stands for the results of `begin_apply`.
    pub values: Vec<Value>,
    pub resumptions: Vec<Inst>,
    borrows: Vec<Value>,
}

impl Branch {
    /// An owned value that is yielded as guaranteed is borrowed until the coroutine resumes.
    fn new(
        editor: &mut Editor<'_>,
        cloner: &Cloner,
        call: Inst,
        exit: Exit,
        (suspended, sites): (Block, &[Inst]),
    ) -> Self {
        let at = Position::End(exit.block);
        let mut values = cloner.operands(editor, exit.terminator);
        let mut borrows = Vec::new();
        for (value, result) in values.iter_mut().zip(editor.inst(call).results()) {
            let is_named = editor.users(result).any(|user| user.is(Opcode::Borrowed));
            let needs_scope = editor.ownership(*value) == Ownership::Owned || is_named;
            if needs_scope && editor.ownership(result) == Ownership::Guaranteed {
                *value = editor.insert_value(at, Draft::unary(Opcode::BeginBorrow, *value));
                borrows.push(*value);
            }
        }
        editor.insert(at, Draft::branch(suspended, []).origin(cloner.site(exit.terminator)));
        Self { exit, values, resumptions: sites.to_vec(), borrows }
    }

    pub fn replace_results(&self, editor: &mut Editor<'_>, call: Inst) {
        for (result, &value) in editor.inst(call).results().zip(&self.values) {
            replace_value(editor, result, value);
        }
    }
}

/// In a coroutine, the exit that a block leads to: `yield`, `return` or `unwind`. Code before its
/// yield must not be merged with code behind it.
fn phase_of(function: &Function, block: Block) -> Option<Opcode> {
    let exit =
        |block: Block| function.terminator(block).filter(|&it| is_exit(it)).map(|it| it.opcode());
    let exits = region_from(function, block, |it| exit(it).is_some()).into_iter().filter_map(exit);
    exits
        .map(|it| if matches!(it, Opcode::Yield | Opcode::Unwind) { it } else { Opcode::Return })
        .next()
}

/// The results of a `begin_apply` that are not yielded: its token, and perhaps its frame.
fn bookkeeping(call: ApplySite<'_>) -> impl Iterator<Item = Value> + use<> {
    call.inst.results().skip(call.yielded().count())
}

fn check_token(editor: &Editor<'_>, call: Inst) -> Result<(), Refusal> {
    use Opcode::*;
    let site = editor.inst(call).as_apply_site().filter(|site| site.token().is_some());
    let site = site.ok_or(Refusal::new("what it yields is not known"))?;
    for at in bookkeeping(site).flat_map(|value| editor.uses(value)) {
        match (editor.inst(at.user).opcode(), at.index) {
            (EndApply | AbortApply | EndBorrow | DeallocStack | DebugValue | ExtendLifetime, 0)
            | (MarkDependence | MarkDependenceAddr, 1) => {}
            _ => return Err(Refusal::at(at.user, "its token is used for more than to resume it")),
        }
    }
    Ok(())
}

/// Leaves only the uses that resume the coroutine.
fn drop_token_uses(editor: &mut Editor<'_>, call: Inst) {
    let values = editor.inst(call).as_apply_site().into_iter().flat_map(bookkeeping);
    let users: Vec<Inst> = values.flat_map(|value| editor.uses(value)).map(|at| at.user).collect();
    for id in users {
        let user = editor.inst(id);
        match user.opcode() {
            Opcode::EndApply | Opcode::AbortApply | Opcode::EndBorrow => continue,
            Opcode::MarkDependence => {
                let (marked, value) = (user.result(), user.operand(0));
                replace_value(editor, marked, value);
            }
            _ => {}
        }
        editor.erase(id);
    }
}

/// For a callee that never yields. The suspended code goes once it is found unreachable.
fn abandon(editor: &mut Editor<'_>, call: Inst, sites: &[Inst]) {
    for &inst in sites.iter().chain([&call]) {
        for result in editor.inst(inst).results() {
            let undef = editor.undef(editor.ty(result));
            editor.replace_uses(result, undef);
        }
        editor.erase(inst);
    }
}
