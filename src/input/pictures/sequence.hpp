#pragma once

#include <functional>
#include <string>

#include "input/reader.hpp"

/// Numbered files as one input. In the file's name, {frame}, %d or %04d stands for any digits.
namespace fl {

using OpenFile =
    std::function<std::unique_ptr<Reader>(const std::string& path, int64_t frames_before)>;

/// Whether `path` has a placeholder for a number, and is not itself a file.
bool names_sequence(const std::string& path);

std::unique_ptr<Reader> open_sequence(const std::string& path, OpenFile open);

}  // namespace fl
