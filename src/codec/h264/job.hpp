#pragma once

#include <cstddef>
#include <cstdint>

#include "codec/h264/namespace.hpp"
#include "codec/h264/parameters.hpp"
#include "codec/vbv.hpp"

/// What the passes over one picture share. Clause numbers are those of ITU-T H.264.
namespace fl::h264 {

/// In quarter samples.
struct alignas(4) Mv {
  int16_t x;
  int16_t y;

  /// Without the branch that the default has.
  constexpr bool operator==(Mv other) const { return ((x ^ other.x) | (y ^ other.y)) == 0; }
};

constexpr Mv make_mv(int x, int y) {
  return {static_cast<int16_t>(x), static_cast<int16_t>(y)};
}

enum class MbType : uint8_t { p16x16, p16x8, p8x16, p8x8, intra8x8, intra16x16, pcm };

/// A macroblock has 24 blocks of 4x4 samples, in the standard's order, four to a *quadrant*.
/// Quadrants 0 to 3 are luma, 4 is Cb and 5 is Cr.
inline constexpr int blocks_in_mb = 24;
inline constexpr int samples_in_mb = 384;

struct alignas(16) Macroblock {
  /// Bits of `cbf` beyond those of the 24 blocks.
  static constexpr int luma_dc = 24;
  static constexpr int chroma_dc = 25;

  Mv mvs[4];
  Mv mvds[4];    ///< From the predicted vectors.
  uint32_t cbf;  ///< Which blocks have levels. An 8x8 transform sets all four of its bits.
  MbType type;
  bool skipped;
  bool transform_8x8;
  uint8_t intra_chroma_pred_mode;
  uint8_t intra_pred_modes[4];
  uint16_t length;  ///< In tokens for CABAC, and in bits for CAVLC.

  constexpr bool is_intra() const { return type >= MbType::intra8x8; }
};

/// Each block's levels in scan order. Where DC levels are coded apart, the i-th of them stands
/// first in the i-th block. An I_PCM macroblock keeps its samples here.
struct alignas(16) CoeffLevels {
  int16_t values[samples_in_mb];
};

/// For CAVLC: a bit for each level that is not zero, of each block that `cbf` has a bit for.
struct SignificanceMaps {
  static constexpr int blocks = 27;
  uint16_t of[blocks];
};

struct PlaneView {
  uint8_t* origin;
  int pitch;

  constexpr uint8_t* at(int x, int y) const { return origin + (y * pitch + x); }
};

/// Reference luma reaches this far beyond the picture, and the small pictures do in their own
/// samples.
inline constexpr int padding = 48;
inline constexpr int lowres_scale = 4;

/// The room for one macroblock's bytes. I_PCM with emulation prevention takes 580.
inline constexpr int max_mb_bytes = 640;
inline constexpr int max_slice_header_bytes = 256;

/// Rows of macroblocks in the tallest picture.
inline constexpr int max_mb_height = 512;

/// The limits on vectors, in samples, of every level from 3.1 (Table A-1).
inline constexpr int max_mv_x = 2048;
inline constexpr int max_mv_y = 512;

/// What the parameter sets and the slice headers agree on.
inline constexpr int log2_max_frame_num = 4;
inline constexpr int pic_init_qp = 26;

/// Pictures whose slices can be in the making at once.
inline constexpr int max_in_flight = 8;

/// With a bitrate or a cap, so many levels are tried on at most so many macroblocks.
inline constexpr int trial_qp_step = 3;
inline constexpr int trial_qps = 24;
inline constexpr int max_trial_mbs = 256;

/// A level is a QP; beyond the coarsest, only the will to drop coefficients grows.
inline constexpr int max_qp = 51;
inline constexpr int max_rc_qp = 69;

/// Every later picture is built on a key picture, so its level is finer by this much.
inline constexpr int key_qp_offset = 3;

constexpr int qp_of(int rc_qp) {
  return rc_qp < max_qp ? rc_qp : max_qp;
}

/// What rate control decides for one picture.
struct RateDecision {
  static constexpr int full_share = 256;

