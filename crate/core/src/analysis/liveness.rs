//! Where a value or a variable is still needed.

use alloc::vec::Vec;

use cranelift_entity::SecondaryMap;

use crate::ir::{Block, Function, Inst, Value};

/// The blocks at whose start something is live. Use one for many queries: each then costs as much
/// as its live range, however large the function is.
#[derive(Default)]
pub struct Liveness {
    /// Not an `EntitySet`, which searches for its largest member after each removal.
    is_live_in: SecondaryMap<Block, bool>,
    live_in: Vec<Block>,
}

impl Liveness {
    /// For a variable that `readers` read before they define it.
    pub fn find(
        &mut self,
        function: &Function,
        readers: impl IntoIterator<Item = Block>,
        defines: impl Fn(Block) -> bool,
    ) {
        for block in self.live_in.drain(..) {
            self.is_live_in[block] = false;
        }
        let mut is_new = |&block: &Block| !core::mem::replace(&mut self.is_live_in[block], true);
        self.live_in.extend(readers.into_iter().filter(&mut is_new));
        let mut next = 0;
        while let Some(&block) = self.live_in.get(next) {
            next += 1;
            let before = function.predecessors(block).filter(|&before| !defines(before));
            self.live_in.extend(before.filter(&mut is_new));
        }
    }

    /// For a value that these instructions need.
    pub fn find_for_value(&mut self, function: &Function, value: Value, users: &[Inst]) {
        let home = function.defining_block(value);
        let blocks = users.iter().map(|&user| function.inst(user).block());
        self.find(function, blocks.filter(|&it| Some(it) != home), |it| Some(it) == home);
    }

    pub fn live_in(&self) -> &[Block] {
        &self.live_in
    }

    pub fn is_live_in(&self, block: Block) -> bool {
        self.is_live_in[block]
    }

    pub fn is_live_out(&self, function: &Function, block: Block) -> bool {
        function.successors(block).any(|next| self.is_live_in(next))
    }
}
