#pragma once

#include "mux/byte_writer.hpp"

/// The boxes of ISO/IEC 14496-12.
namespace fl::mp4 {

inline constexpr int track_id = 1;
inline constexpr size_t box_header_size = 8;

inline void box_header(ByteWriter& out, std::string_view type, uint64_t content_size) {
  out.u32(box_header_size + content_size);
  out.text(type);
}

inline void free_header(ByteWriter& out, size_t content_size) {
  box_header(out, "free", content_size);
}

/// `to_follow` bytes of the content are not written here, and come right after `out`.
template <class Content>
void box(ByteWriter& out, std::string_view type, Content content, uint64_t to_follow = 0) {
  const size_t start = out.size();
  box_header(out, type, 0);
  content();
  out.patch(start, 4, out.size() - start + to_follow);
}

struct FullBox {
  std::string_view type;
  int version = 0;  ///< 1 has times of 64 bits.
  uint32_t flags = 0;
};

template <class Content>
void full_box(ByteWriter& out, FullBox kind, Content content, uint64_t to_follow = 0) {
  const auto whole = [&] {
    out.u8(kind.version);
    out.number(3, kind.flags);
    content();
  };
  box(out, kind.type, whole, to_follow);
}

}  // namespace fl::mp4
