#pragma once

#include "codec/h264/job.hpp"
#include "codec/h264/namespace.hpp"

/// Predicting motion vectors from their neighbours, for one reference picture (8.4.1).
namespace fl::h264 {

/// A part of a macroblock with one vector, in units of 8 samples.
struct Partition {
  int x;
  int y;
  int width;
  int height;

  constexpr bool covers(int quadrant) const {
    return quadrant % 2 >= x && quadrant % 2 < x + width && quadrant / 2 >= y &&
           quadrant / 2 < y + height;
  }
  constexpr int first_quadrant() const { return 2 * y + x; }
};

constexpr int partitions_of(Type type) {
  return type == Type::p16x16 ? 1 : type == Type::p8x8 ? 4 : 2;
}

constexpr Partition partition_of(Type type, int index) {
  const int width = type == Type::p16x16 || type == Type::p16x8 ? 2 : 1;
  const int height = type == Type::p16x16 || type == Type::p8x16 ? 2 : 1;
  return {width == 1 ? index % 2 : 0, width == 1 ? index / 2 : index, width, height};
}

/// The motion of the 8x8 blocks in and around a macroblock.
class MotionField {
 public:
  static constexpr int cells = 12;

  /// Each of `cells` tasks loads one block. The macroblock's own start with its stored vectors.
  FL_CODE void fetch(const Job& job, const Position& at, int cell) {
    const int x = cell % 4 - 1;
    const int y = cell / 4 - 1;
    const bool there =
        x == 2 ? y < 0 && at.has_top_right : (x >= 0 || at.has_left) && (y >= 0 || at.has_top);
    Cell& loaded = cells_[cell] = {{0, 0}, there, false};
    if (!there) return;
    const Macroblock& block = job.at(at.x + (x >> 1), at.y + (y >> 1));
    loaded.moves = !block.is_intra() || (x >= 0 && y >= 0);
    if (loaded.moves) loaded.vector = block.vectors[(y & 1) * 2 + (x & 1)];
  }

  FL_CODE Vector& vector_at(int x, int y) { return cells_[4 * y + x + 5].vector; }

  /// 8.4.1.3. The partitions before this one must hold their vectors.
  FL_CODE Vector predict(Partition part) const {
    const Cell a = cell(part.x - 1, part.y);
    const Cell b = cell(part.x, part.y - 1);
    const Cell right = cell(part.x + part.width, part.y - 1);
    const Cell c = right.there ? right : cell(part.x - 1, part.y - 1);
    if (part.width != part.height) {
      const Cell favoured = part.width == 2 ? (part.y == 0 ? b : a) : (part.x == 0 ? a : c);
      if (favoured.moves) return favoured.vector;
    }
    if (!b.there && !c.there) return a.vector;
    if (a.moves + b.moves + c.moves == 1) return a.moves ? a.vector : b.moves ? b.vector : c.vector;
    return make_vector(median(a.vector.x, b.vector.x, c.vector.x),
                       median(a.vector.y, b.vector.y, c.vector.y));
  }

  /// 8.4.1.1.
  FL_CODE Vector skip_vector() const {
    const auto forces_zero = [](Cell n) {
      return !n.there || (n.moves && n.vector == Vector{0, 0});
    };
    if (forces_zero(cell(-1, 0)) || forces_zero(cell(0, -1))) return {0, 0};
    return predict(partition_of(Type::p16x16, 0));
  }

 private:
  struct Cell {
    Vector vector;
    bool there;
    bool moves;  ///< False for intra.
  };

  FL_CODE Cell cell(int x, int y) const { return cells_[4 * y + x + 5]; }

  static FL_CODE int median(int a, int b, int c) {
    return clamp(c, std::min(a, b), std::max(a, b));
  }

  Cell cells_[cells];
};

}  // namespace fl::h264
