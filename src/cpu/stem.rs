//! The 5x5 first layer, without multiplications.
//!
//! Its input is binary, about five of 48 planes are set on a point, and a position has only some
//! thirty different words. So the weights of each word's planes are summed once, and that 5x5 stamp
//! is added around every point that has the word. Int8 networks use this too: their sums are
//! whole numbers below 2^24, which f32 holds exactly.

use pulp::Simd;

use super::buffer::Buffer;
use crate::{
    features::Planes,
    go::{POINTS, SIDE},
    net::{Convolution, LIVE_PLANES, live_planes},
};

const TAPS: usize = 25;
/// The board with a margin of two, where the stamps overhang.
const PITCH: usize = SIDE + 4;
const CORNER_BITS: u32 = 9;

pub(super) struct Stem<S> {
    simd: S,
    /// `[vector of filters][plane][tap]`, the taps reversed: a stamp is the kernel turned round.
    weights: Buffer,
}

impl<S: Simd> Stem<S> {
    pub fn new<Weight: Copy + Into<f32>>(simd: S, layer: &Convolution<Weight>) -> Self {
        let mut weights = Buffer::default();
        let mut vectors = weights.take::<f32>(layer.weights.len()).chunks_exact_mut(S::F32_LANES);
        for first in (0..layer.filters()).step_by(S::F32_LANES) {
            for plane in 0..LIVE_PLANES {
                for (tap, vector) in (0..TAPS).rev().zip(&mut vectors) {
                    let row = &layer.row(tap, plane)[first..][..S::F32_LANES];
                    vector.iter_mut().zip(row).for_each(|(to, &from)| *to = from.into());
                }
            }
        }
        Self { simd, weights }
    }

    /// Writes `[point][filter]`, without the bias.
    pub fn run(&self, planes: &Planes, scratch: &mut Buffer, sums: &mut [f32]) {
        let mut points: [u64; POINTS] = std::array::from_fn(|point| {
            live_planes(planes[point]) << CORNER_BITS | Self::corner(point) as u64
        });
        points.sort_unstable();
        let canvas = scratch.take(PITCH * PITCH);
        self.simd.vectorize(Stamp { stem: self, points: &points, canvas, sums });
    }

    /// The top left of a point's stamp on the canvas.
    #[inline(always)]
    fn corner(point: usize) -> usize {
        point / SIDE * PITCH + point % SIDE
    }

    #[inline(always)]
    fn stamp(&self, points: &[u64], canvas: &mut [S::f32s], sums: &mut [S::f32s]) {
        let (simd, vectors) = (self.simd, sums.len() / POINTS);
        let zero = simd.splat_f32s(0.0);
        let weights = self.weights.view::<S::f32s>().as_chunks::<TAPS>().0;
        // One vector of filters at a time keeps the canvas in the first-level cache.
        for (vector, weights) in weights.as_chunks::<LIVE_PLANES>().0.iter().enumerate() {
            canvas.fill(zero);
            for alike in points.chunk_by(|a, b| a >> CORNER_BITS == b >> CORNER_BITS) {
                let (mut stamp, mut planes) = ([zero; TAPS], alike[0] >> CORNER_BITS);
                while planes != 0 {
                    let kernel = &weights[planes.trailing_zeros() as usize];
                    for tap in 0..TAPS {
                        stamp[tap] = simd.add_f32s(stamp[tap], kernel[tap]);
                    }
                    planes &= planes - 1;
                }
                for point in alike {
                    let corner = (point % (1 << CORNER_BITS)) as usize;
                    let window = &mut canvas[corner..][..4 * PITCH + 5];
                    for tap in 0..TAPS {
                        let cell = &mut window[tap / 5 * PITCH + tap % 5];
                        *cell = simd.add_f32s(*cell, stamp[tap]);
                    }
                }
            }
            for point in 0..POINTS {
                sums[point * vectors + vector] = canvas[Self::corner(point) + 2 * PITCH + 2];
            }
        }
    }
}

/// A closure would do, but its call is not always inlined, and then neither are the intrinsics.
struct Stamp<'a, S: Simd> {
    stem: &'a Stem<S>,
    points: &'a [u64],
    canvas: &'a mut [S::f32s],
    sums: &'a mut [f32],
}

impl<S: Simd> pulp::WithSimd for Stamp<'_, S> {
    type Output = ();

    #[inline(always)]
    fn with_simd<T: Simd>(self, _: T) {
        self.stem.stamp(self.points, self.canvas, S::as_mut_simd_f32s(self.sums).0);
    }
}
