#pragma once

#include "codec/h264/entropy/cabac_tables.hpp"

/// The first of CABAC's three steps: each bin's probability (9.3.3.2.1.1). It follows from the
/// earlier bins of the same context alone, so contexts can be followed side by side.
namespace fl::h264 {

/// A bin and its context.
using Token = uint16_t;

/// These stand where a context would. The second is end_of_slice_flag or the like with a value of
/// 0; one of 1 ends the arithmetic code, and is no token.
inline constexpr int bypass_bin = context_count;
inline constexpr int not_the_end = context_count + 1;

constexpr Token make_token(int context, bool bin) {
  return static_cast<Token>(context << 1 | static_cast<int>(bin));
}

/// A bin and its probability: twice pStateIdx, plus one if it has the less likely value.
using RatedBin = uint8_t;

/// Beyond the states that adapt. For both, the likely value is 0.
inline constexpr int terminating_state = 63;
inline constexpr int bypass_state = 64;

/// The probability models of one slice. A model is twice pStateIdx plus valMPS.
class Contexts {
 public:
  /// 9.3.1.1.
  FL_CODE void start(bool intra, int qp) {
    Warp::each(sizeof context_starts / sizeof context_starts[0], [&](int i) {
      const ContextStart from = context_starts[i];
      const int slope = intra ? from.intra_slope : from.inter_slope;
      const int level =
          clamp((slope * qp >> 4) + (intra ? from.intra_offset : from.inter_offset), 1, 126);
      models_[from.context] = level <= 63 ? 2 * (63 - level) : 2 * (level - 64) + 1;
    });
    Warp::each(2 * model_count,
               [&](int i) { successors_[i / 2][i % 2] = successor(i / 2, i % 2); });
    Warp::each(contexts, [&](int i) {
      users_[i] = 0;
      if (i >= context_count) models_[i] = 2 * (i == bypass_bin ? bypass_state : terminating_state);
    });
  }

  /// It takes 32 tokens at a time. Each replays those before it that share its context.
  /// `rated` is written up to the next multiple of 32.
  FL_CODE void follow(const Token* tokens, int count, RatedBin* rated) {
    for (int first = 0; first < count; first += 32) {
      const uint32_t bins = Warp::sum(32, [&](int i) {
        const Token own = first + i < count ? tokens[first + i] : make_token(bypass_bin, false);
        found_[i] = {static_cast<uint16_t>(own >> 1), models_[own >> 1]};
        if (own >> 1 < context_count) atomic_or(users_[own >> 1], 1U << i);
        return (own & 1U) << i;
      });
      Warp::each(32, [&](int i) {
        auto [context, model] = found_[i];
        const uint32_t users = users_[context];
        FL_NO_UNROLL
        for (uint32_t earlier = users & ~(~0U << i); earlier != 0; earlier &= earlier - 1)
          model = successors_[model][(earlier & -earlier & bins) != 0];
        const uint32_t bin = bins >> i & 1;
        rated[first + i] = static_cast<RatedBin>(model ^ bin);
        if (users >> i == 1) models_[context] = successors_[model][bin];
      });
      Warp::each(32, [&](int i) { users_[found_[i].context] = 0; });
    }
  }

 private:
  static constexpr int contexts = context_count + 2;
  static constexpr int model_count = 2 * (bypass_state + 1);

  struct alignas(4) Found {
    uint16_t context;
    uint16_t model;
  };

  /// Table 9-45.
  static FL_CODE int successor(int model, int bin) {
    const int state = model / 2;
    const int likely = model % 2;
    if (state >= terminating_state) return model;
    return bin == likely ? 2 * std::min(state + 1, terminating_state - 1) + likely
                         : 2 * states_after_surprise[state] + (likely ^ (state == 0));
  }

  uint32_t users_[contexts];  ///< A bit for each of the 32 tokens.
  uint8_t models_[contexts];
  uint8_t successors_[model_count][2];
  Found found_[32];
};

}  // namespace fl::h264
