// Staged copies from global to shared memory. Turing has no asynchronous copy, so there they are
// plain loads and stores, and a second block on the SM hides their latency.
#pragma once

#include <ptx/async_copy.cuh>

constexpr bool ASYNCHRONOUS_COPIES = __CUDA_ARCH__ >= 800;

__device__ __forceinline__ void stage_copy(uint4* shared, const uint4* global) {
  if constexpr (ASYNCHRONOUS_COPIES) {
    ptx::cp_async_16(shared, global);
  } else {
    *shared = *global;
  }
}

// Closes this thread's part of a stage.
__device__ __forceinline__ void stage_commit() {
  if constexpr (ASYNCHRONOUS_COPIES) ptx::cp_async_commit_group();
}

// On return the oldest stage is visible to the whole block, with at most PENDING still in flight,
// and every warp has finished reading the stage before it.
template <int PENDING>
__device__ __forceinline__ void stage_wait() {
  if constexpr (ASYNCHRONOUS_COPIES) ptx::cp_async_wait_group<PENDING>();
  __syncthreads();
}
