//! Game records in SGF: the main line of each game in, one game out.
//!
//! ```
//! use hayago::{go::{Color, Game, Size}, sgf};
//!
//! let record = sgf::records("(;SZ[9]KM[6.5];B[cc];W[gg])").next().unwrap()?;
//! let game = record.game_before(Some(2), &Game::new(Size::FULL))?;
//! assert_eq!(game.position().stones(Color::Black).len(), 1);
//! assert_eq!(game.position().to_move(), Color::White);
//! # Ok::<(), sgf::Error>(())
//! ```

mod collection;
mod file;
mod parse;
mod record;
mod syntax;
mod write;

pub use collection::{Skipped, Unreadable, convert_text, read_each};
pub use file::{decode, files, read_first, read_text};
pub use parse::records;
pub use record::{Record, Step};

use crate::go;

/// Why a record cannot be read or replayed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message is its variant's documentation")]
pub enum Error {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("the file holds more than {} MiB of text; split it", file::MAX_BYTES >> 20)]
    TooLarge,
    #[error("no SGF game was found")]
    NoGame,
    #[error("the text ends in the middle of a game")]
    Truncated,
    #[error("{name}[{value}] {problem}")]
    Property { name: String, value: String, problem: &'static str },
    #[error("move {number} ({color} {vertex}) is illegal: {cause}")]
    IllegalMove { number: usize, color: char, vertex: String, cause: go::Error },
    #[error(transparent)]
    Go(#[from] go::Error),
}
