// Reverses PNG's row filters, where general-purpose decoders spend 90% of their time on a
// screenshot. CPU only: each row depends on the previous one.
#pragma once

#include <cstddef>
#include <cstdint>

namespace screenlens {

// A PNG's inflated data: 8 bits per sample, 3 or 4 channels, not interlaced.
struct FilteredRows {
  const uint8_t* bytes;  // (height, 1 + width * channels): each row starts with its filter type.
  size_t size, width, height, channels;
};

// Decodes `rows` into `rgb`, (height, width, 3). Stops and returns false at the first row with a
// non-opaque pixel. Throws std::invalid_argument for a wrong size or an unknown filter type.
bool unfilter_png(const FilteredRows& rows, uint8_t* rgb);

namespace cpu {
bool unfilter_png(const FilteredRows& rows, uint8_t* rgb);
}

}  // namespace screenlens
