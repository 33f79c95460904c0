#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "compute/integer.hpp"

/// Four samples of a row in one word.
namespace fl::compute {

using Four = uint32_t;

/// From `words` words beyond any address. On the GPU it may touch up to four bytes more.
FL_CODE Four load_four(const uint8_t* samples, int words = 0) {
#ifdef __CUDACC__
  const uint32_t offset = reinterpret_cast<uintptr_t>(samples) % 4;
  const Four* const pair = reinterpret_cast<const Four*>(samples - offset) + words;
  return __funnelshift_r(pair[0], pair[1], 8 * offset);
#else
  Four four = 0;
  std::memcpy(&four, samples + 4 * words, sizeof four);
  return four;
#endif
}

/// The same from `offset` bytes beyond an aligned address, which takes less arithmetic.
FL_CODE Four load_four_beyond(const uint8_t* aligned, int offset, int words = 0) {
#ifdef __CUDACC__
  const Four* const pair = reinterpret_cast<const Four*>(aligned) + ((offset >> 2) + words);
  return __funnelshift_r(pair[0], pair[1], 8 * offset);
#else
  return load_four(aligned + offset, words);
#endif
}

FL_CODE Four load_aligned(const uint8_t* samples) {
#ifdef __CUDACC__
  return *reinterpret_cast<const Four*>(samples);
#else
  return load_four(samples);
#endif
}

FL_CODE void store_aligned(uint8_t* samples, Four four) {
#ifdef __CUDACC__
  *reinterpret_cast<Four*>(samples) = four;
#else
  std::memcpy(samples, &four, sizeof four);
#endif
}

/// Four 16-bit values, aligned to eight bytes on both sides.
FL_CODE void copy_four(const int16_t* from, int16_t* to) {
#ifdef __CUDACC__
  *reinterpret_cast<uint64_t*>(to) = *reinterpret_cast<const uint64_t*>(from);
#else
  std::copy_n(from, 4, to);
#endif
}

/// Four 16-bit values, aligned to eight bytes.
template <class Value>
FL_CODE void load_quad(const Value* from, int* to) {
  static_assert(sizeof(Value) == 2);
#ifdef __CUDACC__
  const uint2 words = *reinterpret_cast<const uint2*>(from);
  FL_UNROLL
  for (int i = 0; i < 4; ++i) to[i] = static_cast<Value>((i < 2 ? words.x : words.y) >> i % 2 * 16);
#else
  std::copy_n(from, 4, to);
#endif
}

/// The other way. It clips them to the range of an int16_t.
template <class Value>
FL_CODE void store_quad(const int* from, Value* to) {
  static_assert(sizeof(Value) == 2);
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 750
  uint2 words;
  asm("cvt.pack.sat.s16.s32 %0, %1, %2;" : "=r"(words.x) : "r"(from[1]), "r"(from[0]));
  asm("cvt.pack.sat.s16.s32 %0, %1, %2;" : "=r"(words.y) : "r"(from[3]), "r"(from[2]));
  *reinterpret_cast<uint2*>(to) = words;
#else
  for (int i = 0; i < 4; ++i) to[i] = static_cast<Value>(clamp(from[i], INT16_MIN, INT16_MAX));
#endif
}

FL_CODE int sample_of(Four four, int index) {
#ifdef __CUDACC__
  return static_cast<int>(__byte_perm(four, 0, index | 0x4440));
#else
  return static_cast<int>(four >> 8 * index & 0xff);
#endif
}

/// `sample(0)` to `sample(3)`, each within 0 to 255.
template <class Sample>
FL_CODE Four gather_four(Sample sample) {
  return Four(sample(0)) | Four(sample(1)) << 8 | Four(sample(2)) << 16 | Four(sample(3)) << 24;
}

/// Of eight samples, those that four hexadecimal digits name, the lowest first.
FL_CODE Four pick_four(Four four, Four more, uint32_t indices) {
#ifdef __CUDACC__
  Four picked;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(picked) : "r"(four), "r"(more), "r"(indices));
  return picked;
#else
  return gather_four(
      [&](int i) { return (uint64_t{more} << 32 | four) >> 8 * (indices >> 4 * i & 7) & 0xff; });
#endif
}

/// As gather_four(), for any values, which it clips.
template <class Value>
FL_CODE Four clip_four(Value value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 750
  Four four = 0;
  FL_UNROLL
  for (int i = 3; i > 0; i -= 2)
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(four) : "r"(value(i)), "r"(value(i - 1)));
  return four;
#else
  return gather_four([&](int i) { return clip_sample(value(i)); });
#endif
}

/// Four times the same sample.
FL_CODE Four repeat_four(uint32_t sample) {
  return sample * 0x01010101U;
}

/// Weights for dot4().
constexpr uint32_t signed_bytes(int a, int b, int c, int d) {
  return (a & 0xffU) | (b & 0xffU) << 8 | (c & 0xffU) << 16 | (d & 0xffU) << 24;
}

/// The dot product of the samples and the signed bytes of `weights`, added to `sum`.
FL_CODE int dot4(Four samples, uint32_t weights, int sum) {
#ifdef __CUDACC__
  asm("dp4a.u32.s32 %0, %1, %2, %3;" : "=r"(sum) : "r"(samples), "r"(weights), "r"(sum));
#else
  for (int i = 0; i < 4; ++i) sum += sample_of(samples, i) * static_cast<int8_t>(weights >> 8 * i);
#endif
  return sum;
}

/// Adds the dot products of four rows of weights, which follow each other, with four rows of
/// values. Each row has `length` elements, a multiple of four, and is aligned to four of them.
FL_CODE void dot_rows(const int8_t* weights, const int16_t* values, int pitch, int length,
                      int (&sums)[4][4]) {
#ifdef __CUDACC__
  FL_NO_UNROLL
  for (int i = 0; i < length; i += 4) {
    FL_UNROLL
    for (int k = 0; k < 16; ++k) {
      const int weight = *reinterpret_cast<const int*>(weights + k / 4 * length + i);
      const int2 value = *reinterpret_cast<const int2*>(values + k % 4 * pitch + i);
      int& sum = sums[k / 4][k % 4];
      sum = __dp2a_hi(value.y, weight, __dp2a_lo(value.x, weight, sum));
    }
  }
#else
  for (int k = 0; k < 16; ++k) {
    int sum = 0;
    for (int i = 0; i < length; ++i) sum += weights[k / 4 * length + i] * values[k % 4 * pitch + i];
    sums[k / 4][k % 4] += sum;
  }
#endif
}

/// Of each pair of samples, rounded up.
FL_CODE Four average(Four a, Four b) {
  return (a | b) - (((a ^ b) & 0xfefefefe) >> 1);
}

/// The sum of absolute differences, added to `sum`.
FL_CODE int sad4(Four a, Four b, int sum = 0) {
#ifdef __CUDACC__
  asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
#else
  for (int i = 0; i < 4; ++i) sum += absolute(sample_of(a, i) - sample_of(b, i));
  return sum;
#endif
}

/// The sum of squared differences.
FL_CODE int ssd4(Four a, Four b) {
#ifdef __CUDACC__
  const Four differences = __vabsdiffu4(a, b);
  return static_cast<int>(__dp4a(differences, differences, 0U));
#else
  int sum = 0;
  for (int i = 0; i < 4; ++i) {
    sum += (sample_of(a, i) - sample_of(b, i)) * (sample_of(a, i) - sample_of(b, i));
  }
  return sum;
#endif
}

}  // namespace fl::compute
