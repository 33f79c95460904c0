#include "develop/check/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/spelling.hpp"
#include "develop/check/excerpt.hpp"
#include "develop/levels.hpp"
#include "format/word_depth.hpp"

namespace fl {
namespace {

using Words = std::span<const uint16_t>;

int top_bit(SampleLayout layout) {
  return layout.bits + layout.shift;
}

int largest_word(SampleLayout layout) {
  return (1 << top_bit(layout)) - 1;
}

ptrdiff_t count_above(Words words, int limit) {
  return std::ranges::count_if(words, [=](int word) { return word > limit; });
}

/// Advice ends with the options, so that they can be pasted.
std::string advise_format(const PixelFormat& declared, SampleLayout samples) {
  const PixelFormat& format = *with_samples(declared, samples);
  // A --shift that was given would override the one in the name.
  if (declared.samples.shift == 0 || spelling() != Spelling::flags) {
    return "try " + option("format", format.name);
  }
  return fmt::format("try {}{}", options_for(format), samples.shift == 0 ? " --shift 0" : "");
}

std::string advise_white(float white) {
  return "try " + option("white", white);
}

std::string auto_option() {
  return spelled("automatic = FL_AUTO_REST", "auto=True", "--auto");
}

/// The full scale of the smallest common bit depth (8, 10, 12, 14 or 16) that holds `peak`, or is
/// exceeded by no more than a sixteenth.
int usual_white(float peak) {
  int bits = 8;
  while (bits < word_bits && peak > static_cast<float>(17 << (bits - 4))) bits += 2;
  return (1 << bits) - 1;
}

// ---- Words ----

/// The words of an excerpt in the other byte order, without an allocation.
class Swapped {
 public:
  explicit Swapped(Words words) : size_(words.size()) {
    std::ranges::transform(words, words_.begin(),
                           [](uint16_t word) -> uint16_t { return word << 8 | word >> 8; });
  }
  Words get() const { return {words_.data(), size_}; }

