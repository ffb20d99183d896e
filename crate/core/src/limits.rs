//! Limits on input. Each is far above what a compiler emits, and keeps time, memory and the stack
//! bounded.

/// The bytes of one SIL text. The standard library has 60 million.
pub const TEXT_BYTES: usize = 256 << 20;

/// How deep a type, or a Swift declaration, may nest.
pub const TYPE_DEPTH: u32 = 128;

/// The nodes of one type, written out as a tree.
pub const TYPE_SIZE: u32 = 1 << 16;

/// The digits of an integer literal. `Builtin.Int2048` needs 617.
pub const LITERAL_DIGITS: usize = 4096;

/// The errors that are reported for one text, by the parser and again by the verifier.
pub const DIAGNOSTICS: usize = 200;
