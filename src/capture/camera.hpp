#pragma once

#include <functional>

#include "input/source.hpp"

namespace fl {

/// What a camera delivered.
struct Capture {
  /// Nothing if it arrived damaged. Its identity has what the camera and its driver know of
  /// `frame_id`, `camera_ns` and `host_ns`.
  std::optional<Frame> frame{};
  int64_t missed = 0;  ///< The frames that the camera's numbering skipped just before it.
  std::optional<int64_t> corrupt_at{};  ///< The `host_ns` of a damaged one, if the driver tells it.
};

/// One connection to a camera. Its frames may outlive it, and their buffers go back to the camera
/// only when the GPU has finished with them.
class Camera : Immovable {
 public:
  virtual ~Camera() = default;

  /// The settings as they were read back from the camera.
  virtual const SourceInfo& info() const = 0;

  /// Any thread may ask, beside the one that makes the calls below.
  virtual std::vector<Feature> features() { return {}; }

  // Each of these two is called once, in this order, before next(). They throw as that does.

  /// Starts streaming. Fault::input says that the camera is there, and will not stream as it is
  /// set.
  virtual void arm() {}

  /// If the host triggers the camera, it does so by the TriggerGrid from this moment. The moment is
  /// the same for all of a source's connections, so it may be long past.
  virtual void start_triggers(Clock::time_point /*from*/) {}

  /// Nothing if no frame came in that time. Throws if the connection is lost.
  virtual std::optional<Capture> next(std::chrono::milliseconds timeout) = 0;

  /// Only a replayed input ends, and only such an input cannot reconnect after a failure.
  virtual bool ended() const { return false; }
  virtual bool can_reconnect() const { return true; }
};

/// Connects and applies the settings, or throws. After a loss it is called again until it works,
/// with the earlier camera destroyed, though some of its frames may still be in use.
using Connect = std::function<std::unique_ptr<Camera>()>;

/// A camera that could be opened, as it is listed for the user.
struct CameraListing {
  std::string source;  ///< As open_source() takes it.
  std::string description;
};

}  // namespace fl
