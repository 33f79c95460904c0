#pragma once

#include <memory>

#include "codec/common/coder.hpp"
#include "codec/hevc/stages.hpp"

namespace fl::hevc {

/// The Main and Main 10 profiles. Tests may bring another compilation of the passes.
std::unique_ptr<Coder> new_coder(const Settings& settings, const Parameters& parameters,
                                 CpuPasses on_cpu = run_on_cpu);

}  // namespace fl::hevc
