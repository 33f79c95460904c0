#pragma once

#include <exception>
#include <memory>
#include <string>

#include "base/named_text.hpp"
#include "codec/packet.hpp"
#include "frame/absence.hpp"
#include "mux/container.hpp"
#include "mux/output_file.hpp"

namespace fl {

/// What a sink must know of its packets.
struct Track {
  Codec codec;
  ImageSpec spec;
  FrameRate rate;
  /// Needed only while the sink is opened. H.264 and HEVC take their first key frame's.
  std::span<const uint8_t> headers;
  /// For a live or a lossless recording. With them, a live container also states the first frame's
  /// UTC as its date.
  std::optional<NamedTexts> tags{};

  /// MP4's ticks a second: at least 90,000, for real timestamps, and a whole number for each frame.
  int timescale() const {
    constexpr int least = 90'000;
    return (least + rate.numerator - 1) / rate.numerator * rate.numerator;
  }
};

/// A number of packets, and their size.
struct Tally {
  int64_t packets = 0;
  int64_t bytes = 0;
  int64_t repeats = 0;  ///< Of the packets.

  void add(const Packet& packet) {
    *this += {1, std::ssize(packet.bytes), packet.props.status == FrameStatus::ok ? 0 : 1};
  }
  Tally& operator+=(Tally more) {
    packets += more.packets;
    bytes += more.bytes;
    repeats += more.repeats;
    return *this;
  }
};

/// Where packets go. Opening one writes nothing, so all writes happen on the thread that feeds it.
class Sink : Immovable {
 public:
  virtual ~Sink() = default;

  /// An uncompressed packet without bytes is a hole: it takes a frame's place, and reads as zeros.
  virtual void write(const Packet& packet) = 0;

  /// Of a live recording, the indices that have no packet.
  virtual void skip(const Absence& /*absence*/) {}

  /// To be called while no packet comes, so that what the sink holds back is written.
  virtual void idle() {}

  /// A sink that is destroyed without this removes its unfinished file, unless that is live.
  virtual void close(Outcome outcome) = 0;

  /// The packets that are in the output and can be played. Valid once the sink has failed or
  /// closed.
  virtual Tally kept() const { return kept_; }

 protected:
  Tally kept_;
};

std::unique_ptr<Sink> open_sink(const std::string& path, FileOptions options,
                                const Container& container, const Track& track);

/// Whether the first file that such a sink would write exists.
bool has_been_recorded(std::string path, const FileOptions& options);

/// Closes a sink as complete or, if that fails, as damaged. Returns the first failure.
std::exception_ptr close_as_far_as_possible(Sink& sink) noexcept;

}  // namespace fl
