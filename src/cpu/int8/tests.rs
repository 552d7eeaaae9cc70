//! The direct kernel in plain arithmetic, so that it is tested on processors without VNNI too.

use std::array::from_fn;

use bytemuck::{Pod, cast};
use pulp::{Scalar, WithSimd};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{Int8Tower, Isa, Scratch, Tower};
use crate::net::{Input, Network, Quantized, reference};

/// VNNI with registers of `LANES` words.
#[derive(Clone, Copy)]
struct Plain<const LANES: usize>;

impl<const LANES: usize> Isa for Plain<LANES>
where
    [i32; LANES]: Pod,
    [f32; LANES]: Pod,
    [u8; LANES]: Pod,
{
    type Simd = Scalar;
    type Integers = [i32; LANES];
    type Floats = [f32; LANES];
    type Packed = [u8; LANES];
    const VECTORS: usize = LANES / 4;

    fn detect() -> Option<Self> {
        Some(Self)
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
        from_fn(|lane| {
            let (x, weights): ([u8; 4], [i8; 4]) = (cast(x[lane]), cast(weights[lane]));
            (0..4).fold(sums[lane], |sum, at| sum + i32::from(x[at]) * i32::from(weights[at]))
        })
    }

    fn to_floats(self, sums: [i32; LANES]) -> [f32; LANES] {
        sums.map(|sum| sum as f32)
    }

    fn activate(self, sums: [f32; LANES], factor: [f32; LANES], bias: [f32; LANES]) -> [u8; LANES] {
        from_fn(|lane| sums[lane].mul_add(factor[lane], bias[lane]).round_ties_even() as u8)
    }

    fn widen(self, bytes: [u8; LANES]) -> [f32; LANES] {
        bytes.map(f32::from)
    }
}

fn last_layer(isa: impl Isa, network: &Network, input: Input) -> Vec<f32> {
    let tower = Int8Tower::new(isa, network, None).unwrap().0;
    tower.run(&[input], &mut Scratch::default()).into()
}

#[test]
fn the_direct_kernel_is_exact_with_either_size_of_register() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let input = Input::new(from_fn(|_| random.random::<u64>() & random.random::<u64>()), 7.5);
    let network = Network::random(128, 3, true, 1).unwrap();
    let expected = reference::int8(&Quantized::new(&network).unwrap(), &input).1;
    assert!(expected.iter().any(|&byte| byte != expected[0]));
    assert!(last_layer(Plain::<16>, &network, input) == expected);
    assert!(last_layer(Plain::<8>, &network, input) == expected);
}
