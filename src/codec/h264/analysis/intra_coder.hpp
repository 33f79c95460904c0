#pragma once

#include <algorithm>

#include "codec/common/distortion.hpp"
#include "codec/h264/reconstruction/intra_prediction.hpp"
#include "codec/h264/reconstruction/residual.hpp"

namespace fl::h264 {

/// The types of luma prediction among which an IntraCoder may choose.
enum class IntraTypes : uint8_t { both, only_16x16, only_8x8 };

/// Chooses a macroblock's intra modes by SATD, and codes it. It is for a warp, which makes the
/// public calls in their order.
class IntraCoder {
 public:
  FL_CODE void load_source(const ConstPictureView& source, const MbPosition& at) {
    load_mb(source, at.x, at.y, residual_.source);
    Warp::once([&] { mb_ = {}; });
  }

  /// Intra_8x8 is coded quadrant by quadrant, and given up as soon as it costs more than
  /// Intra_16x16. Without `mbs`, the neighbours are taken to be inter macroblocks.
  FL_CODE CodedResidual code_luma(ConstPlaneView unfiltered, const Macroblock* mbs,
                                  const MbPosition& at, const Costs& costs, IntraTypes types) {
    Warp::each(luma_.tasks, [&](int i) {
      luma_.fetch(unfiltered, at, i);
      if (i < NeighbourModes::tasks && types != IntraTypes::only_16x16)
        neighbour_modes_.fetch(mbs, at, i);
    });
    const Warp::Best best_16x16 =
        types == IntraTypes::only_8x8 ? Warp::Best{0, impossible} : choose_16x16(at);
    CodedResidual coded{0, header_bits_8x8};
    // On a flat surface it seldom wins, and still less often beats an inter coding as well.
    const bool flat = best_16x16.cost < costs.of_bits((mbs ? 70 : 140) * one_bit);
    int cost =
        types == IntraTypes::only_16x16 || flat ? impossible : costs.of_bits(handicap_of_8x8);
    FL_NO_UNROLL
    for (int quadrant = 0; quadrant < 4 && cost < best_16x16.cost; ++quadrant) {
      cost += code_intra8x8(at, costs, quadrant, coded);
    }
    if (cost < best_16x16.cost) {
      Warp::once([&] {
        mb_.type = MbType::intra8x8;
        mb_.transform_8x8 = true;
      });
      return coded;
    }
    Warp::each(16, [&](int block) {
      set_prediction(block, predictions_[16 * best_16x16.index + block]);
      if (block > 0) return;
      mb_.type = MbType::intra16x16;
      mb_.intra_pred_modes[0] = best_16x16.index;
    });
    coded = {0, header_bits_16x16};
    coded += residual_.code_luma_with_dc(costs, coding_);
    return coded;
  }

  FL_CODE CodedResidual code_chroma(ConstPlaneView cb, ConstPlaneView cr, const MbPosition& at,
                                    const Costs& costs) {
    Warp::each(2 * chroma_[0].tasks,
               [&](int i) { chroma_[i % 2].fetch(i % 2 == 0 ? cb : cr, at, i / 2); });
    const auto predict = [&](int mode, int block) {
      return predictions_[8 * mode + block] =
                 chroma_[block / 4].predict(at, mode, block_x(block % 4), block_y(block % 4));
    };
    // intra_chroma_pred_mode numbers DC, horizontal and vertical the other way round from luma.
    const auto chroma_pred_mode_of = [](int mode) {
      return mode == WholeMode::plane ? mode : 2 - mode;
    };
    const Warp::Best best = choose<8>(16, WholeMode::count, predict, [&](int mode) {
      const int cost = costs.of_bits(std::min(chroma_pred_mode_of(mode), 2) * one_bit);
      return WholeMode::allowed(mode, at) ? cost : impossible;
    });
    Warp::each(8, [&](int block) {
      set_prediction(16 + block, predictions_[8 * best.index + block]);
      if (block == 0) mb_.intra_chroma_pred_mode = chroma_pred_mode_of(best.index);
    });
    return residual_.code_chroma(costs, true, coding_);
  }

