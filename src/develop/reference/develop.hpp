#pragma once

#include "develop/job.hpp"

namespace fl::reference {

/// The definition of developing: a stage at a time, in double precision, rounded once. The tests
/// compare the CPU and CUDA versions with it.
void develop(const DevelopJob& job);

}  // namespace fl::reference
