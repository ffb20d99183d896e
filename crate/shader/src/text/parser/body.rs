//! Reads a function, from its parameters on.

use alloc::{format, vec::Vec};

use hashbrown::HashMap;
use silscope_core::{
    diagnostic::Diagnostic,
    ids::{Inst, Value},
    interpret::Trap,
};

use super::{Parsed, Symbols, define, literal, look_up, name, ty, type_and_initial};
use crate::{
    ir::{Editor, Exit, Form, Kind, Op, Region, Type, Values},
    limits::MAX_NESTING,
    text::lexer::{Lexer, Token, unquote},
};

pub(super) fn parse<'a, 'b>(
    lexer: &'b mut Lexer<'a>,
    symbols: &'b mut Symbols<'a>,
    editor: Editor<'b>,
) -> Parsed<()> {
    Parser { lexer, symbols, editor, values: HashMap::new(), around: Vec::new(), depth: 0 }
        .function()
}

struct Parser<'a, 'b> {
    lexer: &'b mut Lexer<'a>,
    symbols: &'b mut Symbols<'a>,
    editor: Editor<'b>,
    values: HashMap<&'a str, Value>,
    around: Vec<Inst>,
    /// Of constructs and parentheses together.
    depth: usize,
}

/// A result's name, with the type that a construct's result needs.
type Binding<'a> = (Token<'a>, Option<Type>);

