#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
}

#include <memory>
#include <new>
#include <span>
#include <string>
#include <tuple>

#include "format/image.hpp"

/// What the users of libavcodec and libavformat share.
namespace fl::ffmpeg {

/// What FFmpeg counts side data in: an int before version 5.
using SideDataSize = decltype(AVPacketSideData::size);

inline std::span<const uint8_t> bytes_of(const AVFrameSideData& data) {
  return {data.data, static_cast<size_t>(data.size)};
}

struct Deleter {
  void operator()(AVBufferRef* reference) const { av_buffer_unref(&reference); }
  void operator()(AVCodecContext* context) const { avcodec_free_context(&context); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
};

template <class T>
using Owned = std::unique_ptr<T, Deleter>;

/// FFmpeg's allocating functions return null only when memory has run out.
template <class T>
T* allocated(T* object) {
  if (!object) throw std::bad_alloc();
  return object;
}

/// A buffer that libavcodec reads in place, and that keeps `owner` alive until it has.
template <class Owner>
AVBufferRef* buffer_owning(std::unique_ptr<Owner> owner, uint8_t* data) {
  const auto drop = [](void* opaque, uint8_t* /*data*/) { delete static_cast<Owner*>(opaque); };
  AVBufferRef* const buffer =
      allocated(av_buffer_create(data, 0, drop, owner.get(), AV_BUFFER_FLAG_READONLY));
  std::ignore = owner.release();
  return buffer;
}

std::string explain(int result);

/// Throws if `result` is negative. `action` completes "FFmpeg could not ...".
void check(int result, const char* action);

/// FFmpeg numbers its matrices, transfers and primaries as ColourCodes does.
struct ColourTags {
  AVColorSpace matrix;
  AVColorRange range;
  AVChromaLocation siting;
  AVColorTransferCharacteristic transfer;
  AVColorPrimaries primaries;

  explicit ColourTags(Colour colour);
};

}  // namespace fl::ffmpeg
