#pragma once

#include <framelane/framelane.h>

#include "pipeline/options.hpp"

namespace fl::api {

/// `source_fps` is that of the frames' spec, or 0. `path` and `options` may be null.
RecorderOptions to_recorder_options(const char* path, const fl_recorder_options* options,
                                    double source_fps);

}  // namespace fl::api
