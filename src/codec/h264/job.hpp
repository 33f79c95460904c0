#pragma once

#include <cstddef>
#include <cstdint>

#include "codec/h264/namespace.hpp"
#include "codec/h264/parameters.hpp"
#include "codec/vbv.hpp"

/// What the passes over one picture share. Clause numbers are those of ITU-T H.264.
namespace fl::h264 {

/// In quarter samples.
struct alignas(4) Vector {
  int16_t x;
  int16_t y;

  /// Without the branch that the default has.
  constexpr bool operator==(Vector other) const { return ((x ^ other.x) | (y ^ other.y)) == 0; }
};

constexpr Vector make_vector(int x, int y) {
  return {static_cast<int16_t>(x), static_cast<int16_t>(y)};
}

enum class Type : uint8_t { p16x16, p16x8, p8x16, p8x8, intra8x8, intra16x16, pcm };

/// A macroblock has 24 blocks of 4x4 samples, in the standard's order, four to a *quadrant*.
/// Quadrants 0 to 3 are luma, 4 is Cb and 5 is Cr.
inline constexpr int blocks_in_macroblock = 24;
inline constexpr int samples_in_macroblock = 384;

struct alignas(16) Macroblock {
  /// Bits of `coded` beyond those of the 24 blocks.
  static constexpr int luma_dc = 24;
  static constexpr int chroma_dc = 25;

  Vector vectors[4];
  Vector differences[4];  ///< From the predicted vectors.
  uint32_t coded;         ///< Which blocks have levels. An 8x8 transform sets all four of its bits.
  Type type;
  bool skipped;
  bool transform8x8;
  uint8_t chroma_mode;
  uint8_t luma_modes[4];
  uint16_t length;  ///< In tokens for CABAC, and in bits for CAVLC.

  constexpr bool is_intra() const { return type >= Type::intra8x8; }
};

/// Each block's levels in scan order. Where DC levels are coded apart, the i-th of them stands
/// first in the i-th block. An I_PCM macroblock keeps its samples here.
struct alignas(16) Levels {
  int16_t values[samples_in_macroblock];
};

/// For CAVLC: a bit for each level that is not zero, of each block that `coded` has a bit for.
struct Presence {
  static constexpr int blocks = 27;
  uint16_t of[blocks];
};

struct Samples {
  uint8_t* origin;
  int pitch;

  constexpr uint8_t* at(int x, int y) const { return origin + (y * pitch + x); }
};

/// Reference luma reaches this far beyond the picture, and the small pictures do in their own
/// samples.
inline constexpr int margin = 48;
inline constexpr int small_scale = 4;

/// The room for one macroblock's bytes. I_PCM with emulation prevention takes 580.
inline constexpr int bytes_per_macroblock = 640;
inline constexpr int bytes_per_slice_header = 256;

/// Rows of macroblocks in the tallest picture.
inline constexpr int most_rows = 512;

/// The limits on vectors, in samples, of every level from 3.1 (Table A-1).
inline constexpr int horizontal_range = 2048;
inline constexpr int vertical_range = 512;

/// What the parameter sets and the slice headers agree on.
inline constexpr int frame_num_bits = 4;
inline constexpr int base_qp = 26;

/// Pictures whose slices can be in the making at once.
inline constexpr int most_in_flight = 8;

/// With a bitrate or a cap, so many levels are tried on at most so many macroblocks.
inline constexpr int levels_per_trial = 3;
inline constexpr int tried_levels = 24;
inline constexpr int most_samples = 256;

/// A level is a QP; beyond the coarsest, only the will to drop coefficients grows.
inline constexpr int coarsest_qp = 51;
inline constexpr int coarsest_level = 69;

/// Every later picture is built on a key picture, so its level is finer by this much.
inline constexpr int key_bonus = 3;

constexpr int qp_of(int level) {
  return level < coarsest_qp ? level : coarsest_qp;
}

/// What rate control decides for one picture.
struct Decision {
  static constexpr int everyone = 256;

