// A block's shared memory: the kernels' __shared__ variables, then what the launch asked for.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <vector>

namespace standin {

// What memory holds before it is written: NaN as a float or a half, and 255 as an activation.
constexpr int POISON = 0xff;

// For a new block.
void reset_shared(size_t dynamic_bytes);

// These fault outside shared memory, and on a chunk that is not aligned to its 16 bytes.
uint32_t shared_address(const void* pointer);
uint32_t dynamic_shared();
uint8_t* shared_chunk(uint32_t address);

// The same dynamic memory as wgmma and bulk copies see it. An ordinary store poisons its chunk
// there, until the thread that made it calls `fence_proxy`.
uint8_t* async_chunk(uint32_t address);
void store_chunk(uint32_t address, const void* bytes);
void fence_proxy();

struct Mbarrier {
  int expected = 0, pending = 0;
  uint32_t phase = 0;
  long bytes_pending = 0;
  struct Copy {
    uint32_t target, bytes;
    const uint8_t* source;
  };
  std::vector<Copy> copies;
};
Mbarrier& mbarrier(uint32_t address);

}  // namespace standin
