// The tower kernel's products and nothing else, to test what it assumes of Hopper: that operand B
// may start on any chunk, how many clocks such a product takes, and what the card sustains.

#include <descriptor.cuh>
#include <precision.cuh>
#include <ptx/mbarrier.cuh>
#include <ptx/shared.cuh>
#include <ptx/wgmma.cuh>

// src/cuda/experiments.rs declares the same layout.
struct ProductParams {
  const uint4* operands;  // one step of weights, then two runs of `run` positions
  float* sums;            // block 0's [thread][192]
  uint32_t* clocks;       // what block 0 took
  int run, shift, repeats;
};

template <class Precision>
__device__ __forceinline__ void products(const ProductParams& p) {
  const uint32_t shared = ptx::dynamic_shared();
  for (int chunk = threadIdx.x; chunk < STEP_BYTES / CHUNK_BYTES + 2 * p.run; chunk += WARPGROUP) {
    ptx::st_shared(shared + chunk * CHUNK_BYTES, p.operands[chunk]);
  }
  ptx::fence_proxy_async();
  __syncthreads();

  const uint64_t a = weights_descriptor(shared, 0);
  const uint64_t b = descriptor(shared + STEP_BYTES, p.run << 16 | p.shift);
  typename Precision::Sum sums[2][PRODUCT_POSITIONS / 2];
  const uint32_t started = clock64();
#pragma unroll 1
  for (int repeat = 0; repeat < p.repeats; ++repeat) {
    ptx::wgmma_fence();
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      ptx::wgmma_m64n192(sums[0], a, b, i > 0);
      ptx::wgmma_m64n192(sums[1], a, b + PRODUCT_POSITIONS, i > 0);
    }
    ptx::wgmma_commit_group();
    ptx::wgmma_wait_group<1>();
  }
  ptx::wgmma_wait_group<0>();
  ptx::pin(sums[0]), ptx::pin(sums[1]);
  if (blockIdx.x != 0) return;
  if (threadIdx.x == 0) *p.clocks = uint32_t(clock64()) - started;
#pragma unroll
  for (int i = 0; i < PRODUCT_POSITIONS; ++i) {
    p.sums[threadIdx.x * PRODUCT_POSITIONS + i] = sums[i / 96][i % 96];
  }
}

#define PRODUCT_KERNEL(name, Precision)                                                  \
  extern "C" __global__ void __launch_bounds__(WARPGROUP, 1) name(ProductParams params) { \
    products<Precision>(params);                                                         \
  }

PRODUCT_KERNEL(products_int8, Int8)
PRODUCT_KERNEL(products_fp16, Fp16)
