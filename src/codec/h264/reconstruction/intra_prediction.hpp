#pragma once

#include <algorithm>
#include <array>

#include "codec/h264/macroblock.hpp"
#include "codec/h264/slices.hpp"
#include "compute/packed.hpp"

/// Predicting a block from the samples above and to the left of it (8.3).
namespace fl::h264 {

/// Intra8x8PredMode (Table 8-3).
struct Intra8x8Mode {
  enum : uint8_t {
    vertical,
    horizontal,
    dc,
    diagonal_down_left,
    diagonal_down_right,
    vertical_right,
    horizontal_down,
    vertical_left,
    horizontal_up,
    count
  };
};

/// Every sample of every Intra_8x8 mode is one of a few values along the block's edge (8.3.2.2).
/// The edge runs from the bottom left, up through the corner, to the top right.
struct Edge8x8 {
  static constexpr int length = 25;
  static constexpr int corner = 8;
  // Where each kind starts in `values`: the edge after the [1 2 1] filter of 8.3.2.2.1, the means
  // of neighbouring pairs of those, those filtered again, and the one value for the DC mode.
  static constexpr int filtered = 0;
  static constexpr int averaged = length;
  static constexpr int filtered_twice = 2 * length;
  static constexpr int dc = 3 * length;

  uint8_t unfiltered[length];
  uint8_t values[dc + 1];

  static constexpr int value_for(int mode, int x, int y) {
    const auto alternate = [](int z, int even, int odd) {
      return z % 2 == 0 ? averaged + even : filtered_twice + odd;
    };
    switch (mode) {
      case Intra8x8Mode::vertical: return filtered + 9 + x;
      case Intra8x8Mode::horizontal: return filtered + 7 - y;
      case Intra8x8Mode::diagonal_down_left: return filtered_twice + 10 + x + y;
      case Intra8x8Mode::diagonal_down_right: return filtered_twice + 8 + x - y;
      case Intra8x8Mode::vertical_right:
        return 2 * x < y ? filtered_twice + 9 + 2 * x - y
                         : alternate(y, 8 + x - y / 2, 8 + x - y / 2);
      case Intra8x8Mode::horizontal_down:
        return 2 * y < x ? filtered_twice + 7 + x - 2 * y
                         : alternate(x, 7 - y + x / 2, 8 - y + x / 2);
      case Intra8x8Mode::vertical_left: return alternate(y, 9 + x + y / 2, 10 + x + y / 2);
      case Intra8x8Mode::horizontal_up:
        return x + 2 * y > 13 ? filtered : alternate(x, 6 - y - x / 2, 6 - y - x / 2);
      default: return dc;
    }
  }

  static FL_CODE bool allows(int mode, bool has_left, bool has_top) {
    // A bit for each Intra8x8Mode.
    constexpr int need_left = 0b1'0111'0010;
    constexpr int need_top = 0b0'1111'1001;
    return (has_left || !(need_left >> mode & 1)) && (has_top || !(need_top >> mode & 1));
  }

  /// `sample(x, y)` is relative to the block, and is also asked for what is not available. The
  /// corner is available only if both sides are.
  template <class Sample>
  FL_CODE void prepare(Sample sample, bool has_left, bool has_top, bool has_top_right) {
    const int first = has_left ? 0 : corner + 1;
    const int last = has_top ? length - 1 : corner - 1;
    const auto smooth = [&](const uint8_t* line, int i) {
      return (line[i - (i > first)] + 2 * line[i] + line[i + (i < last)] + 2) >> 2;
    };
    Warp::each(length, [&](int i) {
      const int along = has_top_right || i < 17 ? i - 9 : 7;
      unfiltered[i] = sample(i < corner ? -1 : along, i < corner ? 7 - i : -1);
    });
    const int total = Warp::sum(length, [&](int i) {
      const int value = smooth(unfiltered, i) * ((i >= first) & (i <= last));
      values[i] = value;
      return i != corner && i < 17 ? value : 0;
    });
    const int sides = has_left + has_top;
    Warp::each(length, [&](int i) {
      const int mean = (values[i] + values[i + (i < last)] + 1) >> 1;
      values[filtered_twice + i] = smooth(values, i);
      values[averaged + i] = mean;
      if (i == 0) values[dc] = sides == 0 ? 128 : (total + 4 * sides) >> (2 + sides);
    });
  }

  FL_CODE Four predict(int mode, int x, int y) const;
};

/// For each mode and sample, the index into Edge8x8::values.
struct EdgeLookup {
  alignas(4) uint8_t at[Intra8x8Mode::count][8][8];

  constexpr EdgeLookup() : at{} {
    for (int i = 0; i < Intra8x8Mode::count * 64; ++i) {
      at[i / 64][i / 8 % 8][i % 8] = Edge8x8::value_for(i / 64, i % 8, i / 8 % 8);
    }
  }
};

FL_TABLE EdgeLookup edge_lookup;

FL_CODE Four Edge8x8::predict(int mode, int x, int y) const {
  const Four places = load_aligned(&edge_lookup.at[mode][y][x]);
  return gather_four([&](int i) { return values[sample_of(places, i)]; });
}

/// Of a 4x4 block.
struct alignas(16) BlockRows : std::array<Four, 4> {};

/// The modes that predict the whole of a macroblock's plane: Intra16x16PredMode (Table 8-4). Those
/// of chroma are the same, with other numbers.
struct WholeMode {
  enum : uint8_t { vertical, horizontal, dc, plane, count };

