#include "screenlens/png.h"

#include "require.h"

namespace screenlens {

bool unfilter_png(const FilteredRows& rows, uint8_t* rgb) {
  require_in_range(rows.channels, 3, 4, "channels");
  const size_t row_bytes = 1 + rows.width * rows.channels;
  require(rows.size == rows.height * row_bytes,
          "the size of filtered must be height * (1 + width * channels)");
  for (size_t y = 0; y < rows.height; ++y) {
    require(rows.bytes[y * row_bytes] <= 4, "a row's filter type must be from 0 to 4");
  }
  return cpu::unfilter_png(rows, rgb);
}

}  // namespace screenlens
