#pragma once

#include <gst/video/gstvideoencoder.h>

#include <atomic>
#include <deque>
#include <mutex>

#include "buffers.hpp"

namespace plugin {

/// One coded video sequence: from caps, a flush or a drain to the next. Packets are finished on the
/// recorder's thread as soon as they are ready, so each method gives up the element's stream lock
/// while it waits. Call them with that lock held once.
class Encoding {
 public:
  Encoding(GstVideoEncoder* element, GstVideoCodecState* state, Device& device,
           EncodeOptions options);
  Encoding(const Encoding&) = delete;
  Encoding& operator=(const Encoding&) = delete;

  /// Drops the frames that are on their way. It needs no lock, and must not have it.
  ~Encoding();

  /// Takes over the frame. Returns what downstream last said.
  GstFlowReturn encode(GstVideoCodecFrame* frame);

  /// Whether the running encoder can follow these. If not, nothing changes.
  bool adapt_to(const EncodeOptions& options);

  /// Finishes every frame. No other may follow.
  GstFlowReturn drain();

 private:
  struct Unref {
    void operator()(GstVideoCodecFrame* frame) const { gst_video_codec_frame_unref(frame); }
    void operator()(GstVideoCodecState* state) const { gst_video_codec_state_unref(state); }
  };
  using PendingFrame = std::unique_ptr<GstVideoCodecFrame, Unref>;

  void deliver(const Packet& packet) noexcept;
  void describe_output(const Packet& first);

  GstVideoEncoder* element_;
  std::unique_ptr<GstVideoCodecState, Unref> state_;
  Input input_;
  EncodeOptions options_;
  int64_t opening_bitrate_;
  std::mutex mutex_;
  std::deque<PendingFrame> pending_;  ///< Each gets one packet, in this order.
  bool described_ = false;
  std::atomic<bool> dropping_ = false;
  std::atomic<GstFlowReturn> flow_ = GST_FLOW_OK;
  Recorder recorder_;  ///< Last, as its thread uses the others.
};

/// Gives up the stream lock for as long as it lives.
class WithoutStreamLock {
 public:
  explicit WithoutStreamLock(GstVideoEncoder* element) : element_(element) {
    GST_VIDEO_ENCODER_STREAM_UNLOCK(element_);
  }
  WithoutStreamLock(const WithoutStreamLock&) = delete;
  WithoutStreamLock& operator=(const WithoutStreamLock&) = delete;
  ~WithoutStreamLock() { GST_VIDEO_ENCODER_STREAM_LOCK(element_); }

 private:
  GstVideoEncoder* element_;
};

}  // namespace plugin
