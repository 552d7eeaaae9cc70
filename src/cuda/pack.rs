//! Weights in the order that the kernels read them, and activations back from theirs.

use bytemuck::Pod;
use half::{f16, slice::HalfFloatSliceExt};

use crate::{
    go::POINTS,
    net::{BackendError, Convolution, Heads, Network, Precision, Quantized},
};

/// Filters that one block computes.
pub(super) const SLAB: usize = 64;
/// Activations are stored in runs of neighbouring channels of this size.
pub(super) const CHUNK_BYTES: usize = 16;

pub(super) struct PackedLayer {
    pub weights: Vec<u8>,
    /// For each filter, a multiplier and a bias.
    pub rescale: Vec<[f32; 2]>,
    /// Pairs of input chunks.
    pub groups: usize,
}

impl PackedLayer {
    /// To `[slab][group][tap][2 chunks][64 columns][channel]`, with zeros past the last input.
    fn new<T: Pod>(layer: &Convolution<T>, multipliers: impl Iterator<Item = f32>) -> Self {
        let channels = CHUNK_BYTES / size_of::<T>();
        let (groups, taps) = (layer.inputs.div_ceil(2 * channels), layer.taps());
        let mut weights = vec![T::zeroed(); layer.filters() * groups * taps * 2 * channels];
        for tap in 0..taps {
            for input in 0..layer.inputs {
                let (group, half) = (input / channels / 2, input / channels % 2);
                for (slab, row) in layer.row(tap, input).chunks(SLAB).enumerate() {
                    let chunks = (((slab * groups + group) * taps + tap) * 2 + half) * SLAB;
                    let first = chunks * channels + input % channels;
                    for (filter, &weight) in row.iter().enumerate() {
                        weights[first + column_of(filter) * channels] = weight;
                    }
                }
            }
        }
        let rescale = multipliers.zip(&layer.bias).map(|(multiplier, &bias)| [multiplier, bias]);
        Self {
            weights: bytemuck::cast_slice(&weights).to_vec(),
            rescale: rescale.collect(),
            groups,
        }
    }
}

/// Filter 16q + 2n + e goes to column 2q + e of product n; `store` in `kernels/conv.cu` says why.
fn column_of(filter: usize) -> usize {
    filter % 16 / 2 * 8 + filter / 16 * 2 + filter % 2
}

pub(super) fn halves(values: &[f32]) -> Vec<f16> {
    let mut halves = vec![f16::ZERO; values.len()];
    halves.convert_from_f32_slice(values);
    halves
}

/// The tower's layers, and the heads that fit its last one.
pub(super) fn network(
    network: &Network,
    precision: Precision,
) -> Result<(Vec<PackedLayer>, Heads), BackendError> {
    match precision {
        Precision::Int8 => {
            let Quantized { tower, heads } = Quantized::new(network)?;
            let layers = tower
                .iter()
                .map(|layer| PackedLayer::new(&layer.integers, layer.multiplier.iter().copied()));
            Ok((layers.collect(), heads))
        }
        Precision::Fp16 => {
            let layers = network.tower().iter().map(|layer| {
                let (side, inputs, bias) = (layer.side, layer.inputs, layer.bias.clone());
                let layer = Convolution { side, inputs, weights: halves(&layer.weights), bias };
                PackedLayer::new(&layer, std::iter::repeat(1.0))
            });
            Ok((layers.collect(), network.heads().clone()))
        }
        Precision::Fp32 => {
            Err(BackendError("the CUDA back end runs int8 and fp16, not fp32".into()))
        }
    }
}

/// From `[chunk][stride points]` to `[position][point][filter]`, for `count` positions.
pub(super) fn unpack_tower(
    bytes: &[u8],
    precision: Precision,
    stride: usize,
    count: usize,
) -> Vec<f32> {
    let (chunks, mut tower) = (bytes.as_chunks::<CHUNK_BYTES>().0, Vec::new());
    for point in 0..count * POINTS {
        for chunk in chunks[point..].iter().step_by(stride) {
            match precision {
                Precision::Int8 => tower.extend(chunk.map(f32::from)),
                _ => tower
                    .extend(chunk.as_chunks().0.iter().map(|&b| f16::from_le_bytes(b).to_f32())),
            }
        }
    }
    tower
}
