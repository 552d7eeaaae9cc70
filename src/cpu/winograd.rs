//! The f32 tower. Its 3x3 layers use Winograd's F(4x4, 3x3), at 0, 1, -1, 2, -2 and infinity.

#![allow(clippy::needless_range_loop, reason = "fixed index loops are what unrolls into registers")]

use std::time::Instant;

use pulp::Simd;
use rayon::ThreadPool;

use super::{
    Tower,
    buffer::{Buffer, Scratch},
    packed::PackedLayers,
    peak,
    spread::spread_kernels,
    stem::Stem,
    tiles::{ACROSS, ELEMENTS, TILES, transform_inputs, transform_outputs},
};
use crate::{
    go::POINTS,
    net::{BackendError, Input, Network},
    simd::with_widest,
};

/// The transformed weights are too large for the caches, so several boards share each fetch.
const BOARDS_PER_PASS: usize = 4;

pub(super) struct FloatTower<S> {
    simd: S,
    stem: Stem<S>,
    stem_bias: Vec<f32>,
    /// `[panel of filters][element][input][filter]`, and the bias.
    layers: PackedLayers<Vec<f32>>,
}

/// G: three weights to six.
#[inline(always)]
fn spread([a, b, c]: [f32; 3]) -> [f32; 6] {
    let (outer, far) = (a + c, a / 24.0 + c / 6.0);
    [a / 4.0, -(outer + b) / 6.0, -(outer - b) / 6.0, far + b / 12.0, far - b / 12.0, c]
}

/// B transposed: six inputs to six.
#[inline(always)]
fn mix<S: Simd>(simd: S, d: [S::f32s; 6]) -> [S::f32s; 6] {
    let [two, four, minus_two, minus_four] =
        [simd.splat_f32s(2.0), simd.splat_f32s(4.0), simd.splat_f32s(-2.0), simd.splat_f32s(-4.0)];
    let (even, odd) = (simd.sub_f32s(d[4], d[2]), simd.sub_f32s(d[3], d[1]));
    let near_even = simd.mul_add_e_f32s(minus_four, d[2], d[4]);
    let near_odd = simd.mul_add_e_f32s(minus_four, d[1], d[3]);
    [
        simd.mul_add_e_f32s(four, simd.sub_f32s(d[0], d[2]), even),
        simd.add_f32s(near_even, near_odd),
        simd.sub_f32s(near_even, near_odd),
        simd.mul_add_e_f32s(two, odd, even),
        simd.mul_add_e_f32s(minus_two, odd, even),
        simd.mul_add_e_f32s(minus_four, odd, simd.sub_f32s(d[5], d[3])),
    ]
}

/// A transposed: six products to four outputs.
#[inline(always)]
fn gather<S: Simd>(simd: S, m: [S::f32s; 6]) -> [S::f32s; 4] {
    let (near_sum, near_difference) = (simd.add_f32s(m[1], m[2]), simd.sub_f32s(m[1], m[2]));
    let (far_sum, far_difference) = (simd.add_f32s(m[3], m[4]), simd.sub_f32s(m[3], m[4]));
    [
        simd.add_f32s(simd.add_f32s(m[0], near_sum), far_sum),
        simd.mul_add_e_f32s(simd.splat_f32s(2.0), far_difference, near_difference),
        simd.mul_add_e_f32s(simd.splat_f32s(4.0), far_sum, near_sum),
        simd.add_f32s(
            simd.mul_add_e_f32s(simd.splat_f32s(8.0), far_difference, near_difference),
            m[5],
        ),
    ]
}

impl<S: Simd> FloatTower<S> {
    /// Vectors of filters in a register block: five rows of these must fit with room to spare.
    /// Eight scalars become two vectors of whatever the compiler may assume.
    const VECTORS: usize = match S::REGISTER_COUNT {
        _ if S::F32_LANES == 1 => 8,
        32.. => 4,
        _ => 2,
    };

    pub fn new(
        simd: S,
        network: &Network,
        pool: Option<&ThreadPool>,
    ) -> Result<Self, BackendError> {
        let layers = PackedLayers::new(network, ELEMENTS, pool, |index, packed| {
            let layer = network.layer(index);
            with_widest(
                #[inline(always)]
                || {
                    let panel = S::F32_LANES * Self::VECTORS;
                    spread_kernels(&layer.weights, layer.inputs, panel, spread, packed);
                },
            );
            layer.bias
        })?;
        let first = network.layer(0);
        Ok(Self { simd, stem: Stem::new(simd, &first), stem_bias: first.bias, layers })
    }

    #[inline(always)]
    fn activate(&self, sum: S::f32s, bias: S::f32s) -> S::f32s {
        self.simd.max_f32s(self.simd.add_f32s(sum, bias), self.simd.splat_f32s(0.0))
    }

