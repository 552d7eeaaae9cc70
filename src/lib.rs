//! AlphaGo in Rust, on hand-written CUDA and CPU kernels.

pub mod corpus;
pub mod features;
mod ffi;
pub mod go;
pub mod sgf;
