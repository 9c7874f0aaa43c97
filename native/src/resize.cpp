#include "screenlens/resize.h"

#include "require.h"

namespace screenlens {

void resize(const RgbImage& source, const RgbImage& destination, Stream stream) {
  for (const RgbImage& image : {source, destination}) {
    require_in_range(image.width * image.height, 1, kMaxResizedPixels, "the number of pixels");
  }
  require_device(Device::cuda);
  if constexpr (kBuiltWithCuda) cuda::resize(source, destination, stream);
}

}  // namespace screenlens
