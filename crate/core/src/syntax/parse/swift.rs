//! Swift declarations. It takes what gives layouts and conformances, and skips the rest.

use alloc::{format, vec::Vec};

use super::{
    Parser,
    cursor::{Result, fail},
};
use crate::{
    Symbol,
    decls::{Alias, Nominal, NominalKind, StoredMember},
    diagnostic::Span,
    types::{Generics, Type, TypeKind},
};

const MODIFIERS: &[&str] = &[
    "public",
    "private",
    "fileprivate",
    "internal",
    "package",
    "open",
    "final",
    "static",
    "indirect",
    "weak",
    "unowned",
    "lazy",
    "override",
    "required",
    "convenience",
    "dynamic",
    "optional",
    "mutating",
    "nonmutating",
    "prefix",
    "postfix",
    "infix",
    "nonisolated",
    "isolated",
    "distributed",
    "consuming",
    "borrowing",
    "__consuming",
    "_const",
];

/// Declarations that say nothing about types.
const SKIPPED: &[&str] = &[
    "import",
    "func",
    "init",
    "subscript",
    "operator",
    "precedencegroup",
    "macro",
    "associatedtype",
    "using",
];

#[derive(Default)]
struct Modifiers {
    has_storage: bool,
    is_static: bool,
    is_indirect: bool,
    /// `@sil_weak` or its kin.
    reference_storage: Option<Symbol>,
}

/// What the body of a type declares.
#[derive(Default)]
pub(super) struct Members {
    stored: Vec<StoredMember>,
    has_deinit: bool,
}

impl Parser<'_, '_> {
    /// One declaration, inside the type with the path `scope` if there is one.
    pub(super) fn swift_declaration(
        &mut self,
        scope: Option<Type>,
        members: &mut Members,
    ) -> Result<()> {
        let modifiers = self.modifiers()?;
        let keyword = self.cursor.peek_word();
        if let Some(kind) = NominalKind::from_name(keyword) {
            return self.nested(|this| this.nominal(kind, scope, modifiers.is_indirect));
        }
        match keyword {
            "extension" => return self.nested(Self::extension),
            "typealias" => self.alias(scope)?,
            "var" | "let" => self.properties(&modifiers, members)?,
            "case" => self.cases(modifiers.is_indirect, members)?,
            "deinit" => members.has_deinit = true,
            _ if SKIPPED.contains(&keyword) || scope.is_some() || self.cursor.peek() == b'#' => {}
            _ => {
                let found = self.cursor.next_excerpt();
                let message = format!("expected SIL or a Swift declaration, found `{found}`");
                return fail(self.cursor.next_span(), message);
            }
        }
        let is_untouched = !matches!(keyword, "typealias" | "var" | "let" | "case");
        if is_untouched && self.cursor.peek() != b'}' {
            self.cursor.skip_group()?;
        }
        self.skip_declaration(|_| false)?;
        self.cursor.eat(b';');
        Ok(())
    }

    fn modifiers(&mut self) -> Result<Modifiers> {
        let mut found = Modifiers::default();
        loop {
            let word = match self.cursor.peek_word() {
                "" if self.cursor.peek() == b'@' => self.cursor.marked_word(),
                word if MODIFIERS.contains(&word) || self.at_class_member() => {
                    self.cursor.advance(word.len())
                }
                _ => return Ok(found),
            };
            self.skip_attribute_name()?;
            let has_argument = self.cursor.is_adjacent() && self.cursor.peek() == b'(';
            let argument = if has_argument { self.cursor.bracketed()? } else { "" };
            match (word, argument) {
                ("@_hasStorage" | "@sil_stored", _) => found.has_storage = true,
                ("static" | "class", _) => found.is_static = true,
                ("indirect", _) => found.is_indirect = true,
                ("weak", _) => found.reference_storage = Some(Symbol::SIL_WEAK),
                ("unowned", "unsafe") => found.reference_storage = Some(Symbol::SIL_UNMANAGED),
                ("unowned", _) => found.reference_storage = Some(Symbol::SIL_UNOWNED),
                _ => {}
            }
        }
    }

    /// The rest of a property wrapper's name, as in `@demo.Clamped<Int>`.
    fn skip_attribute_name(&mut self) -> Result<()> {
        if self.cursor.is_adjacent() && self.cursor.eat(b'.') {
            self.ty()?;
        } else if self.cursor.is_adjacent() {
            self.generic_arguments()?;
        }
        Ok(())
    }

    /// `class var` or `class func`, where `class` means `static`.
    fn at_class_member(&self) -> bool {
        let mut ahead = self.cursor;
        ahead.eat_word("class") && {
            let next = ahead.peek_word();
            matches!(next, "var" | "let" | "func" | "subscript") || MODIFIERS.contains(&next)
        }
    }

    /// Skips to the end of a declaration, or to a byte that `stop` accepts outside any brackets.
    fn skip_declaration(&mut self, stop: impl Fn(u8) -> bool) -> Result<()> {
        loop {
            let next = self.cursor.peek();
            let continues = b"{-,:=".contains(&next)
                || matches!(self.cursor.peek_word(), "where" | "throws" | "rethrows")
                || self.cursor.text_from(0).ends_with([',', ':']);
            let has_ended = self.cursor.is_on_new_line() && !continues;
            if has_ended || self.cursor.is_done() || next == b'}' || next == b';' || stop(next) {
                return Ok(());
            }
            self.cursor.skip_group()?;
        }
    }

