//! Writing out a template as the body of a function.
//!
//! A template's calls to other templates are expanded in place, and its tests of types and constants
//! are decided on the spot, so the body is flat. A template never consumes a value: each use that
//! would gets a copy, and what is left over is destroyed after its last use.

mod calls;
mod expressions;
mod frame;
mod memory;
mod scalars;
mod values;

use alloc::{collections::VecDeque, format, string::String, vec::Vec};

pub use frame::{declare, define, forward, query_for, undefined};

use self::values::Operand;
use super::{
    library::{Instance, Library},
    reader::{Reader, Result, Stop, missing},
};
use crate::{
    Context,
    ir::{Block, Draft, Editor, Imm, Member, Opcode, Ownership, Position, Value},
    types::{Addressing, Type},
};

/// Templates call each other less deeply than this, unless their types nest without end.
const DEEPEST: u32 = 40;

struct Builder<'a> {
    editor: Editor<'a>,
    cx: &'a Context,
    library: &'a Library,
    /// Where the next instruction goes.
    block: Block,
    depth: u32,
    /// That of the module, where this function is written with opaque values only to be lowered.
    final_addressing: Addressing,
    /// The paths on which a callee has thrown.
    throws: Vec<Exit>,
}

/// A path that has no terminator yet, and what it carries.
type Exit = (Block, Vec<Operand>);

