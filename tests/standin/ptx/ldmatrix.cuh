// PTX ISA, "ldmatrix": lanes 8i to 8i + 7 address the rows of matrix i, and each run of four lanes
// receives one row of it, four bytes a lane.
#pragma once

#include <string.h>

namespace ptx {

using standin::shared_address;

inline void ldmatrix_x4(uint32_t (&d)[4], uint32_t row) {
  struct Lane {
    uint32_t* d;
    const uint8_t* row;
  } mine{d, standin::shared_chunk(row)};
  standin::with_warp(mine, [](Lane* const* lanes) {
    for (int lane = 0; lane < 32; ++lane) {
      for (int matrix = 0; matrix < 4; ++matrix) {
        memcpy(&lanes[lane]->d[matrix], lanes[8 * matrix + lane / 4]->row + 4 * (lane % 4), 4);
      }
    }
  });
}

}  // namespace ptx
