//! The int8 tower on x86-64: direct convolution, six points by up to 64 filters in registers.
//!
//! Activations and weights are both handled as 32-bit words of neighbouring input channels, which
//! is what one dot-product instruction takes from each.

#![allow(clippy::needless_range_loop, reason = "fixed index loops are what unrolls into registers")]

mod isa;
mod tiles;

pub(super) use isa::{Avx2, Avx512Vnni, AvxVnni, Isa};
use tiles::{TILES, Tile};

use std::{hint::black_box, time::Instant};

use super::{
    Tower,
    buffer::{Buffer, Scratch},
    peak,
    stem::Stem,
};
use crate::{
    go::{POINTS, SIDE},
    net::{Input, Quantized, QuantizedConvolution},
};

/// The epilogue's constants, one for each filter.
struct Rescale {
    multiplier: Buffer,
    bias: Buffer,
}

impl Rescale {
    fn new(layer: &QuantizedConvolution) -> Self {
        let bias = Buffer::from_slice(&layer.integers.bias);
        Self { multiplier: Buffer::from_slice(&layer.multiplier), bias }
    }
}

struct Layer {
    /// `[panel of filters][tap][word of inputs][filter]`.
    weights: Buffer,
    rescale: Rescale,
}

impl Layer {
    fn new<I: Isa>(quantized: &QuantizedConvolution) -> Self {
        let (layer, panel) = (&quantized.integers, I::VECTORS * I::LANES);
        let bits = 32 / I::CHANNELS_PER_WORD;
        let mut words = Vec::<u32>::with_capacity(layer.weights.len() / I::CHANNELS_PER_WORD);
        for first in (0..layer.filters()).step_by(panel) {
            for tap in 0..layer.taps() {
                for input in (0..layer.inputs).step_by(I::CHANNELS_PER_WORD) {
                    let start = words.len();
                    words.resize(start + panel, 0);
                    for part in 0..I::CHANNELS_PER_WORD {
                        let row = &layer.row(tap, input + part)[first..];
                        for (word, &weight) in words[start..].iter_mut().zip(row) {
                            *word |=
                                (i32::from(weight) as u32 & ((1 << bits) - 1)) << (part * bits);
                        }
                    }
                }
            }
        }
        Self { weights: Buffer::from_slice(&words), rescale: Rescale::new(quantized) }
    }
}

pub(super) struct Int8Tower<I: Isa> {
    isa: I,
    filters: usize,
    stem: Stem<I::Simd>,
    stem_rescale: Rescale,
    layers: Vec<Layer>,
}

impl<I: Isa> Int8Tower<I> {
    pub fn new(isa: I, network: &Quantized) -> Self {
        let (first, rest) = (&network.tower[0], &network.tower[1..]);
        Self {
            isa,
            filters: first.integers.filters(),
            stem: Stem::new(isa.simd(), &first.integers),
            stem_rescale: Rescale::new(first),
            layers: rest.iter().map(Layer::new::<I>).collect(),
        }
    }

    /// From the first layer's sums to the last layer's bytes, both in `floats`.
    #[inline(always)]
    fn run_layers<const VECTORS: usize>(
        &self,
        floats: &mut [f32],
        work: &mut [Buffer; 2],
        ends: &mut Vec<Instant>,
    ) {
        let (isa, width) = (self.isa, self.filters / I::LANES);
        let [mut from, mut to] = work.each_mut().map(|work| work.take::<I::Packed>(POINTS * width));
        let floats: &mut [I::Floats] = bytemuck::cast_slice_mut(floats);
        let (multiplier, bias) =
            (self.stem_rescale.multiplier.view(), self.stem_rescale.bias.view());
        for (sums, packed) in floats.chunks_exact(width).zip(from.chunks_exact_mut(width)) {
            for vector in 0..width {
                packed[vector] = isa.activate(sums[vector], multiplier[vector], bias[vector]);
            }
        }
        ends.clear();
        for layer in &self.layers {
            ends.push(Instant::now());
            let words = bytemuck::cast_slice(from);
            // A panel's weights stay in the cache while it sweeps the board.
            for panel in 0..width / VECTORS {
                for tile in TILES.iter() {
                    match tile.points.len() {
                        6 => self.convolve::<6, VECTORS>(layer, panel, tile, words, to),
                        5 => self.convolve::<5, VECTORS>(layer, panel, tile, words, to),
                        _ => self.convolve::<1, VECTORS>(layer, panel, tile, words, to),
                    }
                }
            }
            std::mem::swap(&mut from, &mut to);
        }
        for (float, &packed) in floats.iter_mut().zip(&*from) {
            *float = isa.widen(packed);
        }
    }

