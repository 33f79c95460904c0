#pragma once

#include "input/reader.hpp"

namespace fl {

/// An endless Bayer camera that pans over a landscape with a bouncing ball, behind a colour chart
/// and the frame's number. Each frame depends on its number alone.
std::unique_ptr<Reader> open_simulator(const SourceOptions& options);

}  // namespace fl
