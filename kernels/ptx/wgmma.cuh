// Warpgroup instructions, for sm_90a alone.
#pragma once

#include <stdint.h>

#define WGMMA_96_REGISTERS \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, " \
  "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, " \
  "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, " \
  "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, " \
  "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, " \
  "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"
#define WGMMA_4(kind, i) kind(d[i]), kind(d[i + 1]), kind(d[i + 2]), kind(d[i + 3])
#define WGMMA_12(kind, i) WGMMA_4(kind, i), WGMMA_4(kind, i + 4), WGMMA_4(kind, i + 8)
#define WGMMA_48(kind, i) \
  WGMMA_12(kind, i), WGMMA_12(kind, i + 12), WGMMA_12(kind, i + 24), WGMMA_12(kind, i + 36)

namespace ptx {

// D = A x B, plus D if `accumulate`. A is 64 x 32 signed bytes, and B is 32 x 192 unsigned ones.
__device__ __forceinline__ void wgmma_m64n192(int (&d)[96], uint64_t a, uint64_t b,
                                              bool accumulate) {
  asm volatile(
      "{ .reg .pred p; setp.ne.u32 p, %98, 0; "
      "wgmma.mma_async.sync.aligned.m64n192k32.s32.s8.u8 {" WGMMA_96_REGISTERS "}, %96, %97, p; }"
      : WGMMA_48("+r", 0), WGMMA_48("+r", 48)
      : "l"(a), "l"(b), "r"(uint32_t(accumulate))
      : "memory");
}

// The same for 64 x 16 and 16 x 192 halves.
__device__ __forceinline__ void wgmma_m64n192(float (&d)[96], uint64_t a, uint64_t b,
                                              bool accumulate) {
  asm volatile(
      "{ .reg .pred p; setp.ne.u32 p, %98, 0; "
      "wgmma.mma_async.sync.aligned.m64n192k16.f32.f16.f16 {" WGMMA_96_REGISTERS
      "}, %96, %97, p, 1, 1, 0, 0; }"
      : WGMMA_48("+f", 0), WGMMA_48("+f", 48)
      : "l"(a), "l"(b), "r"(uint32_t(accumulate))
      : "memory");
}

// No instruction: it stops the compiler from moving uses of D across this point.
__device__ __forceinline__ void pin(int (&d)[96]) {
  asm volatile("" : WGMMA_48("+r", 0), WGMMA_48("+r", 48)::"memory");
}

__device__ __forceinline__ void pin(float (&d)[96]) {
  asm volatile("" : WGMMA_48("+f", 0), WGMMA_48("+f", 48)::"memory");
}

__device__ __forceinline__ void wgmma_fence() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ __forceinline__ void wgmma_commit_group() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int PENDING>
__device__ __forceinline__ void wgmma_wait_group() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
}

template <int REGISTERS>
__device__ __forceinline__ void setmaxnreg_inc() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(REGISTERS));
}

template <int REGISTERS>
__device__ __forceinline__ void setmaxnreg_dec() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(REGISTERS));
}

}  // namespace ptx