  int level;
  int share;  ///< Of the macroblocks that may be coded. The rest are skipped.
};

/// What rate control carries from picture to picture. Ratios are in 1/256.
struct RateState {
  int inter_level;
  bool was_key;
  int64_t budget;
  int64_t modelled;

  int64_t backlog;                ///< Bits in the level's leaky bucket.
  int64_t debt;                   ///< Bits spent beyond the budget.
  int64_t estimate_per_model[2];  ///< For P and for key pictures.
  int64_t actual_per_estimate;
  struct Charge {
    int64_t estimate;
    int64_t charged;
  } charges[most_in_flight];
};

/// What stays from picture to picture, and the passes' working memory.
struct Sequence {
  int width;
  int height;
  int across;  ///< Macroblocks.
  int down;
  int max_slices;  ///< In a picture. A slice is whole rows of macroblocks.
  Parameters parameters;
  bool capped;  ///< Whether the stream has to be held to `vbv`.
  Vbv vbv;

  Samples unfiltered[3];
  Samples filtered[3];
  Samples reference;  ///< Four planes: whole samples, and half a sample right, down and both.
  int reference_plane_bytes;

  Vector* history;  ///< Each macroblock's motion in the picture before.
  Vector* common_motion;
  uint8_t* activity;  ///< How hard each is to predict: see activity_of().
  uint16_t* estimated_bits;
  int* intra_costs;
  int* inter_costs;
  int* trial_bits;   ///< For each level that is tried, each sample.
  int* intra_queue;  ///< Its length, the next to take, and then the macroblocks.
  uint8_t* reconstructed;
  RateState* rate;

  constexpr bool cabac() const { return parameters.cabac(); }
  constexpr int macroblocks() const { return across * down; }
  constexpr int coarse_across() const { return (across + 1) / 2; }
  constexpr int coarse_down() const { return (down + 1) / 2; }

  /// The room for everything before a slice.
  static constexpr size_t slice_offset(int slice, int first_macroblock) {
    return size_t{bytes_per_macroblock} * first_macroblock + size_t{bytes_per_slice_header} * slice;
  }
};

struct SliceResult {
  int bytes;
  int bins;
  int overflowed;
};

/// One picture. Its arrays last until its slices are written, while later pictures are coded.
struct Job : Sequence {
  Samples input_luma;
  Samples input_chroma;  ///< Interleaved.
  Samples source[3];
  Samples small;
  Samples small_before;
  Vector* coarse;  ///< For each 2x2 macroblocks.

  int64_t number;
  int frame_num;
  int idr_id;
  bool key;

  int qp;  ///< With no bitrate.
  int64_t bitrate;
  int64_t budget;          ///< Bits for a picture.
  int64_t settled_number;  ///< An earlier picture whose size is now known, or -1.
  int64_t settled_bits;

  Decision* decision;
  uint16_t* slice_rows;  ///< Each slice's first row. Past the last slice they are `down`.
  uint16_t* slice_tops;  ///< For each row, the first row of its slice.
  Macroblock* blocks;
  Levels* levels;
  Presence* presence;
  uint8_t* slice_bytes;
  SliceResult* slices;

  SliceResult* totals;  ///< These two are in host memory.
  uint8_t* output;

  constexpr bool tries_levels() const { return bitrate > 0 || capped; }
  constexpr Macroblock& at(int x, int y) const { return blocks[y * across + x]; }
};

/// A macroblock's place, and which neighbours its slice lets it use.
struct Position {
  int x;
  int y;
  int index;
  bool has_left;
  bool has_top;
  bool has_top_right;

  constexpr Position(const Job& job, int column, int row)
      : x(column),
        y(row),
        index(row * job.across + column),
        has_left(column > 0),
        has_top(row > job.slice_tops[row]),
        has_top_right(has_top && column + 1 < job.across) {}
  constexpr Position(const Job& job, int number)
      : Position(job, number % job.across, number / job.across) {}
};

}  // namespace fl::h264
