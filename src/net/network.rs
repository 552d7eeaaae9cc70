//! What a network is, apart from any file or hardware.

use std::sync::OnceLock;

use bytes::Bytes;

use super::{Heads, stored::StoredLayer};
use crate::features::plane;

/// The numbers of filters that the kernels support.
pub const WIDTHS: [usize; 5] = [64, 128, 192, 256, 384];
/// The deepest tower accepted. AlphaGo's has 12 layers.
pub const MAX_LAYERS: usize = 256;
/// The planes that can be set: all but the plane of zeros.
pub const LIVE_PLANES: usize = plane::COUNT - 1;

/// A point's word as the first layer reads it: plane 48 moves into the place of the always-zero
/// plane 47. That leaves 48 channels, a whole number of tensor-core steps in fp16.
#[inline]
pub fn live_planes(word: u64) -> u64 {
    word & ((1 << plane::ZEROS) - 1) | (word >> plane::BLACK_TO_MOVE & 1) << plane::ZEROS
}

/// A zero-padded convolution, followed by bias and ReLU.
#[derive(Clone, Debug)]
pub struct Convolution<Weight = f32> {
    /// The kernel is `side` x `side`.
    pub side: usize,
    /// Input channels.
    pub inputs: usize,
    /// `[kernel row][kernel column][input][filter]`.
    pub weights: Vec<Weight>,
    /// One for each filter.
    pub bias: Vec<f32>,
}

impl<Weight> Convolution<Weight> {
    /// Output channels.
    pub fn filters(&self) -> usize {
        self.bias.len()
    }

    /// Points in the kernel.
    pub fn taps(&self) -> usize {
        self.side * self.side
    }

    /// Every filter's weight for one tap and one input channel.
    #[inline]
    pub fn row(&self, tap: usize, input: usize) -> &[Weight] {
        &self.weights[(tap * self.inputs + input) * self.filters()..][..self.filters()]
    }
}

/// A network's size and heads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Summary {
    /// The tower's width.
    pub filters: usize,
    /// Its depth.
    pub layers: usize,
    /// Without this head, every policy is zeros.
    pub has_policy: bool,
    /// Without this head, every value is zero.
    pub has_value: bool,
    /// The multiplications and additions for one position.
    pub operations: usize,
    /// The CRC-32 of the file that it came from; 0 for a random network.
    pub checksum: u32,
}

impl std::fmt::Display for Summary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} filters, {} layers", self.filters, self.layers)
    }
}

/// A tower with a policy head, a value head or both. Its shapes fit and its numbers are finite.
#[derive(Clone, Debug)]
pub struct Network {
    pub(super) layers: Vec<StoredLayer>,
    /// Where the layers' weights are.
    pub(super) file: Bytes,
    pub(super) tower: OnceLock<Vec<Convolution>>,
    pub(super) heads: Heads,
    /// For each layer and filter, what one step of its int8 output is worth.
    pub(super) activation_scales: Option<Vec<Vec<f32>>>,
    pub(super) int8_checked: bool,
    pub(super) checksum: u32,
}

impl Network {
    /// A 5x5 layer over the [`live_planes`], then 3x3 layers. The first call decodes them.
    pub fn tower(&self) -> &[Convolution] {
        self.tower.get_or_init(|| (0..self.layers.len()).map(|index| self.layer(index)).collect())
    }

    /// One of those, for a back end that repacks each layer and so need not hold them all.
    pub fn layer(&self, index: usize) -> Convolution {
        self.layers[index].floats(&self.file)
    }

    /// The heads.
    pub fn heads(&self) -> &Heads {
        &self.heads
    }

    /// The tower's width.
    pub fn filters(&self) -> usize {
        self.layers[0].bias.len()
    }

    /// What it is, without its weights.
    pub fn summary(&self) -> Summary {
        Summary {
            filters: self.filters(),
            layers: self.layers.len(),
            has_policy: self.heads.policy.is_some(),
            has_value: self.heads.value.is_some(),
            operations: self.operations(),
            checksum: self.checksum,
        }
    }

    /// The value head's ownership plane, as weights for the last layer's numbers or for its int8
    /// bytes, and a bias.
    pub fn ownership_plane(&self, in_int8: bool) -> Option<(Vec<f32>, f32)> {
        let (mut weights, bias) = self.heads.value.as_ref()?.ownership.clone();
        if in_int8 {
            let scales = self.activation_scales.as_ref()?.last()?;
            weights.iter_mut().zip(scales).for_each(|(weight, scale)| *weight *= scale);
        }
        Some((weights, bias))
    }

    /// Whether the network can run in int8.
    pub fn is_calibrated(&self) -> bool {
        self.activation_scales.is_some()
    }

    /// Whether its file records that int8 costs it no accuracy, which makes int8 the default.
    pub fn prefers_int8(&self) -> bool {
        self.is_calibrated() && self.int8_checked
    }

    /// For each layer, the multiplications and additions for one position, those on the padding
    /// included.
    pub fn layer_operations(&self) -> Vec<usize> {
        self.layers.iter().map(StoredLayer::operations).collect()
    }

    /// The sum of those.
    pub fn operations(&self) -> usize {
        self.layer_operations().iter().sum()
    }
}
