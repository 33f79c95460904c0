#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mapped_file.hpp"

namespace cli {

/// Which bytes of each row hold the picture. Bytes of noisy low bits look like padding, so at
/// either end it may leave out part of a packed group.
struct RowExtent {
  int64_t start = 0;
  int64_t length = 0;
  bool noisy_padding = false;
  bool straight_edge = false;  ///< Rows visibly start here. With a wrong stride their edge drifts.
};

/// The extents worth trying if rows are `stride` apart, the likeliest first. There are several only
/// if the rows' start must be guessed from the content. `cell` is as in Periods.
std::vector<RowExtent> find_row_extents(Bytes bytes, int64_t stride, int cell,
                                        std::optional<int64_t> known_start);

}  // namespace cli
