#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "format/image.hpp"
#include "input/input_file.hpp"
#include "input/pictures/picture_file.hpp"

/// The chunks of a PNG file, and the frames that they make of an animated one (APNG).
namespace fl {

struct PngExtent {
  int64_t bytes = 0;
  std::vector<double> delays{};  ///< In seconds, of each frame of an animation.
};

/// Measures the PNG file that starts `offset` bytes ahead. Throws unless it has enough data for
/// the size that it claims, as the decoder allocates whatever the header says. One that lacks its
/// end reaches to its last whole chunk of data, but from a pipe is refused.
PngExtent measure_png(InputFile& file, int64_t offset);

/// An fcTL chunk and the data that follows it.
struct ApngFrame {
  enum class Dispose { none, background, previous };

  Rectangle area{};
  Dispose dispose = Dispose::none;
  bool blends = false;
  std::vector<std::string_view> data{};
  const char* damage = nullptr;  ///< Why it cannot be shown.
};

/// The chunks of a file that has passed measure_png(). It refers to the file's bytes. The decoder
/// is shown only those that pixels need, so that a broken note or profile does no harm.
class PngChunks {
 public:
  PngChunks(std::string_view file, const std::string& name);

  /// As it is delivered.
  Picture picture() const;

  /// Why the picture of a file without an animation cannot be shown, or null.
  const char* damage() const { return damage_; }

  /// None for a still picture.
  const std::vector<ApngFrame>& frames() const { return frames_; }

  /// The picture of a file without an animation.
  std::string as_still() const;

  /// The frame's area as a PNG file of its own.
  std::string as_still(const ApngFrame& frame) const;

 private:
  void read_chunk(std::string_view whole, const std::string& name);
  void spread_damage();
  int bits() const { return static_cast<uint8_t>(header_[8]); }
  int colour_type() const { return static_cast<uint8_t>(header_[9]); }
  bool suits_transparency(size_t bytes) const;
  Size size() const;
  std::string start_of_file(Size size) const;

  std::string_view header_;
  std::string_view palette_;
  std::string_view transparency_;
  std::vector<std::string_view> data_;  ///< The IDAT chunks, whole.
  const char* damage_ = nullptr;
  Orientation orientation_;
  int64_t announced_frames_ = 0;
  std::vector<ApngFrame> frames_;
};

}  // namespace fl
