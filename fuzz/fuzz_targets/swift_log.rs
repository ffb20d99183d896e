//! The reader of swiftc's pass logs, with the matching of instructions.

#![no_main]

use silscope_driver::{history::History, swift_log::SwiftLog};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(log) = SwiftLog::new(text.into()) {
        (0..log.functions().len()).for_each(|function| drop(log.steps(function)));
    }
});
