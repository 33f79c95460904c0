#include "format/layout.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "base/error.hpp"

namespace fl {

Layout Layout::aligned(const ImageSpec& spec, int alignment) {
  constexpr int largest = 4096;
  if (alignment > largest || alignment < 1 || !std::has_single_bit(unsigned(alignment))) {
    fail(Fault::argument, "the row alignment {} is not a power of two from 1 to {}", alignment,
         largest);
  }
  validate(spec);
  return pitched(spec, (spec.extent(0).row_bytes + alignment - 1) / alignment * alignment);
}

Layout Layout::pitched(const ImageSpec& spec, size_t pitch) {
  validate(spec);
  if (pitch == 0) pitch = spec.extent(0).row_bytes;
  validate_pitch(spec, 0, pitch);

  Layout layout;
  for (int i = 0; i < spec.format->planes; ++i) {
    const auto [row_bytes, rows] = spec.extent(i);
    const bool halved = i > 0 && spec.format->planes == 3 && spec.format->family == Family::yuv420;
    layout.offsets_[i] = layout.bytes_;
    layout.pitches_[i] = std::max(row_bytes, halved ? pitch / 2 : pitch);
    layout.bytes_ += layout.pitches_[i] * rows;
  }
  return layout;
}

Planes Layout::planes_at(uint8_t* base) const {
  Planes planes{};
  for (int i = 0; i < max_planes && pitches_[i] > 0; ++i) {
    planes[i].data = base + offsets_[i];
    planes[i].pitch = pitches_[i];
  }
  return planes;
}

void validate_pitch(const ImageSpec& spec, int plane, size_t pitch) {
  const auto [row_bytes, rows] = spec.extent(plane);
  if (pitch < row_bytes) {
    fail(Fault::argument, "a pitch (stride) of {} bytes is below the {} bytes in a row of {}{}",
         pitch, row_bytes, describe(spec), plane > 0 ? "'s chroma" : "");
  }
  if (pitch > max_pitch && (rows > 1 || pitch - row_bytes > max_pitch)) {
    fail(Fault::argument, "a pitch (stride) of {} bytes is over the limit of {}", pitch, max_pitch);
  }
}

size_t run_on_bytes(const ImageSpec& spec) {
  return spec.format->samples.bytes_for(static_cast<size_t>(spec.size.width) * spec.size.height);
}

void separate_rows(const uint8_t* run_on, const Image& target) {
  const SampleLayout layout = target.spec.format->samples;
  const size_t width = target.spec.size.width;
  const size_t group = layout.group();
  std::vector<uint16_t> samples(width + group);
  for (int y = 0; y < target.spec.size.height; ++y) {
    const size_t before = y * width % group;
    const std::span with_those_before = std::span(samples).first(before + width);
    unpack_row(layout, run_on + layout.bytes_for(y * width - before), with_those_before);
    pack_row(layout, with_those_before.subspan(before), target.planes[0].row(y));
  }
}

std::vector<uint8_t> join_rows(const Image& source) {
  const SampleLayout layout = source.spec.format->samples;
  const size_t width = source.spec.size.width;
  std::vector<uint16_t> samples(width * source.spec.size.height);
  for (int y = 0; y < source.spec.size.height; ++y) {
    unpack_row(layout, source.planes[0].row(y), std::span(samples).subspan(y * width, width));
  }
  std::vector<uint8_t> run_on(run_on_bytes(source.spec));
  pack_row(layout, samples, run_on.data());
  return run_on;
}

}  // namespace fl
