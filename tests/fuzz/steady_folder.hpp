#pragma once

#include <fcntl.h>

#include <cstdio>
#include <string>

#include "base/posix.hpp"
#include "support/scratch.hpp"

namespace fl::fuzz {

/// A scratch folder whose path is the same in every run. The fuzzer learns from the strings that
/// the code compares, so a random name would lead it to other inputs each time.
class SteadyFolder {
 public:
  std::string path(const std::string& name) const {
    return "/proc/self/fd/" + std::to_string(descriptor_.get()) + "/" + name;
  }

  std::string write(const std::string& name, const std::string& content) const {
    std::remove(path(name).c_str());  // Some file systems flush a file that is written over.
    scratch_.write(name, content);
    return path(name);
  }

 private:
  testing_support::Scratch scratch_;
  Descriptor descriptor_{::open(scratch_.path("").c_str(), O_DIRECTORY | O_CLOEXEC)};
};

}  // namespace fl::fuzz
