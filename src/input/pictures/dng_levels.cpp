#include "input/pictures/dng_levels.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace fl {
namespace {

/// Reads `count` black levels. A tag with one value gives it to all, and a missing tag gives zeros.
std::vector<float> read_levels(const TiffFile& file, uint32_t tag, const char* name, size_t count) {
  const std::vector<double> levels = file.numbers(tag);
  if (levels.size() > 1 && levels.size() != count) {
    fail(Fault::input, "the {} of {} has {} values, and needs {}", name, file.name(), levels.size(),
         count);
  }
  for (const double level : levels) {
    if (std::isnan(level) || std::abs(level) > UINT16_MAX) {
      fail(Fault::input, "the {} of {} is {}, beyond any sample", name, file.name(), level);
    }
  }
  if (levels.size() == count) return {levels.begin(), levels.end()};
  std::vector<float> repeated(count, levels.empty() ? 0 : static_cast<float>(levels[0]));
  return repeated;
}

}  // namespace

DngLevels::DngLevels(const TiffFile& file, Size size, int channels, int bits)
    : channels_(channels) {
  const std::vector<double> table = file.numbers(TIFFTAG_LINEARIZATIONTABLE);
  table_.assign(table.begin(), table.end());

  if (const std::vector<double> cell = file.numbers(TIFFTAG_BLACKLEVELREPEATDIM);
      cell.size() == 2) {
    constexpr int largest_side = 16;
    if (std::ranges::min(cell) < 1 || std::ranges::max(cell) > largest_side) {
      fail(Fault::input, "the black levels of {} repeat every {}x{} pixels; each must be 1 to {}",
           file.name(), cell[1], cell[0], largest_side);
    }
    cell_ = {static_cast<int>(cell[1]), static_cast<int>(cell[0])};
  }
  cell_black_ =
      read_levels(file, TIFFTAG_BLACKLEVEL, "BlackLevel", cell_.width * cell_.height * channels);
  column_black_ = read_levels(file, TIFFTAG_BLACKLEVELDELTAH, "BlackLevelDeltaH", size.width);
  row_black_ = read_levels(file, TIFFTAG_BLACKLEVELDELTAV, "BlackLevelDeltaV", size.height);
  black_ = std::max(0.0F, std::ranges::max(cell_black_) + std::ranges::max(column_black_) +
                              std::ranges::max(row_black_));

  const float least_black = std::ranges::min(cell_black_) + std::ranges::min(column_black_) +
                            std::ranges::min(row_black_);
  changes_nothing_ = table_.empty() && least_black == black_;

  const std::vector<double> whites = file.numbers(TIFFTAG_WHITELEVEL);
  white_ = static_cast<float>(!whites.empty()  ? std::ranges::min(whites)
                              : !table.empty() ? std::ranges::max(table)
                                               : (1 << bits) - 1);
  if (white_ < black_ + 1 || white_ > UINT16_MAX) {
    fail(Fault::input,
         "{} has a black level of {} and a white level of {}; white must be above "
         "black, and at most {}",
         file.name(), black_, white_, UINT16_MAX);
  }
}

DngLevels::DngLevels(Size size, int channels)
    : channels_(channels),
      cell_black_(channels),
      column_black_(size.width),
      row_black_(size.height),
      black_(0),
      white_(UINT16_MAX) {}

void DngLevels::apply(Point start, int channel, std::span<uint16_t> samples, int step,
                      int largest) const {
  if (changes_nothing_) return;
  const float* const cell =
      &cell_black_[start.y % cell_.height * cell_.width * channels_ + channel];
  const float row_lift = black_ - row_black_[start.y] + 0.5F;  // The 0.5 makes truncation round.
  int x = start.x;
  int place = x % cell_.width;
  for (size_t i = 0; i < samples.size(); i += step, ++x) {
    const int linear =
        table_.empty() ? samples[i] : table_[std::min<size_t>(samples[i], table_.size() - 1)];
    const auto lift = static_cast<int>(row_lift - cell[place * channels_] - column_black_[x]);
    samples[i] = std::min(linear + lift, largest);
    if (++place == cell_.width) place = 0;
  }
}

}  // namespace fl
