//! A position as AlphaGo's 49 input planes, seen from the mover's side.
//!
//! Each point is one `u64` whose bit `i` is plane `i`; [`plane`] names the bits. On a board
//! smaller than 19x19 the unused points are zero.
//!
//! ```
//! use hayago::{features, go::{Game, Size}};
//!
//! let game = Game::new(Size::FULL);
//! let planes = features::encode(game.position(), game.legal_points());
//! // A stone in the corner would have two liberties.
//! assert_ne!(planes[0] & 1 << (features::plane::LIBERTIES_AFTER + 1), 0);
//! ```

mod encode;
mod symmetry;

pub use encode::encode;
pub use symmetry::Symmetry;

use crate::go::{Color, POINTS};

/// All planes of one position, row by row from the top left.
pub type Planes = [u64; POINTS];

/// Whose turn the planes are for.
pub fn to_move(planes: &Planes) -> Color {
    if planes[0] >> plane::BLACK_TO_MOVE & 1 == 1 { Color::Black } else { Color::White }
}

/// The first plane of each feature. Counts are one-hot over eight planes, the last open-ended.
pub mod plane {
    /// A stone of the player to move.
    pub const OWN: u32 = 0;
    /// A stone of the opponent.
    pub const OPPONENT: u32 = 1;
    /// No stone.
    pub const EMPTY: u32 = 2;
    /// Every point.
    pub const ONES: u32 = 3;
    /// Turns since the stone was played, from 1. Set-up stones are in the last plane.
    pub const AGE: u32 = 4;
    /// Liberties of the stone's chain, from 1.
    pub const LIBERTIES: u32 = 12;
    /// Stones that a legal move captures, from 0.
    pub const CAPTURES: u32 = 20;
    /// Size of the own chain that a legal move leaves in atari, from 1.
    pub const SELF_ATARI: u32 = 28;
    /// Liberties after a legal move, from 1.
    pub const LIBERTIES_AFTER: u32 = 36;
    /// The move captures a chain with two liberties in a ladder.
    pub const LADDER_CAPTURE: u32 = 44;
    /// The move takes an own chain in atari out of a ladder.
    pub const LADDER_ESCAPE: u32 = 45;
    /// The move is legal and fills no own eye.
    pub const SENSIBLE: u32 = 46;
    /// No point.
    pub const ZEROS: u32 = 47;
    /// Every point, when Black is to move.
    pub const BLACK_TO_MOVE: u32 = 48;
    /// The number of planes.
    pub const COUNT: usize = 49;
    /// The bits of which every legal point has one, and no other point has any.
    pub const LEGAL_MASK: u64 = 0xff << CAPTURES;
}
