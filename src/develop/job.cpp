#include "develop/job.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace fl {

void validate_develop(const ImageSpec& source, const ImageSpec& target) {
  const PixelFormat& to = *target.format;
  const bool subsampled = to.family == Family::yuv420;
  if (!subsampled && (to.family != Family::rgb || to.channels < 3)) {
    fail(Fault::argument, "cannot develop into {}; use nv12, i420, rgb, bgr, rgba or bgra",
         to.name);
  }
  if (source.format->family == Family::array) {
    fail(Fault::argument, "{} is an array of numbers, not a picture that can be developed",
         source.format->name);
  }
  const int smallest = source.format->family == Family::bayer ? smallest_mosaic : subsampled + 1;
  if (std::min(source.size.width, source.size.height) < smallest) {
    fail(Fault::argument, "{0} is too small to develop into {1}; the least is {2}x{2}",
         describe(source), to.name, smallest);
  }
  const Size size = subsampled ? source.size.even() : source.size;
  if (target.size != size) {
    fail(Fault::argument, "{} develops into {}, but the target is {}", describe(source),
         describe({&to, size}), describe(target));
  }
  if (subsampled && target.colour.siting != Siting::left && !is_repack(source, target)) {
    fail(Fault::argument, "only left-sited chroma can be computed, and the target's is not");
  }
}

}  // namespace fl
