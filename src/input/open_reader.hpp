#pragma once

#include "input/reader_source.hpp"

namespace fl {

/// An input that is read at the caller's pace: a file, a sequence, a pipe, "-" or "sim:".
std::unique_ptr<ReaderSource> open_reader(const std::string& name, const SourceOptions& options,
                                          const StopFlag& stopped);

}  // namespace fl
