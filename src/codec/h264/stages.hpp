#pragma once

#include <functional>

#include "codec/h264/job.hpp"
#include "frame/stream.hpp"

namespace fl::h264 {

/// Only `code_picture` must wait for the picture before; the other two can run beside it.
enum class Stage { prepare, code_picture, write_slices, all_three };

/// Runs one stage of a picture, or queues it on a GPU's stream.
using StageRunner = std::function<void(const Job&, Stream)>;

/// The same passes, compiled twice. The CPU's exist so that the coding tools can be tested
/// anywhere.
StageRunner cpu_runner(Stage stage);

/// For jobs that take the same passes as `constants`, key pictures aside. It loads the kernels now,
/// with the help of `stream`, so that the first pictures are not late.
StageRunner gpu_runner(Stage stage, const Job& constants, Stream stream);

}  // namespace fl::h264
