//! One core's arithmetic limit, measured on registers alone.

use std::{hint::black_box, time::Instant};

use pulp::Simd;

/// Independent sums: enough to hide an instruction's latency, and few enough for 16 registers.
pub(super) const CHAINS: usize = 14;
const ROUNDS: usize = 200_000;

/// Operations a second, at best, when `run` makes rounds of [`CHAINS`] instructions.
pub(super) fn measure(operations_per_instruction: usize, run: impl Fn(usize)) -> f64 {
    let rate = |_| {
        let started = Instant::now();
        run(ROUNDS);
        (ROUNDS * CHAINS * operations_per_instruction) as f64 / started.elapsed().as_secs_f64()
    };
    (0..50).map(rate).fold(0.0, f64::max)
}

/// Rounds of multiply-adds.
pub(super) struct Floats(pub usize);

impl pulp::WithSimd for Floats {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (mut sums, half) = black_box(([simd.splat_f32s(1.0); CHAINS], simd.splat_f32s(0.5)));
        for _ in 0..self.0 {
            for sum in &mut sums {
                *sum = simd.mul_add_e_f32s(*sum, half, half);
            }
        }
        black_box(sums);
    }
}
