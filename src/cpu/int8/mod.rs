//! The int8 tower on x86-64.
//!
//! Activations and weights are both handled as 32-bit words of neighbouring input channels, which
//! is what one dot-product instruction takes from each.

#![allow(clippy::needless_range_loop, reason = "fixed index loops are what unrolls into registers")]

mod direct;
mod isa;
mod layer;
#[cfg(test)]
mod tests;
mod winograd;

use std::{hint::black_box, time::Instant};

pub(super) use isa::{Avx2, Avx512Bw, Avx512Vnni, AvxVnni, Isa};
use layer::{Rescale, interleave};
use rayon::ThreadPool;

use super::{Tower, buffer::Scratch, packed::PackedLayers, peak, stem::Stem, tiles::ELEMENTS};
use crate::{
    go::POINTS,
    net::{BackendError, Heads, Input, Network, Quantizer},
};

pub(super) struct Int8Tower<I: Isa> {
    isa: I,
    filters: usize,
    stem: Stem<I::Simd>,
    stem_rescale: Rescale,
    layers: PackedLayers<Rescale>,
}

impl<I: Isa> Int8Tower<I> {
    /// The transforms fit only in 16-bit operands. Bytes have twice the products to an instruction.
    const WINOGRAD: bool = I::CHANNELS_PER_WORD == 2;

    /// The tower, and heads that read its bytes.
    pub fn new(
        isa: I,
        network: &Network,
        pool: Option<&ThreadPool>,
    ) -> Result<(Self, Heads), BackendError> {
        let (quantizer, filters) = (Quantizer::new(network)?, network.filters());
        let bytes_per_pair = if Self::WINOGRAD { ELEMENTS * size_of::<i16>() } else { 9 };
        let layers = PackedLayers::new(network, bytes_per_pair, pool, |index, packed| {
            let layer = quantizer.layer(index);
            let weights = interleave::<I>(&layer.integers);
            if Self::WINOGRAD {
                winograd::pack::<I>(&weights, filters, bytemuck::cast_slice_mut(packed));
            } else {
                direct::pack::<I>(&weights, filters, packed);
            }
            Rescale::new(&layer)
        })?;
        let first = quantizer.layer(0);
        let (stem, stem_rescale) = (Stem::new(isa.simd(), &first.integers), Rescale::new(&first));
        Ok((Self { isa, filters, stem, stem_rescale, layers }, quantizer.heads()))
    }

    /// From the first layer's sums to the last layer's bytes, both in `scratch.activations`.
    #[inline(always)]
    fn run_layers<const VECTORS: usize>(&self, scratch: &mut Scratch) {
        let (isa, width) = (self.isa, self.filters / I::LANES);
        let floats = scratch.activations.take::<I::Floats>(POINTS * width);
        let (mut from, mut to) =
            scratch.bytes.take::<I::Packed>(2 * POINTS * width).split_at_mut(POINTS * width);
        for (sums, packed) in floats.chunks_exact(width).zip(from.chunks_exact_mut(width)) {
            for vector in 0..width {
                packed[vector] = self.stem_rescale.apply(isa, sums[vector], vector);
            }
        }
        scratch.layer_ends.clear();
        for layer in self.layers.iter() {
            scratch.layer_ends.push(Instant::now());
            if Self::WINOGRAD {
                winograd::convolve::<I, VECTORS>(
                    isa,
                    layer,
                    self.filters,
                    (from, to),
                    &mut scratch.work,
                );
            } else {
                direct::convolve::<I, VECTORS>(isa, layer, self.filters, (from, to));
            }
            std::mem::swap(&mut from, &mut to);
        }
        for (float, &packed) in floats.iter_mut().zip(&*from) {
            *float = isa.widen(packed);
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
        let size = POINTS * self.filters;
        self.stem.run(&inputs[0].planes, &mut scratch.stem, scratch.activations.take(size));
        self.isa.vectorize(RunLayers(self, scratch));
        scratch.activations.take(size)
    }
}

struct RunLayers<'a, I: Isa>(&'a Int8Tower<I>, &'a mut Scratch);

impl<I: Isa> pulp::WithSimd for RunLayers<'_, I> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, _: S) {
        match I::VECTORS {
            4 => self.0.run_layers::<4>(self.1),
            _ => self.0.run_layers::<2>(self.1),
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
