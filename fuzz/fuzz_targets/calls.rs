//! The parser of calls. What it reads prints as a call that reads the same.

#![no_main]

use silscope_core::interpret::{ScalarType, Signature};

libfuzzer_sys::fuzz_target!(|text: &str| {
    use ScalarType::{Bool, Builtin, Float, Signed, Unsigned};
    for parameters in [vec![], vec![Signed(8), Unsigned(128)], vec![Bool, Float(32), Builtin(1)]] {
        let signature = Signature { parameters, results: Vec::new() };
        for call in signature.parse_calls(text).unwrap_or_default() {
            let printed = signature.format_call(&call);
            let again = signature.parse_calls(&printed).expect("a printed call reads back");
            assert_eq!(signature.format_call(&again[0]), printed);
        }
    }
});
