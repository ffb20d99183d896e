//! Interned strings.

/// A string of a [`Context`](crate::Context). Equal strings are equal symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(pub(crate) u32);

macro_rules! known_symbols {
    ($($name:ident = $text:literal,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position { $($name,)* }

        /// The symbols that every context starts with, so that code can match on them.
        impl Symbol {
            $(pub const $name: Self = Self(Position::$name as u32);)*
            pub(crate) const KNOWN: &[&str] = &[$($text,)*];
        }
    };
}

known_symbols! {
    EMPTY = "",

    ANY = "any",
    EACH = "each",
    INOUT = "inout",
    INVERSE = "~",
    LET = "let",
    REPEAT = "repeat",
    VAR = "var",

    ASYNC = "@async",
    BLOCK_STORAGE = "@block_storage",
    CALLEE_GUARANTEED = "@callee_guaranteed",
    CALLEE_OWNED = "@callee_owned",
    CONVENTION = "@convention",
    DYNAMIC_SELF = "@dynamic_self",
    MOVE_ONLY = "@moveOnly",
    NOESCAPE = "@noescape",
    OBJC_METATYPE = "@objc_metatype",
    OPAQUE_RETURN_TYPE = "@_opaqueReturnTypeOf",
    PACK_ELEMENT = "@pack_element",
    REBORROW = "@reborrow",
    SIL_UNMANAGED = "@sil_unmanaged",
    SIL_UNOWNED = "@sil_unowned",
    SIL_WEAK = "@sil_weak",
    THICK = "@thick",
    THIN = "@thin",
    YIELD_MANY = "@yield_many",
    YIELD_ONCE = "@yield_once",
    YIELD_ONCE_2 = "@yield_once_2",

    BLOCK_CONVENTION = "block",
    THICK_CONVENTION = "thick",

    ANY_TYPE = "Any",
    ANY_OBJECT = "AnyObject",
    ARRAY = "Array",
    COPYABLE = "Copyable",
    DICTIONARY = "Dictionary",
    ERROR = "Error",
    OPTIONAL = "Optional",
    SELF = "Self",
    SWIFT = "Swift",

    ENUMELT = "enumelt",
    NONE = "none",
    SOME = "some",
    VALUE = "_value",
}
