//! Bindings for other languages.

#[cfg(feature = "python")]
mod python;
