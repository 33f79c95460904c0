#include "codec/ffmpeg.hpp"

#include <array>
#include <cerrno>

#include "base/error.hpp"

namespace fl::ffmpeg {

std::string explain(int result) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> reason{};
  av_strerror(result, reason.data(), reason.size());
  return reason.data();
}

void check(int result, const char* action) {
  if (result >= 0) return;
  fail(result == AVERROR(ENOMEM) ? Fault::memory : Fault::internal, "FFmpeg could not {}: {}",
       action, explain(result));
}

ColourTags::ColourTags(Colour colour)
    : matrix(static_cast<AVColorSpace>(ColourCodes(colour).matrix)),
      range(colour.range == Range::limited ? AVCOL_RANGE_MPEG : AVCOL_RANGE_JPEG),
      siting(colour.siting == Siting::left     ? AVCHROMA_LOC_LEFT
             : colour.siting == Siting::center ? AVCHROMA_LOC_CENTER
                                               : AVCHROMA_LOC_TOPLEFT),
      transfer(static_cast<AVColorTransferCharacteristic>(ColourCodes(colour).transfer)),
      primaries(static_cast<AVColorPrimaries>(ColourCodes(colour).primaries)) {}

}  // namespace fl::ffmpeg
