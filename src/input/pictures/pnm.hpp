#pragma once

#include "input/pictures/picture_file.hpp"

/// Netpbm's PGM and PPM, binary or plain. Pictures may follow one another.
namespace fl {

bool is_pnm(InputFile& file);

/// Looks no further than `wanted` pictures, unless that is 0.
std::unique_ptr<PictureFile> open_pnm(InputFile& file, int64_t wanted);

}  // namespace fl
