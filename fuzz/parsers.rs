//! `PARSER=N cargo fuzz run --sanitizer none parsers`, for the test suite's Nth parser, from 0.

#![no_main]

#[path = "../tests/suite/support/parsers.rs"]
mod parsers;

use std::sync::LazyLock;

static CHOSEN: LazyLock<usize> =
    LazyLock::new(|| std::env::var("PARSER").map_or(0, |number| number.parse().unwrap()));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| parsers::ALL[*CHOSEN].1(bytes));
