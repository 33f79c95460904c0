#pragma once

#include "input/input_file.hpp"

namespace fl {

/// Throws if the input starts like a compressed file or a container that is not read here, whose
/// bytes would pass for samples. With an `offset`, a container that may hold uncompressed samples
/// is accepted, as the user is skipping its header.
void refuse_foreign_file(InputFile& file, int64_t offset);

/// Whether it would be refused as a video or a picture of a kind that FFmpeg reads.
bool has_video_signature(InputFile& file, int64_t offset);

}  // namespace fl
