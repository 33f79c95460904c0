#include "raster.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace cli {

Raster Raster::of(const fl::Image& image) {
  const fl::PixelFormat& format = *image.spec.format;
  const fl::Plane& plane = image.planes[0];
  return {{plane.data, plane.pitch * image.spec.size.height},
          format.samples,
          image.spec.size.width * format.channels,
          static_cast<int64_t>(plane.pitch)};
}

double Raster::row_bytes() const {
  return stride > 0 ? static_cast<double>(stride)
                    : 1.0 * width * layout.group_bytes() / layout.group();
}

int64_t Raster::bytes_for_rows(int64_t count) const {
  return stride > 0 ? count * stride : static_cast<int64_t>(layout.bytes_for(count * width));
}

int64_t Raster::rows() const {
  const auto count = static_cast<int64_t>(static_cast<double>(bytes.size()) / row_bytes());
  return bytes_for_rows(count) > std::ssize(bytes) ? count - 1 : count;
}

Raster Raster::part(int64_t first, int64_t count) const {
  Raster part = *this;
  part.bytes = bytes.subspan(bytes_for_rows(first));
  part.bytes = part.bytes.first(std::min(std::ssize(part.bytes), bytes_for_rows(count)));
  return part;
}

void Raster::read(int64_t y, int x, std::span<uint16_t> samples) const {
  const int64_t index = stride > 0 ? x : y * width + x;
  const int before = static_cast<int>(index % layout.group());
  const uint8_t* const group = bytes.data() + y * stride + layout.bytes_for(index - before);
  // Unpacking starts at a whole group, so the samples before that are read singly.
  const int single = std::min<int>(std::ssize(samples), before > 0 ? layout.group() - before : 0);
  for (int i = 0; i < single; ++i) samples[i] = fl::read_sample(layout, group, before + i);
  fl::unpack_row(layout, group + layout.bytes_for(before + single), samples.subspan(single));
}

std::vector<uint16_t> Raster::sample(int runs) const {
  const int length = std::min(width, 64);
  const auto height = static_cast<double>(rows());
  std::vector<uint16_t> samples(runs * length);
  for (int run = 0; run < runs; ++run) {
    read(static_cast<int64_t>(low_discrepancy(run) * height),
         static_cast<int>(low_discrepancy(run, 1) * (width - length + 1)),
         std::span(samples).subspan(run * length, length));
  }
  return samples;
}

double low_discrepancy(int index, int axis) {
  const double turns = (index + 0.5) * (axis == 0 ? std::numbers::phi : std::numbers::sqrt2);
  return turns - std::floor(turns);
}

}  // namespace cli
