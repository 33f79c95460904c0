#include "coding_cost.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

namespace cli {
namespace {

/// Estimates the size of a code that sends each prediction error's bit length, entropy coded, and
/// then that many bits.
class Coder {
 public:
  void add(int sample, int left, int above) {
    ++lengths_[std::bit_width(static_cast<unsigned>(std::abs(sample - (left + above + 1) / 2)))];
  }

  double bits_per_sample() const {
    const double total = std::accumulate(lengths_.begin(), lengths_.end(), 0.0);
    double bits = 0;
    for (int length = 0; length < std::ssize(lengths_); ++length) {
      if (lengths_[length] == 0) continue;
      const double share = lengths_[length] / total;
      bits += share * (length - std::log2(share));
    }
    return total > 0 ? bits : HUGE_VAL;
  }

 private:
  std::array<int, 17> lengths_{};
};

}  // namespace

double coding_cost(const Raster& raster, int channels, Bytes file) {
  constexpr int longest_run = 48;
  const int places = static_cast<int>(std::clamp<size_t>(file.size() / 1024, 128, 512));
  const int length = std::min(raster.width, longest_run);
  const double row_bytes = raster.row_bytes();
  const double samples_per_byte = 1.0 * raster.layout.group() / raster.layout.group_bytes();
  const auto skipped = static_cast<double>(raster.bytes.data() - file.data());
  const int64_t rows = raster.rows();

  Coder plain;
  Coder mosaic;
  std::array<std::array<uint16_t, longest_run>, 3> runs{};  // This row, and the two above it.
  for (int place = 0; place < places; ++place) {
    const double position =
        (0.1 + 0.9 * low_discrepancy(place)) * static_cast<double>(file.size()) - skipped;
    const auto y = static_cast<int64_t>(position / row_bytes);
    const auto middle = static_cast<int>(std::fmod(position, row_bytes) * samples_per_byte);
    if (y < 2 || y >= rows || middle >= raster.width) continue;
    const int x = std::clamp(middle - length / 2, 0, raster.width - length);
    for (int up = 0; up < 3; ++up) raster.read(y - up, x, std::span(runs[up]).first(length));
    for (int i = 4; i < length; ++i) {
      plain.add(runs[0][i], runs[0][i - channels], runs[1][i]);
      if (channels == 1) mosaic.add(runs[0][i], runs[0][i - 2], runs[2][i]);
    }
  }
  return std::min(plain.bits_per_sample(), mosaic.bits_per_sample());
}

}  // namespace cli
