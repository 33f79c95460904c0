#pragma once

#include "codec/common/lowres.hpp"
#include "codec/common/mv.hpp"
#include "codec/common/starvation.hpp"

namespace fl::codec {

/// Only `code_picture` must wait for the picture before; the other two can run beside it.
enum class Stage { prepare, code_picture, write_slices, all_three };

constexpr bool includes(Stage stage, Stage part) {
  return stage == part || stage == Stage::all_three;
}

/// The fields of the slice headers that the host decides.
struct PictureHeader {
  bool idr;  ///< An IDR picture has only I slices, and any other only P slices.
  int since_idr;
  int idr_pic_id;
  /// The Repeater's pictures just before this one, and all since the IDR picture.
  int repeats_before;
  int64_t repeats_since_idr;
};

/// What is made from a picture's input before it is coded. Each picture in flight has its own, and
/// also searches the lowres picture of the one before.
struct PreparedBuffers {
  PlaneView lowres;
  Mv* lowres_mvs;

  static PreparedBuffers take(Arena& arena, MbGrid grid) {
    return {.lowres = take_lowres(arena, grid),
            .lowres_mvs = arena.take<Mv>(LowresGrid(grid).count())};
  }
};

/// All that the host knows of one picture. Memory that a stage does not use may be null.
struct Job {
  PictureHeader header;
  RateInput rate;
  Relief relief;

  Nv12View input;  ///< Or P010, whose pitches also count bytes.
  PreparedBuffers previous;
  PreparedBuffers prepared;
  PictureView filtered;  ///< The picture before, until the coding stage makes it this one.

  // These blocks are the Coder's to lay out.
  uint8_t* coding;   ///< What the coding stage works in, or carries on. All pictures share it.
  uint8_t* picture;  ///< What the picture keeps until its slices are written.
  uint8_t* output;   ///< Where they arrive, in host memory.
};

/// `Buffers::take()` both measures a block and lays it out.
template <class Buffers, class Shape>
size_t bytes_of(const Shape& shape) {
  Arena arena;
  Buffers::take(arena, shape);
  return arena.used();
}

template <class Buffers, class Shape>
Buffers buffers_in(uint8_t* block, const Shape& shape) {
  Arena arena(block);
  return Buffers::take(arena, shape);
}

}  // namespace fl::codec
