//! The unchanged binary on the stand-in driver: its real host code, and the real kernel sources.

mod driver;
#[cfg(hopper_kernels)]
mod hopper;
mod machine_code;
mod portable;
