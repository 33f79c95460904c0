#pragma once

#include <memory>
#include <string>

#include "encode/encoder.hpp"
#include "io/container.hpp"
#include "io/output_file.hpp"

namespace fl {

/// What a sink must know of its packets.
struct Track {
  Codec codec;
  ImageSpec spec;
  FrameRate rate;
  std::span<const uint8_t> headers;  ///< Needed only while the sink is opened.
};

/// Where packets go. Opening one writes nothing, so all writes happen on the thread that feeds it.
class Sink : Immovable {
 public:
  virtual ~Sink() = default;

  /// `time` is in nanoseconds from the first frame, and increases.
  virtual void write(const Packet& packet, int64_t time) = 0;

  /// A sink that is destroyed without this removes its unfinished file.
  virtual void close(Outcome outcome) = 0;
};

std::unique_ptr<Sink> open_sink(const std::string& path, bool overwrite, const Container& container,
                                const Track& track);

}  // namespace fl
