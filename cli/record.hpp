#pragma once

#include "job.hpp"

namespace cli {

/// Before any thread starts, and before CUDA does: it changes the environment.
void ask_for_gpu_queues(const Job& job);

/// Records until each camera's duration is up, the trials are over, or an interrupt. Returns the
/// exit status, or throws if the work could not start.
int record(const Job& job);

}  // namespace cli
