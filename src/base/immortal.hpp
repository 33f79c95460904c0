#pragma once

namespace fl {

/// The one instance of T, never destroyed: a host's static objects may call the library while the
/// process exits, in any order.
template <class T>
T& immortal() {
  static T* const instance = new T();
  return *instance;
}

}  // namespace fl
