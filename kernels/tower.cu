// The whole tower in one launch, for Hopper. Each block takes one board after another through every
// layer, and the activations never leave shared memory.
//
// A job computes one slab of 64 filters for the whole board: the weights are wgmma's operand A, and
// the board is operand B, in two halves. Two warpgroups take alternate jobs. They use the tensor
// cores strictly in turn, so that one's epilogue runs under the other's products, and so that one
// ring of weights, which a third warpgroup streams in, serves both.
//
// Slabs rotate through a second ring, of slots. A job reads its inputs in order and frees each as
// it goes, so a layer starts before the one below has been written out.

#include <ptx/wgmma.cuh>
#include <ring.cuh>
#include <slot.cuh>

constexpr int TOWER_THREADS = 3 * WARPGROUP;
constexpr int STAGE_STEPS = 3;
constexpr int STAGE_BYTES = STAGE_STEPS * STEP_BYTES;
// How a slot is read: one way for each copy of the input, then the 3x3 way.
constexpr int SWEEPS = INPUT_COPIES + 1;

// src/cuda/hopper.rs declares the same layout.
struct TowerParams {
  const Input* inputs;
  uint4* target;           // the last layer, as [chunk][point]
  const uint8_t* weights;  // every step of a board, in the order of use
  const float2* rescale;   // for each layer, slab and row: a multiplier and a bias
  uint32_t* timed_out;
  uint32_t* clocks;        // null, or block 0's clock at a board's start and each layer's end
  int boards, stride, layers, slabs, slots, stages, stages_per_board;
  int sweep_starts[SWEEPS + 1];  // in `steps`
  uint32_t steps[128];           // a descriptor's placement in the slot
};

template <class Precision>
struct Tower {
  using Board = Slot<Precision>;

  const TowerParams& p;
  Ring slots, weights;
  uint32_t turns;  // a barrier for each consumer, which says that the tensor cores are its own
  Patience patience;

  __device__ __forceinline__ explicit Tower(const TowerParams& params) : p(params) {
    slots = {ptx::dynamic_shared(), Board::BYTES, 0, uint32_t(p.slots)};
    weights = {slots.buffers_end(), STAGE_BYTES, 0, uint32_t(p.stages)};
    slots.barriers = weights.buffers_end();
    weights.barriers = slots.barriers_end();
    turns = weights.barriers_end();
  }

  __device__ __forceinline__ uint32_t turn(uint32_t job) const {
    return turns + job % 2 * Ring::BARRIER_BYTES;
  }

  __device__ __forceinline__ void init_barriers() const {
    constexpr int WARPS = WARPGROUP / WARP;
    slots.init(WARPS, WARPS * p.slabs);
    weights.init(1, WARPS);
    ptx::mbarrier_init(turn(0), WARPS);
    ptx::mbarrier_init(turn(1), WARPS);
    ptx::fence_proxy_async();
  }

  __device__ __forceinline__ void produce() {
    Ring::Place stage = {0, 0};
    for (int board = blockIdx.x; board < p.boards; board += gridDim.x) {
      for (int index = 0; index < p.stages_per_board; ++index, stage = weights.after(stage)) {
        weights.wait_free(stage, patience);
        if (patience.ran_out()) return;
        if (threadIdx.x % WARP != 0) continue;
        ptx::mbarrier_arrive_expect_tx(weights.full(stage), STAGE_BYTES);
        ptx::cp_async_bulk(weights.buffer(stage), p.weights + size_t(index) * STAGE_BYTES,
                           STAGE_BYTES, weights.full(stage));
      }
    }
  }

  __device__ __forceinline__ void publish(Ring::Place slot) const {
    ptx::fence_proxy_async();
    arrive_as_warp(slots.full(slot));
  }

  __device__ __forceinline__ void bring_in(int board, uint32_t first_slab) {
    typename Board::Words words;
    Board::load_input(p.inputs[board], words);
#pragma unroll 1
    for (int copy = 0; copy < INPUT_COPIES; ++copy) {
      const Ring::Place slot = slots.place(first_slab + copy);
      slots.wait_free(slot, patience);
      Board::write_input(slots.buffer(slot), words, copy);
      publish(slot);
    }
  }

  // Where a job stands in the running numbers.
  struct Job {
    uint32_t number, first_stage, first_input;
    int inputs, first_sweep;
  };

