#pragma once

#include "h264/cabac_tables.hpp"
#include "h264/nal_writer.hpp"
#include "h264/packed.hpp"

/// The arithmetic coder (9.3.4). It is the one serial part of the encoder, so it is given tokens
/// that need no more thought: a context and a bin each.
namespace fl::h264 {

using Token = uint16_t;

/// These stand where a context would. The second is end_of_slice_flag or the like with a value of
/// 0.
inline constexpr int bypass_bin = context_count;
inline constexpr int not_the_end = context_count + 1;

/// The rare tokens: a terminating bin of 1, and after it perhaps I_PCM's samples, added to
/// `raw_byte`.
inline constexpr int rare_token = 0x8000;
inline constexpr int the_end = rare_token | 0x100;
inline constexpr int raw_byte = rare_token;

constexpr Token make_token(int context, bool bin) {
  return static_cast<Token>(context << 1 | static_cast<int>(bin));
}

/// The probability models of one slice.
struct Contexts {
  /// All that coding a bin needs, in one load. A state is twice pStateIdx plus valMPS.
  struct alignas(8) Model {
    Four unlikely_ranges;
    Four outlook;  ///< The next state for a bin of 0, and for a 1; then the likelier bin.
  };

  static constexpr int tasks = sizeof context_starts / sizeof context_starts[0];

  Model current[context_count + 2];
  Model of_state[128];

  /// 9.3.1.1, by `tasks` tasks.
  FL_CODE void start(int task, bool intra, int qp) {
    if (task < 128) of_state[task] = model(task);
    if (task == 0) current[bypass_bin] = current[not_the_end] = model(2 * 63);
    const ContextStart from = context_starts[task];
    const int slope = intra ? from.intra_slope : from.inter_slope;
    const int level =
        clamp((slope * qp >> 4) + (intra ? from.intra_offset : from.inter_offset), 1, 126);
    current[from.context] = model(level <= 63 ? 2 * (63 - level) : 2 * (level - 64) + 1);
  }

 private:
  static FL_CODE Model model(int state) {
    const int index = state / 2;
    const int likely = state % 2;
    const int expected = 2 * (index + (index < 62)) + likely;
    const int surprised = 2 * states_after_surprise[index] + (likely ^ (index == 0));
    return {gather_four([&](int i) { return unlikely_ranges[index][i]; }), gather_four([&](int i) {
              return i >= 2 ? likely : i == likely ? expected : surprised;
            })};
  }
};

class ArithmeticCoder {
 public:
  NalWriter out;

  FL_CODE void restart() {
    low_ = 0;
    range_ = 510;
    ready_bits_ = -1;  // The first bit is not written.
    waiting_ = 0;
    held_ = 0;
  }

  /// `tokens` is aligned to eight bytes, and can be read up to the next multiple of four.
  FL_CODE void code(const Token* tokens, int count, Contexts& contexts) {
    for (int i = 0; i < count; i += 4) {
      uint64_t four = 0;
      std::memcpy(&four, __builtin_assume_aligned(tokens + i, 8), sizeof four);
      if ((four & rare_token * 0x0001'0001'0001'0001ULL) == 0 && i + 4 <= count) {
        // No branch within, so that one bin's loads overlap the arithmetic of the one before.
        FL_UNROLL
        for (int k = 0; k < 4; ++k) code_bin(four >> 16 * k & 0xffff, contexts);
        while (ready_bits_ >= 8) emit();
      } else {
        for (int k = i; k < std::min(i + 4, count); ++k) code_any(tokens[k], contexts);
      }
    }
  }

 private:
  FL_CODE void code_bin(uint32_t token, Contexts& contexts) {
    const uint32_t bin = token & 1;
    const Contexts::Model model = contexts.current[token >> 1];
    contexts.current[token >> 1] = contexts.of_state[byte_of(model.outlook, bin)];

    const bool bypass = token >> 1 == bypass_bin;
    const bool surprise = bin != model.outlook >> 24;
    const uint32_t upper = byte_of(model.unlikely_ranges, range_ >> 6 & 3);
    const uint32_t lower = range_ - upper;
    const uint32_t narrowed = surprise ? upper : lower;
    const int shift = bypass ? 1 : 8 - log2_of(narrowed);
    low_ = (low_ + (!surprise ? 0 : bypass ? range_ : 2 * lower)) << shift;
    range_ = bypass ? range_ : narrowed << shift;
    ready_bits_ += shift;
  }

  FL_CODE void code_any(uint32_t token, Contexts& contexts) {
    if (token == the_end) return finish();
    if (token >= raw_byte) return out.byte(token & 0xff);
    code_bin(token, contexts);
    if (ready_bits_ >= 8) emit();
  }

  /// A carry can still change a byte, and run through any 0xff after it, so those are held back.
  FL_CODE void emit() {
    ready_bits_ -= 8;
    const auto top = static_cast<uint32_t>(low_ >> (low_bits + ready_bits_));
    low_ &= (uint64_t{1} << (low_bits + ready_bits_)) - 1;
    if (top == 0xff && waiting_ > 0) {
      ++waiting_;
      return;
    }
    release(top >> 8);
    held_ = top & 0xff;
    waiting_ = 1;
  }

  FL_CODE void release(uint32_t carry) {
    for (uint32_t value = held_; waiting_ > 0; --waiting_, value = 0xff)
      out.byte((value + carry) & 0xff);
  }

  /// 9.3.4.5. The last bit is a 1, which also ends the slice's data; zeros fill its byte.
  FL_CODE void finish() {
    low_ = (low_ + 2 * (range_ - 2)) << 7;
    ready_bits_ += 7;
    if (ready_bits_ >= 8) emit();
    low_ = (low_ >> (low_bits - 3) | 1) << low_bits;
    ready_bits_ += 3;
    if (ready_bits_ > 8) emit();
    low_ <<= 8 - ready_bits_;
    ready_bits_ = 8;
    emit();
    release(0);
    restart();
  }

  /// The standard's ten, and one of fraction so that a bypass bin can take exactly half the range.
  static constexpr int low_bits = 11;

  uint64_t low_;  ///< Above those come `ready_bits_` more, and a carry.
  uint32_t range_;
  int ready_bits_;
  uint32_t held_;
  int waiting_;  ///< The held byte and the 0xff bytes after it.
};

}  // namespace fl::h264
