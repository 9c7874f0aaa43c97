// Sort keys that order items by descending score, with ties broken by ascending index.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "screenlens/box.h"

namespace screenlens {

// Returns a key whose ascending order is descending `score`, then ascending `index`. The low 32
// bits hold `index`.
SCREENLENS_HOST_DEVICE inline uint64_t make_ranking_key(float score, uint32_t index) {
  const float unsigned_zero = score + 0.0f;
  uint32_t bits;
  memcpy(&bits, &unsigned_zero, sizeof bits);
  return uint64_t{bits >> 31 ? bits : bits ^ 0x7fffffffu} << 32 | index;
}

// Stable radix sort on the high 32 bits. Several times faster than std::sort on unordered scores.
inline void sort_by_high_32_bits(std::vector<uint64_t>& keys) {
  std::vector<uint64_t> buffer(keys.size());
  uint64_t varying_bits = 0;
  for (const uint64_t key : keys) varying_bits |= key ^ keys.front();
  for (int shift = 32; shift < 64; shift += 8) {
    if (!(varying_bits >> shift & 255)) continue;
    std::array<uint32_t, 256> bucket_offsets{};
    for (const uint64_t key : keys) ++bucket_offsets[key >> shift & 255];
    uint32_t total = 0;
    for (uint32_t& offset : bucket_offsets) offset = std::exchange(total, total + offset);
    for (const uint64_t key : keys) buffer[bucket_offsets[key >> shift & 255]++] = key;
    keys.swap(buffer);
  }
}

}  // namespace screenlens
