#pragma once

#include "codec/h264/reconstruction/intra_prediction.hpp"
#include "codec/h264/reconstruction/residual.hpp"

namespace fl::h264 {

/// Lists the intra macroblocks along diagonals, so that each comes after those it is predicted
/// from.
struct QueueIntra {
  static constexpr int threads = 1024;
  static constexpr int most_diagonals = 2048;
  static int count(const Job& /*job*/) { return 1; }

  int starts[most_diagonals];

  FL_CODE void run(const Job& job, int /*item*/) {
    using Block = Team<threads>;
    const int diagonals = job.mb_width + 2 * job.mb_height;
    const auto each_intra = [&](auto task) {
      Block::each(job.mb_count(), [&](int i) {
        if (job.reconstructed[i]) return;
        const int y = i / job.mb_width;
        task(i, starts[i % job.mb_width + 2 * (y - job.slice_tops[y])]);
      });
    };
    Block::each(diagonals, [&](int i) { starts[i] = 0; });
    each_intra([](int, int& length) { atomic_add(length, 1); });
    Block::once([&] {
      int total = 0;
      for (int i = 0; i < diagonals; ++i) starts[i] = (total += starts[i]) - starts[i];
      job.intra_queue[0] = total;
      job.intra_queue[1] = 0;
    });
    each_intra([&](int i, int& next) { job.intra_queue[2 + atomic_add(next, 1)] = i; });
  }
};

/// Chooses modes for the queued macroblocks and codes them. A warp waits only for macroblocks that
/// were taken before its own, and so by warps that are running: it cannot hang on a small or busy
/// GPU.
class CodeIntra {
 public:
  static constexpr int threads = 32;
  /// In a key picture each row is one chain. More warps than chains would only wait, and keep other
  /// encoders off the GPU.
  static int count(const Job& job) {
    return job.key ? job.mb_height : std::min(6 * job.mb_height, 1024);
  }

  FL_CODE void run(const Job& job, int /*item*/) {
    const Costs costs(job, job.decision->rc_qp);
    while (true) {
      const int ticket = Warp::sum(1, [&](int) { return atomic_add(job.intra_queue[1], 1); });
      if (ticket >= job.intra_queue[0]) return;
      const MbPosition at(job, job.intra_queue[2 + ticket]);
      load_source(job, at.x, at.y, residual_.source);
      Warp::each(4, [&](int i) {
        const int offsets[4] = {-1, -job.mb_width - 1, -job.mb_width, -job.mb_width + 1};
        const bool available[4] = {at.has_left, at.has_left && at.has_top, at.has_top,
                                   at.has_top_right};
        if (available[i]) await(job.reconstructed[at.index + offsets[i]]);
      });
      code(job, at, costs);
      announce(job.reconstructed[at.index]);
    }
  }

 private:
  using Luma = MbBorder<16>;

  FL_CODE void code(const Job& job, const MbPosition& at, const Costs& costs) {
    Warp::each(25, [&](int i) {
      luma_.fetch(job.unfiltered[0], at, i);
      chroma_[0].fetch(job.unfiltered[1], at, i);
      chroma_[1].fetch(job.unfiltered[2], at, i);
      if (i == 0) mb_ = {};
    });
    Warp::each(12, [&](int i) { i < 4 ? luma_.derive(at, i) : chroma_[i / 8].derive(at, i % 4); });

    CodedResidual coded = code_luma(job, at, costs);
    coded += code_chroma(at, costs);
    if (coded.bits > mb_bit_limit(job)) coded = code_pcm();
    commit(job, at, coding_.recon, coding_.levels, coded);
    Warp::once([&] {
      mb_.cbf = coded.cbf;
      job.blocks[at.index] = mb_;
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

  static FL_CODE bool may_try_8x8(const Job& job) {
    return job.parameters.intra8x8_at_cuts || job.key || 3 * job.intra_queue[0] <= job.mb_count();
  }

  FL_CODE CodedResidual code_luma(const Job& job, const MbPosition& at, const Costs& costs) {
    const Warp::Best best_16x16 = choose<16>(
        Luma::modes,
        [&](int mode, int block) {
          return satd(rows_of(residual_.source, block), [&](int y) {
            return luma_.predict(mode, block_x(block), block_y(block) + y);
          });
        },
        [&](int mode) { return Luma::allows(mode, at) ? 0 : impossible; });

    CodedResidual coded{0, 4 * one_bit};
    int cost = may_try_8x8(job) ? costs.of_bits(6 * one_bit) : impossible;
    for (int quadrant = 0; quadrant < 4 && cost < best_16x16.cost; ++quadrant) {
      cost += code_intra8x8(job, at, costs, quadrant, coded);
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

  /// Returns the cost of the mode that it chose.
  FL_CODE int code_intra8x8(const Job& job, const MbPosition& at, const Costs& costs, int quadrant,
                            CodedResidual& coded) {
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

    const int mpm = most_probable_mode(job, at, mb_.intra_pred_modes, quadrant);
    const auto mode_bits = [&](int mode) { return (mode == mpm ? 1 : 4) * one_bit; };
    // A warp tries eight modes at once, so each quadrant leaves out one of two similar ones.
    const int left_out = mpm == 3 || (mpm != 7 && quadrant % 2 == 1) ? 7 : 3;
    const auto mode_of = [&](int choice) { return choice + (choice >= left_out); };
    Warp::Best best = choose<4>(
        intra8x8_modes - 1,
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
    return {~0U, 8 * samples_in_mb * one_bit};  // Its neighbours take every block for coded.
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
