#pragma once

#include "codec/h264/analysis/intra_estimate.hpp"
#include "codec/h264/analysis/square_search.hpp"

/// The passes that look at a new picture before anything is decided. None depends on a neighbour's
/// result, so every macroblock is worked on at once.
namespace fl::h264 {

/// Copies the input into planes of whole macroblocks, repeating its last row and column.
struct ImportPicture {
  static constexpr int threads = 1;
  static int count(const Job& job) { return 8 * job.mb_count(); }

  /// An item is 8x4 pixels.
  static FL_CODE void run(const Job& job, int item) {
    const int x = item % (2 * job.mb_width) * 8;
    const int y = item / (2 * job.mb_width) * 4;
    Four words[6][2];
    FL_UNROLL
    for (int row = 0; row < 6; ++row) {
      const bool luma = row < 4;
      const uint8_t* const line =
          luma ? job.input_luma.at(0, std::min(y + row, job.height - 1))
               : job.input_chroma.at(0, std::min(y / 2 + row - 4, job.height / 2 - 1));
      FL_UNROLL
      for (int i = 0; i < 2; ++i) words[row][i] = fetch(line, x + 4 * i, job.width, luma ? 1 : 2);
    }
    FL_UNROLL
    for (int i = 0; i < 8; ++i)
      store_aligned(job.source[0].at(x + i % 2 * 4, y + i / 2), words[i / 2][i % 2]);
    FL_UNROLL
    for (int i = 0; i < 4; ++i) {
      store_aligned(job.source[1 + i % 2].at(x / 2, y / 2 + i / 2), gather_four([&](int k) {
                      return sample_of(words[4 + i / 2][k / 2], k % 2 * 2 + i % 2);
                    }));
    }
  }

 private:
  static FL_CODE Four fetch(const uint8_t* line, int x, int width, int channels) {
    if (x + 8 <= width) return load_four(line + x);
    return gather_four(
        [&](int i) { return line[std::min(x + i, width - channels + i % channels)]; });
  }
};

/// Makes a picture of a quarter the width and height, with a margin.
struct Downscale {
  static constexpr int threads = 1;
  static constexpr int width(const Job& job) { return 4 * job.mb_width + 2 * padding; }
  static int count(const Job& job) { return width(job) * (4 * job.mb_height + 2 * padding); }

  static FL_CODE void run(const Job& job, int item) {
    const int x = item % width(job) - padding;
    const int y = item / width(job) - padding;
    const uint8_t* const corner = job.source[0].at(4 * clamp(x, 0, 4 * job.mb_width - 1),
                                                   4 * clamp(y, 0, 4 * job.mb_height - 1));
    int sum = 0;
    FL_UNROLL
    for (int row = 0; row < 4; ++row)
      sum += sad4(load_aligned(corner + row * job.source[0].pitch), 0);
    *job.small.at(x, y) = static_cast<uint8_t>((sum + 8) >> 4);
  }
};

/// Tries every position of each 2x2 macroblocks in the small pictures. That follows motion of 160
/// samples across and 96 down; the motion of the picture before takes the search further.
class SearchLowres {
  static constexpr int range_x = 40;
  static constexpr int range_y = 24;
  static_assert(range_x + 8 <= padding);

 public:
  static constexpr int threads = 32;
  static int count(const Job& job) { return job.coarse_across() * job.coarse_down(); }

  FL_CODE void run(const Job& job, int item) {
    const int left = item % job.coarse_across() * 8;
    const int top = item / job.coarse_across() * 8;
    Four own[8][2];
    FL_UNROLL
    for (int i = 0; i < 16; ++i)
      own[i / 2][i % 2] = load_aligned(job.small.at(left + i % 2 * 4, top + i / 2));

    // A task takes a patch of positions, four wide, so that it fetches each row for several.
    constexpr int patches_across = 2 * range_x / 4;
    constexpr int patch_rows = 6;
    const uint32_t key = Warp::least(patches_across * 2 * range_y / patch_rows, [&](int task) {
      const int dx = task % patches_across * 4 - range_x;
      const int dy = task / patches_across * patch_rows - range_y;
      int costs[patch_rows][4] = {};
      FL_UNROLL
      for (int row = 0; row < 8 + patch_rows - 1; ++row) {
        const uint8_t* const line = job.previous_lowres.at(left + dx, top + dy + row);
        const uint64_t front = load_aligned(line) | uint64_t{load_aligned(line + 4)} << 32;
        const uint64_t back = front >> 32 | uint64_t{load_aligned(line + 8)} << 32;
        FL_UNROLL
        for (int i = 0; i < 4 * patch_rows; ++i) {
          const int own_row = row - i / 4;
          if (own_row < 0 || own_row >= 8) continue;
          int& cost = costs[i / 4][i % 4];
          cost = sad4(own[own_row][0], static_cast<Four>(front >> i % 4 * 8), cost);
          cost = sad4(own[own_row][1], static_cast<Four>(back >> i % 4 * 8), cost);
        }
      }
      uint32_t best = UINT32_MAX;
      FL_UNROLL
      for (int i = 0; i < 4 * patch_rows; ++i) {
        const int x = dx + i % 4;
        const int y = dy + i / 4;
        const int cost = costs[i / 4][i % 4] + absolute(x) + absolute(y);
        best = std::min<uint32_t>(best, cost * 4096 + (y + range_y) * 2 * range_x + x + range_x);
      }
      return best;
    });
    const int position = key & 0xfff;
    Warp::once([&] {
      job.coarse[item] = make_mv(4 * lowres_scale * (position % (2 * range_x) - range_x),
                                 4 * lowres_scale * (position / (2 * range_x) - range_y));
    });
  }
};

/// Finds a vector for each macroblock, and what intra prediction might cost.
class SearchMotion {
 public:
  static constexpr int threads = 32;
  static int count(const Job& job) { return job.mb_count(); }

