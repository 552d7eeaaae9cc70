//! AlphaGo in Rust, on hand-written CUDA and CPU kernels.
//!
//! An engine of your own needs a [`Model`], which evaluates positions and searches, and a
//! [`go::Game`], which knows the rules. `examples/engine.rs` is a whole one.
//!
//! ```
//! use hayago::{Config, Model, go::{Color, Game, Move, Size}};
//!
//! let model = Model::open(&Config::default())?;
//! let mut game = Game::new(Size::FULL);
//! game.play(Color::Black, Move::parse("Q16", Size::FULL)?)?;
//! let outputs = model.evaluate(vec![Model::input(&game)?])?;
//! let reply = Move::from_index(outputs[0].top_move());
//! println!("White plays {}, and expects {:+.2}", reply.name(Size::FULL), outputs[0].value);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! What is documented here is the stable interface. The hidden modules are public only for the
//! tests and benchmarks, and may change; `docs/architecture.md` shows how they fit together.

pub use engine::Decision;
pub use eval::Pending;
pub use model::{Error, Model, Searcher};
pub use net::{BackendError, Capabilities, Input, Output, Precision, Summary};
pub use search::{Candidate, Report};
pub use setup::{Config, Target};

pub mod features;
pub mod go;
pub mod sgf;

#[doc(hidden)]
pub mod accuracy;
#[doc(hidden)]
pub mod analysis;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod constant;
#[doc(hidden)]
pub mod corpus;
#[doc(hidden)]
pub mod cpu;
#[doc(hidden)]
pub mod cuda;
#[doc(hidden)]
pub mod engine;
#[doc(hidden)]
pub mod eval;
#[doc(hidden)]
pub mod gtp;
#[doc(hidden)]
pub mod inference;
#[doc(hidden)]
pub mod matches;
#[doc(hidden)]
pub mod net;
#[doc(hidden)]
pub mod profile;
#[doc(hidden)]
pub mod render;
#[doc(hidden)]
pub mod review;
#[doc(hidden)]
pub mod rollout;
#[doc(hidden)]
pub mod sampling;
#[doc(hidden)]
pub mod search;
#[doc(hidden)]
pub mod server;
#[doc(hidden)]
pub mod setup;
#[doc(hidden)]
pub mod stats;
#[doc(hidden)]
pub mod storage;
#[doc(hidden)]
pub mod uct;
#[doc(hidden)]
pub mod verify;

mod ffi;
mod lines;
mod model;
mod pages;
mod simd;
mod sync;
mod tensors;
