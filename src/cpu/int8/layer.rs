//! A layer's packed weights, and the register block that multiplies by them.

use super::Isa;
use crate::{
    cpu::buffer::Buffer,
    net::{Convolution, QuantizedConvolution},
};

/// The epilogue's constants, one for each filter.
pub(super) struct Rescale {
    multiplier: Buffer,
    bias: Buffer,
}

impl Rescale {
    pub fn new(layer: &QuantizedConvolution) -> Self {
        let bias = Buffer::from_slice(&layer.integers.bias);
        Self { multiplier: Buffer::from_slice(&layer.multiplier), bias }
    }

    /// Activates the sums of one vector of filters.
    #[inline(always)]
    pub fn apply<I: Isa>(&self, isa: I, sums: I::Floats, vector: usize) -> I::Packed {
        isa.activate(sums, self.multiplier.view()[vector], self.bias.view()[vector])
    }
}

pub(super) struct Layer {
    /// `[panel of filters][tap][word of inputs][filter]`.
    pub weights: Buffer,
    pub rescale: Rescale,
}

impl Layer {
    pub fn new<I: Isa>(layer: &Convolution<impl Copy + Into<i32>>, rescale: Rescale) -> Self {
        let (panel, bits) = (I::VECTORS * I::LANES, 32 / I::CHANNELS_PER_WORD);
        let mut weights = Buffer::default();
        let words = weights.take::<u32>(layer.weights.len() / I::CHANNELS_PER_WORD);
        let rows = layer.taps() * layer.inputs / I::CHANNELS_PER_WORD;
        for (words, first) in words.chunks_exact_mut(rows * panel).zip((0..).step_by(panel)) {
            let groups = layer.weights.chunks_exact(I::CHANNELS_PER_WORD * layer.filters());
            for (words, group) in words.chunks_exact_mut(panel).zip(groups) {
                for part in 0..I::CHANNELS_PER_WORD {
                    let row = &group[part * layer.filters() + first..][..panel];
                    for (word, &weight) in words.iter_mut().zip(row) {
                        *word |= (weight.into() as u32 & ((1 << bits) - 1)) << (part * bits);
                    }
                }
            }
        }
        Self { weights, rescale }
    }
}

/// Adds to each row's sums the products of the words that start at `starts[row]` with `weights`.
#[inline(always)]
pub(super) fn accumulate<I: Isa, const ROWS: usize, const VECTORS: usize>(
    isa: I,
    sums: &mut [[I::Integers; VECTORS]; ROWS],
    words: &[i32],
    starts: [usize; ROWS],
    weights: &[[I::Integers; VECTORS]],
) {
    let mut rows = [&words[..0]; ROWS];
    for row in 0..ROWS {
        rows[row] = &words[starts[row]..][..weights.len()];
    }
    for word in 0..weights.len() {
        let weights = weights[word];
        for row in 0..ROWS {
            let x = isa.splat(rows[row][word]);
            for vector in 0..VECTORS {
                sums[row][vector] = isa.dot(sums[row][vector], x, weights[vector]);
            }
        }
    }
}
