#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "format/image.hpp"

namespace fl {

/// Lets the kernels use their widest loads and stores, and pads few real sensors' rows.
inline constexpr int default_row_alignment = 16;

/// Where an image's planes lie in one block of memory. They follow one another; NV12's chroma has
/// the luma's pitch and I420's has half of it.
class Layout {
 public:
  /// Rows without padding.
  static Layout continuous(const ImageSpec& spec) { return aligned(spec, 1); }

  /// The first plane's pitch is a multiple of `alignment`, a power of two.
  static Layout aligned(const ImageSpec& spec, int alignment = default_row_alignment);

  /// The first plane has this pitch; 0 means no padding. Throws if a row does not fit.
  static Layout pitched(const ImageSpec& spec, size_t pitch);

  size_t bytes() const { return bytes_; }
  Planes planes_at(uint8_t* base) const;

 private:
  Layout() = default;

  std::array<size_t, max_planes> offsets_{};
  std::array<size_t, max_planes> pitches_{};
  size_t bytes_ = 0;
};

/// Throws unless a row of the plane fits in `pitch`.
void validate_pitch(const ImageSpec& spec, int plane, size_t pitch);

/// The size of a packed image whose rows end inside a group; see SampleLayout::rows_run_on().
size_t run_on_bytes(const ImageSpec& spec);

/// Copies such an image to one in which each row starts with a new group.
void separate_rows(const uint8_t* run_on, const Image& target);

/// The way back.
std::vector<uint8_t> join_rows(const Image& source);

}  // namespace fl
