//! Probabilities in 16 bits.

use bytemuck::{Pod, Zeroable};

/// The bits of 2^-31, the smallest value kept.
const FLOOR: u32 = 96 << 23;
const DROPPED_BITS: u32 = 12;

/// A probability as a float with five bits of exponent and eleven of mantissa. It is within 0.05%
/// from 1 down to 2^-31, orders as its bits do, and converts with one shift.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct Prior(pub u16);

impl Prior {
    /// Clamps to the range; NaN gives the smallest value.
    #[inline]
    pub fn new(probability: f32) -> Self {
        #[allow(clippy::manual_clamp, reason = "clamp would keep a NaN")]
        let clamped = probability.max(f32::from_bits(FLOOR)).min(1.0);
        Self(((clamped.to_bits() - FLOOR) >> DROPPED_BITS) as u16)
    }

    /// The probability.
    #[inline]
    pub fn get(self) -> f32 {
        f32::from_bits((u32::from(self.0) << DROPPED_BITS) + FLOOR)
    }
}

/// The probabilities raised to one over `temperature`, and scaled to sum to 1.
pub fn raised<const N: usize>(probabilities: &[f32; N], temperature: f32) -> [f32; N] {
    // Against the largest, so that no temperature takes them all to zero.
    let top = probabilities.iter().copied().fold(0.0, f32::max);
    if temperature == 1.0 || top == 0.0 {
        return *probabilities;
    }
    let raise = |each: f32| if each == 0.0 { 0.0 } else { (each / top).powf(temperature.recip()) };
    let weights = probabilities.map(raise);
    let total: f32 = weights.iter().sum();
    weights.map(|weight| weight / total)
}

/// The same for priors, of which those at the floor stay there.
#[inline]
pub fn at_temperature<const N: usize>(priors: &[Prior; N], temperature: f32) -> [Prior; N] {
    if temperature == 1.0 {
        return *priors;
    }
    raised(&priors.map(|prior| if prior.0 == 0 { 0.0 } else { prior.get() }), temperature)
        .map(Prior::new)
}
