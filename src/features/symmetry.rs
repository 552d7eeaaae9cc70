//! The eight symmetries of the 19x19 board.

use crate::go::{POINTS, SIDE};

/// `IMAGES[s][i]` is where symmetry `s` takes point `i`.
static IMAGES: [[u16; POINTS]; 8] = {
    let mut images = [[0; POINTS]; 8];
    let mut entry = 0;
    while entry < 8 * POINTS {
        let (symmetry, index) = (entry / POINTS, entry % POINTS);
        let (row, column) = (index / SIDE, index % SIDE);
        let column = if symmetry & 1 != 0 { SIDE - 1 - column } else { column };
        let row = if symmetry & 2 != 0 { SIDE - 1 - row } else { row };
        let image = if symmetry & 4 != 0 { column * SIDE + row } else { row * SIDE + column };
        images[symmetry][index] = image as u16;
        entry += 1;
    }
    images
};

/// A rotation or reflection. Bit 0 mirrors the columns, bit 1 the rows, and bit 2 then transposes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Symmetry(u8);

impl Symmetry {
    /// Leaves the board as it is.
    pub const IDENTITY: Self = Self(0);

    /// The symmetry named by the low three bits.
    pub fn from_bits(bits: u64) -> Self {
        Self((bits % 8) as u8)
    }

    /// All eight, the identity first.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..8).map(Self)
    }

    /// Where the point with this index goes.
    pub fn image(self, index: usize) -> usize {
        IMAGES[usize::from(self.0)][index].into()
    }

    /// The symmetry that undoes this one.
    pub fn inverse(self) -> Self {
        // Only the two quarter turns differ from their inverses.
        match self.0 {
            5 => Self(6),
            6 => Self(5),
            _ => self,
        }
    }

    /// Moves each point's entry to its image.
    #[inline]
    pub fn apply<T: Copy>(self, plane: &[T; POINTS]) -> [T; POINTS] {
        let mut turned = *plane;
        self.apply_into(plane, &mut turned);
        turned
    }

    /// The same, straight into place.
    #[inline]
    pub fn apply_into<T: Copy>(self, plane: &[T; POINTS], turned: &mut [T; POINTS]) {
        // Row by row, so that every index is known to be in range and no table is read.
        let (rows, inverse) = (plane.as_chunks::<SIDE>().0, self.inverse().0);
        let flipped =
            |bit: u8, line: usize| if inverse & bit != 0 { SIDE - 1 - line } else { line };
        for (row, out) in turned.as_chunks_mut::<SIDE>().0.iter_mut().enumerate() {
            let row = flipped(2, row);
            match (inverse & 4 != 0, inverse & 1 != 0) {
                (false, false) => *out = rows[row],
                (false, true) => *out = std::array::from_fn(|at| rows[row][SIDE - 1 - at]),
                (true, false) => *out = std::array::from_fn(|at| rows[at][row]),
                (true, true) => *out = std::array::from_fn(|at| rows[SIDE - 1 - at][row]),
            }
        }
    }
}
