//! The standard that every kernel is held to: plain loops, checked against PyTorch.

use std::ops::{AddAssign, Mul};

use super::{Convolution, Input, LIVE_PLANES, Network, Output, Quantized, live_planes};
use crate::go::{POINTS, SIDE};

/// The network's answer in f32.
pub fn evaluate(network: &Network, input: &Input) -> Output {
    network.heads().run(&activations(network, input, usize::MAX), input, dot)
}

/// The output of the first `layers`, as `[point][filter]`.
pub fn activations(network: &Network, input: &Input, layers: usize) -> Vec<f32> {
    let mut activations: Vec<f32> = unpack(input);
    for layer in network.tower().iter().take(layers) {
        let sums = convolve(layer, &activations).into_iter().zip(layer.bias.iter().cycle());
        activations = sums.map(|(sum, bias)| (sum + bias).max(0.0)).collect();
    }
    activations
}

/// The answer in int8, and the last layer in the form of [`Lane::tower`](super::Lane::tower).
pub fn int8(network: &Quantized, input: &Input) -> (Output, Vec<f32>) {
    let mut activations: Vec<i32> = unpack(input);
    for layer in &network.tower {
        let filters = (0..layer.integers.filters()).cycle();
        let sums = convolve(&layer.integers, &activations).into_iter().zip(filters);
        activations = sums.map(|(sum, filter)| layer.activate(filter, sum).into()).collect();
    }
    let tower: Vec<f32> = activations.into_iter().map(|byte| byte as f32).collect();
    (network.heads.run(&tower, input, dot), tower)
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn unpack<T: From<u8>>(input: &Input) -> Vec<T> {
    let bits =
        |word| (0..LIVE_PLANES).map(move |bit| T::from((live_planes(word) >> bit & 1) as u8));
    input.planes.into_iter().flat_map(bits).collect()
}

/// From `[point][input]` to `[point][filter]`, without the bias.
fn convolve<Weight, T>(layer: &Convolution<Weight>, activations: &[T]) -> Vec<T>
where
    Weight: Copy + Into<T>,
    T: Copy + Default + PartialEq + AddAssign + Mul<Output = T>,
{
    let mut sums = vec![T::default(); POINTS * layer.filters()];
    for (point, sums) in sums.chunks_mut(layer.filters()).enumerate() {
        for tap in 0..layer.taps() {
            let row = (point / SIDE + tap / layer.side).wrapping_sub(layer.side / 2);
            let column = (point % SIDE + tap % layer.side).wrapping_sub(layer.side / 2);
            if row >= SIDE || column >= SIDE {
                continue;
            }
            let source = &activations[(row * SIDE + column) * layer.inputs..][..layer.inputs];
            for (input, &x) in source.iter().enumerate().filter(|(_, x)| **x != T::default()) {
                for (sum, &weight) in sums.iter_mut().zip(layer.row(tap, input)) {
                    *sum += x * weight.into();
                }
            }
        }
    }
    sums
}
