#pragma once

#include <vector>

#include "base/thread_pool.hpp"
#include "develop/job.hpp"

namespace fl::cpu {

/// The SIMD code, as compiled for one instruction set.
struct InstructionSet {
  const char* name;
  /// Writes the target's rows from `top`, which is even, to just before `bottom`.
  void (*develop_rows)(const DevelopJob& job, int top, int bottom);
};

/// Those that this processor runs, the fastest first.
const std::vector<InstructionSet>& instruction_sets();

/// `threads` is an upper limit; 0 picks one by the cores and the size of the image.
void develop(const DevelopJob& job, ThreadPool& pool, int threads,
             const InstructionSet& instructions = instruction_sets().front());

}  // namespace fl::cpu
