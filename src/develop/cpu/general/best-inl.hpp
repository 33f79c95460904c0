// Compiled once for each instruction set, which is why the include guard toggles.
#if defined(FL_CPU_GENERAL_BEST_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_CPU_GENERAL_BEST_INL
#undef FL_CPU_GENERAL_BEST_INL
#else
#define FL_CPU_GENERAL_BEST_INL
#endif

#include <climits>

#include "develop/cpu/general/best_field-inl.hpp"
#include "develop/cpu/general/best_steps-inl.hpp"
#include "develop/cpu/general/raw_rows-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fl::cpu::HWY_NAMESPACE::general {
namespace best {

/// `Demosaic::best` as a pipeline of rows. Each step runs its radius behind the newest CFA row, and
/// keeps only the rows that later steps still need. That is about 200 bytes a column, which fits in
/// the L2 cache.
class Reader {
 public:
  Reader(const DevelopJob& job, const Balance& balance)
      : raw_(job, balance), cells_((job.target.spec.size.width + 1) / 2), samples_(2 * cells_) {}

  void read(int y, RgbLine& out) {
    if (next_ < y - radius) first_ = next_ = y - radius;
    while (next_ <= y + radius) take_row(next_++);
    const bool red_row = y % 2 == raw_.roi().cfa.red_y;
    interpolate_at_green(y, out[red_row ? 0 : 2], out[1], out[red_row ? 2 : 0]);
  }

 private:
  struct Cells {
    ptrdiff_t begin;
    ptrdiff_t end;
  };

  /// The cells that a step must compute in each row, with the margin that later steps read.
  Cells cells_for(int step_radius) const {
    const int margin = (radius - step_radius + 1) / 2;
    return {-margin, cells_ + margin};
  }

  /// Where in a cell the row has its red or blue sample.
  int colour_column(int y) const {
    const CfaPattern cfa = raw_.roi().cfa;
    return (cfa.red_x ^ cfa.red_y ^ y) & 1;
  }

  /// Reads one CFA row, and runs each step on the row whose inputs are complete with it.
  void take_row(int y) {
    const auto has_enough = [&](int step_radius) { return y - first_ >= 2 * step_radius; };
    take_samples(y);
    if (has_enough(differences_radius)) find_differences(y - differences_radius);
    if (has_enough(weights_radius)) find_weights(y - weights_radius);
    if (has_enough(green_radius)) find_green(y - green_radius);
    if (has_enough(opposite_radius)) find_opposites(y - opposite_radius);
  }

  void take_samples(int y) {
    const auto [begin, end] = cells_for(0);
    float* const samples = samples_.data();
    raw_.read(y, 2 * begin, 2 * end, samples);
    const auto even = mosaic_.row(y, 0);
    const auto odd = mosaic_.row(y, 1);
    for (ptrdiff_t i = begin; i < end; i += lanes()) {
      const Vector first = load(samples + 2 * i);
      const Vector second = load(samples + 2 * i + lanes());
      even.at(i).set(hn::ConcatEven(Floats(), second, first));
      odd.at(i).set(hn::ConcatOdd(Floats(), second, first));
    }
  }

  void find_differences(int y) {
    const auto [begin, end] = cells_for(differences_radius);
    for (const int column : {0, 1}) {
      const auto mosaic = mosaic_.row(y, column);
      const auto horizontal = horizontal_differences_.row(y, column);
      const auto vertical = vertical_differences_.row(y, column);
      for (ptrdiff_t i = begin; i < end; i += lanes()) {
        horizontal.at(i).set(difference(mosaic.at(i)));
        vertical.at(i).set(difference(transposed(mosaic.at(i))));
      }
    }
  }

  void find_weights(int y) {
    const auto [begin, end] = cells_for(weights_radius);
    const int column = colour_column(y);
    const auto mosaic = mosaic_.row(y, column);
    const auto horizontal = horizontal_differences_.row(y, column);
    const auto vertical = vertical_differences_.row(y, column);
    const auto horizontal_weights = horizontal_weights_.row(y, column);
    const auto vertical_weights = vertical_weights_.row(y, column);
    for (ptrdiff_t i = begin; i < end; i += lanes()) {
      const Vector floor = roughness_floor(mosaic.at(i));
      horizontal_weights.at(i).set(weight(horizontal.at(i), floor));
      vertical_weights.at(i).set(weight(transposed(vertical.at(i)), floor));
    }
  }