    /// Finishes the first layer and runs the others, in place.
    #[inline(always)]
    fn run_layers<const VECTORS: usize>(
        &self,
        board: &mut [S::f32s],
        work: &mut [Buffer; 2],
        ends: &mut Vec<Instant>,
    ) {
        let stem_bias = S::as_simd_f32s(&self.stem_bias).0;
        let width = stem_bias.len();
        for point in board.chunks_exact_mut(width) {
            for (sum, &bias) in point.iter_mut().zip(stem_bias) {
                *sum = self.activate(*sum, bias);
            }
        }
        let (tiles, filters) = (board.len() / width / POINTS * TILES, self.stem_bias.len());
        // The odd strides keep the 36 streams of a transform out of each other's cache sets.
        let (tile_stride, product_stride) = (tiles * width + 1, tiles + 1);
        let [transformed, products] = work;
        let transformed = transformed.take::<S::f32s>(ELEMENTS * tile_stride);
        let products =
            products.take::<S::f32s>(ELEMENTS * product_stride * VECTORS).as_chunks_mut().0;
        ends.clear();
        for (weights, bias) in self.layers.iter::<S::f32s>() {
            ends.push(Instant::now());
            transform_inputs(
                board,
                width,
                transformed,
                #[inline(always)]
                |inputs| mix(self.simd, inputs),
            );
            let bias = S::as_simd_f32s(bias).0;
            let panels = weights.as_chunks::<VECTORS>().0;
            for (panel, weights) in panels.chunks_exact(ELEMENTS * filters).enumerate() {
                for (element, weights) in weights.chunks_exact(filters).enumerate() {
                    let rows = &transformed[element * tile_stride..][..tiles * width];
                    let products = &mut products[element * product_stride..][..tiles];
                    self.multiply(bytemuck::cast_slice(rows), weights, products);
                }
                transform_outputs(
                    products,
                    panel,
                    (board, width),
                    #[inline(always)]
                    |products| gather(self.simd, products),
                    #[inline(always)]
                    |sum, vector| self.activate(sum, bias[vector]),
                );
            }
        }
    }

    /// `[tile][input]` times `[input][filter]`, five tiles at a time.
    #[inline(always)]
    fn multiply<const VECTORS: usize>(
        &self,
        tiles: &[f32],
        weights: &[[S::f32s; VECTORS]],
        products: &mut [[S::f32s; VECTORS]],
    ) {
        let (simd, inputs) = (self.simd, weights.len());
        let blocks = products.as_chunks_mut::<ACROSS>().0;
        for (tiles, block) in tiles.chunks_exact(ACROSS * inputs).zip(blocks) {
            let rows: [_; ACROSS] = std::array::from_fn(|row| &tiles[row * inputs..][..inputs]);
            let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ACROSS];
            for input in 0..inputs {
                let weights = weights[input];
                for row in 0..ACROSS {
                    let x = simd.splat_f32s(rows[row][input]);
                    for vector in 0..VECTORS {
                        sums[row][vector] =
                            simd.mul_add_e_f32s(x, weights[vector], sums[row][vector]);
                    }
                }
            }
            *block = sums;
        }
    }
}

impl<S: Simd> Tower for FloatTower<S> {
    fn peak_operations(&self) -> f64 {
        peak::measure(2 * S::F32_LANES, |rounds| self.simd.vectorize(peak::Floats(rounds)))
    }

    fn boards_per_pass(&self) -> usize {
        BOARDS_PER_PASS
    }

    fn run<'a>(&self, inputs: &[Input], scratch: &'a mut Scratch) -> &'a [f32] {
        let size = POINTS * self.stem_bias.len();
        let activations = scratch.activations.take::<f32>(inputs.len() * size);
        for (input, sums) in inputs.iter().zip(activations.chunks_mut(size)) {
            self.stem.run(&input.planes, &mut scratch.stem, sums);
        }
        self.simd.vectorize(RunLayers(
            self,
            activations,
            &mut scratch.work,
            &mut scratch.layer_ends,
        ));
        activations
    }
}

struct RunLayers<'a, S>(
    &'a FloatTower<S>,
    &'a mut [f32],
    &'a mut [Buffer; 2],
    &'a mut Vec<Instant>,
);

impl<S: Simd> pulp::WithSimd for RunLayers<'_, S> {
    type Output = ();

    #[inline(always)]
    fn with_simd<T: Simd>(self, _: T) {
        let Self(tower, activations, work, ends) = self;
        let board = S::as_mut_simd_f32s(activations).0;
        match FloatTower::<S>::VECTORS {
            8 => tower.run_layers::<8>(board, work, ends),
            4 => tower.run_layers::<4>(board, work, ends),
            _ => tower.run_layers::<2>(board, work, ends),
        }
    }
}
