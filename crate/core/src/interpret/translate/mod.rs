//! Translates one function, with known type arguments, into [`Code`].
//!
//! An instruction that cannot be translated becomes a refusal in its place, so that it only
//! matters to a run that reaches it.

mod access;
mod builtins;
mod calls;
mod control;
mod existentials;
mod objects;
mod storage;
mod values;

use alloc::{boxed::Box, format, rc::Rc, string::String, vec, vec::Vec};

use cranelift_entity::EntityRef;

use super::{
    action::{Action, Addressed, Control, Typed},
    code::{Code, Home, Op, Place, Reg, Regs, Source, Target, split},
    layout::Layout,
    program::Program,
};
use crate::{
    Context,
    analysis::BlockOrder,
    ir::{Block, Def, Function, Inst, InstRef, Value},
    types::{Substitution, Type},
};

/// The error says what cannot be run.
type Translated<T = ()> = Result<T, String>;

/// A frame of more registers than this is refused.
const MOST_REGISTERS: u32 = 1 << 22;

const LONG_BLOCK: u32 = 256;

const UNPLACED: Target = Target::MAX;

struct Translator<'p, 'm> {
    program: &'p mut Program<'m>,
    cx: &'m Context,
    function: &'m Function,
    substitution: Substitution,
    homes: Vec<Option<Home>>,
    register_len: u32,
    ops: Vec<Op>,
    places: Vec<Place>,
    /// The instruction being translated.
    place: Place,
    /// The position of each label. The first ones are those of the blocks.
    labels: Vec<Target>,
    /// The steps of the current block, from its terminator until an operation has burnt them.
    unburnt_steps: u32,
    openings: Vec<(Inst, usize)>,
    opened_types: Option<Vec<existentials::OpenedType>>,
}

pub fn translate(program: &mut Program<'_>, source: Source, substitution: Substitution) -> Code {
    let function = program.body(source);
    let mut translator = Translator {
        cx: program.cx,
        program,
        function,
        substitution,
        homes: vec![None; function.value_capacity()],
        register_len: 0,
        ops: Vec::new(),
        places: Vec::new(),
        place: Place { inst: Inst::new(0), steps: 0 },
        labels: vec![UNPLACED; function.block_capacity()],
        unburnt_steps: 0,
        openings: Vec::new(),
        opened_types: None,
    };
    let argument_len = translator.body(source) as usize;
    translator.resolve_labels();
    let Translator { substitution, ops, places, register_len, homes, openings, .. } = translator;
    let homes = if openings.is_empty() { Vec::new() } else { homes };
    Code {
        source,
        substitution,
        ops,
        places,
        argument_len,
        register_len: register_len as usize,
        homes,
        openings,
    }
}

