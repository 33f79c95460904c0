#pragma once

#include "codec/common/picture.hpp"
#include "codec/h264/macroblock.hpp"
#include "compute/packed.hpp"

namespace fl::h264 {

/// A macroblock's samples: the luma, and below it Cb and Cr side by side.
struct MbSamples {
  alignas(16) uint8_t at[24][16];

  /// Four samples. The words are numbered row by row.
  FL_CODE uint8_t* word(int i) { return reinterpret_cast<uint8_t*>(this) + 4 * i; }
  FL_CODE const uint8_t* word(int i) const {
    return reinterpret_cast<const uint8_t*>(this) + 4 * i;
  }
};

inline constexpr int luma_words = 64;
inline constexpr int mb_words = 96;

/// The rows of one 4x4 block, for satd().
FL_CODE auto rows_of(const MbSamples& samples, int block) {
  return [corner = &samples.at[block_y(block)][block_x(block)]](int y) {
    return load_aligned(corner + 16 * y);
  };
}

/// Where a macroblock's word lies in a picture.
template <class Sample>
FL_CODE Sample* word_in(const BasicPictureView<Sample>& picture, int mb_x, int mb_y, int word) {
  if (word < luma_words) return picture[0].at(16 * mb_x + word % 4 * 4, 16 * mb_y + word / 4);
  return picture[1 + word % 4 / 2].at(8 * mb_x + word % 2 * 4, 8 * mb_y + word / 4 - 16);
}

/// Runs `task(word)` for the first `Words` words. It is unrolled, so that the compiler knows in
/// each round whether the words are luma or chroma.
template <int Words, class Task>
FL_CODE void each_mb_word(Task task) {
  Warp::each(32, [&](int i) {
    FL_UNROLL
    for (int first = 0; first < Words; first += 32) task(first + i);
  });
}

template <int Words = mb_words>
FL_CODE void load_mb(const ConstPictureView& picture, int mb_x, int mb_y, MbSamples& samples) {
  each_mb_word<Words>([&](int i) {
    store_aligned(samples.word(i), load_aligned(word_in(picture, mb_x, mb_y, i)));
  });
}

/// From word `First` on.
template <int First = 0>
FL_CODE void copy_mb(const MbSamples& from, MbSamples& to) {
  each_mb_word<mb_words - First>(
      [&](int i) { store_aligned(to.word(First + i), load_aligned(from.word(First + i))); });
}

/// The sum of squared differences over the first `words`.
FL_CODE int ssd(const MbSamples& a, const MbSamples& b, int words) {
  return Warp::sum(32, [&](int lane) {
    int sum = 0;
    FL_UNROLL
    for (int first = 0; first < words; first += 32)
      sum += ssd4(load_aligned(a.word(first + lane)), load_aligned(b.word(first + lane)));
    return sum;
  });
}

}  // namespace fl::h264
