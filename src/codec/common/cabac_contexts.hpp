#pragma once

#include <algorithm>

#include "codec/common/cabac_engine.hpp"

/// The first of CABAC's two steps: finding each bin's probability (9.3.3.2.1.1).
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

  FL_CODE int model_at(int slice_qp) const {
    const int pre_ctx_state = clamp((m * slice_qp >> 4) + n, 1, 126);
    return pre_ctx_state <= 63 ? 2 * (63 - pre_ctx_state) : 2 * (pre_ctx_state - 64) + 1;
  }
};

/// The probability models of one slice, for a block of threads. A model is twice pStateIdx plus
/// valMPS. A bin's model depends only on the earlier bins of the same context. So the bins are
/// sorted by context, and a thread follows each context through its own, a *group* of four at a
/// time.
template <int ContextCount>
class CabacContexts {
 public:
  /// These stand where a ctxIdx would. The second is for end_of_slice_flag and the like with a
  /// value of 0. A value of 1 ends the arithmetic code, and is no token: see CabacCoder::finish().
  static constexpr int ctx_bypass = ContextCount;
  static constexpr int ctx_terminate = ContextCount + 1;

  /// 9.3.1.1. `seed_of(i)` gives a ContextSeed for each of the `used` contexts that will occur.
  template <class Seeds>
  FL_CODE void start(int slice_qp, int used, Seeds seed_of) {
    Block::each(used, [&](int i) {
      const ContextSeed seed = seed_of(i);
      models_[seed.ctx_idx] = seed.model_at(slice_qp);
    });
    Block::each(2 * model_count, [&](int i) {
      transitions_[i / 2][1] = i / 2;
      transitions_[i / 2][2 + i % 2] = transition(i / 2, i % 2);
    });
    Block::each(model_count * 28, [&](int i) {
      const int string = 4 + i % 28;
      int model = i / 28;
      for (int rest = string; rest > 1; rest /= 2) model = transitions_[model][2 + rest % 2];
      transitions_[i / 28][string] = model;
    });
  }

  /// With these, one of HEVC's wavefronts goes on from another.
  FL_CODE void save(uint8_t* models) const {
    Block::each(ContextCount, [&](int i) { models[i] = models_[i]; });
  }
  FL_CODE void restore(const uint8_t* models) {
    Block::each(ContextCount, [&](int i) { models_[i] = models[i]; });
  }

  /// Replaces each token with its ModelledBin.
  FL_CODE void model_bins(uint16_t* tokens, int count) {
    sort(tokens, count);
    Block::each(ContextCount, [&](int ctx_idx) {
      const auto [first, end] = stretches_[ctx_idx];
      if (first == end) return;
      int model = models_[ctx_idx];
      for (int place = first; place < end; place += 4) {
        group_models_[place / 4] = model;
        model = model_after(model, place / 4, std::min(end - place, 4));
      }
      models_[ctx_idx] = model;
    });
    Block::each(count, [&](int i) {
      if (tokens[i] < placed) return;
      const int place = tokens[i] - placed;
      tokens[i] = model_after(group_models_[place / 4], place / 4, place % 4) ^
                  (bins_[place / 32] >> place % 32 & 1);
    });
  }

 private:
  using Block = Team<cabac_threads>;
  static constexpr int warps = cabac_threads / 32;
  static constexpr int contexts = ContextCount + 2;
  static constexpr int model_count = 2 * terminating_state;
  /// Each context starts a new group.
  static constexpr int max_places = cabac_batch_bins + 3 * ContextCount;
  /// Added to a place, to tell it from a ModelledBin.
  static constexpr int placed = 256;

  /// The places of one context's bins.
  struct alignas(4) Stretch {
    uint16_t first;
    uint16_t end;
  };

  /// A stable counting sort, in which each warp takes an equal part of the tokens. It replaces each
  /// with its place, or with its ModelledBin if its probability is fixed.
  FL_CODE void sort(uint16_t* tokens, int count) {
    const auto each_part = [&](auto task) {
      Block::each_warp([&](int warp) {
        const int first = count * warp / warps;
        task(next_places_[warp], tokens + first, count * (warp + 1) / warps - first);
      });
    };
    Block::each(std::max(int{contexts}, max_places / 32 + 1), [&](int i) {
      FL_UNROLL
      for (auto& counts : next_places_) {
        if (i < contexts) counts[i] = 0;
      }
      if (i <= max_places / 32) bins_[i] = 0;
      if (i == 0) places_taken_ = 0;
    });
    each_part([](uint16_t* counts, const Token* part, int length) {
      Warp::each(length, [&](int i) {
        if (part[i] >> 1 < ContextCount) atomic_add(counts[part[i] >> 1], 1);
      });
    });
    Block::each(ContextCount, [&](int ctx_idx) {
      int total = 0;
      FL_UNROLL
      for (const auto& counts : next_places_) total += counts[ctx_idx];
      const int first = total > 0 ? atomic_add(places_taken_, (total + 3) / 4 * 4) : 0;
      int end = first;
      FL_UNROLL
      for (auto& next_places : next_places_) {
        const int length = next_places[ctx_idx];
        next_places[ctx_idx] = end;
        end += length;
      }
      stretches_[ctx_idx] = {static_cast<uint16_t>(first), static_cast<uint16_t>(end)};
    });
    each_part([&](uint16_t* next_places, uint16_t* part, int length) {
      Warp::deal_in_order<contexts>(
          length, next_places, [&](int i) { return part[i] >> 1; },
          [&](int i, int ctx_idx, int place) {
            const int bin = part[i] & 1;
            part[i] = ctx_idx == ctx_bypass      ? modelled_bin(bypass_state, bin)
                      : ctx_idx == ctx_terminate ? modelled_bin(terminating_state, bin)
                                                 : placed + place;
            if (ctx_idx < ContextCount && bin == 1) atomic_or(bins_[place / 32], 1U << place % 32);
          });
    });
  }

  /// After the first `count` bins of a group.
  FL_CODE int model_after(int model, int group, int count) const {
    const uint32_t marker = 1U << count;
    return transitions_[model][marker | (bins_[group / 8] >> group % 8 * 4 & (marker - 1))];
  }

  /// transIdxMPS and transIdxLPS (Table 9-45).
  static FL_CODE int transition(int model, int bin) {
    const int p_state_idx = model / 2;
    const int val_mps = model % 2;
    return bin == val_mps ? 2 * std::min(p_state_idx + 1, terminating_state - 1) + val_mps
                          : 2 * trans_idx_lps[p_state_idx] + (val_mps ^ (p_state_idx == 0));
  }

  uint8_t models_[ContextCount];
  /// The model after a string of up to four bins. The first is lowest, and a 1 marks the end.
  uint8_t transitions_[model_count][32];

  alignas(4) uint16_t next_places_[warps][contexts];
  Stretch stretches_[ContextCount];
  int places_taken_;
  uint32_t bins_[max_places / 32 + 1];        ///< A bit for each place.
  uint8_t group_models_[max_places / 4 + 1];  ///< Before the first bin of each.
};

}  // namespace fl::codec
