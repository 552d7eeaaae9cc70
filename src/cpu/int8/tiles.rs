//! The board cut into groups of points that have the same taps on the board. Skipping the taps
//! that fall off it saves 7% of the work, and the activations need no padding.

use std::{ops::Range, sync::LazyLock};

use crate::go::SIDE;

pub(super) struct Tile {
    /// Six or five points, or one corner.
    pub points: Vec<usize>,
    /// The kernel rows that lie on the board.
    pub rows: Range<usize>,
    /// The kernel columns that lie on the board.
    pub columns: Range<usize>,
}

pub(super) static TILES: LazyLock<Vec<Tile>> = LazyLock::new(|| {
    let bands = [(0..1, 1..3), (1..SIDE - 1, 0..3), (SIDE - 1..SIDE, 0..2)];
    let mut tiles = Vec::new();
    for (board_rows, rows) in &bands {
        for (board_columns, columns) in &bands {
            let in_row = |row| board_columns.clone().map(move |column| row * SIDE + column);
            let mut points: Vec<usize> = board_rows.clone().flat_map(in_row).collect();
            for left in (1..=points.len().div_ceil(6)).rev() {
                let points = points.drain(..points.len().div_ceil(left)).collect();
                tiles.push(Tile { points, rows: rows.clone(), columns: columns.clone() });
            }
        }
    }
    tiles
});
