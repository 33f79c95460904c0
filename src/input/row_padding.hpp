#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

/// Padded rows in headerless frames that were described without a stride.
namespace fl {

/// The strides that rows of this length get from alignment to a power of two, in rising order.
std::vector<int64_t> aligned_strides(int64_t row_bytes);

/// The one of `strides` at which the rows in `bytes` are far more alike than they are without
/// padding, if there is one.
std::optional<int64_t> evident_stride(std::span<const uint8_t> bytes, int64_t row_bytes,
                                      std::span<const int64_t> strides);

}  // namespace fl
