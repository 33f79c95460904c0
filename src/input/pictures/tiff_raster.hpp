#pragma once

#include <functional>
#include <span>

#include "format/image.hpp"
#include "input/pictures/tiff_file.hpp"

namespace fl {

/// Part of a row of pixels.
template <class Sample>
struct Run {
  Point start;
  int first_channel;
  int channels;
  std::span<Sample> samples;  ///< Interleaved. The receiver may change them.
};

template <class Sample>
using RunReceiver = std::function<void(const Run<Sample>&)>;

/// Reads the samples of a TIFF directory. A segment is one of its strips or tiles.
class TiffRaster {
 public:
  struct Segment {
    Rectangle visible;  ///< A tile may reach beyond the picture.
    int plane;
    int64_t offset;
    int64_t bytes;
  };

  /// Describes the current directory. Throws unless the file can hold what that claims.
  explicit TiffRaster(TiffFile& file);

  Size size() const { return size_; }
  int channels() const { return channels_; }
  int bits() const { return bits_; }
  int planes() const { return planes_; }
  bool is_tiled() const { return tiled_; }
  int compression() const { return compression_; }

  /// Whether its samples are unsigned integers of up to 16 bits.
  bool fits_words() const { return kind_ == SampleKind::unsigned_integer && bits_ <= word_bits; }

  /// The size that a whole strip or tile is stored in.
  Size segment_size() const { return segment_; }

  // The file must still be in the same directory for the calls below.

  std::vector<Segment> segments() const;

  /// The bytes of all its samples, uncompressed.
  int64_t picture_bytes() const {
    return static_cast<int64_t>(row_bytes()) * size_.height * planes_;
  }

  /// How many pictures there is room for, if more like this one follow its samples without a gap.
  int64_t room_for_pictures() const;

  /// Throws unless libtiff knows the compression.
  void require_codec() const;

  /// Delivers every sample once. A `picture` above 0 is one of those that room_for_pictures()
  /// counts. `Sample` is uint16_t if the raster fits_words(), and else float.
  template <class Sample>
  void read(const RunReceiver<Sample>& receive, int64_t picture = 0) const;

 private:
  uint64_t stored_bytes(int64_t rows) const;
  void check_segments() const;
  size_t row_samples() const { return static_cast<size_t>(segment_.width) * (channels_ / planes_); }
  size_t row_bytes() const { return (row_samples() * bits_ + 7) / 8; }
  void decompress(uint32_t segment, std::span<uint8_t> into) const;
  void read_following(int64_t picture, uint32_t segment, std::span<uint8_t> into) const;

  TiffFile* file_;
  Size size_;
  Size segment_;
  bool tiled_;
  int channels_;
  int planes_;
  int bits_;
  SampleKind kind_;
  int compression_;
};

}  // namespace fl
