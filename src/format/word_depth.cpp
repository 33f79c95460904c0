#include "format/word_depth.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

namespace fl {
namespace {

constexpr int least_bits = 10;
constexpr size_t same_colour = 2;

constexpr int ones(int bits) {
  return (1 << bits) - 1;
}

double mean_step(std::span<const uint16_t> words, size_t distance, int mask) {
  int64_t sum = 0;
  for (size_t i = distance; i < words.size(); ++i) {
    sum += std::abs((words[i] & mask) - (words[i - distance] & mask));
  }
  return static_cast<double>(sum) / static_cast<double>(words.size());
}

bool is_noise(std::span<const uint16_t> words, int bit) {
  return mean_step(words, same_colour, 1 << bit) > 0.4 * (1 << bit);
}

/// Finds the lowest bit that holds junk: one that is noise although the bits below it are smooth. A
/// true sample's bit is noise only if the lower ones are too.
int bits_below_junk(std::span<const uint16_t> words) {
  for (int bit = least_bits; bit < word_bits; ++bit) {
    if (is_noise(words, bit) && mean_step(words, same_colour, ones(bit)) < ones(bit) / 8.0) {
      return bit;
    }
  }
  return word_bits;
}

/// Whether the bits below the samples are constant, or repeat the samples' top bits.
bool low_bits_are_spare(std::span<const uint16_t> words, SampleLayout layout) {
  const int low = ones(layout.shift);
  return std::ranges::all_of(words, [&](int word) { return (word & low) == (words[0] & low); }) ||
         std::ranges::all_of(words, [&](int word) { return (word & low) == word >> layout.bits; });
}

SampleLayout shallowest(std::span<const uint16_t> words, Packing byte_order) {
  const int peak = peak_of(words);
  const bool flat = std::ranges::all_of(words, [&](int word) { return word == peak; });
  for (int shift = flat ? 0 : word_bits - least_bits; shift > 0; --shift) {
    for (int bits = least_bits; bits + shift <= word_bits; bits += 2) {
      const SampleLayout layout{bits, byte_order, shift};
      if (peak <= ones(bits + shift) && low_bits_are_spare(words, layout)) return layout;
    }
  }
  // A camera's own corrections can lift highlights a little over the ADC's range.
  int bits = least_bits;
  while (peak > ones(bits) + ones(bits) / 16) bits += 2;
  return {bits, byte_order};
}

}  // namespace

int peak_of(std::span<const uint16_t> words) {
  std::vector<uint16_t> sorted(words.begin(), words.end());
  const auto peak = sorted.rbegin() + std::ssize(sorted) / 1000;
  std::nth_element(sorted.rbegin(), peak, sorted.rend(), std::greater());
  return *peak;
}

double roughness_of(std::span<const uint16_t> words) {
  const size_t far = words.size() / 4 * 2;
  const double spread = 2 * mean_step(words, far, ones(word_bits));  // Only half are paired.
  return spread > 0 ? mean_step(words, same_colour, ones(word_bits)) / spread : 1;
}

WordDepth depth_of(std::span<const uint16_t> words, Packing byte_order) {
  const int top = bits_below_junk(words);
  if (top == word_bits) return {shallowest(words, byte_order)};

  std::vector<uint16_t> clean(words.begin(), words.end());
  for (uint16_t& word : clean) word &= ones(top);
  WordDepth depth{shallowest(clean, byte_order)};
  // Only a shifted layout masks off the top of the word, so choose one even if it loses a low bit
  // or two.
  if (depth.layout.shift == 0 && top > least_bits) {
    const int bits = (top - 1) / 2 * 2;
    depth = {{bits, byte_order, top - bits}, top - bits};
  }
  for (int bit = top; bit < word_bits; ++bit) depth.junk_bits += is_noise(words, bit) ? 1 : 0;
  return depth;
}

std::string options_for(const PixelFormat& format) {
  const auto [bits, packing, shift] = format.samples;
  if (!format.raw() || shift == 0) return "--format " + format.name;
  return fmt::format("--format {} --shift {}", with_samples(format, {bits, packing})->name, shift);
}

}  // namespace fl
