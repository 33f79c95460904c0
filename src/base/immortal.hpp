#pragma once

#include <cstddef>
#include <new>

namespace fl {

/// The one instance of T, never destroyed: a host's static objects may call the library while the
/// process exits, in any order. It is not on the heap, as destructors call this too, and must not
/// fail to allocate.
template <class T>
T& immortal() {
  alignas(T) static std::byte place[sizeof(T)];
  static T* const instance = new (place) T();
  return *instance;
}

}  // namespace fl
