#pragma once

#include "codec/h264/namespace.hpp"

namespace fl::h264 {

/// Of the queue that QueueIntra fills and CodeIntra empties.
struct IntraQueueCounters {
  int length;
  int next_ticket;  ///< The place of the next macroblock that a warp will take.
};

}  // namespace fl::h264
