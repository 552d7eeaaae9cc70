// Each shape places element i of a lane by the formulas of the PTX ISA's "Matrix Fragments for
// mma" sections, where g is groupID (lane / 4) and t is threadID_in_group (lane % 4).
#pragma once

#include <string.h>

namespace ptx {

struct Place {
  int row, column;
};

struct M16n8k32 {
  using A = uint8_t;
  using B = int8_t;
  using D = int;
  static constexpr int M = 16, K = 32;
  static Place a(int g, int t, int i) {
    return {i < 4 || (8 <= i && i < 12) ? g : g + 8, t * 4 + (i & 3) + (i < 8 ? 0 : 16)};
  }
  static Place b(int g, int t, int i) { return {t * 4 + (i & 3) + (i < 4 ? 0 : 16), g}; }
};

struct M8n8k16 {
  using A = uint8_t;
  using B = int8_t;
  using D = int;
  static constexpr int M = 8, K = 16;
  static Place a(int g, int t, int i) { return {g, t * 4 + i}; }
  static Place b(int g, int t, int i) { return {t * 4 + i, g}; }
};

struct M16n8k16 {
  using A = _Float16;
  using B = _Float16;
  using D = float;
  static constexpr int M = 16, K = 16;
  static Place a(int g, int t, int i) {
    return {i < 2 || (4 <= i && i < 6) ? g : g + 8, t * 2 + (i & 1) + (i < 4 ? 0 : 8)};
  }
  static Place b(int g, int t, int i) { return {t * 2 + (i & 1) + (i < 2 ? 0 : 8), g}; }
};

struct M16n8k8 {
  using A = _Float16;
  using B = _Float16;
  using D = float;
  static constexpr int M = 16, K = 8;
  static Place a(int g, int t, int i) { return {i < 2 ? g : g + 8, t * 2 + (i & 1)}; }
  static Place b(int g, int t, int i) { return {t * 2 + i, g}; }
};

template <class Shape>
void mma(typename Shape::D* d, const uint32_t* a, const uint32_t* b) {
  using D = typename Shape::D;
  constexpr int M = Shape::M, K = Shape::K, N = 8;
  struct Lane {
    D* d;
    typename Shape::A a[M * K / 32];
    typename Shape::B b[K * N / 32];
  } mine;
  mine.d = d;
  memcpy(mine.a, a, sizeof mine.a);
  memcpy(mine.b, b, sizeof mine.b);
  standin::with_warp(mine, [](Lane* const* lanes) {
    D left[M][K], right[K][N], product[M][N] = {};
    for (int lane = 0; lane < 32; ++lane) {
      for (int i = 0; i < M * K / 32; ++i) {
        const Place at = Shape::a(lane / 4, lane % 4, i);
        left[at.row][at.column] = lanes[lane]->a[i];
      }
      for (int i = 0; i < K * N / 32; ++i) {
        const Place at = Shape::b(lane / 4, lane % 4, i);
        right[at.row][at.column] = lanes[lane]->b[i];
      }
    }
    for (int m = 0; m < M; ++m) {
      for (int k = 0; k < K; ++k) {
        for (int n = 0; n < N; ++n) product[m][n] += left[m][k] * right[k][n];
      }
    }
    for (int lane = 0; lane < 32; ++lane) {
      for (int i = 0; i < M * N / 32; ++i) {
        lanes[lane]->d[i] += product[lane / 4 + (i < 2 ? 0 : 8)][lane % 4 * 2 + (i & 1)];
      }
    }
  });
}

#if __CUDA_ARCH__ >= 800
inline void mma_m16n8k32(int (&d)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
  const uint32_t b[] = {b0, b1};
  mma<M16n8k32>(d, a, b);
}

inline void mma_m16n8k16(float (&d)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
  const uint32_t b[] = {b0, b1};
  mma<M16n8k16>(d, a, b);
}
#endif

inline void mma_m8n8k16(int& d0, int& d1, uint32_t a, uint32_t b) {
  int d[] = {d0, d1};
  mma<M8n8k16>(d, &a, &b);
  d0 = d[0], d1 = d[1];
}

inline void mma_m16n8k8(float (&d)[4], uint32_t a0, uint32_t a1, uint32_t b) {
  const uint32_t a[] = {a0, a1};
  mma<M16n8k8>(d, a, &b);
}

}  // namespace ptx
