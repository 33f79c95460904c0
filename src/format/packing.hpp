#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/host_device.hpp"

/// How integer samples lie in the bytes of a row.
namespace fl {

constexpr int word_bits = 16;

enum class Packing {
  none,        ///< A byte each, or a little-endian 16-bit word.
  big_endian,  ///< A big-endian 16-bit word.
  mipi,        ///< CSI-2: the top 8 bits of each sample of a group, then all their low bits.
  pfnc,        ///< GenICam's 10p, 12p and 14p: one little-endian stream of bits.
  gige,        ///< GigE Vision's 10Packed and 12Packed: two top bytes around a byte of low bits.
};

struct SampleLayout {
  int bits = 8;
  Packing packing = Packing::none;
  int shift = 0;  ///< The spare bits below a sample in its word. They may hold anything.

  constexpr bool packed() const { return packing > Packing::big_endian; }
  constexpr int largest() const { return (1 << bits) - 1; }

  /// The fewest samples that fill whole bytes.
  constexpr int group() const {
    return !packed() ? 1 : bits == 12 || packing == Packing::gige ? 2 : 4;
  }
  constexpr int group_bytes() const { return packed() ? (group() * bits + 7) / 8 : (bits + 7) / 8; }

  /// The bytes that hold this many samples.
  constexpr size_t bytes_for(size_t count) const {
    return packing == Packing::pfnc ? (count * bits + 7) / 8
                                    : (count + group() - 1) / group() * group_bytes();
  }

  /// Whether an unpadded row of this width ends inside a packed group, which the next row then
  /// continues. MIPI rows never do.
  constexpr bool rows_run_on(int width) const {
    return packing != Packing::mipi && width % group() != 0;
  }

  bool operator==(const SampleLayout&) const = default;
};

/// Where one sample's bits are, as byte offsets in its row. In every layout a sample is a high byte
/// followed by some bits of up to two more, so one loader serves them all.
struct SampleAddress {
  int high;
  int middle;
  int low;        ///< Differs from `middle` only in packed 14-bit layouts.
  int lift;       ///< The left shift that brings those two bytes' bits next to the high byte.
  uint32_t mask;  ///< The sample within the 24 bits that result.
  int shift;

  /// The sample times 2^shift.
  FL_HOST_DEVICE uint32_t field(uint32_t high_byte, uint32_t lower_bytes) const {
    return (high_byte << 16 | (lower_bytes << lift & 0xffff)) & mask;
  }
};

/// In unshifted words the spare top bits are not masked, so a sample too large clips to white.
FL_HOST_DEVICE SampleAddress address_of(SampleLayout layout, int x) {
  const auto ones = static_cast<uint32_t>(layout.largest());
  if (layout.bits == 8) return {x, x, x, 0, ones << 16, 16};
  if (!layout.packed()) {
    const int high = 2 * x + (layout.packing == Packing::none ? 1 : 0);
    const int shift = 8 + layout.shift;
    return {high, high ^ 1, high ^ 1, 0, layout.shift > 0 ? ones << shift : 0xffff00, shift};
  }
  if (layout.packing == Packing::pfnc) {
    const int start = x * layout.bits;
    const int last = (start + layout.bits - 1) / 8;
    const int shift = start - 8 * (last - 2);
    return {last, last - 1, start / 8, 0, ones << shift, shift};
  }
  const bool mipi = layout.packing == Packing::mipi;
  const int place = x & (layout.group() - 1);
  const int group = (layout.group() == 2 ? x / 2 : x / 4) * layout.group_bytes();
  const int extra = layout.bits - 8;
  const int start = mipi ? 8 * (group + layout.group()) + extra * place : 8 * group + 8 + 4 * place;
  const int last = (start + extra - 1) / 8;
  const int lift = 8 * (last + 1) - (start + extra);
  const int shift = 16 - extra;
  return {group + (mipi ? place : 2 * place), last, start / 8, lift, ones << shift, shift};
}

FL_HOST_DEVICE int read_sample(SampleLayout layout, const uint8_t* row, int x) {
  const SampleAddress at = address_of(layout, x);
  return static_cast<int>(at.field(row[at.high], row[at.middle] << 8 | row[at.low]) >> at.shift);
}

/// Reads as many samples from the start of a row as `samples` holds.
void unpack_row(SampleLayout layout, const uint8_t* row, std::span<uint16_t> samples);

/// The inverse. Spare bits become zero.
void pack_row(SampleLayout layout, std::span<const uint16_t> samples, uint8_t* row);

}  // namespace fl
