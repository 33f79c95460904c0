#pragma once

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
  bool floating =
      false;  ///< Its samples are signed, wider than words, or floats, and come as floats.

  bool deep() const { return largest > 255; }
};

/// The pictures of one file. Opening one consumes nothing of the input.
class PictureFile : Immovable {
 public:
  virtual ~PictureFile() = default;

  /// How many there are, up to the last that seems whole. A pipe may not know, and its pictures can
  /// then only be selected and decoded once, in order.
  virtual std::optional<int64_t> count() const = 0;

  /// If there should be more than count(), why there are not.
  virtual std::string lost_end() const { return {}; }

  /// Makes that picture the one that the calls below are about. It is below count(), if that is
  /// known, and else false is returned at the end. Throws if it is damaged; others can still be
  /// selected.
  virtual bool select(int64_t index) = 0;

  virtual Picture picture() const = 0;

  /// Fills an image that has the stored picture's shape and no padding. Once for each select().
  virtual void decode(const Image& image) = 0;

  /// After decode(): buffers all that the next picture will read from a pipe.
  virtual void look_ahead() {}

  /// As Reader::timestamp().
  virtual std::optional<int64_t> timestamp() const { return std::nullopt; }

  /// The format, look and rate of the picture before it is turned upright, from its tags and the
  /// user's options. By default the options alone say what the samples mean.
  virtual SourceInfo interpret(const std::string& name, const SourceOptions& options) const;

  /// What the user should know of the file, if this is its first picture.
  virtual std::vector<std::string> warnings(const SourceOptions& /*options*/) const { return {}; }
};

/// The first bytes had a format's signature, but no header follows it.
struct BadHeader : Error {
  explicit BadHeader(const std::string& message) : Error(Fault::input, message) {}
};

/// Whether the error says that a picture is damaged, and not that it is unlike those before it.
bool is_damage(const Error& error);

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

/// Likewise for floats. An image of integers takes only those that it can hold; returns false if
/// there is another.
[[nodiscard]] bool store_channel(const Image& image, Point start, int channel,
                                 std::span<const float> samples, int step = 1);

}  // namespace fl
