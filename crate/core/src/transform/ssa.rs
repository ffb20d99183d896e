//! Turning a variable that has several definitions into SSA values and block arguments.

use alloc::vec::Vec;

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use smallvec::SmallVec;

use super::cfg::private_successor;
use crate::{
    analysis::{Dominators, Liveness},
    ir::{Block, Editor, Function, Opcode, Ownership, Use, Value},
    types::Type,
};

/// One updater serves any number of variables while the graph stays as it is. For each:
/// [`begin`](Self::begin), [`define`](Self::define) a block's last value before asking for the
/// [`entry value`](Self::entry_value) of a block that it dominates, and [`finish`](Self::finish).
///
/// A block gets an argument only where different definitions meet and the variable is still live.
pub struct SsaUpdater {
    dominators: Dominators,
    frontiers: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    liveness: Liveness,
    ty: Type,
    values: SecondaryMap<Block, Values>,
    touched: Vec<Block>,
    joins: Vec<Block>,
}

#[derive(Clone, Copy, Default)]
struct Values {
    is_writer: bool,
    entry: PackedOption<Value>,
    defined: PackedOption<Value>,
}

impl SsaUpdater {
    /// First gives a block of its own to each edge that might need an argument and can pass none,
    /// in a rewrite of its own.
    pub fn new(editor: &mut Editor<'_>) -> Self {
        split_edges_without_arguments(editor);
        let dominators = Dominators::new(editor);
        Self {
            frontiers: frontiers(editor, &dominators),
            dominators,
            liveness: Liveness::default(),
            ty: Type::UNKNOWN,
            values: SecondaryMap::new(),
            touched: Vec::new(),
            joins: Vec::new(),
        }
    }

    pub fn dominators(&self) -> &Dominators {
        &self.dominators
    }

    /// Gives each of `uses` the definition that reaches the start of its block. They all have the
    /// type and the ownership of `value`.
    pub fn rewrite(
        &mut self,
        editor: &mut Editor<'_>,
        value: Value,
        definitions: &[(Block, Value)],
        uses: &[Use],
    ) {
        let writers: Vec<Block> = definitions.iter().map(|&(block, _)| block).collect();
        let readers: Vec<Block> = uses.iter().map(|at| editor.inst(at.user).block()).collect();
        self.begin(editor, (editor.ty(value), editor.ownership(value)), &writers, &readers);
        definitions.iter().for_each(|&(block, value)| self.define(block, value));
        for (&at, block) in uses.iter().zip(readers) {
            let reaching = self.entry_value(editor, block);
            if reaching != value {
                editor.set_operand(at, reaching);
            }
        }
        self.finish(editor);
    }

    /// Starts on a variable that `writers` define and `readers` read before they define it.
    pub fn begin(
        &mut self,
        editor: &mut Editor<'_>,
        (ty, ownership): (Type, Ownership),
        writers: &[Block],
        readers: &[Block],
    ) {
        for block in self.touched.drain(..) {
            self.values[block] = Values::default();
        }
        self.ty = ty;
        self.joins.clear();
        self.touched.extend(writers);
        writers.iter().for_each(|&block| self.values[block].is_writer = true);
        self.liveness.find(editor, readers.iter().copied(), |it| self.values[it].is_writer);
        let mut next = 0;
        while let Some(&writer) = self.touched.get(next) {
            next += 1;
            for &join in &self.frontiers[writer] {
                if self.liveness.is_live_in(join) && self.values[join].entry.is_none() {
                    self.values[join].entry = editor.add_param(join, ty, ownership).into();
                    self.joins.push(join);
                    self.touched.push(join);
                }
            }
        }
    }

    /// The blocks that have gained an argument for the variable, as their last.
    pub fn joins(&self) -> &[Block] {
        &self.joins
    }

    pub fn define(&mut self, writer: Block, value: Value) {
        debug_assert!(self.values[writer].is_writer);
        self.values[writer].defined = value.into();
    }

    pub fn entry_value(&mut self, editor: &mut Editor<'_>, block: Block) -> Value {
        let first_new = self.touched.len();
        let mut block = block;
        let found = loop {
            if let Some(value) = self.values[block].entry.expand() {
                break value;
            }
            self.touched.push(block);
            let Some(above) = self.dominators.parent(block) else { break editor.undef(self.ty) };
            match self.values[above].defined.expand() {
                Some(value) => break value,
                None => block = above,
            }
        };
        for &passed in &self.touched[first_new..] {
            self.values[passed].entry = found.into();
        }
        found
    }

    /// Makes the branches pass values to the new arguments.
    pub fn finish(&mut self, editor: &mut Editor<'_>) {
        for index in 0..self.joins.len() {
            let join = self.joins[index];
            let mut branches = SmallVec::<[_; 4]>::from_slice(editor.incoming(join));
            branches.sort_unstable();
            branches.dedup();
            for branch in branches {
                let from = editor.inst(branch).block();
                let defined = self.values[from].defined.expand();
                let value = defined.unwrap_or_else(|| self.entry_value(editor, from));
                editor.change_edges(branch, |_, target, arguments| {
                    arguments.extend((*target == join).then_some(value));
                });
            }
        }
    }
}

fn split_edges_without_arguments(editor: &mut Editor<'_>) {
    let mut next = editor.entry();
    while let Some(block) = next {
        next = editor.next_block(block);
        let Some(terminator) = editor.terminator(block) else { continue };
        if !matches!(terminator.opcode(), Opcode::Br | Opcode::CondBr) {
            let terminator = terminator.id;
            for edge in 0..editor.inst(terminator).target_count() {
                if editor.incoming(editor.inst(terminator).target(edge)).len() > 1 {
                    editor.because(|_| {
                        "Only a jump can pass a new block argument, so this edge gets a block."
                            .into()
                    });
                    private_successor(editor, terminator, edge);
                }
            }
        }
    }
}

/// For each block, the joins where its dominance ends.
fn frontiers(
    function: &Function,
    dominators: &Dominators,
) -> SecondaryMap<Block, SmallVec<[Block; 2]>> {
    let mut frontiers: SecondaryMap<Block, SmallVec<[Block; 2]>> = SecondaryMap::new();
    for &join in dominators.preorder().iter().filter(|&&it| function.incoming(it).len() > 1) {
        for before in function.predecessors(join).filter(|&it| dominators.is_reachable(it)) {
            let mut above = Some(before);
            while let Some(block) = above.filter(|_| above != dominators.parent(join)) {
                if frontiers[block].last() == Some(&join) {
                    break;
                }
                frontiers[block].push(join);
                above = dominators.parent(block);
            }
        }
    }
    frontiers
}
