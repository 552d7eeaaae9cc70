//! The int8 form of a network, which every back end shares so that their towers are identical.

use super::{BackendError, Convolution, Heads, LIVE_PLANES, Network, stored::StoredLayer};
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
    fn new(layer: &StoredLayer, file: &[u8], input_scales: &[f32], output_scales: &[f32]) -> Self {
        // Each input's scale is folded into its weights; then each filter uses the full range.
        let mut scales = vec![0.0; input_scales.len() * layer.taps()];
        scales
            .chunks_mut(layer.taps())
            .zip(input_scales)
            .for_each(|(taps, &scale)| taps.fill(scale));
        let mut steps = Vec::new();
        let integers = layer.decode(
            file,
            #[inline(always)]
            |weights, rounded| {
                let folded = || weights.iter().zip(&scales).map(|(weight, scale)| weight * scale);
                // Positive floats are ordered as their bits are, and only that form is vectorised.
                let least = (f32::MIN_POSITIVE * 128.0).to_bits();
                let largest = folded().fold(least, |most, each| most.max(each.abs().to_bits()));
                let step = f32::from_bits(largest) / 127.0;
                rounded.iter_mut().zip(folded()).for_each(|(to, from)| *to = round(from / step));
                steps.push(step);
            },
        );
        let per_output =
            |values: &[f32]| values.iter().zip(output_scales).map(|(v, s)| v / s).collect();
        Self {
            integers: Convolution { bias: per_output(&layer.bias), ..integers },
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
        let quantizer = Quantizer::new(network)?;
        let tower = (0..network.layers.len()).map(|index| quantizer.layer(index)).collect();
        Ok(Self { tower, heads: quantizer.heads() })
    }
}

/// Rounds one layer at a time, for a back end that repacks each and so need not hold them all.
pub struct Quantizer<'a> {
    network: &'a Network,
    scales: &'a [Vec<f32>],
}

impl<'a> Quantizer<'a> {
    /// Refuses a network that is not calibrated.
    pub fn new(network: &'a Network) -> Result<Self, BackendError> {
        let scales = network.activation_scales.as_ref().ok_or_else(|| {
            BackendError("these weights have no int8 calibration; use floating point".into())
        })?;
        Ok(Self { network, scales })
    }

    /// One of [`Quantized::tower`].
    pub fn layer(&self, index: usize) -> QuantizedConvolution {
        let Self { network, scales } = self;
        let inputs = if index == 0 { &[1.0; LIVE_PLANES][..] } else { &scales[index - 1] };
        let layer = &network.layers[index];
        with_widest(
            #[inline(always)]
            || QuantizedConvolution::new(layer, &network.file, inputs, &scales[index]),
        )
    }

    /// [`Quantized::heads`].
    pub fn heads(&self) -> Heads {
        self.network.heads.scaled(&self.scales[self.scales.len() - 1])
    }
}
