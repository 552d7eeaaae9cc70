//! Pictures of a board.

mod text;

pub use text::diagram;
