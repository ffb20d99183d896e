//! The caller's code between a `begin_apply` and the places that end it, and copying that code for
//! each yield. Every path then still knows which yield it came from.

use alloc::vec::Vec;

use hashbrown::HashSet;

use super::coroutine::Branch;
use crate::{
    analysis::{opens_type, region_from},
    ir::{Block, Editor, Function, Inst, InstRef, Opcode, Ownership, Use, Value},
    transform::{Cloner, Refusal, SsaUpdater, calls::resumptions},
    types::Type,
};

pub(super) struct Suspension {
    /// Without the dead ends that other code leads to as well.
    insts: HashSet<Inst>,
    /// What it defines and later code uses.
    outliving: Vec<Value>,
}

impl Suspension {
    /// Refuses one of more than `limit` instructions, or one that cannot be copied.
    pub fn of(function: &Function, call: Inst, limit: usize) -> Result<Self, Refusal> {
        let call = function.inst(call);
        let ends: HashSet<Inst> = resumptions(call).map(|site| site.id).collect();
        let mut found = Vec::from_iter(call.next());
        let mut insts: HashSet<Inst> = found.iter().map(|inst| inst.id).collect();
        let mut next = 0;
        while let Some(&inst) = found.get(next) {
            next += 1;
            if next > limit {
                return Err(Refusal::new(
                    "its yields cannot be merged, and a copy of the suspended code for each would be too much",
                ));
            }
            if !ends.contains(&inst.id) {
                found.extend(following(inst).filter(|it| insts.insert(it.id)));
            }
        }
        let is_shared = |inst: &InstRef<'_>| {
            inst.previous().is_none()
                && function.incoming(inst.block()).iter().any(|it| !insts.contains(it))
        };
        let mut shared: Vec<InstRef<'_>> = found.iter().copied().filter(is_shared).collect();
        while let Some(inst) = shared.pop() {
            if insts.remove(&inst.id) {
                shared.extend(following(inst));
            }
        }
        found.retain(|inst| insts.contains(&inst.id));
        if let Some(&site) = ends.iter().filter(|site| !insts.contains(*site)).min() {
            return Err(Refusal::at(site, "other code joins the suspended code"));
        }
        let outliving = outliving_values(call, &found, &insts)?;
        Ok(Self { insts, outliving })
    }

    /// Whether the caller, a coroutine itself, yields here. Copies would multiply its yields.
    pub fn yields_again(&self, function: &Function) -> bool {
        self.insts.iter().any(|&inst| function.inst(inst).is(Opcode::Yield))
    }

    /// The first branch keeps the original. It must be whole blocks by now.
    pub fn copy_for(&self, editor: &mut Editor<'_>, call: Inst, branches: &mut [Branch]) {
        let Some(blocks) = branches.first().map(|first| self.blocks(editor, first)) else { return };
        let inside: HashSet<Block> = blocks.iter().copied().collect();
        let mut variables: Vec<Variable> =
            self.outliving.iter().map(|&value| Variable::new(editor, value, &inside)).collect();
        let mut cloner = Cloner::within(editor);
        for (index, branch) in branches.iter_mut().enumerate() {
            if index > 0 {
                branch.take_copy(editor, call, &mut cloner, &blocks);
            }
            branch.record(editor, call, &cloner, &mut variables);
        }
        let edges = blocks.iter().flat_map(|&block| editor.successors(block));
        if edges.filter(|next| !inside.contains(next)).count() == 1
            && branches[0].resumptions.len() == 1
        {
            variables.iter().for_each(|variable| variable.join_at_resumption(editor, branches));
        } else if !variables.is_empty() {
            let mut updater = SsaUpdater::new(editor);
            for variable in &variables {
                updater.rewrite(
                    editor,
                    variable.value,
                    &variable.definitions,
                    &variable.uses(editor),
                );
            }
        }
        branches[0].replace_results(editor, call);
    }

    /// In reverse postorder.
    fn blocks(&self, function: &Function, branch: &Branch) -> Vec<Block> {
        let ends: HashSet<Block> =
            branch.resumptions.iter().map(|&it| function.inst(it).block()).collect();
        let is_inside = |block: Block| function.insts(block).any(|it| self.insts.contains(&it.id));
        let start = function.successors(branch.exit.block);
        let reached = start
            .flat_map(|it| region_from(function, it, |it| ends.contains(&it) || !is_inside(it)));
        reached.filter(|&block| is_inside(block)).collect()
    }
}

