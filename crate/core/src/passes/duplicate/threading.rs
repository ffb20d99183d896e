//! Jump threading: a jump that passes a known value to a block that branches on it goes straight
//! to where that branch would. This is what melts the optionals of a `for` loop.
//!
//! ```text
//!   %some = enum $Optional<Int>, #Optional.some, %i         br body(%i)
//!   br test(%some)
//! test(%next):
//!   switch_enum %next, case #Optional.some: body, …
//! ```

use alloc::{format, vec::Vec};

use smallvec::SmallVec;

use super::{Copies, check_copyable};
use crate::{
    Context,
    analysis::{BlockOrder, literal_bits},
    ir::{Block, Def, Draft, Editor, Function, Inst, InstRef, Opcode, Value},
    passes::common::operation_of,
    transform::cfg,
};

/// Threading through one block may reveal what the next one is passed.
const ROUNDS: usize = 3;
/// How many instructions may lie between a block's argument and its test.
const REACH: u32 = 3;

pub(in crate::passes) fn run(editor: &mut Editor<'_>) {
    let cx = editor.context();
    for _ in 0..ROUNDS {
        let order = BlockOrder::new(editor);
        cfg::remove_unreachable_blocks(editor, &order);
        let threads: Vec<(Inst, usize)> =
            order.blocks().iter().flat_map(|&block| plan(editor, &cx, &order, block)).collect();
        if threads.is_empty() {
            break;
        }
        let mut copies = Copies::default();
        for (jump, edge) in threads {
            thread(editor, &cx, &mut copies, jump, edge);
        }
        copies.finish(editor);
    }
}

/// The jumps to a block that decide its branch, each with the edge that it then takes.
fn plan(
    editor: &mut Editor<'_>,
    cx: &Context,
    order: &BlockOrder,
    block: Block,
) -> Vec<(Inst, usize)> {
    let jumps = editor.incoming(block);
    let Some(branch) =
        editor.terminator(block).filter(|_| jumps.len() > 1 && !editor.params(block).is_empty())
    else {
        return Vec::new();
    };
    let decide =
        |&jump: &Inst| Some((jump, Arrival { cx, jump: editor.inst(jump) }.edge_of(branch)?));
    let threads: Vec<(Inst, usize)> =
        jumps.iter().filter(|&&it| editor.inst(it).is(Opcode::Br)).filter_map(decide).collect();
    // A jump past the head of a loop would unroll it, or give it a second entry.
    let is_header =
        editor.predecessors(block).any(|before| order.position(before) >= order.position(block));
    if threads.is_empty() || is_header {
        return Vec::new();
    }
    let id = branch.id;
    check_copyable(cx, editor, block).map(|()| threads).unwrap_or_else(|refusal| {
        refusal.report(editor, id, "is not skipped by the jumps that decide it");
        Vec::new()
    })
}

/// What is known in a block when a certain `br` has led there.
struct Arrival<'a> {
    cx: &'a Context,
    jump: InstRef<'a>,
}

impl Arrival<'_> {
    fn edge_of(&self, branch: InstRef<'_>) -> Option<usize> {
        let &tested = branch.operands().first()?;
        let edge = match branch.opcode() {
            Opcode::CondBr => usize::from(self.bits(tested, REACH)? == 0),
            Opcode::SwitchEnum => {
                let built = self
                    .function()
                    .defining_inst(self.passed(tested)?)
                    .filter(|it| it.is(Opcode::Enum))?;
                branch.case_position(
                    built.member().filter(|_| !self.cx.is_move_only(built.result_type()))?.name,
                )
            }
            _ => return None,
        };
        (edge < branch.target_count()).then_some(edge)
    }

    fn function(&self) -> &Function {
        self.jump.function
    }

    /// What the jump passes, if the value is an argument of its target.
    fn passed(&self, value: Value) -> Option<Value> {
        let index =
            self.function().params(self.jump.target(0)).iter().position(|&it| it == value)?;
        Some(self.jump.operand(index))
    }

    fn bits(&self, value: Value, reach: u32) -> Option<u128> {
        let function = self.function();
        if let Some(bits) = literal_bits(self.cx, function, self.passed(value).unwrap_or(value)) {
            return Some(bits);
        }
        if reach == 0
            || function.defining_block(value) != Some(self.jump.target(0))
            || !matches!(function.def(value), Def::Result(_))
        {
            return None;
        }
        let (operation, operands) =
            operation_of(self.cx, function, value).filter(|(it, _)| !it.from.is_float())?;
        let operands: SmallVec<[u128; 3]> =
            operands.iter().map(|&it| self.bits(it, reach - 1)).collect::<Option<_>>()?;
        Some(operation.evaluate(&operands).ok()?.bits)
    }
}

fn thread(editor: &mut Editor<'_>, cx: &Context, copies: &mut Copies, jump: Inst, edge: usize) {
    editor.because(|function| {
        let (from, block) = (function.inst(jump).block(), function.inst(jump).target(0));
        let target = function.successors(block).nth(edge).unwrap_or(block);
        let [from, block, target] = [from, block, target].map(|it| function.block_name(cx, it));
        format!("What {from} passes to {block} always leads on to {target}, so {from} does the work of {block} and jumps there.")
    });
    let block = editor.inst(jump).target(0);
    let arrival = Arrival { cx, jump: editor.inst(jump) };
    let built = editor
        .terminator(block)
        .and_then(|it| editor.defining_inst(arrival.passed(it.operand(0))?));
    let built = built.map(|it| it.id);
    let id = copies.copy_for(editor, jump);
    let branch = editor.inst(id);
    let target = branch.target(edge);
    let arguments = match built.filter(|_| branch.is(Opcode::SwitchEnum)) {
        // A case receives its payload, and the default the whole.
        Some(built) if edge < branch.members().count() => editor.inst(built).operands(),
        Some(_) => branch.operands(),
        None => branch.successors().nth(edge).map_or(&[][..], |it| it.arguments),
    };
    let jump = Draft::branch(target, arguments.iter().copied().take(editor.params(target).len()));
    editor.modify(id, &jump);
}
