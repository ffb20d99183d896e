//! Entering and leaving frames: calls, closures, throws and coroutines.

use alloc::{rc::Rc, vec::Vec};

use super::{Frame, Machine, fast, lifetime::Cleanup};
use crate::{
    interpret::{
        Trap,
        action::Control,
        code::{Binding, CallSite, Callee, Closure, CodeId, Exit, Reg, Regs},
        memory::{Blueprint, Kind},
        stop::{Outcome, fault, out_of_fuel, refusal, trap},
    },
    ir::FuncId,
};

/// The words that all frames may take: 128 MiB, which allows deeper recursion than a native stack.
const STACK_WORDS: usize = 1 << 24;

/// What a frame takes besides its registers.
const FRAME_WORDS: usize = 32;

impl Machine<'_, '_> {
    pub(super) fn on_control(&mut self, action: &Control) -> Outcome {
        match *action {
            Control::Once { token, function } => self.once(self.get(token), self.get(function)),
            Control::Throw { from, steps } => self.throw(from, steps),
            Control::Yield { from, steps } => self.suspend(from, steps),
            Control::Resume { token, aborts, results } => self.resume(token, aborts, results),
            Control::Charge(fuel) => self.charge(fuel),
            Control::Trap(ref reason) => Err(trap(reason.clone())),
            Control::FailWith { condition, .. } if self.get(condition) == 0 => Ok(()),
            Control::FailWith { text, .. } => {
                Err(trap(Trap::condition(&self.text_at(self.get(text)))))
            }
            Control::Refuse(ref reason) => Err(refusal(reason)),
        }
    }

    pub(super) fn start(&mut self, entry: FuncId, result_len: usize) -> Outcome {
        let exit = Exit { results: Regs { start: 0, len: result_len as u32 }, ..Exit::default() };
        let function = self.program.function_value(entry, None);
        self.call_plainly(function, exit)
    }

    fn once(&mut self, token: u64, function: u64) -> Outcome {
        let token = self.memory.address(token, None)?;
        if self.memory.cells_mut(token, 1)?[0].replace(u64::MAX) == Some(u64::MAX) {
            return Ok(());
        }
        // Its parameter is a context that Swift leaves unused.
        self.words = [0].into();
        self.call_plainly(function, Exit::default())
    }

    /// Calls a function that is neither generic nor a closure, on `self.words`.
    fn call_plainly(&mut self, function: u64, exit: Exit) -> Outcome {
        match self.program.resolve(function, &[], None)? {
            Callee::Code(code) => self.enter(code, exit),
            Callee::Runtime(runtime, function) => {
                self.call_runtime(runtime, function, &[], exit.results)
            }
        }
    }

    pub(super) fn call(&mut self, site: &CallSite) -> Outcome {
        let registers = self.frames.last().map_or(&[][..], |frame| &frame.registers);
        self.words.clear();
        self.words.extend(site.arguments.iter().map(|&reg| registers[reg as usize]));
        let callee = registers[site.callee as usize];
        if fast::is_counted(callee) {
            self.call_closure(callee, site)
        } else {
            self.call_thin(callee, &site.binding, site.exit)
        }
    }

    fn call_thin(&mut self, function: u64, binding: &Binding, exit: Exit) -> Outcome {
        match self.program.callee(function, binding)? {
            Callee::Code(code) => self.enter(code, exit),
            Callee::Runtime(runtime, function) => {
                self.call_runtime(runtime, function, &binding.type_arguments, exit.results)
            }
        }
    }

    fn call_closure(&mut self, mut callee: u64, site: &CallSite) -> Outcome {
        let cleanups = self.cleanups.len();
        if site.consumes_callee {
            self.cleanups.push(Cleanup::Release(callee));
        }
        loop {
            let blueprint = Rc::clone(&self.memory.get(callee)?.blueprint);
            let Kind::Closure(closure) = &blueprint.kind else {
                return Err(fault("this value is not a function"));
            };
            callee = self.pass_captures(callee, &blueprint, closure)?;
            if site.exit.awaits_yield && self.cleanups.len() > cleanups {
                return Err(refusal("this coroutine is a closure that must be cleaned up after"));
            }
            if !fast::is_counted(callee) {
                return self.call_thin(callee, &closure.binding, site.exit);
            }
        }
    }

    /// Adds a closure's captures to the arguments, and gives the function that it wraps.
    fn pass_captures(
        &mut self,
        context: u64,
        blueprint: &Blueprint,
        closure: &Closure,
    ) -> Outcome<u64> {
        let parts = blueprint.head.as_ref().map_or(&[][..], |head| head.parts());
        self.charge(parts.len())?;
        for (capture, part) in closure.captures.iter().zip(&parts[1..]) {
            let (address, first) = (context + part.offset as u64, self.words.len());
            self.words.resize(first + part.layout.len(), 0);
            self.memory.load(address, &mut self.words[first..])?;
            if let Some(layout) = &capture.consumed {
                super::lifetime::copy(&mut self.memory, layout, &self.words[first..])?;
            }
            if capture.by_address {
                let address = match &capture.consumed {
                    Some(layout) => self.lend(layout, first)?,
                    None => address,
                };
                self.words.truncate(first);
                self.words.push(address);
            }
        }
        self.memory.load_word(context)
    }

