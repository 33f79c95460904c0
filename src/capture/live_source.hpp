#pragma once

#include "capture/camera.hpp"

namespace fl {

/// A camera as a source: it accounts for every frame, puts timestamps on the host's steady clock,
/// reports a stall or a loss, and connects again. `name` is for messages.
std::unique_ptr<Source> open_live(const std::string& name, Connect connect,
                                  const SourceOptions& options,
                                  StopFlag stopped = std::make_shared<std::atomic<bool>>());

}  // namespace fl
