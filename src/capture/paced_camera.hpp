#pragma once

#include "capture/camera.hpp"
#include "input/reader_source.hpp"

/// Cameras without hardware. Their frames fall due on multiples of the period on the host's clock,
/// so cameras of the same rate are triggered together. Like a driver, they keep `backlog` frames
/// for a reader that is late, and skip the rest. A file or a pipe skips nothing, and falls behind
/// instead.
namespace fl {

/// The source's frames, each read ahead of its time.
std::unique_ptr<Camera> pace(std::unique_ptr<ReaderSource> source, int backlog);

/// All the source's frames are loaded now, and then played in a loop without a copy.
std::unique_ptr<Camera> loop(ReaderSource& source, int backlog);

}  // namespace fl