impl<'a> Parser<'a, '_> {
    fn function(&mut self) -> Parsed<()> {
        let body = self.editor.body;
        self.lexer.expect("(")?;
        self.params(body, None)?;
        if self.lexer.eat("->") {
            self.editor.results = self.separated(|parser| ty(parser.lexer))?;
        }
        self.region(body)
    }

    fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = alloc::vec![item(self)?];
        while self.lexer.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Reads up to the closing parenthesis. Those of a loop each have a first value.
    fn params(&mut self, region: Region, mut first: Option<&mut Values>) -> Parsed<()> {
        if self.lexer.eat(")") {
            return Ok(());
        }
        self.separated(|parser| {
            let name = name(parser.lexer, '%')?;
            parser.lexer.expect(":")?;
            let ty = ty(parser.lexer)?;
            if let Some(first) = &mut first {
                parser.lexer.expect("=")?;
                first.push(parser.operand(ty)?);
            }
            let param = parser.editor.add_param(region, ty);
            parser.bind(name, param)
        })?;
        self.lexer.expect(")")
    }

    fn bind(&mut self, name: Token<'a>, value: Value) -> Parsed<()> {
        self.editor.name(value, name.text);
        define(&mut self.values, name, value)
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth > MAX_NESTING {
            let message = format!("this is nested more than {MAX_NESTING} levels deep");
            return Err(Diagnostic::error(self.lexer.next.span, message));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn region(&mut self, region: Region) -> Parsed<()> {
        self.lexer.expect("{")?;
        let outer = core::mem::replace(&mut self.editor.at, region);
        while self.lexer.next.text != "}" {
            self.nested(Self::statement)?;
        }
        self.editor.span = self.lexer.advance().span;
        self.end_implicitly();
        self.editor.at = outer;
        Ok(())
    }

    /// An exit that goes on to whatever comes next may be left out.
    fn end_implicitly(&mut self) {
        let editor = &mut self.editor;
        let last = editor.regions[editor.at].insts.last();
        if last.is_some_and(|&last| matches!(editor.insts[last].kind, Kind::Exit(_))) {
            return;
        }
        let exit = match self.around.last().map(|&construct| &editor.insts[construct]) {
            None => Exit::Return,
            Some(data) if data.kind != Kind::Loop => Exit::from(data.kind),
            Some(data) if data.regions[0] == editor.at => Exit::Continue,
            Some(_) => Exit::NextIteration,
        };
        editor.exit(exit, &[]);
    }

    fn statement(&mut self) -> Parsed<()> {
        if self.lexer.eat("var") {
            let name = name(self.lexer, '$')?;
            let (ty, initial) = type_and_initial(self.lexer)?;
            if !self.around.is_empty() {
                let message = "a variable is declared outside every `if`, `switch` and `loop`";
                return Err(Diagnostic::error(name.span, message));
            }
            let var = self.editor.add_local(name.text, ty, initial);
            return define(&mut self.symbols.vars, name, var);
        }
        let mut bindings = Vec::new();
        if self.lexer.next.text.starts_with('%') {
            bindings = self.separated(|parser| {
                let name = name(parser.lexer, '%')?;
                Ok((name, parser.lexer.eat(":").then(|| ty(parser.lexer)).transpose()?))
            })?;
            self.lexer.expect("=")?;
        }
        let keyword = self.lexer.next;
        let results = match keyword.text {
            "if" | "switch" | "loop" => self.construct(&bindings)?,
            _ => self.instruction()?,
        };
        if results.len() != bindings.len() {
            let (has, named) = (results.len(), bindings.len());
            let message = format!("this `{}` has {has} results, not {named}", keyword.text);
            return Err(Diagnostic::error(keyword.span, message));
        }
        for ((name, written), result) in bindings.into_iter().zip(results) {
            self.check_type(name, result, written.unwrap_or(self.editor.ty(result)))?;
            self.bind(name, result)?;
        }
        Ok(())
    }

    fn construct(&mut self, bindings: &[Binding]) -> Parsed<Values> {
        let keyword = self.lexer.advance();
        let (first, mut args) = (self.editor.new_region(), Values::new());
        let kind = match keyword.text {
            "if" => Kind::If,
            "switch" => Kind::Switch,
            _ => Kind::Loop,
        };
        if kind != Kind::Loop {
            let ty = if kind == Kind::If { Type::BOOL } else { ty(self.lexer)? };
            args.push(self.operand(ty)?);
        } else if self.lexer.eat("(") {
            self.params(first, Some(&mut args))?;
        }
        self.editor.span = keyword.span;
        let inst = self.editor.push(kind, &args);
        self.editor.insts[inst].regions.push(first);
        for &(name, ty) in bindings {
            let message = || format!("write this result's type, as in `{}: i32`", name.text);
            self.editor
                .add_result(inst, ty.ok_or_else(|| Diagnostic::error(name.span, message()))?);
        }
        if kind == Kind::Loop && self.lexer.eat("continuing") {
            let continuing = self.add_region(inst);
            self.lexer.expect("(")?;
            self.params(continuing, None)?;
        }
        self.around.push(inst);
        match kind {
            Kind::Switch => self.arms(inst, first)?,
            _ => self.two_regions(inst, first)?,
        }
        self.around.pop();
        Ok(self.editor.insts[inst].results.clone())
    }

    fn add_region(&mut self, inst: Inst) -> Region {
        let region = self.editor.new_region();
        self.editor.insts[inst].regions.push(region);
        region
    }

    fn two_regions(&mut self, inst: Inst, first: Region) -> Parsed<()> {
        self.region(first)?;
        if self.editor.insts[inst].kind == Kind::If {
            let otherwise = self.add_region(inst);
            if self.lexer.eat("else") {
                return self.region(otherwise);
            }
            let outer = core::mem::replace(&mut self.editor.at, otherwise);
            self.end_implicitly();
            self.editor.at = outer;
        } else if self.lexer.eat("continuing") {
            let declared = self.editor.insts[inst].regions.get(1).copied();
            let continuing = declared.unwrap_or_else(|| self.add_region(inst));
            self.region(continuing)?;
        } else if self.editor.insts[inst].regions.len() > 1 {
            return Err(self.lexer.expected("`continuing`"));
        }
        Ok(())
    }

    fn arms(&mut self, inst: Inst, mut arm: Region) -> Parsed<()> {
        let ty = self.editor.ty(self.editor.insts[inst].args[0]);
        self.lexer.expect("{")?;
        while self.lexer.eat("case") {
            let cases = self.separated(|parser| Ok(literal(parser.lexer, ty)? as u32))?;
            self.editor.regions[arm].cases = cases;
            self.region(arm)?;
            arm = self.add_region(inst);
        }
        self.lexer.expect("default")?;
        self.region(arm)?;
        self.lexer.expect("}")
    }

    fn instruction(&mut self) -> Parsed<Values> {
        let keyword = self.lexer.next;
        let exit = Exit::ALL.into_iter().find(|exit| exit.name() == keyword.text);
        let op = Op::ALL.iter().find(|op| op.name() == keyword.text);
        let others = ["load", "store", "call", "trap_if", "lane"];
        if exit.is_none() && op.is_none() && !others.contains(&keyword.text) {
            return Err(self.lexer.expected("an instruction"));
        }
        self.lexer.advance();
        let (kind, args, results) = match (keyword.text, exit, op) {
            (_, Some(exit), _) => (Kind::Exit(exit), self.exit_operands(exit)?, Vec::new()),
            (_, _, Some(&op)) => self.operation(op)?,
            ("load" | "store", ..) => self.access(keyword.text == "store")?,
            ("call", ..) => self.call()?,
            ("trap_if", ..) => {
                let condition = self.operands(&[Type::BOOL])?;
                self.lexer.expect(",")?;
                let trap = Trap::new(self.lexer.read("a message in quotes", unquote)?);
                (Kind::TrapIf(self.editor.module.traps.push(trap)), condition, Vec::new())
            }
            _ => (Kind::Lane, Values::new(), [Type::WORD].into()),
        };
        self.editor.span = keyword.span;
        Ok(self.editor.emit(kind, &args, &results))
    }

    fn exit_operands(&mut self, exit: Exit) -> Parsed<Values> {
        if self.lexer.next.starts_line || self.lexer.next.text == "}" {
            return Ok(Values::new());
        }
        let types = match self.editor.target(exit, &self.around) {
            Some(target) => self.editor.types(self.editor.receivers(exit, target)),
            None if exit == Exit::Return => self.editor.results.clone(),
            None => {
                return Err(self.lexer.expected("no operand, as there is no construct to leave"));
            }
        };
        self.operands(&types)
    }

    fn operation(&mut self, op: Op) -> Parsed<(Kind, Values, Vec<Type>)> {
        let is_float = matches!(op.form(), Form::Float | Form::FloatTest);
        let from = if is_float { Type::Float } else { ty(self.lexer)? };
        let first = if op == Op::Select { Type::BOOL } else { from };
        let args = self.operands(&[first, from, from][..op.arity()])?;
        let mut to = op.result(from);
        if op.form() == Form::Conversion {
            self.lexer.expect("to")?;
            to = ty(self.lexer)?;
        }
        Ok((Kind::Pure(op), args, [to].into()))
    }

    fn access(&mut self, is_store: bool) -> Parsed<(Kind, Values, Vec<Type>)> {
        let sigil = if self.lexer.next.text.starts_with('@') { '@' } else { '$' };
        let var = look_up(&self.symbols.vars, name(self.lexer, sigil)?)?;
        let (ty, mut args) = (self.editor.module.vars[var].ty, Values::new());
        if self.editor.module.vars[var].storage.is_indexed() {
            self.lexer.expect("[")?;
            args.push(self.operand(Type::WORD)?);
            self.lexer.expect("]")?;
        }
        if !is_store {
            return Ok((Kind::Load(var), args, [ty].into()));
        }
        self.lexer.expect(",")?;
        args.push(self.operand(ty)?);
        Ok((Kind::Store(var), args, Vec::new()))
    }

    fn call(&mut self) -> Parsed<(Kind, Values, Vec<Type>)> {
        let id = look_up(&self.symbols.functions, name(self.lexer, '@')?)?;
        let callee = &self.editor.module.functions[id];
        let (params, results) = (callee.types(callee.params()), callee.results.clone());
        self.lexer.expect("(")?;
        let args = self.operands(&params)?;
        self.lexer.expect(")")?;
        Ok((Kind::Call(id), args, results))
    }

    fn operands(&mut self, types: &[Type]) -> Parsed<Values> {
        let mut values = Values::new();
        for &ty in types {
            if !values.is_empty() {
                self.lexer.expect(",")?;
            }
            values.push(self.operand(ty)?);
        }
        Ok(values)
    }

    /// A name, a literal, or an instruction in parentheses.
    fn operand(&mut self, ty: Type) -> Parsed<Value> {
        let start = self.lexer.next;
        let value = if start.text.starts_with('%') {
            look_up(&self.values, self.lexer.advance())?
        } else if self.lexer.eat("(") {
            let [value] = self.nested(Self::instruction)?[..] else {
                return Err(Diagnostic::error(start.span, "this must have exactly one result"));
            };
            self.lexer.expect(")")?;
            value
        } else {
            let bits = (!self.lexer.eat("undef")).then(|| literal(self.lexer, ty)).transpose()?;
            self.editor.literal(ty, bits)
        };
        self.check_type(start, value, ty)?;
        Ok(value)
    }

    fn check_type(&self, token: Token, value: Value, wanted: Type) -> Parsed<()> {
        match self.editor.ty(value) {
            found if found == wanted => Ok(()),
            found => {
                let message =
                    format!("expected a value of type `{wanted}`, found one of `{found}`");
                Err(Diagnostic::error(token.span, message))
            }
        }
    }
}