  FL_CODE void run(const Job& job, int item) {
    const int x = item % job.mb_width;
    const int y = item / job.mb_width;
    load_source<luma_words>(job, x, y, source_);
    const int intra_cost = intra_.of(job, x, y, source_);
    const Found found = job.key ? Found{{0, 0}, impossible, impossible} : search(job, x, y);
    Warp::once([&] {
      Macroblock& block = job.blocks[item];
      block.type = MbType::p16x16;
      for (Mv& mv : block.mvs) mv = found.mv;
      job.intra_costs[item] = intra_cost;
      job.inter_costs[item] = found.distortion;
      job.activity[item] = activity_of(std::min(intra_cost, found.distortion));
      job.reconstructed[item] = 0;
      if (job.key) job.previous_mvs[item] = {0, 0};
    });
  }

 private:
  struct Found {
    Mv mv;
    int distortion;
    int cost;
  };

  /// Where a search starts: four coarse vectors nearby, the motion of the picture before on four
  /// sides and here, and none.
  static constexpr int seeds = 10;
  static FL_CODE Mv seed(const Job& job, int x, int y, int i) {
    const Mv side = i < 8 ? step_from({0, 0}, i % 4, 1) : Mv{0, 0};
    const int group_x = clamp((x + (i & 1) * (x % 2 * 2 - 1)) / 2, 0, job.coarse_across() - 1);
    const int group_y = clamp((y + (i >> 1 & 1) * (y % 2 * 2 - 1)) / 2, 0, job.coarse_down() - 1);
    const int place = clamp(y + side.y, 0, job.mb_height - 1) * job.mb_width +
                      clamp(x + side.x, 0, job.mb_width - 1);
    const Mv v = i < 4   ? job.coarse[group_y * job.coarse_across() + group_x]
                 : i < 9 ? job.previous_mvs[place]
                         : Mv{0, 0};
    return make_mv((v.x + 2) & ~3, (v.y + 2) & ~3);
  }

  FL_CODE Found search(const Job& job, int x, int y) {
    const Costs costs(job, job.bitrate > 0 ? job.rate->inter_rc_qp : job.qp);
    const Mv previous_mv = job.previous_mvs[y * job.mb_width + x];
    Found best{{0, 0}, impossible, impossible};
    // Returns whether one of the trials is better than the best so far.
    const auto keep_best = [&](int count) {
      const Warp::Best trial = Warp::best(count, [&](int i) {
        return trials_.cost(i) + costs.of_bits(mv_bits(trials_.mv(i), previous_mv)) / 2;
      });
      const bool better = trial.cost < best.cost;
      if (better) best = {trials_.mv(trial.index), trials_.cost(trial.index), trial.cost};
      return better;
    };

    if (job.parameters.motion_search == MotionSearch::square) {
      const Mv found = square_.find(job, x, y, source_, costs, previous_mv, [&](int i) {
        constexpr uint32_t chosen = 0x9875'4210;  // A hexadecimal digit for each.
        return seed(job, x, y, chosen >> 4 * i & 15);
      });
      trials_.make(job, x, y, source_, 0, 2,
                   [&](int i, int) { return i == 0 ? previous_mv : found; });
      keep_best(2);
      return best;
    }

    trials_.make<false>(job, x, y, source_, 0, seeds,
                        [&](int i, int) { return seed(job, x, y, i); });
    keep_best(seeds);
    FL_NO_UNROLL
    for (int step = 0; step < 6; ++step) {
      const int count = step == 0 ? 8 : 4;
      trials_.make<false>(job, x, y, source_, 0, count,
                          [&](int i, int) { return step_from(best.mv, i, step == 0 ? 8 : 4); });
      if (!keep_best(count) && step > 0) break;
    }

    // The first wins a tie, as on a flat surface at a QP so low that bits count for nothing.
    best.cost = impossible;
    trials_.make(job, x, y, source_, 0, 6, [&](int i, int) {
      return i == 0 ? previous_mv : i == 1 ? best.mv : step_from(best.mv, i - 2, 2);
    });
    keep_best(6);
    FL_NO_UNROLL
    for (int step = 0; step < 3; ++step) {
      trials_.make(job, x, y, source_, 0, 4, [&](int i, int) { return step_from(best.mv, i, 1); });
      if (!keep_best(4)) break;
    }
    return best;
  }

  MbSamples source_;
  MvTrials trials_;
  SquareSearch square_;
  IntraEstimate intra_;
};

}  // namespace fl::h264
