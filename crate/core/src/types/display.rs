//! Spelling types as swiftc does.

use alloc::{format, string::String};
use core::fmt::Write;

use super::{
    Attribute, BoxType, BuiltinType, Convention, FunctionType, Generics, Parameter, Relation, Role,
    Sugar, TupleElement, Type, TypeKind,
};
use crate::{Context, Symbol};

impl Context {
    /// The type without `$` or `*`: `Array<Int>`. An unknown type is `_`.
    pub fn type_text(&self, ty: Type) -> &str {
        self.entry(ty).text.get_or_init(|| {
            let mut writer = TypeWriter { cx: self, out: String::new() };
            writer.kind(self.kind(ty));
            writer.out.into()
        })
    }

    /// The type as SIL writes it: `$Int` or `$*Int`.
    pub fn sil_type_text(&self, ty: Type) -> String {
        format!("${}{}", if ty.is_address() { "*" } else { "" }, self.type_text(ty))
    }

    pub fn generics_text(&self, generics: &Generics) -> String {
        let mut writer = TypeWriter { cx: self, out: String::new() };
        writer.generics(generics);
        writer.out
    }
}

struct TypeWriter<'a> {
    cx: &'a Context,
    out: String,
}

impl TypeWriter<'_> {
    fn text(&mut self, text: &str) -> &mut Self {
        self.out.push_str(text);
        self
    }

    fn number(&mut self, number: impl Into<i64>) -> &mut Self {
        let _ = write!(self.out, "{}", number.into());
        self
    }

    fn symbol(&mut self, symbol: Symbol) -> &mut Self {
        self.text(self.cx.text(symbol))
    }

    fn ty(&mut self, ty: Type) -> &mut Self {
        self.text(self.cx.type_text(ty))
    }

    fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        separator: &str,
        mut write: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        for (index, item) in items.into_iter().enumerate() {
            write(self.text(if index == 0 { "" } else { separator }), item);
        }
        self
    }

    fn types(&mut self, types: &[Type]) -> &mut Self {
        self.list(types.iter().copied(), ", ", Self::ty)
    }

    /// A type in front of `.` or `?`.
    fn operand(&mut self, ty: Type) -> &mut Self {
        match self.cx.kind(ty) {
            TypeKind::Function(_)
            | TypeKind::Prefixed(..)
            | TypeKind::Composition(_)
            | TypeKind::Opened { .. } => self.text("(").ty(ty).text(")"),
            _ => self.ty(ty),
        }
    }

    fn kind(&mut self, kind: &TypeKind) -> &mut Self {
        match kind {
            TypeKind::Unknown => self.text("_"),
            TypeKind::Builtin(builtin) => self.text("Builtin.").builtin(*builtin),
            TypeKind::Named { parent, name, arguments } => {
                if let Some(parent) = parent {
                    self.operand(*parent).text(".");
                }
                self.symbol(*name);
                if arguments.is_empty() { self } else { self.text("<").types(arguments).text(">") }
            }
            TypeKind::Param(name) => self.symbol(*name),
            TypeKind::Member { base, name } => self.operand(*base).text(".").symbol(*name),
            TypeKind::Tuple(elements) => self.tuple(elements),
            TypeKind::Function(function) => self.function(function),
            TypeKind::Metatype(instance) => self.operand(*instance).text(".Type"),
            TypeKind::ProtocolMetatype(instance) => self.operand(*instance).text(".Protocol"),
            TypeKind::Prefixed(prefix, inner) => self.attributes(&[*prefix]).ty(*inner),
            TypeKind::Composition(members) => self.list(members.iter().copied(), " & ", Self::ty),
            TypeKind::Opened { id, existential, spells_self } => {
                self.text("@opened(\"").symbol(*id);
                match spells_self {
                    true => self.text("\", ").ty(*existential).text(") Self"),
                    false => self.text("\") ").ty(*existential),
                }
            }
            TypeKind::Box(layout) => self.boxed(layout),
            TypeKind::Pack(elements) => self.text("Pack{").types(elements).text("}"),
            TypeKind::Integer(value) => self.number(*value),
            TypeKind::Sugar(Sugar::Optional(wrapped)) => self.operand(*wrapped).text("?"),
            TypeKind::Sugar(Sugar::Array(element)) => self.text("[").ty(*element).text("]"),
            TypeKind::Sugar(Sugar::Dictionary(key, value)) => {
                self.text("[").ty(*key).text(" : ").ty(*value).text("]")
            }
        }
    }

    fn builtin(&mut self, builtin: BuiltinType) -> &mut Self {
        match builtin {
            BuiltinType::Int(bits) => self.text("Int").number(bits),
            BuiltinType::Word => self.text("Word"),
            BuiltinType::IntLiteral => self.text("IntLiteral"),
            BuiltinType::Float(bits) => self.text("FPIEEE").number(bits),
            BuiltinType::Vector { lanes, element } => {
                let element = self.cx.type_text(element).trim_start_matches("Builtin.");
                self.text("Vec").number(lanes).text("x").text(element)
            }
            BuiltinType::RawPointer => self.text("RawPointer"),
            BuiltinType::NativeObject => self.text("NativeObject"),
            BuiltinType::BridgeObject => self.text("BridgeObject"),
            BuiltinType::Token => self.text("SILToken"),
            BuiltinType::FixedArray { count, element } => {
                self.text("FixedArray<").types(&[count, element]).text(">")
            }
            BuiltinType::Other(name) => self.symbol(name),
        }
    }

    fn label(&mut self, label: Option<Symbol>) -> &mut Self {
        match label {
            Some(label) => self.symbol(label).text(": "),
            None => self,
        }
    }

    fn tuple(&mut self, elements: &[TupleElement]) -> &mut Self {
        self.text("(");
        // Without a label, one element in parentheses would be no tuple.
        if let [TupleElement { label: None, ty }] = elements
            && !self.cx.is_expansion(*ty)
        {
            self.text("_: ");
        }
        self.list(elements, ", ", |this, element| this.label(element.label).ty(element.ty))
            .text(")")
    }

    fn attributes(&mut self, attributes: &[Attribute]) -> &mut Self {
        for attribute in attributes {
            self.symbol(attribute.name);
            if let Some(argument) = attribute.argument {
                self.text("(").symbol(argument).text(")");
            }
            self.text(if attribute.name == Symbol::INVERSE { "" } else { " " });
        }
        self
    }

    fn function(&mut self, function: &FunctionType) -> &mut Self {
        self.attributes(&function.attributes);
        if !function.generics.is_empty() {
            self.generics(&function.generics).text(" ");
        }
        if let Some(pattern) = &function.pattern {
            self.text("@substituted ").generics(&pattern.generics).text(" ");
        }
        self.text("(").list(&function.params, ", ", Self::parameter).text(") ");
        self.attributes(&function.effects).text("-> ").attributes(&function.result_attributes);
        match &function.results[..] {
            [only] if !self.needs_parentheses(only) => self.parameter(only),
            results => self.text("(").list(results, ", ", Self::parameter).text(")"),
        };
        match &function.pattern {
            Some(pattern) => self.text(" for <").types(&pattern.arguments).text(">"),
            None => self,
        }
    }

    /// Whether a function's only result would otherwise read as several.
    fn needs_parentheses(&self, result: &Parameter) -> bool {
        let is_bare = result.role == Role::Plain && result.convention == Convention::Unowned;
        result.label.is_some() || is_bare && matches!(self.cx.kind(result.ty), TypeKind::Tuple(_))
    }

    fn parameter(&mut self, parameter: &Parameter) -> &mut Self {
        self.label(parameter.label).attributes(&parameter.attributes);
        self.text(if parameter.role == Role::Yield { "@yields " } else { "" });
        match (parameter.role, parameter.convention) {
            (Role::Error, Convention::Out) => self.text("@error_indirect "),
            (Role::Error, Convention::Unowned) => self.text("@error_unowned "),
            (Role::Error, _) => self.text("@error "),
            (_, Convention::Unowned) => self,
            (_, convention) => self.text(convention.name()).text(" "),
        };
        self.ty(parameter.ty)
    }

    fn generics(&mut self, generics: &Generics) -> &mut Self {
        for level in generics.params.chunk_by(|left, right| left.depth == right.depth) {
            self.text("<").list(level, ", ", |this, param| match param.value_type {
                Some(ty) => this.text("let ").symbol(param.name).text(" : ").ty(ty),
                None => this.text(if param.is_pack { "each " } else { "" }).symbol(param.name),
            });
            let requirements = generics.requirements.iter().filter(|it| it.depth == level[0].depth);
            for (index, requirement) in requirements.enumerate() {
                let relation = if requirement.relation == Relation::Same { " == " } else { " : " };
                self.text(if index == 0 { " where " } else { ", " });
                self.ty(requirement.subject).text(relation).ty(requirement.constraint);
            }
            self.text(">");
        }
        self
    }

    fn boxed(&mut self, layout: &BoxType) -> &mut Self {
        if let Some(pattern) = &layout.pattern {
            self.generics(&pattern.generics).text(" ");
        }
        self.text("{").list(&layout.fields, ",", |this, field| {
            this.text(if field.mutable { " var " } else { " let " }).ty(field.ty)
        });
        self.text(" }");
        match &layout.pattern {
            Some(pattern) => self.text(" <").types(&pattern.arguments).text(">"),
            None => self,
        }
    }
}
