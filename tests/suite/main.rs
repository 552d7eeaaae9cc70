//! The tests of the library and the binary, in one executable so that they link once.

mod features;
mod support;
