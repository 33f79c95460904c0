#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/immovable.hpp"
#include "interop/gl_functions.hpp"

namespace fl::gl {

/// The OpenGL functions of this thread's context, under EGL or GLX, or null if it has none.
const Functions* current_functions();

struct ContextState;

/// Stands for the context that is current when it is made, and for those that share its objects.
class Context : Immovable {
 public:
  /// Throws if no context is current.
  Context();

  /// Runs the clean-up now if the context is current or gone, and else leaves it to collect().
  ~Context();

  /// Throws unless the context is current on this thread.
  const Functions& require_current() const;

  std::string renderer() const;

  /// `clean_up` gets null if the context, and so each of its objects, no longer exists.
  void at_end(std::function<void(const Functions*)> clean_up);

 private:
  std::unique_ptr<ContextState> state_;
};

}  // namespace fl::gl
