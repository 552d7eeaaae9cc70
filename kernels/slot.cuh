// A slot: 64 channels of one board in shared memory, as [chunk][position].
//
// Rows are 20 positions apart, so one column of zeros borders both sides of the board, and the
// zeros after one chunk's board are also those before the next. A tap is then only an offset in a
// wgmma descriptor. src/cuda/hopper.rs computes those offsets from the same constants.
#pragma once

#include <descriptor.cuh>
#include <precision.cuh>
#include <ptx/shared.cuh>

constexpr int PITCH = SIDE + 1;
constexpr int BOARD_POSITIONS = SIDE * PITCH;
// Zeros before the first chunk, and the positions from one chunk to the next.
constexpr int LEAD = 24, PLANE = 400;
// The same for the input planes, whose 5x5 taps reach two rows.
constexpr int INPUT_LEAD = 42, INPUT_PLANE = 424;
// One column of zeros is not enough for them either, so there are three copies: as they are,
// without column 18 for the taps two to the left, and without column 0 for those two to the right.
constexpr int INPUT_COPIES = 3;

template <class Precision>
struct Slot {
  using Sums = typename Precision::Sum[2][PRODUCT_POSITIONS / 2];
  static constexpr int CHUNKS = SLAB / Precision::CHUNK_CHANNELS;
  static constexpr int WARP_CHUNKS = CHUNKS / 4;
  static constexpr int INPUT_CHUNKS = 48 / Precision::CHUNK_CHANNELS;
  static constexpr int BYTES = (LEAD + CHUNKS * PLANE) * CHUNK_BYTES;
  static constexpr int INPUT_ROUNDS = (INPUT_PLANE + WARPGROUP - 1) / WARPGROUP;
  static_assert((INPUT_LEAD + INPUT_CHUNKS * INPUT_PLANE) * CHUNK_BYTES <= BYTES);
  static_assert(BOARD_POSITIONS <= 2 * PRODUCT_POSITIONS && 2 * PRODUCT_POSITIONS <= PLANE);

  using Words = uint64_t[INPUT_ROUNDS];

  static __device__ __forceinline__ int thread() { return threadIdx.x % WARPGROUP; }

  // This thread's share of a board's planes, with zeros off the board.
  static __device__ __forceinline__ void load_input(const Input& input, Words& words) {
#pragma unroll
    for (int round = 0; round < INPUT_ROUNDS; ++round) {
      const int position = round * WARPGROUP + thread();
      const bool on_board = position < BOARD_POSITIONS && position % PITCH < SIDE;
      words[round] = on_board ? live_planes(input.planes[position - position / PITCH]) : 0;
    }
  }

  static __device__ __forceinline__ void write_input(uint32_t slot, const Words& words, int copy) {
    const int left_out = copy == 0 ? SIDE : copy == 1 ? SIDE - 1 : 0;
    if (thread() < INPUT_LEAD) ptx::st_shared(slot + thread() * CHUNK_BYTES, {});
#pragma unroll
    for (int round = 0; round < INPUT_ROUNDS; ++round) {
      const int position = round * WARPGROUP + thread();
      if (position >= INPUT_PLANE) break;
      const uint64_t word = position % PITCH == left_out ? 0 : words[round];
#pragma unroll
      for (int chunk = 0; chunk < INPUT_CHUNKS; ++chunk) {
        ptx::st_shared(slot + (INPUT_LEAD + chunk * INPUT_PLANE + position) * CHUNK_BYTES,
                       expand_chunk<Precision>(word >> chunk * Precision::CHUNK_CHANNELS));
      }
    }
  }

  // The epilogue. A thread holds rows g and g + 8 of its warp's 16 filters, where g is lane / 4, at
  // two neighbouring positions of every eight; stmatrix turns that into a chunk for each position.
  // In fp16 each row goes to its own chunk. In int8 the two share 16 bits, so the host makes them
  // neighbouring channels.
  static __device__ __forceinline__ void write_layer(uint32_t slot, const Sums& sums, float2 upper,
                                                     float2 lower) {
    const int lane = threadIdx.x % WARP;
    const uint32_t planes = slot + (LEAD + thread() / WARP * WARP_CHUNKS * PLANE) * CHUNK_BYTES;
#pragma unroll
    for (int first = 0; first < 2 * PRODUCT_POSITIONS; first += 32) {
      uint32_t matrices[WARP_CHUNKS][4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const auto* d = &sums[first / PRODUCT_POSITIONS][first % PRODUCT_POSITIONS / 2 + 4 * i];
        const float y[] = {fmaf(d[0], upper.x, upper.y), fmaf(d[1], upper.x, upper.y),
                           fmaf(d[2], lower.x, lower.y), fmaf(d[3], lower.x, lower.y)};
        if constexpr (WARP_CHUNKS == 1) {
          const float by_position[] = {y[0], y[2], y[1], y[3]};
          matrices[0][i] = Precision::pack(by_position);
        } else {
          matrices[0][i] = Precision::pack(y);
          matrices[1][i] = Precision::pack(y + 2);
        }
      }
#pragma unroll
      for (int chunk = 0; chunk < WARP_CHUNKS; ++chunk) {
        ptx::stmatrix_x4_trans(planes + (chunk * PLANE + first + lane) * CHUNK_BYTES,
                               matrices[chunk]);
      }
    }
    // Writing the border's zeros over the results is cheaper than masking each of them.
    __syncwarp();
    if (thread() < LEAD) ptx::st_shared(slot + thread() * CHUNK_BYTES, {});
#pragma unroll
    for (int chunk = 0; chunk < WARP_CHUNKS; ++chunk) {
      const uint32_t plane = planes + chunk * PLANE * CHUNK_BYTES;
      if (lane < SIDE) ptx::st_shared(plane + (lane * PITCH + SIDE) * CHUNK_BYTES, {});
      if (lane < PLANE - BOARD_POSITIONS) {
        ptx::st_shared(plane + (BOARD_POSITIONS + lane) * CHUNK_BYTES, {});
      }
    }
  }

  // To the layout that the heads read: `stride` points from one chunk to the next, and no border.
  static __device__ __forceinline__ void copy_out(uint32_t slot, uint4* target, int stride) {
    for (int point = thread(); point < POINTS; point += WARPGROUP) {
      const uint32_t source = slot + (LEAD + point + point / SIDE) * CHUNK_BYTES;
#pragma unroll
      for (int chunk = 0; chunk < CHUNKS; ++chunk) {
        target[chunk * stride + point] = ptx::ld_shared(source + chunk * PLANE * CHUNK_BYTES);
      }
    }
  }
};
