//! Runs translated code. Calls, deinits and coroutines all use the machine's own stack, so no
//! program can overflow Rust's.

mod access;

mod arrays;
mod calls;
mod casts;
mod fast;
mod heap;
mod library;
mod lifetime;
mod numbers;
mod pointers;
mod report;
mod types;

use alloc::{rc::Rc, vec::Vec};

use hashbrown::HashMap;
use smallvec::SmallVec;

use self::{access::Access, lifetime::Cleanup};
use super::{
    action::Action,
    code::{Code, Exit, Op, Reg, Regs},
    memory::Memory,
    program::Program,
    stop::{Outcome, Stop, out_of_fuel},
};
use crate::{
    Symbol,
    ir::{FuncId, Inst},
};

/// What it costs to ask about types while running.
const LOOKUP_FUEL: usize = 50;

pub struct Machine<'p, 'm> {
    program: &'p mut Program<'m>,
    memory: Memory,
    frames: Vec<Frame>,
    /// Coroutines that have yielded, by their tokens.
    suspended: Vec<Option<Frame>>,
    free_tokens: Vec<usize>,
    /// The registers of frames that have ended, for new ones.
    spare_registers: Vec<Vec<u64>>,
    /// The room that all frames take, in words.
    stack_len: usize,
    /// The arguments of the call that is being made; at the end, the entry's results.
    words: Vec<u64>,
    /// What is still to be destroyed, the last first.
    cleanups: Vec<Cleanup>,
    /// The open accesses to whole variables.
    accesses: Vec<Access>,
    frame_count: u64,
    globals: HashMap<Symbol, u64>,
    strings: HashMap<Symbol, u64>,
    fuel: i64,
    /// The fuel that went on work other than steps, such as copying a long array.
    surcharge: i64,
}

struct Frame {
    /// Frames are numbered as they begin.
    number: u64,
    code: Rc<Code>,
    registers: Vec<u64>,
    /// The next operation.
    pc: usize,
    exit: Exit,
    /// The cleanups below this belong to its callers.
    first_cleanup: usize,
    /// Its closures on the stack, by the instructions that made them.
    closures: Vec<(Inst, u64)>,
    /// The open accesses that can only conflict with each other.
    accesses: Vec<Access>,
}

impl<'p, 'm> Machine<'p, 'm> {
    /// Gives the results' words, and the steps that were taken.
    pub fn run(
        program: &'p mut Program<'m>,
        entry: FuncId,
        arguments: &[u64],
        result_len: usize,
        fuel: u64,
    ) -> (Outcome<Vec<u64>>, u64) {
        let fuel = i64::try_from(fuel).unwrap_or(i64::MAX);
        let mut machine = Self {
            program,
            memory: Memory::default(),
            frames: Vec::new(),
            suspended: Vec::new(),
            free_tokens: Vec::new(),
            spare_registers: Vec::new(),
            stack_len: 0,
            words: arguments.into(),
            cleanups: Vec::new(),
            accesses: Vec::new(),
            frame_count: 0,
            globals: HashMap::new(),
            strings: HashMap::new(),
            fuel,
            surcharge: 0,
        };
        let mut outcome = machine.start(entry, result_len).and_then(|()| machine.run_to_end());
        let mut steps = (fuel - machine.fuel - machine.surcharge) as u64;
        if let Err(stop) = &mut outcome {
            machine.locate(stop);
            if matches!(**stop, Stop::Trap(_)) {
                steps +=
                    machine.frames.iter().map(|frame| u64::from(frame.place().steps)).sum::<u64>();
            }
        }
        (outcome.map(|()| machine.words), steps)
    }

    fn run_to_end(&mut self) -> Outcome {
        while let Some(frame) = self.frames.last_mut() {
            fast::run(frame, &mut self.memory, &mut self.fuel)?;
            let code = Rc::clone(&frame.code);
            match &code.ops[frame.pc - 1] {
                Op::Call(site) => self.call(site)?,
                &Op::Return { from, steps } => self.give_back(from, steps)?,
                &Op::Release { reference } => {
                    self.cleanups.push(Cleanup::Release(self.get(reference)))
                }
                &Op::FailIf { message, .. } => return Err(self.failed_condition(message)),
                Op::Other(action) => self.act(action)?,
                _ => unreachable!("the fast loop runs every other operation"),
            }
            if !self.cleanups.is_empty() {
                self.clean_up()?;
            }
        }
        self.check_for_leaks()
    }

    fn act(&mut self, action: &Action) -> Outcome {
        match action {
            Action::Numbers(action) => self.on_numbers(action),
            Action::Lifetime(action) => self.on_lifetime(action),
            Action::Heap(action) => self.on_heap(action),
            Action::Pointers(action) => self.on_pointers(action),
            Action::Types(action) => self.on_types(action),
            Action::Control(action) => self.on_control(action),
        }
    }

    /// Burns fuel for work that grows with the size of the data.
    fn charge(&mut self, work: usize) -> Outcome {
        self.surcharge += work as i64;
        fast::burn(&mut self.fuel, work as i64).ok_or_else(out_of_fuel)
    }

    fn frame(&self) -> &Frame {
        self.frames.last().expect("an operation runs in a frame")
    }

    fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("an operation runs in a frame")
    }

    fn get(&self, reg: Reg) -> u64 {
        self.frame().registers[reg as usize]
    }

    fn set(&mut self, reg: Reg, word: u64) {
        self.frame_mut().registers[reg as usize] = word;
    }

    fn get_all(&self, regs: Regs) -> &[u64] {
        &self.frame().registers[regs.range()]
    }

    fn set_all(&mut self, regs: Regs, words: &[u64]) {
        let registers = &mut self.frame_mut().registers[regs.range()];
        registers.iter_mut().zip(words).for_each(|(register, &word)| *register = word);
    }

    fn words_of(&self, regs: Regs) -> SmallVec<[u64; 8]> {
        SmallVec::from_slice(self.get_all(regs))
    }
}