    fn nominal(&mut self, kind: NominalKind, scope: Option<Type>, is_indirect: bool) -> Result<()> {
        self.cursor.skip_token();
        let start = self.cursor.position();
        let name = self.cx.symbol(self.cursor.identifier("a name")?);
        let span = if self.is_users_text { self.cursor.span_from(start) } else { Span::default() };
        let path = self.make_type(TypeKind::Named { parent: scope, name, arguments: [].into() })?;

        // Members name the parameters like any type; `Context::resolve_in` tells them apart.
        let outer_scope = self.generic_scope.len();
        let generics = self.generics()?;
        self.generic_scope.truncate(outer_scope);
        let generics = if kind == NominalKind::Protocol { Generics::default() } else { generics };
        let inherits = self.inheritance()?;

        let Members { stored: mut members, has_deinit } = self.members(path)?;
        members.retain(|_| kind != NominalKind::Protocol);
        members.iter_mut().for_each(|member| member.is_indirect |= is_indirect);
        self.cx.decls.declare(Nominal {
            kind,
            path,
            generics,
            inherits,
            members,
            has_deinit,
            span,
        });
        Ok(())
    }

    fn extension(&mut self) -> Result<()> {
        self.cursor.skip_token();
        let extended = self.ty()?;
        let path = self.cx.path(extended).unwrap_or(extended);
        for protocol in self.inheritance()? {
            self.cx.decls.declare_conformance(path, protocol);
        }
        self.members(path).map(drop)
    }

    /// The list behind `:`, and what a `where` clause requires of `Self`.
    fn inheritance(&mut self) -> Result<Vec<Type>> {
        let mut inherits = Vec::new();
        let mut more = self.cursor.eat(b':');
        while more {
            while self.cursor.peek() == b'@' || self.cursor.peek_word() == "nonisolated" {
                self.cursor.marked_word();
            }
            inherits.push(match self.cursor.eat_word("class") {
                true => self.cx.named_type(Symbol::ANY_OBJECT, &[]),
                false => self.ty()?,
            });
            more = self.cursor.eat(b',');
        }
        let mut requirements = Vec::new();
        self.where_clause(0, &mut requirements)?;
        let on_self = requirements.iter().filter(|it| self.cx.type_text(it.subject) == "Self");
        inherits.extend(on_self.map(|requirement| requirement.constraint));
        Ok(inherits)
    }

    fn members(&mut self, path: Type) -> Result<Members> {
        let opening = self.cursor.next_span();
        self.cursor.expect(b'{')?;
        let mut members = Members::default();
        while !self.cursor.eat(b'}') {
            if self.cursor.is_done() || self.at_sil_item() {
                return fail(opening, "this brace is never closed");
            }
            self.swift_declaration(Some(path), &mut members)?;
        }
        self.cursor.eat(b';');
        Ok(members)
    }

    fn alias(&mut self, scope: Option<Type>) -> Result<()> {
        self.cursor.skip_token();
        let name = self.cx.symbol(self.cursor.identifier("a name")?);
        if scope.is_none() {
            self.cx.introduce(name);
        }
        let outer_scope = self.generic_scope.len();
        let generics = self.generics()?;
        self.cursor.expect(b'=')?;
        let ty = self.type_if_readable();
        self.generic_scope.truncate(outer_scope);
        // The standard library prints `typealias AnyObject = AnyObject`, which says nothing.
        if ty != self.cx.named_type(name, &[]) || scope.is_some() {
            self.cx.decls.declare_alias(scope, name, Alias { generics, ty, conformer: None });
        }
        Ok(())
    }

    /// Swift's syntax grows. A type that this parser cannot read is unknown, not an error.
    fn type_if_readable(&mut self) -> Type {
        let before = self.cursor;
        self.ty().unwrap_or_else(|_| {
            self.cursor = before;
            Type::UNKNOWN
        })
    }

    /// `var a, b: Int, c = 0`.
    fn properties(&mut self, modifiers: &Modifiers, members: &mut Members) -> Result<()> {
        let is_let = self.cursor.peek_word() == "let";
        self.cursor.skip_token();
        let mut names = Vec::new();
        while let Ok(name) = self.cursor.identifier("a name") {
            names.push(self.cx.symbol(name));
            if self.cursor.eat(b',') {
                continue;
            }
            let mut ty =
                if self.cursor.eat(b':') { self.type_if_readable() } else { Type::UNKNOWN };
            if let (Some(storage), false) =
                (modifiers.reference_storage, self.cx.unprefixed(ty) != ty)
            {
                ty = self.cx.prefixed_type(storage, ty);
            }
            let mut accessors = self.cursor;
            let is_computed = accessors.eat(b'{') && !accessors.peek_word().ends_with("Set");
            if !modifiers.is_static && (modifiers.has_storage || !is_computed) {
                let stored = |name| StoredMember { name, ty: Some(ty), is_let, is_indirect: false };
                members.stored.extend(names.iter().copied().map(stored));
            }
            names.clear();
            self.skip_declaration(|next| next == b',')?;
            if !self.cursor.eat(b',') {
                break;
            }
        }
        Ok(())
    }

    /// `case a, b(Int), c = 3`.
    fn cases(&mut self, is_indirect: bool, members: &mut Members) -> Result<()> {
        self.cursor.skip_token();
        loop {
            let name = self.cx.symbol(self.cursor.identifier("the name of a case")?);
            let ty = (self.cursor.peek() == b'(').then(|| self.type_if_readable());
            members.stored.push(StoredMember { name, ty, is_let: false, is_indirect });
            self.skip_declaration(|next| next == b',')?;
            if !self.cursor.eat(b',') {
                return Ok(());
            }
        }
    }
}
