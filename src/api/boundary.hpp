#pragma once

#include <framelane/framelane.h>

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "base/error.hpp"
#include "base/subject.hpp"

/// The rules of the C boundary: no exception leaves, no null or stray value enters, and structs may
/// be of any released size.
namespace fl::api {

/// Turns the exception being handled into a status, and keeps its message for fl_last_error().
fl_status report_current_exception() noexcept;

/// Runs the body of an entry point. It may return a status, or nothing for FL_OK.
template <class Body>
fl_status guard(Body body) noexcept {
  const Subject none("");  // The call may come from a callback of some source or output.
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return FL_OK;
    } else {
      return body();
    }
  } catch (...) {
    return report_current_exception();
  }
}

template <class T>
T* non_null(T* pointer, const char* name) {
  if (!pointer) fail(Fault::argument, "the argument '{}' is null", name);
  return pointer;
}

/// Where a new handle goes. It is null unless the call succeeds.
template <class Handle>
Handle*& output(Handle** slot, const char* name) {
  return *non_null(slot, name) = nullptr;
}

/// An enumerator, given that both sides number them alike from 0 to `last`.
template <class Enum>
Enum to_enum(int32_t value, Enum last, const char* name) {
  if (value < 0 || value > static_cast<int32_t>(last)) {
    fail(Fault::argument, "{} is not a value of {}, which goes from 0 to {}", value, name,
         static_cast<int32_t>(last));
  }
  return static_cast<Enum>(value);
}

void validate_struct_size(size_t size, const char* name);
void validate_unknown_tail(const void* given, size_t known_size, size_t size, const char* name);

/// Fills as much of the caller's struct as it has. Fields newer than this library become zero.
template <class Struct>
void write_struct(Struct value, Struct* out, size_t size, const char* name) {
  validate_struct_size(size, name);
  value.struct_size = size;
  std::memset(non_null(out, name), 0, size);
  std::memcpy(out, &value, std::min(size, sizeof value));
}

/// The caller's fields over the defaults, which also stand for a null struct and for fields that
/// the caller's header did not have.
template <class Struct>
Struct read_struct(const Struct* given, Struct defaults, const char* name) {
  static_assert(std::is_trivially_copyable_v<Struct>);
  if (!given) return defaults;
  size_t size = 0;
  std::memcpy(&size, given, sizeof size);
  validate_struct_size(size, name);
  validate_unknown_tail(given, sizeof defaults, size, name);
  std::memcpy(&defaults, given, std::min(size, sizeof defaults));
  return defaults;
}

}  // namespace fl::api
