//! What all versions of a module share: strings, types and Swift declarations.

use alloc::{
    boxed::Box,
    rc::{Rc, Weak},
};

use crate::{
    Symbol,
    decls::Declarations,
    interner::Interner,
    types::{Type, TypeTable},
};

/// It only ever grows, and does so through shared references, so passes and the interpreter can
/// make new types while earlier snapshots of the module stay valid.
///
/// Questions about types are methods of the context; they are defined in [`crate::types`].
pub struct Context {
    symbols: Interner<Box<str>>,
    pub(crate) types: TypeTable,
    pub(crate) decls: Declarations,
    pub(crate) this: Weak<Self>,
}

impl Context {
    pub(crate) fn new() -> Rc<Self> {
        let context = Rc::new_cyclic(|this| Self {
            this: Weak::clone(this),
            symbols: Interner::with_capacity(1024),
            types: TypeTable::default(),
            decls: Declarations::default(),
        });
        for text in Symbol::KNOWN {
            context.symbol(text);
        }
        for kind in Type::known() {
            context.intern(kind);
        }
        context
    }

    pub fn symbol(&self, text: &str) -> Symbol {
        let hash = self.symbols.hash(text);
        let known = self.symbols.find(hash, |other| **other == *text);
        Symbol(known.unwrap_or_else(|| self.symbols.insert(hash, text.into())))
    }

    pub fn text(&self, symbol: Symbol) -> &str {
        self.symbols.get(symbol.0)
    }
}
