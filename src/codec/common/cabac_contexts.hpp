#pragma once

#include <algorithm>

#include "codec/common/cabac_engine.hpp"

/// The first of CABAC's three steps: finding each bin's probability (9.3.3.2.1.1). That depends
/// only on the earlier bins of the same context, so different contexts can be updated in parallel.
namespace fl::codec {

/// A bin and its ctxIdx.
using Token = uint16_t;

constexpr Token make_token(int ctx_idx, bool bin) {
  return static_cast<Token>(ctx_idx << 1 | static_cast<int>(bin));
}

/// The values m and n from which a context's first state is derived (9.3.1.1).
struct ContextSeed {
  int ctx_idx;
  int m;
  int n;
};

/// The probability models of one slice, for a warp. A model is twice pStateIdx plus valMPS.
template <int ContextCount>
class CabacContexts {
 public:
  /// These stand where a ctxIdx would. The second is for end_of_slice_flag and the like with a
  /// value of 0. A value of 1 ends the arithmetic code, and is no token: see CabacWriter::finish().
  static constexpr int ctx_bypass = ContextCount;
  static constexpr int ctx_terminate = ContextCount + 1;

  /// 9.3.1.1. `seed_of(i)` gives a ContextSeed for each of the `used` contexts that will occur.
  template <class Seeds>
  FL_CODE void start(int slice_qp, int used, Seeds seed_of) {
    Warp::each(used, [&](int i) {
      const ContextSeed seed = seed_of(i);
      const int pre_ctx_state = clamp((seed.m * slice_qp >> 4) + seed.n, 1, 126);
      models_[seed.ctx_idx] =
          pre_ctx_state <= 63 ? 2 * (63 - pre_ctx_state) : 2 * (pre_ctx_state - 64) + 1;
    });
    Warp::each(2 * model_count,
               [&](int i) { transitions_[i / 2][i % 2] = transition(i / 2, i % 2); });
    Warp::each(contexts, [&](int i) {
      users_[i] = 0;
      if (i >= ContextCount) models_[i] = 2 * (i == ctx_bypass ? bypass_state : terminating_state);
    });
  }

  /// Takes 32 tokens at a time. Each finds its model by replaying the earlier ones of the 32 that
  /// share its context, and the last user of a context stores the new model.
  /// `modelled` is written up to the next multiple of 32.
  FL_CODE void model_bins(const Token* tokens, int count, ModelledBin* modelled) {
    for (int first = 0; first < count; first += 32) {
      const uint32_t bins = Warp::sum(32, [&](int i) {
        const Token own = first + i < count ? tokens[first + i] : make_token(ctx_bypass, false);
        lanes_[i] = {static_cast<uint16_t>(own >> 1), models_[own >> 1]};
        if (own >> 1 < ContextCount) atomic_or(users_[own >> 1], 1U << i);
        return (own & 1U) << i;
      });
      Warp::each(32, [&](int i) {
        auto [ctx_idx, model] = lanes_[i];
        const uint32_t users = users_[ctx_idx];
        FL_NO_UNROLL
        for (uint32_t earlier = users & ~(~0U << i); earlier != 0; earlier &= earlier - 1)
          model = transitions_[model][(earlier & -earlier & bins) != 0];
        const uint32_t bin = bins >> i & 1;
        modelled[first + i] = static_cast<ModelledBin>(model ^ bin);
        if (users >> i == 1) models_[ctx_idx] = transitions_[model][bin];
      });
      Warp::each(32, [&](int i) { users_[lanes_[i].ctx_idx] = 0; });
    }
  }

 private:
  static constexpr int contexts = ContextCount + 2;
  static constexpr int model_count = 2 * (bypass_state + 1);

  struct alignas(4) Lane {
    uint16_t ctx_idx;
    uint16_t model;
  };

  /// transIdxMPS and transIdxLPS (Table 9-45).
  static FL_CODE int transition(int model, int bin) {
    const int p_state_idx = model / 2;
    const int val_mps = model % 2;
    if (p_state_idx >= terminating_state) return model;
    return bin == val_mps ? 2 * std::min(p_state_idx + 1, terminating_state - 1) + val_mps
                          : 2 * trans_idx_lps[p_state_idx] + (val_mps ^ (p_state_idx == 0));
  }

  uint32_t users_[contexts];  ///< A bit for each of the 32 tokens that uses the context.
  uint8_t models_[contexts];
  uint8_t transitions_[model_count][2];
  Lane lanes_[32];
};

}  // namespace fl::codec
