// wgmma's operands, unswizzled and K-major: each row is one 16-byte chunk, rows follow each other,
// and a product takes two such runs of chunks.
#pragma once

#include <board.cuh>

constexpr int WARPGROUP = 4 * WARP;
// Positions in one product. Two cover the board.
constexpr int PRODUCT_POSITIONS = 192;
// One slab's weights for one product: two runs of 64 filters.
constexpr int STEP_BYTES = 2 * SLAB * CHUNK_BYTES;

// `placement` is, in chunks, the offset of the first run from `address` in its low half, and the
// distance to the second run (the leading-dimension offset) in its high half. The stride-dimension
// offset, from eight rows to the next eight, is always eight chunks.
__device__ __forceinline__ uint64_t descriptor(uint32_t address, uint32_t placement) {
  return uint64_t(8) << 32 | ((address & 0x3ffff) / CHUNK_BYTES + placement);
}

__device__ __forceinline__ uint64_t weights_descriptor(uint32_t address, int step) {
  return descriptor(address, SLAB << 16 | step * STEP_BYTES / CHUNK_BYTES);
}
