//! Function types, and the tuples that begin like them.

use alloc::{boxed::Box, vec::Vec};

use super::{Parser, cursor::Result};
use crate::{
    Symbol,
    types::{
        Attribute, Convention, FunctionType, Generics, Parameter, Pattern, Role, TupleElement,
        Type, TypeKind,
    },
};

/// Attributes that qualify a parameter or a result, rather than its type.
const PARAMETER_ATTRIBUTES: &[&str] = &[
    "@sil_sending",
    "@sil_isolated",
    "@sil_implicit_leading_param",
    "@sil_transferring",
    "@noDerivative",
    "@lifetime",
    "@_lifetime",
    "@_addressable",
];

impl Parser<'_, '_> {
    pub(super) fn at_pattern(&self) -> bool {
        self.cursor.peek() == b'@' && self.cursor.word_at(1) == "substituted"
    }

    /// A function type, which takes its own attributes out of the list, or else a tuple.
    pub(super) fn parenthesized_type(
        &mut self,
        attributes: &mut Vec<Attribute>,
        generics: Generics,
    ) -> Result<Type> {
        let outer_scope = self.generic_scope.len();
        let mut pattern_generics = None;
        if self.at_pattern() {
            self.cursor.marked_word();
            pattern_generics = Some(self.generics()?);
        }
        self.cursor.expect(b'(')?;
        let params = self.list(b')', Self::parameter)?;
        if !self.at_arrow() && generics.is_empty() && pattern_generics.is_none() {
            return self.tuple_from(params);
        }

        let mut function = self.function_from(params)?;
        self.generic_scope.truncate(outer_scope);
        if let Some(generics) = pattern_generics {
            self.cursor.expect_word("for")?;
            function.pattern = Some(Pattern { generics, arguments: self.generic_arguments()? });
        }
        let wraps = |it: &Attribute| matches!(it.name, Symbol::BLOCK_STORAGE | Symbol::MOVE_ONLY);
        let own = attributes.iter().rposition(wraps).map_or(0, |last| last + 1);
        function.attributes = attributes.split_off(own).into();
        function.generics = generics;
        self.make_type(TypeKind::Function(Box::new(function)))
    }

    fn at_arrow(&self) -> bool {
        self.cursor.rest().starts_with("->") || self.at_effect()
    }

    fn at_effect(&self) -> bool {
        matches!(self.cursor.peek(), b'a' | b't' | b'r')
            && matches!(self.cursor.peek_word(), "async" | "throws" | "rethrows")
            && !self.cursor.is_on_new_line()
    }

    fn tuple_from(&mut self, elements: Vec<Parameter>) -> Result<Type> {
        let element = |it: Parameter| TupleElement { label: it.label, ty: it.ty };
        let tuple = self.tuple_type(elements.into_iter().map(element).collect())?;
        let suffixed = self.suffixed_type(tuple)?;
        self.composition_from(suffixed)
    }

    /// All that follows the parameters.
    fn function_from(&mut self, params: Vec<Parameter>) -> Result<FunctionType> {
        let mut effects = Vec::new();
        while self.at_effect() {
            let name = self.cx.symbol(self.cursor.word("an effect")?);
            let has_type = self.cursor.peek() == b'(';
            let argument = if has_type { Some(self.bracketed_symbol()?) } else { None };
            effects.push(Attribute { name, argument });
        }
        if !self.cursor.eat_text("->") {
            return self.cursor.expected("`->`");
        }
        let mut result_attributes = Vec::new();
        while self.cursor.peek() == b'@' && self.cursor.word_at(1).ends_with("lifetime") {
            result_attributes.push(self.attribute()?);
        }
        Ok(FunctionType {
            params: params.into(),
            effects: effects.into(),
            result_attributes: result_attributes.into(),
            results: self.nested(Self::results)?.into(),
            ..FunctionType::default()
        })
    }

    fn results(&mut self) -> Result<Vec<Parameter>> {
        if !self.cursor.eat(b'(') {
            return Ok([self.unlabelled_parameter()?].into());
        }
        let listed = self.list(b')', Self::parameter)?;
        let only = if self.at_arrow() {
            let function = self.function_from(listed)?;
            self.make_type(TypeKind::Function(Box::new(function)))?
        } else if self.cursor.is_adjacent() && b"?!.".contains(&self.cursor.peek())
            || matches!(listed[..], [Parameter { label: Some(_), .. }])
        {
            self.tuple_from(listed)?
        } else {
            return Ok(listed);
        };
        Ok([Parameter::new(Convention::Unowned, only)].into())
    }

    fn parameter(&mut self) -> Result<Parameter> {
        let label = self.cursor.attempt(|cursor| {
            let label = cursor.peek_word().chars().next().map(|_| cursor.peek_word());
            let label = match label {
                Some(label) => cursor.advance(label.len()),
                None if cursor.peek() == b'`' => cursor.identifier("a label").ok()?,
                None => return None,
            };
            // `_ name:` has a second name, which is no part of the type.
            cursor.advance(if label == "_" { cursor.peek_word().len() } else { 0 });
            cursor.eat(b':').then_some(label)
        });
        let label = label.map(|label| self.cx.symbol(label));
        let parameter = Parameter { label, ..self.unlabelled_parameter()? };
        // An enum's payload may have a default value.
        if self.cursor.peek() == b'=' {
            while !matches!(self.cursor.peek(), b',' | b')') && !self.cursor.is_done() {
                self.cursor.skip_group()?;
            }
        }
        Ok(parameter)
    }

    fn unlabelled_parameter(&mut self) -> Result<Parameter> {
        let (mut role, mut convention, mut attributes) =
            (Role::Plain, Convention::Unowned, Vec::new());
        while self.cursor.peek() == b'@' {
            let name = &self.cursor.rest()[..=self.cursor.word_at(1).len()];
            (role, convention) = match (name, Convention::from_name(name)) {
                (_, Some(convention)) => (role, convention),
                ("@yields", _) => (Role::Yield, convention),
                ("@error", _) => (Role::Error, Convention::Owned),
                ("@error_indirect", _) => (Role::Error, Convention::Out),
                ("@error_unowned", _) => (Role::Error, Convention::Unowned),
                _ if PARAMETER_ATTRIBUTES.contains(&name) => {
                    attributes.push(self.attribute()?);
                    continue;
                }
                _ => break,
            };
            self.cursor.advance(name.len());
        }
        Ok(Parameter {
            role,
            convention,
            ty: self.ty()?,
            label: None,
            attributes: attributes.into(),
        })
    }
}
