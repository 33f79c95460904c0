#pragma once

#include <memory>

#include "codec/common/coder.hpp"
#include "codec/h264/stages.hpp"

namespace fl::h264 {

/// The High profile. Tests may bring another compilation of the passes.
std::unique_ptr<Coder> new_coder(const Settings& settings, const Parameters& parameters,
                                 CpuPasses on_cpu = run_on_cpu);

}  // namespace fl::h264
