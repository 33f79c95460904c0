#include "input/video/damage.hpp"

extern "C" {
#include <libavutil/crc.h>
#include <libavutil/intreadwrite.h>
#include <libavutil/pixdesc.h>
}

#include <utility>

namespace fl::video {
namespace {

constexpr uint64_t unwritten_mark = 0x01d7'0269'03a4'005b;  // Any bytes that no picture has.

/// Calls `visit` with the start of each 16x16 block of luma.
template <class Visit>
void visit_blocks(const AVFrame& picture, Visit visit) {
  constexpr int side = 16;
  constexpr int mark_bytes = sizeof unwritten_mark;
  const int step = av_pix_fmt_desc_get(static_cast<AVPixelFormat>(picture.format))->comp[0].step;
  for (int y = 0; y < picture.height; y += side) {
    uint8_t* const row = picture.data[0] + ptrdiff_t{y} * picture.linesize[0];
    for (int x = 0; x * step + mark_bytes <= picture.width * step; x += side) visit(row + x * step);
  }
}

/// A slice ends with its size in three bytes, an error status, and a parity that makes its CRC 0.
constexpr size_t slice_footer_size = 8;

bool has_zero_crc(std::span<const uint8_t> bytes) {
  return av_crc(av_crc_get_table(AV_CRC_32_IEEE), 0, bytes.data(), bytes.size()) == 0;
}

bool ends_with_checked_slice(std::span<const uint8_t> bytes) {
  if (bytes.size() <= slice_footer_size) return false;
  const size_t size = AV_RB24(bytes.last(slice_footer_size).data());
  return size > 0 && size + slice_footer_size <= bytes.size() &&
         has_zero_crc(bytes.last(size + slice_footer_size));
}

bool starts_with_checked_slice(std::span<const uint8_t> bytes) {
  for (size_t size = 1; size + slice_footer_size <= bytes.size(); ++size) {
    if (static_cast<size_t>(AV_RB24(&bytes[size])) == size) {
      return has_zero_crc(bytes.first(size + slice_footer_size));
    }
  }
  return false;
}

}  // namespace

void mark_as_unwritten(const AVFrame& picture) {
  visit_blocks(picture, [](uint8_t* block) { AV_WN64(block, unwritten_mark); });
}

bool has_unwritten_blocks(const AVFrame& picture) {
  bool found = false;
  visit_blocks(picture, [&](const uint8_t* block) { found |= AV_RN64(block) == unwritten_mark; });
  return found;
}

/// Whether there are CRCs is range-coded deep in the stream's header, so it is told from any slice
/// that has a right one. As each slice has a CRC of 0, so has the whole frame.
bool Ffv1Checksums::pass(std::span<const uint8_t> frame) {
  const bool is_first = std::exchange(is_first_, false);
  present_ =
      present_ || ends_with_checked_slice(frame) || (is_first && starts_with_checked_slice(frame));
  return !present_ || has_zero_crc(frame);
}

}  // namespace fl::video
