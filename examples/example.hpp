// What turns an example into a test. Each defines example(), which returns whether its result is
// right.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <framelane/framelane.hpp>
#include <string_view>

bool example();

/// Ends the program as skipped, or as failed if FRAMELANE_REQUIRE_GPU=1, when there is no GPU.
inline void need_gpu() {
  if (framelane::gpu_count() > 0) return;
  const char* const required = std::getenv("FRAMELANE_REQUIRE_GPU");
  std::puts("needs a GPU");
  std::exit(required && std::string_view(required) == "1" ? 1 : 77);
}

/// Device memory where there is a GPU, so that an example runs anywhere.
inline framelane::Memory best_memory() {
  return framelane::gpu_count() > 0 ? framelane::Memory::device : framelane::Memory::host;
}
