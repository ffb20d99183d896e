//! Replaces a stack slot by the values that are stored in it.
//!
//! ```text
//!   %slot = alloc_stack $Int              cond_br %c, left, right
//!   cond_br %c, left, right             left:  br join(%a)
//! left:  store %a to %slot; br join     right: br join(%b)
//! right: store %b to %slot; br join     join(%x):
//! join:  %x = load %slot
//! ```

mod accesses;

use alloc::{format, vec::Vec};

use cranelift_entity::{EntitySet, SecondaryMap};

use self::accesses::{Access, Kind, Uses};
use crate::{
    Context,
    analysis::{BlockOrder, Liveness, dead_end_blocks},
    ir::{Block, Draft, Editor, Flag, Inst, Opcode, Ownership, Position, Use, Value},
    transform::{
        Refusal, SsaUpdater, cfg, complete_lifetime, debug_info::Variable, replace_value, subject,
    },
};

pub(super) fn run(editor: &mut Editor<'_>) {
    let cx = editor.context();
    let slots: Vec<Inst> =
        editor.all_insts().filter(|it| it.is(Opcode::AllocStack)).map(|it| it.id).collect();
    let mut promoter: Option<Promoter<'_>> = None;
    for slot in slots {
        if promoter.is_none() && Uses::of(&cx, editor.inst(slot)).is_ok() {
            promoter = Some(Promoter::new(editor, &cx));
        }
        if editor.has_inst(slot)
            && let Err(refusal) = Uses::of(&cx, editor.inst(slot)).and_then(|uses| {
                promoter.as_mut().map_or(Ok(()), |it| it.promote(editor, slot, uses))
            })
        {
            refusal.report(editor, slot, "stays in memory");
        }
    }
}

struct Promoter<'a> {
    cx: &'a Context,
    updater: SsaUpdater,
    /// Rises within a block, and from a block to those that it dominates.
    ranks: SecondaryMap<Inst, u32>,
    dead_ends: Option<EntitySet<Block>>,
    liveness: Liveness,
}

impl<'a> Promoter<'a> {
    fn new(editor: &mut Editor<'_>, cx: &'a Context) -> Self {
        if editor.entry() != editor.last_block() {
            cfg::remove_unreachable_blocks(editor, &BlockOrder::new(editor));
        }
        let updater = SsaUpdater::new(editor);
        let mut ranks = SecondaryMap::with_capacity(editor.inst_capacity());
        let insts = updater.dominators().preorder().iter().flat_map(|&block| editor.insts(block));
        insts.zip(0..).for_each(|(inst, rank)| ranks[inst.id] = rank);
        Self { cx, updater, ranks, dead_ends: None, liveness: Liveness::default() }
    }

    fn promote(
        &mut self,
        editor: &mut Editor<'_>,
        slot: Inst,
        mut uses: Uses,
    ) -> Result<(), Refusal> {
        let (cx, ty) = (self.cx, editor.inst(slot).result_type().object());
        uses.accesses.sort_unstable_by_key(|access| (self.ranks[access.inst], access.inst));
        if let Some(pair) = uses.accesses.windows(2).find(|pair| pair[0].inst == pair[1].inst) {
            return Err(Refusal::at(pair[0].inst, "it is copied onto itself"));
        }
        editor.because(|function| {
            let slot = subject(cx, function.inst(slot));
            format!("{slot} is only stored to and loaded from, so each load takes the stored value directly.")
        });
        let is_owned = editor.is_ossa && editor.is_counted(ty);
        let ownership = if is_owned { Ownership::Owned } else { Ownership::None };
        let (writers, readers) = classify_blocks(editor, &uses.accesses);
        self.updater.begin(editor, (ty, ownership), &writers, &readers);

        let described =
            [slot].into_iter().chain(editor.uses(editor.inst(slot).result()).map(|at| at.user));
        let variable = described.into_iter().find_map(|it| Variable::of(cx, editor.inst(it)));
        let mut stored = self.rewrite_accesses(editor, &uses.accesses, variable.as_ref());
        self.updater.finish(editor);
        uses.markers.iter().rev().chain([&slot]).for_each(|&inst| editor.erase(inst));

        // Memory that holds a case without a payload need not be destroyed, but a value must be.
        if is_owned {
            stored
                .extend(self.updater.joins().iter().filter_map(|&join| editor.params(join).last()));
            let dead_ends = self.dead_ends.get_or_insert_with(|| dead_end_blocks(editor));
            for value in stored {
                complete_lifetime(editor, value, &mut self.liveness, dead_ends);
            }
        }
        Ok(())
    }

