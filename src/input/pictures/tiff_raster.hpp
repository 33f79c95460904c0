#pragma once

#include <functional>
#include <span>

#include "format/image.hpp"
#include "input/pictures/tiff_file.hpp"

namespace fl {

/// Part of a row of pixels.
struct Run {
  Point start;
  int first_channel;
  int channels;
  std::span<uint16_t> samples;  ///< Interleaved. The receiver may change them.
};

/// Reads the samples of a TIFF directory. A segment is one of its strips or tiles.
class TiffRaster {
 public:
  /// Fills `samples` from a segment's bytes, for a compression that libtiff lacks.
  using Codec = std::function<void(std::span<const uint8_t> bytes, std::span<uint16_t> samples)>;

  /// Describes the current directory. Throws unless the file can hold what that claims.
  explicit TiffRaster(TiffFile& file, Codec codec = {});

  Size size() const { return size_; }
  int channels() const { return channels_; }
  int bits() const { return bits_; }

  /// How many pictures there is room for, if more like this one follow its samples without a gap.
  int64_t room_for_pictures() const;

  /// Delivers every sample once. A `picture` above 0 is one of those that room_for_pictures()
  /// counts. The file must still be in the same directory.
  void read(const std::function<void(const Run&)>& receive, int64_t picture = 0) const;

 private:
  void check_segments() const;
  size_t row_samples() const { return static_cast<size_t>(segment_.width) * (channels_ / planes_); }
  size_t row_bytes() const { return (row_samples() * bits_ + 7) / 8; }
  int64_t picture_bytes() const {
    return static_cast<int64_t>(row_bytes()) * size_.height * planes_;
  }
  void decompress(uint32_t segment, std::span<uint8_t> into) const;
  void read_following(int64_t picture, uint32_t segment, std::span<uint8_t> into) const;
  std::vector<uint8_t> stored_bytes(uint32_t segment) const;

  TiffFile* file_;
  Codec codec_;
  Size size_;
  Size segment_;
  bool tiled_;
  int channels_;
  int planes_;
  int bits_;
};

}  // namespace fl
