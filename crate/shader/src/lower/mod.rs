//! `structurize`: lowers a SIL kernel, and all that it calls, to shader IR.
//!
//! A SIL value becomes a list of [`Leaf`]s. Most are scalars, but addresses, closures and string
//! literals are followed at compile time, and get a number only when a run must choose between them.
//! Generic functions are lowered once for each set of type arguments. A function stays a function
//! unless something that exists only at compile time crosses the call.
//!
//! Lowering is optimistic. What it finds to have been wrong goes into the [`Plan`], and it starts over.

mod body;
mod branches;
mod builtins;
mod calls;
mod instance;
mod memory;
mod remarks;
mod shapes;
mod storage;
mod values;

use alloc::{boxed::Box, format, rc::Rc, string::String, vec::Vec};

use hashbrown::{HashMap, HashSet};
use silscope_core::{
    Context, Symbol,
    diagnostic::Diagnostic,
    history::Log,
    ids::{FuncId, Site, Value},
    interpret::{Runtime, Signature, Trap, display_name},
    ir::{self as sil, Opcode},
    passes::OPTIMIZE,
    types::{Substitution, Type as SilType},
};
use smallvec::SmallVec;

use self::{
    memory::Memory,
    shapes::Shapes,
    storage::{Slot, SlotKey},
};
use crate::{
    flow::{End, Graph, Node},
    ir::{Editor, Kind, Module, TrapId},
};

/// What `-O` resolves: the marks of raw SIL, and calls that may hide a coroutine.
const NEEDS_OPTIMIZING: &[Opcode] = {
    use Opcode::*;
    &[
        AllocBox,
        Assign,
        AssignByWrapper,
        AssignOrInit,
        MarkUninitialized,
        MarkUnresolvedMoveAddr,
        MarkUnresolvedNonCopyableValue,
        WitnessMethod,
    ]
};

/// Whether the prelude calls this function in the place of something that it lacks.
fn is_missing(symbol: &str) -> bool {
    symbol.starts_with("$missing_")
}

/// The names of the SIL passes that must run before [`structurize`].
pub fn sil_passes(module: &sil::Module, entry: FuncId) -> Vec<&'static str> {
    let (mut pending, mut seen) = (alloc::vec![entry], HashSet::<FuncId>::from_iter([entry]));
    let (mut is_unfinished, mut has_coroutine) = (false, false);
    while let Some(id) = pending.pop() {
        let function = &module[id];
        let symbol = module.context.text(function.name);
        is_unfinished |=
            !function.has_body() && Runtime::of(symbol).is_none() && !is_missing(symbol);
        for inst in function.all_insts() {
            is_unfinished |= NEEDS_OPTIMIZING.contains(&inst.opcode());
            has_coroutine |= inst.is(Opcode::BeginApply);
            pending.extend(inst.referenced_function().filter(|&callee| seen.insert(callee)));
        }
    }
    let optimize = if is_unfinished { OPTIMIZE } else { &[] };
    optimize
        .iter()
        .copied()
        .chain((is_unfinished || has_coroutine).then_some("inline-coroutines"))
        .collect()
}

/// The module must have passed the verifier. What cannot run on a GPU is refused, with the calls that
/// lead to it, unless nothing reaches it or it only leads to a trap.
pub fn structurize(sil: &sil::Module, entry: FuncId, log: &mut Log) -> Result<Module, Diagnostic> {
    let signature = Signature::of(sil, entry)?;
    let mut plan = Plan::default();
    loop {
        let (mut module, before) = (Module::default(), plan.size());
        let mut program = Program::new(sil, &mut plan);
        let kernel = instance::kernel(&mut program, &mut module, entry);
        let kernel = kernel.and_then(|kernel| program.memory.finish(&mut module).map(|()| kernel));
        if plan.size() == before {
            module.kernel = Some(kernel.map_err(|stop| stop.into_diagnostic(sil, entry))?);
            module.signature = signature;
            remarks::explain(&module, sil, log);
            return Ok(module);
        }
    }
}

/// What earlier attempts have found out. It only grows.
#[derive(Default)]
struct Plan {
    /// Storage whose address is needed at run time.
    in_memory: HashSet<SlotKey>,
    /// Functions that need the true address of an argument.
    inlined: HashSet<FuncId>,
    /// Functions in which a folded branch leaves a block to be reached only by a backward edge, so
    /// that no block can be sure of having seen all its edges.
    out_of_order: HashSet<FuncId>,
    /// Calls that cannot be lowered, on the way to a trap.
    doomed_calls: HashSet<Site>,
    /// The functions that a run may choose between. Each is known by its position.
    function_values: Vec<Rc<Closure>>,
    has_unaligned_access: bool,
}

impl Plan {
    fn size(&self) -> usize {
        let sets = self.in_memory.len()
            + self.inlined.len()
            + self.out_of_order.len()
            + self.doomed_calls.len();
        sets + self.function_values.len() + usize::from(self.has_unaligned_access)
    }
}