    #[inline(always)]
    fn convolve<const ROWS: usize, const VECTORS: usize>(
        &self,
        layer: &Layer,
        panel: usize,
        tile: &Tile,
        from: &[i32],
        to: &mut [I::Packed],
    ) {
        let (isa, words) = (self.isa, self.filters / I::CHANNELS_PER_WORD);
        let points = &tile.points[..ROWS];
        let weights = layer.weights.view::<I::Integers>().as_chunks::<VECTORS>().0;
        let mut sums = [[bytemuck::Zeroable::zeroed(); VECTORS]; ROWS];
        // A kernel row's taps read neighbouring points, so they are one run of words.
        let run = tile.columns.len() * words;
        for tap_row in tile.rows.clone() {
            let weights = &weights[(panel * 9 + tap_row * 3 + tile.columns.start) * words..][..run];
            let mut sources = [&from[..0]; ROWS];
            for row in 0..ROWS {
                let first = points[row] + tap_row * SIDE + tile.columns.start - (SIDE + 1);
                sources[row] = &from[first * words..][..run];
            }
            for word in 0..run {
                let weights = weights[word];
                for row in 0..ROWS {
                    let x = isa.splat(sources[row][word]);
                    for vector in 0..VECTORS {
                        sums[row][vector] = isa.dot(sums[row][vector], x, weights[vector]);
                    }
                }
            }
        }
        let (width, first) = (self.filters / I::LANES, panel * VECTORS);
        let multiplier = &layer.rescale.multiplier.view()[first..][..VECTORS];
        let bias = &layer.rescale.bias.view()[first..][..VECTORS];
        for row in 0..ROWS {
            let packed = &mut to[points[row] * width + first..][..VECTORS];
            for vector in 0..VECTORS {
                let sum = isa.to_floats(sums[row][vector]);
                packed[vector] = isa.activate(sum, multiplier[vector], bias[vector]);
            }
        }
    }
}

impl<I: Isa> Tower for Int8Tower<I> {
    fn peak_operations(&self) -> f64 {
        peak::measure(2 * I::LANES * I::CHANNELS_PER_WORD, |rounds| {
            self.isa.vectorize(Dots(self.isa, rounds))
        })
    }

    fn boards_per_pass(&self) -> usize {
        1
    }

    fn run<'a>(&self, inputs: &[Input], scratch: &'a mut Scratch) -> &'a [f32] {
        let floats = scratch.activations.take(POINTS * self.filters);
        self.stem.run(&inputs[0].planes, &mut scratch.stem, floats);
        self.isa.vectorize(RunLayers(self, floats, &mut scratch.work, &mut scratch.layer_ends));
        floats
    }
}

struct RunLayers<'a, I: Isa>(
    &'a Int8Tower<I>,
    &'a mut [f32],
    &'a mut [Buffer; 2],
    &'a mut Vec<Instant>,
);

impl<I: Isa> pulp::WithSimd for RunLayers<'_, I> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) {
        let Self(tower, floats, work, ends) = self;
        match I::VECTORS {
            4 => tower.run_layers::<4>(floats, work, ends),
            _ => tower.run_layers::<2>(floats, work, ends),
        }
    }
}

/// Rounds of dot products and nothing else.
struct Dots<I>(I, usize);

impl<I: Isa> pulp::WithSimd for Dots<I> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) {
        let Self(isa, rounds) = self;
        let (mut sums, weights) = black_box(([isa.splat(1); peak::CHAINS], isa.splat(3)));
        for _ in 0..rounds {
            for sum in &mut sums {
                // A sum as its own operand stops the compiler from hoisting the product.
                *sum = isa.dot(*sum, *sum, weights);
            }
        }
        black_box(sums);
    }
}
