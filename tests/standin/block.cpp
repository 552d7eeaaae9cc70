// The fortified longjmp refuses to change stacks, which is the whole use of it here.
#undef _FORTIFY_SOURCE

#include "block.h"

#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "shared.h"

namespace standin {

Index threadIdx, blockIdx, gridDim;

namespace {

constexpr size_t STACK_BYTES = 128 << 10;

enum class State { Ready, AtWarpOperation, AtBarrier, Yielded, Finished };

struct Thread {
  jmp_buf context;
  State state;
  void* operands;
  void (*operation)(void* const*);
  std::vector<std::function<void()>> open_group;
  std::deque<std::vector<std::function<void()>>> groups;
  std::unique_ptr<char[]> stack;
};

// Fibers are made once. Each waits at the top of `fiber_main` between blocks.
std::vector<std::unique_ptr<Thread>> fibers;
Thread* current;
jmp_buf scheduler;
const std::function<void()>* body;
std::string first_fault;
bool progressed, stuck;

// swapcontext makes a system call at every switch, so it is used only to start a fiber.
void pause(State state) {
  current->state = state;
  if (!_setjmp(current->context)) _longjmp(scheduler, 1);
}

void fiber_main() {
  for (;;) {
    pause(State::Finished);
    (*body)();
  }
}

void add_fiber() {
  current = fibers.emplace_back(std::make_unique<Thread>()).get();
  current->stack.reset(new char[STACK_BYTES]);
  static ucontext_t start;
  getcontext(&start);
  start.uc_stack = {current->stack.get(), 0, STACK_BYTES};
  makecontext(&start, fiber_main, 0);
  if (!_setjmp(scheduler)) setcontext(&start);
}

void resume(unsigned index) {
  current = fibers[index].get();
  threadIdx = {index, 0, 0};
  if (!_setjmp(scheduler)) _longjmp(current->context, 1);
}

// Until every lane has finished or has to wait for another warp.
void run_warp(unsigned warp) {
  const auto lanes = std::span(fibers).subspan(warp * 32, 32);
  for (;;) {
    void* operands[32];
    int arrived = 0;
    for (unsigned lane = 0; lane < 32; ++lane) {
      if (lanes[lane]->state == State::Ready) resume(warp * 32 + lane);
      if (!first_fault.empty()) return;
      operands[lane] = lanes[lane]->operands;
      arrived += lanes[lane]->state == State::AtWarpOperation &&
                 lanes[lane]->operation == lanes[0]->operation;
    }
    if (arrived < 32) return;
    if (!_setjmp(scheduler)) lanes[0]->operation(operands);
    for (auto& lane : lanes) lane->state = State::Ready;
  }
}

void run_block(unsigned count, bool backwards) {
  stuck = false;
  const auto threads = std::span(fibers).first(count);
  for (auto& thread : threads) thread->open_group.clear(), thread->groups.clear();
  for (auto& thread : threads) thread->state = State::Ready;
  while (first_fault.empty()) {
    progressed = false;
    for (unsigned i = 0; i < count / 32; ++i) run_warp(backwards ? count / 32 - 1 - i : i);
    const auto in = [&](State state) {
      return std::ranges::count_if(threads, [=](auto& thread) { return thread->state == state; });
    };
    if (in(State::Finished) == count) return;
    const State released = in(State::AtBarrier) == count ? State::AtBarrier : State::Yielded;
    if (in(released) == 0 && first_fault.empty()) first_fault = "deadlock";
    stuck |= released == State::Yielded && !progressed;
    for (auto& thread : threads) {
      if (thread->state == released) thread->state = State::Ready;
    }
  }
}

}  // namespace

std::string run_grid(Index grid, unsigned threads, size_t dynamic_bytes,
                     const std::function<void()>& kernel) {
  if (threads == 0 || threads > 1024 || threads % 32 != 0) return "a block of partial warps";
  while (fibers.size() < threads) add_fiber();
  body = &kernel, gridDim = grid, first_fault.clear();
  for (unsigned block = 0; block < grid.x * grid.y && first_fault.empty(); ++block) {
    blockIdx = {block % grid.x, block / grid.x, 0};
    reset_shared(dynamic_bytes);
    run_block(threads, block % 2);
  }
  if (!first_fault.empty()) fibers.clear();  // they are stuck in the middle of the kernel
  return first_fault;
}

void fault(const char* what) {
  first_fault = what;
  _longjmp(scheduler, 1);
}

void block_barrier() { pause(State::AtBarrier); }

void warp_operation(void* operands, void (*operation)(void* const*)) {
  current->operands = operands, current->operation = operation;
  pause(State::AtWarpOperation);
}

bool yield() {
  if (!stuck) pause(State::Yielded);
  return !stuck;
}

void note_progress() { progressed = true; }

void defer(std::function<void()> effect) { current->open_group.push_back(std::move(effect)); }

void commit_group() { current->groups.emplace_back().swap(current->open_group); }

void wait_groups(size_t pending) {
  for (; current->groups.size() > pending; current->groups.pop_front()) {
    for (auto& effect : current->groups.front()) effect();
  }
}

}  // namespace standin