/// One attempt's knowledge of the whole kernel.
struct Program<'s> {
    sil: &'s sil::Module,
    cx: &'s Context,
    plan: &'s mut Plan,
    shapes: Shapes<'s>,
    instances: HashMap<(FuncId, Substitution), FuncId>,
    slots: Vec<Slot>,
    globals: HashMap<Symbol, Leaf>,
    memory: Memory,
    traps: HashMap<(Option<Site>, String), TrapId>,
    /// The functions that are being lowered, outermost first.
    chain: Vec<(FuncId, Substitution)>,
    lowered_insts: usize,
}

impl<'s> Program<'s> {
    fn new(sil: &'s sil::Module, plan: &'s mut Plan) -> Self {
        let (instances, slots, globals, memory, traps, chain) = Default::default();
        let (cx, shapes) = (&*sil.context, Shapes::new(sil));
        Self {
            sil,
            cx,
            plan,
            shapes,
            instances,
            slots,
            globals,
            memory,
            traps,
            chain,
            lowered_insts: 0,
        }
    }

    fn name(&self, function: FuncId) -> String {
        display_name(self.cx, &self.sil[function])
    }
}

/// What stands for one scalar's worth of a SIL value.
#[derive(Clone, PartialEq)]
enum Leaf {
    Scalar(Value),
    /// An address within a slot, counted in cells.
    Place {
        slot: usize,
        cell: usize,
    },
    Closure(Rc<Closure>),
    /// A constant of a type that the GPU lacks, such as a literal on its way to `Float`.
    Number(u128),
    /// A string literal's address, or anything computed from it. Only a trap's message can use it.
    Text(Symbol),
    /// A value of a type that the GPU lacks. It can be passed around, but not looked at.
    Foreign,
}

type Leaves = SmallVec<[Leaf; 2]>;

#[derive(Clone, PartialEq)]
struct Closure {
    function: FuncId,
    /// For a witness, the type that it was looked up in.
    receiver: Option<SilType>,
    type_arguments: Vec<SilType>,
    /// The last arguments.
    captures: Vec<Leaves>,
}

/// Why the lowering of a block ends before its terminator.
enum Stop {
    /// Nothing comes after the instruction, which is no fault.
    Ended,
    /// The reason that the instruction cannot run on a GPU.
    Unsupported(String),
    Refused(Box<Diagnostic>),
}

type Lowered<T = ()> = Result<T, Stop>;

fn unsupported<T>(reason: impl Into<String>) -> Lowered<T> {
    Err(Stop::Unsupported(reason.into()))
}

impl Stop {
    fn into_diagnostic(self, sil: &sil::Module, entry: FuncId) -> Diagnostic {
        let reason = match self {
            Self::Refused(diagnostic) => return *diagnostic,
            Self::Unsupported(reason) => reason,
            Self::Ended => "it cannot start".into(),
        };
        let name = display_name(&sil.context, &sil[entry]);
        Diagnostic::error(sil[entry].span, format!("`{name}` cannot run on a GPU: {reason}"))
    }
}

/// Builds one shader function, from a SIL function and those that are inlined into it.
struct Lowerer<'a, 's> {
    program: &'a mut Program<'s>,
    editor: Editor<'a>,
    graph: Graph,
    /// The node that instructions go to.
    node: Node,
}

/// An unfinished node, and the value that it has to pass on.
type Edge = (Node, Leaves);

impl Lowerer<'_, '_> {
    fn new_node(&mut self) -> Node {
        self.graph.add_node(&mut self.editor)
    }

    fn enter(&mut self, node: Node) {
        (self.node, self.editor.at) = (node, self.graph.nodes[node].code);
    }

    fn finish(&mut self, end: End, targets: &[Node]) {
        self.graph.finish(&self.editor, self.node, end, targets);
    }

    /// Ends the current node with a branch, and gives the nodes for true and false that it can reach.
    fn fork(&mut self, condition: Value) -> [Option<Node>; 2] {
        if self.editor.is_literal(condition) {
            let truth = self.editor.bits(condition) == Some(1);
            return [truth, !truth].map(|is_taken| is_taken.then_some(self.node));
        }
        let arms = [(); 2].map(|()| self.new_node());
        self.finish(End::Branch(condition), &arms);
        arms.map(Some)
    }

    fn trap_if(&mut self, condition: Value, trap: Trap) -> Lowered {
        let fails = self.editor.bits(condition);
        if fails != Some(0) {
            let (site, traps) = (self.editor.origin, &mut self.editor.module.traps);
            let entry = self.program.traps.entry((site, trap.message.clone()));
            let id = *entry.or_insert_with(|| traps.push(Trap { site, ..trap }));
            self.editor.push(Kind::TrapIf(id), &[condition]);
        }
        if fails == Some(1) {
            self.finish(End::Halt, &[]);
            return Err(Stop::Ended);
        }
        Ok(())
    }

    fn trap<T>(&mut self, trap: Trap) -> Lowered<T> {
        let always = self.editor.boolean(true);
        self.trap_if(always, trap).and(Err(Stop::Ended))
    }
}
