// cp.async, from sm_80.
#pragma once

#include <stdint.h>

namespace ptx {

__device__ __forceinline__ void cp_async_16(uint4* shared, const uint4* global) {
  const uint32_t target = __cvta_generic_to_shared(shared);
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(target), "l"(global) : "memory");
}

__device__ __forceinline__ void cp_async_commit_group() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}

// Returns once no more than PENDING of this thread's newest groups are unfinished.
template <int PENDING>
__device__ __forceinline__ void cp_async_wait_group() {
  asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
}

}  // namespace ptx