 private:
  size_t size_;
  std::array<uint16_t, Excerpt::max_samples> words_;
};

/// A picture's low bytes are noisier than its high ones, so the wrong byte order looks rough. A
/// synthetic pattern may be smooth in both orders.
bool smoother_when_swapped(Words words) {
  constexpr size_t fewest = 256;
  if (words.size() < fewest) return false;
  const double roughness = roughness_of(words);
  return roughness > 0.1 && roughness_of(Swapped(words).get()) < roughness / 2;
}

/// Tells noise in the spare high bits from a wrong byte order. Swapping the bytes makes such words
/// smoother too, but clearing those bits makes them smoother still.
bool smoother_when_cleared(Words words, SampleLayout samples) {
  std::vector<uint16_t> cleared(words.begin(), words.end());
  for (uint16_t& word : cleared) word &= largest_word(samples);
  return roughness_of(cleared) < 0.7 * roughness_of(Swapped(words).get());
}

SampleLayout with_other_order(SampleLayout samples) {
  samples.packing = samples.packing == Packing::none ? Packing::big_endian : Packing::none;
  return samples;
}

/// The layout to suggest for byte-swapped words. It keeps the declared bit depth unless they would
/// be clipped or nearly black in it, so that a dim scene is not mistaken for fewer bits.
SampleLayout in_other_order(SampleLayout declared, Words swapped) {
  declared = with_other_order(declared);
  const SampleLayout found = depth_of(swapped, declared.packing).layout;
  const int excess = top_bit(found) - top_bit(declared);
  return excess > 0 || excess <= -4 ? found : declared;
}

/// `other` is the layout to name instead, if there is such a format.
std::string explain_byte_order(const PixelFormat& format, SampleLayout other) {
  std::string advice = "swap their bytes first";
  if (with_samples(format, other)) {
    // Programs often write these big-endian files in their machine's byte order by mistake, and
    // naming a format does not override a file's own.
    const bool may_be_fixed = format.samples.packing == Packing::big_endian;
    advice = (may_be_fixed ? "in a PGM, PPM or PNG file " + advice + "; otherwise " : "") +
             advise_format(format, other);
  }
  return fmt::format("the samples make sense only in the other byte order than {}'s; {}",
                     format.name, advice);
}

Finding misread_raw(const PixelFormat& format, Words words) {
  const SampleLayout declared = format.samples;
  const int largest = largest_word(declared);
  const Swapped swapped(words);
  const auto [found, junk_bits] = depth_of(words, declared.packing);

  // Words whose low bytes are all zero fit when swapped too, but are shallow samples at the top.
  const int swapped_peak = peak_of(swapped.get());
  const bool only_swapped_fit =
      peak_of(words) > 2 * largest && swapped_peak <= largest && swapped_peak > UINT8_MAX;
  const bool only_swapped_smooth =
      smoother_when_swapped(words) && (junk_bits == 0 || !smoother_when_cleared(words, found));
  if (only_swapped_fit || only_swapped_smooth) {
    return explain_byte_order(format, in_other_order(declared, swapped.get()));
  }
  // A shifted layout masks off the bits above its samples. Any other takes them as part of the
  // sample, and clips it.
  const bool clips_junk = junk_bits > 0 && declared.shift == 0;
  if (clips_junk && found.shift == 0) {
    return fmt::format(
        "the bits above {}'s samples hold noise, which is clipped to white; clear them first",
        format.name);
  }
  if (clips_junk) {
    return fmt::format("the bits above {}'s samples hold noise, which spoils the picture; {}",
                       format.name, advise_format(format, found));
  }
  if (top_bit(found) <= top_bit(declared)) return std::nullopt;
  // Samples with noise below them look like deeper ones, and develop to the same picture.
  return fmt::format("samples reach {}, above the {} that {} can hold; {}", std::ranges::max(words),
                     largest, format.name, advise_format(format, found));
}

Finding misread_rgb(const PixelFormat& format, Words words) {
  if (!smoother_when_swapped(words)) return std::nullopt;
  return explain_byte_order(format, with_other_order(format.samples));
}

/// Neutral chroma is at half of full scale, so no true YCbCr picture has only small samples.
bool all_low(const PixelFormat& format, Words words) {
  const int highest = std::ranges::max(words);
  return highest > 0 && highest <= largest_word(format.samples) / 4;
}

Finding misread_ycbcr(const PixelFormat& format, Words words) {
  const int highest = std::ranges::max(words);
  const int largest = largest_word(format.samples);
  const int bits_used = std::bit_width(static_cast<unsigned>(usual_white(highest)));
  const int excess = bits_used - top_bit(format.samples);
  const bool low = all_low(format, words);
  if (!low && peak_of(words) <= largest + largest / 16) return std::nullopt;
  if (!low && std::ranges::max(Swapped(words).get()) <= largest) {
    return explain_byte_order(format, with_other_order(format.samples));
  }
  return fmt::format(
      "samples reach {}{}, but {} has its 10 bits at the {} of each word; shift them {} by {} bits "
      "first",
      low ? "only " : "", highest, format.name, format.samples.shift > 0 ? "top" : "bottom",
      low ? "left" : "right", std::abs(excess));
}

// ---- Floats ----

template <class Test>
ptrdiff_t count_floats(const Evidence& seen, Test test) {
  return std::ranges::count_if(seen.samples,
                               [&](uint16_t sample) { return test(Excerpt::to_float(sample)); });
}

/// Suggests a black and a white level that span all but the outer thousandths of the samples.
std::string advise_float_levels(const Evidence& seen, std::string_view consequence) {
  std::vector<float> values;
  for (const uint16_t sample : seen.samples) {
    if (const float value = Excerpt::to_float(sample); std::isfinite(value))
      values.push_back(value);
  }
  if (values.empty()) return "the floats are all infinite";
  std::ranges::sort(values);
  const float lowest = values[values.size() / 1000];
  const float peak = values[values.size() - 1 - values.size() / 1000];
  constexpr float overshoot = 0.1F;
  constexpr float widest = 65535;  // Of usual_white().
  const float white = peak > 16 ? static_cast<float>(usual_white(peak))
                                : std::max(std::ceil(peak - overshoot), 1.0F);
  const float black = lowest < -white / 8 ? std::floor(lowest + overshoot) : 0;
  std::string advice = advise_white(white);
  if (peak > widest * (1 + overshoot) || black < -widest) {
    advice = "scale them first";
  } else if (black < 0) {
    advice = "try " + both_options(option("black", black), option("white", white));
  }
  return fmt::format(
      "floats run from {:g} to {:g}, and these from about {:.4g} to {:.4g}, so {}; {}",
      seen.look.black, seen.look.white > 0 ? seen.look.white : 1, lowest, peak, consequence,
      advice);
}

// ---- Exposure ----

float white_of(const Evidence& seen) {
  return seen.look.white > 0 ? seen.look.white : full_scale(seen.format);
}

/// The largest sample that still comes out nearly black.
float dark_limit(const Evidence& seen) {
  const Look& look = seen.look;
  const bool balanced = seen.format.family != Family::mono && !look.automatic.gains;
  float gain = balanced ? std::max(std::ranges::min(look.gains), 1.0F) : 1;
  if (look.mean == Look().mean) gain *= std::max(std::ranges::min(look.scale), 1.0F);
  // AE brightens up to 16 times, which lifts a sample at half the usual limit to half of white.
  if (look.automatic.white) gain *= 2;
  return look.black + (white_of(seen) - look.black) / (16 * gain);
}

}  // namespace

bool may_be_misread(const Evidence& seen) {
  const int largest = largest_word(seen.format.samples);
  // A camera's own corrections can lift highlights a little over the ADC's range.
  if (count_above(seen.samples, largest + largest / 16) > std::ssize(seen.samples) / 1000) {
    return true;
  }
  return seen.format.family == Family::yuv420 ? all_low(seen.format, seen.samples)
                                              : smoother_when_swapped(seen.samples);
}

Finding misreading(const Evidence& seen) {
  if (seen.format.raw()) return misread_raw(seen.format, seen.samples);
  return seen.format.family == Family::rgb ? misread_rgb(seen.format, seen.samples)
                                           : misread_ycbcr(seen.format, seen.samples);
}

Finding clipped_samples(const Evidence& seen) {
  const int largest = seen.format.samples.largest();
  // Whoever gives a white level means what is above it to be clipped.
  if (seen.format.samples.shift > 0 || seen.look.white > 0) return std::nullopt;
  if (count_above(seen.samples, largest) == 0) return std::nullopt;
  return fmt::format(
      "a few samples (up to {} seen) are over the {} that {} can hold; they are clipped to white",
      std::ranges::max(seen.samples), largest, seen.format.name);
}

Finding floats_too_high(const Evidence& seen) {
  // Highlights may overshoot by any amount. It is a fault when most of what is lit does.
  const float white = std::max(seen.look.white, 1.0F);
  const ptrdiff_t over = count_floats(seen, [=](float value) { return value > 2 * white; });
  if (over <= std::ssize(seen.samples) / 1000) return std::nullopt;
  const ptrdiff_t lit = count_floats(seen, [=](float value) { return value > white / 256; });
  if (2 * over <= lit) return std::nullopt;
  return advise_float_levels(seen, "most of the picture is clipped to white");
}

Finding floats_too_low(const Evidence& seen) {
  // Ringing and colours outside the gamut go a little below black.
  const float limit = std::min(seen.look.black, 0.0F) - std::max(seen.look.white, 1.0F) / 4;
  const ptrdiff_t under = count_floats(seen, [=](float value) { return value < limit; });
  if (under <= std::ssize(seen.samples) / 20) return std::nullopt;
  return advise_float_levels(seen, "much of the picture is clipped to black");
}

Finding floats_not_numbers(const Evidence& seen) {
  if (count_floats(seen, [](float value) { return std::isnan(value); }) == 0) return std::nullopt;
  return fmt::format("some samples of {} are NaN, which has no colour; replace them first",
                     seen.format.name);
}

Exposure exposure_of(const Evidence& seen) {
  constexpr int hot_pixels = 3;
  constexpr int above_noise = 128;
  // A user who sets the white level to full scale has confirmed the bit depth.
  if (seen.look.white == full_scale(seen.format)) return Exposure::lit;
  const int shift = seen.format.samples.shift;
  const int limit = ((static_cast<int>(dark_limit(seen)) + 1) << shift) - 1;
  const ptrdiff_t above = count_above(seen.samples, limit);
  if (above > std::min<ptrdiff_t>(hot_pixels, std::ssize(seen.samples) / 256)) return Exposure::lit;
  const auto [lowest, highest] = std::ranges::minmax(seen.samples);
  const bool varied = above == 0 && highest >> shift >= above_noise && lowest < highest / 4;
  return varied || roughness_of(seen.samples) < 0.5 ? Exposure::dark : Exposure::blank;
}

std::string explain_darkness(const Evidence& seen) {
  const PixelFormat& format = seen.format;
  const int peak = peak_of(seen.samples) >> format.samples.shift;
  const float white = white_of(seen);
  if (static_cast<float>(peak) <= seen.look.black) {
    return fmt::format(
        "samples reach only about {}, and the black level is {:g}, so the picture is black", peak,
        seen.look.black);
  }
  const int usual = usual_white(static_cast<float>(peak));
  const bool shallower = format.sample_bytes() == 2 && seen.look.white == 0 &&
                         usual < format.samples.largest() && seen.look.black < usual;
  const SampleLayout found = depth_of(seen.samples, format.samples.packing).layout;
  std::string advice = advise_white(static_cast<float>(shallower ? usual : peak));
  if (shallower && format.raw() && peak_of(seen.samples) > largest_word(found) / 4) {
    advice = advise_format(format, found);
  }
  const bool auto_is_enough = !seen.look.automatic.white && 32 * static_cast<float>(peak) >= white;
  return fmt::format(
      "samples reach only about {} of {}'s {:g}, so the picture is nearly black; {}{}", peak,
      format.name, white,
      auto_is_enough ? fmt::format("if the scene is dark, use {}; if not, ", auto_option()) : "",
      advice);
}

Finding green_cast(const Evidence& seen) {
  const Look& look = seen.look;
  if (look.automatic.gains || look.gains != Look().gains ||
      look.colour_matrix != Look().colour_matrix || look.gamma != Gamma::none) {
    return std::nullopt;
  }
  std::array<double, 3> sums{};
  std::array<int, 3> counts{};
  for (int i = 0; i < std::ssize(seen.samples); ++i) {
    const int c = seen.format.cfa.colour_at(i, i / seen.run_length);
    sums[c] += seen.samples[i] >> seen.format.samples.shift & seen.format.samples.largest();
    ++counts[c];
  }
  const auto mean = [&](int c) {
    return (sums[c] / counts[c] - look.black) / (white_of(seen) - look.black);
  };
  // A red or blue subject hides the cast in the mean, but a dark picture still needs the notice.
  constexpr double mid_grey = 0.18;
  const double rival = mean(1) < mid_grey ? std::min(mean(0), mean(2)) : std::max(mean(0), mean(2));
  const bool green = mean(1) > 1.1 * rival && 2 * mean(1) > mean(0) + mean(2);
  if (!green || mean(1) <= 0 || mean(1) > 0.6) return std::nullopt;
  return fmt::format(
      "{} is developed without white balance or gamma, so the picture is dark and green; to "
      "measure the levels, try {}",
      seen.format.name, auto_option());
}

}  // namespace fl
