//! Telling which instructions of two versions of a function are the same, when nothing but their
//! structure says so: swiftc numbers values and blocks afresh each time it prints.
//!
//! Instructions that are unique in both versions by all that they are computed from become anchors.
//! Matches spread from each anchor to its operands and neighbours. The rounds that follow ask for
//! less and less likeness.

use std::{
    collections::VecDeque,
    hash::{BuildHasher, Hash},
};

use hashbrown::{DefaultHashBuilder, HashMap};
use silscope_core::ir::{Block, Def, Function, Imm, Inst, InstRef, Module, Results, Value};

/// One version, with fingerprints of its instructions.
pub struct Shape<'f> {
    function: &'f Function,
    /// By instruction: one of itself, then one that takes in its operands', then one that takes in
    /// all that it is computed from.
    fingerprints: [Vec<u64>; 3],
}

impl<'f> Shape<'f> {
    /// Shapes compare only if they share a hasher, and their modules a context.
    pub fn new(module: &Module, function: &'f Function, hasher: &DefaultHashBuilder) -> Self {
        let mut fingerprints = [(); 3].map(|()| vec![0; function.inst_capacity()]);
        let [own, shallow, deep] = &mut fingerprints;
        for inst in function.all_insts() {
            // A function's id is its module's own, but its name is not.
            let named = |imm: &Imm| {
                if let Imm::Function(id) = imm { Imm::Global(module[*id].name) } else { *imm }
            };
            let written =
                (inst.opcode().row().results == Results::Written).then(|| inst.result_type());
            let start = hasher.hash_one((inst.opcode(), inst.flags(), written));
            own[slot(inst.id)] = fold(hasher, start, inst.imms().iter().map(named));
        }
        for inst in function.all_insts() {
            let with_operands = |known: &[u64]| {
                let of_value =
                    |&value: &Value| function.defining_inst(value).map(|it| known[slot(it.id)]);
                fold(hasher, own[slot(inst.id)], inst.operands().iter().map(of_value))
            };
            (shallow[slot(inst.id)], deep[slot(inst.id)]) =
                (with_operands(own), with_operands(deep));
        }
        Self { function, fingerprints }
    }
}

fn slot(inst: Inst) -> usize {
    inst.as_u32() as usize
}

fn fold(hasher: &DefaultHashBuilder, start: u64, parts: impl Iterator<Item = impl Hash>) -> u64 {
    parts.fold(start, |sum, part| hasher.hash_one((sum, part)))
}

/// For the instructions and blocks of the later version, those of the earlier one that they are.
pub struct Matching<'a> {
    old: &'a Shape<'a>,
    new: &'a Shape<'a>,
    earlier: Vec<Option<Inst>>,
    is_taken: Vec<bool>,
    earlier_blocks: HashMap<Block, Block>,
    later_blocks: HashMap<Block, Block>,
    /// Matches whose surroundings have not been tried yet.
    fresh: Vec<(Inst, Inst)>,
}

/// How alike two instructions next to a match must be.
#[derive(Clone, Copy, PartialEq)]
enum Likeness {
    /// The same but for operands that are not matched yet.
    Exact,
    SameButForOperands,
    SameOpcode,
}

impl<'a> Matching<'a> {
    pub fn new(old: &'a Shape<'a>, new: &'a Shape<'a>) -> Self {
        let mut matching = Self {
            old,
            new,
            earlier: vec![None; new.function.inst_capacity()],
            is_taken: vec![false; old.function.inst_capacity()],
            earlier_blocks: HashMap::new(),
            later_blocks: HashMap::new(),
            fresh: Vec::new(),
        };
        if let Some((old, new)) = old.function.entry().zip(new.function.entry()) {
            matching.earlier_blocks.insert(new, old);
            matching.later_blocks.insert(old, new);
        }
        for depth in (0..3).rev() {
            matching.anchor(depth);
            matching.spread(Likeness::Exact);
        }
        for likeness in [Likeness::SameButForOperands, Likeness::SameOpcode] {
            matching.fresh = matching.pairs().collect();
            matching.spread(likeness);
            matching.pair_within_blocks(likeness);
        }
        matching
    }

    pub fn earlier_inst(&self, inst: Inst) -> Option<Inst> {
        self.earlier[slot(inst)]
    }

    pub fn earlier_block(&self, block: Block) -> Option<Block> {
        self.earlier_blocks.get(&block).copied()
    }

    fn pairs(&self) -> impl Iterator<Item = (Inst, Inst)> {
        self.new.function.all_insts().filter_map(|new| Some((self.earlier_inst(new.id)?, new.id)))
    }

    fn pair(&mut self, old: Inst, new: Inst) {
        self.earlier[slot(new)] = Some(old);
        self.is_taken[slot(old)] = true;
        self.fresh.push((old, new));
    }

