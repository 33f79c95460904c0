#pragma once

#include <functional>
#include <string>

#include "input/pictures/sequence_names.hpp"
#include "input/reader.hpp"

namespace fl {

using OpenFile =
    std::function<std::unique_ptr<Reader>(const std::string& path, int64_t frames_before)>;

/// The files of a folder or a pattern as one input. One that cannot be opened is a damaged frame.
std::unique_ptr<Reader> open_sequence(const std::string& path, const SourceOptions& options,
                                      StopFlag stopped, OpenFile open);

}  // namespace fl