    /// Pushes a frame whose arguments are `self.words`.
    pub(super) fn enter(&mut self, code: CodeId, exit: Exit) -> Outcome {
        let code = Rc::clone(self.program.code(code));
        // Arguments that have no layout leave a refusal as the first operation.
        if code.argument_len != self.words.len() && !code.starts_with_refusal() {
            return Err(fault("the arguments do not fit the function that is called"));
        }
        let mut registers = self.spare_registers.pop().unwrap_or_default();
        if registers.len() < code.register_len {
            registers.resize(code.register_len, 0);
        }
        registers.iter_mut().zip(&self.words).for_each(|(register, &word)| *register = word);
        self.stack_len += registers.len() + FRAME_WORDS;
        if self.stack_len > STACK_WORDS {
            return Err(out_of_fuel());
        }
        let (number, first_cleanup) = (self.frame_count, self.cleanups.len());
        self.frame_count += 1;
        self.frames.push(Frame {
            number,
            code,
            registers,
            pc: 0,
            exit,
            first_cleanup,
            closures: Vec::new(),
            accesses: Vec::new(),
        });
        Ok(())
    }

    pub(super) fn give_back(&mut self, from: Regs, steps: u32) -> Outcome {
        let exit = self.frame().exit;
        if exit.awaits_yield {
            return Err(fault("this coroutine ends without having yielded"));
        }
        self.leave(from, exit.results, steps)
    }

    fn throw(&mut self, from: Regs, steps: u32) -> Outcome {
        match self.frame().exit.error {
            Some(to) => self.leave(from, to, steps).map(|()| self.frame_mut().pc += 1),
            None if self.frames.len() == 1 => Err(trap(Trap::uncaught_error())),
            None => Err(fault("this throws, but its caller said that it would not")),
        }
    }

    fn leave(&mut self, from: Regs, to: Regs, steps: u32) -> Outcome {
        let frame = self.hand_over(from, to, steps)?;
        for &(_, closure) in &frame.closures {
            self.free_if_live(closure)?;
        }
        self.stack_len -= frame.registers.len() + FRAME_WORDS;
        self.spare_registers.push(frame.registers);
        Ok(())
    }

    /// Pops the frame, and copies some of its registers to its caller's.
    #[inline]
    fn hand_over(&mut self, from: Regs, to: Regs, steps: u32) -> Outcome<Frame> {
        fast::burn(&mut self.fuel, steps.into()).ok_or_else(out_of_fuel)?;
        let frame = self.frames.pop_if(|_| from.len == to.len);
        let frame =
            frame.ok_or_else(|| fault("these values do not fit what the caller expects"))?;
        if self.frames.is_empty() {
            self.words = frame.registers[from.range()].into();
        } else {
            self.set_all(to, &frame.registers[from.range()]);
        }
        Ok(frame)
    }

    fn suspend(&mut self, from: Regs, steps: u32) -> Outcome {
        let Exit { results, awaits_yield: true, .. } = self.frame().exit else {
            return Err(fault("this coroutine yields, but no `begin_apply` is waiting for it"));
        };
        let yielded = Regs { len: results.len.saturating_sub(1), ..results };
        let frame = self.hand_over(from, yielded, steps)?;
        let token = self.free_tokens.pop().unwrap_or_else(|| {
            self.suspended.push(None);
            self.suspended.len() - 1
        });
        self.suspended[token] = Some(frame);
        self.set(yielded.start + yielded.len, token as u64);
        Ok(())
    }

    fn resume(&mut self, token: Reg, aborts: bool, results: Regs) -> Outcome {
        let token = self.get(token) as usize;
        let frame = self.suspended.get_mut(token).and_then(Option::take);
        let frame = frame.ok_or_else(|| fault("this coroutine has already ended"))?;
        self.free_tokens.push(token);
        let (pc, exit) = (frame.pc + usize::from(aborts), Exit { results, ..Exit::default() });
        self.frames.push(Frame { pc, exit, first_cleanup: self.cleanups.len(), ..frame });
        Ok(())
    }

    pub(super) fn free_with_frame(&mut self, reg: Reg) -> Outcome {
        let (closure, inst) = (self.get(reg), self.frame().place().inst);
        let closures = &mut self.frame_mut().closures;
        let Some((_, earlier)) = closures.iter_mut().find(|(other, _)| *other == inst) else {
            closures.push((inst, closure));
            return Ok(());
        };
        let earlier = core::mem::replace(earlier, closure);
        self.free_if_live(earlier)
    }
}
