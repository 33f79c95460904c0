#pragma once

// Highway compiles a file again for each instruction set. Only its headers are used: choosing the
// set ourselves, instead of in libhwy, leaves the binaries with one dependency fewer.

#if defined(__x86_64__)
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_SSSE3) & ~HWY_BASELINE_TARGETS)
#define HWY_DISABLE_PCLMUL_AES
#define HWY_DISABLE_F16C
#define FL_VERSIONS_OF(function)                                                      \
  {                                                                                   \
    HWY_CHOOSE_AVX3(function), HWY_CHOOSE_AVX2(function), HWY_CHOOSE_SSSE3(function), \
        &HWY_STATIC_DISPATCH(function)                                                \
  }
#else
#define HWY_COMPILE_ONLY_STATIC  // NEON is part of Arm64.
#define FL_VERSIONS_OF(function) \
  { nullptr, nullptr, nullptr, &HWY_STATIC_DISPATCH(function) }
#endif
#define HWY_BROKEN_EMU128 0   // Use the emulated vectors, as one scalar lane cannot hold a cell.
#define HWY_IS_DEBUG_BUILD 0  // Its assertions live in libhwy.

#include "develop/cpu/develop.hpp"

namespace fl::cpu {

/// One function as compiled for each instruction set. Those that this build lacks are null.
struct Versions {
  DevelopRows* avx512;
  DevelopRows* avx2;
  DevelopRows* ssse3;
  DevelopRows* baseline;
};

extern const Versions plain_rows;
extern const Versions general_rows;

}  // namespace fl::cpu
