#pragma once

#include <array>
#include <cstdint>

#include "codec/ffv1/namespace.hpp"

namespace fl::ffv1 {

/// A state is the probability of a 1, in 256ths. This has the next one, by the bin and the state.
using Transitions = std::array<std::array<uint8_t, 256>, 2>;

/// One context's states, for the bins of a symbol (3.8.1.2).
using States = std::array<uint8_t, 32>;

inline constexpr uint8_t even_odds = 128;

FL_CODE constexpr States unlearnt_states() {
  States states{};
  for (uint8_t& state : states) state = even_odds;
  return states;
}

/// Calls `bin(index, value)` for each bin of a symbol, with the index of its state.
template <class Bin>
FL_CODE void binarise(int value, bool is_signed, Bin bin) {
  constexpr int zero = 0;
  constexpr int exponents = 1;
  constexpr int signs = 11;
  constexpr int mantissas = 22;
  bin(zero, value == 0);
  if (value == 0) return;
  const int magnitude = absolute(value);
  const int exponent = log2_of(magnitude);
  FL_NO_UNROLL
  for (int i = 0; i <= exponent; ++i) bin(exponents + std::min(i, 9), i < exponent);
  FL_NO_UNROLL
  for (int i = exponent - 1; i >= 0; --i)
    bin(mantissas + std::min(i, 9), (magnitude >> i & 1) != 0);
  if (is_signed) bin(signs + std::min(exponent, 10), value < 0);
}

/// A byte of the code, with the carry into the bytes before it as its ninth bit. Carries are left
/// for later, so that coding a bin needs no branch.
using Digit = uint16_t;

/// The carry that the digits from `first` on add to the one before them.
FL_CODE int carry_from(const Digit* digits, int first, int count) {
  while (first < count && digits[first] == 0xff) ++first;
  return first < count ? digits[first] >> 8 : 0;
}

/// Turns `digits[first]` to `digits[end - 1]`, of `count` in all, into bytes.
FL_CODE void resolve_carries(const Digit* digits, int first, int end, int count, uint8_t* bytes) {
  int carry = carry_from(digits, end, count);
  for (int i = end - 1; i >= first; --i) {
    const int sum = digits[i] + carry;
    bytes[i - first] = static_cast<uint8_t>(sum);
    carry = sum >> 8;
  }
}

/// The range coder of 3.8.1. It writes at most one digit a bin.
class RangeCoder {
 public:
  FL_CODE RangeCoder(const Transitions& transitions, Digit* digits)
      : transitions_(transitions), digits_(digits) {}

  FL_CODE void put_bin(uint8_t& state, bool one) {
    const uint32_t probability = state;
    state = transitions_[one][probability];
    const uint32_t of_one = range_ * probability >> 8;
    const uint32_t of_zero = range_ - of_one;
    low_ += one ? of_zero : 0;
    range_ = one ? of_one : of_zero;
    if (range_ < 0x100) {
      digits_[count_++] = static_cast<Digit>(low_ >> 8);
      low_ = (low_ & 0xff) << 8;
      range_ <<= 8;
    }
  }

  /// A bin whose state is used only once.
  FL_CODE void put_flag(uint8_t state, bool one) { put_bin(state, one); }

  FL_CODE void put_unsigned(States& states, int value) {
    binarise(value, false, [&](int index, bool one) { put_bin(states[index], one); });
  }

  FL_CODE void put_signed(States& states, int value) {
    binarise(value, true, [&](int index, bool one) { put_bin(states[index], one); });
  }

  /// Ends in sentinel mode (3.8.1.1.1), so any byte may follow. Returns the number of digits.
  FL_CODE int finish() {
    constexpr uint8_t sentinel = 129;
    put_flag(sentinel, false);
    digits_[count_] = static_cast<Digit>((low_ + 0xff) >> 8);
    return count_ + 1;
  }

 private:
  const Transitions& transitions_;
  Digit* digits_;
  int count_ = 0;
  uint32_t low_ = 0;
  uint32_t range_ = 0xff00;
};

}  // namespace fl::ffv1
