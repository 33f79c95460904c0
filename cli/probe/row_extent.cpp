#include "row_extent.hpp"

#include <algorithm>
#include <cstdlib>

#include "raster.hpp"

namespace cli {
namespace {

/// How much each column of bytes changes, vertically and horizontally. Column numbers wrap around,
/// as it is not known where rows start.
class Columns {
 public:
  Columns(Bytes bytes, int64_t stride, int cell)
      : stride_(stride), cell_(cell), vertical_change_(stride), horizontal_change_(stride) {
    // The first rows may be a header's.
    const int64_t rows = std::ssize(bytes) / stride;
    const int64_t first = std::max<int64_t>(2, rows / 16);
    visited_ = static_cast<int>(std::min<int64_t>(rows - first, 256));
    for (int i = 0; i < visited_; ++i) {
      const auto y =
          visited_ == rows - first
              ? i
              : static_cast<int64_t>(low_discrepancy(i) * static_cast<double>(rows - first));
      const uint8_t* const row = bytes.data() + (first + y) * stride;
      for (int64_t x = 0; x < stride; ++x)
        vertical_change_[x] += std::abs(row[x] - row[x - 2 * stride]);
      for (int64_t x = 0; x < stride; ++x)
        horizontal_change_[x] += std::abs(row[x] - row[x - cell]);
    }
    for (int64_t x = 0; x < stride; ++x) has_picture_ = has_picture_ || !blank(x);
  }

  /// Random bytes differ by 85 on average.
  bool noisy(int64_t x) const { return vertical_change_[wrap(x)] > 60 * visited_; }

  /// How many columns just before `x` are constant or noise.
  int64_t padding_before(int64_t x) const {
    int64_t count = 0;
    while (has_picture_ && blank(x - count - 1)) ++count;
    return count;
  }

  /// The column after the widest padding, if any is wider than a cell's low bits.
  std::optional<int64_t> end_of_padding() const {
    std::optional<int64_t> end;
    int64_t widest = cell_;
    for (int64_t x = stride_ - 1; x >= 0; --x) {
      const int64_t count = padding_before(x);
      if (count > widest) {
        end = x;
        widest = count;
      }
      x -= count;
    }
    return end;
  }

  /// How much more the picture changes at `x` than beside it, as it does where a row ends.
  int64_t seam_at(int64_t x) const {
    return jump_at(x) - (jump_at(x - cell_) + jump_at(x + cell_)) / 2;
  }

  bool has_edge_at(int64_t x) const {
    int64_t usual = 0;
    for (int64_t other = 0; other < stride_; ++other) usual += std::abs(seam_at(other));
    return padding_before(x) > cell_ || seam_at(x) * stride_ > 8 * usual;
  }

  int64_t wrap(int64_t x) const { return (x % stride_ + stride_) % stride_; }

 private:
  bool blank(int64_t x) const { return vertical_change_[wrap(x)] == 0 || noisy(x); }

  int64_t jump_at(int64_t x) const {
    int64_t sum = 0;
    for (int i = 0; i < cell_; ++i) sum += horizontal_change_[wrap(x + i)];
    return sum;
  }

  int64_t stride_;
  int cell_;
  int visited_ = 0;
  bool has_picture_ = false;
  std::vector<int> vertical_change_;
  std::vector<int> horizontal_change_;
};

/// A file that is not whole rows has lost its end, or has a header, or both.
std::vector<int64_t> find_starts(const Columns& columns, int64_t stride, int cell, int64_t excess) {
  if (excess == 0) return {0};
  std::vector<int64_t> starts;
  int64_t seam = 0;
  if (const std::optional<int64_t> end = columns.end_of_padding()) {
    seam = *end;
    // The picture's own first columns may be blank.
    for (const int64_t reach :
         {int64_t{cell}, std::min<int64_t>(columns.padding_before(seam) + 1, 32)}) {
      for (const int64_t start : {excess, int64_t{0}}) {
        if (columns.wrap(seam - start) < reach) starts.push_back(start);
      }
      if (!starts.empty()) break;
    }
  } else {
    for (int64_t x = 0; x < stride; ++x) {
      if (columns.seam_at(x) > columns.seam_at(seam)) seam = x;
    }
    const int64_t start = columns.seam_at(excess) > columns.seam_at(0) ? excess : 0;
    if (columns.seam_at(start) > columns.seam_at(seam) / 3) starts.push_back(start);
    if (!starts.empty() && std::min(excess, stride - excess) < cell) starts = {excess, 0};
  }
  if (!starts.empty()) return starts;
  for (const int step : {0, -1, 1, -2, 2, -3}) starts.push_back(columns.wrap(seam + step));
  return starts;
}

}  // namespace

std::vector<RowExtent> find_row_extents(Bytes bytes, int64_t stride, int cell,
                                        std::optional<int64_t> known_start) {
  const Columns columns(bytes, stride, cell);
  std::vector<RowExtent> extents;
  for (const int64_t start : known_start
                                 ? std::vector{*known_start}
                                 : find_starts(columns, stride, cell, std::ssize(bytes) % stride)) {
    const int64_t padding = columns.padding_before(start);
    extents.push_back({start, stride - padding, columns.noisy(start - 1 - padding / 2),
                       columns.has_edge_at(start)});
  }
  return extents;
}

}  // namespace cli
