//! The few instructions that the int8 tower needs, on four instruction sets.
//!
//! A value of one of these types exists only if `detect` found its instructions. That is the whole
//! safety argument: none of the intrinsics here reads or writes memory.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use bytemuck::{Pod, cast};
use pulp::{
    WithSimd,
    x86::{V3, V4},
};

pub(in crate::cpu) trait Isa: Copy + Send + Sync + 'static {
    type Simd: pulp::Simd;
    type Integers: Pod;
    type Floats: Pod;
    /// One vector of activations as they are stored.
    type Packed: Pod;
    const LANES: usize = size_of::<Self::Floats>() / 4;
    const CHANNELS_PER_WORD: usize = 4 * Self::LANES / size_of::<Self::Packed>();
    /// Vectors of filters in a register block.
    const VECTORS: usize;

    fn detect() -> Option<Self>;
    fn simd(self) -> Self::Simd;
    /// Runs `work`, which must be inlined, with the instructions switched on.
    fn vectorize(self, work: impl WithSimd<Output = ()>);
    fn splat(self, word: i32) -> Self::Integers;
    /// Adds the dot product of each word of `activations` and `weights`, exactly.
    fn dot(
        self,
        sums: Self::Integers,
        activations: Self::Integers,
        weights: Self::Integers,
    ) -> Self::Integers;
    fn to_floats(self, sums: Self::Integers) -> Self::Floats;
    /// [`QuantizedConvolution::activate`](crate::net::QuantizedConvolution::activate).
    fn activate(
        self,
        sums: Self::Floats,
        multiplier: Self::Floats,
        bias: Self::Floats,
    ) -> Self::Packed;
    fn widen(self, activations: Self::Packed) -> Self::Floats;
}

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub(super) fn prefetch(address: *const i8) {
    // SAFETY: every x86-64 has this instruction, and it never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address) }
}

/// Defines the `Isa` methods that are one expression over intrinsics.
macro_rules! instructions {
    ($features:literal $(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty { $body:expr })*) => {
        fn vectorize(self, work: impl WithSimd<Output = ()>) {
            #[target_feature(enable = $features)]
            fn enabled(simd: impl pulp::Simd, work: impl WithSimd<Output = ()>) {
                work.with_simd(simd);
            }
            // SAFETY: `self` proves that the processor has these features.
            unsafe { enabled(self.simd(), work) }
        }
        $(
            #[inline(always)]
            fn $name(self, $($argument: $type),*) -> $result {
                // SAFETY: `self` proves that the processor has these instructions.
                unsafe { $body }
            }
        )*
    };
}

#[derive(Clone, Copy)]
pub(in crate::cpu) struct Avx512Vnni(V4);

impl Isa for Avx512Vnni {
    type Simd = V4;
    type Integers = __m512i;
    type Floats = __m512;
    type Packed = __m128i;
    const VECTORS: usize = 4;

    fn detect() -> Option<Self> {
        V4::try_new().filter(|_| is_x86_feature_detected!("avx512vnni")).map(Self)
    }

    fn simd(self) -> V4 {
        self.0
    }

    instructions! {
        "avx512f,avx512bw,avx512vl,avx512vnni"
        fn splat(word: i32) -> __m512i { _mm512_set1_epi32(word) }
        fn dot(sums: __m512i, x: __m512i, weights: __m512i) -> __m512i {
            _mm512_dpbusd_epi32(sums, x, weights)
        }
        fn to_floats(sums: __m512i) -> __m512 { _mm512_cvtepi32_ps(sums) }
        fn activate(sums: __m512, multiplier: __m512, bias: __m512) -> __m128i {{
            let steps = _mm512_max_ps(_mm512_fmadd_ps(sums, multiplier, bias), _mm512_setzero_ps());
            // An overflowing conversion gives 2^31, which saturates to 255 like any large value.
            _mm512_cvtusepi32_epi8(_mm512_cvtps_epi32(steps))
        }}
        fn widen(bytes: __m128i) -> __m512 { _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(bytes)) }
    }
}

/// As [`Avx2`], in registers of twice the width.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Avx512Bw(V4);

