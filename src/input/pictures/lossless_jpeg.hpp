#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

class LibRaw;

namespace fl {

/// Decodes lossless JPEG (ITU-T T.81, annex H) with LibRaw, as libtiff and libavcodec cannot.
///
/// LibRaw opens only whole raw files, so each stream is wrapped as the plainest possible DNG. Given
/// the user's own file, it would override tags according to the camera's name, misread some
/// arrangements of strips and tiles, and pad what is missing.
class LosslessJpeg {
 public:
  /// `name` is the file's, for messages.
  explicit LosslessJpeg(std::string name);
  ~LosslessJpeg();

  /// Gives the first samples of a stream, in their order, whatever its own rows and components are.
  void decode(std::span<const uint8_t> stream, std::span<uint16_t> samples);

 private:
  std::string name_;
  std::unique_ptr<LibRaw> library_;
  std::vector<uint8_t> wrapped_;
};

}  // namespace fl
