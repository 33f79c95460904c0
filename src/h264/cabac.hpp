#pragma once

#include "h264/cabac_tables.hpp"
#include "h264/nal_writer.hpp"
#include "h264/packed.hpp"

/// The arithmetic coder (9.3.4). It is the one serial part of the encoder, so it is given tokens
/// that need no more thought: a context and a bin each.
namespace fl::h264 {

using Token = uint16_t;

/// These stand where a context would. After `terminate_bin` with a 1 may come `raw_byte` plus a
/// sample.
inline constexpr int bypass_bin = context_count;
inline constexpr int terminate_bin = context_count + 1;
inline constexpr int raw_byte = 0x8000;

constexpr Token make_token(int context, bool bin) {
  return static_cast<Token>(context << 1 | static_cast<int>(bin));
}

/// The probability models of one slice.
struct Contexts {
  /// All that coding a bin needs, in one load. A state is twice pStateIdx plus valMPS.
  struct alignas(8) Model {
    uint32_t unlikely_ranges;
    uint8_t next_states[2];  ///< For each value of the bin.
    uint8_t likely_bin;
  };

  static constexpr int tasks = sizeof context_starts / sizeof context_starts[0];

  Model current[context_count + 1];
  Model of_state[128];

  /// 9.3.1.1, by `tasks` tasks.
  FL_CODE void start(int task, bool intra, int qp) {
    if (task < 128) of_state[task] = model(task);
    if (task == 0) current[bypass_bin] = {};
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
    const auto expected = static_cast<uint8_t>(2 * std::min(index + 1, 62) + likely);
    const auto surprised =
        static_cast<uint8_t>(2 * states_after_surprise[index] + (likely ^ (index == 0)));
    return {gather_four([&](int i) { return unlikely_ranges[index][i]; }),
            {likely ? surprised : expected, likely ? expected : surprised},
            static_cast<uint8_t>(likely)};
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

  /// There must be one more token to read beyond the last.
  FL_CODE void code(const Token* tokens, int count, Contexts& contexts) {
    const auto context_of = [](uint32_t token) {
      return std::min<uint32_t>(token >> 1, int{bypass_bin});
    };
    uint32_t token = tokens[0];
    Contexts::Model model = contexts.current[context_of(token)];
    for (int i = 0; i < count; ++i) {
      // The next model is fetched early, to hide the wait for it.
      const uint32_t next = tokens[i + 1];
      Contexts::Model next_model = contexts.current[context_of(next)];
      const uint32_t bin = token & 1;
      if (token < 2 * bypass_bin) {
        const Contexts::Model updated =
            contexts.of_state[bin ? model.next_states[1] : model.next_states[0]];
        const uint32_t unlikely = model.unlikely_ranges >> (range_ >> 3 & 24) & 0xff;
        narrow(unlikely, bin != model.likely_bin);
        contexts.current[token >> 1] = updated;
        if (next >> 1 == token >> 1) next_model = updated;
      } else if (token < 2 * terminate_bin) {
        low_ = 2 * low_ + (bin ? range_ : 0);
        ++ready_bits_;
      } else if (token < raw_byte) {
        narrow(2, bin);
        if (bin) flush();
      } else {
        out.byte(token & 0xff);
      }
      if (ready_bits_ >= 8) emit();
      token = next;
      model = next_model;
    }
  }

 private:
  FL_CODE void narrow(uint32_t upper_part, bool take_it) {
    const uint32_t lower_part = range_ - upper_part;
    const uint32_t range = take_it ? upper_part : lower_part;
    const int shift = 8 - log2_of(range);
    low_ = (take_it ? low_ + lower_part : low_) << shift;
    range_ = range << shift;
    ready_bits_ += shift;
  }

  /// A carry can still change a byte, and run through any 0xff after it, so those are held back.
  FL_CODE void emit() {
    ready_bits_ -= 8;
    const uint32_t top = low_ >> (10 + ready_bits_);
    low_ &= (1U << (10 + ready_bits_)) - 1;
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
  FL_CODE void flush() {
    if (ready_bits_ >= 8) emit();
    low_ = (low_ >> 7 | 1) << 10;
    ready_bits_ += 3;
    if (ready_bits_ > 8) emit();
    low_ <<= 8 - ready_bits_;
    ready_bits_ = 8;
    emit();
    release(0);
    restart();
  }

  uint32_t low_;  ///< The standard's ten bits, below `ready_bits_` more and a carry.
  uint32_t range_;
  int ready_bits_;
  uint32_t held_;
  int waiting_;  ///< The held byte and the 0xff bytes after it.
};

}  // namespace fl::h264
