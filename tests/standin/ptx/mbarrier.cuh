// A bulk copy poisons its target when it is issued, and lands only when some thread waits on its
// barrier.
#pragma once

#include <string.h>

namespace ptx {

inline void complete_if_due(standin::Mbarrier& barrier) {
  if (barrier.pending != 0 || barrier.bytes_pending != 0) return;
  barrier.pending = barrier.expected;
  ++barrier.phase;
}

inline void mbarrier_init(uint32_t barrier, uint32_t arrivals) {
  standin::mbarrier(barrier) = {int(arrivals), int(arrivals)};
}

inline void mbarrier_arrive(uint32_t address, uint32_t arrivals) {
  standin::Mbarrier& barrier = standin::mbarrier(address);
  if (barrier.expected == 0) standin::fault("an arrival at an uninitialised mbarrier");
  barrier.pending -= arrivals;
  complete_if_due(barrier);
  standin::note_progress();
}

inline void mbarrier_arrive_expect_tx(uint32_t barrier, uint32_t bytes) {
  standin::mbarrier(barrier).bytes_pending += bytes;
  mbarrier_arrive(barrier, 1);
}

// A parity counts as complete unless it is that of the current phase.
inline bool mbarrier_try_wait(uint32_t address, uint32_t parity, uint32_t) {
  standin::Mbarrier& barrier = standin::mbarrier(address);
  do {
    for (const auto& copy : barrier.copies) {
      memcpy(standin::async_chunk(copy.target), copy.source, copy.bytes);
      barrier.bytes_pending -= copy.bytes;
      complete_if_due(barrier);
      standin::note_progress();
    }
    barrier.copies.clear();
    if (barrier.phase % 2 != parity) return true;
  } while (standin::yield());
  return false;
}

inline void cp_async_bulk(uint32_t target, const void* global, uint32_t bytes, uint32_t barrier) {
  if (uintptr_t(global) % 16 != 0) standin::fault("a misaligned bulk copy");
  standin::async_chunk(target + bytes - 16);
  memset(standin::async_chunk(target), standin::POISON, bytes);
  standin::mbarrier(barrier).copies.push_back({target, bytes, static_cast<const uint8_t*>(global)});
}

inline void fence_proxy_async() { standin::fence_proxy(); }

}  // namespace ptx
