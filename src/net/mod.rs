//! Networks: their description, the weights file, the plain reference and the contract that
//! back ends keep.

mod backend;
mod file;
mod heads;
mod network;
mod quantized;
mod random;
pub mod reference;
mod runner;
mod span;
mod stored;

pub use backend::{Backend, BackendError, Capabilities, Input, Lane, MAX_BATCH, Output, Precision};
pub use heads::{Heads, PolicyHead, VALUE_UNITS, ValueHead};
pub use network::{Convolution, LIVE_PLANES, MAX_LAYERS, Network, Summary, WIDTHS, live_planes};
pub use quantized::{Quantized, QuantizedConvolution, Quantizer};
pub use runner::Runner;
pub use span::{Resources, Span, SpanKind};

pub use crate::tensors::LoadError;
