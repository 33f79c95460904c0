#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "format/image.hpp"
#include "input/input_file.hpp"
#include "input/pictures/orientation.hpp"

/// The chunks of a PNG file, and the frames that they make of an animated one (APNG).
namespace fl {

struct PngExtent {
  int64_t bytes = 0;
  int64_t animation_frames = 0;
};

/// Measures the PNG file that starts `offset` bytes ahead. Throws unless it is complete and has
/// enough data for the size that it claims, as the decoder allocates whatever the header says.
PngExtent measure_png(InputFile& file, int64_t offset);

/// An fcTL chunk and the data that follows it.
struct ApngFrame {
  enum class Dispose { none, background, previous };

  Rectangle area;
  double seconds = 0;
  Dispose dispose = Dispose::none;
  bool blends = false;
  std::vector<std::string_view> data{};
};

/// The chunks of a file that has passed measure_png(). It refers to the file's bytes.
class PngChunks {
 public:
  PngChunks(std::string_view file, const std::string& name);

  Orientation orientation() const { return orientation_; }

  /// None for a still picture.
  const std::vector<ApngFrame>& frames() const { return frames_; }

  /// The frame's area as a PNG file of its own.
  std::string as_still(const ApngFrame& frame) const;

 private:
  std::string_view header_;
  std::string palette_;  ///< The PLTE and tRNS chunks, whole.
  Orientation orientation_;
  std::vector<ApngFrame> frames_;
};

}  // namespace fl
