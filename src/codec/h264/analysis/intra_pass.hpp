#pragma once

#include <algorithm>

#include "codec/common/distortion.hpp"
#include "codec/h264/analysis/intra_queue.hpp"
#include "codec/h264/reconstruction/intra_prediction.hpp"
#include "codec/h264/reconstruction/residual.hpp"

namespace fl::h264 {

/// Chooses modes for the queued macroblocks by SATD, and codes them. Each warp takes tickets from
/// the queue until it is empty. It waits only for macroblocks with earlier tickets, which are held
/// by warps that are running, so it cannot hang on a small or busy GPU.
class CodeIntra {
 public:
  struct Args {
    MbGrid grid;
    ConstSliceMap slices;
    Parameters parameters;
    bool idr;
    const RateDecision* decision;
    ConstPictureView source;
    const int* queue;
    IntraQueueCounters* counters;
    Macroblock* mbs;
    CodedMbStore coded;  ///< It also predicts from `unfiltered`.
    uint8_t* reconstructed;
  };

  static constexpr int threads = 32;
  /// In an IDR picture each row is one chain of macroblocks that wait for each other. More warps
  /// than chains would only wait, and keep other encoders off the GPU.
  static int count(const Args& args) {
    return args.idr ? args.grid.mb_height : std::min(6 * args.grid.mb_height, 1024);
  }

  FL_CODE void run(const Args& args, int /*item*/) {
    const Costs costs(args.parameters, args.decision->rc_qp);
    while (true) {
      const int ticket =
          Warp::sum(1, [&](int) { return atomic_add(args.counters->next_ticket, 1); });
      if (ticket >= args.counters->length) return;
      const MbPosition at(args.grid, args.slices, args.queue[ticket]);
      load_mb(args.source, at.x, at.y, residual_.source);
      Warp::each(4, [&](int i) {
        const int offsets[4] = {-1, -at.mb_width - 1, -at.mb_width, -at.mb_width + 1};
        const bool available[4] = {at.has_left, at.has_left && at.has_top, at.has_top,
                                   at.has_top_right};
        if (available[i]) await(args.reconstructed[at.index + offsets[i]]);
      });
      code(args, at, costs);
      announce(args.reconstructed[at.index]);
    }
  }

 private:
  using Luma = MbBorder<16>;

  FL_CODE void code(const Args& args, const MbPosition& at, const Costs& costs) {
    Warp::each(25, [&](int i) {
      luma_.fetch(args.coded.unfiltered[0], at, i);
      chroma_[0].fetch(args.coded.unfiltered[1], at, i);
      chroma_[1].fetch(args.coded.unfiltered[2], at, i);
      if (i == 0) mb_ = {};
    });
    Warp::each(12, [&](int i) { i < 4 ? luma_.derive(at, i) : chroma_[i / 8].derive(at, i % 4); });

    CodedResidual coded = code_luma(args, at, costs);
    coded += code_chroma(at, costs);
    if (coded.bits > mb_bit_limit(args.parameters)) coded = code_pcm();
    args.coded.commit(at, coding_.recon, coding_.levels, coded);
    Warp::once([&] {
      mb_.cbf = coded.cbf;
      args.mbs[at.index] = mb_;
    });
  }

  /// `block_cost(mode, block)` is run for every pair; `extra(mode)` completes a mode's cost.
  template <int Blocks, class BlockCost, class Extra>
  FL_CODE Warp::Best choose(int modes, BlockCost block_cost, Extra extra) {
    Warp::each(modes * Blocks, [&](int i) { costs_[i] = block_cost(i / Blocks, i % Blocks); });
    return Warp::best(modes, [&](int mode) {
      int cost = extra(mode);
      FL_UNROLL
      for (int i = 0; i < Blocks; ++i) cost += costs_[mode * Blocks + i];
      return cost;
    });
  }

  static FL_CODE bool may_try_8x8(const Args& args) {
    return args.parameters.intra8x8_at_cuts || args.idr ||
           3 * args.counters->length <= args.grid.mb_count();
  }

  /// Intra_8x8 is coded quadrant by quadrant, and given up as soon as it costs more than
  /// Intra_16x16.
  FL_CODE CodedResidual code_luma(const Args& args, const MbPosition& at, const Costs& costs) {
    const Warp::Best best_16x16 = choose<16>(
        Luma::modes,
        [&](int mode, int block) {
          return satd(rows_of(residual_.source, block), [&](int y) {
            return luma_.predict(mode, block_x(block), block_y(block) + y);
          });
        },
        [&](int mode) { return Luma::allows(mode, at) ? 0 : impossible; });

    CodedResidual coded{0, 4 * one_bit};
    int cost = may_try_8x8(args) ? costs.of_bits(6 * one_bit) : impossible;
    for (int quadrant = 0; quadrant < 4 && cost < best_16x16.cost; ++quadrant) {
      cost += code_intra8x8(args.mbs, at, costs, quadrant, coded);
    }
    const bool use_8x8 = cost < best_16x16.cost;
    Warp::each(use_8x8 ? 1 : luma_words, [&](int i) {
      if (!use_8x8)
        store_aligned(residual_.prediction.word(i),
                      luma_.predict(best_16x16.index, i % 4 * 4, i / 4));
      if (i > 0) return;
      mb_.type = use_8x8 ? MbType::intra8x8 : MbType::intra16x16;
      mb_.transform_8x8 = use_8x8;
      if (!use_8x8) mb_.intra_pred_modes[0] = best_16x16.index;
    });
    if (use_8x8) return coded;
    coded = {0, 6 * one_bit};
    coded += residual_.code_luma_with_dc(costs, coding_);
    return coded;
  }

