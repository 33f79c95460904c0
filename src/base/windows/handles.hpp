#pragma once

// The C runtime's descriptors only own the handles. Its reads and writes would translate line ends,
// and what it opens cannot be renamed.

#include <io.h>
#include <windows.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/posix.hpp"

namespace fl::windows {

inline HANDLE handle_of(const Descriptor& descriptor) {
  return reinterpret_cast<HANDLE>(::_get_osfhandle(descriptor.get()));
}

/// Returns whether a system call succeeded, and sets errno if it did not.
inline bool succeeded(BOOL verdict) {
  if (verdict) return true;
  const int code = static_cast<int>(::GetLastError());
  const std::error_condition error = std::system_category().default_error_condition(code);
  if (code == ERROR_NO_DATA) {
    errno = EPIPE;
  } else {
    errno = error.category() == std::generic_category() ? error.value() : EIO;
  }
  return false;
}

/// How much of a read or write one call is given: its count has 32 bits.
inline DWORD step_of(size_t bytes) {
  return static_cast<DWORD>(std::min<size_t>(bytes, 1 << 30));
}

}  // namespace fl::windows
