//! The functions that have no body in SIL because Swift's runtime or the C library provides them.

use alloc::string::String;

use crate::{builtin::Operation, mangling};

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
    Array(ArrayFunction),
}

/// All but the first are the library's own specializations for elements that are references.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArrayFunction {
    Allocate,
    ConsumeAndCreateNew,
    CreateNewBuffer,
    Reserve,
    ReserveOneMore,
    MakeUniqueForAppend,
    Append,
    EndMutation,
}

impl ArrayFunction {
    fn of(symbol: &str) -> Option<Self> {
        let owners = ["$sSa", "$ss15ContiguousArrayV", "$ss22_ContiguousArrayBufferV"];
        let member = owners.iter().find_map(|owner| symbol.strip_prefix(owner))?;
        if member.starts_with("28_allocateBufferUninitialized") && member.ends_with("FZ") {
            return Some(Self::Allocate);
        }
        let name = mangling::swift_name(symbol.strip_suffix("yXl_Ts5")?)?;
        Some(match name.split(['.', '(']).nth(1)? {
            "_consumeAndCreateNew" => Self::ConsumeAndCreateNew,
            "_createNewBuffer" => Self::CreateNewBuffer,
            "reserveCapacity" | "_reserveCapacityImpl" => Self::Reserve,
            "_reserveCapacityAssumingUniqueBuffer" => Self::ReserveOneMore,
            "_makeUniqueAndReserveCapacityIfNotUnique" => Self::MakeUniqueForAppend,
            "_appendElementAssumeUniqueAndCapacity" => Self::Append,
            "_endMutation" => Self::EndMutation,
            _ => return None,
        })
    }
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
            "abort" => Self::Fatal,
            _ if FATAL.iter().any(|prefix| symbol.starts_with(prefix)) => Self::Fatal,
            _ if symbol.starts_with('$') => Self::Array(ArrayFunction::of(symbol)?),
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