  /// Chooses the mode of one quadrant and codes it. Returns the cost of that mode.
  FL_CODE int code_intra8x8(const Macroblock* mbs, const MbPosition& at, const Costs& costs,
                            int quadrant, CodedResidual& coded) {
    const int left = quadrant % 2 * 8;
    const int top = quadrant / 2 * 8;
    const bool has_left = left > 0 || at.has_left;
    const bool has_top = top > 0 || at.has_top;
    const bool has_top_right = quadrant == 0   ? at.has_top
                               : quadrant == 1 ? at.has_top_right
                                               : quadrant == 2;
    edge_.prepare(
        [&](int x, int y) {
          return top + y < 0    ? luma_.top[left + x + 1]
                 : left + x < 0 ? luma_.left[top + y + 1]
                                : coding_.recon.at[top + y][left + x];
        },
        has_left, has_top, has_top_right);

    const int mpm = most_probable_mode(mbs, at, mb_.intra_pred_modes, quadrant);
    const auto mode_bits = [&](int mode) { return (mode == mpm ? 1 : 4) * one_bit; };
    // A warp tries eight modes at once, so each quadrant leaves out one of two similar ones,
    // though never the MPM.
    constexpr int down_left = Intra8x8Mode::diagonal_down_left;
    constexpr int vertical_left = Intra8x8Mode::vertical_left;
    const int left_out =
        mpm == down_left || (mpm != vertical_left && quadrant % 2 == 1) ? vertical_left : down_left;
    const auto mode_of = [&](int choice) { return choice + (choice >= left_out); };
    Warp::Best best = choose<4>(
        Intra8x8Mode::count - 1,
        [&](int choice, int block) {
          return satd(rows_of(residual_.source, 4 * quadrant + block), [&](int y) {
            return edge_.predict(mode_of(choice), block_x(block), block_y(block) + y);
          });
        },
        [&](int choice) {
          return Edge8x8::allows(mode_of(choice), has_left, has_top)
                     ? costs.of_bits(mode_bits(mode_of(choice)))
                     : impossible;
        });
    best.index = mode_of(best.index);
    Warp::each(16, [&](int i) {
      store_aligned(&residual_.prediction.at[top + i / 2][left + i % 2 * 4],
                    edge_.predict(best.index, i % 2 * 4, i / 2));
      if (i == 0) mb_.intra_pred_modes[quadrant] = best.index;
    });
    coded += residual_.code_luma<8>(4 * quadrant, 1, costs, true, coding_);
    coded.bits += mode_bits(best.index);
    return best.cost;
  }

  FL_CODE CodedResidual code_chroma(const MbPosition& at, const Costs& costs) {
    // intra_chroma_pred_mode numbers DC, horizontal and vertical the other way round from luma.
    const auto chroma_pred_mode_of = [](int mode) { return mode == Luma::plane ? mode : 2 - mode; };
    const Warp::Best best = choose<8>(
        Luma::modes,
        [&](int mode, int block) {
          return satd(rows_of(residual_.source, 16 + block), [&](int y) {
            return chroma_[block / 4].predict(mode, block_x(block % 4), block_y(block % 4) + y);
          });
        },
        [&](int mode) {
          return Luma::allows(mode, at)
                     ? costs.of_bits(std::min(chroma_pred_mode_of(mode), 2) * one_bit)
                     : impossible;
        });
    Warp::each(mb_words - luma_words, [&](int i) {
      store_aligned(residual_.prediction.word(luma_words + i),
                    chroma_[i % 4 / 2].predict(best.index, i % 2 * 4, i / 4));
      if (i == 0) mb_.intra_chroma_pred_mode = chroma_pred_mode_of(best.index);
    });
    return residual_.code_chroma(costs, true, coding_);
  }

  FL_CODE CodedResidual code_pcm() {
    Warp::each(samples_in_mb, [&](int i) {
      const int x = i < 256 ? i % 16 : i % 8 + (i - 256) / 64 * 8;
      const int y = i < 256 ? i / 16 : 16 + i / 8 % 8;
      coding_.levels.values[i] = coding_.recon.at[y][x] = residual_.source.at[y][x];
      if (i > 0) return;
      mb_ = {};
      mb_.type = MbType::pcm;
    });
    // For the contexts of its neighbours, every block of I_PCM counts as coded.
    return {~0U, 8 * samples_in_mb * one_bit};
  }

  ResidualCoder residual_;
  MbCoding coding_;
  Macroblock mb_;
  Luma luma_;
  MbBorder<8> chroma_[2];
  Edge8x8 edge_;
  int costs_[64];
};

}  // namespace fl::h264
