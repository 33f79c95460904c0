#pragma once

#include "input/pictures/picture_file.hpp"
#include "input/pictures/tiff_file.hpp"

namespace fl {

/// The active area of each raw picture in a DNG file, as linear samples with one
/// black level. The file must be in its first directory.
std::unique_ptr<PictureFile> open_dng(std::unique_ptr<TiffFile> file);

}  // namespace fl
