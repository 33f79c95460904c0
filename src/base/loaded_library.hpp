#pragma once

#include <dlfcn.h>

namespace fl {

/// A function of a shared library that the process has already loaded, or null. That library then
/// stays loaded.
template <class Function>
Function* loaded_function(const char* library, const char* name) {
  void* const handle = ::dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  return handle ? reinterpret_cast<Function*>(::dlsym(handle, name)) : nullptr;
}

}  // namespace fl
