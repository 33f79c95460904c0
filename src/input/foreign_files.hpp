#pragma once

#include "input/input_file.hpp"

namespace fl {

/// Throws if the input starts like a compressed file or a container that is not read here, whose
/// bytes would pass for samples. The user who skips `offset` bytes knows of a container's header.
void refuse_foreign_file(InputFile& file, int64_t offset);

}  // namespace fl
