#pragma once

#include <memory>
#include <vector>

#include "input/pictures/tiff_raster.hpp"

namespace fl {

/// DNG's compression by baseline JPEG, which not every version of libtiff names.
inline constexpr int lossy_jpeg = 34892;

/// Has LibRaw unpack the raw pictures of a DNG file that are compressed with lossless or lossy
/// JPEG. What their samples mean is left to us, as LibRaw overrides tags according to the camera's
/// name.
class DngJpegDecoder {
 public:
  /// Holds all of the file in memory.
  DngJpegDecoder(const TiffFile& file, bool has_one_picture);

  /// Delivers every sample of the current directory once, as it is stored. With `mapped`, LibRaw
  /// applies a lossy picture's MapPolynomial opcodes, which give linear samples of 16 bits.
  void read(const TiffRaster& raster, bool mapped, const RunReceiver<uint16_t>& receive);

 private:
  std::string name_;
  bool has_one_picture_;
  std::vector<uint8_t> bytes_;
};

}  // namespace fl
