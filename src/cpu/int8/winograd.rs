//! Winograd's F(4x4, 3x3) in exact integers, for processors without VNNI.
//!
//! Those have to widen to 16 bits anyway, which leaves room for the transforms. The transforms
//! evaluate at 0, 1, -1, 2, -1/2 and infinity, whose interpolation divides by 30 along each side.
//! Sums wrap at 2^32, where an odd divisor is undone by a multiplication, so only the two bits of
//! 2 x 2 are lost. The usual points, with -2, would lose six, and a wide layer's sums need 28.

use std::{array::from_fn, num::Wrapping};

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};

use super::{
    Isa,
    isa::prefetch,
    layer::{Layer, accumulate},
};
use crate::{
    cpu::{
        buffer::Buffer,
        spread::spread_kernels,
        tiles::{ACROSS, ELEMENTS, TILES, transform_inputs, transform_outputs},
    },
    simd::with_widest,
};

/// Its product with 15 x 15 is 1, modulo 2^32.
const OVER_225: Wrapping<i32> = Wrapping(0x8765_4321_u32 as i32);

/// G, times 30: three weights to six. Along both sides they grow up to 225 times, to 28,800.
#[inline(always)]
fn spread([a, b, c]: [i16; 3]) -> [i16; 6] {
    [15 * a, -5 * (a + b + c), 5 * (a - b + c), a + 2 * b + 4 * c, 2 * b - 4 * a - c, 15 * c]
}

/// B transposed: six inputs to six. Along both sides bytes grow up to 98 times, to 24,990.
#[inline(always)]
fn mix(d: [Wrapping<i16>; 6]) -> [Wrapping<i16>; 6] {
    let [first, odd, even, last] = [d[2] - d[0], d[3] - d[1], d[4] - d[2], d[5] - d[3]];
    let (near_odd, near_even) = (odd - d[2], even - d[3]);
    let (near_odd, near_even) = (near_odd + near_odd - d[2], near_even + near_even - d[3]);
    let (low, high) = (even - first - odd, last - odd - even);
    [
        low + low - odd,
        near_even + near_odd,
        near_even - near_odd,
        odd + even + even,
        even - odd - odd,
        high + high - even,
    ]
}

/// A transposed: six products to four outputs.
#[inline(always)]
fn gather(m: [Wrapping<i32>; 6]) -> [Wrapping<i32>; 4] {
    let (sum, difference) = (m[1] + m[2], m[1] - m[2]);
    [
        m[0] + sum + m[3] + (m[4] << 3),
        difference + (m[3] << 1) - (m[4] << 2),
        sum + (m[3] << 2) + (m[4] << 1),
        difference + (m[3] << 3) - m[4] + m[5],
    ]
}

/// `transform` in every lane of some registers.
#[inline(always)]
fn in_lanes<Register: Pod, Lane: Pod, const INPUTS: usize, const RESULTS: usize>(
    registers: [Register; INPUTS],
    transform: impl Fn([Lane; INPUTS]) -> [Lane; RESULTS],
) -> [Register; RESULTS] {
    let mut results = [Register::zeroed(); RESULTS];
    let lanes = size_of::<Register>() / size_of::<Lane>();
    let (from, to): (&[Lane], &mut [Lane]) = (cast_slice(&registers), cast_slice_mut(&mut results));
    for lane in 0..lanes {
        let mut inputs = [Lane::zeroed(); INPUTS];
        for input in 0..INPUTS {
            inputs[input] = from[input * lanes + lane];
        }
        let transformed = transform(inputs);
        for result in 0..RESULTS {
            to[result * lanes + lane] = transformed[result];
        }
    }
    results
}

/// Transforms [interleaved](super::layer::interleave) weights, where each filter has two of a row.
pub(super) fn pack<I: Isa>(weights: &[i8], filters: usize, packed: &mut [i16]) {
    with_widest(
        #[inline(always)]
        || spread_kernels(weights, filters / 2, 2 * I::LANES * I::VECTORS, spread, packed),
    );
}

