//! The parser of the shader IR, with its validator and printer.

#![no_main]

use silscope_shader::{parse, print, validate};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(module) = parse(text)
        && validate(&module).is_ok()
    {
        parse(&print(&module).to_string()).expect("a printed module reads back");
    }
});
