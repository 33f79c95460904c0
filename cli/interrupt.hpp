#pragma once

#include <framelane/framelane.hpp>

namespace cli {

/// While this lives, Ctrl-C, SIGTERM and SIGHUP stop the source instead of the process, so that the
/// output can be closed. The same signal a second time ends the process.
class Interrupts {
 public:
  explicit Interrupts(framelane::Source& source);
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;
  ~Interrupts();

  static bool came();
};

}  // namespace cli
