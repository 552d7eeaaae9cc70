//! Pictures of a board, for a terminal or as SVG.

mod picture;
mod svg;
mod text;

pub use picture::{Picture, Scale};
pub use svg::svg;
pub use text::{diagram, terminal};
