#pragma once

#include <functional>

#include "codec/common/coder.hpp"
#include "frame/stream.hpp"

namespace fl::codec {

/// Runs one stage of a picture, or queues it on a GPU's stream.
using StageRunner = std::function<void(const Job&, Stream)>;

/// For pictures with the kind of rate control that `blank` has. It loads the kernels at once, with
/// the help of `stream`, so that the first pictures are not late.
StageRunner gpu_runner(const Coder& coder, Stage stage, const Job& blank, Stream stream);

}  // namespace fl::codec
