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

// Returns the first fault, or nothing.
std::string run_grid(Index grid, unsigned threads, size_t dynamic_bytes,
                     const std::function<void()>& kernel);

// Ends the launch.
[[noreturn]] void fault(const char* what);

void block_barrier();

// Lets other warps run. False once the whole block is stuck, which stands for any length of time.
bool yield();

// Tells the scheduler that something changed which a yielding thread may be waiting for.
void note_progress();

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

// The calling thread's asynchronous work: each effect takes place when its group is waited for.
void defer(std::function<void()> effect);
void commit_group();
void wait_groups(size_t pending);

}  // namespace standin
