// One layer of the tower as an implicit matrix product on tensor cores, with bias and ReLU fused.
//
// The points of all boards in the batch are numbered in one run, without padding, and activations
// are stored as [chunk of channels][point]. A block computes a tile of consecutive points for a
// slab of 64 filters. It loads each chunk of the tile once, with a halo, and then every tap is the
// same data at another offset. ldmatrix takes an address for each point, so a point whose tap falls
// off its board reads a row of zeros: no product is spent on padding between boards.
//
// One step of the pipeline is one kernel row for one group of two chunks.

#include <board.cuh>
#include <pipeline.cuh>
#include <precision.cuh>
#include <ptx/ldmatrix.cuh>

// src/cuda/portable.rs declares the same layout.
struct ConvParams {
  const void* source;     // Input[] for the 5x5 layer, else activations
  uint4* target;
  const uint4* weights;   // [slab][group][tap][2 chunks][64 filters in the order of `store`]
  const float2* rescale;  // for each filter, a multiplier and a bias
  int points;             // 361 times the batch
  int stride;             // points from one chunk of the activations to the next
  int groups;
};

constexpr int CONV_WARPS = 4;
constexpr int CONV_THREADS = CONV_WARPS * WARP;

// Each warp takes FRAGMENTS x 16 points and the whole slab.
template <class Precision, int KERNEL, int FRAGMENTS>
struct Conv {
  static constexpr int REACH = KERNEL / 2;
  static constexpr int TILE = CONV_WARPS * FRAGMENTS * 16;
  static constexpr int HALO = REACH * (SIDE + 1);
  static constexpr int SPAN = TILE + 2 * HALO;
  static constexpr int STEP_CHUNKS = KERNEL * 2 * SLAB;
  // As many as leave room for two blocks an SM. Only Turing's 5x5 layer has to run alone.
  static constexpr int STAGES = ASYNCHRONOUS_COPIES && KERNEL == 3 ? 4 : 2;
  static_assert(STAGES - 1 <= KERNEL, "two board buffers allow at most one group of look-ahead");
  static_assert(STEP_CHUNKS % CONV_THREADS == 0);

  struct alignas(128) Shared {
    uint4 zeros[8];  // one for each group of banks, so that a redirected row conflicts with none
    uint4 weights[STAGES][STEP_CHUNKS];
    uint4 board[2][2][SPAN];
  };
  static_assert(sizeof(Shared) <= 48 * 1024);

  using Sums = typename Precision::Sum[FRAGMENTS][SLAB / 8][4];

  static __device__ __forceinline__ int tile_start() { return blockIdx.y * TILE; }
  static __device__ __forceinline__ int warp_start() { return threadIdx.x / WARP * FRAGMENTS * 16; }

  // Bit (row * KERNEL + column) says whether that tap of this point lies on its board.
  static __device__ __forceinline__ uint32_t taps_on_board(int point) {
    const int row = point % POINTS / SIDE, column = point % SIDE;
    uint32_t columns = 0, taps = 0;
#pragma unroll
    for (int x = 0; x < KERNEL; ++x) columns |= (unsigned(column + x - REACH) < SIDE) << x;
#pragma unroll
    for (int y = 0; y < KERNEL; ++y) {
      taps |= (unsigned(row + y - REACH) < SIDE ? columns : 0) << y * KERNEL;
    }
    return taps;
  }

