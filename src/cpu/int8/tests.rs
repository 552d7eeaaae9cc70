//! The kernels in plain arithmetic, so that they are tested without VNNI or AVX-512 too.

use std::{array::from_fn, marker::PhantomData};

use bytemuck::{Pod, cast_slice};
use pulp::{Scalar, WithSimd};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{Int8Tower, Isa, Scratch, Tower};
use crate::net::{Input, Network, Quantized, reference};

/// Registers of `LANES` words. Bytes make the direct kernel, and 16 bits Winograd's.
#[derive(Clone, Copy)]
struct Plain<Activation, Weight, const LANES: usize>(PhantomData<fn(Activation, Weight)>);

impl<Activation, Weight, const LANES: usize> Isa for Plain<Activation, Weight, LANES>
where
    Activation: Pod + From<u8> + Into<i32> + Into<f32>,
    Weight: Pod + Into<i32>,
    [i32; LANES]: Pod,
    [f32; LANES]: Pod,
    [Activation; LANES]: Pod,
{
    type Simd = Scalar;
    type Integers = [i32; LANES];
    type Floats = [f32; LANES];
    type Packed = [Activation; LANES];
    const VECTORS: usize = LANES / 4;

    fn detect() -> Option<Self> {
        Some(Self(PhantomData))
    }

    fn simd(self) -> Scalar {
        Scalar
    }

    fn vectorize(self, work: impl WithSimd<Output = ()>) {
        work.with_simd(Scalar);
    }

    fn splat(self, word: i32) -> [i32; LANES] {
        [word; LANES]
    }

    fn dot(self, sums: [i32; LANES], x: [i32; LANES], weights: [i32; LANES]) -> [i32; LANES] {
        let (x, weights): (&[Activation], &[Weight]) = (cast_slice(&x), cast_slice(&weights));
        let product = |at: usize| Into::<i32>::into(x[at]) * weights[at].into();
        let word = |lane| lane * Self::CHANNELS_PER_WORD..(lane + 1) * Self::CHANNELS_PER_WORD;
        from_fn(|lane| word(lane).map(product).fold(sums[lane], i32::wrapping_add))
    }

    fn to_floats(self, sums: [i32; LANES]) -> [f32; LANES] {
        sums.map(|sum| sum as f32)
    }

    fn activate(
        self,
        sums: [f32; LANES],
        factor: [f32; LANES],
        bias: [f32; LANES],
    ) -> Self::Packed {
        let steps = |lane: usize| sums[lane].mul_add(factor[lane], bias[lane]);
        from_fn(|lane| (steps(lane).round_ties_even() as u8).into())
    }

    fn widen(self, activations: Self::Packed) -> [f32; LANES] {
        activations.map(Into::into)
    }
}

fn last_layer<I: Isa>(network: &Network, input: Input) -> Vec<f32> {
    let tower = Int8Tower::new(I::detect().unwrap(), network, None).unwrap().0;
    tower.run(&[input], &mut Scratch::default()).into()
}

#[test]
fn both_kernels_are_exact_with_either_size_of_register() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let input = Input::new(from_fn(|_| random.random::<u64>() & random.random::<u64>()), 7.5);
    let network = Network::random(128, 3, true, 1).unwrap();
    let expected = reference::int8(&Quantized::new(&network).unwrap(), &input).1;
    assert!(expected.iter().any(|&byte| byte != expected[0]));
    assert!(last_layer::<Plain<u8, i8, 16>>(&network, input) == expected);
    assert!(last_layer::<Plain<u8, i8, 8>>(&network, input) == expected);
    assert!(last_layer::<Plain<i16, i16, 16>>(&network, input) == expected);
    assert!(last_layer::<Plain<i16, i16, 8>>(&network, input) == expected);
}
