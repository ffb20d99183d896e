//! What Swift's runtime provides: globals, string constants and the functions of [`Runtime`].

use alloc::{boxed::Box, format, rc::Rc, string::String, vec::Vec};

use super::Machine;
use crate::{
    Symbol,
    diagnostic::Span,
    interpret::{
        Runtime, Trap,
        code::{Exit, Reg, Regs, Source},
        layout::Layout,
        memory::{Blueprint, Kind, base_of},
        runtime::unescape,
        stop::{Outcome, Stop, refusal, trap},
    },
    ir::{FuncId, Linkage},
    types::{Substitution, Type},
};

/// How far a `String`'s object lies in front of a literal's bytes.
const STRING_BIAS: u64 = 32;

impl Machine<'_, '_> {
    /// The arguments are `self.words`.
    pub(super) fn call_runtime(
        &mut self,
        runtime: Runtime,
        function: FuncId,
        type_arguments: &[Type],
        results: Regs,
    ) -> Outcome {
        match runtime {
            Runtime::Math(operation) => {
                let operands = Vec::from_iter(self.words.iter().map(|&word| u128::from(word)));
                self.evaluate(operation, results, &operands)?;
            }
            Runtime::Fatal => return Err(trap(self.fatal_error(function))),
            Runtime::WillThrow => {}
            // Swift then takes an array's capacity to be what it asked for.
            Runtime::HasMallocSize => self.set_all(results, &[0]),
            Runtime::Array(function) => {
                self.call_array_function(function, type_arguments, results)?
            }
        }
        Ok(())
    }

    /// Reads the prefix and the message from the leading `StaticString` and `String` arguments.
    fn fatal_error(&mut self, function: FuncId) -> Trap {
        let (cx, function) = (self.program.cx, &self.program.module[function]);
        let name = cx.text(function.name);
        if name.contains("unexpectedError") || name.contains("errorInMain") {
            return Trap::uncaught_error();
        }
        let (mut texts, mut words) = (Vec::new(), &self.words[..]);
        for parameter in function.signature(cx).iter().flat_map(|it| it.params.iter().take(2)) {
            let Ok(layout) = self.program.layouts.of(parameter.ty) else { break };
            texts.push(match (cx.type_text(parameter.ty), words.split_off(..layout.len())) {
                ("StaticString", Some(&[pointer, ..])) => self.text_at(pointer),
                ("String", Some(&[count, object])) => self.text_of_string(count, object),
                _ => String::new(),
            });
        }
        texts.resize(2, String::new());
        Trap::fatal(&texts[0], &texts[1])
    }

    /// The text of a `String` that is a literal, or else nothing.
    fn text_of_string(&self, count: u64, object: u64) -> String {
        let is_small = object >> 61 & 1 == 1;
        if !is_small {
            return self.text_at((object << 4 >> 4) + STRING_BIAS);
        }
        let bytes = [count.to_le_bytes(), object.to_le_bytes()].concat();
        String::from_utf8_lossy(&bytes[..usize::from(bytes[15] & 0xF)]).into()
    }

    /// The text of the string literal at a pointer, or else nothing.
    pub(super) fn text_at(&self, pointer: u64) -> String {
        let literal = self.strings.iter().find(|&(_, &address)| address == base_of(pointer));
        literal.map(|(&text, _)| unescape(self.program.cx.text(text))).unwrap_or_default()
    }

    pub(super) fn failed_condition(&self, message: Symbol) -> Box<Stop> {
        trap(Trap::condition(&unescape(self.program.cx.text(message))))
    }

    pub(super) fn string_literal(&mut self, text: Symbol) -> Outcome<u64> {
        if let Some(&known) = self.strings.get(&text) {
            return Ok(known);
        }
        let bytes =
            Vec::from_iter(unescape(self.program.cx.text(text)).bytes().chain([0]).map(u64::from));
        let blueprint = Blueprint::of(
            Kind::Global,
            Rc::new(Layout::bits(self.program.cx.int_type(8), 8)),
            Span::default(),
        );
        let address = self.memory.allocate(&blueprint, bytes.len() as u64)?;
        self.memory.store(address, &bytes)?;
        self.strings.insert(text, address);
        Ok(address)
    }

    /// Sets a global up when it is first needed.
    pub(super) fn global(&mut self, to: Reg, name: Symbol) -> Outcome {
        if let Some(&known) = self.globals.get(&name) {
            self.set(to, known);
            return Ok(());
        }
        let address = self.allocate_global(name)?;
        self.globals.insert(name, address);
        self.set(to, address);
        if self.program.module.global(name).is_some_and(|global| global.initializer.is_some()) {
            let initializer =
                self.program.instantiate(Source::Global(name), Substitution::default())?;
            self.words = [address].into();
            self.enter(initializer, Exit::default())?;
        }
        Ok(())
    }

    fn allocate_global(&mut self, name: Symbol) -> Outcome<u64> {
        let text = self.program.cx.text(name);
        if text == "_swiftEmptyArrayStorage" {
            let class = self.program.library_type("__EmptyArrayStorage", &[]);
            let blueprint =
                self.program.object_blueprint(class, None, Span::default()).map_err(refusal)?;
            let storage = self.memory.allocate_with(&blueprint, &[0, 1])?;
            self.memory.get_mut(storage)?.references = 0;
            return Ok(storage);
        }
        let is_external = |linkage: Linkage| linkage.name().ends_with("_external");
        let global = self
            .program
            .module
            .global(name)
            .filter(|it| it.initializer.is_some() || !it.linkage.is_some_and(is_external));
        let global = global
            .ok_or_else(|| refusal(format!("the global `{text}` is not defined in this file")))?;
        let layout =
            self.program.layouts.of(self.program.cx.canonical(global.ty)).map_err(refusal)?;
        let address =
            self.memory.allocate(&Blueprint::of(Kind::Global, layout.clone(), global.span), 1)?;
        if layout.is_trivial && global.initializer.is_none() && self.program.starts_as_zeros(name) {
            self.memory.cells_mut(address, layout.len())?.fill(Some(0));
        }
        Ok(address)
    }
}
