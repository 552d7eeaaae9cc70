//! Direct convolution, up to six points by 64 filters in registers.
//!
//! The board is cut into groups of points that have the same taps on the board. Skipping the taps
//! that fall off it saves 7% of the work, and the activations need no padding.

use std::{array::from_fn, ops::Range, sync::LazyLock};

use bytemuck::Zeroable;

use super::{
    Isa,
    layer::{Layer, accumulate},
};
use crate::go::SIDE;

struct Tile {
    /// Four to six points, or one corner.
    points: Vec<usize>,
    /// The kernel rows that lie on the board.
    rows: Range<usize>,
    /// The kernel columns that lie on the board.
    columns: Range<usize>,
}

/// For 32 registers, and for 16, where six points' sums would spill.
static TILES: LazyLock<[Vec<Tile>; 2]> = LazyLock::new(|| [6, 5].map(tiles));

fn tiles(most: usize) -> Vec<Tile> {
    let bands = [(0..1, 1..3), (1..SIDE - 1, 0..3), (SIDE - 1..SIDE, 0..2)];
    let mut tiles = Vec::new();
    for (board_rows, rows) in &bands {
        for (board_columns, columns) in &bands {
            let in_row = |row| board_columns.clone().map(move |column| row * SIDE + column);
            let mut points: Vec<usize> = board_rows.clone().flat_map(in_row).collect();
            for left in (1..=points.len().div_ceil(most)).rev() {
                let points = points.drain(..points.len().div_ceil(left)).collect();
                tiles.push(Tile { points, rows: rows.clone(), columns: columns.clone() });
            }
        }
    }
    tiles
}

/// Cuts [interleaved](super::layer::interleave) weights into panels.
pub(super) fn pack<I: Isa>(weights: &[i8], filters: usize, packed: &mut [i8]) {
    let (panel, rows) = (I::VECTORS * size_of::<I::Integers>(), weights.chunks_exact(4 * filters));
    for (index, packed) in packed.chunks_exact_mut(rows.len() * panel).enumerate() {
        for (to, row) in packed.chunks_exact_mut(panel).zip(rows.clone()) {
            to.copy_from_slice(&row[index * panel..][..panel]);
        }
    }
}

/// One layer, from the activations in `from` to `to`.
#[inline(always)]
pub(super) fn convolve<I: Isa, const VECTORS: usize>(
    isa: I,
    layer: Layer<I>,
    filters: usize,
    (from, to): (&[I::Packed], &mut [I::Packed]),
) {
    let from = bytemuck::cast_slice(from);
    // A panel's weights stay in the cache while it sweeps the board.
    for panel in 0..filters / I::LANES / VECTORS {
        for tile in &TILES[usize::from(VECTORS < 4)] {
            match tile.points.len() {
                6 => tile.convolve::<I, 6, VECTORS>(isa, layer, filters, panel, from, to),
                5 => tile.convolve::<I, 5, VECTORS>(isa, layer, filters, panel, from, to),
                4 => tile.convolve::<I, 4, VECTORS>(isa, layer, filters, panel, from, to),
                _ => tile.convolve::<I, 1, VECTORS>(isa, layer, filters, panel, from, to),
            }
        }
    }
}

impl Tile {
    #[inline(always)]
    fn convolve<I: Isa, const ROWS: usize, const VECTORS: usize>(
        &self,
        isa: I,
        (weights, rescale): Layer<I>,
        filters: usize,
        panel: usize,
        from: &[i32],
        to: &mut [I::Packed],
    ) {
        let (points, words) = (&self.points[..ROWS], filters / I::CHANNELS_PER_WORD);
        let weights = weights.as_chunks::<VECTORS>().0;
        let mut sums = [[I::Integers::zeroed(); VECTORS]; ROWS];
        for tap_row in self.rows.clone() {
            // A kernel row's taps read neighbouring points, so they are one run of words.
            let weights = &weights[(panel * 9 + tap_row * 3 + self.columns.start) * words..];
            let start = |row: usize| {
                (points[row] + tap_row * SIDE + self.columns.start - (SIDE + 1)) * words
            };
            accumulate(
                isa,
                &mut sums,
                from,
                from_fn(start),
                &weights[..self.columns.len() * words],
                |_| {},
            );
        }
        let first = panel * VECTORS;
        for row in 0..ROWS {
            let packed = &mut to[points[row] * (filters / I::LANES) + first..][..VECTORS];
            for vector in 0..VECTORS {
                packed[vector] =
                    rescale.apply(isa, isa.to_floats(sums[row][vector]), first + vector);
            }
        }
    }
}
