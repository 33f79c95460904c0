#include "mosaic.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace cli {
namespace {

/// A binomial high-pass filter: it removes the smooth picture, and keeps the CFA's alternation.
constexpr std::array<int, 8> window{1, -7, 21, -35, 35, -21, 7, -1};
constexpr int side = window.size();

/// How strongly a patch alternates. In RGGB, columns and rows both do so by R - B, and the chequer
/// by R + B - 2G. With green first, columns and rows have opposite signs.
struct Alternation {
  double columns = 0;
  double rows = 0;
  double chequer = 0;
};

Alternation measure(const Raster& frame, int left, int64_t top) {
  Alternation sums;
  std::array<uint16_t, side> row{};
  for (int y = 0; y < side; ++y) {
    frame.read(top + y, left, row);
    int smooth = 0;
    int alternating = 0;
    for (int x = 0; x < side; ++x) {
      smooth += std::abs(window[x]) * row[x];
      alternating += window[x] * row[x];
    }
    sums.columns += 1.0 * std::abs(window[y]) * alternating;
    sums.rows += 1.0 * window[y] * smooth;
    sums.chequer += 1.0 * window[y] * alternating;
  }
  return sums;
}

/// From -1 for opposite values to 1 for equal ones. Each patch has one vote, however bright.
double agreement(double a, double b) {
  return a == 0 && b == 0 ? 0 : 2 * a * b / (a * a + b * b);
}

}  // namespace

CfaEvidence detect_cfa(const Raster& frame) {
  const int64_t patch_columns = frame.width / side;
  const int64_t patch_rows = frame.rows() / side;
  const int patches = static_cast<int>(std::min<int64_t>(patch_columns * patch_rows, 2048));
  double diagonal = 0;
  double chequer = 0;
  double stripes = 0;
  double votes = 0;
  for (int i = 0; i < patches; ++i) {
    const Alternation patch = measure(
        frame, side * static_cast<int>(low_discrepancy(i, 1) * static_cast<double>(patch_columns)),
        side * static_cast<int64_t>(low_discrepancy(i) * static_cast<double>(patch_rows)));
    const double total = std::abs(patch.columns) + std::abs(patch.rows) + std::abs(patch.chequer);
    if (total == 0) continue;
    ++votes;
    diagonal += agreement(patch.columns, patch.rows);
    chequer += patch.chequer / total;
    stripes += (std::abs(patch.columns) - std::abs(patch.rows)) / total;
  }

  const auto clear = [&](double sum, double share) {
    return std::abs(sum) > std::max(share * votes, 4 * std::sqrt(votes));
  };
  if (clear(diagonal, 0.15)) return {Cfa::bayer, diagonal < 0, true, std::abs(diagonal) / votes};
  // Red equals blue, so the only clue left is that sensors are most sensitive to green.
  if (clear(chequer, 0.25)) return {Cfa::bayer, chequer > 0, false};
  return {.cfa = stripes > 0 && clear(stripes, 0.7) ? Cfa::stripes : Cfa::none,
          .rows_alternate = stripes < 0 && clear(stripes, 0.5)};
}

}  // namespace cli
