#pragma once

#include <algorithm>
#include <bit>
#include <span>

#include "develop/component.hpp"

namespace fl {

/// A sparse copy of an image, made by the host or a kernel: short runs of neighbouring samples from
/// all over it. Each sample becomes 16 bits. One that is stored in a 16-bit word keeps the whole
/// word, spare bits included, and a float keeps the top half of its float32 form.
///
/// The runs of a CFA image start on even columns, and on even and odd rows in turn. Those of RGB
/// and YCbCr take the three components in turn.
class Excerpt {
 public:
  static constexpr int max_runs = 256;
  static constexpr int max_run_length = 64;
  static constexpr int max_samples = max_runs * max_run_length;

  /// Different values of `seed` put the runs in different places.
  Excerpt(const Image& image, int run_limit, uint32_t seed);

  FL_HOST_DEVICE int runs() const { return runs_; }
  FL_HOST_DEVICE int run_length() const { return length_; }
  int samples() const { return runs_ * length_; }

  /// Copies the samples of one run from `first` to just before `end`.
  FL_HOST_DEVICE void copy(int run, int first, int end, uint16_t* excerpt) const {
    const int c = raw_ ? 0 : run % 3;
    const Point start = start_of(run, c > 0 ? chroma_size_ : size_);
    for (int i = first; i < end; ++i) excerpt[run * length_ + i] = at(c, start.x + i, start.y);
  }

  /// Copies all of it, from an image in host memory. Returns the part of `buffer` that it filled.
  std::span<const uint16_t> copy_on_host(std::span<uint16_t> buffer) const;

  static float to_float(uint16_t top_half) {
    return std::bit_cast<float>(uint32_t{top_half} << 16);
  }

 private:
  /// A low-discrepancy sequence: multiples of the golden ratio, in 16-bit fixed point, spread
  /// evenly over `positions` however many are taken.
  FL_HOST_DEVICE static uint32_t scatter(uint32_t step, uint32_t positions) {
    return (step * 40503 & 0xffff) * positions >> 16;
  }

  FL_HOST_DEVICE Point start_of(int run, Size size) const {
    const int x = static_cast<int>(scatter(run / 2 + seed_, size.width - length_ + 1));
    const int y = (run * size.height + static_cast<int>(scatter(seed_, size.height))) / runs_;
    if (!has_cfa_) return {x, y};
    return {x & ~1, std::min(y & ~1, (size.height & ~1) - 2) + run % 2};
  }

  FL_HOST_DEVICE uint16_t at(int c, int x, int y) const {
    const Component& from = components_[c];
    if (layout_.packed()) return static_cast<uint16_t>(read_sample(layout_, from.plane.row(y), x));
    const float value = from.at(x, y);
    if (from.type != SampleType::f16 && from.type != SampleType::f32) {
      return static_cast<uint16_t>(value);
    }
    // from_half() turns infinity into 65536, and NaN into something larger.
    constexpr uint16_t not_a_number = 0x7fc0;
    if (from.type == SampleType::f16 && std::fabs(value) > 65536) return not_a_number;
    uint32_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    return static_cast<uint16_t>(bits >> 16);
  }

  std::array<Component, 3> components_;
  SampleLayout layout_;
  Size size_;
  Size chroma_size_;  ///< Of the second and third components.
  bool raw_;
  bool has_cfa_;
  uint32_t seed_;
  int length_;
  int runs_;
};

}  // namespace fl
