#pragma once

#include <cmath>

#include "compute/portable.hpp"

namespace fl::compute {

/// One instruction on either processor, which neither std::min nor std::fmin is on both. With a
/// NaN, the two differ.
FL_CODE float lesser(float a, float b) {
#ifdef __CUDACC__
  return fminf(a, b);
#else
  return a < b ? a : b;
#endif
}

FL_CODE float greater(float a, float b) {
#ifdef __CUDACC__
  return fmaxf(a, b);
#else
  return a > b ? a : b;
#endif
}

/// To within two units of the last place. A GPU's exact division has a branch, which keeps several
/// divisions from overlapping.
FL_CODE float quotient(float dividend, float divisor) {
#ifdef __CUDACC__
  return __fdividef(dividend, divisor);
#else
  return dividend / divisor;
#endif
}

}  // namespace fl::compute