  int rc_qp;
  int share;  ///< Of the macroblocks that may be coded. The rest are skipped.
};

/// What rate control carries from picture to picture. Ratios are in 1/256.
struct RateState {
  int inter_rc_qp;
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
  } charges[max_in_flight];
};

/// What stays from picture to picture, and the passes' working memory.
struct Sequence {
  int width;
  int height;
  int mb_width;  ///< Macroblocks.
  int mb_height;
  int max_slices;  ///< In a picture. A slice is whole rows of macroblocks.
  Parameters parameters;
  bool capped;  ///< Whether the stream has to be held to `vbv`.
  Vbv vbv;

  PlaneView unfiltered[3];
  PlaneView filtered[3];
  PlaneView reference;  ///< Four planes: whole samples, and half a sample right, down and both.
  int reference_plane_bytes;

  Mv* previous_mvs;  ///< Each macroblock's motion in the picture before.
  Mv* global_mv;
  uint8_t* activity;  ///< How hard each is to predict: see activity_of().
  uint16_t* estimated_bits;
  int* intra_costs;
  int* inter_costs;
  int* trial_bits;   ///< For each level that is tried, each sample.
  int* intra_queue;  ///< Its length, the next to take, and then the macroblocks.
  uint8_t* reconstructed;
  RateState* rate;

  constexpr bool cabac() const { return parameters.cabac(); }
  constexpr int mb_count() const { return mb_width * mb_height; }
  constexpr int coarse_across() const { return (mb_width + 1) / 2; }
  constexpr int coarse_down() const { return (mb_height + 1) / 2; }

  /// The room for everything before a slice.
  static constexpr size_t slice_offset(int slice, int first_macroblock) {
    return size_t{max_mb_bytes} * first_macroblock + size_t{max_slice_header_bytes} * slice;
  }
};

struct SliceResult {
  int bytes;
  int bins;
  int overflowed;
};

/// One picture. Its arrays last until its slices are written, while later pictures are coded.
struct Job : Sequence {
  PlaneView input_luma;
  PlaneView input_chroma;  ///< Interleaved.
  PlaneView source[3];
  PlaneView small;
  PlaneView previous_lowres;
  Mv* coarse;  ///< For each 2x2 macroblocks.

  int64_t number;
  int frame_num;
  int idr_pic_id;
  bool key;

  int qp;  ///< With no bitrate.
  int64_t bitrate;
  int64_t budget;          ///< Bits for a picture.
  int64_t settled_number;  ///< An earlier picture whose size is now known, or -1.
  int64_t settled_bits;

  RateDecision* decision;
  uint16_t* slice_rows;  ///< Each slice's first row. Past the last slice they are `mb_height`.
  uint16_t* slice_tops;  ///< For each row, the first row of its slice.
  Macroblock* blocks;
  CoeffLevels* levels;
  SignificanceMaps* significance;
  uint8_t* slice_bytes;
  SliceResult* slices;

  SliceResult* totals;  ///< These two are in host memory.
  uint8_t* output;

  constexpr bool needs_trial() const { return bitrate > 0 || capped; }
  constexpr Macroblock& at(int x, int y) const { return blocks[y * mb_width + x]; }
};

/// A macroblock's place, and which neighbours its slice lets it use.
struct MbPosition {
  int x;
  int y;
  int index;
  bool has_left;
  bool has_top;
  bool has_top_right;

  constexpr MbPosition(const Job& job, int column, int row)
      : x(column),
        y(row),
        index(row * job.mb_width + column),
        has_left(column > 0),
        has_top(row > job.slice_tops[row]),
        has_top_right(has_top && column + 1 < job.mb_width) {}
  constexpr MbPosition(const Job& job, int number)
      : MbPosition(job, number % job.mb_width, number / job.mb_width) {}
};

}  // namespace fl::h264