  /// In place of code_chroma(), if another coder has done that.
  FL_CODE void take_chroma(const IntraCoder& other) {
    Warp::each(mb_words - luma_words, [&](int i) {
      const int word = luma_words + i;
      store_aligned(coding_.recon.word(word), load_aligned(other.coding_.recon.word(word)));
      copy_four(&other.coding_.levels.values[4 * word], &coding_.levels.values[4 * word]);
      if (i == 0) mb_.intra_chroma_pred_mode = other.mb_.intra_chroma_pred_mode;
    });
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

  FL_CODE const Macroblock& mb() const { return mb_; }  ///< Without its `cbf`.
  FL_CODE const MbCoding& coding() const { return coding_; }
  FL_CODE int ssd_of(int words) const { return ssd(residual_.source, coding_.recon, words); }

 private:
  static constexpr int header_bits_8x8 = 4 * one_bit;
  static constexpr int header_bits_16x16 = 6 * one_bit;
  /// The SATD does not see what the DC transform saves Intra_16x16.
  static constexpr int handicap_of_8x8 = 12 * one_bit;

  /// `predict(mode, block)` gives the rows of each of the blocks from `first` on; `extra(mode)`
  /// completes a mode's cost.
  template <int Blocks, class Predict, class Extra>
  FL_CODE Warp::Best choose(int first, int modes, Predict predict, Extra extra) {
    Warp::each(modes * Blocks, [&](int i) {
      const BlockRows rows = predict(i / Blocks, i % Blocks);
      costs_[i] =
          satd(rows_of(residual_.source, first + i % Blocks), [&](int y) { return rows[y]; });
    });
    return Warp::best(modes, [&](int mode) {
      int cost = extra(mode);
      FL_UNROLL
      for (int i = 0; i < Blocks; ++i) cost += costs_[mode * Blocks + i];
      return cost;
    });
  }

  FL_CODE void set_prediction(int block, BlockRows rows) {
    FL_UNROLL
    for (int y = 0; y < 4; ++y)
      store_aligned(&residual_.prediction.at[block_y(block) + y][block_x(block)], rows[y]);
  }

  FL_CODE Warp::Best choose_16x16(const MbPosition& at) {
    return choose<16>(
        0, WholeMode::count,
        [&](int mode, int block) {
          return predictions_[16 * mode + block] =
                     luma_.predict(at, mode, block_x(block), block_y(block));
        },
        [&](int mode) { return WholeMode::allowed(mode, at) ? 0 : impossible; });
  }

  /// Chooses the mode of one quadrant and codes it. Returns the cost of that mode.
  FL_CODE int code_intra8x8(const MbPosition& at, const Costs& costs, int quadrant,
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
          x += left;
          y += top;
          return *(y < 0 ? (x < 0 ? &luma_.corner : &luma_.top[x])
                         : (x < 0 ? &luma_.left[y] : &coding_.recon.at[y][x]));
        },
        has_left, has_top, has_top_right);

    const int mpm = neighbour_modes_.most_probable(mb_.intra_pred_modes, quadrant);
    const auto mode_bits = [&](int mode) { return (mode == mpm ? 1 : 4) * one_bit; };
    // A warp tries eight modes at once, so each quadrant leaves out one of two similar ones,
    // though never the MPM.
    constexpr int down_left = Intra8x8Mode::diagonal_down_left;
    constexpr int vertical_left = Intra8x8Mode::vertical_left;
    const int left_out =
        mpm == down_left || (mpm != vertical_left && quadrant % 2 == 1) ? vertical_left : down_left;
    const auto mode_of = [&](int choice) { return choice + (choice >= left_out); };
    Warp::Best best = choose<4>(
        4 * quadrant, Intra8x8Mode::count - 1,
        [&](int choice, int block) {
          BlockRows rows{};
          FL_UNROLL
          for (int y = 0; y < 4; ++y)
            rows[y] = edge_.predict(mode_of(choice), block_x(block), block_y(block) + y);
          return rows;
        },
        [&](int choice) {
          return Edge8x8::allows(mode_of(choice), has_left, has_top)
                     ? costs.of_bits(mode_bits(mode_of(choice))) * 7 / 4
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

  ResidualCoder residual_;
  MbCoding coding_;
  Macroblock mb_;
  MbBorder<16> luma_;
  MbBorder<8> chroma_[2];
  Edge8x8 edge_;
  NeighbourModes neighbour_modes_;
  BlockRows predictions_[16 * WholeMode::count];  ///< For each WholeMode, each block.
  alignas(16) int costs_[64];
};

}  // namespace fl::h264
