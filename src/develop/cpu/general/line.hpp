#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace fl::cpu {

/// A row of floats, aligned for any vector. It has room on both sides for a filter's radius and for
/// whole vectors, so loops need no scalar tail.
class Line {
 public:
  static constexpr int margin = 32;

  explicit Line(int width) : blocks_((width + 3 * margin) / block_size) {}

  float* data() { return reinterpret_cast<float*>(blocks_.data()) + margin; }

 private:
  static constexpr int block_size = 16;
  struct alignas(64) Block {
    std::array<float, block_size> values;
  };

  std::vector<Block> blocks_;
};

/// A row of the picture on its way from a reader to a writer: red, green and blue from 0 to 1.
class RgbLine {
 public:
  explicit RgbLine(int width) : channels_{Line(width), Line(width), Line(width)} {}

  float* operator[](int c) { return channels_[c].data(); }

 private:
  std::array<Line, 3> channels_;
};

}  // namespace fl::cpu
