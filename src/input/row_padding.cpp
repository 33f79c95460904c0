#include "input/row_padding.hpp"

#include <algorithm>
#include <cstdlib>

namespace fl {
namespace {

/// The mean difference between bytes that are `distance` apart, if there are enough of them.
std::optional<double> mean_abs_difference(std::span<const uint8_t> bytes, int64_t distance) {
  constexpr int64_t most_pairs = 1 << 15;
  const int64_t pairs = std::ssize(bytes) - distance;
  if (pairs < distance) return std::nullopt;
  const int64_t step = pairs / most_pairs | 1;  // Odd, to sample both bytes of 16-bit words.
  int64_t sum = 0;
  int64_t count = 0;
  for (int64_t i = 0; i < pairs; i += step, ++count) {
    sum += std::abs(bytes[i] - bytes[i + distance]);
  }
  return static_cast<double>(sum) / static_cast<double>(count);
}

}  // namespace

std::vector<int64_t> aligned_strides(int64_t row_bytes) {
  constexpr int64_t largest_alignment = 4096;
  std::vector<int64_t> strides;
  for (int64_t alignment = 2; alignment <= largest_alignment; alignment *= 2) {
    const int64_t stride = (row_bytes + alignment - 1) / alignment * alignment;
    if (stride > 2 * row_bytes) break;
    if (stride > (strides.empty() ? row_bytes : strides.back())) strides.push_back(stride);
  }
  return strides;
}

std::optional<int64_t> evident_stride(std::span<const uint8_t> bytes, int64_t row_bytes,
                                      std::span<const int64_t> strides) {
  // Rows an even number apart have the same CFA colours. Over eight rows, even a little padding
  // adds up to a shift that shows above the noise.
  std::optional<int64_t> best;
  for (const int rows : {2, 8}) {
    double least = mean_abs_difference(bytes, rows * row_bytes).value_or(0) / 2;
    for (const int64_t stride : strides) {
      if (const auto found = mean_abs_difference(bytes, rows * stride); found && *found < least) {
        least = *found;
        best = stride;
      }
    }
    if (best) break;
  }
  return best;
}

}  // namespace fl
