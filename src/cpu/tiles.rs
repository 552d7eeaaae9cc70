//! The tiles of Winograd's F(4x4, 3x3), in any arithmetic: 25 tiles of 36 products cover the board,
//! where the direct form needs 3,249 products.
//!
//! `V` is a vector of channels. Every closure must be inlined, or its intrinsics are not.

#![allow(clippy::needless_range_loop, reason = "fixed index loops are what unrolls into registers")]

use bytemuck::Pod;

use crate::go::{POINTS, SIDE};

/// Tiles along the board, and also the rows of one register block.
pub(super) const ACROSS: usize = 5;
pub(super) const TILES: usize = ACROSS * ACROSS;
/// Elements of a transformed 6x6 tile. Each has a matrix product of its own.
pub(super) const ELEMENTS: usize = 36;

/// A tile's board, and the row and column of its first output.
#[inline(always)]
fn place(tile: usize) -> (usize, usize, usize) {
    (tile / TILES, tile % TILES / ACROSS * 4, tile % ACROSS * 4)
}

/// From `[position][point][input]` to `[element][tile][input]`, with `mix` along both sides.
#[inline(always)]
pub(super) fn transform_inputs<V: Pod>(
    board: &[V],
    width: usize,
    transformed: &mut [V],
    mix: impl Fn([V; 6]) -> [V; 6],
) {
    let stride = transformed.len() / ELEMENTS;
    for tile in 0..board.len() / width / POINTS * TILES {
        let (position, top, left) = place(tile);
        for vector in 0..width {
            let mut rows = [[V::zeroed(); 6]; 6];
            for y in 0..6 {
                let mut line = [V::zeroed(); 6];
                for x in 0..6 {
                    let (row, column) = ((top + y).wrapping_sub(1), (left + x).wrapping_sub(1));
                    if row < SIDE && column < SIDE {
                        line[x] = board[(position * POINTS + row * SIDE + column) * width + vector];
                    }
                }
                rows[y] = mix(line);
            }
            for x in 0..6 {
                let column =
                    [rows[0][x], rows[1][x], rows[2][x], rows[3][x], rows[4][x], rows[5][x]];
                for (y, element) in mix(column).into_iter().enumerate() {
                    transformed[(y * 6 + x) * stride + tile * width + vector] = element;
                }
            }
        }
    }
}

/// From one panel's `[element][tile][filter]` to `[position][point][filter]`, with `gather` along
/// both sides. `finish` gets each sum, and the place of its vector among the `width` of a point.
#[inline(always)]
pub(super) fn transform_outputs<V: Pod, Activated, const VECTORS: usize>(
    products: &[[V; VECTORS]],
    panel: usize,
    (board, width): (&mut [Activated], usize),
    gather: impl Fn([V; 6]) -> [V; 4],
    finish: impl Fn(V, usize) -> Activated,
) {
    let stride = products.len() / ELEMENTS;
    for tile in 0..board.len() / width / POINTS * TILES {
        let (position, top, left) = place(tile);
        for offset in 0..VECTORS {
            let vector = panel * VECTORS + offset;
            let mut rows = [[V::zeroed(); 4]; 6];
            for y in 0..6 {
                let mut row = [V::zeroed(); 6];
                for x in 0..6 {
                    row[x] = products[(y * 6 + x) * stride + tile][offset];
                }
                rows[y] = gather(row);
            }
            for x in 0..4 {
                let column =
                    [rows[0][x], rows[1][x], rows[2][x], rows[3][x], rows[4][x], rows[5][x]];
                for (y, sum) in gather(column).into_iter().enumerate() {
                    if top + y < SIDE && left + x < SIDE {
                        let point = position * POINTS + (top + y) * SIDE + left + x;
                        board[point * width + vector] = finish(sum, vector);
                    }
                }
            }
        }
    }
}