/// One expansion of one template.
struct Scope<'t> {
    instance: &'t Instance,
    values: Vec<(&'t str, Operand)>,
    blocks: Vec<(&'t str, Block)>,
    pending: VecDeque<(&'t str, Block)>,
    returns: Vec<Exit>,
}

impl Builder<'_> {
    /// Gives what the template returns, in the block where its paths meet.
    fn expand(&mut self, instance: &Instance, arguments: Vec<Operand>) -> Result<Vec<Operand>> {
        if self.depth == DEEPEST {
            return missing("the standard library, for types that nest this deeply");
        }
        let pairs = instance.params.iter().zip(arguments);
        let values =
            pairs.map(|(param, argument)| Ok((&*param.name, self.coerce(argument, param.ty)?)));
        let (values, pending) = (values.collect::<Result<_>>()?, [("", self.block)].into());
        let mut scope =
            Scope { instance, values, blocks: Vec::new(), pending, returns: Vec::new() };
        self.depth += 1;
        while let Some((label, block)) = scope.pending.pop_front() {
            self.path(block, |this| this.template_block(&mut scope, label));
        }
        self.depth -= 1;
        self.join(scope.returns, &instance.returned)
    }

    /// Writes a path to its end, which is a refusal if something is missing.
    fn path(&mut self, block: Block, write: impl FnOnce(&mut Self) -> Result<()>) {
        self.block = block;
        if let Err(Stop::Missing(what)) = write(self) {
            self.refuse(&what);
        }
    }

    fn join(&mut self, mut exits: Vec<Exit>, types: &[Type]) -> Result<Vec<Operand>> {
        if exits.len() < 2 {
            let (block, operands) = exits.pop().ok_or(Stop::Ended)?;
            self.block = block;
            return Ok(operands);
        }
        let joined = self.block_with(types.iter().copied());
        for (block, operands) in exits {
            self.path(block, |this| this.branch(joined, operands));
        }
        self.block = joined;
        Ok(self.params(joined))
    }

    fn template_block<'t>(&mut self, scope: &mut Scope<'t>, label: &str) -> Result<()> {
        let mut lines = scope.instance.body.lines().filter(|line| !line.is_empty());
        if !label.is_empty() {
            let Some(line) = lines.find(|line| line.split(['(', ':']).next() == Some(label)) else {
                return Reader::new(label).malformed();
            };
            let mut reader = Reader::new(&line[label.len()..]);
            let names = if reader.at("(") { reader.names()? } else { Vec::new() };
            scope.values.extend(names.into_iter().zip(self.params(self.block)));
        }
        for line in
            lines.take_while(|line| line.starts_with(' ')).filter(|line| !line.starts_with("  //"))
        {
            match line.rsplit_once(" if ") {
                Some((statement, condition)) => self.conditional(scope, statement, condition)?,
                None => self.statement(scope, statement_of(line))?,
            }
        }
        self.give_back(scope, Vec::new())
    }

    /// `br label if %condition`, or the same with another terminator.
    fn conditional<'t>(
        &mut self,
        scope: &mut Scope<'t>,
        statement: &'t str,
        condition: &'t str,
    ) -> Result<()> {
        match self.operand(scope, &mut Reader::new(condition))? {
            Operand::Constant(_, 0) => {}
            Operand::Constant(..) => self.statement(scope, statement_of(statement))?,
            condition => {
                let condition = self.unwrapped(condition)?;
                let (taken, other) = (self.block_with([]), self.block_with([]));
                self.emit(Draft::unary(Opcode::CondBr, condition).jump(taken, []).jump(other, []));
                self.path(taken, |this| this.statement(scope, statement_of(statement)));
                self.block = other;
            }
        }
        Ok(())
    }

    fn statement<'t>(
        &mut self,
        scope: &mut Scope<'t>,
        (names, mut reader): Statement<'t>,
    ) -> Result<()> {
        let reader = &mut reader;
        if reader.eat("return") {
            let mut operands = Vec::new();
            while !reader.is_done() {
                operands.extend(self.operands(scope, reader)?);
                reader.eat(",");
            }
            return self.give_back(scope, operands);
        } else if reader.eat("br ") {
            let label = reader.word();
            let operands =
                if reader.eat("(") { self.arguments(scope, reader)?.1 } else { Vec::new() };
            return self.jump(scope, label, operands).and(Err(Stop::Ended));
        } else if reader.eat("switch_enum ") {
            return self.switch(scope, reader).and(Err(Stop::Ended));
        } else if reader.eat("try_apply ") {
            return self.try_apply(scope, reader).and(Err(Stop::Ended));
        } else if reader.eat("throw ") {
            let error = self.operand(scope, reader)?;
            self.throws.push((self.block, [error].into()));
            return Err(Stop::Ended);
        } else if reader.eat("unreachable") {
            self.emit(Draft::new(Opcode::Unreachable));
            return Err(Stop::Ended);
        } else if reader.eat("refuse ") {
            return missing(reader.string()?);
        } else if reader.eat("cond_fail ") {
            return self.cond_fail(scope, reader);
        }
        let operands = self.operands(scope, reader)?;
        if names.len() > operands.len() || !reader.is_done() {
            return reader.malformed();
        }
        scope.values.extend(names.into_iter().zip(operands));
        Ok(())
    }

    fn give_back(&mut self, scope: &mut Scope<'_>, operands: Vec<Operand>) -> Result<()> {
        let operands = self.coerce_all(operands, &scope.instance.returned)?;
        scope.returns.push((self.block, operands));
        Err(Stop::Ended)
    }

    fn cond_fail<'t>(&mut self, scope: &mut Scope<'t>, reader: &mut Reader<'t>) -> Result<()> {
        let condition = self.operand(scope, reader)?;
        reader.expect(",")?;
        let message = Imm::String(self.cx.symbol(reader.string()?));
        if !matches!(condition, Operand::Constant(_, 0)) {
            let condition = self.unwrapped(condition)?;
            self.emit(Draft::unary(Opcode::CondFail, condition).imm(message));
        }
        Ok(())
    }

    /// The first jump to a label gives its arguments their types.
    fn jump<'t>(
        &mut self,
        scope: &mut Scope<'t>,
        label: &'t str,
        operands: Vec<Operand>,
    ) -> Result<()> {
        let known = scope.blocks.iter().find(|it| it.0 == label).map(|it| it.1);
        let block = known.unwrap_or_else(|| {
            let block =
                self.block_with(Vec::from_iter(operands.iter().map(|it| self.type_or_int(it))));
            scope.blocks.push((label, block));
            scope.pending.push_back((label, block));
            block
        });
        self.branch(block, operands)
    }

    fn branch(&mut self, block: Block, operands: Vec<Operand>) -> Result<()> {
        let types = Vec::from_iter(self.editor.params(block).iter().map(|&it| self.editor.ty(it)));
        let values = self.owned_all(operands, &types)?;
        self.emit(Draft::branch(block, values));
        Ok(())
    }

    /// `switch_enum %x, #some: found, default: other`. Only a named case passes its payload.
    fn switch<'t>(&mut self, scope: &mut Scope<'t>, reader: &mut Reader<'t>) -> Result<()> {
        let (cx, subject) = (self.cx, self.operand(scope, reader)?);
        let mut arms = Vec::new();
        while reader.eat(",") {
            reader.eat("#");
            arms.push((reader.word(), reader.expect(":").map(|()| reader.word())?));
        }
        let ty = self.type_or_int(&subject);
        let (Some(cases), Some(&(_, last))) = (cx.cases(ty), arms.last()) else {
            return reader.malformed();
        };
        let (subject, home) = (self.owned(subject, ty)?, self.block);
        let mut switch = Draft::unary(Opcode::SwitchEnum, subject);
        for case in cases {
            let edge = self.block_with(case.payload);
            let arm = arms.iter().find(|arm| arm.0 == cx.text(case.name));
            let (label, payload) = arm.map_or((last, Vec::new()), |arm| (arm.1, self.params(edge)));
            self.path(edge, |this| this.jump(scope, label, payload));
            switch = switch.member(Member::case(cx, ty, case.name)).jump(edge, []);
        }
        if self.editor.ownership(subject) == Ownership::None && self.editor.is_counted(ty) {
            switch.forwarding = Some(Ownership::Owned);
        }
        self.block = home;
        self.emit(switch);
        Ok(())
    }

    /// Ends the path with a call to a function that has no body.
    fn refuse(&mut self, what: &str) {
        let module = self.editor.module_and_log().0;
        let function = undefined(module, what);
        let callee = self.function_ref(function);
        self.emit(Draft::unary(Opcode::Apply, callee));
        self.emit(Draft::new(Opcode::Unreachable));
    }

    fn block_with(&mut self, types: impl IntoIterator<Item = Type>) -> Block {
        let block = self.editor.add_block(None);
        for ty in types {
            self.editor.add_param(block, ty, Ownership::Owned.for_type(self.cx, ty));
        }
        block
    }

    fn params(&self, block: Block) -> Vec<Operand> {
        self.editor.params(block).iter().copied().map(Operand::Value).collect()
    }

    fn emit(&mut self, draft: Draft) -> Vec<Value> {
        self.editor.emit(Position::End(self.block), draft).into_vec()
    }

    fn emit_value(&mut self, draft: Draft) -> Value {
        self.editor.emit_value(Position::End(self.block), draft)
    }

    fn type_list(&self, operands: &[Operand]) -> String {
        let text = |operand| self.cx.type_text(self.type_or_int(operand));
        format!("({})", Vec::from_iter(operands.iter().map(text)).join(", "))
    }
}

/// The names before `=`, and what follows it.
type Statement<'t> = (Vec<&'t str>, Reader<'t>);

fn statement_of(line: &str) -> Statement<'_> {
    let mut reader = Reader::new(line);
    match reader.names() {
        Ok(names) if reader.eat("=") => (names, reader),
        _ => (Vec::new(), Reader::new(line)),
    }
}
