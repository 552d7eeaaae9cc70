//! Weights and activations in chunks, the unit that hides the precision from everything else.

use bytemuck::Pod;
use half::{f16, slice::HalfFloatSliceExt};

use crate::{
    go::POINTS,
    net::{BackendError, Convolution, Heads, Network, Precision, Quantized},
};

/// Filters that are computed together.
pub(super) const SLAB: usize = 64;
pub(super) const CHUNK_BYTES: usize = 16;
/// Neighbouring input channels: 16 in int8, and 8 in fp16.
pub(super) type Chunk = [u8; CHUNK_BYTES];

pub(super) struct Layer {
    /// The kernel is `side` x `side`.
    pub side: usize,
    /// Chunks of input channels.
    pub chunks: usize,
    /// `[tap][chunk][filter]`.
    weights: Vec<Chunk>,
    /// For each filter, a multiplier and a bias.
    pub rescale: Vec<[f32; 2]>,
}

impl Layer {
    fn new<T: Pod>(layer: &Convolution<T>, multipliers: impl Iterator<Item = f32>) -> Self {
        let channels = CHUNK_BYTES / size_of::<T>();
        let mut weights = layer.weights.clone();
        let block = channels * layer.filters();
        for (packed, rows) in weights.chunks_mut(block).zip(layer.weights.chunks(block)) {
            for (channel, row) in rows.chunks(layer.filters()).enumerate() {
                packed[channel..]
                    .iter_mut()
                    .step_by(channels)
                    .zip(row)
                    .for_each(|(to, from)| *to = *from);
            }
        }
        let rescale = multipliers.zip(&layer.bias).map(|(multiplier, &bias)| [multiplier, bias]);
        Self {
            side: layer.side,
            chunks: layer.inputs / channels,
            weights: bytemuck::cast_slice(&weights).to_vec(),
            rescale: rescale.collect(),
        }
    }

    pub fn slabs(&self) -> usize {
        self.rescale.len() / SLAB
    }

    /// One slab's weights for a tap and a chunk, with filter `order(i)` in place `i`.
    pub fn run(
        &self,
        slab: usize,
        tap: usize,
        chunk: usize,
        order: impl Fn(usize) -> usize,
    ) -> [Chunk; SLAB] {
        let filters =
            &self.weights[(tap * self.chunks + chunk) * self.rescale.len() + slab * SLAB..];
        std::array::from_fn(|place| filters[order(place)])
    }
}

/// The weights of a chunk that is only there to fill a product.
pub(super) const ZERO_RUN: [Chunk; SLAB] = [[0; CHUNK_BYTES]; SLAB];

/// Chunks in one point's activations for one slab.
pub(super) fn slab_chunks(precision: Precision) -> usize {
    SLAB * if precision == Precision::Int8 { 1 } else { 2 } / CHUNK_BYTES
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
) -> Result<(Vec<Layer>, Heads), BackendError> {
    match precision {
        Precision::Int8 => {
            let Quantized { tower, heads } = Quantized::new(network)?;
            let layers = tower
                .iter()
                .map(|layer| Layer::new(&layer.integers, layer.multiplier.iter().copied()));
            Ok((layers.collect(), heads))
        }
        Precision::Fp16 => {
            let layers = network.tower().iter().map(|layer| {
                let (side, inputs, bias) = (layer.side, layer.inputs, layer.bias.clone());
                let layer = Convolution { side, inputs, weights: halves(&layer.weights), bias };
                Layer::new(&layer, std::iter::repeat(1.0))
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
