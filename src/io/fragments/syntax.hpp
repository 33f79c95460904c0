#pragma once

#include <memory>
#include <vector>

#include "io/fragments/byte_writer.hpp"
#include "io/fragments/seek_index.hpp"
#include "io/sink.hpp"

namespace fl {

/// One frame in a container. All times here are in the ticks of Syntax::clock_rate().
struct Sample {
  int64_t time;
  size_t size;
  bool key;
};

/// Frames that are written together.
struct Fragment {
  int64_t number = 1;
  std::vector<Sample> samples;
  int64_t end = 0;  ///< Of the last frame.
  ByteWriter body;

  int64_t start() const { return samples.front().time; }
};

/// What the start of a file says about the rest. Zero stands for unknown.
struct Summary {
  int64_t duration = 0;
  int64_t index_position = 0;
  int64_t file_size = 0;
};

/// The bytes of a container that is a header, fragments that need nothing after them, and an index
/// that players can do without.
class Syntax : Immovable {
 public:
  virtual ~Syntax() = default;

  virtual int clock_rate() const = 0;

  /// Its size is the same for every summary, so that it can be brought up to date in place.
  virtual void file_header(ByteWriter& out, std::span<const uint8_t> codec_record,
                           const Summary& summary) const = 0;

  /// What goes before the fragment's body.
  virtual void fragment_header(ByteWriter& out, const Fragment& fragment) const = 0;

  /// What goes into the body before the last sample.
  virtual void sample_header(ByteWriter& /*out*/, const Fragment& /*fragment*/) const {}

  virtual void index(ByteWriter& out, std::span<const SeekPoint> points) const = 0;
};

std::unique_ptr<Syntax> mp4_syntax(const Track& track);
std::unique_ptr<Syntax> matroska_syntax(const Track& track);

}  // namespace fl
