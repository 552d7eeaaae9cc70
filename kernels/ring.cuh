// A ring of buffers in shared memory, each with a "full" and a "free" mbarrier. Buffers are used in
// order, and named by a running number that never wraps.
#pragma once

#include <board.cuh>
#include <ptx/mbarrier.cuh>

// Waits of a whole warp that cannot hang. After a time-out a warp waits for nothing more, so the
// kernel runs to its end on garbage, and the host is told to discard the batch.
struct Patience {
  static constexpr uint32_t TRIES = 1 << 20, NANOSECONDS_A_TRY = 2000;
  uint32_t tries = TRIES;

  // A barrier tells only the parity of its phase, so the phase before `phase` must be known to have
  // completed, and the one after it must be unable to complete without this warp.
  __device__ __forceinline__ void wait(uint32_t barrier, uint32_t phase) {
    uint32_t left = tries;
    while (!ptx::mbarrier_try_wait(barrier, phase & 1, NANOSECONDS_A_TRY) && left > 0) --left;
    // The vote brings the warp together again, which the instructions that follow require.
    if (!__all_sync(0xffffffff, left > 0)) tries = 0;
  }

  __device__ __forceinline__ bool ran_out() const { return tries == 0; }
};

// `arrivals` on behalf of the whole warp.
__device__ __forceinline__ void arrive_as_warp(uint32_t barrier, uint32_t arrivals = 1) {
  __syncwarp();
  if (threadIdx.x % WARP == 0) ptx::mbarrier_arrive(barrier, arrivals);
}

struct Ring {
  static constexpr int BARRIER_BYTES = 8;
  uint32_t buffers, buffer_bytes, barriers, length;

  struct Place {
    uint32_t index, lap;
  };

  __device__ __forceinline__ Place place(uint32_t number) const {
    return {number % length, number / length};
  }

  __device__ __forceinline__ Place after(Place at) const {
    return at.index + 1 == length ? Place{0, at.lap + 1} : Place{at.index + 1, at.lap};
  }

  __device__ __forceinline__ uint32_t buffer(Place at) const {
    return buffers + at.index * buffer_bytes;
  }

  __device__ __forceinline__ uint32_t full(Place at) const {
    return barriers + 2 * at.index * BARRIER_BYTES;
  }

  __device__ __forceinline__ uint32_t free(Place at) const { return full(at) + BARRIER_BYTES; }

  __device__ __forceinline__ uint32_t buffers_end() const { return buffer({length, 0}); }

  __device__ __forceinline__ uint32_t barriers_end() const { return full({length, 0}); }

  __device__ __forceinline__ void init(uint32_t writers, uint32_t readers) const {
    for (uint32_t index = 0; index < length; ++index) {
      ptx::mbarrier_init(full({index, 0}), writers);
      ptx::mbarrier_init(free({index, 0}), readers);
    }
  }

  __device__ __forceinline__ void wait_full(Place at, Patience& patience) const {
    patience.wait(full(at), at.lap);
  }

  // A new barrier reports the phase before its first as complete, so the first lap does not wait.
  __device__ __forceinline__ void wait_free(Place at, Patience& patience) const {
    patience.wait(free(at), at.lap - 1);
  }
};
