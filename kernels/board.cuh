// What the host and the kernels exchange. src/net/backend.rs declares the same layouts.
#pragma once

#include <stdint.h>

constexpr int SIDE = 19;
constexpr int POINTS = SIDE * SIDE;
constexpr int WARP = 32;
// Filters that are computed together.
constexpr int SLAB = 64;
// Activations are stored in runs of neighbouring channels of this size.
constexpr int CHUNK_BYTES = 16;

struct Input {
  uint64_t planes[POINTS];
  float komi;
};

struct Output {
  float policy[POINTS];
  float value;
};

static_assert(sizeof(Input) == 2896 && sizeof(Output) == 1448);

// The 48 planes that the first layer reads: plane 48 takes the place of the always-zero plane 47.
__device__ __forceinline__ uint64_t live_planes(uint64_t word) {
  return (word & ((1ull << 47) - 1)) | (word >> 48 & 1) << 47;
}

// Every legal point, and no other, is in one of the capture-size planes.
__device__ __forceinline__ bool is_legal(uint64_t word) { return (word >> 20 & 0xff) != 0; }