impl<'m> Translator<'_, 'm> {
    /// Gives the number of registers that the arguments take.
    fn body(&mut self, source: Source) -> u32 {
        let function = self.function;
        let order = BlockOrder::new(function);
        let global = matches!(source, Source::Global(_)).then(|| self.register());
        let parameters = function.entry().map_or(&[][..], |entry| function.params(entry));
        self.attempt(|this| parameters.iter().try_for_each(|&it| this.regs(it).map(drop)));
        let argument_len = self.register_len;
        self.attempt(Self::zero_undefs);
        for &block in order.blocks() {
            self.block(block);
        }
        if let Some(address) = global {
            self.attempt(|this| this.finish_initializer(address));
        }
        argument_len
    }

    fn zero_undefs(&mut self) -> Translated {
        for value in (0..self.function.value_capacity()).map(Value::new) {
            if self.function.def(value) == Def::Undef
                && let Ok(regs) = self.regs(value)
            {
                self.zero(regs);
            }
        }
        Ok(())
    }

    /// A static initializer gets its global's address, and stores its last value there.
    fn finish_initializer(&mut self, address: Reg) -> Translated {
        let value = self.function.all_insts().last().and_then(|inst| inst.results().next());
        let from = self.regs(value.ok_or("this initializer gives no value")?)?;
        self.emit(Op::Store { from, address });
        self.emit(Op::Return { from: Regs::default(), steps: 0 });
        Ok(())
    }

    fn block(&mut self, block: Block) {
        self.place_label(block.as_u32());
        self.place.steps = 0;
        for inst in self.function.insts(block).filter(|inst| !inst.opcode().is_debug()) {
            self.place = Place { inst: inst.id, steps: self.place.steps + 1 };
            self.unburnt_steps = if inst.opcode().is_terminator() { self.place.steps } else { 0 };
            // Recursion never reaches the end of its block, where the steps are burnt.
            if self.place.steps.is_multiple_of(LONG_BLOCK) {
                self.charge(LONG_BLOCK as usize);
            }
            self.attempt(|this| this.instruction(inst));
        }
    }

    /// Each family hands the opcodes that are not its own to the next.
    fn instruction(&mut self, inst: InstRef<'m>) -> Translated {
        if inst.opcode().is_terminator() { self.terminator(inst) } else { self.value(inst) }
    }

    fn unsupported(inst: InstRef<'_>) -> Translated {
        Err(format!("the interpreter does not support `{}`", inst.opcode()))
    }

    fn attempt(&mut self, translate: impl FnOnce(&mut Self) -> Translated) {
        let first_label = self.labels.len();
        if let Err(reason) = translate(self) {
            let here = self.ops.len() as Target;
            self.labels[first_label..]
                .iter_mut()
                .filter(|it| **it == UNPLACED)
                .for_each(|it| *it = here);
            self.act(Control::Refuse(reason));
        }
    }

    fn resolve_labels(&mut self) {
        let resolve = |target: &mut Target| *target = self.labels[*target as usize];
        for op in &mut self.ops {
            match op {
                Op::Jump { to, .. } => resolve(to),
                Op::Branch { yes, no, .. } => [yes, no].into_iter().for_each(resolve),
                Op::Switch { targets, .. } => targets.0.iter_mut().for_each(resolve),
                _ => {}
            }
        }
    }

    fn emit(&mut self, op: Op) {
        self.charge(op.width());
        self.ops.push(op);
        self.places.push(self.place);
    }

    /// One step must not take much longer than another, or fuel would not bound the time.
    fn charge(&mut self, cells: usize) {
        if cells >= 32 {
            self.act(Control::Charge(cells / 4));
        }
    }

    fn act(&mut self, action: impl Into<Action>) {
        self.emit(Op::Other(Box::new(action.into())));
    }

    fn label(&mut self) -> Target {
        self.labels.push(UNPLACED);
        self.labels.len() as Target - 1
    }

    fn place_label(&mut self, label: Target) {
        self.labels[label as usize] = self.ops.len() as Target;
    }

    /// A type that the instruction spells, as it is in this instance of the function.
    fn concrete(&self, ty: Type) -> Type {
        self.cx.substitute_sil(self.cx.canonical(ty), &self.substitution)
    }

    fn ty(&self, value: Value) -> Type {
        self.concrete(self.function.ty(value))
    }

    /// For an address, the layout of what it points to.
    fn layout(&mut self, value: Value) -> Translated<Rc<Layout>> {
        self.program.layouts.of(self.ty(value))
    }

    fn len(&mut self, value: Value) -> Translated<usize> {
        if self.function.ty(value).is_address() { Ok(1) } else { Ok(self.layout(value)?.len()) }
    }

    fn register(&mut self) -> Reg {
        self.register_len += 1;
        self.register_len - 1
    }

    fn registers(&mut self, len: usize) -> Translated<Regs> {
        let regs = Regs { start: self.register_len, len: len as u32 };
        if regs.start + regs.len > MOST_REGISTERS {
            return Err("this function's values take too much room".into());
        }
        self.register_len += regs.len;
        Ok(regs)
    }

    /// Where a value is kept. Definitions are translated before their uses, so a value that is
    /// nowhere yet gets registers of its own.
    fn regs(&mut self, value: Value) -> Translated<Regs> {
        if let Some(home) = self.homes[value.index()] {
            return Ok(home.regs);
        }
        let len = self.len(value)?;
        let regs = self.registers(len)?;
        self.homes[value.index()] = Some(Home { regs, is_alias: false });
        Ok(regs)
    }

    fn reg(&mut self, value: Value) -> Translated<Reg> {
        let regs = self.regs(value)?;
        if regs.len == 1 { Ok(regs.start) } else { Err(self.mismatch(value)) }
    }

    fn operand(&mut self, inst: InstRef<'_>, index: usize) -> Translated<Reg> {
        self.reg(*inst.operands().get(index).ok_or("an operand is missing")?)
    }

    /// The first operands, each of one cell.
    fn operands<const N: usize>(&mut self, inst: InstRef<'_>) -> Translated<[Reg; N]> {
        let mut regs = [0; N];
        for (index, reg) in regs.iter_mut().enumerate() {
            *reg = self.operand(inst, index)?;
        }
        Ok(regs)
    }

    fn typed(&mut self, value: Value) -> Translated<Typed> {
        let (regs, layout) = (self.regs(value)?, self.layout(value)?);
        if regs.len as usize == layout.len() {
            Ok(Typed { regs, layout })
        } else {
            Err(self.mismatch(value))
        }
    }

    fn addressed(&mut self, value: Value) -> Translated<Addressed> {
        Ok(Addressed { address: self.reg(value)?, layout: self.layout(value)? })
    }

    /// Lets a value share registers. In SSA, they cannot change while it is still needed.
    fn alias(&mut self, value: Value, regs: Regs) -> Translated {
        if self.len(value)? != regs.len as usize {
            return Err(self.mismatch(value));
        }
        self.homes[value.index()] = Some(Home { regs, is_alias: true });
        Ok(())
    }

    /// Gives a value registers that were made for it.
    fn own(&mut self, value: Value, regs: Regs) -> Translated {
        self.alias(value, regs)?;
        self.homes[value.index()] = Some(Home { regs, is_alias: false });
        Ok(())
    }

    /// The first result is the first operand under another name.
    fn forward(&mut self, inst: InstRef<'_>) -> Translated {
        let regs = self.regs(inst.operand(0))?;
        self.alias(inst.result(), regs)
    }

    fn mismatch(&self, value: Value) -> String {
        let name = self.function.value_name(self.cx, value);
        format!("{name} of type `{}` does not fit here", self.cx.type_text(self.ty(value)))
    }

    fn copy_regs(&mut self, to: Regs, from: Regs) -> Translated {
        match from.len {
            len if len != to.len => return Err("the types of two values do not agree".into()),
            _ if to == from => {}
            0 => {}
            1 => self.emit(Op::Move { to: to.start, from: from.start }),
            _ => self.emit(Op::MoveAll { to: to.start, from }),
        }
        Ok(())
    }

    fn set(&mut self, value: Value, bits: u128) -> Translated {
        for (to, bits) in self.regs(value)?.each().zip(split(bits)) {
            self.emit(Op::Const { to, bits });
        }
        Ok(())
    }

    fn constant(&mut self, bits: u64) -> Reg {
        let to = self.register();
        self.emit(Op::Const { to, bits });
        to
    }

    fn zero(&mut self, regs: Regs) {
        self.charge(regs.len as usize);
        regs.each().for_each(|to| self.emit(Op::Const { to, bits: 0 }));
    }
}
