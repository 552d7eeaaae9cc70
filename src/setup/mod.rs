//! From a user's choices to networks on hardware. Every way in picks its back end here.

mod config;
mod source;
mod stable;

pub use config::{Config, Target};
pub use source::Source;
pub use stable::Stable;
