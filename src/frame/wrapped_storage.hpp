#pragma once

#include <array>
#include <memory>

#include "frame/pin.hpp"
#include "frame/storage.hpp"

namespace fl {

/// The caller's own memory.
class WrappedStorage final : public Storage {
 public:
  using Release = void (*)(void* user);

  /// `given` has every plane, or only the first if the others follow it. A pitch of 0 means no
  /// padding. Throws unless the memory is where `place` says.
  WrappedStorage(const ImageSpec& spec, Place place, const Planes& given);
  ~WrappedStorage() override;

  /// Set once nothing else can fail, so that a failed wrap leaves the memory with the caller.
  void on_release(Release release, void* user) noexcept {
    release_ = release;
    user_ = user;
  }

 private:
  std::array<std::shared_ptr<Pin>, max_planes> pins_;
  Release release_ = nullptr;
  void* user_ = nullptr;
};

}  // namespace fl