/// One layer, from the activations in `from` to `to`.
#[inline(always)]
pub(super) fn convolve<I: Isa, const VECTORS: usize>(
    isa: I,
    (weights, rescale): Layer<I>,
    filters: usize,
    (from, to): (&[I::Packed], &mut [I::Packed]),
    [transformed, products]: &mut [Buffer; 2],
) {
    let (words, width) = (filters / 2, filters / (2 * I::LANES));
    // The extra cache line keeps the 36 streams of a transform out of each other's cache sets.
    let stride = TILES * width + 64 / size_of::<I::Integers>();
    let transformed = transformed.take::<I::Integers>(ELEMENTS * stride);
    transform_inputs(
        cast_slice(from),
        width,
        transformed,
        #[inline(always)]
        |inputs| in_lanes(inputs, mix),
    );
    let products = products.take::<I::Integers>(ELEMENTS * TILES * VECTORS);
    let weights = weights.as_chunks::<VECTORS>().0;

    for (panel, weights) in weights.chunks_exact(ELEMENTS * words).enumerate() {
        let mut blocks =
            products.as_chunks_mut::<VECTORS>().0.as_chunks_mut::<ACROSS>().0.iter_mut();
        for (element, weights) in weights.chunks_exact(words).enumerate() {
            let tiles = cast_slice(&transformed[element * stride..]);
            // A wide tower's weights come from main memory. Each block fetches its share of the
            // next element's, a little at a time: all at once, they would stall it.
            let step = size_of_val(&weights[0]).div_ceil(ACROSS);
            let next: *const i8 = weights.as_ptr_range().end.cast();
            for (index, block) in (0..ACROSS).zip(&mut blocks) {
                let mut sums = [[I::Integers::zeroed(); VECTORS]; ACROSS];
                accumulate(
                    isa,
                    &mut sums,
                    tiles,
                    from_fn(|row| (index * ACROSS + row) * words),
                    weights,
                    #[inline(always)]
                    |word| prefetch(next.wrapping_add((index * words + word) * step)),
                );
                *block = sums;
            }
        }
        transform_outputs(
            products.as_chunks::<VECTORS>().0,
            panel,
            (to, filters / I::LANES),
            #[inline(always)]
            |products| in_lanes(products, gather),
            #[inline(always)]
            |sums, vector| {
                let [sums] = in_lanes([sums], |[sum]: [Wrapping<i32>; 1]| [(sum * OVER_225) >> 2]);
                rescale.apply(isa, isa.to_floats(sums), vector)
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The coefficients of each result of a linear `transform`.
    fn matrix<const INPUTS: usize>(
        transform: impl Fn([i16; INPUTS]) -> [i16; 6],
    ) -> [[i32; INPUTS]; 6] {
        from_fn(|row| from_fn(|column| transform(from_fn(|at| (at == column).into()))[row].into()))
    }

    /// The largest size that an element of a tile can reach, from values between `low` and `high`.
    fn largest<const INPUTS: usize>(matrix: [[i32; INPUTS]; 6], [low, high]: [i32; 2]) -> i32 {
        let reach = |element: usize, sign: i32| {
            let (down, across) = (matrix[element / 6], matrix[element % 6]);
            let coefficients = down.into_iter().flat_map(|a| across.map(|b| sign * a * b));
            coefficients.map(|coefficient| (coefficient * low).max(coefficient * high)).sum()
        };
        (0..ELEMENTS).flat_map(|element| [reach(element, 1), reach(element, -1)]).max().unwrap()
    }

    #[test]
    fn no_transformed_byte_overflows_16_bits() {
        let inputs = matrix(|inputs| mix(inputs.map(Wrapping)).map(|result| result.0));
        assert_eq!(largest(inputs, [0, 255]), 24_990);
        assert_eq!(largest(matrix(spread), [-128, 127]), 28_800);
    }
}