/// A value that is defined in each copy.
struct Variable {
    value: Value,
    definitions: Vec<(Block, Value)>,
    /// Those outside the copies.
    users: HashSet<Inst>,
}

impl Variable {
    fn new(function: &Function, value: Value, inside: &HashSet<Block>) -> Self {
        let outside = function.users(value).filter(|user| !inside.contains(&user.block()));
        Self { value, definitions: Vec::new(), users: outside.map(|user| user.id).collect() }
    }

    fn uses(&self, function: &Function) -> Vec<Use> {
        function.uses(self.value).filter(|at| self.users.contains(&at.user)).collect()
    }

    /// Where the copies have one way out, no analysis of the whole function is needed.
    fn join_at_resumption(&self, editor: &mut Editor<'_>, branches: &[Branch]) {
        let jump_of = |branch: &Branch| editor.inst(branch.resumptions[0]).next();
        let jumps: Vec<Inst> = branches.iter().filter_map(jump_of).map(|jump| jump.id).collect();
        let join = editor.inst(jumps[0]).target(0);
        let param = editor.add_param(join, editor.ty(self.value), editor.ownership(self.value));
        self.uses(editor).into_iter().for_each(|at| editor.set_operand(at, param));
        for (jump, &(_, value)) in jumps.into_iter().zip(&self.definitions) {
            editor.change_edges(jump, |_, _, arguments| arguments.push(value));
        }
    }
}

impl Branch {
    fn take_copy(
        &mut self,
        editor: &mut Editor<'_>,
        call: Inst,
        cloner: &mut Cloner,
        blocks: &[Block],
    ) {
        for (result, &value) in editor.inst(call).results().zip(&self.values) {
            cloner.bind(result, value);
        }
        cloner.clone_blocks(editor, blocks, self.exit.block, |_| false);
        let token = editor.inst(call).as_apply_site().and_then(|site| site.token());
        let copied = blocks.iter().flat_map(|&block| editor.insts(cloner.block(block)));
        let resumes = |inst: &InstRef<'_>| inst.operands().first().copied() == token;
        self.resumptions = copied.filter(resumes).map(|inst| inst.id).collect();
        if let Some(jump) = editor.last_inst(self.exit.block) {
            editor.change_edges(jump, |_, target, _| *target = cloner.block(*target));
        }
    }

    fn record(
        &self,
        editor: &mut Editor<'_>,
        call: Inst,
        cloner: &Cloner,
        variables: &mut [Variable],
    ) {
        for variable in variables {
            let is_yielded = editor.inst(call).results().any(|it| it == variable.value);
            let home = editor.defining_block(variable.value).filter(|_| !is_yielded);
            let block = home.map_or(self.exit.block, |home| cloner.block(home));
            variable.definitions.push((block, cloner.value(editor, variable.value)));
        }
    }
}

fn following(inst: InstRef<'_>) -> impl Iterator<Item = InstRef<'_>> {
    let function = inst.function;
    inst.next()
        .into_iter()
        .chain(inst.successors().filter_map(|it| function.insts(it.block).next()))
}

fn outliving_values(
    call: InstRef<'_>,
    found: &[InstRef<'_>],
    insts: &HashSet<Inst>,
) -> Result<Vec<Value>, Refusal> {
    const STUCK: &str = "its yields cannot be merged, and an address or a borrow outlives the suspended code, so that cannot be copied for each";
    let function = call.function;
    if let Some(opener) = found.iter().find(|inst| opens_type(**inst)) {
        return Err(Refusal::at(
            opener.id,
            "its yields cannot be merged, and the suspended code opens an existential",
        ));
    }
    let params = found
        .iter()
        .filter(|it| it.previous().is_none())
        .flat_map(|it| function.params(it.block()));
    let results = found.iter().chain([&call]).flat_map(|inst| inst.results());
    let mut outliving = Vec::new();
    for value in results.chain(params.copied()) {
        let Some(at) = function.uses(value).find(|at| !insts.contains(&at.user)) else { continue };
        let is_scoped = function.users(value).any(InstRef::deallocates_stack);
        let ty = function.ty(value);
        if ty.is_address()
            || ty == Type::TOKEN
            || ty.is_unknown()
            || is_scoped
            || function.ownership(value) == Ownership::Guaranteed
        {
            return Err(Refusal::at(at.user, STUCK));
        }
        outliving.push(value);
    }
    Ok(outliving)
}
