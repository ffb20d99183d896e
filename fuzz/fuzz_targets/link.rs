//! The readers of links and of saved drafts.

#![no_main]

use silscope_driver::link;

libfuzzer_sys::fuzz_target!(|text: &str| {
    drop(link::decode(text));
    drop(link::restore(text));
});
