#pragma once

#include <algorithm>
#include <array>

#include "codec/common/cabac_engine.hpp"
#include "compute/packed.hpp"

/// The second of CABAC's two steps: the arithmetic code (9.3.4).
namespace fl::codec {

/// Codes bins to bytes, for a block of threads. Each thread takes a *run* of the bins.
///
/// A bin's codIRange depends on that of the bin before, but errors in it soon die out: after an
/// LPS, it depends on only two bits of the earlier range. So each run is followed from a guessed
/// range, and again if the run before ended on another. A few rounds usually settle all the runs,
/// and at worst each round settles one more.
///
/// The code itself is only the sum of what each bin adds to codILow, shifted by all the
/// renormalisations after it. Once the ranges are known, all runs add their terms at once.
class CabacCoder {
 public:
  /// Beyond `capacity` it only counts. Nothing is escaped: the bytes are part of an RBSP.
  FL_CODE void start(uint8_t* bytes, int capacity) {
    Block::each(bypass_state + 1, [&](int i) {
      range_tab_lps_[i] = gather_four(
          [&](int q_range_idx) { return i < bypass_state ? range_tab_lps[i][q_range_idx] : 0; });
      if (i > 0) return;
      bytes_ = bytes;
      capacity_ = capacity;
      restart_at(0);
    });
  }

  /// At most cabac_batch_bins.
  FL_CODE void code(const ModelledBin* bins, int count) {
    const int runs = (count + cabac_run_bins - 1) / cabac_run_bins;
    const auto follow_run = [&](int i, auto add) {
      const int first = i * cabac_run_bins;
      return follow(bins + first, std::min(count - first, int{cabac_run_bins}), guesses_[i], add);
    };
    Block::each(cabac_threads, [&](int i) {
      guesses_[i] = 0;
      ranges_[i] = range_;
      shifts_[i] = 0;
    });
    const auto guess_again = [&](int i) {
      stale_[i] = guesses_[i] != ranges_[i];
      guesses_[i] = ranges_[i];
      return stale_[i];
    };
    while (Block::any(runs, guess_again)) {
      Block::each(runs, [&](int i) {
        if (!stale_[i]) return;
        const Progress progress = follow_run(i, [](int, uint32_t) {});
        ranges_[i + 1] = progress.range;
        shifts_[i] = progress.shifted;
      });
    }
    Block::prefix_sum(shifts_);

    const int shifted = shifted_ + shifts_.back();
    const int length = lowest_bit_at(shifted) / 16 + 1;
    Block::each(length + 1, [&](int i) { sums_[i] = i < open_digits ? open_[i] : 0; });
    Block::each(runs, [&](int i) {
      const int before = shifted_ + (i > 0 ? shifts_[i - 1] : 0);
      follow_run(i, [&](int within, uint32_t term) {
        const int bit = lowest_bit_at(before + within);
        atomic_add(sums_[bit / 16], static_cast<int>(term << (15 - bit % 16)));
      });
    });
    write_sums(length, shifted, ranges_[runs]);
  }

  /// A terminating bin of 1 (9.3.4.5). The last bit is a 1, which also ends a slice's data; zeros
  /// fill its byte. What is coded next starts a new arithmetic code.
  FL_CODE void finish() {
    Block::once([&] { terminator_ = modelled_bin(terminating_state, true); });
    code(&terminator_, 1);
    Block::once([&] {
      const int last_bit = shifted_ + 1;
      put_digit(last_bit / 16, open_[last_bit / 16] | 0x8000 >> last_bit % 16);
      restart_at(size_ + last_bit / 8 + 1);
    });
  }

  /// Only after finish(): `byte(0)` to `byte(count - 1)`, as they are.
  template <class Bytes>
  FL_CODE void append(int count, Bytes byte) {
    Block::each(count, [&](int i) { put(i, byte(i)); });
    Block::once([&] { size_ += count; });
  }

