//! Bindings for other languages, over [`Model`](crate::Model).

#[allow(unsafe_code, reason = "C passes pointers; each use says what the header demands of them")]
mod c;
#[cfg(feature = "python")]
mod python;
