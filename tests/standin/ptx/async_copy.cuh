// A copy poisons its target when it is issued, and lands only when its thread waits for it.
#pragma once

#include <string.h>

namespace ptx {

inline void cp_async_16(uint4* shared, const uint4* global) {
  if (uintptr_t(global) % 16 != 0) standin::fault("a misaligned cp.async source");
  memset(standin::shared_chunk(standin::shared_address(shared)), standin::POISON, 16);
  standin::defer([=] { *shared = *global; });
}

inline void cp_async_commit_group() { standin::commit_group(); }

template <int PENDING>
void cp_async_wait_group() {
  standin::wait_groups(PENDING);
}

}  // namespace ptx