    /// Gives the values that were stored.
    fn rewrite_accesses(
        &mut self,
        editor: &mut Editor<'_>,
        accesses: &[Access],
        variable: Option<&Variable>,
    ) -> Vec<Value> {
        let mut stored = Vec::new();
        let mut held: Option<(Block, Value)> = None;
        for access in accesses {
            let (block, first_new) = (editor.inst(access.inst).block(), editor.inst_capacity());
            let mut current = |editor: &mut Editor<'_>| match held {
                Some((holder, value)) if holder == block => value,
                _ => self.updater.entry_value(editor, block),
            };
            let at = Position::Before(access.inst);
            let written = match &access.kind {
                Kind::Birth => Some(editor.undef(editor.inst(access.inst).result_type().object())),
                Kind::Read(path) => {
                    let value = current(editor);
                    read(editor, access.inst, value, path);
                    None
                }
                Kind::Destroy => {
                    let value = current(editor);
                    editor.emit(
                        at,
                        Draft::unary(Opcode::DestroyValue, value).origin(editor.site(access.inst)),
                    );
                    editor.erase(access.inst);
                    None
                }
                Kind::Write => {
                    let old = replaces_value(editor, access.inst).then(|| current(editor));
                    stored.push(write(editor, access.inst, old, variable));
                    stored.last().copied()
                }
                Kind::Lend(reads) => {
                    self.lend(editor, access.inst, reads);
                    continue;
                }
            };
            if let Some(value) = written {
                held = Some((block, value));
                self.updater.define(block, value);
            }
            self.inherit_rank(editor, first_new, access.inst);
        }
        stored
    }

    fn lend(&mut self, editor: &mut Editor<'_>, store: Inst, reads: &[Access]) {
        let borrow = Draft::unary(Opcode::BeginBorrow, editor.inst(store).operand(0));
        let borrow = editor.emit_value(Position::Before(store), borrow.origin(editor.site(store)));
        redirect_ends(editor, store, borrow);
        for access in reads {
            if let Kind::Read(path) = &access.kind {
                let first_new = editor.inst_capacity();
                read(editor, access.inst, borrow, path);
                self.inherit_rank(editor, first_new, access.inst);
            }
        }
        editor.erase(store);
    }

    /// What stands for a `copy_addr` may be an access to another slot.
    fn inherit_rank(&mut self, editor: &Editor<'_>, first_new: usize, replaced: Inst) {
        for new in first_new..editor.inst_capacity() {
            self.ranks[Inst::from_u32(new as u32)] = self.ranks[replaced];
        }
    }
}

/// The blocks that write the slot, and those that read what an earlier block wrote.
fn classify_blocks(editor: &Editor<'_>, accesses: &[Access]) -> (Vec<Block>, Vec<Block>) {
    let (mut writers, mut readers) = (Vec::new(), Vec::new());
    for access in accesses {
        let block = editor.inst(access.inst).block();
        let reads = match access.kind {
            Kind::Read(_) | Kind::Destroy => true,
            Kind::Write => replaces_value(editor, access.inst),
            Kind::Birth | Kind::Lend(_) => false,
        };
        if writers.last() != Some(&block) {
            readers.extend(reads.then_some(block));
            writers.extend(matches!(access.kind, Kind::Birth | Kind::Write).then_some(block));
        }
    }
    (writers, readers)
}

/// Whether a write destroys what the slot held.
fn replaces_value(editor: &Editor<'_>, write: Inst) -> bool {
    let write = editor.inst(write);
    (write.has(Flag::Assign) || write.is(Opcode::CopyAddr) && !write.has(Flag::Init))
        && editor.is_counted(write.operand_type(1))
}

/// Gives the value that was written.
fn write(
    editor: &mut Editor<'_>,
    id: Inst,
    old: Option<Value>,
    variable: Option<&Variable>,
) -> Value {
    let (inst, at) = (editor.inst(id), Position::Before(id));
    let mut value = inst.operand(0);
    if inst.is(Opcode::CopyAddr) {
        let how = if inst.has(Flag::Take) { Flag::Take } else { Flag::Copy };
        value = editor.emit_value(at, Draft::load(value, how).origin(editor.site(id)));
    }
    if let Some(variable) = variable {
        variable.describe(editor, at, value);
    }
    if let Some(old) = old {
        editor.emit(at, Draft::unary(Opcode::DestroyValue, old).origin(editor.site(id)));
    }
    editor.erase(id);
    value
}

/// Replaces a read of the field at `path` by that field of `whole`.
fn read(editor: &mut Editor<'_>, id: Inst, whole: Value, path: &[Inst]) {
    let (inst, at, origin) = (editor.inst(id), Position::Before(id), editor.site(id));
    let (opcode, flags) = (inst.opcode(), inst.flags());
    let copies =
        flags.contains(Flag::Copy) || opcode == Opcode::CopyAddr && !flags.contains(Flag::Take);
    let needs_borrow = opcode == Opcode::LoadBorrow
        || !path.is_empty() && editor.ownership(whole) == Ownership::Owned;
    let borrow = needs_borrow
        .then(|| editor.emit_value(at, Draft::unary(Opcode::BeginBorrow, whole).origin(origin)));
    let mut value = borrow.unwrap_or(whole);
    for &step in path {
        let mut extract = editor.inst(step).to_draft().origin(editor.site(step));
        extract.opcode = if extract.opcode == Opcode::StructElementAddr {
            Opcode::StructExtract
        } else {
            Opcode::TupleExtract
        };
        (extract.operands[0], extract.result_types[0]) = (value, extract.result_types[0].object());
        value = editor.insert_value(at, extract);
    }
    if copies {
        value = editor.emit_value(at, Draft::unary(Opcode::CopyValue, value).origin(origin));
    }
    match borrow {
        Some(borrow) if opcode == Opcode::LoadBorrow => redirect_ends(editor, id, borrow),
        Some(borrow) => _ = editor.emit(at, Draft::unary(Opcode::EndBorrow, borrow)),
        None => {}
    }
    if opcode == Opcode::CopyAddr {
        let how = if flags.contains(Flag::Init) { Flag::Init } else { Flag::Assign };
        editor.emit(at, Draft::store(value, editor.inst(id).operand(1), how).origin(origin));
    } else {
        replace_value(editor, editor.inst(id).result(), value);
    }
    editor.erase(id);
}

/// Makes what ends the borrow that an instruction opens end another.
fn redirect_ends(editor: &mut Editor<'_>, opener: Inst, borrow: Value) {
    let uses = editor.uses(editor.inst(opener).result());
    let ends: Vec<Use> = uses.filter(|at| editor.inst(at.user).is(Opcode::EndBorrow)).collect();
    for at in ends {
        match editor.is_counted(editor.ty(borrow)) {
            true => editor.set_operand(at, borrow),
            false => editor.erase(at.user),
        }
    }
}
