#pragma once

#include "develop/job.hpp"
#include "frame/stream.hpp"

namespace fl::cuda {

/// Queues the job as one kernel. The stream's GPU must be able to reach both images.
void develop(const DevelopJob& job, Stream stream);

}  // namespace fl::cuda