  // A stage's products are left in flight while the next stage's are issued, so its buffer, and the
  // slot that it finishes, are freed one stage late.
  __device__ __forceinline__ void multiply(const Job& job, typename Board::Sums& sums) {
    // Job 0 finds the phase before the first complete, and does not wait.
    patience.wait(turn(job.number), (job.number + 1) / 2 - 1);
    Ring::Place stage = weights.place(job.first_stage), slot = slots.place(job.first_input);
    uint32_t owed_stage = 0, owed_slot = 0;
    const auto pay = [&] {
      if (owed_stage) arrive_as_warp(owed_stage);
      if (owed_slot) arrive_as_warp(owed_slot);
    };
#pragma unroll 1
    for (int input = 0; input < job.inputs; ++input, slot = slots.after(slot)) {
      const int sweep = min(job.first_sweep + input, SWEEPS - 1), end = p.sweep_starts[sweep + 1];
      slots.wait_full(slot, patience);
#pragma unroll 1
      for (int step = p.sweep_starts[sweep]; step < end; step += STAGE_STEPS) {
        weights.wait_full(stage, patience);
        ptx::wgmma_fence();
#pragma unroll
        for (int i = 0; i < STAGE_STEPS; ++i) {
          const uint64_t a = weights_descriptor(weights.buffer(stage), i);
#pragma unroll
          for (int half = 0; half < 2; ++half) {
            const uint32_t placement = p.steps[step + i] + half * PRODUCT_POSITIONS;
            const uint64_t b = descriptor(slots.buffer(slot), placement);
            ptx::wgmma_m64n192(sums[half], a, b, i > 0 || owed_stage);
          }
        }
        ptx::wgmma_commit_group();
        ptx::wgmma_wait_group<1>();
        pay();
        owed_stage = weights.free(stage), owed_slot = 0;
        stage = weights.after(stage);
      }
      owed_slot = slots.free(slot);
    }
    arrive_as_warp(turn(job.number + 1));
    ptx::wgmma_wait_group<0>();
    ptx::pin(sums[0]), ptx::pin(sums[1]);
    pay();
  }

  __device__ __forceinline__ void run_job(const Job& job, int board, int layer, int slab) {
    if (layer == 0 && slab == 0) {
      stamp(0);
      bring_in(board, job.first_input);
    }
    typename Board::Sums sums;
    multiply(job, sums);

    const int row = Board::thread() / WARP * 16 + threadIdx.x % WARP / 4;
    const float2* rescale = p.rescale + ((layer * p.slabs + slab) * SLAB + row);
    const float2 upper = rescale[0], lower = rescale[8];
    const Ring::Place slot = slots.place(job.first_input + job.inputs + slab);
    slots.wait_free(slot, patience);
    Board::write_layer(slots.buffer(slot), sums, upper, lower);
    publish(slot);
    if (layer == p.layers - 1) {
      slots.wait_full(slot, patience);
      uint4* target = p.target + (slab * Board::CHUNKS * p.stride + board * POINTS);
      Board::copy_out(slots.buffer(slot), target, p.stride);
      arrive_as_warp(slots.free(slot), p.slabs);  // in place of the jobs of a next layer
    }
    if (slab == p.slabs - 1) stamp(layer + 1);
  }

  __device__ __forceinline__ void stamp(int index) const {
    if (p.clocks && blockIdx.x == 0 && Board::thread() == 0) p.clocks[index] = clock64();
  }

  // Both consumers count every job, and run their own.
  __device__ __forceinline__ void consume(uint32_t consumer) {
    Job job = {};
    for (int board = blockIdx.x; board < p.boards; board += gridDim.x) {
      for (int layer = 0; layer < p.layers; ++layer) {
        const int input_steps = p.sweep_starts[INPUT_COPIES];
        const int steps =
            layer == 0 ? input_steps : (p.sweep_starts[SWEEPS] - input_steps) * p.slabs;
        job.inputs = layer == 0 ? INPUT_COPIES : p.slabs;
        job.first_sweep = layer == 0 ? 0 : INPUT_COPIES;
#pragma unroll 1
        for (int slab = 0; slab < p.slabs; ++slab, ++job.number) {
          if (job.number % 2 == consumer) run_job(job, board, layer, slab);
          job.first_stage += steps / STAGE_STEPS;
        }
        job.first_input += job.inputs;
      }
      job.first_input += p.slabs;
    }
  }

  __device__ __forceinline__ void run() {
    if (threadIdx.x == 0) init_barriers();
    __syncthreads();
    // The shuffle shows the compiler that this is the same across a warp.
    const uint32_t warpgroup = __shfl_sync(0xffffffff, threadIdx.x / WARPGROUP, 0);
    if (warpgroup == 2) {
      ptx::setmaxnreg_dec<24>();
      if (Board::thread() < WARP) produce();
      if (patience.ran_out()) *p.timed_out = 1;
    } else {
      ptx::setmaxnreg_inc<240>();
      consume(warpgroup);
      if (patience.ran_out()) *p.timed_out = 1;
    }
  }
};

#define TOWER_KERNEL(name, Precision)                            \
  extern "C" __global__ void __launch_bounds__(TOWER_THREADS, 1) \
      name(const __grid_constant__ TowerParams params) {         \
    Tower<Precision>(params).run();                              \
  }

TOWER_KERNEL(tower_int8, Int8)
TOWER_KERNEL(tower_fp16, Fp16)
