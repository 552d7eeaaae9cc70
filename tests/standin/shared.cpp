#include "shared.h"

#include <string.h>

#include <map>

#include "block.h"

extern "C" uint8_t __start_standin_shared[], __stop_standin_shared[];

namespace standin {

namespace {

// Hopper too keeps the first kilobyte for itself.
constexpr uint32_t DYNAMIC_START = 1024;
// Static variables get addresses that no dynamic memory can have.
constexpr uint32_t STATIC_START = 1 << 20;

std::vector<uint8_t> ordinary_view, async_view;
std::vector<uint32_t> unfenced[1024];
std::map<uint32_t, Mbarrier> mbarriers;

size_t static_bytes() { return __stop_standin_shared - __start_standin_shared; }

uint8_t* within(uint8_t* memory, size_t size, uint32_t offset, uint32_t bytes) {
  if (offset % bytes != 0) fault("a misaligned shared address");
  if (size_t(offset) + bytes > size) fault("an address outside shared memory");
  return memory + offset;
}

}  // namespace

void reset_shared(size_t dynamic_bytes) {
  memset(__start_standin_shared, POISON, static_bytes());
  ordinary_view.assign(dynamic_bytes, POISON);
  async_view = ordinary_view;
  for (auto& chunks : unfenced) chunks.clear();
  mbarriers.clear();
}

uint32_t shared_address(const void* pointer) {
  const uint32_t offset = static_cast<const uint8_t*>(pointer) - __start_standin_shared;
  within(__start_standin_shared, static_bytes(), offset, 1);
  return STATIC_START + offset;
}

uint32_t dynamic_shared() { return DYNAMIC_START; }

uint8_t* shared_chunk(uint32_t address) {
  if (address >= STATIC_START) {
    return within(__start_standin_shared, static_bytes(), address - STATIC_START, 16);
  }
  return within(ordinary_view.data(), ordinary_view.size(), address - DYNAMIC_START, 16);
}

uint8_t* async_chunk(uint32_t address) {
  return within(async_view.data(), async_view.size(), address - DYNAMIC_START, 16);
}

void store_chunk(uint32_t address, const void* bytes) {
  memcpy(shared_chunk(address), bytes, 16);
  memset(async_chunk(address), POISON, 16);
  unfenced[threadIdx.x].push_back(address);
}

void fence_proxy() {
  for (uint32_t address : unfenced[threadIdx.x]) {
    memcpy(async_chunk(address), shared_chunk(address), 16);
  }
  unfenced[threadIdx.x].clear();
}

Mbarrier& mbarrier(uint32_t address) {
  within(ordinary_view.data(), ordinary_view.size(), address - DYNAMIC_START, 8);
  return mbarriers[address];
}

}  // namespace standin
