//! The int8 form of a network, which every back end shares so that their towers are identical.

use super::{BackendError, Convolution, Heads, LIVE_PLANES, Network};
use crate::simd::with_widest;

/// Signed 8-bit weights over unsigned 8-bit activations.
#[derive(Clone, Debug)]
pub struct QuantizedConvolution {
    /// The bias is in steps of the output.
    pub integers: Convolution<i8>,
    /// For each filter, the steps of the output in one unit of the integer sum.
    pub multiplier: Vec<f32>,
}

/// Rounds half away from zero. A cast would saturate, which keeps it from being vectorised.
#[inline(always)]
fn round(steps: f32) -> i8 {
    // Beside this, the lowest bits of a float are those of a small whole number.
    const SHIFTER: f32 = (3 << 22) as f32;
    ((steps + 0.5_f32.copysign(steps)).trunc() + SHIFTER).to_bits() as i8
}

impl QuantizedConvolution {
    #[inline(always)]
    fn new(layer: &Convolution, input_scales: &[f32], output_scales: &[f32]) -> Self {
        // Each input's scale is folded into its weights; then each filter uses the full range.
        let rows = || layer.weights.chunks(layer.filters()).zip(input_scales.iter().cycle());
        let mut largest = vec![f32::MIN_POSITIVE * 128.0; layer.filters()];
        for (row, scale) in rows() {
            for (largest, weight) in largest.iter_mut().zip(row) {
                *largest = largest.max((weight * scale).abs());
            }
        }
        let steps: Vec<f32> = largest.iter().map(|largest| largest / 127.0).collect();
        let mut weights = vec![0; layer.weights.len()];
        for ((row, scale), rounded) in rows().zip(weights.chunks_mut(layer.filters())) {
            for ((rounded, weight), step) in rounded.iter_mut().zip(row).zip(&steps) {
                *rounded = round(weight * scale / step);
            }
        }
        let per_output =
            |values: &[f32]| values.iter().zip(output_scales).map(|(v, s)| v / s).collect();
        let (side, inputs, bias) = (layer.side, layer.inputs, per_output(&layer.bias));
        Self {
            integers: Convolution { side, inputs, weights, bias },
            multiplier: per_output(&steps),
        }
    }

    /// The arithmetic that every kernel reproduces exactly: one fused multiply-add, a clamp that
    /// is also the ReLU, and rounding to even.
    pub fn activate(&self, filter: usize, sum: i32) -> u8 {
        let steps = (sum as f32).mul_add(self.multiplier[filter], self.integers.bias[filter]);
        steps.clamp(0.0, 255.0).round_ties_even() as u8
    }
}

/// A network in int8.
#[derive(Clone, Debug)]
pub struct Quantized {
    /// The layers.
    pub tower: Vec<QuantizedConvolution>,
    /// Heads that read the last layer's bytes.
    pub heads: Heads,
}

impl Quantized {
    /// Rounds a calibrated network.
    pub fn new(network: &Network) -> Result<Self, BackendError> {
        let scales = network.activation_scales.as_ref().ok_or_else(|| {
            BackendError("these weights have no int8 calibration; use floating point".into())
        })?;
        let mut input_scales: &[f32] = &[1.0; LIVE_PLANES];
        let mut tower = Vec::new();
        for (layer, output_scales) in network.tower.iter().zip(scales) {
            tower.push(with_widest(
                #[inline(always)]
                || QuantizedConvolution::new(layer, input_scales, output_scales),
            ));
            input_scales = output_scales;
        }
        Ok(Self { tower, heads: network.heads.scaled(input_scales) })
    }
}
