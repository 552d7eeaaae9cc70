// CUDA's built-ins for a host compiler, so that the real kernel sources run on fibers.
#pragma once

#include <math.h>
#include <stdint.h>

#include <algorithm>
#include <array>
#include <bit>

#include "block.h"
#include "shared.h"

#define __device__
#define __global__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
// One block runs at a time, and the section lets shared.cpp poison and bound its shared memory.
#define __shared__ static __attribute__((section("standin_shared")))

struct alignas(16) uint4 {
  uint32_t x, y, z, w;
};
struct alignas(8) float2 {
  float x, y;
};

using standin::blockIdx;
using standin::gridDim;
using standin::threadIdx;
using std::max;
using std::min;

inline void __syncthreads() { standin::block_barrier(); }

inline uint32_t __float_as_uint(float x) { return std::bit_cast<uint32_t>(x); }

inline uint32_t __byte_perm(uint32_t low, uint32_t high, uint32_t selector) {
  const uint64_t bytes = uint64_t(high) << 32 | low;
  uint32_t result = 0;
  for (int i = 0; i < 4; ++i) result |= (bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}

// Every lane's value.
template <class T>
std::array<T, 32> across_warp(uint32_t mask, T value) {
  struct Lane {
    T value;
    std::array<T, 32> all;
  } mine{value, {}};
  if (mask != 0xffffffff) standin::fault("only whole warps are modelled");
  standin::with_warp(mine, [](Lane* const* lanes) {
    for (int i = 0; i < 32; ++i) lanes[0]->all[i] = lanes[i]->value;
    for (int i = 1; i < 32; ++i) lanes[i]->all = lanes[0]->all;
  });
  return mine.all;
}

inline void __syncwarp() {
  standin::warp_operation(nullptr, [](void* const*) {});
}

inline float __shfl_xor_sync(uint32_t mask, float value, int distance) {
  return across_warp(mask, value)[threadIdx.x % 32 ^ distance];
}

inline uint32_t __shfl_sync(uint32_t mask, uint32_t value, int lane) {
  return across_warp(mask, value)[lane];
}

inline bool __all_sync(uint32_t mask, bool vote) {
  return std::ranges::count(across_warp(mask, vote), true) == 32;
}

// It only counts its own readings: the stand-in has no time.
inline long long clock64() {
  static long long readings;
  return ++readings;
}