  /// Only after finish().
  FL_CODE int size() const { return size_; }

 private:
  using Block = Team<cabac_threads>;
  /// The code is added up in *digits* of 16 bits. Later bins still add to the last two, and seldom
  /// carry beyond them.
  static constexpr int open_digits = 2;
  static constexpr int max_shift_of_a_bin = 6;

  struct Progress {
    uint32_t range;
    int shifted;
  };

  /// Where the lowest bit of codILow lies, from the highest bit of the first open digit.
  static constexpr int lowest_bit_at(int shifted) { return shifted + 8; }

  FL_CODE void restart_at(int size) {
    size_ = size;
    range_ = initial_range;
    shifted_ = 0;
    for (uint16_t& digit : open_) digit = 0;
  }

  /// 9.3.4.2 to 9.3.4.4. It calls `add(shifted, term)` for each term of codILow.
  template <class Add>
  FL_CODE Progress follow(const ModelledBin* bins, int count, uint32_t range, Add add) const {
    int shifted = 0;
    for (int i = 0; i < count; ++i) {
      const int p_state_idx = bins[i] >> 1;
      const bool lps = bins[i] & 1;
      const bool bypass = p_state_idx == bypass_state;
      const uint32_t range_lps = sample_of(range_tab_lps_[p_state_idx], range >> 6 & 3);
      const uint32_t range_mps = range - range_lps;
      shifted += bypass;
      if (lps) add(shifted, range_mps);
      const uint32_t narrowed = lps && !bypass ? range_lps : range_mps;
      const int renorm_shift = 8 - log2_of(narrowed);
      range = narrowed << renorm_shift;
      shifted += renorm_shift;
    }
    return {range, shifted};
  }

  /// Carries from each sum to the digits before it, and writes the bytes.
  FL_CODE void write_sums(int length, int shifted, uint32_t range) {
    const auto digit = [&](int i) { return (sums_[i] & 0xffff) + (sums_[i + 1] >> 16); };
    const auto carry_from = [&](int i) {
      while (i < length && digit(i) == 0xffff) ++i;
      return i < length ? digit(i) >> 16 : 0;
    };
    const int closed = std::max(length - open_digits, 0);
    Block::each(length, [&](int i) {
      const auto value = static_cast<uint16_t>(digit(i) + carry_from(i + 1));
      put_digit(i, value);
      if (i >= closed) open_[i - closed] = value;
    });
    Block::once([&] {
      bool carry = carry_from(0) > 0 && size_ <= capacity_;
      for (int at = size_ - 1; carry; --at) carry = ++bytes_[at] == 0;
      size_ += 2 * closed;
      shifted_ = shifted - 16 * closed;
      range_ = range;
    });
  }

  FL_CODE void put_digit(int index, int value) {
    put(2 * index, value >> 8);
    put(2 * index + 1, value);
  }

  FL_CODE void put(int offset, int byte) {
    if (size_ + offset < capacity_) bytes_[size_ + offset] = static_cast<uint8_t>(byte);
  }

  uint8_t* bytes_;
  int capacity_;
  int size_;     ///< Without the open digits.
  int shifted_;  ///< How far codILow has moved on from the first open digit.
  uint16_t range_;
  uint16_t open_[open_digits];
  ModelledBin terminator_;
  Four range_tab_lps_[bypass_state + 1];

  uint16_t ranges_[cabac_threads + 1];  ///< Before each run, and after the last.
  uint16_t guesses_[cabac_threads];     ///< The range that each run was last followed from.
  bool stale_[cabac_threads];
  std::array<int, cabac_threads> shifts_;  ///< Of each run, and then up to its end.
  /// For each digit, the terms whose lowest bit lies in it. As the intervals nest, they add up to
  /// less than twice a codIRange, and so reach only into the digit before.
  int sums_[cabac_batch_bins * max_shift_of_a_bin / 16 + open_digits + 2];
};

}  // namespace fl::codec
