#pragma once

#include <cstdint>
#include <type_traits>

namespace fl::compute {

/// A small table whose entries, of `Bits` bits each, are packed into one integer. Looking one up is
/// a shift, where an array with an index known only at run time would be a load from memory.
template <int Bits, unsigned... Entries>
class ImmediateTable {
  static_assert(Bits * sizeof...(Entries) <= 64 && ((Entries < 1U << Bits) && ...));
  using Word = std::conditional_t<Bits * sizeof...(Entries) <= 32, uint32_t, uint64_t>;

  static constexpr Word packed = [] {
    Word word = 0;
    int index = 0;
    ((word |= Word{Entries} << Bits * index++), ...);
    return word;
  }();

 public:
  static constexpr int at(int index) {
    return static_cast<int>(packed >> Bits * index & ((1U << Bits) - 1));
  }
};

}  // namespace fl::compute
