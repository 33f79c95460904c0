#pragma once

#include <utility>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/spelling.hpp"
#include "encode/encoder.hpp"

namespace fl {

/// Answers for samples that exceed their format's depth, which a lossless file of that depth cannot
/// hold. That is an error, except that it does not end a live recording that has begun well.
class DepthWatch {
 public:
  explicit DepthWatch(const EncoderConfig& config)
      : format_(*config.image.format), live_(config.live) {}

  /// For each frame: whether it may be stored. None may after the one for which this threw.
  bool passes(bool clipped) {
    const bool goes_on = std::exchange(has_begun_, true) && live_;
    if (!clipped || told_) return !failed_;
    told_ = true;
    failed_ = !goes_on;
    const PixelFormat* const whole = with_samples(format_, {word_bits, format_.samples.packing});
    const std::string message = fmt::format(
        "a sample exceeds the {} bits of {}, so FFV1 cannot keep it; {} keeps all 16",
        format_.samples.bits, format_.name, whole ? option("format", whole->name) : "a .raw file");
    if (failed_) fail(Fault::input, "{}", message);
    warn("{}. The recording goes on, and clips such samples", message);
    return true;
  }

 private:
  const PixelFormat& format_;
  bool live_;
  bool has_begun_ = false;
  bool told_ = false;
  bool failed_ = false;
};

}  // namespace fl
