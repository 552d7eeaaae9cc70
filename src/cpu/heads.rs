//! The heads, with a vector dot product.

use pulp::Simd;

use crate::net::{Heads, Input, Output};

pub(super) fn run(heads: &Heads, tower: &[f32], input: &Input) -> Output {
    pulp::Arch::new().dispatch(Run(heads, tower, input))
}

struct Run<'a>(&'a Heads, &'a [f32], &'a Input);

impl pulp::WithSimd for Run<'_> {
    type Output = Output;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Output {
        let Self(heads, tower, input) = self;
        heads.run(
            tower,
            input,
            // Every length is a multiple of 64, so there is no tail.
            #[inline(always)]
            |a, b| {
                let mut sum = simd.splat_f32s(0.0);
                for (&a, &b) in S::as_simd_f32s(a).0.iter().zip(S::as_simd_f32s(b).0) {
                    sum = simd.mul_add_e_f32s(a, b, sum);
                }
                simd.reduce_sum_f32s(sum)
            },
        )
    }
}
