//! Winograd's F(2x2, 3x3) in exact integers, for AVX2.
//!
//! That instruction set has to widen to 16 bits anyway, which leaves room for the transforms: 100
//! tiles of 16 products replace 3,025. The weight transform is doubled on both sides to keep it
//! whole, so every sum comes out four times too large. It stays below 2^29, and dividing is exact.

use std::{array::from_fn, num::Wrapping};

use bytemuck::{Zeroable, cast, cast_slice};

use super::{
    Isa,
    layer::{Layer, accumulate},
};
use crate::{
    cpu::{buffer::Buffer, spread::spread_kernels},
    go::SIDE,
    net::Convolution,
};

const ACROSS: usize = SIDE.div_ceil(2);
const TILES: usize = ACROSS * ACROSS;
const ELEMENTS: usize = 16;
/// Tiles in a register block.
const ROWS: usize = 5;

/// One register of activations, and one of sums.
type Shorts = [Wrapping<i16>; 16];
type Sums = [Wrapping<i32>; 8];

/// A 3x3 layer as the 4x4 one whose taps are the elements of a tile.
pub(super) fn transform_weights(layer: &Convolution<i8>) -> Convolution<i16> {
    let spread = |[a, b, c]: [i16; 3]| [2 * a, a + b + c, a - b + c, 2 * c];
    let mut weights = vec![0; ELEMENTS * layer.inputs * layer.filters()];
    spread_kernels(layer, spread, |element, input, first, block| {
        let row = element * layer.inputs + input;
        weights[row * layer.filters() + first..][..block.len()].copy_from_slice(block);
    });
    Convolution { side: 4, inputs: layer.inputs, weights, bias: layer.bias.clone() }
}

#[inline(always)]
fn add<T: Copy + std::ops::AddAssign, const N: usize>(mut a: [T; N], b: [T; N]) -> [T; N] {
    for lane in 0..N {
        a[lane] += b[lane];
    }
    a
}

#[inline(always)]
fn subtract<T: Copy + std::ops::SubAssign, const N: usize>(mut a: [T; N], b: [T; N]) -> [T; N] {
    for lane in 0..N {
        a[lane] -= b[lane];
    }
    a
}

#[inline(always)]
fn mix([a, b, c, d]: [Shorts; 4]) -> [Shorts; 4] {
    [subtract(a, c), add(b, c), subtract(c, b), subtract(b, d)]
}

#[inline(always)]
fn gather([a, b, c, d]: [Sums; 4]) -> [Sums; 2] {
    [add(add(a, b), c), subtract(subtract(b, c), d)]
}

/// From `[point][input]` to `[element][tile][input]`, with `stride` from one element to the next.
#[inline(always)]
fn transform_inputs(board: &[Shorts], width: usize, stride: usize, transformed: &mut [Shorts]) {
    for tile in 0..TILES {
        let (top, left) = (tile / ACROSS * 2, tile % ACROSS * 2);
        for vector in 0..width {
            let mut rows = [[Shorts::zeroed(); 4]; 4];
            for y in 0..4 {
                for x in 0..4 {
                    let (row, column) = ((top + y).wrapping_sub(1), (left + x).wrapping_sub(1));
                    if row < SIDE && column < SIDE {
                        rows[y][x] = board[(row * SIDE + column) * width + vector];
                    }
                }
                rows[y] = mix(rows[y]);
            }
            for x in 0..4 {
                let column = mix([rows[0][x], rows[1][x], rows[2][x], rows[3][x]]);
                for y in 0..4 {
                    transformed[(y * 4 + x) * stride + tile * width + vector] = column[y];
                }
            }
        }
    }
}

/// One layer, from the activations in `from` to `to`.
#[inline(always)]
pub(super) fn convolve<I: Isa, const VECTORS: usize>(
    isa: I,
    layer: &Layer,
    filters: usize,
    (from, to): (&[I::Packed], &mut [I::Packed]),
    [transformed, products]: &mut [Buffer; 2],
) {
    let (words, width) = (filters / 2, filters / 16);
    // The extra cache line keeps the 16 streams of a transform out of each other's cache sets.
    let stride = TILES * width + 2;
    let transformed = transformed.take::<Shorts>(ELEMENTS * stride);
    transform_inputs(cast_slice(from), width, stride, transformed);
    let products = products.take::<I::Integers>(ELEMENTS * TILES * VECTORS);
    let weights = layer.weights.view::<I::Integers>().as_chunks::<VECTORS>().0;

    for (panel, weights) in weights.chunks_exact(ELEMENTS * words).enumerate() {
        let mut blocks = products.as_chunks_mut::<VECTORS>().0.as_chunks_mut::<ROWS>().0.iter_mut();
        for (element, weights) in weights.chunks_exact(words).enumerate() {
            let tiles = cast_slice(&transformed[element * stride..]);
            for (first, block) in (0..TILES).step_by(ROWS).zip(&mut blocks) {
                let mut sums = [[I::Integers::zeroed(); VECTORS]; ROWS];
                accumulate(isa, &mut sums, tiles, from_fn(|row| (first + row) * words), weights);
                *block = sums;
            }
        }
        transform_outputs::<I, VECTORS>(isa, layer, panel, cast_slice(products), to);
    }
}

/// From one panel's `[element][tile][filter]` to the board, activated.
#[inline(always)]
fn transform_outputs<I: Isa, const VECTORS: usize>(
    isa: I,
    layer: &Layer,
    panel: usize,
    products: &[Sums],
    to: &mut [I::Packed],
) {
    let width = to.len() / (SIDE * SIDE);
    for index in 0..TILES * VECTORS {
        let (tile, vector) = (index / VECTORS, panel * VECTORS + index % VECTORS);
        let mut rows = [[Sums::zeroed(); 2]; 4];
        for y in 0..4 {
            let row = &products[y * 4 * TILES * VECTORS + index..][..3 * TILES * VECTORS + 1];
            rows[y] = gather([
                row[0],
                row[TILES * VECTORS],
                row[2 * TILES * VECTORS],
                row[3 * TILES * VECTORS],
            ]);
        }
        for x in 0..2 {
            let column = gather([rows[0][x], rows[1][x], rows[2][x], rows[3][x]]);
            for y in 0..2 {
                let (row, at) = (tile / ACROSS * 2 + y, tile % ACROSS * 2 + x);
                if row < SIDE && at < SIDE {
                    let mut sums = column[y];
                    sums.iter_mut().for_each(|sum| *sum >>= 2);
                    to[(row * SIDE + at) * width + vector] =
                        layer.rescale.apply(isa, isa.to_floats(cast(sums)), vector);
                }
            }
        }
    }
}
