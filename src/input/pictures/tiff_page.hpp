#pragma once

#include <array>
#include <vector>

#include "input/pictures/picture_file.hpp"
#include "input/pictures/tiff_raster.hpp"

namespace fl {

/// One directory of a TIFF file, as a grey or RGB picture.
class TiffPage {
 public:
  /// Describes the current directory. Throws if it is damaged, or of a kind that is not read.
  explicit TiffPage(TiffFile& file);

  const Picture& picture() const { return picture_; }
  const TiffRaster& raster() const { return raster_; }

  /// Floats have no largest value that min-is-white could turn them round about.
  bool stays_negative() const { return inverted_ && picture_.floating; }

  /// As TiffRaster::room_for_pictures().
  int64_t room_for_pictures() const { return converted_ ? 1 : raster_.room_for_pictures(); }

  /// The file must still be in the same directory. `picture` is as for TiffRaster::read().
  void decode(const Image& image, int64_t picture) const;

 private:
  void read_palette();
  void check_conversion() const;
  void decode_words(const Image& image, int64_t picture) const;
  void decode_floats(const Image& image, int64_t picture) const;
  void decode_converted(const Image& image) const;

  TiffFile* file_;
  TiffRaster raster_;
  Picture picture_;
  bool inverted_ = false;
  bool converted_ = false;  ///< libtiff makes 8-bit RGB of it, as of CMYK, YCbCr and CIELAB.
  std::vector<std::array<uint8_t, 3>> palette_;
};

}  // namespace fl
