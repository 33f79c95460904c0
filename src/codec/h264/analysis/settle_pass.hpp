#pragma once

#include "codec/h264/analysis/mv_field.hpp"
#include "codec/h264/analysis/standing.hpp"
#include "codec/h264/analysis/sweep.hpp"
#include "codec/h264/parameters.hpp"
#include "codec/h264/reconstruction/inter_prediction.hpp"
#include "codec/h264/reconstruction/residual.hpp"

namespace fl::h264 {

/// One phase of a sweep that mends what deciding many macroblocks at once has spoilt. A macroblock
/// that chose P_Skip must send an mvd after all if a neighbour then changed its mv or became intra.
/// Now that all are decided, the bits of each mv are known, also those that it costs its
/// dependants. So each macroblock tries, without a residual, the mvs that would save some.
class SettleMvs {
 public:
  struct Args {
    SweepPhase phase;
    MbGrid grid;
    ConstSliceMap slices;
    Parameters parameters;
    PictureCosts costs;
    ConstPictureView source;
    ReferencePicture reference;
    Macroblock* mbs;
    CodedMbStore coded;
    Standing* standings;
    uint8_t* reconstructed;
  };
  static constexpr int threads = 32;
  static int count(const Args& args) { return SweepPhase::items(args.grid); }

  FL_CODE void run(const Args& args, int item) {
    args.phase.visit(args.grid, args.slices, item, [&](const MbPosition& at) {
      if (may_gain(args, at)) settle(args, at);
    });
  }

 private:
  /// Number 0 is the macroblock as it is, and the field's candidates follow.
  static constexpr int max_choices = 1 + MvField::candidates;
  static_assert(Parameters::max_settling_candidates == MvField::candidates);

  /// Not if its residual is large, or if it lies in a patch that moves as one.
  static FL_CODE bool may_gain(const Args& args, const MbPosition& at) {
    constexpr int small_residual = 40 * one_bit;
    const Macroblock& mb = args.mbs[at.index];
    if (!mb.is_bare())
      return (mb.is_intra() || mb.type == MbType::p16x16) &&
             args.standings[at.index].bits < small_residual;
    return Warp::sum(6, [&](int i) {
             using XPlusOne = ImmediateTable<4, 0, 1, 2, 2, 1, 0>;
             using YPlusOne = ImmediateTable<4, 1, 0, 0, 1, 2, 2>;
             const Macroblock& near = args.mbs[args.grid.index(
                 clamp(at.x + XPlusOne::at(i) - 1, 0, args.grid.mb_width - 1),
                 clamp(at.y + YPlusOne::at(i) - 1, 0, args.grid.mb_height - 1))];
             const bool differs = near.mvs[0] != mb.mvs[0];
             return near.is_intra() || differs;
           }) > 1;
  }

  FL_CODE void settle(const Args& args, const MbPosition& at) {
    const bool bare = args.mbs[at.index].is_bare();
    const Standing standing = args.standings[at.index];
    const int candidates = bare ? args.parameters.settling_candidates : 1;
    weigh_choices(args, at);
    uint32_t hopeful = Warp::sum(candidates, [&](int i) {
      uint32_t equal = 0;
      FL_UNROLL
      for (int k = 1; k < max_choices; ++k) equal |= mvs_[k] == mvs_[1 + i] ? 1U << k : 0;
      const bool worth = !bare | (bits_of(1 + i) < bits_of(0));
      return equal & -equal & worth << (1 + i);
    });
    if (hopeful == 0) return;

    const Costs costs = args.costs.at(at.index);
    int64_t least = costs.rd_cost(standing.ssd, standing.bits + bits_of(0));
    load_mb(args.source, at.x, at.y, source_);
    for (; hopeful != 0; hopeful &= hopeful - 1) {
      const Mv mv = mvs_[lowest_bit(hopeful)];
      predict_inter(
          args.grid, args.reference, at.x, at.y, [&](int) { return mv; }, prediction_);
      const int error = ssd(source_, prediction_, mb_words);
      const int64_t cost = costs.rd_cost(error, bits_of(lowest_bit(hopeful)));
      if (cost >= least) continue;
      least = cost;
      args.coded.commit_bare(at, prediction_);
      Warp::once([&] {
        Macroblock mb{};
        for (Mv& own : mb.mvs) own = mv;
        args.mbs[at.index] = mb;
        args.standings[at.index] = {error, 0};
        args.reconstructed[at.index] = 1;
      });
    }
  }

  /// The dependants' bits count for three quarters, as they may yet follow.
  FL_CODE void weigh_choices(const Args& args, const MbPosition& at) {
    field_.load(args.mbs, args.grid, args.slices, at);
    const MvRange range(args.grid, at.x, at.y);
    Warp::each(MvField::members * max_choices, [&](int i) {
      const int choice = i / MvField::members;
      const int member = i % MvField::members;
      const Mv candidate = range.clamped(field_.candidate(std::max(choice - 1, 0)));
      const MvField::Cell own = choice == 0 ? field_.own() : MvField::bare(candidate);
      bits_[choice][member] = field_.bits_of(member, own) * (member == 0 ? 4 : 3) >> 2;
      if (member == 0) mvs_[choice] = own.mv;
    });
  }

  FL_CODE int bits_of(int choice) const {
    return bits_[choice][0] + bits_[choice][1] + bits_[choice][2] + bits_[choice][3];
  }

  MvField field_;
  MbSamples source_;
  MbSamples prediction_;
  alignas(16) Mv mvs_[max_choices];
  alignas(16) int bits_[max_choices][MvField::members];
};

}  // namespace fl::h264
