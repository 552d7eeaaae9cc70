//! The C interface. `include/hayago.h` is generated from these files, with their documentation.

#![allow(clippy::missing_safety_doc, reason = "the header's preamble states one contract for all")]

mod boundary;
mod evaluate;
mod model;
mod position;

use std::ffi::{CStr, c_char};

/// Raised whenever a program built against an older header would no longer work.
pub const HAYAGO_ABI_VERSION: u32 = 1;
/// The numbers in one position's planes, and in its policy: row by row from the top left.
pub const HAYAGO_POINTS: usize = 361;
/// As a move, a pass.
pub const HAYAGO_PASS: u32 = 361;

const _: () = assert!(HAYAGO_POINTS == crate::go::POINTS && HAYAGO_PASS as usize == HAYAGO_POINTS);

/// The `HAYAGO_ABI_VERSION` that the library was built with.
#[unsafe(no_mangle)]
pub extern "C" fn hayago_abi_version() -> u32 {
    HAYAGO_ABI_VERSION
}

/// The library's release, such as "0.3.0".
#[unsafe(no_mangle)]
pub extern "C" fn hayago_version() -> *const c_char {
    let text = concat!(env!("CARGO_PKG_VERSION"), "\0");
    CStr::from_bytes_with_nul(text.as_bytes()).unwrap_or_default().as_ptr()
}
