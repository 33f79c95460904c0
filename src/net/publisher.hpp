#pragma once

#include <string_view>

#include "mux/sink.hpp"

namespace fl {

/// Whether `text` starts with a scheme and "://", be it one that open_publisher() takes or not.
bool is_url(std::string_view text);

/// Sends H.264 or HEVC to an RTSP server, or as MPEG-TS over UDP, from a thread of its own. The
/// receiver's troubles are logged, and a lost one is tried again. kept() is what has arrived.
class Publisher : public Sink {
 public:
  /// Whether the receiver has come back or has had a pause, and should not have to wait for the
  /// next key frame. Asking clears it.
  virtual bool take_key_frame_request() = 0;

  /// After close(): throws if there were packets, and none reached the receiver. With `waits`, it
  /// also throws if the receiver has not read to the end.
  virtual void fail_unless_delivered() const = 0;
};

struct PublishOptions {
  /// If set, a slow receiver blocks write() and close() until `ending` is set. UDP has no
  /// back-pressure, so its frames are paced by their pts. If not set, a slow receiver misses frames
  /// up to the next key frame, and close() takes a second at most.
  bool waits = false;
  std::shared_ptr<std::atomic<bool>> ending = std::make_shared<std::atomic<bool>>();
};

/// Throws for a wrong address or codec.
std::unique_ptr<Publisher> open_publisher(const std::string& url, const Track& track,
                                          const PublishOptions& options = {});

}  // namespace fl