  static FL_CODE bool allowed(int mode, const MbPosition& at) {
    return (mode == dc) |
           ((at.has_top | (mode == horizontal)) & (at.has_left | (mode == vertical)));
  }
};

/// The samples around a macroblock in one plane, and what each WholeMode makes of them: Intra_16x16
/// for a Side of 16 (8.3.3), and chroma for 8 (8.3.4).
template <int Side>
struct alignas(16) MbBorder {
  static constexpr int tasks = 2 * Side;

  uint8_t left[Side];
  uint8_t top[Side == 16 ? 24 : 8];  ///< Luma also has the eight samples above and to the right.
  uint8_t corner;

  /// For each of the `tasks`. A sample that is not available is 0.
  FL_CODE void fetch(ConstPlaneView picture, const MbPosition& at, int i) {
    const auto sample = [&](bool available, int x, int y) -> uint8_t {
      return available ? *picture.at(Side * at.x + x, Side * at.y + y) : 0;
    };
    const bool in_top = i < static_cast<int>(sizeof top);
    const uint8_t above = sample(in_top & (i < Side ? at.has_top : at.has_top_right), i, -1);
    const uint8_t beside =
        sample(at.has_left & ((i < Side) | ((i == Side) & at.has_top)), -1, i < Side ? i : -1);
    if (in_top) top[i] = above;
    if (i <= Side) (i < Side ? left[i] : corner) = beside;
  }

  /// The rows of the 4x4 block at (x, y).
  FL_CODE BlockRows predict(const MbPosition& at, int mode, int x, int y) const {
    BlockRows rows{};
    if (mode < WholeMode::dc) {
      const bool vertical = mode == WholeMode::vertical;
      const Four edge = load_aligned(vertical ? &top[x] : &left[y]);
      FL_UNROLL
      for (int i = 0; i < 4; ++i) rows[i] = pick_four(edge, 0, vertical ? 0x3210 : 0x1111 * i);
      return rows;
    }
    // The DC mode is a plane without a slope, so that the tasks of both modes can run together.
    const bool sloped = mode == WholeMode::plane;
    const int slope_x = slope_of(top) * sloped;
    const int slope_y = slope_of(left) * sloped;
    const int level = 32 * dc(at, x, y);
    const int centre = 16 * (top[Side - 1] + left[Side - 1]) + 16;
    const int start =
        (sloped ? centre : level) + slope_x * (x + 1 - Side / 2) + slope_y * (y + 1 - Side / 2);
    FL_UNROLL
    for (int row = 0; row < 4; ++row)
      rows[row] = clip_four([&](int i) { return (start + slope_x * i + slope_y * row) >> 5; });
    return rows;
  }

 private:
  FL_CODE int slope_of(const uint8_t* side) const {
    int gradient = -Side / 2 * corner;
    FL_UNROLL
    for (int i = 0; i < Side; i += 4) {
      const int weight = i + 1 - Side / 2;
      gradient = dot4(load_aligned(side + i),
                      signed_bytes(weight, weight + 1, weight + 2, weight + 3), gradient);
    }
    return ((Side == 16 ? 5 : 34) * gradient + 32) >> 6;
  }

  /// Luma has one, and chroma one for each block.
  FL_CODE int dc(const MbPosition& at, int x, int y) const {
    constexpr int span = Side == 16 ? 16 : 4;
    if (Side == 16) x = y = 0;
    // The two chroma blocks that touch only one side of the macroblock prefer that side.
    const bool use_top = at.has_top & !((y > x) & at.has_left);
    const bool use_left = at.has_left & !((x > y) & at.has_top);
    int above = 0;
    int beside = 0;
    FL_UNROLL
    for (int i = 0; i < span; i += 4) {
      above = sad4(load_aligned(&top[x + i]), 0, above);
      beside = sad4(load_aligned(&left[y + i]), 0, beside);
    }
    const unsigned total = (use_top ? above : beside) + (use_left ? beside : above);
    return use_top || use_left ? static_cast<int>((total + span) / (2 * span)) : 128;
  }
};

/// The modes that the most probable mode (MPM) of a macroblock's 8x8 blocks comes from (8.3.2.1).
struct NeighbourModes {
  static constexpr int tasks = 4;

  /// For each of the `tasks`. Without `mbs`, the neighbours count as inter macroblocks.
  FL_CODE void fetch(const Macroblock* mbs, const MbPosition& at, int i) {
    const bool beside = i < 2;
    const bool available = beside ? at.has_left : at.has_top;
    int mode = Intra8x8Mode::dc;
    if (mbs && available) {
      const Macroblock& mb = mbs[beside ? at.neighbour(-1, 0) : at.neighbour(0, -1)];
      const int its_mode = mb.intra_pred_modes[beside ? 2 * i + 1 : i];
      mode = mb.type == MbType::intra8x8 ? its_mode : mode;
    }
    outer[i] = static_cast<int8_t>(available ? mode : -1);
  }

  /// predIntra8x8PredMode, given the macroblock's own modes so far.
  FL_CODE int most_probable(const uint8_t (&own)[4], int quadrant) const {
    const int least = std::min<int>(quadrant & 1 ? own[quadrant - 1] : outer[quadrant >> 1],
                                    quadrant & 2 ? own[quadrant - 2] : outer[2 + quadrant]);
    return least < 0 ? Intra8x8Mode::dc : least;
  }

  int8_t outer[tasks];  ///< Two to the left and two above, or -1.
};

}  // namespace fl::h264
