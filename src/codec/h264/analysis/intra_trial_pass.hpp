#pragma once

#include "codec/h264/analysis/intra_coder.hpp"
#include "codec/h264/analysis/mv_field.hpp"
#include "codec/h264/analysis/standing.hpp"

namespace fl::h264 {

/// Finds by RDO what the macroblocks of a P picture would gain by becoming intra. All are tried at
/// once, each from its neighbours' inter reconstruction, which is near to what they will end as. So
/// only those that ChooseIntra takes have to wait for each other.
class TryIntra {
 public:
  struct Args {
    MbGrid grid;
    ConstSliceMap slices;
    Parameters parameters;
    PictureCosts costs;
    ConstPictureView source;
    ConstPictureView unfiltered;
    const Macroblock* mbs;
    const IntraWish* wishes;
    const Standing* standings;
    IntraOffer* offers;
    Standing* intra_standings;  ///< Only where there is an offer.
  };
  static constexpr int threads = 32;
  static int count(const Args& args) { return args.grid.mb_count(); }

  FL_CODE void run(const Args& args, int item) {
    const int gain = args.wishes[item] == IntraWish::none ? 0 : gain_of(args, item);
    Warp::once([&] {
      args.offers[item] =
          gain > 0 ? IntraOffer{static_cast<uint8_t>(gain), coder_.mb().type} : IntraOffer{};
    });
  }

 private:
  FL_CODE int gain_of(const Args& args, int index) {
    constexpr int prefix_bits = one_bit;  // For saying that it is intra.
    const MbPosition at(args.grid, args.slices, index);
    const Costs costs = args.costs.at(index);
    const bool needed = args.wishes[index] == IntraWish::needed;
    coder_.load_source(args.source, at);
    field_.load(args.mbs, args.grid, args.slices, at);
    // What the dependants would lose counts for less than half, as SettleMvs will mend much of it.
    const int mv_bits_saved = Warp::sum(2 * MvField::members, [&](int i) {
      const bool inter = i < MvField::members;
      const int member = i % MvField::members;
      const int bits = field_.bits_of(member, inter ? field_.own() : MvField::intra()) *
                       (member == 0 ? 8 : 3) / 8;
      return inter ? bits : -bits;
    });
    const Standing inter = args.standings[index];
    const auto gain_after = [&](int ssd, int bits) {
      return costs.rd_cost(inter.ssd - ssd, inter.bits + mv_bits_saved - bits - prefix_bits);
    };

    CodedResidual coded =
        coder_.code_luma(args.unfiltered[0], nullptr, at, costs,
                         args.parameters.intra8x8_in_p ? IntraTypes::both : IntraTypes::only_16x16);
    if (!needed && gain_after(coder_.ssd_of(luma_words), coded.bits) <= 0) return 0;
    coded += coder_.code_chroma(args.unfiltered[1], args.unfiltered[2], at, costs);
    const Standing standing{coder_.ssd_of(mb_words), coded.bits + prefix_bits};
    Warp::once([&] { args.intra_standings[index] = standing; });
    const int64_t gain = gain_after(standing.ssd, coded.bits);
    return needed     ? IntraOffer::irresistible
           : gain < 0 ? 0
                      : std::min(costs.in_half_bits(gain) + 1, int{IntraOffer::irresistible});
  }

  IntraCoder coder_;
  MvField field_;
};

}  // namespace fl::h264
