#pragma once

#include "codec/hevc/entropy/residual_contexts.hpp"

namespace fl::hevc {

/// Binarises syntax elements (9.3.3) to tokens, or only counts those.
template <bool Writes>
class TokenWriter {
 public:
  FL_CODE explicit TokenWriter(Token* tokens = nullptr) : tokens_(tokens) {}

  FL_CODE int count() const { return count_; }

  FL_CODE void bin(int ctx_idx, bool value) {
    if constexpr (Writes) tokens_[count_] = make_token(ctx_idx, value);
    ++count_;
  }

  /// The lowest `count` bits, from the highest of them.
  FL_CODE void bypass(int count, uint32_t bits) {
    if constexpr (Writes) {
      for (int i = 0; i < count; ++i)
        tokens_[count_ + i] =
            make_token(SliceContexts::ctx_bypass, (bits >> (count - 1 - i) & 1) != 0);
    }
    count_ += count;
  }

  /// So many ones and, unless they are `most`, a zero.
  FL_CODE void truncated_unary(int value, int most) {
    bypass(value, ~0U);
    if (value < most) bypass(1, 0);
  }

  FL_CODE void golomb(GolombCode code) {
    bypass(code.ones + 1, ~1U);
    bypass(code.suffix_bits, code.suffix);
  }

  /// A terminating bin of 0.
  FL_CODE void go_on() { bin(SliceContexts::ctx_terminate, false); }

 private:
  Token* tokens_;
  int count_ = 0;
};

}  // namespace fl::hevc
