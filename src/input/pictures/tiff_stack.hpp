#pragma once

#include <optional>
#include <string>

#include "format/frame_rate.hpp"
#include "input/pictures/tiff_file.hpp"

namespace fl {

/// What ImageJ, OME-TIFF, MetaMorph and tifffile say of a file's pictures, beyond TIFF's own tags.
struct TiffStack {
  /// How many pictures there are. If the file has one directory, they follow its own without a gap.
  int64_t pictures = 1;

  /// Empty if the pictures lie along one axis. Else what they are, as in "2 channels and 6 time
  /// points": played one after another, they would be mixed.
  std::string mixed_axes{};

  std::optional<FrameRate> rate{};
};

/// Reads the current directory.
TiffStack read_tiff_stack(const TiffFile& file);

}  // namespace fl
