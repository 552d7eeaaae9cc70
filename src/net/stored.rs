//! A tower as its file holds it.
//!
//! Fresh memory costs a start more than arithmetic does. So the weights stay in the file's form, and
//! each back end decodes a few filters at a time, straight into its own.

use bytes::Bytes;

use super::{Convolution, LIVE_PLANES};
use crate::{features::plane, pages, tensors::Numbers};

/// Filters that are decoded together: few enough to stay in the cache while they are transposed.
const BLOCK: usize = 16;

#[derive(Clone, Debug)]
pub(super) struct StoredLayer {
    pub side: usize,
    /// `[filter][input][tap]`. The first layer has the file's 48 or 49 planes.
    pub weights: Numbers,
    pub bias: Vec<f32>,
}

impl StoredLayer {
    fn is_first(&self) -> bool {
        self.side == 5
    }

    pub fn inputs(&self) -> usize {
        if self.is_first() {
            LIVE_PLANES
        } else {
            self.weights.count() / self.taps() / self.bias.len()
        }
    }

    pub fn taps(&self) -> usize {
        self.side * self.side
    }

    /// Multiplications and additions for one position, those on the padding included.
    pub fn operations(&self) -> usize {
        2 * crate::go::POINTS * self.taps() * self.inputs() * self.bias.len()
    }

    pub fn floats(&self, file: &[u8]) -> Convolution {
        self.decode(file, |from, to| to.copy_from_slice(from))
    }

    /// Calls `convert` for each filter in turn, with its weights as `[input][tap]`.
    #[inline(always)]
    pub fn decode<T: Copy + Default>(
        &self,
        file: &[u8],
        mut convert: impl FnMut(&[f32], &mut [T]),
    ) -> Convolution<T> {
        let (filters, inputs, taps) = (self.bias.len(), self.inputs(), self.taps());
        let size = inputs * taps;
        let mut stored = vec![0.0; self.weights.count() / filters];
        let mut block = vec![T::default(); BLOCK * size];
        let mut weights = vec![T::default(); filters * size];
        for first in (0..filters).step_by(BLOCK) {
            for (filter, converted) in (first..).zip(block.chunks_exact_mut(size)) {
                self.weights.decode(file, filter * stored.len(), &mut stored);
                if self.is_first() {
                    let (kept, turn) = stored.split_at_mut(size);
                    let moved = &mut kept[plane::ZEROS as usize * taps..];
                    // The paper's policy network does without the last plane.
                    moved.fill(0.0);
                    moved[..turn.len()].copy_from_slice(turn);
                }
                convert(&stored[..size], converted);
            }
            let rows: [&[T]; BLOCK] = std::array::from_fn(|row| &block[row * size..][..size]);
            for tap in 0..taps {
                for (input, at) in (tap..size).step_by(taps).enumerate() {
                    let target = &mut weights[(tap * inputs + input) * filters + first..][..BLOCK];
                    target.iter_mut().zip(&rows).for_each(|(to, row)| *to = row[at]);
                }
            }
        }
        Convolution { side: self.side, inputs, weights, bias: self.bias.clone() }
    }
}

/// A copy that outlives its file.
pub(super) fn keep(file: &[u8]) -> std::io::Result<Bytes> {
    let mut copy = pages::huge_zeroed(file.len())?;
    copy[..file.len()].copy_from_slice(file);
    Ok(Bytes::from_owner(copy).slice(..file.len()))
}