    /// Matches what is left and has a fingerprint that each version has just once.
    fn anchor(&mut self, depth: usize) {
        let mut owners: HashMap<u64, (Option<Inst>, u32)> = HashMap::new();
        for old in self.old.function.all_insts().filter(|old| !self.is_taken[slot(old.id)]) {
            let entry = owners.entry(self.old.fingerprints[depth][slot(old.id)]);
            entry.and_modify(|(owner, _)| *owner = None).or_insert((Some(old.id), 0));
        }
        let left = self.new.function.all_insts().filter(|new| self.earlier_inst(new.id).is_none());
        let left: Vec<(Inst, u64)> =
            left.map(|new| (new.id, self.new.fingerprints[depth][slot(new.id)])).collect();
        for (_, fingerprint) in &left {
            owners.entry(*fingerprint).and_modify(|(_, claims)| *claims += 1);
        }
        for (new, fingerprint) in left {
            if let Some(&(Some(old), 1)) = owners.get(&fingerprint) {
                self.pair(old, new);
            }
        }
    }

    /// Being an operand of a match says more than standing next to one, so operands go first.
    fn spread(&mut self, likeness: Likeness) {
        let (before, after) = (self.old.function, self.new.function);
        let mut settled = VecDeque::new();
        loop {
            while let Some((old, new)) = self.fresh.pop() {
                let (old, new) = (before.inst(old), after.inst(new));
                for (&old, &new) in old.operands().iter().zip(new.operands()) {
                    self.try_pair(before.defining_inst(old), after.defining_inst(new), likeness);
                }
                settled.push_back((old, new));
            }
            let Some((old, new)) = settled.pop_front() else { return };
            self.try_neighbours(old, new, likeness);
        }
    }

    fn try_neighbours(&mut self, old: InstRef<'_>, new: InstRef<'_>, likeness: Likeness) {
        self.try_pair(old.next(), new.next(), likeness);
        self.try_pair(old.previous(), new.previous(), likeness);
        if likeness != Likeness::Exact || old.previous().or(new.previous()).is_none() {
            self.pair_blocks(old.block(), new.block(), likeness);
        }
        if likeness != Likeness::Exact {
            for (old, new) in old.successors().zip(new.successors()) {
                self.pair_blocks(old.block, new.block, likeness);
            }
        }
    }

    fn pair_blocks(&mut self, old: Block, new: Block, likeness: Likeness) {
        if !self.later_blocks.contains_key(&old) && self.earlier_blocks.try_insert(new, old).is_ok()
        {
            self.later_blocks.insert(old, new);
            let (before, after) = (self.old.function, self.new.function);
            self.try_pair(before.insts(old).next(), after.insts(new).next(), likeness);
            self.try_pair(before.terminator(old), after.terminator(new), likeness);
        }
    }

    /// Aligns what is left in each pair of blocks, as two sequences.
    fn pair_within_blocks(&mut self, likeness: Likeness) {
        /// Aligning takes quadratic time at worst.
        const MOST_LEFT: usize = 2000;
        let (before, after) = (self.old.function, self.new.function);
        for block in after.blocks() {
            let Some(earlier) = self.earlier_block(block) else { continue };
            let old: Vec<_> = before
                .insts(earlier)
                .filter(|it| !self.is_taken[slot(it.id)])
                .take(MOST_LEFT)
                .collect();
            let new: Vec<_> = after
                .insts(block)
                .filter(|it| self.earlier_inst(it.id).is_none())
                .take(MOST_LEFT)
                .collect();
            let keys = |shape: &Shape<'_>, insts: &[InstRef<'_>]| -> Vec<u64> {
                insts.iter().map(|inst| shape.fingerprints[0][slot(inst.id)]).collect()
            };
            let (old_keys, new_keys) = (keys(self.old, &old), keys(self.new, &new));
            for stretch in
                similar::capture_diff_slices(similar::Algorithm::Myers, &old_keys, &new_keys)
            {
                for (from, to) in stretch.old_range().zip(stretch.new_range()) {
                    self.try_pair(Some(old[from]), Some(new[to]), likeness);
                }
            }
            self.spread(likeness);
        }
    }

    fn try_pair(&mut self, old: Option<InstRef<'_>>, new: Option<InstRef<'_>>, likeness: Likeness) {
        let Some((old, new)) = old.zip(new) else { return };
        let is_same =
            self.old.fingerprints[0][slot(old.id)] == self.new.fingerprints[0][slot(new.id)];
        let is_alike = match likeness {
            Likeness::Exact => is_same && self.operands_agree(old, new),
            Likeness::SameButForOperands => is_same,
            // Another constant or callee is another instruction, not a change to this one.
            Likeness::SameOpcode => {
                old.opcode() == new.opcode()
                    && old.string() == new.string()
                    && !old.operands().is_empty()
            }
        };
        if is_alike && !self.is_taken[slot(old.id)] && self.earlier_inst(new.id).is_none() {
            self.pair(old.id, new.id);
        }
    }

    fn operands_agree(&self, old: InstRef<'_>, new: InstRef<'_>) -> bool {
        old.operands().iter().zip(new.operands()).all(|(&left, &right)| {
            match (old.function.def(left), new.function.def(right)) {
                (Def::Result(left), Def::Result(right)) => {
                    self.earlier_inst(right).map_or(!self.is_taken[slot(left)], |it| it == left)
                }
                (left, right) => std::mem::discriminant(&left) == std::mem::discriminant(&right),
            }
        })
    }
}
