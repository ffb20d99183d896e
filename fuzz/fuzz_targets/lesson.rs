//! The reader of lessons.

#![no_main]

use silscope_driver::lesson::Bookmark;

libfuzzer_sys::fuzz_target!(|text: &str| {
    drop(Bookmark { markdown: text.into(), step: 1, revealed: false }.slide());
});
