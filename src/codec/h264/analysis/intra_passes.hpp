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
    const int diagonals = job.across + 2 * job.down;
    const auto each_intra = [&](auto task) {
      Block::each(job.macroblocks(), [&](int i) {
        if (job.reconstructed[i]) return;
        const int y = i / job.across;
        task(i, starts[i % job.across + 2 * (y - job.slice_tops[y])]);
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
  static int count(const Job& job) { return job.key ? job.down : std::min(6 * job.down, 1024); }

  FL_CODE void run(const Job& job, int /*item*/) {
    const Costs costs(job, job.decision->level);
    while (true) {
      const int turn = Warp::sum(1, [&](int) { return atomic_add(job.intra_queue[1], 1); });
      if (turn >= job.intra_queue[0]) return;
      const Position at(job, job.intra_queue[2 + turn]);
      load_source(job, at.x, at.y, residual_.source);
      Warp::each(4, [&](int i) {
        const int offsets[4] = {-1, -job.across - 1, -job.across, -job.across + 1};
        const bool there[4] = {at.has_left, at.has_left && at.has_top, at.has_top,
                               at.has_top_right};
        if (there[i]) await(job.reconstructed[at.index + offsets[i]]);
      });
      code(job, at, costs);
      announce(job.reconstructed[at.index]);
    }
  }

 private:
  using Luma = Border<16>;

  FL_CODE void code(const Job& job, const Position& at, const Costs& costs) {
    Warp::each(25, [&](int i) {
      luma_.fetch(job.unfiltered[0], at, i);
      chroma_[0].fetch(job.unfiltered[1], at, i);
      chroma_[1].fetch(job.unfiltered[2], at, i);
      if (i == 0) block_ = {};
    });
    Warp::each(12, [&](int i) { i < 4 ? luma_.derive(at, i) : chroma_[i / 8].derive(at, i % 4); });

    Spent spent = code_luma(job, at, costs);
    spent += code_chroma(at, costs);
    if (spent.bits > macroblock_bit_limit(job)) spent = code_raw();
    commit(job, at, coding_.result, coding_.levels, spent);
    Warp::once([&] {
      block_.coded = spent.coded;
      job.blocks[at.index] = block_;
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

  static FL_CODE bool may_split(const Job& job) {
    return job.parameters.intra8x8_at_cuts || job.key ||
           3 * job.intra_queue[0] <= job.macroblocks();
  }

  FL_CODE Spent code_luma(const Job& job, const Position& at, const Costs& costs) {
    const Warp::Best whole = choose<16>(
        Luma::modes,
        [&](int mode, int block) {
          return satd(rows_of(residual_.source, block), [&](int y) {
            return luma_.predict(mode, block_x(block), block_y(block) + y);
          });
        },
        [&](int mode) { return Luma::allows(mode, at) ? 0 : impossible; });

    Spent spent{0, 4 * one_bit};
    int cost = may_split(job) ? costs.of_bits(6 * one_bit) : impossible;
    for (int quadrant = 0; quadrant < 4 && cost < whole.cost; ++quadrant) {
      cost += code_quadrant(job, at, costs, quadrant, spent);
    }
    const bool split = cost < whole.cost;
    Warp::each(split ? 1 : luma_words, [&](int i) {
      if (!split)
        store_aligned(residual_.prediction.word(i), luma_.predict(whole.index, i % 4 * 4, i / 4));
      if (i > 0) return;
      block_.type = split ? Type::intra8x8 : Type::intra16x16;
      block_.transform8x8 = split;
      if (!split) block_.luma_modes[0] = whole.index;
    });
    if (split) return spent;
    spent = {0, 6 * one_bit};
    spent += residual_.code_luma_with_dc(costs, coding_);
    return spent;
  }

  /// Returns the cost of the mode that it chose.
  FL_CODE int code_quadrant(const Job& job, const Position& at, const Costs& costs, int quadrant,
                            Spent& spent) {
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
                                : coding_.result.at[top + y][left + x];
        },
        has_left, has_top, has_top_right);

    const int likeliest = likeliest_mode(job, at, block_.luma_modes, quadrant);
    const auto mode_bits = [&](int mode) { return (mode == likeliest ? 1 : 4) * one_bit; };
    // A warp tries eight modes at once, so each quadrant leaves out one of two similar ones.
    const int left_out = likeliest == 3 || (likeliest != 7 && quadrant % 2 == 1) ? 7 : 3;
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
      if (i == 0) block_.luma_modes[quadrant] = best.index;
    });
    spent += residual_.code_luma<8>(4 * quadrant, 1, costs, true, coding_);
    spent.bits += mode_bits(best.index);
    return best.cost;
  }

  FL_CODE Spent code_chroma(const Position& at, const Costs& costs) {
    const auto syntax_of = [](int mode) { return mode == Luma::plane ? mode : 2 - mode; };
    const Warp::Best best = choose<8>(
        Luma::modes,
        [&](int mode, int block) {
          return satd(rows_of(residual_.source, 16 + block), [&](int y) {
            return chroma_[block / 4].predict(mode, block_x(block % 4), block_y(block % 4) + y);
          });
        },
        [&](int mode) {
          return Luma::allows(mode, at) ? costs.of_bits(std::min(syntax_of(mode), 2) * one_bit)
                                        : impossible;
        });
    Warp::each(tile_words - luma_words, [&](int i) {
      store_aligned(residual_.prediction.word(luma_words + i),
                    chroma_[i % 4 / 2].predict(best.index, i % 2 * 4, i / 4));
      if (i == 0) block_.chroma_mode = syntax_of(best.index);
    });
    return residual_.code_chroma(costs, true, coding_);
  }

  FL_CODE Spent code_raw() {
    Warp::each(samples_in_macroblock, [&](int i) {
      const int x = i < 256 ? i % 16 : i % 8 + (i - 256) / 64 * 8;
      const int y = i < 256 ? i / 16 : 16 + i / 8 % 8;
      coding_.levels.values[i] = coding_.result.at[y][x] = residual_.source.at[y][x];
      if (i > 0) return;
      block_ = {};
      block_.type = Type::pcm;
    });
    return {~0U,
            8 * samples_in_macroblock * one_bit};  // Its neighbours take every block for coded.
  }

  Residual residual_;
  Coding coding_;
  Macroblock block_;
  Luma luma_;
  Border<8> chroma_[2];
  Edge8x8 edge_;
  int costs_[64];
};

}  // namespace fl::h264
