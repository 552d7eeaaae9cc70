//! The policy and value heads.

use super::{Input, Output};
use crate::{features::plane, go::POINTS};

/// Units in the value head's hidden layer.
pub const VALUE_UNITS: usize = 256;

/// A 1x1 convolution to one plane, a bias for each point, and a softmax over the legal points.
#[derive(Clone, Debug)]
pub struct PolicyHead {
    /// `[filter]`.
    pub plane: Vec<f32>,
    /// `[point]`.
    pub bias: Vec<f32>,
}

/// A 1x1 convolution with tanh, which is close to ownership; a dense layer with ReLU over that plane
/// and the komi; and one unit with tanh.
#[derive(Clone, Debug)]
pub struct ValueHead {
    /// `[filter]`.
    pub plane: Vec<f32>,
    /// Added at every point.
    pub plane_bias: f32,
    /// The same for ownership alone, as `[filter]` and a bias. No back end runs it.
    pub ownership: (Vec<f32>, f32),
    /// `[361 points, then the komi][unit]`.
    pub hidden: Vec<f32>,
    /// `[unit]`.
    pub hidden_bias: Vec<f32>,
    /// `[unit]`.
    pub output: Vec<f32>,
    /// Added before the last tanh.
    pub output_bias: f32,
}

/// At least one is present.
#[derive(Clone, Debug)]
pub struct Heads {
    /// Predicts the move.
    pub policy: Option<PolicyHead>,
    /// Predicts the result.
    pub value: Option<ValueHead>,
}

impl Heads {
    /// Both heads over a last layer of `[point][filter]`, with the caller's dot product.
    /// Inlined so that the CPU back end compiles it for each instruction set.
    #[inline(always)]
    pub(crate) fn run(
        &self,
        tower: &[f32],
        input: &Input,
        dot: impl Fn(&[f32], &[f32]) -> f32,
    ) -> Output {
        let mut output = Output { policy: [0.0; POINTS], value: 0.0 };
        let points = tower.chunks_exact(tower.len() / POINTS);
        if let Some(head) = &self.policy {
            for (point, activations) in points.clone().enumerate() {
                output.policy[point] = if input.planes[point] & plane::LEGAL_MASK == 0 {
                    f32::NEG_INFINITY
                } else {
                    dot(activations, &head.plane) + head.bias[point]
                };
            }
            softmax(&mut output.policy);
        }
        if let Some(head) = &self.value {
            let mut dense_inputs = [input.komi; POINTS + 1];
            for (ownership, activations) in dense_inputs.iter_mut().zip(points) {
                *ownership = tanh(dot(activations, &head.plane) + head.plane_bias);
            }
            let mut hidden = [0.0; VALUE_UNITS];
            hidden.copy_from_slice(&head.hidden_bias);
            for (x, weights) in dense_inputs.iter().zip(head.hidden.as_chunks::<VALUE_UNITS>().0) {
                for unit in 0..VALUE_UNITS {
                    hidden[unit] += x * weights[unit];
                }
            }
            hidden.iter_mut().for_each(|unit| *unit = unit.max(0.0));
            output.value = tanh(dot(&hidden, &head.output) + head.output_bias);
        }
        output
    }

    /// The same heads over activations that are divided by `scales`.
    pub(super) fn scaled(&self, scales: &[f32]) -> Self {
        let mut heads = self.clone();
        let policy = heads.policy.iter_mut().map(|head| &mut head.plane);
        for plane in policy.chain(heads.value.iter_mut().map(|head| &mut head.plane)) {
            plane.iter_mut().zip(scales).for_each(|(weight, scale)| *weight *= scale);
        }
        heads
    }
}

/// Through `exp`, which is several times faster than the C library's `tanh`.
#[inline(always)]
fn tanh(x: f32) -> f32 {
    1.0 - 2.0 / ((2.0 * x).exp() + 1.0)
}

#[inline(always)]
fn softmax(logits: &mut [f32; POINTS]) {
    // Starting above -inf leaves a board without legal points at zero and not at NaN.
    let top = logits.iter().copied().fold(f32::MIN, f32::max);
    logits.iter_mut().for_each(|logit| *logit = (*logit - top).exp());
    let total = logits.iter().sum::<f32>().max(1.0);
    logits.iter_mut().for_each(|weight| *weight /= total);
}
