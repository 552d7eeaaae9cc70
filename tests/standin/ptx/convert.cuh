#pragma once

namespace ptx {

inline uint32_t pack_f16x2(float low, float high) {
  return std::bit_cast<uint16_t>(_Float16(low)) | std::bit_cast<uint16_t>(_Float16(high)) << 16;
}

inline float2 unpack_f16x2(uint32_t pair) {
  return {std::bit_cast<_Float16>(uint16_t(pair)), std::bit_cast<_Float16>(uint16_t(pair >> 16))};
}

}  // namespace ptx
