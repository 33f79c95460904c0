#pragma once

#include <framelane/framelane.hpp>
#include <vector>

namespace cli {

/// While this lives, Ctrl-C, SIGTERM and SIGHUP stop the sources instead of the process, so that
/// the output can be closed. Repeats change nothing: timeout(1) and a closing terminal send their
/// signal twice.
class Interrupts {
 public:
  explicit Interrupts(std::vector<framelane::Source*> sources);
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;
  ~Interrupts();

  static bool came();

 private:
  std::vector<framelane::Source*> sources_;
};

}  // namespace cli
