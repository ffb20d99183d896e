//! The functions that have no body in SIL because Swift's runtime or the C library provides them.

use alloc::string::String;

use crate::builtin::Operation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runtime {
    /// A function of the C library on floats.
    Math(Operation),
    /// Reports a failure and never returns. The `_assertionFailure` family takes a prefix and a
    /// message first.
    Fatal,
    /// A place for a debugger to stop, which does nothing.
    WillThrow,
    HasMallocSize,
    MallocSize,
    /// Allocates an array's storage for at least so many elements.
    AllocateArrayBuffer,
}

impl Runtime {
    pub fn of(symbol: &str) -> Option<Self> {
        const FATAL: [&str; 7] = [
            "$ss17_assertionFailure",
            "$ss18_fatalErrorMessage",
            "$ss27_diagnoseUnexpectedEnumCase",
            "$ss32_diagnoseUnexpectedEnumCaseValue",
            "_swift_stdlib_report",
            "swift_unexpectedError",
            "swift_errorInMain",
        ];
        Some(match symbol {
            "swift_willThrow" | "swift_willThrowTyped" | "swift_willThrowTypedImpl" => {
                Self::WillThrow
            }
            "_swift_stdlib_has_malloc_size" => Self::HasMallocSize,
            "_swift_stdlib_malloc_size" => Self::MallocSize,
            "$sSa28_allocateBufferUninitialized15minimumCapacitys016_ContiguousArrayB0VyxGSi_tFZ" => {
                Self::AllocateArrayBuffer
            }
            "abort" => Self::Fatal,
            _ if FATAL.iter().any(|prefix| symbol.starts_with(prefix)) => Self::Fatal,
            _ => Self::Math(Operation::of_c_function(symbol)?),
        })
    }
}

/// The text that a string literal or a `cond_fail`'s message stands for.
pub fn unescape(mut written: &str) -> String {
    let mut text = String::new();
    while let Some((plain, rest)) = written.split_once('\\') {
        text += plain;
        let mut letters = rest.chars();
        let escaped = match letters.next() {
            Some('u') => {
                let (code, rest) = letters.as_str().split_once('}').unwrap_or_default();
                letters = rest.chars();
                u32::from_str_radix(code.trim_start_matches('{'), 16).ok().and_then(char::from_u32)
            }
            Some('n') => Some('\n'),
            Some('r') => Some('\r'),
            Some('t') => Some('\t'),
            Some('0') => Some('\0'),
            other => other,
        };
        text.extend(escaped);
        written = letters.as_str();
    }
    text + written
}
