#pragma once

#include "input/input_file.hpp"
#include "input/reader.hpp"

namespace fl {

/// Takes over a PGM, PPM, PNG, TIFF or DNG file, which it knows by its content. Given anything
/// else, it returns null and leaves `file` unread.
std::unique_ptr<Reader> try_open_pictures(InputFile& file, const SourceOptions& options);

}  // namespace fl
