//! The tests of the library and the binary, in one executable so that they link once.

mod analysis;
mod backends;
mod c_library;
mod clocks;
mod commands;
#[cfg(all(cuda_kernels, target_os = "linux"))]
mod cuda;
mod endings;
mod features;
mod go;
mod gtp;
mod guis;
mod library;
mod matches;
mod mutations;
mod outside;
mod pictures;
mod profile;
mod real_files;
mod rollouts;
mod search;
mod server;
mod sgf;
mod statistics;
mod support;
mod uct;
mod weights;