  void find_green(int y) {
    const auto [begin, end] = cells_for(green_radius);
    const int column = colour_column(y);
    const auto mosaic = mosaic_.row(y, column);
    const auto horizontal = horizontal_differences_.row(y, column);
    const auto vertical = vertical_differences_.row(y, column);
    const auto horizontal_weights = horizontal_weights_.row(y, column);
    const auto vertical_weights = vertical_weights_.row(y, column);
    const auto green = green_.row(y, column);
    for (ptrdiff_t i = begin; i < end; i += lanes()) {
      const Sides weights = sides(horizontal_weights.at(i), vertical_weights.at(i), 2);
      green.at(i).set(green_at(mosaic.at(i)(0, 0), horizontal.at(i), vertical.at(i), weights));
    }
  }

  void find_opposites(int y) {
    const auto [begin, end] = cells_for(opposite_radius);
    const int column = colour_column(y);
    const auto mosaic = mosaic_.row(y, column);
    const auto green = green_.row(y, column);
    const auto opposite = opposite_.row(y, column);
    const auto slope = slope_.row(y, column);
    for (ptrdiff_t i = begin; i < end; i += lanes()) {
      const Opposite found = opposite_at(mosaic.at(i), green.at(i));
      opposite.at(i).set(found.value);
      slope.at(i).set(found.slope);
    }
  }

  /// Finds red and blue at the row's green pixels, and stores the finished row. `own` is the
  /// colour, red or blue, that the row samples.
  void interpolate_at_green(int y, float* own, float* green_out, float* other) {
    const int column = 1 - colour_column(y);
    const int to_colour = column == 0 ? 1 : -1;
    const auto mosaic_row = mosaic_.row(y, column);
    const auto horizontal_weights = horizontal_weights_.row(y, column);
    const auto vertical_weights = vertical_weights_.row(y, column);
    const auto green_row = green_.row(y, column);
    const auto opposite_row = opposite_.row(y, column);
    const auto slope_row = slope_.row(y, column);
    for (ptrdiff_t i = 0, end = cells_; i < end; i += lanes()) {
      const auto mosaic = mosaic_row.at(i);
      const auto green = green_row.at(i);
      const auto opposite = opposite_row.at(i);
      const Sides weights = sides(horizontal_weights.at(i), vertical_weights.at(i));
      const Sides slopes = sides(slope_row.at(i), slope_row.at(i));
      const Vector detail = mosaic(0, 0) - mean(sides(green, green), weights);
      const Vector along_row = beside_green(sides(mosaic, opposite), weights,
                                            splat(0.5F) * (slopes.up + slopes.down), detail);
      const Vector along_column = beside_green(sides(opposite, mosaic), weights,
                                               splat(0.5F) * (slopes.left + slopes.right), detail);
      store_cells(column, along_row, mosaic(to_colour, 0), own + 2 * i);
      store_cells(column, mosaic(0, 0), green(to_colour, 0), green_out + 2 * i);
      store_cells(column, along_column, opposite(to_colour, 0), other + 2 * i);
    }
  }

  static HWY_INLINE void store_cells(int green_column, Vector at_green, Vector at_colour,
                                     float* to) {
    if (green_column == 0) return hn::StoreInterleaved2(at_green, at_colour, Floats(), to);
    hn::StoreInterleaved2(at_colour, at_green, Floats(), to);
  }

  RawRows raw_;
  int cells_;
  Line samples_;
  Field<16, Kept::everywhere> mosaic_{cells_};
  Field<8, Kept::everywhere> horizontal_differences_{cells_};
  Field<8, Kept::everywhere> vertical_differences_{cells_};
  Field<8, Kept::at_red_and_blue> horizontal_weights_{cells_};
  Field<8, Kept::at_red_and_blue> vertical_weights_{cells_};
  Field<8, Kept::at_red_and_blue> green_{cells_};
  Field<4, Kept::at_red_and_blue> opposite_{cells_};
  Field<4, Kept::at_red_and_blue> slope_{cells_};
  int first_ = INT_MIN;  ///< The mosaic has been read from this row to just before `next_`.
  int next_ = INT_MIN;
};

}  // namespace best

using BestReader = best::Reader;

}  // namespace fl::cpu::HWY_NAMESPACE::general
HWY_AFTER_NAMESPACE();

#endif
