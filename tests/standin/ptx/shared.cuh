#pragma once

#include <string.h>

namespace ptx {

using standin::dynamic_shared;

inline uint4 ld_shared(uint32_t address) {
  uint4 chunk;
  memcpy(&chunk, standin::shared_chunk(address), 16);
  return chunk;
}

inline void st_shared(uint32_t address, uint4 chunk) { standin::store_chunk(address, &chunk); }

// PTX ISA, "stmatrix": lane l holds columns 2 (l % 4) and the next of row l / 4 of each matrix.
// With .trans, the address from lane 8i + c receives column c of matrix i.
inline void stmatrix_x4_trans(uint32_t row, const uint32_t (&r)[4]) {
  struct Lane {
    const uint32_t* r;
    uint16_t column[8];
  } mine{r, {}};
  standin::with_warp(mine, [](Lane* const* lanes) {
    for (int lane = 0; lane < 32; ++lane) {
      const int matrix = lane / 8, column = lane % 8;
      for (int row = 0; row < 8; ++row) {
        lanes[lane]->column[row] = lanes[4 * row + column / 2]->r[matrix] >> column % 2 * 16;
      }
    }
  });
  standin::store_chunk(row, mine.column);
}

}  // namespace ptx
