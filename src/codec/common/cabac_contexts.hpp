#pragma once

#include "codec/h264/entropy/cabac_tables.hpp"

/// The first of CABAC's three steps: each bin's probability (9.3.3.2.1.1). It follows from the
/// earlier bins of the same context alone, so contexts can be followed side by side.
namespace fl::h264 {

/// A bin and its context.
using Token = uint16_t;

/// These stand where a context would. The second is end_of_slice_flag or the like with a value of
/// 0; one of 1 ends the arithmetic code, and is no token.
inline constexpr int ctx_bypass = context_count;
inline constexpr int ctx_terminate = context_count + 1;

constexpr Token make_token(int ctx_idx, bool bin) {
  return static_cast<Token>(ctx_idx << 1 | static_cast<int>(bin));
}

/// A bin and its probability: twice pStateIdx, plus one if it has the less likely value.
using ModelledBin = uint8_t;

/// Beyond the states that adapt. For both, the likely value is 0.
inline constexpr int terminating_state = 63;
inline constexpr int bypass_state = 64;

/// The probability models of one slice. A model is twice pStateIdx plus valMPS.
class CabacContexts {
 public:
  /// 9.3.1.1.
  FL_CODE void start(bool intra, int qp) {
    Warp::each(sizeof context_inits / sizeof context_inits[0], [&](int i) {
      const ContextInit from = context_inits[i];
      const int m = intra ? from.intra_m : from.inter_m;
      const int pre_ctx_state =
          clamp((m * qp >> 4) + (intra ? from.intra_n : from.inter_n), 1, 126);
      models_[from.ctx_idx] =
          pre_ctx_state <= 63 ? 2 * (63 - pre_ctx_state) : 2 * (pre_ctx_state - 64) + 1;
    });
    Warp::each(2 * model_count,
               [&](int i) { transitions_[i / 2][i % 2] = transition(i / 2, i % 2); });
    Warp::each(contexts, [&](int i) {
      users_[i] = 0;
      if (i >= context_count) models_[i] = 2 * (i == ctx_bypass ? bypass_state : terminating_state);
    });
  }

  /// It takes 32 tokens at a time. Each replays those before it that share its context.
  /// `modelled` is written up to the next multiple of 32.
  FL_CODE void model_bins(const Token* tokens, int count, ModelledBin* modelled) {
    for (int first = 0; first < count; first += 32) {
      const uint32_t bins = Warp::sum(32, [&](int i) {
        const Token own = first + i < count ? tokens[first + i] : make_token(ctx_bypass, false);
        found_[i] = {static_cast<uint16_t>(own >> 1), models_[own >> 1]};
        if (own >> 1 < context_count) atomic_or(users_[own >> 1], 1U << i);
        return (own & 1U) << i;
      });
      Warp::each(32, [&](int i) {
        auto [ctx_idx, model] = found_[i];
        const uint32_t users = users_[ctx_idx];
        FL_NO_UNROLL
        for (uint32_t earlier = users & ~(~0U << i); earlier != 0; earlier &= earlier - 1)
          model = transitions_[model][(earlier & -earlier & bins) != 0];
        const uint32_t bin = bins >> i & 1;
        modelled[first + i] = static_cast<ModelledBin>(model ^ bin);
        if (users >> i == 1) models_[ctx_idx] = transitions_[model][bin];
      });
      Warp::each(32, [&](int i) { users_[found_[i].ctx_idx] = 0; });
    }
  }

 private:
  static constexpr int contexts = context_count + 2;
  static constexpr int model_count = 2 * (bypass_state + 1);

  struct alignas(4) Found {
    uint16_t ctx_idx;
    uint16_t model;
  };

  /// Table 9-45.
  static FL_CODE int transition(int model, int bin) {
    const int p_state_idx = model / 2;
    const int val_mps = model % 2;
    if (p_state_idx >= terminating_state) return model;
    return bin == val_mps ? 2 * std::min(p_state_idx + 1, terminating_state - 1) + val_mps
                          : 2 * trans_idx_lps[p_state_idx] + (val_mps ^ (p_state_idx == 0));
  }

  uint32_t users_[contexts];  ///< A bit for each of the 32 tokens.
  uint8_t models_[contexts];
  uint8_t transitions_[model_count][2];
  Found found_[32];
};

}  // namespace fl::h264
