#pragma once

#include <cstdint>

namespace fl {

/// The video buffering verifier, which H.264 and HEVC call the coded picture buffer (CPB) of the
/// hypothetical reference decoder (HRD): a leaky bucket that each picture's bits go into and that
/// drains at a steady rate. A stream keeps to it if the bucket never runs over and no picture is
/// too large.
struct Vbv {
  int64_t bitrate;
  int64_t buffer_bits;
  int64_t drain_bits;  ///< What the bitrate takes out in the time of one picture.
  int64_t picture_bits;
  int64_t first_picture_bits;
};

}  // namespace fl
