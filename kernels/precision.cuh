// All that differs between int8 and fp16.
//
// Both keep activations in 16-byte chunks of neighbouring channels, and both feed a tensor core
// two chunks at a time, so everything else is written once, in chunks.
#pragma once

#include <ptx/convert.cuh>
#include <ptx/mma.cuh>

struct Int8 {
  using Sum = int;
  static constexpr int CHUNK_CHANNELS = 16;

  // 16 points x 8 filters x 2 chunks.
  static __device__ __forceinline__ void multiply(Sum (&d)[4], const uint32_t (&a)[4], uint32_t b0,
                                                  uint32_t b1) {
#if __CUDA_ARCH__ >= 800
    ptx::mma_m16n8k32(d, a, b0, b1);
#else
    ptx::mma_m8n8k16(d[0], d[1], a[0], b0);
    ptx::mma_m8n8k16(d[2], d[3], a[1], b0);
    ptx::mma_m8n8k16(d[0], d[1], a[2], b1);
    ptx::mma_m8n8k16(d[2], d[3], a[3], b1);
#endif
  }

  // The low four bits as four channels. The product puts bit i at bit 8i, without carries.
  static __device__ __forceinline__ uint32_t expand(uint32_t bits) {
    return (bits & 0xf) * 0x00204081 & 0x01010101;
  }

  // Exactly QuantizedConvolution::activate, for four channels. Adding 1.5 * 2^23 rounds to even
  // and leaves the result in the low byte, at several times the rate of a conversion.
  static __device__ __forceinline__ uint32_t pack(const float* y) {
    uint32_t steps[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      steps[i] = __float_as_uint(fminf(fmaxf(y[i], 0.0f), 255.0f) + 12582912.0f);
    }
    const uint32_t low = __byte_perm(steps[0], steps[1], 0x40);
    return __byte_perm(low, __byte_perm(steps[2], steps[3], 0x40), 0x5410);
  }

  static __device__ __forceinline__ void unpack(uint32_t word, float* x) {
#pragma unroll
    for (int i = 0; i < 4; ++i) x[i] = word >> 8 * i & 0xff;
  }
};

struct Fp16 {
  using Sum = float;
  static constexpr int CHUNK_CHANNELS = 8;

  static __device__ __forceinline__ void multiply(Sum (&d)[4], const uint32_t (&a)[4], uint32_t b0,
                                                  uint32_t b1) {
#if __CUDA_ARCH__ >= 800
    ptx::mma_m16n8k16(d, a, b0, b1);
#else
    ptx::mma_m16n8k8(d, a[0], a[1], b0);
    ptx::mma_m16n8k8(d, a[2], a[3], b1);
#endif
  }

  // The low two bits as two channels; 0x3c00 is 1.0.
  static __device__ __forceinline__ uint32_t expand(uint32_t bits) {
    return ((bits & 1) | (bits & 2) << 15) * 0x3c00;
  }

  // ReLU, and a ceiling at the largest fp16, so that no position can make an infinity.
  static __device__ __forceinline__ uint32_t pack(const float* y) {
    return ptx::pack_f16x2(fminf(fmaxf(y[0], 0.0f), 65504.0f), fminf(fmaxf(y[1], 0.0f), 65504.0f));
  }

  static __device__ __forceinline__ void unpack(uint32_t word, float* x) {
    const float2 pair = ptx::unpack_f16x2(word);
    x[0] = pair.x;
    x[1] = pair.y;
  }
};

// Channels in a 32-bit register.
template <class Precision>
constexpr int WORD_CHANNELS = Precision::CHUNK_CHANNELS / 4;

// Activates a chunk's worth of channels and packs them.
template <class Precision>
__device__ __forceinline__ uint4 pack_chunk(const float* y) {
  constexpr int N = WORD_CHANNELS<Precision>;
  return {Precision::pack(y), Precision::pack(y + N), Precision::pack(y + 2 * N),
          Precision::pack(y + 3 * N)};
}

template <class Precision>
__device__ __forceinline__ void unpack_chunk(uint4 chunk, float* x) {
  constexpr int N = WORD_CHANNELS<Precision>;
  Precision::unpack(chunk.x, x);
  Precision::unpack(chunk.y, x + N);
  Precision::unpack(chunk.z, x + 2 * N);
  Precision::unpack(chunk.w, x + 3 * N);
}

// The low bits as a chunk of zeros and ones.
template <class Precision>
__device__ __forceinline__ uint4 expand_chunk(uint32_t bits) {
  constexpr int N = WORD_CHANNELS<Precision>;
  return {Precision::expand(bits), Precision::expand(bits >> N), Precision::expand(bits >> 2 * N),
          Precision::expand(bits >> 3 * N)};
}
