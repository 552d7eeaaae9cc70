// A product may read its operands at any time from its issue to its wait. So they are read at both,
// a chunk that differs is poisoned, and the result appears only at the wait.
//
// Descriptors follow the PTX ISA's "Matrix Descriptor Format" and its unswizzled K-major layout,
// ((8, m), (T, 2k)) : ((1T, SBO), (1, LBO)). Each warp computes its own 16 rows.
#pragma once

#include <string.h>

#include <array>
#include <type_traits>

namespace ptx {

template <int ROWS>
struct Operand {
  uint64_t descriptor;
  int first_row;
  uint8_t bytes[ROWS][32];

  Operand(uint64_t descriptor, int first_row) : descriptor(descriptor), first_row(first_row) {
    if (descriptor & ~0x00003fff3fff3fffull) standin::fault("a swizzled or malformed descriptor");
    for (int i = 0; i < 2 * ROWS; ++i) memcpy(&bytes[i / 2][i % 2 * 16], chunk(i), 16);
  }

  const uint8_t* chunk(int index) const {
    const auto field = [&](int bit) { return uint32_t(descriptor >> bit & 0x3fff) << 4; };
    const int row = first_row + index / 2;
    return standin::async_chunk(field(0) + row % 8 * 16 + row / 8 * field(32) +
                                index % 2 * field(16));
  }

  template <class Element, class Sum, int K>
  void finish(Sum (&values)[K][ROWS]) {
    for (int i = 0; i < 2 * ROWS; ++i) {
      uint8_t* early = &bytes[i / 2][i % 2 * 16];
      if (memcmp(early, chunk(i), 16) != 0) memset(early, standin::POISON, 16);
    }
    for (int row = 0; row < ROWS; ++row) {
      for (int k = 0; k < K; ++k) values[k][row] = reinterpret_cast<Element*>(bytes[row])[k];
    }
  }
};

template <class Sum>
void wgmma_m64n192(Sum (&d)[96], uint64_t a, uint64_t b, bool accumulate) {
  using A = std::conditional_t<std::is_integral_v<Sum>, int8_t, _Float16>;
  using B = std::conditional_t<std::is_integral_v<Sum>, uint8_t, _Float16>;
  constexpr int K = 32 / sizeof(A);
  struct Lane {
    Sum* d;
    uint64_t a, b;
    std::array<Sum*, 32> all;
  } mine{d, a, b, {}};
  standin::with_warp(mine, [](Lane* const* lanes) {
    for (int lane = 0; lane < 32; ++lane) {
      if (lanes[lane]->a != lanes[0]->a || lanes[lane]->b != lanes[0]->b) {
        standin::fault("descriptors that differ within a warp");
      }
      lanes[0]->all[lane] = lanes[lane]->d;
    }
  });
  if (threadIdx.x % 32 != 0) return;
  Operand<16> left(a, threadIdx.x % 128 / 32 * 16);
  Operand<192> right(b, 0);
  standin::defer([=, all = mine.all]() mutable {
    static Sum weights[K][16], board[K][192];
    left.template finish<A>(weights);
    right.template finish<B>(board);
    for (int m = 0; m < 16; ++m) {
      Sum row[192] = {};
      for (int k = 0; k < K; ++k) {
        for (int n = 0; n < 192; ++n) row[n] += weights[k][m] * board[k][n];
      }
      for (int n = 0; n < 192; ++n) {
        Sum& sum = all[m % 8 * 4 + n % 8 / 2][n / 8 * 4 + m / 8 * 2 + n % 2];
        sum = accumulate ? sum + row[n] : row[n];
      }
    }
  });
}

template <class Sum>
void pin(Sum (&)[96]) {}

inline void wgmma_fence() {}

inline void wgmma_commit_group() { standin::commit_group(); }

template <int PENDING>
void wgmma_wait_group() {
  standin::wait_groups(PENDING);
  __syncwarp();
}

template <int>
void setmaxnreg_inc() {}

template <int>
void setmaxnreg_dec() {}

}  // namespace ptx
