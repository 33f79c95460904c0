#pragma once

#include <string>
#include <string_view>

#include "base/immovable.hpp"

namespace fl {

/// While this lives, what the thread logs is about `name`: a source, or an output of a recorder.
/// An empty name is no subject. The name must last as long as this does.
class Subject : Immovable {
 public:
  explicit Subject(std::string_view name) noexcept;
  ~Subject();

  static std::string_view current() noexcept;

 private:
  std::string_view outer_;
};

/// `message` with "[name] " before it, unless it already names its subject or has none.
std::string about(std::string_view name, std::string message);

}  // namespace fl
