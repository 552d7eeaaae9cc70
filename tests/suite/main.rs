//! The tests of the library and the binary, in one executable so that they link once.

mod backends;
mod commands;
#[cfg(all(cuda_kernels, target_os = "linux"))]
mod cuda;
mod features;
mod go;
mod gtp;
mod matches;
mod profile;
mod search;
mod sgf;
mod support;
mod weights;
