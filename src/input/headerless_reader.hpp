#pragma once

#include "input/input_file.hpp"
#include "input/reader.hpp"

namespace fl {

/// Frames that follow one another with nothing between them, as the options describe them.
std::unique_ptr<Reader> open_headerless(InputFile file, const SourceOptions& options);

}  // namespace fl