  static __device__ __forceinline__ void load_board(const ConvParams& p, Shared& shared,
                                                    int group) {
#pragma unroll
    for (int first = 0; first < SPAN; first += CONV_THREADS) {
      const int slot = first + threadIdx.x;
      if (slot >= SPAN) break;
      // A clamped point is only ever a tap that is masked, or a result that is not stored.
      const int point = min(max(tile_start() - HALO + slot, 0), p.points - 1);
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        uint4* target = &shared.board[group % 2][half][slot];
        const int chunk = 2 * group + half;
        if constexpr (KERNEL == 5) {
          const Input& input = static_cast<const Input*>(p.source)[point / POINTS];
          const uint64_t planes = live_planes(input.planes[point % POINTS]);
          *target = expand_chunk<Precision>(planes >> chunk * Precision::CHUNK_CHANNELS);
        } else {
          stage_copy(target, static_cast<const uint4*>(p.source) + (chunk * p.stride + point));
        }
      }
    }
  }

  // Past the last step it commits an empty stage, which keeps the count that stage_wait relies on.
  static __device__ __forceinline__ void load_step(const ConvParams& p, Shared& shared,
                                                   unsigned step) {
    const unsigned steps = p.groups * KERNEL;
    if (step < steps) {
      const uint4* weights = p.weights + ((blockIdx.x * steps + step) * STEP_CHUNKS + threadIdx.x);
#pragma unroll
      for (int first = 0; first < STEP_CHUNKS; first += CONV_THREADS) {
        stage_copy(&shared.weights[step % STAGES][first + threadIdx.x], weights + first);
      }
      if (step % KERNEL == 0) load_board(p, shared, step / KERNEL);
    }
    stage_commit();
  }

  static __device__ __forceinline__ void multiply_step(Shared& shared, unsigned step,
                                                       const uint32_t (&taps)[FRAGMENTS],
                                                       Sums& sums) {
    const int lane = threadIdx.x % WARP, row = step % KERNEL;
    const uint32_t zeros = ptx::shared_address(shared.zeros);
    // A's four matrices are 8 + 8 points of each chunk. B's are both chunks of 8 + 8 filters.
    const uint32_t board = ptx::shared_address(
        &shared.board[step / KERNEL % 2][lane / 16][warp_start() + lane % 16 + row * SIDE]);
    const uint32_t weights = ptx::shared_address(
        &shared.weights[step % STAGES][lane / 8 % 2 * SLAB + lane / 16 * 8 + lane % 8]);
#pragma unroll
    for (int column = 0; column < KERNEL; ++column) {
      uint32_t a[FRAGMENTS][4], b[SLAB / 16][4];
#pragma unroll
      for (int m = 0; m < FRAGMENTS; ++m) {
        const uint32_t address = board + (m * 16 + column) * CHUNK_BYTES;
        const bool on_board = taps[m] >> (row * KERNEL) >> column & 1;
        ptx::ldmatrix_x4(a[m], on_board ? address : zeros | address % sizeof(shared.zeros));
      }
#pragma unroll
      for (int n = 0; n < SLAB / 16; ++n) {
        ptx::ldmatrix_x4(b[n], weights + (column * 2 * SLAB + n * 16) * CHUNK_BYTES);
      }
#pragma unroll
      for (int n = 0; n < SLAB / 8; ++n) {
#pragma unroll
        for (int m = 0; m < FRAGMENTS; ++m) {
          Precision::multiply(sums[m][n], a[m], b[n / 2][n % 2 * 2], b[n / 2][n % 2 * 2 + 1]);
        }
      }
    }
  }

  // A lane holds columns 2q and 2q + 1 of each product, where q is lane % 4. The host puts filter
  // 16q + 2n + e in column 2q + e of product n, so a lane holds 16 neighbouring channels of a
  // point, and stores whole chunks with no detour through shared memory.
  static __device__ __forceinline__ void store(const ConvParams& p, const Sums& sums) {
    const int lane = threadIdx.x % WARP, channel = blockIdx.x * SLAB + lane % 4 * 16;
    float2 rescale[16];
#pragma unroll
    for (int i = 0; i < 16; ++i) rescale[i] = p.rescale[channel + i];
#pragma unroll
    for (int eighth = 0; eighth < 2 * FRAGMENTS; ++eighth) {
      const int point = tile_start() + warp_start() + eighth * 8 + lane / 4;
      float y[16];
#pragma unroll
      for (int i = 0; i < 16; ++i) {
        const float sum = sums[eighth / 2][i / 2][eighth % 2 * 2 + i % 2];
        y[i] = fmaf(sum, rescale[i].x, rescale[i].y);
      }
#pragma unroll
      for (int i = 0; i < 16; i += Precision::CHUNK_CHANNELS) {
        const int chunk = (channel + i) / Precision::CHUNK_CHANNELS;
        if (point < p.points) p.target[chunk * p.stride + point] = pack_chunk<Precision>(y + i);
      }
    }
  }

  static __device__ __forceinline__ void run(const ConvParams& p, Shared& shared) {
    if (threadIdx.x < 8) shared.zeros[threadIdx.x] = {0, 0, 0, 0};
#pragma unroll
    for (int step = 0; step < STAGES - 1; ++step) load_step(p, shared, step);
    uint32_t taps[FRAGMENTS];
#pragma unroll
    for (int m = 0; m < FRAGMENTS; ++m) {
      taps[m] = taps_on_board(tile_start() + warp_start() + m * 16 + threadIdx.x % 16);
    }
    Sums sums = {};
#pragma unroll 1
    for (int step = 0; step < p.groups * KERNEL; ++step) {
      stage_wait<STAGES - 2>();
      load_step(p, shared, step + STAGES - 1);
      multiply_step(shared, step, taps, sums);
    }
    store(p, sums);
  }
};

// The grid is slabs x tiles, so that the blocks that read the same points run together.
#define CONV_KERNEL(name, Precision, KERNEL, FRAGMENTS)                                   \
  extern "C" __global__ void __launch_bounds__(CONV_THREADS, 2) name(ConvParams params) { \
    __shared__ Conv<Precision, KERNEL, FRAGMENTS>::Shared shared;                         \
    Conv<Precision, KERNEL, FRAGMENTS>::run(params, shared);                              \
  }

// Tiles of 256 points use the tensor cores best; tiles of 64 spread a small batch over more SMs.
CONV_KERNEL(conv5_int8_tile256, Int8, 5, 4)
CONV_KERNEL(conv3_int8_tile256, Int8, 3, 4)
CONV_KERNEL(conv5_int8_tile64, Int8, 5, 1)
CONV_KERNEL(conv3_int8_tile64, Int8, 3, 1)
CONV_KERNEL(conv5_fp16_tile256, Fp16, 5, 4)
CONV_KERNEL(conv3_fp16_tile256, Fp16, 3, 4)
CONV_KERNEL(conv5_fp16_tile64, Fp16, 5, 1)
CONV_KERNEL(conv3_fp16_tile64, Fp16, 3, 1)
