//! A layer's packed weights, and the register block that multiplies by them.

use std::array::from_fn;

use super::Isa;
use crate::{
    cpu::buffer::Buffer,
    net::{Convolution, QuantizedConvolution},
    simd::with_widest,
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

/// The weights are `[panel of filters][tap][word of inputs][filter]`.
pub(super) type Layer<'a, I> = (&'a [<I as Isa>::Integers], &'a Rescale);

/// From `[tap][input][filter]` to `[tap][word of inputs][filter][input of the word]`.
pub(super) fn interleave<I: Isa>(layer: &Convolution<i8>) -> Vec<i8> {
    let (filters, mut words) = (layer.filters(), vec![0; layer.weights.len()]);
    let group = I::CHANNELS_PER_WORD * filters;
    with_widest(
        #[inline(always)]
        || {
            for (words, rows) in
                words.chunks_exact_mut(group).zip(layer.weights.chunks_exact(group))
            {
                let rows: [_; 4] =
                    from_fn(|part| &rows[part % I::CHANNELS_PER_WORD * filters..][..filters]);
                for (word, filter) in words.chunks_exact_mut(I::CHANNELS_PER_WORD).zip(0..filters) {
                    for part in 0..I::CHANNELS_PER_WORD {
                        word[part] = rows[part][filter];
                    }
                }
            }
        },
    );
    words
}

/// Adds to each row's sums the products of the words that start at `starts[row]` with `weights`.
/// `each_word` may do a little other work along the way.
#[inline(always)]
pub(super) fn accumulate<I: Isa, const ROWS: usize, const VECTORS: usize>(
    isa: I,
    sums: &mut [[I::Integers; VECTORS]; ROWS],
    words: &[i32],
    starts: [usize; ROWS],
    weights: &[[I::Integers; VECTORS]],
    each_word: impl Fn(usize),
) {
    let mut rows = [&words[..0]; ROWS];
    for row in 0..ROWS {
        rows[row] = &words[starts[row]..][..weights.len()];
    }
    for word in 0..weights.len() {
        each_word(word);
        let weights = weights[word];
        for row in 0..ROWS {
            let x = isa.splat(rows[row][word]);
            for vector in 0..VECTORS {
                sums[row][vector] = isa.dot(sums[row][vector], x, weights[vector]);
            }
        }
    }
}
