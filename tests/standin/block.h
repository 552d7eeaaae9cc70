// Runs a grid on the host: one block at a time, and one fiber for each of its threads.
//
// A warp runs as far as it can before the next one starts, in an order that flips from block to
// block. That is the most hostile schedule that the hardware allows, so a missing barrier shows.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <functional>
#include <string>

namespace standin {

struct Index {
  unsigned x, y, z;
};
extern Index threadIdx, blockIdx, gridDim;

// What memory holds before it is written: NaN as a float or a half, and 255 as an activation.
constexpr int POISON = 0xff;

// Returns the first fault, or nothing.
std::string run_grid(Index grid, unsigned threads, const std::function<void()>& kernel);

// Ends the launch.
[[noreturn]] void fault(const char* what);

void block_barrier();

// Waits for all 32 lanes to bring their operands to the same operation, then runs it once.
void warp_operation(void* operands, void (*operation)(void* const* lanes));

template <class Lane, class Operation>
void with_warp(Lane& mine, Operation) {
  warp_operation(&mine, [](void* const* lanes) {
    Lane* typed[32];
    for (int i = 0; i < 32; ++i) typed[i] = static_cast<Lane*>(lanes[i]);
    Operation{}(typed);
  });
}

// Both fault unless the bytes lie in shared memory; the second also checks for 16-byte alignment.
uint32_t shared_address(const void* pointer);
uint8_t* shared_chunk(uint32_t address);

// The calling thread's asynchronous work: each effect takes place when its group is waited for.
void defer(std::function<void()> effect);
void commit_group();
void wait_groups(size_t pending);

}  // namespace standin
