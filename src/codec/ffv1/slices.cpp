#include "codec/ffv1/slices.hpp"

#include <algorithm>
#include <cmath>

namespace fl::ffv1 {
namespace {

/// A slice's header, footer and learning cost some 30 bytes.
constexpr int least_pixels_a_slice = 2048;

/// The squarest grid of at most `wanted` slices. Even counts keep a slice within one quadrant, and
/// give a large picture the four slices that section 5 demands.
void choose_grid(Slicing& slicing, int wanted) {
  const auto [width, height] = slicing.size;
  const auto even = [](int count) { return count < 2 ? 1 : count / 2 * 2; };
  const auto columns = static_cast<int>(std::sqrt(static_cast<double>(wanted) * width / height));
  slicing.columns = even(std::min(columns, wanted));
  slicing.rows = even(wanted / slicing.columns);

  // Version 3 leaves out the last chroma sample of an odd side if its slice starts at an odd place.
  const auto start_evenly = [](int& count, int side, int chroma_shift) {
    while ((side & chroma_shift) != 0 && (count - 1) * side / count % 2 != 0) --count;
  };
  start_evenly(slicing.columns, width, slicing.picture.chroma_shift.x);
  start_evenly(slicing.rows, height, slicing.picture.chroma_shift.y);
}

}  // namespace

Slicing slicing_of(const ImageSpec& frames) {
  Slicing slicing{stored_picture(frames), frames.size};
  const auto [width, height] = frames.size;
  choose_grid(slicing, std::clamp(width * height / least_pixels_a_slice, 1, max_slices));
  const auto divided_up = [](int64_t whole, int parts) {
    return static_cast<int>((whole + parts - 1) / parts);
  };
  slicing.most_runs =
      slicing.runs_in({divided_up(width, slicing.columns), divided_up(height, slicing.rows)});

  // A difference has at most 2 * coded_bits() + 1 bins, and the header fewer than a digit for each.
  constexpr int most_header_bytes = 64;
  const int64_t bins =
      int64_t{TokenRun::length} * slicing.most_runs * (2 * slicing.coded_bits() + 1);
  const int64_t states = int64_t{sizeof(States)} * context_count * slicing.plane_groups();
  const int64_t bits = bins * most_sixteenths_a_bin / 16 + states * most_bits_to_adapt;
  slicing.most_chunks = divided_up(most_header_bytes + bits / 8, Chunk::length);
  return slicing;
}

}  // namespace fl::ffv1