impl Isa for Avx512Bw {
    type Simd = V4;
    type Integers = __m512i;
    type Floats = __m512;
    type Packed = __m256i;
    const VECTORS: usize = 4;

    fn detect() -> Option<Self> {
        V4::try_new().map(Self)
    }

    fn simd(self) -> V4 {
        self.0
    }

    instructions! {
        "avx512f,avx512bw,avx512vl"
        fn splat(word: i32) -> __m512i { _mm512_set1_epi32(word) }
        fn dot(sums: __m512i, x: __m512i, weights: __m512i) -> __m512i {
            _mm512_add_epi32(sums, _mm512_madd_epi16(x, weights))
        }
        fn to_floats(sums: __m512i) -> __m512 { _mm512_cvtepi32_ps(sums) }
        fn activate(sums: __m512, multiplier: __m512, bias: __m512) -> __m256i {{
            let steps = _mm512_max_ps(_mm512_fmadd_ps(sums, multiplier, bias), _mm512_setzero_ps());
            _mm512_cvtepi32_epi16(_mm512_cvtps_epi32(_mm512_min_ps(steps, _mm512_set1_ps(255.0))))
        }}
        fn widen(words: __m256i) -> __m512 { _mm512_cvtepi32_ps(_mm512_cvtepi16_epi32(words)) }
    }
}

/// Activations and weights are widened to 16 bits: the byte instruction, `vpmaddubsw`, saturates,
/// and the tower would no longer equal the GPU's.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Avx2(V3);

impl Isa for Avx2 {
    type Simd = V3;
    type Integers = __m256i;
    type Floats = __m256;
    type Packed = __m128i;
    const VECTORS: usize = 2;

    fn detect() -> Option<Self> {
        V3::try_new().map(Self)
    }

    fn simd(self) -> V3 {
        self.0
    }

    instructions! {
        "avx2,fma"
        fn splat(word: i32) -> __m256i { _mm256_set1_epi32(word) }
        fn dot(sums: __m256i, x: __m256i, weights: __m256i) -> __m256i {
            _mm256_add_epi32(sums, _mm256_madd_epi16(x, weights))
        }
        fn to_floats(sums: __m256i) -> __m256 { _mm256_cvtepi32_ps(sums) }
        fn activate(sums: __m256, multiplier: __m256, bias: __m256) -> __m128i {{
            let steps = _mm256_max_ps(_mm256_fmadd_ps(sums, multiplier, bias), _mm256_setzero_ps());
            let steps = _mm256_cvtps_epi32(_mm256_min_ps(steps, _mm256_set1_ps(255.0)));
            _mm_packs_epi32(_mm256_castsi256_si128(steps), _mm256_extracti128_si256::<1>(steps))
        }}
        fn widen(words: __m128i) -> __m256 { _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(words)) }
    }
}

#[derive(Clone, Copy)]
pub(in crate::cpu) struct AvxVnni(Avx2);

impl Isa for AvxVnni {
    type Simd = V3;
    type Integers = __m256i;
    type Floats = __m256;
    type Packed = i64;
    const VECTORS: usize = 2;

    fn detect() -> Option<Self> {
        Avx2::detect().filter(|_| is_x86_feature_detected!("avxvnni")).map(Self)
    }

    fn simd(self) -> V3 {
        self.0.simd()
    }

    instructions! {
        "avx2,fma,avxvnni"
        fn splat(word: i32) -> __m256i { _mm256_set1_epi32(word) }
        fn dot(sums: __m256i, x: __m256i, weights: __m256i) -> __m256i {
            _mm256_dpbusd_avx_epi32(sums, x, weights)
        }
        fn to_floats(sums: __m256i) -> __m256 { _mm256_cvtepi32_ps(sums) }
        fn widen(bytes: i64) -> __m256 { _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(cast([bytes, 0]))) }
    }

    #[inline(always)]
    fn activate(self, sums: __m256, multiplier: __m256, bias: __m256) -> i64 {
        let words = self.0.activate(sums, multiplier, bias);
        cast::<_, [i64; 2]>(self.simd().sse2._mm_packus_epi16(words, words))[0]
    }
}
