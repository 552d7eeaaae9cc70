// Shared memory by address.
#pragma once

#include <stdint.h>

namespace ptx {

// The start of what the launch asked for.
__device__ __forceinline__ uint32_t dynamic_shared() {
  extern __shared__ __align__(128) uint8_t bytes[];
  return __cvta_generic_to_shared(bytes);
}

__device__ __forceinline__ uint4 ld_shared(uint32_t address) {
  uint4 v;
  asm volatile("ld.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
               : "r"(address)
               : "memory");
  return v;
}

__device__ __forceinline__ void st_shared(uint32_t address, uint4 v) {
  asm volatile("st.shared.v4.u32 [%0], {%1, %2, %3, %4};"
               :
               : "r"(address), "r"(v.x), "r"(v.y), "r"(v.z), "r"(v.w)
               : "memory");
}

// From sm_90. Stores four 8x8 matrices of 16-bit elements, transposed. Lanes 8i to 8i + 7 give the
// addresses of the rows that matrix i becomes.
__device__ __forceinline__ void stmatrix_x4_trans(uint32_t row, const uint32_t (&r)[4]) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};"
               :
               : "r"(row), "r"(r[0]), "r"(r[1]), "r"(r[2]), "r"(r[3])
               : "memory");
}

}  // namespace ptx
