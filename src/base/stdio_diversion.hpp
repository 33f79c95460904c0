#pragma once

#include "base/immovable.hpp"

namespace fl {

/// While one exists, what any code prints to C's `stdout` goes to standard error, so that another
/// library's chatter cannot get into a video on descriptor 1. It needs glibc, whose `stdout` is a
/// variable, and elsewhere does nothing.
class StdioDiversion : Immovable {
 public:
  StdioDiversion();
  ~StdioDiversion();
};

}  // namespace fl
