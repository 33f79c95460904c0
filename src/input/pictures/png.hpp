#pragma once

#include "input/pictures/picture_file.hpp"

/// PNG and animated PNG, through libavcodec. Files may follow one another.
namespace fl {

inline constexpr std::string_view png_signature = "\x89PNG\r\n\x1a\n";

inline bool is_png(InputFile& file) {
  return file.peek(png_signature.size()) == png_signature;
}

/// Looks no further than `wanted` pictures, unless that is 0.
std::unique_ptr<PictureFile> open_png(InputFile& file, int64_t wanted);

}  // namespace fl
