#pragma once

#include "codec/ffv1/model.hpp"
#include "codec/ffv1/stored_picture.hpp"

namespace fl::ffv1 {

/// The most that FFmpeg decodes.
inline constexpr int max_slices = 1024;

/// Luma, chroma and alpha each have their own table set and states (3.6).
inline constexpr int max_plane_groups = 3;

constexpr int group_of(int component) {
  return (component + 1) / 2;
}

/// A sample, ready to be coded: its difference above the index of its states.
using Token = int32_t;
inline constexpr Token no_token = 0xff;

/// One load for the coder. Each line fills whole ones.
struct alignas(16) TokenRun {
  static constexpr int length = 4;
  std::array<Token, length> tokens;
};

/// The unit in which a slice's bytes go to the host.
struct alignas(16) Chunk {
  static constexpr int length = 16;
  std::array<uint8_t, length> bytes;
};

/// How the pictures of a stream are cut into slices, and the room that any one of them needs.
struct Slicing {
  StoredPicture picture;
  Size size;
  int columns = 1;  ///< num_h_slices.
  int rows = 1;     ///< num_v_slices.
  int most_runs = 0;
  int most_chunks = 0;  ///< Whatever the samples are.

  constexpr int count() const { return columns * rows; }
  constexpr int plane_groups() const { return group_of(picture.component_count - 1) + 1; }
  constexpr bool is_rgb() const { return picture.kind == StoredPicture::Kind::rgb; }

  /// Of a difference. The RCT adds one (3.8).
  constexpr int coded_bits() const { return picture.bits + (is_rgb() ? 1 : 0); }

  /// In the first component.
  constexpr Rectangle area_of(int slice) const {
    const auto edge = [](int index, int length, int parts) { return index * length / parts; };
    const Point cell{slice % columns, slice / columns};
    const Point origin{edge(cell.x, size.width, columns), edge(cell.y, size.height, rows)};
    return {origin,
            {edge(cell.x + 1, size.width, columns) - origin.x,
             edge(cell.y + 1, size.height, rows) - origin.y}};
  }

  constexpr int runs_in_line(int component, Size slice) const {
    return (picture.size_of(component, slice).width + TokenRun::length - 1) / TokenRun::length;
  }

  constexpr int runs_in_plane(int component, Size slice) const {
    return runs_in_line(component, slice) * picture.size_of(component, slice).height;
  }

  constexpr int runs_in(Size slice) const {
    int runs = 0;
    for (int i = 0; i < picture.component_count; ++i) runs += runs_in_plane(i, slice);
    return runs;
  }
};

/// One thread codes a slice, so they are as many as they can be without hurting the compression.
Slicing slicing_of(const ImageSpec& frames);

/// What the passes find out about a slice.
struct SliceFacts {
  std::array<uint8_t, max_plane_groups> sets;  ///< quant_table_set_index.
  bool clipped;                                ///< A sample exceeded the picture's depth.
  int size;                                    ///< In bytes, without the footer,
  uint32_t crc;                                ///< and of those.
};

}  // namespace fl::ffv1
