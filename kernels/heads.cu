// Both heads, for one board a block and one point a thread: the 1x1 convolutions, the masked
// softmax, and the value's dense layers with their tanh. Every sum has a fixed order, so a result
// does not depend on the batch.

#include <board.cuh>
#include <precision.cuh>

// src/cuda/heads.rs declares the same layout. An absent head has null pointers, and gives zeros.
struct HeadParams {
  const Input* inputs;
  Output* outputs;
  const uint4* tower;        // [chunk][point]
  const float2* planes;      // for each filter, the policy's weight and the value's
  const float* policy_bias;  // [point]
  const uint4* hidden;       // fp16 [361 points, then the komi][unit]
  const float2* units;       // for each unit, its bias and its weight in the output
  float plane_bias;
  float output_bias;
  int stride;
  int chunks;
};

constexpr int HEAD_WARPS = 12;
constexpr int HEAD_THREADS = HEAD_WARPS * WARP;
constexpr int UNITS = 256;
constexpr int LANE_UNITS = Fp16::CHUNK_CHANNELS;
static_assert(HEAD_THREADS > POINTS && HEAD_THREADS >= UNITS && UNITS == WARP * LANE_UNITS);

struct HeadShared {
  float dense_inputs[POINTS + 1];
  float unit_sums[HEAD_WARPS][UNITS];
  // One row for each reduction, so that none needs a barrier before the next.
  float top[HEAD_WARPS], total[HEAD_WARPS], value[HEAD_WARPS];
};

template <class Combine>
__device__ __forceinline__ float reduce_block(float x, float (&by_warp)[HEAD_WARPS],
                                              Combine combine) {
#pragma unroll
  for (int distance = WARP / 2; distance > 0; distance /= 2) {
    x = combine(x, __shfl_xor_sync(0xffffffff, x, distance));
  }
  if (threadIdx.x % WARP == 0) by_warp[threadIdx.x / WARP] = x;
  __syncthreads();
  x = by_warp[0];
#pragma unroll
  for (int warp = 1; warp < HEAD_WARPS; ++warp) x = combine(x, by_warp[warp]);
  return x;
}

__device__ __forceinline__ float sum_block(float x, float (&by_warp)[HEAD_WARPS]) {
  return reduce_block(x, by_warp, [](float a, float b) { return a + b; });
}

// Both 1x1 convolutions at one point of this block's board.
template <class Precision>
__device__ __forceinline__ float2 project(const HeadParams& p, int point) {
  float2 sums = {0.0f, 0.0f};
#pragma unroll 4
  for (int chunk = 0; chunk < p.chunks; ++chunk) {
    float x[Precision::CHUNK_CHANNELS];
    unpack_chunk<Precision>(p.tower[chunk * p.stride + blockIdx.x * POINTS + point], x);
#pragma unroll
    for (int i = 0; i < Precision::CHUNK_CHANNELS; ++i) {
      const float2 weights = p.planes[chunk * Precision::CHUNK_CHANNELS + i];
      sums = {fmaf(x[i], weights.x, sums.x), fmaf(x[i], weights.y, sums.y)};
    }
  }
  return sums;
}

__device__ __forceinline__ float softmax(float logit, bool legal, HeadShared& shared) {
  const auto larger = [](float a, float b) { return fmaxf(a, b); };
  const float top = reduce_block(legal ? logit : -3e38f, shared.top, larger);
  const float weight = legal ? expf(logit - top) : 0.0f;
  // The top move weighs 1, so the floor only matters on a board without legal points.
  return weight / fmaxf(sum_block(weight, shared.total), 1.0f);
}

// Each warp takes every twelfth input, and each lane eight units.
__device__ __forceinline__ float dense_layers(const HeadParams& p, HeadShared& shared) {
  const int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
  float sums[LANE_UNITS] = {};
#pragma unroll 8
  for (int input = warp; input <= POINTS; input += HEAD_WARPS) {
    float weights[LANE_UNITS];
    unpack_chunk<Fp16>(p.hidden[input * WARP + lane], weights);
#pragma unroll
    for (int i = 0; i < LANE_UNITS; ++i) {
      sums[i] = fmaf(shared.dense_inputs[input], weights[i], sums[i]);
    }
  }
#pragma unroll
  for (int i = 0; i < LANE_UNITS; ++i) shared.unit_sums[warp][lane * LANE_UNITS + i] = sums[i];
  __syncthreads();

  float term = 0.0f;
  if (threadIdx.x < UNITS) {
    const float2 unit = p.units[threadIdx.x];
    float sum = unit.x;
#pragma unroll
    for (int part = 0; part < HEAD_WARPS; ++part) sum += shared.unit_sums[part][threadIdx.x];
    term = fmaxf(sum, 0.0f) * unit.y;
  }
  return tanhf(sum_block(term, shared.value) + p.output_bias);
}

template <class Precision>
__device__ __forceinline__ void heads(const HeadParams& p, HeadShared& shared) {
  const Input& input = p.inputs[blockIdx.x];
  Output& output = p.outputs[blockIdx.x];
  // The threads past the board repeat its last point, and only take part in the reductions.
  const bool on_board = threadIdx.x < POINTS;
  const int point = on_board ? threadIdx.x : POINTS - 1;
  const float2 planes = project<Precision>(p, point);

  float probability = 0.0f, value = 0.0f;
  if (p.policy_bias) {
    const bool legal = on_board && is_legal(input.planes[point]);
    probability = softmax(planes.x + p.policy_bias[point], legal, shared);
  }
  if (p.hidden) {
    if (threadIdx.x <= POINTS) {
      shared.dense_inputs[threadIdx.x] = on_board ? tanhf(planes.y + p.plane_bias) : input.komi;
    }
    __syncthreads();
    value = dense_layers(p, shared);
  }
  if (on_board) output.policy[point] = probability;
  if (threadIdx.x == 0) output.value = value;
}

#define HEAD_KERNEL(name, Precision)                                                   \
  extern "C" __global__ void __launch_bounds__(HEAD_THREADS) name(HeadParams params) { \
    __shared__ HeadShared shared;                                                      \
    heads<Precision>(params, shared);                                                  \
  }

HEAD_KERNEL(heads_int8, Int8)
HEAD_KERNEL(heads_fp16, Fp16)
