#pragma once

#include "input/pictures/picture_file.hpp"

/// TIFF and BigTIFF, through libtiff. Each page is a picture.
namespace fl {

inline bool is_tiff(InputFile& file) {
  using namespace std::string_view_literals;
  const std::string_view start = file.peek(4);
  return start == "II*\0"sv || start == "MM\0*"sv || start == "II+\0"sv || start == "MM\0+"sv;
}

/// Opens DNG too, which is a kind of TIFF. Looks no further than `wanted` pages, unless that is 0.
std::unique_ptr<PictureFile> open_tiff(InputFile& file, int64_t wanted);

}  // namespace fl
