// Compiled once for each instruction set, which is why the include guard toggles.
#if defined(FL_CPU_GENERAL_RAW_ROWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_CPU_GENERAL_RAW_ROWS_INL
#undef FL_CPU_GENERAL_RAW_ROWS_INL
#else
#define FL_CPU_GENERAL_RAW_ROWS_INL
#endif

#include <algorithm>
#include <cmath>

#include "develop/cpu/general/floats-inl.hpp"
#include "develop/stages.hpp"

HWY_BEFORE_NAMESPACE();
namespace fl::cpu::HWY_NAMESPACE::general {

/// Reads rows of a CFA or mono image in any layout. It unpacks the samples, applies the black
/// level, white level and WB gains, and clips. Coordinates are the target's, after ROI and flips.
class RawRows {
 public:
  RawRows(const DevelopJob& job, const Balance& balance)
      : plane_(job.source.planes[0]),
        layout_(job.source.spec.format->samples),
        cfa_(job.source.spec.format->cfa),
        roi_(job),
        balance_(balance),
        unpacked_(roi_.source.width) {
    for (int i = 0; i < 4; ++i) {
      const SampleAddress at = address_of(layout_, i);
      std::ranges::copy(std::array{at.low, at.middle, at.high, 0}, &picks_[size_t{4} * i]);
      lifts_[i] = 1U << at.lift;
      masks_[i] = at.mask;
      scales_[i] = std::ldexp(1.0F, -at.shift);
    }
  }

  const RoiMap& roi() const { return roi_; }

  /// Fills `out[x]` for x from `left` to just before `right`. Those and `y` may lie outside the
  /// target.
  void read(int y, int left, int right, float* out) {
    // The columns that need no mirroring.
    const int ahead = roi_.step.x > 0 ? roi_.source.width - roi_.first.x : roi_.first.x + 1;
    const int begin = std::clamp(ahead - roi_.source.width, left, right);
    const int end = std::clamp(ahead, begin, right);
    const int row = roi_.row(y);
    for (int x = left; x < begin; ++x) out[x] = sample(roi_.column(x), row);
    for (int x = end; x < right; ++x) out[x] = sample(roi_.column(x), row);
    if (begin == end) return;

    const int lowest = std::min(roi_.column(begin), roi_.column(end - 1));
    unpack(row, lowest, lowest + end - begin);
    const float* const from = unpacked_.data() + lowest;
    if (roi_.step.x > 0) {
      std::copy_n(from, end - begin, out + begin);
    } else {
      for (int x = begin; x < end; ++x) out[x] = from[end - 1 - x];
    }
  }

 private:
  /// It rounds as unpack() does, so that the picture does not depend on the layout.
  float sample(int x, int y) const {
    const int c = cfa_.colour_at(x, y);
    const auto value = static_cast<float>(read_sample(layout_, plane_.row(y), x));
    return hn::GetLane(
        clip(hn::MulAdd(splat(value), splat(balance_.factor[c]), splat(balance_.offset[c]))));
  }

  /// Works on four samples at a time: every layout repeats after four, and they fit in 16 bytes.
  void unpack(int y, int begin, int end) {
    const hn::Full128<uint8_t> bytes;
    const hn::Full128<uint32_t> words;
    const hn::Full128<float> floats;
    const int even = cfa_.colour_at(0, y);
    const int odd = cfa_.colour_at(1, y);
    const auto factor =
        hn::OddEven(hn::Set(floats, balance_.factor[odd]), hn::Set(floats, balance_.factor[even])) *
        hn::LoadU(floats, scales_.data());
    const auto offset =
        hn::OddEven(hn::Set(floats, balance_.offset[odd]), hn::Set(floats, balance_.offset[even]));
    const auto picks = hn::LoadU(bytes, picks_.data());
    const auto lifts = hn::LoadU(words, lifts_.data());
    const auto masks = hn::LoadU(words, masks_.data());
    const auto high_mask = hn::And(masks, hn::Set(words, 0xff0000));
    const auto lower_mask = hn::And(masks, hn::Set(words, 0xffff));

    const size_t period = layout_.bytes_for(4);
    const size_t row_bytes = layout_.bytes_for(roi_.source.width);
    const uint8_t* const row = plane_.row(y);
    float* const out = unpacked_.data();
    int x = begin & ~3;
    for (size_t at = x / 4 * period; x < end && at + 16 <= row_bytes; x += 4, at += period) {
      const auto three =
          hn::BitCast(words, hn::TableLookupBytes(hn::LoadU(bytes, row + at), picks));
      const auto field = hn::Or(hn::And(three, high_mask), hn::And(three * lifts, lower_mask));
      const auto value = hn::ConvertTo(floats, hn::BitCast(hn::Full128<int32_t>(), field));
      hn::Store(clip(hn::MulAdd(value, factor, offset)), floats, out + x);
    }
    for (; x < end; ++x) out[x] = sample(x, y);
  }

  Plane plane_;
  SampleLayout layout_;
  CfaPattern cfa_;
  RoiMap roi_;
  Balance balance_;
  Line unpacked_;
  std::array<uint8_t, 16> picks_{};
  std::array<uint32_t, 4> lifts_{};
  std::array<uint32_t, 4> masks_{};
  std::array<float, 4> scales_{};
};

}  // namespace fl::cpu::HWY_NAMESPACE::general
HWY_AFTER_NAMESPACE();

#endif
