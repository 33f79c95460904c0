#pragma once

#include "develop/cuda/develop.hpp"

namespace fl::cuda::general {

/// The part of develop_general() for `Demosaic::best`.
void develop_best(const DevelopJob& job, Stream stream);

}  // namespace fl::cuda::general
