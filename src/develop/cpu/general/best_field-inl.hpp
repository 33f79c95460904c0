// Compiled once for each instruction set, which is why the include guard toggles.
#if defined(FL_CPU_GENERAL_BEST_FIELD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_CPU_GENERAL_BEST_FIELD_INL
#undef FL_CPU_GENERAL_BEST_FIELD_INL
#else
#define FL_CPU_GENERAL_BEST_FIELD_INL
#endif

#include <cstddef>

#include "develop/cpu/general/floats-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fl::cpu::HWY_NAMESPACE::general::best {

/// Where a field has values. Each row has its red or blue pixels in every second column.
enum class Kept { everywhere, at_red_and_blue };

/// The latest `Rows` rows of one step's results. Even and odd columns are stored separately, so
/// that a vector holds pixels of one colour. A cell is an even column and the odd one after it.
template <int Rows, Kept Where>
class Field {
  static_assert((Rows & (Rows - 1)) == 0);
  static constexpr int halves = Where == Kept::everywhere ? 2 : 1;

 public:
  /// A vector of pixels in every second column, and their surroundings. It holds no pointer to its
  /// field, so the compiler can take the addresses out of a loop that stores.
  struct Window {
    float* data;
    ptrdiff_t stride;
    int column;  ///< Within the cell.
    int y;
    ptrdiff_t cell;

    HWY_INLINE Window at(ptrdiff_t first_cell) const {
      return {data, stride, column, y, first_cell};
    }
    HWY_INLINE Vector operator()(int dx, int dy) const { return load(address(dx, dy) + cell); }
    HWY_INLINE void set(Vector values) const { store(values, address(0, 0) + cell); }

    HWY_INLINE float* address(int dx, int dy) const {
      const int x = column + dx;
      return data + (((y + dy) & (Rows - 1)) * halves + (x & (halves - 1))) * stride + (x >> 1);
    }
  };

  /// The even and the odd columns of each row have margins, as a Line has.
  explicit Field(int cells)
      : stride_((cells / Line::margin + 2) * Line::margin), values_(Rows * halves * stride_) {}

  Window row(int y, int column) { return {values_.data(), stride_, column, y, 0}; }

 private:
  int stride_;
  Line values_;
};

}  // namespace fl::cpu::HWY_NAMESPACE::general::best
HWY_AFTER_NAMESPACE();

#endif
