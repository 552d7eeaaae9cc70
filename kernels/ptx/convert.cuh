// Conversions between f32 and pairs of fp16 in one register.
#pragma once

#include <stdint.h>

namespace ptx {

__device__ __forceinline__ uint32_t pack_f16x2(float low, float high) {
  uint32_t pair;
  asm("{ .reg .f16 l, h; cvt.rn.f16.f32 l, %1; cvt.rn.f16.f32 h, %2; mov.b32 %0, {l, h}; }"
      : "=r"(pair)
      : "f"(low), "f"(high));
  return pair;
}

__device__ __forceinline__ float2 unpack_f16x2(uint32_t pair) {
  float2 values;
  asm("{ .reg .f16 l, h; mov.b32 {l, h}, %2; cvt.f32.f16 %0, l; cvt.f32.f16 %1, h; }"
      : "=f"(values.x), "=f"(values.y)
      : "r"(pair));
  return values;
}

}  // namespace ptx
