#include "codec/common/coder.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace fl::codec {
namespace {

LevelChoice annex_a_level_of(const Settings& settings, VideoStandard standard) {
  LevelRequest request{standard, settings.size, settings.rate};
  request.bitrate = settings.bitrate;
  if (settings.bitrate == 0 && !settings.default_quality) request.qp = settings.qp;
  return choose_level(request);
}

}  // namespace

Coder::Coder(const Settings& settings, VideoStandard standard)
    : settings_(settings), annex_a_level_(annex_a_level_of(settings, standard)) {
  constexpr int shortest = 16;
  constexpr int max_mb_count = 139'264;  // What level 6.2 allows.
  const auto [width, height] = settings.size;
  if (std::min(width, height) < shortest || std::max(width, height) > longest_side ||
      MbGrid::covering(width, height).mb_count() > max_mb_count) {
    fail(Fault::argument,
         "the cuda encoder takes sides of {} to {} pixels, and no more area than 8192x4352; {}x{} "
         "is outside that",
         shortest, longest_side, width, height);
  }
}

void Coder::check_range(const char* name, int value, int low, int high) {
  if (value < low || value > high)
    fail(Fault::argument, "{} must be from {} to {}, not {}", name, low, high, value);
}

}  // namespace fl::codec
