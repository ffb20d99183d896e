//! The parsers of mangled symbols and of builtins' names.

#![no_main]

use silscope_core::{builtin::Builtin, mangling};

libfuzzer_sys::fuzz_target!(|text: &str| {
    mangling::swift_name(text);
    Builtin::decode(text);
});
