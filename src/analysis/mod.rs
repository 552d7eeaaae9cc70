//! Analysing positions for people: win rates, leads, ownership and variations, and KataGo's JSON
//! protocol for asking about many at once.

mod findings;
mod pool;
mod protocol;
mod query;
mod replay;
mod reply;
pub mod rules;
mod territory;

pub use findings::{Findings, Line, rounded};
pub use pool::{Event, Pool, Resources, Task};
pub use protocol::serve;
pub use territory::{Estimate, Estimator, Surveyor};
