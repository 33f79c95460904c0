// Compiled once for each instruction set, which is why the include guard toggles.
#if defined(FL_CPU_GENERAL_WRITER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_CPU_GENERAL_WRITER_INL
#undef FL_CPU_GENERAL_WRITER_INL
#else
#define FL_CPU_GENERAL_WRITER_INL
#endif

#include <cstring>

#include "develop/cpu/general/floats-inl.hpp"
#include "develop/sampler.hpp"

HWY_BEFORE_NAMESPACE();
namespace fl::cpu::HWY_NAMESPACE::general {

/// Writes lines into any target.
class Writer {
 public:
  explicit Writer(const DevelopJob& job)
      : target_(job.target),
        csc_(job),
        component_(components_of(job.target)[0]),
        width_(job.target.spec.size.width),
        encoded_(width_),
        opaque_(width_) {
    std::fill_n(opaque_.data(), width_, csc_.largest);
  }

  void write(int y, RgbLine& line) {
    const PixelFormat& format = *target_.spec.format;
    const int channels = format.family == Family::rgb ? 3 : 1;
    for (int c = 0; c < channels; ++c) encode(c, line, width_);
    const int red = format.blue_first ? 2 : 0;
    if (format.channels == 3) {
      put<3>(0, y, {encoded_[red], encoded_[1], encoded_[2 - red]}, width_);
    } else if (format.channels == 4) {
      put<4>(0, y, {encoded_[red], encoded_[1], encoded_[2 - red], opaque_.data()}, width_);
    } else {
      for (int c = 0; c < channels; ++c) put<1>(c, y, {encoded_[c]}, width_);
    }
  }

  /// Subsamples to left-sited chroma, with weights 1, 2, 1 horizontally and 1, 1 vertically. It
  /// overwrites both lines.
  void write_chroma(int row, RgbLine& top, RgbLine& bottom) {
    const int cells = width_ / 2;
    for (int c = 0; c < 3; ++c) {
      float* __restrict const sum = bottom[c];
      float* __restrict const out = top[c];
      for (int x = 0; x < width_; ++x) sum[x] += out[x];
      sum[-1] = sum[1];
      for (ptrdiff_t i = 0; i < cells; ++i) {
        out[i] = (sum[2 * i - 1] + sum[2 * i + 1]) / 8 + sum[2 * i] / 4;
      }
    }
    for (const int c : {1, 2}) encode(c, top, cells);
    if (target_.spec.format->planes == 2) return put<2>(1, row, {encoded_[1], encoded_[2]}, cells);
    for (const int c : {1, 2}) put<1>(c, row, {encoded_[c]}, cells);
  }

 private:
  /// Applies the CSC for one channel. For an integer target it adds 0.5, so that truncation rounds.
  void encode(int c, RgbLine& line, int count) {
    const bool floating = target_.spec.format->sample_kind == SampleKind::floating;
    const Rgb weights = csc_.weights[c];
    const float offset = csc_.offset[c] + (floating ? 0 : 0.5F);
    const Vector largest = splat(floating ? HUGE_VALF : csc_.largest);
    const std::array<const float*, 3> from{line[0], line[1], line[2]};
    float* const to = encoded_[c];
    for (int x = 0; x < count; x += lanes()) {
      const Vector value =
          mix(weights, load(from[0] + x), load(from[1] + x), load(from[2] + x), offset);
      store(hn::Min(value, largest), to + x);
    }
  }

  template <SampleType Type>
  static HWY_INLINE auto narrow(float value, int shift) {
    if constexpr (Type == SampleType::f32) {
      return value;
    } else if constexpr (Type == SampleType::f16) {
      return to_half(value);
    } else if constexpr (Type == SampleType::u8) {
      return static_cast<uint8_t>(static_cast<int>(value));
    } else {
      const auto word = static_cast<uint16_t>(static_cast<int>(value) << shift);
      return Type == SampleType::u16 ? word : static_cast<uint16_t>(word << 8 | word >> 8);
    }
  }

  /// With the type and the number of channels known, the compiler vectorises this.
  template <SampleType Type, size_t N>
  static void interleave(std::array<const float*, N> from, size_t count, int shift,
                         uint8_t* __restrict to) {
    for (size_t x = 0; x < count; ++x) {
      for (size_t c = 0; c < N; ++c) {
        const auto sample = narrow<Type>(from[c][x], shift);
        std::memcpy(to + (N * x + c) * sizeof sample, &sample, sizeof sample);
      }
    }
  }

  template <size_t N>
  void put(int plane, int y, std::array<const float*, N> from, int count) const {
    using enum SampleType;
    auto* chosen = interleave<u8, N>;
    if constexpr (N <= 3) chosen = component_.type == u16 ? interleave<u16, N> : chosen;
    if constexpr (N == 1 || N == 3) {
      chosen = component_.type == u16_big_endian ? interleave<u16_big_endian, N> : chosen;
      chosen = component_.type == f16   ? interleave<f16, N>
               : component_.type == f32 ? interleave<f32, N>
                                        : chosen;
    }
    chosen(from, count, component_.shift, target_.planes[plane].row(y));
  }

  const Image& target_;
  OutputCsc csc_;
  Component component_;
  int width_;
  RgbLine encoded_;
  Line opaque_;
};

}  // namespace fl::cpu::HWY_NAMESPACE::general
HWY_AFTER_NAMESPACE();

#endif
