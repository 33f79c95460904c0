#include "frame/frame.hpp"

#include "base/error.hpp"

namespace fl {

Frame::Frame(const ImageSpec& spec, std::unique_ptr<Storage> storage)
    : spec_(spec), buffer_(new Buffer(std::move(storage)), [](Buffer* buffer) {
        retire(std::unique_ptr<Buffer>(buffer));
      }) {}

Frame Frame::region(Point origin, Size size) const {
  const Size whole = spec_.size;
  const auto refuse = [&](std::string_view reason) {
    fail(Fault::argument, "the region {}x{}+{}+{} of {} {}", size.width, size.height, origin.x,
         origin.y, describe(spec_), reason);
  };
  if (!lies_within({origin, size}, whole)) refuse("is empty, or reaches outside it");
  const auto splits = [](int start, int length, int side, int unit) {
    return start % unit != 0 || (length % unit != 0 && start + length < side);
  };
  const bool shares_rows = spec_.format->family == Family::yuv420;
  if ((spec_.format->ycbcr() && splits(origin.x, size.width, whole.width, 2)) ||
      (shares_rows && splits(origin.y, size.height, whole.height, 2))) {
    refuse("would split chroma samples; use even numbers");
  }
  if (const int group = spec_.format->samples.group();
      splits(origin.x, size.width, whole.width, group)) {
    refuse(fmt::format("would split bytes; use columns in multiples of {}, or crop in developing",
                       group));
  }
  Frame part = *this;
  part.spec_.format = &format_at(*spec_.format, origin.x, origin.y);
  part.spec_.size = size;
  const Point base = origin_.value_or(Point{});
  part.origin_ = {base.x + origin.x, base.y + origin.y};
  return part;
}

}  // namespace fl
