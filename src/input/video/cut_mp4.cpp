#include "input/video/cut_mp4.hpp"

extern "C" {
#include <libavutil/intreadwrite.h>
}

#include <array>

namespace fl::video {
namespace {

constexpr int box_header_size = 8;
constexpr int large_box_header_size = 16;

struct Box {
  std::string type;
  int64_t size;  ///< With its header.
};

std::optional<Box> box_at(InputFile& file, int64_t offset) {
  std::array<uint8_t, large_box_header_size> header{};
  if (file.peek_at(offset, header) < box_header_size) return std::nullopt;
  const uint32_t size = AV_RB32(header.data());
  const Box box{{header.begin() + 4, header.begin() + box_header_size},
                static_cast<int64_t>(size == 1 ? AV_RB64(header.data() + box_header_size) : size)};
  return box.size >= box_header_size ? std::optional(box) : std::nullopt;
}

/// If the mdat box at `offset` was once a free box before a moov box: the size that it had.
std::optional<uint32_t> size_before_closing(InputFile& file, int64_t offset) {
  std::string start(4096, 0);
  start.resize(file.peek_at(offset, {reinterpret_cast<uint8_t*>(start.data()), start.size()}));
  const size_t type = start.find("moov", large_box_header_size + 4);
  if (type == std::string::npos) return std::nullopt;
  const size_t moov = type - 4;
  if (start.find_first_not_of('\0', large_box_header_size) < moov) return std::nullopt;
  return static_cast<uint32_t>(moov);
}

}  // namespace

std::optional<Overlay> mend_cut_mp4(InputFile& file) {
  const int64_t size = file.remaining().value();
  const auto is_whole_moov_at = [&](int64_t offset) {
    const std::optional<Box> box = box_at(file, offset);
    return box && box->type == "moov" && box->size <= size - offset;
  };
  Overlay overlay{.size = size};
  int64_t offset = 0;
  while (std::optional<Box> box = box_at(file, offset)) {
    if (box->type == "mdat" && overlay.patch.empty() &&
        (box->size > size - offset || !is_whole_moov_at(offset + box->size))) {
      if (const std::optional<uint32_t> old = size_before_closing(file, offset)) {
        box->size = *old;
        overlay.patch_offset = offset;
        overlay.patch = "....free";
        AV_WB32(overlay.patch.data(), *old);
      }
    }
    if (box->size > size - offset) {
      // The samples in a cut mdat box can be read, but a cut index spoils the whole file.
      if (box->type == "moof" || box->type == "moov") overlay.size = offset;
      break;
    }
    offset += box->size;
  }
  if (overlay.size == size && overlay.patch.empty()) return std::nullopt;
  return overlay;
}

}  // namespace fl::video
