#include "frame_period.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace cli {
namespace {

constexpr int bands = 12;
constexpr int most_rows = 16384;
constexpr double most_bytes = 128 << 20;
constexpr int seam_radius = 8;
constexpr float clear_seam = 2.5;

}  // namespace

RowProfile::RowProfile(const Raster& raster) : width_(raster.width), all_rows_(raster.rows()) {
  const int64_t count = std::min<int64_t>(
      {all_rows_, most_rows, static_cast<int64_t>(most_bytes / raster.row_bytes())});
  std::vector<uint16_t> run(std::clamp(width_ / bands / 2 * 2, 2, 48));
  const int room = width_ - static_cast<int>(run.size());
  for (int64_t y = 0; y < count; ++y) {
    for (int band = 0; band < bands; ++band) {
      raster.read(y, room * band / (bands - 1), run);
      means_.push_back(std::accumulate(run.begin(), run.end(), 0.0F) /
                       static_cast<float>(run.size()));
    }
  }
  find_seams();
}

std::optional<FramePeriod> RowProfile::frame_period(int first) const {
  std::optional<FramePeriod> best;
  std::vector<float> seams;
  for (int period = std::max(16, width_ / 32); first + period + period / 8 + seam_radius < rows();
       ++period) {
    // Multiples of the period pass as well, and so may its neighbours.
    if (best && period > best->rows * 5 / 4) break;
    seams.clear();
    for (int y = first + period; y + seam_radius < rows(); y += period) seams.push_back(seams_[y]);
    std::ranges::sort(seams);
    const float seam = seams[seams.size() / 4];
    const bool divides = (all_rows_ - first) % period == 0;
    if (seam < clear_seam && !divides) continue;

    // A still scene may show no seam, as its top may be like its bottom, but its frames match. A
    // fast-moving scene shows seams, but its frames do not match.
    const float unrelated = (mean_distance(period / 6 * 2) + mean_distance(period / 4 * 2)) / 2;
    const float change = mean_distance(period);
    const bool still = divides && change < 0.3F * unrelated && change < mean_distance(period - 2) &&
                       change < mean_distance(period + 2);
    const float likeness = divides ? 0.7F : seams.size() > 1 ? 0.5F : 0.3F;
    const bool moving = seam >= clear_seam && change < likeness * unrelated;
    // The bands of a test chart have evenly spaced seams too, but are less tall than most frames.
    const bool cut =
        seams.size() >= (divides ? 2 : 3) && seams[0] >= 1.4F * clear_seam && period > width_ / 3;
    const float clarity = seam * (divides ? 3.0F : 1.0F) * (period % 2 == 0 ? 2.0F : 1.0F);
    if ((still || moving || cut) && (!best || clarity > best->clarity)) best = {period, clarity};
  }
  return best;
}

int RowProfile::foreign_rows(int most) const {
  for (int y = std::min({most, rows() / 4, rows() - seam_radius - 2}); y > 0; --y) {
    float below = 0;
    for (int i = 0; i < seam_radius; ++i) below = std::max(below, distance(y + i, y + i + 2));
    if (distance(y - 1, y + 1) > 4 * below + 1) return y;
  }
  return 0;
}

bool RowProfile::has_seam_at(int y) const {
  return y < rows() && seams_[y] >= clear_seam;
}

int RowProfile::rows() const {
  return static_cast<int>(means_.size() / bands);
}

float RowProfile::distance(int a, int b) const {
  float sum = 0;
  for (int i = 0; i < bands; ++i) sum += std::abs(means_[a * bands + i] - means_[b * bands + i]);
  return sum / bands;
}

float RowProfile::mean_distance(int lag) const {
  constexpr int pairs = 256;
  float sum = 0;
  for (int i = 0; i < pairs; ++i) {
    const int y = static_cast<int>(low_discrepancy(i) * (rows() - lag));
    sum += distance(y, y + lag);
  }
  return sum / pairs;
}

/// Rows are compared two apart, where the CFA colours match, so two such pairs span each seam.
void RowProfile::find_seams() {
  std::vector<float> steps(rows());
  for (int y = 2; y < rows(); ++y) steps[y] = distance(y - 2, y);
  seams_.resize(rows());
  std::array<float, 2 * seam_radius> near{};
  for (int y = seam_radius; y + seam_radius < rows(); ++y) {
    std::copy_n(steps.begin() + y - seam_radius, near.size(), near.begin());
    std::ranges::nth_element(near, near.begin() + seam_radius);
    seams_[y] = std::min(steps[y], steps[y + 1]) / (near[seam_radius] + 0.1F);
  }
}

}  // namespace cli
