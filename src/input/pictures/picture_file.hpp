#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "input/input_file.hpp"
#include "input/pictures/orientation.hpp"
#include "input/source.hpp"

/// What the picture formats have in common.
namespace fl {

/// What a file says of one picture.
struct Picture {
  Size size{};        ///< As stored.
  int channels = 1;   ///< As delivered: grey, RGB, or 8-bit RGBA.
  int largest = 255;  ///< The value of white. Above 255, samples come in 16-bit words.
  Packing order = Packing::none;
  Orientation orientation{};

  bool deep() const { return largest > 255; }
};

/// The pictures of one file, in order. Opening one consumes nothing of the input.
class PictureFile : Immovable {
 public:
  virtual ~PictureFile() = default;

  /// The current picture: at first, the first.
  virtual Picture picture() const = 0;

  /// How many there are. A pipe may not know.
  virtual std::optional<int64_t> count() const = 0;

  /// Fills an image that has the stored picture's shape and no padding. Once for each picture.
  virtual void decode(const Image& image) = 0;

  /// After decode(): moves on to the next picture, if there is one.
  virtual bool advance() = 0;

  /// After decode(): buffers all that the next advance() and decode() will read from a pipe.
  virtual void look_ahead() {}

  /// As Reader::timestamp(), of the current picture.
  virtual std::optional<int64_t> timestamp() const { return std::nullopt; }

  /// The format, look and rate of the current picture before it is turned upright, from its tags
  /// and the user's options. By default the options alone say what the samples mean.
  virtual SourceInfo interpret(const std::string& name, const SourceOptions& options) const;

  /// As Reader::announce().
  virtual void announce(const std::string& name, const SourceOptions& options) const;
};

/// The first bytes had a format's signature, but no header follows it.
struct BadHeader : Error {
  explicit BadHeader(const std::string& message) : Error(Fault::input, message) {}
};

/// Such as "640x480 16-bit grey".
std::string describe(const Picture& picture);

/// Throws unless a frame can have the size that the file claims.
void validate_size(const std::string& name, int64_t width, int64_t height);

/// How many of the stored channels are delivered. Only 8-bit colour keeps its alpha.
int delivered_channels(bool colour, int stored, int bits);

/// The format with the pattern of `like` and the fewest bits that hold `largest`, in bytes or in
/// little-endian words.
const PixelFormat& tightest_format(const PixelFormat& like, int largest);

/// Stores one channel of some pixels in a row, taking every `step`th of `samples`.
void store_channel(const Image& image, Point start, int channel, std::span<const uint16_t> samples,
                   int step = 1);

/// Whether the file ends `offset` bytes ahead, or has only a line ending there.
bool ends_at(InputFile& file, int64_t offset);

/// Counts pictures that follow one another, up to `wanted` unless that is 0. `bytes_at` gives the
/// length of the one at an offset, or throws. A pipe is not counted.
std::optional<int64_t> count_pictures(InputFile& file, int64_t wanted,
                                      const std::function<int64_t(int64_t)>& bytes_at);

/// Throws `error` again, saying how to get at the `whole` pictures that came before it.
[[noreturn]] void fail_after(int64_t whole, const Error& error);

}  // namespace fl
