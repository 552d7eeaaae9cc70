//! The game of Go: boards from 2x2 to 19x19, ko rules, handicaps, ladders and counting.
//!
//! ```
//! use hayago::go::{Color, Game, Move, Size};
//!
//! let size = Size::new(9)?;
//! let mut game = Game::new(size);
//! game.play(Color::Black, Move::parse("E5", size)?)?;
//! assert_eq!(game.legal_points().len(), 80);
//! assert_eq!(game.score(), 81.0 - 7.5);
//! # Ok::<(), hayago::go::Error>(())
//! ```

mod chains;
mod count;
mod game;
mod handicap;
mod ladder;
mod point;
mod point_set;
mod position;
mod rules;
mod ruleset;

pub use count::{Statuses, areas};
pub use game::{Game, MAX_MOVES};
pub use handicap::fixed_handicap;
pub use ladder::{Ladders, ladders};
pub use point::{Color, Move, POINTS, Point, SIDE, Size};
pub use point_set::PointSet;
pub use position::{Position, Setup};
pub use rules::{KoRule, Komi, Outcome, Scoring};
pub use ruleset::{Compensation, Ruleset};

pub(crate) use chains::{Cell, Chains, Observer};
pub(crate) use point::{CELLS, PITCH};

/// Why a move, a set-up or a setting is refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "each message is its variant's documentation")]
pub enum Error {
    #[error("board size {0} is not between 2 and 19")]
    Size(usize),
    #[error("{0:?} is not a colour")]
    Color(String),
    #[error("{0:?} is not a point on this board")]
    Vertex(String),
    #[error("komi {0:?} is not a number between -361 and 361")]
    Komi(String),
    #[error("the rules {0:?} are not chinese, japanese or tromp-taylor")]
    Rules(String),
    #[error("the rules {0:?} are not chinese, japanese, korean, aga, new-zealand or tromp-taylor")]
    Ruleset(String),
    #[error("the point is off the board")]
    OffBoard,
    #[error("the point is occupied")]
    Occupied,
    #[error("the move is suicide")]
    Suicide,
    #[error("the move retakes a ko at once")]
    Ko,
    #[error("the move repeats an earlier position")]
    Superko,
    #[error("the set-up leaves the stone at {0} without liberties")]
    NoLiberties(String),
    #[error("a handicap of {0} stones does not fit this board")]
    Handicap(usize),
    #[error("the game has reached the limit of {MAX_MOVES} moves")]
    TooLong,
}
