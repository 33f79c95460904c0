#pragma once

#include "develop/meter/job.hpp"
#include "frame/stream.hpp"

namespace fl::cuda {

/// Queues the two kernels of AE and AWB. The stream's GPU must be able to reach all of the job's
/// memory.
void measure(const MeterJob& job, Stream stream);

}  // namespace fl::cuda
