//! The SIL parser with its types and Swift declarations, the verifier and the printer.

#![no_main]

use silscope_core::{parse, syntax::print, verify};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let parsed = parse(text);
    for diagnostic in parsed.diagnostics.iter().chain(&verify(&parsed.module)) {
        assert!(text.get(diagnostic.span.range()).is_some(), "{diagnostic}: a span off the text");
    }
    print(&parsed.module, parsed.module.dialect);
});
