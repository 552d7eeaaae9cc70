//! `cargo fuzz run parsers`. The first byte picks the parser; the test suite has the same ones.

#![no_main]

#[path = "../tests/suite/support/parsers.rs"]
mod parsers;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let [choice, rest @ ..] = bytes {
        parsers::ALL[usize::from(*choice) % parsers::ALL.len()].1(rest);
    }
});
