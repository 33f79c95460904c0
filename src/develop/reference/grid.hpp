#pragma once

#include <array>
#include <vector>

#include "develop/mirror.hpp"
#include "format/image.hpp"

namespace fl::reference {

using Triple = std::array<double, 3>;

/// A value for each pixel. Reads beyond the edges are mirrored, at any distance.
template <class Value>
class Grid {
 public:
  /// `value_at` takes a column and a row.
  template <class Function>
  Grid(Size size, Function value_at) : size_(size) {
    values_.reserve(static_cast<size_t>(size.width) * size.height);
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) values_.push_back(value_at(x, y));
    }
  }

  Size size() const { return size_; }

  const Value& operator()(int x, int y) const {
    return values_[static_cast<size_t>(reflect(y, size_.height)) * size_.width +
                   reflect(x, size_.width)];
  }

 private:
  Size size_;
  std::vector<Value> values_;
};

}  // namespace fl::reference
