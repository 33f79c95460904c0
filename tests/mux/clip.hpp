#pragma once

#include <string>
#include <vector>

#include "mux/sink.hpp"

namespace testing_support {

inline constexpr int64_t millisecond = 1'000'000;

/// A few real frames with a key frame first, repeated without end.
class Clip {
 public:
  static constexpr int gop = 50;

  /// Each is encoded once.
  static const Clip& of(fl::Codec codec = fl::Codec::h264);

  fl::Track track(int fps = 100) const { return {codec_, spec_, {fps, 1}, headers_}; }
  fl::Packet at(int frame, int64_t pts) const {
    return {packets_[frame % gop], frame % gop == 0, {.pts = pts}};
  }

  /// Writes frames `first` to before `end`, at 100 a second.
  void write(fl::Sink& sink, int first, int end) const;

 private:
  explicit Clip(fl::Codec codec);

  fl::Codec codec_;
  fl::ImageSpec spec_;
  std::vector<uint8_t> headers_;
  std::vector<fl::SharedBytes> packets_;
};

std::unique_ptr<fl::Sink> open_file(const std::string& path, const fl::FileOptions& options,
                                    const fl::Track& track = Clip::of().track());

/// What FFmpeg makes of a file, in nanoseconds.
struct Played {
  int64_t duration = 0;
  std::vector<int64_t> times;
};

/// Decodes from the last key frame up to `from`. Any error fails the test.
Played play(const std::string& path, int64_t from = 0);

}  // namespace testing_support
